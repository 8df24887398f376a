"""Following a changed feature through a forest, only where it can matter.

Each tree's rows are sorted once, so that those which meet a cut are a range. At a cut on the
feature, each is joined by its changed *versions*. They go on to the leaves as lists, which each cut
divides. A row that goes down both branches of an earlier cut is in the lists from that cut on.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._compile import kernel, step
from ._gaps import goes_both_ways
from ._prediction import sum_trees
from ._rows import NewRows, new_rows, value_at
from ._trees import RULE_BITS, Trees, goes_right, levels, with_learnt_gaps
from .simd import Pointer, advanced, raw, where

# The lists of so many rows and versions stay in the cache.
_ENTRIES_AT_ONCE = 1 << 15


class _Change(NamedTuple):
    feature: int
    cuts: np.ndarray  # those on the feature
    roots: np.ndarray  # of the trees that have any
    is_wanted: np.ndarray  # (rows,)
    versions: np.ndarray  # (rows, versions) the feature's values; the first is the old
    n_versions: int


class _Sorted(NamedTuple):
    rows: np.ndarray  # (trees × rows,)
    # (nodes, 3) where the node's rows start, where those that fork at it end, and where all end
    ranges: np.ndarray
    parents: np.ndarray  # (nodes,) -1 for a root


class _Room(NamedTuple):
    leads_to_cut: np.ndarray  # (nodes,)
    waiting: np.ndarray  # (depth, 3) a node, its list's length, and whether that has the versions
    # The lists of the waiting nodes, one after another:
    entries: np.ndarray  # (entries, 2) a row, and its place in `versions`
    parts: np.ndarray  # (entries,) how much of it came this way


class Paths:
    """Some rows and a forest, with each feature's cuts."""

    def __init__(self, trees: Trees, values: np.ndarray) -> None:
        self._trees, self._values = with_learnt_gaps(trees), values
        self._given = new_rows(trees, values, np.arange(len(values)))
        self._depth = 1 + sum(1 for _ in levels(trees))
        n_nodes, every = len(trees.children), np.arange(len(values), dtype=np.uint32)
        ranges, starts = np.empty((n_nodes, 3), np.int64), len(values) * np.arange(len(trees.roots))
        ranges[trees.roots] = starts[:, None] + [0, 0, len(values)]
        self._sorted = _Sorted(np.tile(every, len(starts)), ranges, np.full(n_nodes, -1, np.int32))
        _sort_rows(self._trees, self._given, self._sorted, np.empty((2, len(values)), np.uint32))
        cuts = np.flatnonzero(trees.children)
        features = trees.rules[cuts] >> RULE_BITS
        order = np.argsort(features, kind="stable")
        self._cuts = cuts[order]
        self._starts = np.searchsorted(features[order], np.arange(values.shape[1] + 1))

    def change(self, feature: int, copies: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
        """Return what the sum over the trees gains, or None if `feature` changes nothing.

        `copies` holds the rows several times, one below another, with only that feature changed.
        """
        trees, values = self._trees, self._values
        cuts = self._cuts[self._starts[feature] : self._starts[feature + 1]]
        view = trees.limited_view[feature] if len(trees.gap_limits) else -1
        if not len(cuts) and view < 0:
            return None
        copy, origin = np.divmod(rows, len(values))
        crossed = np.zeros(len(rows), bool)
        if view >= 0:
            excess = self._given.excess[origin, view]
            more = 1 * np.isnan(copies[rows, feature]) - np.isnan(values[origin, feature])
            crossed = (excess > 0) != (excess + more > 0)
            if not len(cuts) and not crossed.any():
                return None
        versions = np.vstack([values[:, feature], copies[:, feature].reshape(-1, len(values))]).T
        sums = self._sums_below(feature, cuts, np.flatnonzero(np.bincount(origin)), versions.copy())
        change = sums[origin, 1 + copy] - sums[origin, 0]
        if crossed.any():  # Crossing a view's limit changes how all its gaps are walked.
            change[crossed] = sum_trees(trees, copies, rows[crossed])
            change[crossed] -= sum_trees(trees, values, origin[crossed])
        return change

    def _sums_below(
        self, feature: int, cuts: np.ndarray, rows: np.ndarray, versions: np.ndarray
    ) -> np.ndarray:
        """Return (rows, versions, outputs): the sum of the leaves that lie below the cuts."""
        trees, n_versions = self._trees, versions.shape[1]
        roots = trees.roots[np.unique(np.searchsorted(trees.roots, cuts, side="right") - 1)]
        sums = np.zeros((*versions.shape, trees.leaves.shape[1]))
        size = min(len(rows), 1 + _ENTRIES_AT_ONCE // n_versions)
        n_entries = (self._depth + 1) * size * n_versions + 1
        room = _Room(
            np.zeros(len(trees.children), np.uint8),
            np.empty((self._depth + 1, 3), np.int64),
            np.empty((n_entries, 2), np.uint32),
            np.empty(n_entries),
        )
        for at in range(0, len(rows), size):
            is_wanted = np.zeros(len(versions), np.uint8)
            is_wanted[rows[at : at + size]] = True
            change = _Change(int(feature), cuts, roots, is_wanted, versions, n_versions)
            _add_leaves_below(trees, self._given, self._sorted, change, room, sums)
        return sums


@kernel
def _sort_rows(forest: Trees, given: NewRows, into: _Sorted, sides: np.ndarray) -> None:
    """Divide each cut's range into the rows that fork, that go left and that go right."""
    trees, rows, ranges, n_bytes = raw(forest), raw(given), into.ranges, forest.subsets.shape[1]
    for cut in range(len(forest.children)):  # Parents come first.
        child = np.int64(trees.children[cut])
        if not child:
            continue
        rule, start, end = np.int64(trees.rules[cut]), ranges[cut, 0], ranges[cut, 2]
        forked, n_left, n_right = start, 0, 0
        for at in range(start, end):
            row = np.int64(into.rows[at])
            value = value_at(rows, row, rule)
            if value != value and goes_both_ways(trees, cut, rows.excess, row, rows.n_limits):
                into.rows[forked], forked = row, forked + 1
            else:
                right = goes_right(trees, rule, trees.thresholds[cut], value, n_bytes)
                sides[0, n_left], sides[1, n_right] = row, row
                n_left, n_right = n_left + 1 - right, n_right + right
        ranges[cut, 1] = forked
        for side in range(2):
            first, count = forked + side * n_left, n_right if side else n_left
            ranges[child + side, 0], ranges[child + side, 2] = first, first + count
            into.parents[child + side] = cut
            for at in range(count):
                into.rows[first + at] = sides[side, at]


@kernel
def _add_leaves_below(
    forest: Trees,
    given: NewRows,
    by_node: _Sorted,
    changed: _Change,
    arrays: _Room,
    sums: np.ndarray,
) -> None:
    trees, rows, change, room = raw(forest), raw(given), raw(changed), raw(arrays)
    n_outputs, n_bytes = sums.shape[2], forest.subsets.shape[1]
    for node in changed.cuts:
        while node >= 0 and not room.leads_to_cut[node]:
            room.leads_to_cut[node], node = True, np.int64(by_node.parents[node])
    for root in changed.roots:
        end, n_waiting = 0, 1
        _wait(room.waiting, root, 0, 0)
        while n_waiting:
            n_waiting -= 1
            top = advanced(room.waiting, 3 * n_waiting)
            node, start, has_versions = top[0], end - top[1], top[2]
            child = np.int64(trees.children[node])
            if start == end if has_versions else not room.leads_to_cut[node]:
                end = start
            elif not child:
                for output in range(n_outputs):
                    leaf = trees.leaves[trees.rules[node] * n_outputs + output]
                    for at in range(start, end):
                        place = room.entries[2 * at + 1] * n_outputs + output
                        raw(sums)[place] += room.parts[at] * leaf
                end = start
            else:
                if not has_versions:
                    has_versions = np.int64(trees.rules[node] >> RULE_BITS == change.feature)
                    first, last = by_node.ranges[node, 0], by_node.ranges[node, 1 + has_versions]
                    for row in by_node.rows[first:last]:
                        _put(room, end, row, row * change.n_versions, 1.0)
                        end += change.is_wanted[row]
                    if has_versions:
                        end = _add_versions(room, start, end, change.n_versions)
                middle, end = _divide(trees, node, rows, change, room, start, end, n_bytes)
                _wait(top, child + 1, middle - start, has_versions)
                _wait(advanced(top, 3), child, end - middle, has_versions)
                n_waiting += 2


@step
def _add_versions(room: _Room, start: int, end: int, n_versions: int) -> int:
    """Lengthen the last list with each row's changed versions, and return its new end."""
    to = end
    for at in range(start, end):
        for version in range(1, n_versions):
            _put(room, to, room.entries[2 * at], room.entries[2 * at + 1] + version, room.parts[at])
            to += 1
    return to


@step
def _divide(
    trees: Trees,
    cut: int,
    rows: NewRows,
    change: _Change,
    room: _Room,
    start: int,
    end: int,
    n_bytes: int,
) -> tuple[int, int]:
    """Replace the last list with the right child's and the left one's; return where they end."""
    rule, threshold = np.int64(trees.rules[cut]), trees.thresholds[cut]
    right_end, left_end = start, end
    for at in range(start, end):
        row, place, part = room.entries[2 * at], room.entries[2 * at + 1], room.parts[at]
        is_changed = rule >> RULE_BITS == change.feature
        value = change.versions[place] if is_changed else value_at(rows, row, rule)
        right = where(goes_right(trees, rule, threshold, value, n_bytes) != 0, part, 0.0)
        if value != value and goes_both_ways(trees, cut, rows.excess, row, rows.n_limits):
            right = part * trees.right_shares[cut]
        # Each is written to both lists, which grow only if some of it went there: no branch.
        _put(room, right_end, row, place, right)
        _put(room, left_end, row, place, part - right)
        right_end, left_end = right_end + (right > 0), left_end + (right < part)
    for at in range(end, left_end):
        row, place = room.entries[2 * at], room.entries[2 * at + 1]
        _put(room, right_end + at - end, row, place, room.parts[at])
    return right_end, right_end + left_end - end


@step
def _put(room: _Room, at: int, row: int, place: int, part: float) -> None:
    room.entries[2 * at], room.entries[2 * at + 1], room.parts[at] = row, place, part


@step
def _wait(entry: Pointer, node: int, length: int, has_versions: int) -> None:
    entry[0], entry[1], entry[2] = node, length, has_versions
