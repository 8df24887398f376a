"""A table as a file holds it, before its ids and its orientation are settled."""

from __future__ import annotations

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd

from .._errors import InputError
from ..data import as_text, is_id_name, is_numbering
from ._options import Orientation

# Headings over any kind of label, beside those that name a sample's id outright.
_LABEL_HEADING = re.compile(
    r"(?i:(sample|patient|subject|participant|cell.?line|row)s?[\W_]?(id|identifier|names?)?"
    r"|name|.*[\W_](id|barcode))|.*[a-z]I[Dd]"
)


class Layout(NamedTuple):
    """What a format itself says of a table. Columns are given by position."""

    samples_in: Orientation | None = None
    labels_at: int | None = None  # the column that labels the rows
    second_labels_at: int | None = None  # names the rows whose label is blank or repeated
    annotations: Collection[int] = ()  # columns that hold no measurement
    lists_every_annotation: bool = False  # so that no other column need be suspected
    annotation_rows: Sequence[str] = ()  # the names of such rows, which are already left out
    measures: Sequence[str] = ()  # where a sample has several columns: an `id_map` for each
    first_row_number: int = 0


@dataclass(frozen=True, eq=False)
class Stored:
    where: str  # how messages refer to it
    names: list[str]
    cells: pd.DataFrame  # its columns are numbered as `names` is
    written: Callable[[int], list[str]]  # a column as unchanged text, with "" for an empty cell
    layout: Layout
    # Set if the cells were parsed from text: the decimal mark that was assumed.
    decimal: str | None = None


# Tables are loaded on demand, so a sheet that is not wanted costs nothing and cannot fail.
Contents = dict[str, Callable[[], Stored]]


def is_id_heading(name: str) -> bool:
    name = name.strip().removeprefix("#")
    return is_id_name(name) or bool(_LABEL_HEADING.fullmatch(name))


def id_pattern(label: str) -> str:
    """Return what the ids of one series share: 'S12' and 'S7' are alike."""
    return re.sub(r"\d+", "0", label)


def stored_frame(
    frame: pd.DataFrame,
    where: str,
    *,
    samples_in: Orientation | None = None,
    first_row_number: int = 0,
) -> Stored:
    """Return a table that a format's library has already typed."""
    if frame.index.nlevels > 1 or frame.columns.nlevels > 1:
        raise InputError(f"{where} has several levels of row or column names; save it with one.")
    index = frame.index
    labelled = not is_numbering(index)
    names = [as_text(name) for name in frame.columns.tolist()]
    cells = frame.reset_index(drop=True).set_axis(range(labelled, labelled + len(names)), axis=1)
    if labelled:
        names.insert(0, "" if index.name is None else as_text(index.name))
        cells = pd.concat([pd.DataFrame({0: index.to_numpy(object)}), cells], axis=1)

    def written(position: int) -> list[str]:
        return ["" if pd.isna(cell) else as_text(cell) for cell in cells[position].tolist()]

    layout = Layout(samples_in, 0 if labelled else None, first_row_number=first_row_number)
    return Stored(where, names, cells, written, layout)
