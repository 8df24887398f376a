"""The aligned table, which is all that code behind the input rules sees."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from ._memory import pieces, require_memory
from ._schema import Schema
from ._transforms import chosen_transforms, transform_in_place


@dataclass(frozen=True, eq=False)
class Table:
    """Samples by features, as finite floats with NaN for gaps and codes for categories."""

    values: np.ndarray  # (samples, features); never written to, as it may be the caller's
    present: np.ndarray  # (samples, views)
    samples: pd.Index
    schema: Schema
    not_offered: frozenset[str] = frozenset()  # views that new data do not give at all

    @classmethod
    def of_numbers(cls, values: np.ndarray) -> Table:
        """Return checked numbers as a table of one view."""
        (n, width), names = values.shape, [str(column) for column in range(values.shape[1])]
        schema = Schema(names, names, {"X": np.arange(width)}, {}, names, False)
        return cls(values, np.ones((n, 1), bool), pd.RangeIndex(n), schema)

    def take(self, rows: np.ndarray) -> Table:
        if np.array_equal(rows, np.arange(len(self.values))):
            return self
        return self._with_rows(self.values[rows], rows)

    def _with_rows(self, values: np.ndarray, rows: np.ndarray) -> Table:
        return replace(self, values=values, present=self.present[rows], samples=self.samples[rows])

    @property
    def offered(self) -> np.ndarray:
        """Whether each view was given, though some or all of the samples may lack it."""
        return np.array([view not in self.not_offered for view in self.schema.views])

    def without_views(self, views: Iterable[str]) -> Table:
        """Return the table as if the views of these names had not been given."""
        dropped = frozenset(views)
        values = self.values.copy("K")
        for view in dropped:
            values[:, self.schema.views[view]] = np.nan
        table = replace(self, values=values, not_offered=self.not_offered | dropped)
        return replace(table, present=self.present & table.offered)

    def to_frame(self) -> pd.DataFrame:
        schema = self.schema
        frame = decode(self.values, schema.columns, schema.levels)
        for column, known in schema.ordered.items():
            places = np.clip(self.values[:, column].round(), 0, len(known) - 1)
            frame.isetitem(column, _categories(places, known).as_ordered())
        frame.index = self.samples
        return frame

    def transformed(self, transform: Any) -> Table:
        """Return a table with the user's `transform` applied, wherever it has not been yet."""
        return transformed(self, transform, is_ours=False)


def decode(values: np.ndarray, names: Sequence[str], levels: dict[int, list[str]]) -> pd.DataFrame:
    """Return a new data frame, with categories in place of their codes."""
    frame = pd.DataFrame(values, columns=names, copy=True)
    for place, known in levels.items():
        frame.isetitem(place, _categories(values[:, place], known))
    return frame


def _categories(codes: np.ndarray, levels: list[str]) -> pd.Categorical:
    return pd.Categorical.from_codes(np.nan_to_num(codes, nan=-1).astype(int), levels)


def transformed(table: Table, transform: Any, *, is_ours: bool) -> Table:
    """Apply a transform: in place if the values are ours, and otherwise to a copy."""
    done = table.schema.transforms
    chosen = chosen_transforms(transform, table.schema) if transform is not None else {}
    if not (chosen := {view: name for view, name in chosen.items() if view not in done}):
        return table
    schema = replace(table.schema, transforms=chosen)
    table = with_transforms(replace(table, schema=schema), is_ours=is_ours)
    return replace(table, schema=replace(schema, transforms=done | chosen))


def with_transforms(table: Table, *, is_ours: bool) -> Table:
    """Return a table of raw values with its schema's transforms applied."""
    if not table.schema.transforms:
        return table
    if not is_ours:
        require_memory(table.values.shape, 1)
        table = replace(table, values=table.values.copy("K"))
    transform_in_place(table.values, table.present, table.samples, table.schema)
    return table


def keep_in_place(table: Table, rows: np.ndarray) -> Table:
    """As `Table.take` for rising `rows`, but moving the cells within their own memory."""
    values, (n, width) = table.values, (len(rows), table.values.shape[1])
    if n == len(values):
        return table
    if values.flags.c_contiguous:
        kept = values[:n]
        for piece in pieces(n, width):
            kept[piece] = values[rows[piece]]
    else:
        kept = values.ravel("F")[: n * width].reshape((n, width), order="F")
        for piece in pieces(width, n):
            kept[:, piece] = values[rows, piece]
    return table._with_rows(kept, rows)
