"""The header of a plain table, among its titles and comments."""

from __future__ import annotations

import re
from collections.abc import Sequence
from statistics import median_high

from .._errors import InputError, Option, some
from ._numbers import is_gap, marks
from ._rows import Row, Text
from ._stored import id_pattern, is_id_heading

_UNITS_LABEL = re.compile(r"\W*(units?)?\W*", re.IGNORECASE)


def find_header(rows: Sequence[Row], where: str) -> int:
    """Return the position of the header among the opening rows."""
    data = [row for row in rows if not row.cells[0].startswith("#")] or rows
    used = median_high(row.used for row in data[len(data) // 2 :])
    for position, row in enumerate(rows):
        below = [other.cells for other in rows[position + 1 : position + 4]]
        if not below or not _is_preamble(row.cells, below, used):
            _refuse_data_as_header(row, below, where)
            return position
    raise InputError(f"{where} is empty.")


def _is_preamble(row: list[str], below: list[list[str]], used: int) -> bool:
    filled = sum(bool(cell.strip()) for cell in row)
    header_follows = is_id_heading(below[0][0]) or _heads_numbers(below[0], below[1:])
    if row[0].startswith("#"):
        if is_id_heading(row[0]) and len(row) >= used and not is_id_heading(below[0][0]):
            return False
        is_narrow = filled < used - 1 or filled == 1 < len(row)
        return is_narrow or below[0][0].startswith("#") or header_follows
    if filled < used - 1 and 2 * filled <= used:
        return True
    if not row[0].strip():  # Headings over groups of columns, if the names come next.
        return is_id_heading(below[0][0]) and _heads_numbers(below[0], below[1:])
    if is_id_heading(row[0]):
        return False
    if filled == 1 < len(row):
        return True
    # A title about as wide as the table shows only by the header under it.
    if filled > min(2, used) or any(map(marks, below[0])):
        return False
    if filled == used:
        return is_id_heading(below[0][0])
    return header_follows or (filled == 1 and " " in row[0])


def _heads_numbers(row: list[str], below: list[list[str]]) -> bool:
    """Tell whether a row has names wherever the rows below it have numbers."""
    columns = list(zip(row, *below, strict=False))[-50:]
    tops = [top for top, *cells in columns if any(map(marks, cells))]
    return bool(tops) and not any(marks(top) or is_gap(top) for top in tops)


def _refuse_data_as_header(row: Row, below: list[list[str]], where: str) -> None:
    label = row.cells[0]
    if not below or not re.search(r"\d", label) or id_pattern(label) != id_pattern(below[0][0]):
        return
    columns = zip(row.cells[1:50], *(other[1:] for other in below), strict=False)
    if len(row.cells) == len(below[0]) and all(
        marks(top) or is_gap(top) or top in cells or not any(map(marks, cells))
        for top, *cells in columns
    ):
        raise InputError(
            f"Line {row.lines[0]} of {where} looks like data, not column names: "
            f"{some(row.cells, 4)}. Add a header or, if this is one, pass ",
            Option("header_line", row.lines[0]),
            ".",
        )


def is_units_row(header: Row, body: Sequence[Row], stated: bool | None, where: str) -> bool:
    """Tell whether the row under the header is to be skipped; refuse to guess."""
    first, *others = (row.cells for row in body)
    if stated is not None:
        return stated and not any(map(marks, first))
    columns = list(zip(first, *others, strict=False))[1:50]
    units = [top for top, *cells in columns if not is_gap(top) and any(map(marks, cells))]
    if not units or any(map(marks, first)):
        return False
    is_unlike_ids = not re.search(r"\d", first[0]) and all(re.search(r"\d", r[0]) for r in others)
    if _UNITS_LABEL.fullmatch(first[0]) or (is_id_heading(header.cells[0]) and is_unlike_ids):
        raise InputError(
            f"The first row of {where}, on line {body[0].lines[0]}, looks like units, not a "
            f"sample: {some(units, 4)}. To skip it pass ",
            Option("units_row", True),
            ", or to keep it ",
            Option("units_row", False),
            ". If it has the classes of samples that are columns, name it 'Label' and the header's "
            "first cell 'Sample'.",
        )
    return False


def header_names(header: Row, body: Sequence[Row], text: Text) -> list[str]:
    """Return a name for every column that the opening rows use."""
    names = [name.strip() for name in header.cells]
    used = max(row.used for row in [header, *body])
    if used != len(names) + 1 or any(len(row.cells) < used for row in body):
        return names[:used]
    # R's write.table gives the row names no heading. Numbers split at their commas look the same.
    first, line = text.sep.join(body[0].cells), body[0].lines[0]
    if len(names) == 1 and all(re.fullmatch(r"-?\d+,\d+\s*", text.sep.join(r.cells)) for r in body):
        raise InputError(
            f"{first!r} on line {line} of {text.where} may be one number or an id and a value. "
            "Name both columns or, for one, pass ",
            *(Option("sep", ";"), " and ", Option("id_column", False), "."),
        )
    with text.open() as file:
        is_quoted = file.read(1) == '"'
    if is_id_heading(names[0]) and not is_quoted and body[0].cells[0] != "1":
        raise InputError(
            f"The rows of {text.where} have one field more than its header ({some(names, 3)}), as "
            f"in line {line}: {first[:60]!r}. Name every column, and quote cells that hold "
            f"{text.sep!r}."
        )
    return ["", *names]
