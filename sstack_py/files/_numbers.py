"""Numbers written as text: decimal marks, thousands separators and the words for a gap."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError, Option
from ._options import Options

# Not "None", which pandas would take: it is a common answer in clinical tables.
GAPS = frozenset(
    ["", "NA", "na", "NaN", "nan", "NAN", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "\\N", "."]
)
_OTHER_GAPS = re.compile(
    r"\.[a-z_]"  # The kinds of missing value in SAS and Stata.
    r"|#(NULL!|DIV/0!|VALUE!|NUM!|REF!)"  # SPSS in a workbook, and formulas without a result.
    r"|no data"  # Olink.
    # TCGA and cBioPortal.
    r"|\[(not (available|applicable|evaluated|reported)"
    r"|unknown|pending|discrepancy|completed|null)]",
    re.IGNORECASE,
)
_LIMIT = re.compile(r"\s*([<>≤≥].*|N\.?D\.?|[AB]LO?Q|[LU]?LO[DQ]|OOR.*)", re.IGNORECASE)
_AS_ASCII = str.maketrans("−－．０１２３４５６７８９", "--.0123456789")
_NUMBER = {
    mark: re.compile(
        rf"[+-]?((\d+|[1-9]\d{{0,2}}([{group} '’\xa0\u202f]\d{{3}})+)([{mark}]\d*)?|[{mark}]\d+)"
        r"([eE][+-]?\d+)?|[+-]?[Ii]nf",
        re.ASCII,
    )
    for mark, group in ((".", ","), (",", "."))
}


def marks(cell: str) -> str:
    """Return the decimal marks under which a cell is a number: '.' for 1.5, '.,' for 1,234."""
    cell = cell.strip().translate(_AS_ASCII)
    return "".join(mark for mark, number in _NUMBER.items() if number.fullmatch(cell))


def likely_decimal(cells: Iterable[str], sep: str, where: str) -> str:
    """Return the mark to parse with, from the first rows; `settle_numbers` checks the rest."""
    if sep == ",":
        return "."
    fractions = {cell: marks(cell) for cell in cells if "," in cell or "." in cell}
    seen = set(fractions.values()) - {""}
    if sep == ";" and seen == {".,"} and not any("," in c for c in fractions if fractions[c]):
        doubtful = next(cell for cell in fractions if fractions[cell])
        raise _ambiguous(doubtful, where)
    return "," if "," in seen and "." not in seen else "."


def is_gap(cell: str) -> bool:
    cell = cell.strip()
    return cell in GAPS or bool(_OTHER_GAPS.fullmatch(cell))


def settle_numbers(frame: pd.DataFrame, where: str, assumed: str, options: Options) -> pd.DataFrame:
    """Convert the numbers and gaps that the parser, which `assumed` a mark, left as text."""
    columns = {at: frame.iloc[:, at] for at in text_columns(frame)}
    places = {at: f"column {column.name!r} of {where}" for at, column in columns.items()}
    cells = {at: distinct_text(column) for at, column in columns.items()}
    numeric = {at for at, column in columns.items() if _mostly_numbers(column, options.missing)}
    punctuated = [
        (cell, marks(cell), places[at])
        for at in sorted(numeric)
        for cell in cells[at]
        if ("," in cell or "." in cell) and marks(cell)
    ]
    decimal = _decimal_mark(frame, punctuated, assumed, options.decimal)
    settled = {}
    for at, column in columns.items():
        mark = decimal if at in numeric else None
        clean = {cell: _cleaned(cell, mark, options.missing) for cell in cells[at]}
        values = pd.Series([clean.get(cell, cell) for cell in column.tolist()], frame.index, object)
        settled[at] = values.infer_objects()
    return with_columns(frame, settled)


def with_columns(frame: pd.DataFrame, columns: Mapping[int, pd.Series]) -> pd.DataFrame:
    """Replace columns by position, all at once: one at a time is slow in a wide table."""
    if not columns:
        return frame
    by_position = frame.set_axis(range(frame.shape[1]), axis=1)
    parts = [by_position.drop(columns=list(columns)), pd.DataFrame(columns)]
    return pd.concat(parts, axis=1)[by_position.columns].set_axis(frame.columns, axis=1)


def text_columns(frame: pd.DataFrame) -> list[int]:
    """Return the positions of the columns that hold text, other than declared categories."""
    return [
        position
        for position, dtype in enumerate(frame.dtypes.tolist())
        if dtype.kind == "O" and not isinstance(dtype, pd.CategoricalDtype)
    ]


def holds_words(column: pd.Series) -> bool:
    """Tell a column of words from one of numbers, which may have a few mistyped cells."""
    return column.dtype.kind == "O" and not _mostly_numbers(column)


def holds_limits(column: pd.Series) -> bool:
    """Tell whether a column's only words are those of an assay's limits, as '>8' and '<LOD'."""
    words = (cell for cell in distinct_text(column) if not is_gap(cell) and not marks(cell))
    return all(map(_LIMIT.fullmatch, words))


def distinct_text(column: pd.Series) -> list[str]:
    return [cell for cell in column.unique().tolist() if isinstance(cell, str)]


def _mostly_numbers(column: pd.Series, gaps: Iterable[str] = ()) -> bool:
    spread = column.dropna().iloc[:: len(column) // 500 + 1].tolist()
    filled = [cell for cell in map(str, spread) if not is_gap(cell) and cell.strip() not in gaps]
    return 2 * sum(bool(marks(cell)) for cell in filled) >= len(filled)


def _decimal_mark(
    frame: pd.DataFrame, punctuated: list[tuple[str, str, str]], assumed: str, stated: str | None
) -> str:
    """Return the one mark that fits every (cell, its possible marks, its place)."""
    with_comma = [entry for entry in punctuated if "," in entry[0]]
    if stated or assumed == ",":
        decimal = assumed
    elif not with_comma:
        return "."
    elif proofs := [possible for _, possible, _ in with_comma if len(possible) == 1]:
        decimal = proofs[0]
    else:
        raise _ambiguous(with_comma[0][0], with_comma[0][2])

    for cell, possible, place in punctuated:
        if decimal not in possible:
            raise _mixed(cell, place, decimal)
    if decimal != assumed and _has_fractions(frame):
        raise _mixed(with_comma[0][0], with_comma[0][2], assumed)
    if decimal == "," and not stated:
        dotted = [entry for entry in punctuated if "." in entry[0]]
        if dotted and all(len(possible) == 2 for _, possible, _ in dotted):
            raise _ambiguous(dotted[0][0], dotted[0][2])
    return decimal


def _has_fractions(frame: pd.DataFrame) -> bool:
    values = frame.select_dtypes("float").to_numpy()
    return bool((np.trunc(values) != values)[np.isfinite(values)].any())


def _cleaned(cell: str, decimal: str | None, gaps: Iterable[str]) -> Any:
    cell = unicodedata.normalize("NFC", cell.strip())  # An accent can be stored in two ways.
    if is_gap(cell) or cell in gaps:
        return np.nan
    if decimal is None or decimal not in marks(cell):
        return cell
    digits = re.sub(rf"[^-+\w{decimal}]", "", cell.translate(_AS_ASCII))
    return float(digits.replace(",", "."))


def _ambiguous(cell: str, place: str) -> InputError:
    return InputError(
        f"{cell!r} in {place} is ambiguous: its mark may be the decimal mark or separate "
        "thousands. Say which the decimal mark is, with ",
        *(Option("decimal", ","), " or ", Option("decimal", "."), "."),
    )


def _mixed(cell: str, place: str, decimal: str) -> InputError:
    return InputError(
        f"{cell!r} in {place} does not fit the table's decimal mark, {decimal!r}. Write every "
        "number with the same mark or, if the column is no measurement, list it in ",
        Option("annotations"),
        ".",
    )
