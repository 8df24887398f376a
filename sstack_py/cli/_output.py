"""Writing tables and figures."""

from __future__ import annotations

import re
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from .._extras import import_extra
from .._paths import replacing
from ._destinations import Destination
from ._messages import say

_FORMULA = re.compile(r"\s*[=+\-@]|[\t\r]")
_NUMBER = re.compile(r"-(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")
_LIBRARIES = {
    ".rds": ("pyreadr", "r"),
    **dict.fromkeys([".png", ".pdf", ".svg"], ("matplotlib", "plot")),
}


def import_writer(destination: Destination) -> Any:
    """Return the library that writes a file, if it needs one."""
    library = _LIBRARIES.get(destination.suffix) if destination.suffixes else None
    return library and import_extra(*library)


def write_table(table: pd.DataFrame, destination: Destination | None) -> None:
    """Write an R data frame, or else CSV or TSV; to standard output if no file is named."""
    if destination is None:
        _without_formulas(table).to_csv(sys.stdout, index=False, lineterminator="\n")
        return
    if destination.suffix != ".rds":
        write_as_it_is(_without_formulas(table), destination)
        return
    with replacing(destination.path) as file:
        file.write(_as_rds(table, import_writer(destination)))


def write_as_it_is(table: pd.DataFrame, destination: Destination) -> None:
    """Write CSV or TSV without escaping formulas, so that a spreadsheet runs them."""
    sep = "\t" if destination.suffix in (".tsv", ".txt") else ","
    with replacing(destination.path) as file:
        table.to_csv(file, sep=sep, index=False, lineterminator="\n")


def write_tables(*tables: tuple[pd.DataFrame, Destination | None]) -> None:
    """Write those tables for which a file is named."""
    for table, destination in tables:
        if destination is not None:
            write_table(table, destination)


def _as_rds(table: pd.DataFrame, pyreadr: Any) -> bytes:
    words = table.select_dtypes(exclude=["number", "bool"])
    with tempfile.TemporaryDirectory() as folder:  # pyreadr writes only to a path.
        path = Path(folder, "table.rds")
        pyreadr.write_rds(str(path), table.astype(dict.fromkeys(words, object)))
        return path.read_bytes()


def _without_formulas(table: pd.DataFrame) -> pd.DataFrame:
    """Return the table with no text that a spreadsheet would run."""
    guarded: list[str] = []

    def as_plain_text(cell: Any) -> Any:
        if isinstance(cell, str) and _FORMULA.match(cell) and not _NUMBER.fullmatch(cell):
            guarded.append(cell)
            return f"'{cell}"
        return cell

    table = table.map(as_plain_text).rename(columns=as_plain_text)
    if guarded:
        say(f"A ' is put before text such as {guarded[0]!r}, so that no spreadsheet runs it.")
    return table


def write_plots(result: Any, destinations: Sequence[Destination], **options: Any) -> None:
    """Draw each of the plots that are named, and save it."""
    for destination in destinations:
        import_writer(destination).use("agg")  # No window, and no need for a display.
        from .. import plot

        figure = getattr(plot, destination.plot)(result, **options).figure
        with replacing(destination.path) as file:
            figure.savefig(file, format=destination.suffix[1:], dpi=150)
        import_extra("matplotlib.pyplot", "plot").close(figure)
