"""Small trees on binned features, grown best leaf first from histograms (Ke et al. 2017).

Boosting needs hundreds of these on the same rows. The forest's exact search would sort them anew
for each.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._compile import kernel, step
from ._trees import GAPS_RIGHT, RULE_BITS, Trees
from .simd import raw

_N_BINS, _ROWS_FOR_BINS = 128, 20_000  # Bin 0 is for gaps.


class Binned(NamedTuple):
    columns: np.ndarray  # of the table
    bins: np.ndarray  # (rows, columns)
    edges: np.ndarray  # (columns, bins) the largest value in each

    @classmethod
    def of(cls, values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> Binned:
        """Bin some rows by their quantiles. A category is binned by its codes."""
        bins, edges = (
            np.zeros((len(rows), len(columns)), np.uint8),
            np.full((len(columns), _N_BINS), np.inf),
        )
        for at, column in enumerate(columns):
            own = values[rows, column]
            known = np.sort(own[own == own][:: 1 + len(rows) // _ROWS_FOR_BINS])
            tops = np.unique(
                known[np.arange(1, _N_BINS - 1) * len(known) // (_N_BINS - 1)]
                if len(known)
                else known
            )
            edges[at, 1 : len(tops) + 1] = tops
            bins[:, at] = (np.searchsorted(tops, own) + 1) * (own == own)
        return cls(columns, bins, edges)


class _Work(NamedTuple):
    bins: np.ndarray
    features: np.ndarray  # those that this tree may cut
    terms: np.ndarray  # (rows, 1 + outputs): the weight, and the weighted residuals
    rows: np.ndarray  # those drawn; each leaf's are together
    spare: np.ndarray
    histograms: np.ndarray  # (leaves, features, bins, 1 + outputs)
    running: np.ndarray  # (1 + outputs,)
    least_weight: float
    # For each leaf: its node, and where its rows start and stop; its sums; and its best cut, as the
    # feature, the last bin to go left and whether gaps do too, with that cut's gain.
    leaves: np.ndarray
    sums: np.ndarray
    cuts: np.ndarray
    gains: np.ndarray


class TreeGrower:
    """Holds the working memory for one tree after another."""

    def __init__(
        self, binned: Binned, n_tried: int, n_outputs: int, n_leaves: int, least_weight: float
    ) -> None:
        self.binned, self.n_leaves, self.least_weight = binned, n_leaves, float(least_weight)
        self.histograms = np.empty((n_leaves, n_tried, _N_BINS, 1 + n_outputs))

    def grow(self, terms: np.ndarray, rows: np.ndarray, features: np.ndarray) -> Trees:
        """Return one tree, whose leaves hold the mean residuals of `rows`."""
        most, width = self.n_leaves, terms.shape[1]
        work = _Work(
            self.binned.bins,
            features,
            terms,
            rows,
            np.empty_like(rows),
            self.histograms,
            np.empty(width),
            self.least_weight,
            np.empty((most, 3), np.int64),
            np.empty((most, width)),
            np.empty((most, 3), np.int64),
            np.empty(most),
        )
        # For each node: its left child, its cut, and whether it had gaps; and its weight.
        nodes, weights = np.zeros((2 * most, 5), np.int64), np.zeros(2 * most)
        n_leaves = _grow(work, nodes, weights)
        children, tried, last_left, gaps_left, had_gaps = nodes[: 2 * n_leaves - 1].T
        rules = self.binned.columns[features[tried]] << RULE_BITS | GAPS_RIGHT * (1 - gaps_left)
        rules[work.leaves[:n_leaves, 0]] = np.arange(n_leaves)
        is_cut, sums = children > 0, work.sums[:n_leaves]
        return Trees(
            roots=np.zeros(1, np.int64),
            children=children.astype(np.int32),
            rules=rules.astype(np.int32),
            thresholds=np.where(is_cut, self.binned.edges[features[tried], last_left], 0),
            leaves=sums[:, 1:] / sums[:, :1],
            subsets=np.empty((0, 0), np.uint8),
            right_shares=(is_cut * weights[children + 1] / weights[: len(children)]).astype(
                np.float32
            ),
            learnt_gaps=had_gaps.astype(np.uint8),
        )


@kernel
def _grow(work: _Work, nodes: np.ndarray, weights: np.ndarray) -> int:
    leaves, histograms, n_leaves = work.leaves, work.histograms, 1
    leaves[0, 0], leaves[0, 1], leaves[0, 2] = 0, 0, len(work.rows)
    _count(work, 0, 0, len(work.rows))
    weights[0] = _find_cut(work, 0)
    while n_leaves < len(leaves):
        best, new = 0, n_leaves
        for leaf in range(n_leaves):
            best = leaf if work.gains[leaf] > work.gains[best] else best
        if not work.gains[best] > 0:
            break
        node, start, stop, left = leaves[best, 0], leaves[best, 1], leaves[best, 2], 2 * new - 1
        feature, last_left, gaps_left = work.cuts[best, 0], work.cuts[best, 1], work.cuts[best, 2]
        nodes[node, 0], nodes[node, 1], nodes[node, 2] = left, feature, last_left
        nodes[node, 3], nodes[node, 4] = gaps_left, histograms[best, feature, 0, 0] > 1e-6
        middle = _partition(work, start, stop, work.features[feature], last_left, gaps_left)

        # The smaller side is counted as the new leaf, and the larger is what is left of the old.
        is_left = middle - start < stop - middle
        on_left, on_right = (new, best) if is_left else (best, new)
        leaves[on_left, 0], leaves[on_left, 1], leaves[on_left, 2] = left, start, middle
        leaves[on_right, 0], leaves[on_right, 1], leaves[on_right, 2] = left + 1, middle, stop
        _count(work, new, leaves[new, 1], leaves[new, 2])
        whole, part = raw(histograms[best]), raw(histograms[new])
        for at in range(histograms[new].size):
            whole[at] -= part[at]
        weights[left], weights[left + 1] = _find_cut(work, on_left), _find_cut(work, on_right)
        n_leaves += 1
    return n_leaves


@step
def _count(work: _Work, leaf: int, start: int, stop: int) -> None:
    """Fill a leaf's histograms from its rows."""
    histogram, bins, features = raw(work.histograms[leaf]), raw(work.bins), raw(work.features)
    width, n_columns = work.terms.shape[1], work.bins.shape[1]
    for at in range(work.histograms[leaf].size):
        histogram[at] = 0.0
    for row in work.rows[start:stop]:
        for term in range(1, width):
            weight, value = work.terms[row, 0] * (term == 1), work.terms[row, term]
            for feature in range(len(work.features)):
                at = (feature * _N_BINS + bins[row * n_columns + features[feature]]) * width
                histogram[at] += weight
                histogram[at + term] += value


@step
def _find_cut(work: _Work, leaf: int) -> float:
    """Note a leaf's sums and its best cut, and return its weight."""
    histogram, sums, left = raw(work.histograms[leaf]), raw(work.sums[leaf]), raw(work.running)
    width, best = len(work.running), 0.0
    for term in range(width):
        sums[term] = 0.0
        for at in range(_N_BINS):
            sums[term] += histogram[at * width + term]
    weight = sums[0]
    for feature in range(len(work.features)):
        first = feature * _N_BINS * width
        for gaps_left in range(1 + (histogram[first] > 1e-6)):
            for term in range(width):
                left[term] = histogram[first + term] * gaps_left
            for last in range(1, _N_BINS):
                left[0] += histogram[first + last * width]
                squares, share = 0.0, left[0] * (1 / weight)
                for term in range(1, width):
                    left[term] += histogram[first + last * width + term]
                    squares += (left[term] - share * sums[term]) ** 2
                spread = left[0] * (1 - share)  # The gain is `squares` over this.
                if squares > best * spread and min(left[0], weight - left[0]) >= work.least_weight:
                    best = squares / spread
                    work.cuts[leaf, 0], work.cuts[leaf, 1], work.cuts[leaf, 2] = (
                        feature,
                        last,
                        gaps_left,
                    )
    work.gains[leaf] = best
    return float(weight)


@step
def _partition(
    work: _Work, start: int, stop: int, column: int, last_left: int, gaps_left: int
) -> int:
    """Move the rows that go left to the front, keeping their order, and return where they end."""
    n_left, n_right = 0, 0
    for at in range(start, stop):
        row = work.rows[at]
        bin = work.bins[row, column]
        goes_left = (bin <= last_left) & ((bin > 0) | (gaps_left > 0))
        work.rows[start + n_left], work.spare[n_right] = row, row
        n_left, n_right = n_left + goes_left, n_right + 1 - goes_left
    for at in range(n_right):
        work.rows[start + n_left + at] = work.spare[at]
    return start + n_left
