"""Predicting: the walk from the trees' roots to their leaves."""

from __future__ import annotations

import math

import numpy as np

from .._compile import kernel, step
from .._tasks import run_tasks
from ._lanes import where
from ._memory import Pointer, raw
from ._ranks import Cells, flatten
from ._trees import GAPS_RIGHT, IS_CATEGORY, RULE_BITS, Trees

_LEVELS_AT_ONCE = 4
_ROWS_IN_CACHE, _NODES_IN_SMALL_TREE = 64, 4000
_ROWS_PER_TASK, _WALKS_PER_TASK = 2048, 50_000
_NO_DRAWS, _NO_UNITS = np.empty((0, 0), bool), np.empty(0, np.int64)


def sum_trees(
    trees: Trees, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1
) -> np.ndarray:
    """Return the sum over the trees, (rows, outputs), for some rows of `values`."""
    return walk_trees(trees, values, rows, _NO_DRAWS, _NO_UNITS, n_jobs)


def walk_trees(
    trees: Trees,
    values: np.ndarray,
    rows: np.ndarray,
    drawn: np.ndarray,
    units: np.ndarray,
    n_jobs: int | None,
) -> np.ndarray:
    """Return each row's sum of leaves; see `_add_leaves` for `units`."""
    sums = np.zeros((len(rows), trees.leaves.shape[1]))
    cells = flatten(values)
    starts = rows.astype(np.int64) * cells.row_stride

    # Few rows stay in the cache, but a large tree is worth fetching only for many.
    is_small = len(trees.children) < _NODES_IN_SMALL_TREE * len(trees.roots)
    together = _ROWS_IN_CACHE if is_small else _ROWS_PER_TASK

    def walk_block(block: slice) -> None:
        room = np.empty(4 * together + 4, np.uint32)
        _add_leaves(trees, cells, starts[block], drawn, units[block], room, sums[block])

    if len(rows) * len(trees.roots) <= _WALKS_PER_TASK:
        walk_block(slice(None))
    else:
        size = math.ceil(len(rows) / (2 * math.ceil(len(rows) / _ROWS_PER_TASK / 2)))
        blocks = [(slice(at, at + size),) for at in range(0, len(rows), size)]
        list(run_tasks(walk_block, blocks, n_jobs, local=True))
    return sums


@kernel
def _add_leaves(
    forest: Trees,
    table: Cells,
    row_starts: np.ndarray,
    drawn: np.ndarray,
    units: np.ndarray,
    walk: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add to `sums` the leaf that each row reaches in each tree.

    If `units` is not empty, a tree skips the rows whose unit it drew. The rows go down together,
    a block at a time: their steps do not wait for each other, and none is a branch.
    """
    trees, cells, starts, state = raw(forest), raw(table), raw(row_starts), raw(walk)
    n_outputs, n_bytes, block = sums.shape[1], forest.subsets.shape[1], len(walk) // 4 - 1
    for first in range(0, len(row_starts), block):
        for tree in range(len(forest.roots)):
            n_walking = 0
            for row in range(first, min(first + block, len(row_starts))):
                state[2 * n_walking], state[2 * n_walking + 1] = row, trees.roots[tree]
                n_walking += len(units) == 0 or not drawn[tree, raw(units)[row]]
            arrived, n_arrived, n_levels = 2 * block + 2, 0, 2 * _LEVELS_AT_ONCE
            while n_walking:
                for _ in range(n_levels):
                    # Two calls give two loops, and the common one knows no categories.
                    if len(forest.subsets):
                        _step_down(trees, cells, starts, state, n_walking, n_bytes)
                    else:
                        _step_down(trees, cells, starts, state, n_walking, np.int64(0))
                n_kept, n_levels = 0, _LEVELS_AT_ONCE
                for at in range(n_walking):
                    row, node = state[2 * at], state[2 * at + 1]
                    state[2 * n_kept], state[2 * n_kept + 1] = row, node
                    to = arrived + 2 * (n_arrived + at - n_kept)
                    state[to], state[to + 1] = row, node
                    n_kept += trees.children[node] != 0
                n_walking, n_arrived = n_kept, n_arrived + n_walking - n_kept
            for output in range(n_outputs):
                for at in range(arrived, arrived + 2 * n_arrived, 2):
                    leaf = trees.leaves[trees.rules[state[at + 1]] * n_outputs + output]
                    raw(sums)[state[at] * n_outputs + output] += leaf


@step
def _step_down(
    trees: Trees, cells: Cells, row_starts: Pointer, state: Pointer, count: int, n_bytes: int
) -> None:
    """Move each (row, node) pair down a level, unless it is at a leaf."""
    for at in range(count):
        node = np.int64(state[2 * at + 1])
        child = np.int64(trees.children[node])
        # The compiler would turn a choice of what to load into a branch that it cannot predict.
        rule = np.int64(trees.rules[node]) & (-child >> 32)
        value = cells.flat[row_starts[state[2 * at]] + (rule >> RULE_BITS) * cells.feature_stride]
        right = goes_right(trees, rule, trees.thresholds[node], value, n_bytes)
        state[2 * at + 1] = where(child == 0, node, child + right)


@step
def goes_right(trees: Trees, rule: int, threshold: float, value: float, n_bytes: int) -> int:
    """Return 1 or 0; `n_bytes` is the width of `subsets`."""
    if not (value > threshold or value <= threshold):  # A gap; one comparison tells both.
        return rule & GAPS_RIGHT
    if n_bytes and rule & IS_CATEGORY:
        byte = trees.subsets[np.int64(threshold) * n_bytes + (np.int64(value) >> 3)]
        return (byte >> (np.int64(value) & 7)) & 1
    return int(value > threshold)
