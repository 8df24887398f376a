"""Which gaps follow the side that a cut learnt, and which go down both branches.

A cut's side for gaps stands for gaps like those of training. Any other gap is only a value that
is not known, so the row goes down both branches, weighted as the training rows were. That is so

- at a cut whose own training rows had no gap, and
- throughout a view of which the row lacks far more than training rows did. A few scattered gaps,
  or readings under a detection limit, say nothing about a patient who was never assayed.
"""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np

from .._compile import kernel, step
from ._cells import Cells, cell, flatten
from ._trees import RULE_BITS, Trees
from .simd import Pointer, raw

# A side learnt from fewer rows predicts worse than both branches do, as their outcomes are too
# noisy a guide. A small table makes do with a share of its rows.
_ROWS_TO_LEARN_FROM, _SHARE_TO_LEARN_FROM = 10, 0.1


def limit_gaps(
    trees: Trees,
    values: np.ndarray,
    rows: np.ndarray,
    views: Sequence[np.ndarray],
    has_gaps: np.ndarray,
) -> Trees:
    """Record how many gaps the training `rows` had in each view, given as its columns."""
    rows = np.unique(rows)
    enough = min(_ROWS_TO_LEARN_FROM, math.ceil(_SHARE_TO_LEARN_FROM * len(rows)))
    limited_view, limits = np.full(values.shape[1], -1, np.int32), list[int]()
    for columns in views:
        usual = np.sort(_count_gaps(values, rows, columns[has_gaps[columns]]))[-enough]
        # A view without gaps has no learnt side, and one that is often absent needs no limit.
        if has_gaps[columns].any() and usual < len(columns):
            limited_view[columns] = len(limits)
            # Twice as many leaves room for chance; the whole view is always too many.
            limits.append(min(2 * usual, len(columns) - 1))
    if not limits:
        return trees
    return trees._replace(limited_view=limited_view, gap_limits=np.array(limits, np.int64))


def _count_gaps(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    counts = np.zeros(len(rows), np.int64)
    _add_gaps(flatten(values), rows.astype(np.int64), columns.astype(np.int64), counts)
    return counts


@kernel
def _add_gaps(cells: Cells, rows: np.ndarray, columns: np.ndarray, counts: np.ndarray) -> None:
    for column in columns:
        for at in range(len(rows)):
            counts[at] += math.isnan(cell(raw(cells), rows[at], column))


def excess_gaps(trees: Trees, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return (rows, limited views): by how many gaps each row is over each limit."""
    excess = np.empty((len(rows), len(trees.gap_limits)), np.int64)
    for view, limit in enumerate(trees.gap_limits):
        columns = np.flatnonzero(trees.limited_view == view)
        excess[:, view] = _count_gaps(values, rows, columns) - limit
    return excess


@step
def goes_both_ways(trees: Trees, node: int, excess: Pointer, row: int, n_limits: int) -> bool:
    """Tell whether a gap at the cut `node` has no side; `excess` is from `excess_gaps`."""
    if not trees.learnt_gaps[node]:
        return True
    view = trees.limited_view[trees.rules[node] >> RULE_BITS] if n_limits else -1
    return bool(view >= 0 and excess[row * n_limits + view] > 0)
