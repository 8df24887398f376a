"""Predictions with some views hidden, by a walk that costs no more than a plain one.

A prediction is the root's mean plus the change of mean at each cut on the way (Saabas 2014). At a
cut on a hidden view the row takes one side at random, as the training rows did, and the change
there is left out, since on average it is 0. Over many trees this gives what going down both
branches would.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._compile import kernel, step
from .._tasks import run_tasks
from ._cells import Cells, cell, flatten
from ._rows import NOTHING_SKIPPED, Skipped
from ._trees import RULE_BITS, Trees, goes_right
from .simd import raw, where

_WALKS_PER_TASK = 200_000


class _Walks(NamedTuple):
    rows: np.ndarray
    view_of: np.ndarray  # (table columns,)
    present: np.ndarray  # (table rows, views)
    shown: np.ndarray  # (views, choices of views)
    nodes: np.ndarray  # (choices,) working memory: where the walk is under each


def node_means(trees: Trees) -> np.ndarray:
    """Return (nodes, outputs): the mean outcome of the training rows in each."""
    means = np.empty((len(trees.children), trees.leaves.shape[1]))
    _fill_means(trees.children, trees.rules, trees.right_shares, trees.leaves, means)
    return means


@kernel
def _fill_means(
    children: np.ndarray,
    rules: np.ndarray,
    shares: np.ndarray,
    leaves: np.ndarray,
    means: np.ndarray,
) -> None:
    for node in range(len(children) - 1, -1, -1):  # Children follow their parent.
        left = children[node]
        for output in range(means.shape[1]):
            if left:
                rise = means[left + 1, output] - means[left, output]
                means[node, output] = means[left, output] + shares[node] * rise
            else:
                means[node, output] = leaves[rules[node], output]


def sum_changes(
    trees: Trees,
    values: np.ndarray,
    rows: np.ndarray,
    view_of: np.ndarray,
    present: np.ndarray,
    shown: np.ndarray,
    skipped: Skipped = NOTHING_SKIPPED,
    n_jobs: int | None = 1,
) -> tuple[np.ndarray, np.ndarray]:
    """Return the sum of the roots' means, and (choices, rows, outputs): of the changes from them.

    `shown` is (choices, views). A view that a row lacks, by `present`, is always hidden.
    """
    means, cells = node_means(trees), flatten(values)
    sums = np.zeros((len(rows), len(shown), means.shape[1]))
    has, shows = (np.ascontiguousarray(one, np.uint8) for one in (present, shown.T))

    def walk(part: slice) -> None:
        nodes = np.empty(len(shown), np.int64)
        walks = _Walks(rows[part].astype(np.int64), view_of.astype(np.int64), has, shows, nodes)
        own = Skipped(skipped.by_tree, skipped.units[part])
        _add_changes(trees, means, cells, walks, own, sums[part])

    size = 1 + _WALKS_PER_TASK // (len(trees.roots) * len(shown))
    parts = [(slice(at, at + size),) for at in range(0, len(rows), size)]
    list(run_tasks(walk, parts, n_jobs, local=True))
    return means[trees.roots].sum(axis=0), sums.transpose(1, 0, 2)


@step
def _uniform(row: int, node: int) -> float:
    """Return a number from 0 to 1 that depends on nothing else, by Fibonacci hashing."""
    golden = np.uint64(0x9E3779B97F4A7C15)
    mixed = (np.uint64(row) << np.uint64(32) | np.uint64(node)) * golden
    mixed = (mixed ^ mixed >> np.uint64(32)) * golden
    return float(np.int64(mixed >> np.uint64(40))) / 2**24


@kernel
def _add_changes(
    forest: Trees,
    means: np.ndarray,
    cells: Cells,
    walks: _Walks,
    skipped: Skipped,
    sums: np.ndarray,
) -> None:
    """A row's walks under all the choices go down together, so that none waits for another."""
    trees, n_bytes, nodes = raw(forest), forest.subsets.shape[1], walks.nodes
    for tree in range(len(forest.roots)):
        for place, row in enumerate(walks.rows):
            if len(skipped.units) and skipped.by_tree[tree, skipped.units[place]]:
                continue
            for choice in range(len(nodes)):
                nodes[choice] = trees.roots[tree]
            is_walking = True
            while is_walking:
                is_walking = False
                for choice in range(len(nodes)):
                    node = nodes[choice]
                    left = np.int64(trees.children[node])
                    rule = np.int64(trees.rules[node]) & (-left >> 32)  # 0 at a leaf.
                    value, view = (
                        cell(cells, row, rule >> RULE_BITS),
                        walks.view_of[rule >> RULE_BITS],
                    )
                    has_side = (value == value) | (trees.learnt_gaps[node] != 0)
                    is_seen = has_side & (walks.shown[view, choice] & walks.present[row, view] != 0)
                    by_value = goes_right(trees, rule, trees.thresholds[node], value, n_bytes)
                    by_chance = np.int64(_uniform(row, node) < trees.right_shares[node])
                    child = where(left == 0, node, left + where(is_seen, by_value, by_chance))
                    for output in range(means.shape[1]):
                        change = means[child, output] - means[node, output]
                        sums[place, choice, output] += change * is_seen
                    nodes[choice], is_walking = child, is_walking | (left != 0)
