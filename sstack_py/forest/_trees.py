"""Grown trees as flat arrays, and the walk from their roots to their leaves."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._compile import kernel, step
from ._lanes import where
from ._memory import Pointer, raw
from ._ranks import Cells

GAPS_RIGHT, IS_CATEGORY, RULE_BITS = 1, 2, 2
_LEVELS_AT_ONCE = 3


class Trees(NamedTuple):
    """Any number of trees. A value goes left if it is not above the node's threshold."""

    roots: np.ndarray  # (trees,) int64
    children: np.ndarray  # (nodes,) int32: the left child, which the right follows; 0 in a leaf
    rules: np.ndarray  # (nodes,) int32: feature << RULE_BITS | flags; in a leaf, a row of `leaves`
    thresholds: np.ndarray  # (nodes,) float64; for a category, a row of `subsets`
    leaves: np.ndarray  # (leaves, outputs) float64
    subsets: np.ndarray  # (subsets, bytes) uint8: a bit for each level that goes right


def join_trees(parts: list[Trees]) -> Trees:
    """Join batches of trees, emptying `parts` as it goes so that no tree is held twice."""
    if len(parts) == 1:
        return parts.pop()
    lengths = np.array([[len(array) for array in part] for part in parts])
    if lengths.sum(axis=0).max() >= 2**31:
        raise ValueError("The forest would have over 2³¹ nodes; use fewer or smaller trees.")
    whole = Trees(
        *(
            np.empty((length, *like.shape[1:]), like.dtype)
            for length, like in zip(lengths.sum(axis=0), parts[0], strict=True)
        )
    )
    for starts in np.cumsum(lengths, axis=0) - lengths:
        part = parts.pop(0)
        _, first_node, _, _, first_leaf, first_subset = starts.tolist()
        is_leaf = part.children == 0
        part.roots[:] += first_node
        part.children[:] += np.int32(first_node) * ~is_leaf
        part.rules[:] += np.int32(first_leaf) * is_leaf
        if len(part.subsets):
            part.thresholds[~is_leaf & (part.rules & IS_CATEGORY > 0)] += first_subset
        for target, source, start in zip(whole, part, starts, strict=True):
            target[start : start + len(source)] = source
    return whole


def split_features(trees: Trees) -> tuple[np.ndarray, np.ndarray]:
    """Return the tree and the feature of every cut."""
    nodes = np.flatnonzero(trees.children)
    return np.searchsorted(trees.roots, nodes, side="right") - 1, trees.rules[nodes] >> RULE_BITS


def renumber_features(trees: Trees, columns: np.ndarray) -> Trees:
    """Return the trees for a table that has only `columns`, in that order."""
    place = np.zeros(columns.max() + 1, np.int32)
    place[columns] = np.arange(len(columns))
    rules, cuts = trees.rules.copy(), trees.children > 0
    rules[cuts] = place[rules[cuts] >> RULE_BITS] << RULE_BITS | rules[cuts] % (1 << RULE_BITS)
    return trees._replace(rules=rules)


@kernel
def add_leaves(
    trees: Trees,
    cells: Cells,
    row_starts: np.ndarray,
    drawn: np.ndarray,
    units: np.ndarray,
    walk: np.ndarray,
    sums: np.ndarray,
    counts: np.ndarray,
) -> None:
    """Add to `sums` the leaf that each row reaches in each tree, and count those trees.

    If `units` is not empty, a tree skips the rows whose unit it drew. The rows go down together,
    a block at a time: their steps do not wait for each other, and none is a branch.
    """
    n_outputs, state, block = sums.shape[1], raw(walk), len(walk) // 4 - 1
    for first in range(0, len(row_starts), block):
        for tree in range(len(trees.roots)):
            n_walking = 0
            for row in range(first, min(first + block, len(row_starts))):
                state[2 * n_walking], state[2 * n_walking + 1] = row, trees.roots[tree]
                n_walking += len(units) == 0 or not drawn[tree, raw(units)[row]]
            arrived, n_arrived, n_levels = 2 * block + 2, 0, 2 * _LEVELS_AT_ONCE
            while n_walking:
                for _ in range(n_levels):
                    # Two calls give two loops, and the common one knows no categories.
                    if len(trees.subsets):
                        _step_down(trees, cells, row_starts, state, n_walking, np.bool_(True))
                    else:
                        _step_down(trees, cells, row_starts, state, n_walking, np.bool_(False))
                n_kept, n_levels = 0, _LEVELS_AT_ONCE
                for at in range(n_walking):
                    row, node = state[2 * at], state[2 * at + 1]
                    goes_on = raw(trees.children)[node] != 0
                    to = where(goes_on, 2 * n_kept, arrived + 2 * (n_arrived + at - n_kept))
                    state[to], state[to + 1] = row, node
                    n_kept += goes_on
                n_walking, n_arrived = n_kept, n_arrived + n_walking - n_kept
            for at in range(arrived, arrived + 2 * n_arrived, 2):
                row, leaf = state[at], raw(trees.rules)[state[at + 1]] * n_outputs
                raw(counts)[row] += 1
                for output in range(n_outputs):
                    raw(sums)[row * n_outputs + output] += raw(trees.leaves)[leaf + output]


@step
def _step_down(
    trees: Trees, cells: Cells, row_starts: np.ndarray, state: Pointer, count: int, categories: bool
) -> None:
    """Move each (row, node) pair down a level, unless it is at a leaf."""
    for at in range(count):
        node = np.int64(state[2 * at + 1])
        child, threshold = np.int64(raw(trees.children)[node]), raw(trees.thresholds)[node]
        # A mask, because the compiler would turn a choice into a branch that it cannot predict.
        is_cut = -child >> 63
        rule = raw(trees.rules)[node] & is_cut
        column = (rule >> RULE_BITS) * cells.feature_stride
        value = raw(cells.flat)[raw(row_starts)[state[2 * at]] + column]
        right = np.int64(value > threshold)
        if value != value:
            right = rule & GAPS_RIGHT
        elif categories and rule & IS_CATEGORY:
            byte = trees.subsets[np.int64(threshold), np.int64(value) >> 3]
            right = (byte >> (np.int64(value) & 7)) & 1
        state[2 * at + 1] = node + ((child + right - node) & is_cut)
