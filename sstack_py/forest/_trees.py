"""Grown trees as flat arrays, and the walk from their roots to their leaves."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._compile import kernel, step
from ._lanes import where
from ._memory import Pointer, raw
from ._ranks import Cells

GAPS_RIGHT, IS_CATEGORY, RULE_BITS = 1, 2, 2
_LEVELS_AT_ONCE = 4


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
    forest: Trees,
    table: Cells,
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
            for at in range(arrived, arrived + 2 * n_arrived, 2):
                row, leaf = state[at], trees.rules[state[at + 1]] * n_outputs
                raw(counts)[row] += 1
                for output in range(n_outputs):
                    raw(sums)[row * n_outputs + output] += trees.leaves[leaf + output]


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
    if value != value:
        return rule & GAPS_RIGHT
    if n_bytes and rule & IS_CATEGORY:
        byte = trees.subsets[np.int64(threshold) * n_bytes + (np.int64(value) >> 3)]
        return (byte >> (np.int64(value) & 7)) & 1
    return np.int64(value > threshold)
