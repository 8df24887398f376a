"""Grown trees as flat arrays."""

from __future__ import annotations

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from .._compile import kernel, step

# A cut's rule is `feature << RULE_BITS | flags`, so that one read fetches both.
GAPS_RIGHT, IS_CATEGORY, RULE_BITS = 1, 2, 2


class Trees(NamedTuple):
    """Any number of trees. A value goes left if it is not above the node's threshold.

    A gap goes to the side that was learnt for it or, where none was, down both branches; `_gaps`
    says when. Trees saved by release 0.1.0 lack the last four arrays, and always take one side.
    """

    roots: np.ndarray  # (trees,) int64
    children: np.ndarray  # (nodes,) int32: the left child, which the right follows; 0 in a leaf
    rules: np.ndarray  # (nodes,) int32: a cut's rule; in a leaf, its row of `leaves`
    thresholds: np.ndarray  # (nodes,) float64; for a category, its row of `subsets`
    leaves: np.ndarray  # (leaves, outputs) float64; several leaves may share a row
    subsets: np.ndarray  # (subsets, bytes) uint8: a bit for each level that goes right
    # (nodes,) the share of the node's training weight that went right, between 0 and 1
    right_shares: np.ndarray = np.empty(0, np.float32)
    # (nodes,) 1 if the rule's side for gaps was learnt from training rows that had one
    learnt_gaps: np.ndarray = np.empty(0, np.uint8)
    # (table features,) each feature's place in `gap_limits`, or -1; empty if there are no limits
    limited_view: np.ndarray = np.empty(0, np.int32)
    # (limited views,) the most gaps that a row can have in the view and still be like training's
    gap_limits: np.ndarray = np.empty(0, np.int64)


@step
def goes_right(trees: Trees, rule: int, threshold: float, value: float, n_bytes: int) -> int:
    """Return 1 or 0 for a value at a cut; `n_bytes` is the width of `subsets`."""
    if not (value > threshold or value <= threshold):  # A gap; one comparison tells both.
        return rule & GAPS_RIGHT
    if n_bytes and rule & IS_CATEGORY:
        byte, bit = np.int64(value) >> 3, np.int64(value) & 7
        return (trees.subsets[np.int64(threshold) * n_bytes + byte] >> bit) & 1
    return int(value > threshold)


def with_learnt_gaps(trees: Trees) -> Trees:
    """Return trees that kernels can walk: in those of release 0.1.0, every gap has a side."""
    if len(trees.learnt_gaps):
        return trees
    return trees._replace(learnt_gaps=np.ones(len(trees.children), np.uint8))


def features_used(trees: Trees, n_features: int) -> np.ndarray:
    is_used = np.zeros(n_features, np.uint8)
    _mark_features(trees.children, trees.rules, is_used)
    return np.flatnonzero(is_used)


@kernel
def _mark_features(children: np.ndarray, rules: np.ndarray, is_used: np.ndarray) -> None:
    for node in range(len(children)):
        is_used[(rules[node] >> RULE_BITS) * (children[node] != 0)] |= children[node] != 0


def levels(trees: Trees) -> Iterator[np.ndarray]:
    """Yield the cuts at each depth, from the roots down."""
    nodes = trees.roots
    while len(cuts := nodes[trees.children[nodes] > 0]):
        yield cuts
        nodes = np.r_[trees.children[cuts], trees.children[cuts] + 1]


def share_pure_leaves(trees: Trees) -> Trees:
    """Let all the leaves that hold only one class share that class's row of `leaves`."""
    leaves, n_classes = trees.leaves, trees.leaves.shape[1]
    is_mixed = (np.count_nonzero(leaves, axis=1) != 1) | (leaves.max(axis=1) != 1)
    if np.count_nonzero(~is_mixed) <= n_classes:
        return trees
    places = np.where(is_mixed, n_classes + np.cumsum(is_mixed) - 1, leaves.argmax(axis=1))
    rules, is_leaf = trees.rules.copy(), trees.children == 0
    rules[is_leaf] = places[rules[is_leaf]]
    return trees._replace(rules=rules, leaves=np.vstack([np.eye(n_classes), leaves[is_mixed]]))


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
        part, first = parts.pop(0), dict(zip(Trees._fields, starts.tolist(), strict=True))
        is_leaf = part.children == 0
        part.roots[:] += first["children"]
        part.children[:] += np.int32(first["children"]) * ~is_leaf
        part.rules[:] += np.int32(first["leaves"]) * is_leaf
        if len(part.subsets):
            part.thresholds[~is_leaf & (part.rules & IS_CATEGORY > 0)] += first["subsets"]
        for target, source, start in zip(whole, part, starts, strict=True):
            target[start : start + len(source)] = source
    return whole


def renumber_features(trees: Trees, columns: np.ndarray) -> Trees:
    """Return the trees for a table that has only `columns`, in that order."""
    place = np.zeros(columns.max() + 1, np.int32)
    place[columns] = np.arange(len(columns))
    rules, cuts = trees.rules.copy(), trees.children > 0
    rules[cuts] = place[rules[cuts] >> RULE_BITS] << RULE_BITS | rules[cuts] % (1 << RULE_BITS)
    limited_view = trees.limited_view[columns] if len(trees.gap_limits) else trees.limited_view
    return trees._replace(rules=rules, limited_view=limited_view)
