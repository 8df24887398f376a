"""Where some rows went in a forest, so that a changed feature is followed only where it matters."""

from __future__ import annotations

import numpy as np

from ._trees import RULE_BITS, Trees
from ._walking import sum_trees, walk_trees


class Paths:
    """Leaves are numbered depth first, so the leaves under a cut are a range."""

    def __init__(self, trees: Trees, values: np.ndarray) -> None:
        self._trees, self._values, self._rows = trees, values, np.arange(len(values))
        numbered = trees._replace(leaves=np.arange(len(trees.leaves), dtype=float)[:, None])
        self._reached = np.empty((len(trees.roots), len(values)), np.int32)
        for reached, root in zip(self._reached, trees.roots[:, None], strict=True):
            reached[:] = sum_trees(numbered._replace(roots=root), values, self._rows)[:, 0]
        cuts = np.flatnonzero(trees.children)
        first, last = (_outermost_leaf(trees, cuts, side) for side in (0, 1))
        features = trees.rules[cuts] >> RULE_BITS
        order = np.lexsort((first, features))
        self._cuts, self._first, self._last = cuts[order], first[order], last[order]
        self._starts = np.searchsorted(features[order], np.arange(values.shape[1] + 1))

    def change(self, feature: int, copies: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
        """Return what the sum over the trees gains, or None if no tree cuts on `feature`.

        `copies` holds the rows several times, one below another, with only that feature changed.
        """
        own = slice(self._starts[feature], self._starts[feature + 1])
        cuts, first, last = self._cuts[own], self._first[own], self._last[own]
        if not len(cuts):
            return None
        touched = np.unique(np.searchsorted(self._trees.roots, cuts, side="right") - 1)
        reached, ends = self._reached[touched], np.r_[-1, np.maximum.accumulate(last)]
        elsewhere = reached > ends[np.searchsorted(first, reached, side="right")]
        trees, origin = (
            self._trees._replace(roots=self._trees.roots[touched]),
            rows % len(self._rows),
        )
        after = walk_trees(trees, copies, rows, elsewhere, origin, 1)
        before = walk_trees(trees, self._values, self._rows, elsewhere, self._rows, 1)
        return after - before[origin]


def _outermost_leaf(trees: Trees, nodes: np.ndarray, side: int) -> np.ndarray:
    nodes, going = nodes.copy(), np.arange(len(nodes))
    while len(going):
        nodes[going] = trees.children[nodes[going]] + side
        going = going[trees.children[nodes[going]] > 0]
    return trees.rules[nodes]
