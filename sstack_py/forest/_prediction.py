"""Predicting: the walk from the trees' roots to their leaves."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from .._compile import kernel, step
from .._tasks import run_tasks
from ._gaps import goes_both_ways
from ._rows import NOTHING_SKIPPED, NewRows, Skipped, new_rows, value_at
from ._side_by_side import sum_side_by_side
from ._trees import Trees, goes_right, with_learnt_gaps
from .simd import Pointer, advanced, bit_length, raw, where

# Looking for the rows that have reached a leaf costs a level, so it is done only every so often.
_LEVELS_AT_ONCE = 4
# Rows that go down together stay in the cache, but a large tree is worth fetching only for many.
_CELLS_IN_CACHE, _FEWEST_TOGETHER, _NODES_IN_SMALL_TREE = 1 << 13, 64, 4000
# Rows side by side get through all of a tiny tree sooner than each gets down its own path, given
# enough trees and rows to repay laying them out. A node costs as much as two outputs of a leaf.
_COST_OF_TINY_TREE, _FEWEST_TREES_AND_ROWS = 400, 100
# Fewer walks than this are over before a thread has started.
_ROWS_PER_TASK, _WALKS_PER_TASK = 2048, 50_000
# A row that forks to more leaves of a tree than this is no longer worth walking on its own.
_MOST_LEAVES_ALONE = 8


class _Room(NamedTuple):
    """Working memory for a block of rows in one tree."""

    walking: np.ndarray  # (block + 1, 2) a row and its node
    arrived: np.ndarray  # the same, for those at a leaf
    unusual: np.ndarray  # (rows,) whether the row is over any limit of gaps
    forked: np.ndarray  # (rows,) whether the row met a gap that may go both ways
    scattered: np.ndarray  # (rows,) whether it reached so many leaves that its walk was given up
    branches: np.ndarray  # (depth,) the nodes that such a row has yet to visit
    shares: np.ndarray  # (depth,) and how much of it goes to each
    most_leaves: int


def sum_trees(
    trees: Trees,
    values: np.ndarray,
    rows: np.ndarray,
    n_jobs: int | None = 1,
    skipped: Skipped = NOTHING_SKIPPED,
) -> np.ndarray:
    """Return the sum over the trees, (rows, outputs), for some rows of `values`."""
    trees, sums = with_learnt_gaps(trees), np.zeros((len(rows), trees.leaves.shape[1]))
    n_trees, tree_size = len(trees.roots), len(trees.children) / len(trees.roots)
    is_tiny = tree_size * (2 + sums.shape[1]) < _COST_OF_TINY_TREE
    all_side_by_side = is_tiny and min(n_trees, len(rows)) >= _FEWEST_TREES_AND_ROWS

    def walk(part: slice) -> None:
        given = new_rows(trees, values, rows[part])
        own, left = Skipped(skipped.by_tree, skipped.units[part]), np.arange(len(given.starts))
        if not all_side_by_side:
            room = _new_room(trees, given)
            _add_leaves(trees, given, own, room, sums[part])
            left = np.flatnonzero(room.scattered)
        if len(left):
            sum_side_by_side(trees, given, own, left, sums[part])

    if len(rows) * len(trees.roots) <= _WALKS_PER_TASK:
        walk(slice(None))
    else:  # An even number of equal tasks keeps two cores busy to the end.
        size = math.ceil(len(rows) / (2 * math.ceil(len(rows) / _ROWS_PER_TASK / 2)))
        parts = [(slice(at, at + size),) for at in range(0, len(rows), size)]
        list(run_tasks(walk, parts, n_jobs, local=True))
    return sums


def _new_room(trees: Trees, given: NewRows) -> _Room:
    together = _ROWS_PER_TASK
    if len(trees.children) < _NODES_IN_SMALL_TREE * len(trees.roots):
        together = min(max(_CELLS_IN_CACHE // given.n_features, _FEWEST_TOGETHER), together)
    most_depth = len(trees.children)  # Pages that no walk touches cost nothing.
    return _Room(
        np.empty((together + 1, 2), np.uint32),
        np.empty((together + 1, 2), np.uint32),
        (given.excess > 0).any(axis=1).view(np.uint8),
        np.zeros(len(given.starts), np.uint8),
        np.zeros(len(given.starts), np.uint8),
        np.empty(most_depth, np.int64),
        np.empty(most_depth),
        _MOST_LEAVES_ALONE,
    )


@kernel
def _add_leaves(
    forest: Trees, given: NewRows, skipped: Skipped, arrays: _Room, sums: np.ndarray
) -> None:
    """Add to `sums`, (rows, outputs), the leaf that each row reaches in each tree.

    The rows go down together, a block at a time, so that no step waits for another or branches.
    A row that meets a gap without a side is walked again on its own, or else left `scattered`.
    """
    trees, rows, room, totals = raw(forest), raw(given), raw(arrays), raw(sums)
    walking, arrived, units = room.walking, room.arrived, raw(skipped.units)
    n_outputs, n_bytes, block = sums.shape[1], forest.subsets.shape[1], len(arrays.walking) - 1
    # Few rows reach a leaf sooner than they would in a balanced tree.
    balanced_depth = bit_length(len(forest.children) // len(forest.roots)) - 1
    for first in range(0, len(sums), block):
        careful = len(forest.subsets) > 0
        for tree in range(len(forest.roots)):
            n_walking = 0
            for row in range(first, min(first + block, len(sums))):
                walking[2 * n_walking], walking[2 * n_walking + 1] = row, trees.roots[tree]
                counts = len(skipped.units) == 0 or not skipped.by_tree[tree, units[row]]
                n_walking += counts & (room.scattered[row] == 0)
            n_arrived, n_levels = 0, min(balanced_depth, 2 * _LEVELS_AT_ONCE)
            while n_walking:
                for _ in range(n_levels):
                    if careful:
                        _step_with_care(trees, rows, room, n_walking, n_bytes)
                    else:
                        careful = _step_plainly(trees, rows, walking, n_walking)
                n_kept, n_levels = 0, _LEVELS_AT_ONCE
                for at in range(n_walking):
                    # Each row is written to both lists, and one of them grows: no branch.
                    row, node, to = walking[2 * at], walking[2 * at + 1], n_arrived + at - n_kept
                    walking[2 * n_kept], walking[2 * n_kept + 1] = row, node
                    arrived[2 * to], arrived[2 * to + 1] = row, node
                    n_kept += trees.children[node] != 0
                n_walking, n_arrived = n_kept, n_arrived + n_walking - n_kept
            for at in range(n_arrived - 1 if careful else -1, -1, -1):
                row = np.int64(arrived[2 * at])
                if room.forked[row]:
                    total = advanced(totals, row * n_outputs)
                    reached = _add_branches(trees, tree, rows, row, room, n_bytes, total, n_outputs)
                    if reached > room.most_leaves:  # The rest may have no gaps.
                        room.scattered[row], careful = True, len(forest.subsets) > 0
                    room.forked[row], n_arrived = False, n_arrived - 1
                    arrived[2 * at] = arrived[2 * n_arrived]
                    arrived[2 * at + 1] = arrived[2 * n_arrived + 1]
            for output in range(n_outputs):
                for at in range(n_arrived):
                    leaf = trees.leaves[trees.rules[arrived[2 * at + 1]] * n_outputs + output]
                    totals[arrived[2 * at] * n_outputs + output] += leaf


@step
def _step_plainly(trees: Trees, rows: NewRows, walking: Pointer, count: int) -> bool:
    """Move each row down a level, unless it is at a leaf or a gap; tell whether any met a gap."""
    met_gap = False
    for at in range(count):
        node = np.int64(walking[2 * at + 1])
        child = np.int64(trees.children[node])
        value = value_at(rows, np.int64(walking[2 * at]), _rule_of(trees, node, child))
        if value != value:
            met_gap = True
        else:
            following = child + (value > trees.thresholds[node])
            walking[2 * at + 1] = where(child == 0, node, following)
    return met_gap


@step
def _step_with_care(trees: Trees, rows: NewRows, room: _Room, count: int, n_bytes: int) -> None:
    """The same through categories and gaps. It marks the rows that may have forked."""
    for at in range(count):
        row, node = np.int64(room.walking[2 * at]), np.int64(room.walking[2 * at + 1])
        child = np.int64(trees.children[node])
        rule = _rule_of(trees, node, child)
        value = value_at(rows, row, rule)
        has_no_side = (trees.learnt_gaps[node] == 0) | (room.unusual[row] != 0)
        room.forked[row] |= (value != value) & (child != 0) & has_no_side
        right = goes_right(trees, rule, trees.thresholds[node], value, n_bytes)
        room.walking[2 * at + 1] = where(child == 0, node, child + right)


@step
def _rule_of(trees: Trees, node: int, child: int) -> int:
    """Return a cut's rule, or for a leaf 0, which reads feature 0 to no effect.

    `-child >> 32` is all ones at a cut, and 0 at a leaf. The compiler would turn a plain choice of
    what to load into a branch that it cannot predict.
    """
    return np.int64(trees.rules[node]) & (-child >> 32)


@step
def _add_branches(
    trees: Trees,
    tree: int,
    rows: NewRows,
    row: int,
    room: _Room,
    n_bytes: int,
    total: Pointer,
    n_outputs: int,
) -> int:
    """Add to `total` every leaf that a part of one row reaches in one tree, and count them."""
    room.branches[0], room.shares[0], n_waiting, n_leaves = trees.roots[tree], 1.0, 1, 0
    while n_waiting and n_leaves <= room.most_leaves:
        n_waiting, n_leaves = n_waiting - 1, n_leaves + 1
        node, share = room.branches[n_waiting], room.shares[n_waiting]
        while trees.children[node]:
            rule, child = np.int64(trees.rules[node]), np.int64(trees.children[node])
            value = value_at(rows, row, rule)
            if value != value and goes_both_ways(trees, node, rows.excess, row, rows.n_limits):
                right = share * trees.right_shares[node]
                room.branches[n_waiting], room.shares[n_waiting] = child + 1, right
                node, share, n_waiting = child, share - right, n_waiting + 1
            else:
                node = child + goes_right(trees, rule, trees.thresholds[node], value, n_bytes)
        for output in range(n_outputs):
            total[output] += share * trees.leaves[trees.rules[node] * n_outputs + output]
    return n_leaves
