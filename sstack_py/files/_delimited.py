"""CSV, TSV and their kin. pandas parses them; here it is told where the data are."""

from __future__ import annotations

import bz2
import gzip
import io
import lzma
import re
import warnings
import zipfile
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError, Option, some
from ._exports import Heading, announced_heading
from ._header import find_header, header_names, is_units_row
from ._numbers import GAPS, likely_decimal, text_columns
from ._options import Options
from ._rows import Row, Text, with_separator
from ._stored import Contents, Stored


def _unzipped(content: bytes) -> bytes:
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        names = [name for name in archive.namelist() if not re.search("^__MACOSX|/$", name)]
        if len(names) != 1:
            raise ValueError(f"it holds {len(names)} files ({some(names)}); unpack it first")
        return archive.read(names[0])


COMPRESSIONS: dict[str, Callable[[bytes], bytes]] = {
    ".gz": gzip.decompress,
    ".bz2": bz2.decompress,
    ".xz": lzma.decompress,
    ".zip": _unzipped,
}
# From 3.1 pandas always rounds numbers correctly, and deprecates the setting.
_PANDAS = tuple(int(part) for part in pd.__version__.split(".")[:2])
_EXACT_FLOATS = {} if _PANDAS >= (3, 1) else {"float_precision": "round_trip"}
# pandas parses in pieces, which is fast for long tables. For wide ones a piece is a few rows,
# and joining the pieces costs more than parsing.
_WIDE, _MOST_CELLS_PARSED_AT_ONCE = 1000, 2**24


def delimited_contents(path: Path, options: Options) -> Contents:
    source: Path | bytes = path
    if decompress := COMPRESSIONS.get(path.suffix.lower()):
        source = decompress(path.read_bytes())
    elif not path.is_file():  # A pipe can be read only once.
        source = path.read_bytes()
    text = with_separator(Text(str(path), source, options.encoding), options.sep)
    return {"": partial(parse_text, text, options)}


def parse_text(text: Text, options: Options) -> Stored:
    heading, first_rows = _heading(text, options)
    names = header_names(heading.header, first_rows, text)
    examined = (cell for row in first_rows[:20] for cell in row.cells[1:100])
    decimal = options.decimal or likely_decimal(examined, text.sep, text.where)
    gaps = [*GAPS, *options.missing]
    typed: dict[str, Any] = {"na_values": gaps, "decimal": decimal}
    if heading.gaps:
        typed["na_values"] = {at: [*gaps, *heading.gaps.get(at, ())] for at in range(len(names))}
    if is_numbered := first_rows[0].cells[0].isdigit():
        typed["dtype"] = {0: str}  # Probably the ids, which would otherwise be parsed twice.

    # Most files are regular, and looking at each row in Python would take longer than parsing.
    skipped: Collection[int] = range(1, heading.last_line + 1)
    cells = None
    if not heading.notes and all(len(row.cells) == len(names) for row in first_rows):
        with suppress(pd.errors.ParserError):
            cells = _parse(text, skipped, len(names), **typed)
    if cells is None or _may_hide_odd_rows(cells, text, heading):
        skipped = {*skipped, *_lines_without_data(text, heading, len(names))}
        cells = _parse(text, skipped, len(names), usecols=range(len(names)), **typed)
    _refuse_wrong_length(cells, heading, text.where)

    first = cells[0]
    if is_numbered and first.str.fullmatch("[0-9]{1,18}", na=False).all():
        cells[0] = first.astype("int64")

    @cache
    def written(position: int) -> list[str]:
        column = cells[position] if position else first
        if not pd.api.types.is_string_dtype(column) or column.hasnans:
            raw = {"usecols": [position], "dtype": object, "na_filter": False}
            column = _parse(text, skipped, len(names), **raw)[position]
        return column.tolist()

    for position in heading.categories:
        levels, blank = map(str.strip, written(position)), {"", *heading.gaps.get(position, ())}
        cells[position] = pd.Categorical([None if level in blank else level for level in levels])
    return Stored(text.where, names, cells, written, heading.layout, decimal)


def _heading(text: Text, options: Options) -> tuple[Heading, list[Row]]:
    """Return how the table starts, with `last_line` set, and its first rows of data."""
    if not (opening := text.opening()):
        raise InputError(f"{text.where} is empty.")
    heading, line = announced_heading(text, opening), options.header_line
    if line is not None and (heading is None or heading.header.lines[0] != line):
        header = next((row for row in text.rows() if row.lines[0] == line and row.used), None)
        if header is None:
            raise InputError(
                Option("header_line", line), f", but no row of {text.where} starts on that line."
            )
        heading = Heading(header)
    heading = heading or Heading(opening[find_header(opening, text.where)])

    last_line = heading.last_line or heading.header.lines[-1]
    data = (row for row in text.rows(last_line) if not _is_note(row, heading))
    if not (rows := list(islice(data, len(opening)))):
        names = some(heading.header.cells, 3)
        raise InputError(f"{text.where} has no rows under its header, {names}.")
    if len(rows) > 1 and is_units_row(heading.header, rows, options.units_row, text.where):
        last_line = rows.pop(0).lines[-1]
    return replace(heading, last_line=last_line), rows


def _is_note(row: Row, heading: Heading) -> bool:
    """Tell blank rows and comments from data; a full row whose id starts with '#' is data."""
    if not row.used:
        return True
    label = row.cells[0]
    if heading.notes and re.fullmatch(heading.notes, label.strip(), re.IGNORECASE):
        return True
    is_short = row.used == 1 or len(row.cells) < heading.header.used
    return is_short and label.startswith("#") and not label[1:2].isdigit()


def _parse(text: Text, skipped: Collection[int], width: int, **settings: Any) -> pd.DataFrame:
    source: Path | io.BytesIO
    if isinstance(text.source, Path) and len(skipped) == 1:
        # Given a path, pandas reads with several threads.
        source, size = text.source, text.source.stat().st_size
        settings |= {"skiprows": 1, "encoding": text.encoding.removesuffix("-sig")}
    else:
        source = io.BytesIO()
        with text.open() as file:
            source.writelines(line.encode() for at, line in enumerate(file, 1) if at not in skipped)
        size = source.tell()
        source.seek(0)
    with warnings.catch_warnings(action="ignore", category=pd.errors.DtypeWarning):
        return pd.read_csv(
            source,
            sep=text.sep,
            skipinitialspace=text.spaced,
            header=None,
            names=range(width),
            index_col=False,
            keep_default_na=False,
            compression=None,
            # A cell takes at least two bytes, and as a rule four or more.
            low_memory=width < _WIDE or size > 4 * _MOST_CELLS_PARSED_AT_ONCE,
            **_EXACT_FLOATS,
            **settings,
        )


def _may_hide_odd_rows(cells: pd.DataFrame, text: Text, heading: Heading) -> bool:
    """pandas pads a short row without a word, and lets a stray quote swallow whole rows."""
    words = "".join("".join(cells[at].dropna().astype(str).tolist()) for at in text_columns(cells))
    if "\n" in words or "\r" in words:
        return True
    labels = cells.loc[cells.iloc[:, -1].isna(), 0]
    if cells.shape[1] == 1 or labels.hasnans or labels.astype(str).str.match(r"#|\s*$").any():
        return True
    if labels.empty:
        return False
    # The gaps in the last column are real if no separator is lacking.
    found = _count_separators(text, heading.last_line) - words.count(text.sep)
    return found != len(cells) * (cells.shape[1] - 1)


def _count_separators(text: Text, after_line: int) -> int:
    """Count bytes, which is fast. Where that is too many, as in UTF-16, every row gets checked."""
    with text.open() as file:
        above = sum(line.count(text.sep) for line in islice(file, after_line))
        file.buffer.seek(0)
        pieces = iter(partial(file.buffer.read, 1 << 18), b"")
        found = sum(np.count_nonzero(np.frombuffer(p, np.uint8) == ord(text.sep)) for p in pieces)
    return int(found) - above


def _lines_without_data(text: Text, heading: Heading, width: int) -> Sequence[int]:
    """Return the lines of blank rows and notes, and refuse a row that does not fit the header."""
    lines: list[int] = []
    for row in text.rows(heading.last_line, strict=True):
        if _is_note(row, heading):
            lines += row.lines
        elif row.used > width or len(row.cells) < (2 if heading.trims_rows else width):
            raise InputError(
                f"Line {row.lines[0]} of {text.where} has {len(row.cells)} field(s) where the "
                f"header, on line {heading.header.lines[0]}, has {width}: "
                f"{text.sep.join(row.cells)[:60]!r}. Give every row one cell per column, quote "
                f"cells that hold {text.sep!r}, and start notes with '#'. If the header or the "
                "separator is another, pass ",
                *(Option("header_line"), " or ", Option("sep"), "."),
            )
    return lines


def _refuse_wrong_length(cells: pd.DataFrame, heading: Heading, where: str) -> None:
    if heading.n_rows not in (None, len(cells)):
        raise InputError(
            f"{where} declares {heading.n_rows} rows of data, but has {len(cells)}. Check that it "
            "is whole."
        )
    # A second header leaves no column of numbers, so other tables need no search.
    names = heading.header.cells[: cells.shape[1]]
    if len(names) > 1 and len(text_columns(cells)) == cells.shape[1]:
        ends = cells.iloc[:, -len(names) :].iloc[:, [0, -1]].fillna("")
        if (repeats := (ends == [names[0], names[-1]]).all(axis=1)).any():
            raise InputError(
                f"Data row {repeats.argmax() + 1} of {where} repeats the header. Remove it."
            )
