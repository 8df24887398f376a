"""Putting the cells of several sources in one table, with at most one copy of them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .._errors import InputError, Phrase
from ._cells import encode, plain_floats
from ._memory import as_block, as_run, pieces, require_memory
from ._schema import Schema
from ._sources import Source
from ._table import Table


@dataclass(frozen=True)
class Placement:
    """Where the cells of one source go in the table."""

    source: Source
    rows: np.ndarray
    positions: np.ndarray  # columns of the source
    columns: np.ndarray  # and of the table


def assemble(
    placements: Sequence[Placement], samples: pd.Index, schema: Schema, n_working_copies: int = 0
) -> Table:
    """Return the sources' cells as one table, whose values are writeable only if they are new.

    It is refused unless there is room for it, and for `n_working_copies` more.
    """
    shape = (len(samples), len(schema.columns))
    unknown_levels: list[tuple[np.ndarray, int]] = []
    if (values := _without_copy(placements, shape, schema)) is not None:
        require_memory(shape, n_working_copies)
    else:
        require_memory(shape, 1 + n_working_copies)
        values, filled = np.full(shape, np.nan, order="F"), np.zeros(shape[1], bool)
        for placed in placements:
            unknown_levels += _place(placed, values, filled, schema)
    present = np.column_stack([has_any(values, part) for part in schema.views.values()])
    for rows, column in unknown_levels:
        for view, part in enumerate(schema.views.values()):
            if len(rows) and column in part:
                present[rows, view] = True  # The view was measured, whatever it found.
    return Table(values, present, samples, schema)


def has_any(values: np.ndarray, columns: np.ndarray) -> np.ndarray:
    """Return which rows have a value in any of the `columns`."""
    # The first column settles most rows, which spares a pass over a large table.
    found = ~np.isnan(values[:, columns[0]])
    unsure = np.flatnonzero(~found)
    for piece in pieces(len(columns), len(unsure)):
        if len(unsure):
            empty = np.isnan(values[as_block(unsure, columns[piece])]).all(axis=1)
            found[unsure[~empty]], unsure = True, unsure[empty]
    return found


def _without_copy(
    placements: Sequence[Placement], shape: tuple[int, int], schema: Schema
) -> np.ndarray | None:
    """Return the caller's own array without a copy, if it can serve as the table."""
    placed = placements[0]
    if len(placements) > 1 or placed.source.frame.shape != shape or schema.is_category.any():
        return None
    in_order = as_run(placed.rows), as_run(placed.positions), as_run(placed.columns)
    if not all(isinstance(part, slice) for part in in_order) or len(placed.columns) < shape[1]:
        return None
    return plain_floats(placed.source)


def _place(
    placed: Placement, values: np.ndarray, filled: np.ndarray, schema: Schema
) -> list[tuple[np.ndarray, int]]:
    """Write one source's cells, and return the rows and column of any unknown levels."""
    unknown_levels = []
    for piece in pieces(len(placed.columns), len(placed.rows)):
        columns = placed.columns[piece]
        levels, ordered = schema.levels_of(columns), schema.ordered_of(columns)
        cells, unknown = encode(placed.source, placed.positions[piece], levels, ordered)
        unknown_levels += [(placed.rows[at], columns[place]) for place, at in unknown.items()]
        block = as_block(placed.rows, columns)
        if filled[columns].any():
            cells = _merged(values[block], cells, placed.source, columns, schema)
        values[block], filled[columns] = cells, True
    return unknown_levels


def _merged(
    earlier: np.ndarray, cells: np.ndarray, source: Source, columns: np.ndarray, schema: Schema
) -> np.ndarray:
    differ = (earlier < cells) | (earlier > cells)
    if differ.any():
        row, place = np.argwhere(differ)[0]
        column = columns[place]
        levels = (schema.levels | schema.ordered).get(column)
        first, second = (
            levels[min(int(part[row, place]), len(levels) - 1)]
            if levels
            else float(part[row, place])
            for part in (earlier, cells)
        )
        raise InputError(
            f"Feature {schema.columns[column]!r} has two values for sample {source.ids[row]!r}: "
            f"{first!r} in an earlier table and {second!r} in ",
            source.where,
            ". In databases one name is one feature. If these are different measurements, rename "
            "one",
            Phrase(
                ", or give the tables as a dict of views",
                ", or give the tables as a named list of views",
                "",
            ),
            ".",
        )
    return np.where(np.isnan(cells), earlier, cells)
