"""The rows to predict, as kernels read them."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._compile import step
from ._cells import Cells, flatten
from ._gaps import excess_gaps
from ._trees import RULE_BITS, Trees


class Skipped(NamedTuple):
    """The trees that do not count for a row, such as those that drew it."""

    by_tree: np.ndarray = np.empty((0, 0), bool)  # (trees, units)
    units: np.ndarray = np.empty(0, np.int64)  # (rows,) each row's unit; empty to skip nothing


NOTHING_SKIPPED = Skipped()


class NewRows(NamedTuple):
    cells: Cells
    starts: np.ndarray  # (rows,) where each begins in `cells.flat`
    excess: np.ndarray  # (rows, limited views), from `excess_gaps`
    n_limits: int
    n_features: int


def new_rows(trees: Trees, values: np.ndarray, rows: np.ndarray) -> NewRows:
    cells, excess = flatten(values), excess_gaps(trees, values, rows)
    starts = rows.astype(np.int64) * cells.row_stride
    return NewRows(cells, starts, excess, excess.shape[1], values.shape[1])


@step
def value_at(rows: NewRows, row: int, rule: int) -> float:
    """Return the row's value of the feature that a cut's rule names."""
    value: float = rows.cells.flat[
        rows.starts[row] + (rule >> RULE_BITS) * rows.cells.feature_stride
    ]
    return value
