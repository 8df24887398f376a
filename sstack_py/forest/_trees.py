"""Grown trees as flat arrays."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

GAPS_RIGHT, IS_CATEGORY, RULE_BITS = 1, 2, 2


class Trees(NamedTuple):
    """Any number of trees. A value goes left if it is not above the node's threshold."""

    roots: np.ndarray  # (trees,) int64
    children: np.ndarray  # (nodes,) int32: the left child, which the right follows; 0 in a leaf
    rules: np.ndarray  # (nodes,) int32: feature << RULE_BITS | flags; in a leaf, a row of `leaves`
    thresholds: np.ndarray  # (nodes,) float64; for a category, a row of `subsets`
    leaves: np.ndarray  # (leaves, outputs) float64, depth first and left to right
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


def renumber_features(trees: Trees, columns: np.ndarray) -> Trees:
    """Return the trees for a table that has only `columns`, in that order."""
    place = np.zeros(columns.max() + 1, np.int32)
    place[columns] = np.arange(len(columns))
    rules, cuts = trees.rules.copy(), trees.children > 0
    rules[cuts] = place[rules[cuts] >> RULE_BITS] << RULE_BITS | rules[cuts] % (1 << RULE_BITS)
    return trees._replace(rules=rules)
