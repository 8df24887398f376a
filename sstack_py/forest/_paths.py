"""Following a changed feature through a forest, only where it can matter.

The rows go down a tree as lists, which each cut divides. At first they enter only the branches that
lead to a cut on the feature. There each row is joined by its changed *versions*, and all go on to
the leaves. A row that meets no such cut has cost a few steps.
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
    rows: np.ndarray  # those that have a changed version
    versions: np.ndarray  # (rows of the table, versions) the feature's values; the first is the old
    n_versions: int


class _Room(NamedTuple):
    parents: np.ndarray  # (nodes,) -1 for a root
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
        cuts = np.flatnonzero(trees.children)
        self._parents = np.full(len(trees.children), -1, np.int32)
        self._parents[trees.children[cuts]] = self._parents[trees.children[cuts] + 1] = cuts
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
            self._parents,
            np.zeros(len(trees.children), np.uint8),
            np.empty((self._depth + 1, 3), np.int64),
            np.empty((n_entries, 2), np.uint32),
            np.empty(n_entries),
        )
        for at in range(0, len(rows), size):
            change = _Change(int(feature), cuts, roots, rows[at : at + size], versions, n_versions)
            _add_leaves_below(trees, self._given, change, room, sums)
        return sums


@kernel
def _add_leaves_below(
    forest: Trees, given: NewRows, changed: _Change, arrays: _Room, sums: np.ndarray
) -> None:
    trees, rows, change, room = raw(forest), raw(given), raw(changed), raw(arrays)
    n_outputs, n_bytes = sums.shape[2], forest.subsets.shape[1]
    for node in changed.cuts:
        while node >= 0 and not room.leads_to_cut[node]:
            room.leads_to_cut[node], node = True, np.int64(room.parents[node])
    for root in changed.roots:
        for at, row in enumerate(changed.rows):
            _put(room, at, row, row * change.n_versions, 1.0)
        end, n_waiting = len(changed.rows), 1
        _wait(room.waiting, root, end, 0)
        while n_waiting:
            n_waiting -= 1
            top = advanced(room.waiting, 3 * n_waiting)
            node, start, has_versions = top[0], end - top[1], top[2]
            child = np.int64(trees.children[node])
            if start == end or not (has_versions or room.leads_to_cut[node]):
                end = start
            elif not child:
                for output in range(n_outputs):
                    leaf = trees.leaves[trees.rules[node] * n_outputs + output]
                    for at in range(start, end):
                        place = room.entries[2 * at + 1] * n_outputs + output
                        raw(sums)[place] += room.parts[at] * leaf
                end = start
            else:
                if not has_versions and trees.rules[node] >> RULE_BITS == change.feature:
                    end, has_versions = _add_versions(room, start, end, change.n_versions), 1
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
