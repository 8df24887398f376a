"""Finding rows that are equal but for rounding and gaps, without comparing every pair.

This is the sorted neighbourhood method of record linkage: the rows are sorted by several keys, and
only neighbours are compared. A key is a random sum of some features. Short keys seldom meet a gap,
and long ones tell apart rows of flags or genotypes.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from ._memory import as_block, evenly, pieces
from ._scale import moments

_LAST_DIGITS = 1e-6
# In standard deviations. Rounding to one decimal moves a z-score by up to 0.05.
TOLERANCES = (0.1, 1e-2, 1e-3, 1e-4, _LAST_DIGITS)
# Unless rounding explains it, a larger difference means two different measurements.
_NEGLIGIBLE = 0.005
_MOST_COMPARED, _COLUMNS_TRIED, _ROWS_TRIED = 128, 1024, 256
_KEY_LENGTHS, _NEIGHBOURS = (32, 32, 16, 16, 8, 8, 4, 4, 2), 2
# A tolerance suits the data if tripling it matches hardly any more rows.
_WIDER, _SHARE_TIGHT, _FEWEST_TIGHT = 3, 0.9, 10


@dataclass(frozen=True, eq=False)
class ComparedFeatures:
    """Some rows of a table, and the features by which they are compared first."""

    values: np.ndarray
    rows: np.ndarray
    every_column: np.ndarray
    columns: np.ndarray
    mean: np.ndarray
    sd: np.ndarray

    @classmethod
    def of(cls, values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> ComparedFeatures:
        """Choose the features that vary most, which rounding changes least."""
        tried = evenly(columns, _COLUMNS_TRIED)
        mean, sd = moments(values[as_block(evenly(rows, _ROWS_TRIED), tried)])
        kept = np.sort(np.argsort(-sd, kind="stable")[:_MOST_COMPARED])
        kept = kept[(sd[kept] > 0) & np.isfinite(sd[kept])]
        return cls(values, rows, columns, tried[kept], mean[kept], sd[kept])

    @classmethod
    def joined(cls, parts: Sequence[ComparedFeatures]) -> ComparedFeatures:
        rows, every, columns, mean, sd = (
            np.concatenate([getattr(part, name) for part in parts])
            for name in ("rows", "every_column", "columns", "mean", "sd")
        )
        kept = evenly(np.arange(len(sd)), _MOST_COMPARED)
        return cls(parts[0].values, np.unique(rows), every, columns[kept], mean[kept], sd[kept])

    def nearly_equal(self) -> np.ndarray:
        """Return, for each row of the table, the first that equals it but for rounding and gaps."""
        n = len(self.values)
        pairs = np.hstack([np.empty((2, 0), int), *self._close_neighbours()])
        if not pairs.size:
            return np.arange(n)
        distances = self.distances(*pairs)
        # Copies are far closer to each other than to anyone else. Where distances shade into one
        # another instead, as among many people with few features, only a finer tolerance will do,
        # and a few links at that are still chance.
        for tolerance in TOLERANCES:
            first = first_of_each(connected(pairs[:, distances <= _WIDER * tolerance], n))
            later = np.flatnonzero(first != np.arange(n))
            radii = self.distances(later, first[later])
            is_tight, is_inexact = radii <= tolerance, radii > _LAST_DIGITS
            fewest = 0 if tolerance == TOLERANCES[0] else _FEWEST_TIGHT
            if (is_tight & is_inexact).sum() >= max(_SHARE_TIGHT * is_inexact.sum(), fewest):
                break
        return np.where(np.isin(first, first[later[~is_tight]]), np.arange(n), first)

    def _close_neighbours(self) -> Iterator[np.ndarray]:
        width, rng = len(self.columns), np.random.default_rng(0)
        if not width:
            return
        lengths = [width, *(length for length in _KEY_LENGTHS if length < width)]
        weights = np.zeros((width, len(lengths)))
        for at, length in enumerate(lengths):
            weights[rng.choice(width, length, replace=False), at] = rng.normal(size=length)
        keys = np.empty((len(lengths), len(self.rows)))
        for piece in pieces(len(self.rows), width):
            centred = self.values[as_block(self.rows[piece], self.columns)] - self.mean
            centred[np.isnan(centred)] = 0
            keys[:, piece] = (centred @ (weights / self.sd[:, None])).T
        for piece in pieces(len(keys), len(self.rows)):
            orders = self.rows[np.argsort(keys[piece])]
            for step in range(1, _NEIGHBOURS + 1):
                pairs = self._close(np.stack([orders[:, :-step].ravel(), orders[:, step:].ravel()]))
                yield pairs[:, self._overlap(*pairs)]

    def _close(self, pairs: np.ndarray) -> np.ndarray:
        """Keep the pairs that are close; a few features rule most out, and the rest go unread."""
        start = 0
        while pairs.size and start < len(self.columns):
            stop = 2 * start + 1 if pairs.shape[1] > _ROWS_TRIED else None
            distances = self.distances(pairs[0], pairs[1], slice(start, stop))
            pairs = pairs[:, distances <= _WIDER * TOLERANCES[0]]
            start = stop or len(self.columns)
        return pairs

    def _overlap(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Tell whether each pair has most of its cells in common."""
        enough = np.empty(len(rows), bool)
        for piece, one, other in self._cells(rows, others, self.columns):
            has, other_has = one == one, other == other
            enough[piece] = (has & other_has).sum(axis=1) > (has | other_has).sum(axis=1) / 2
        return enough

    def distances(
        self, rows: np.ndarray, others: np.ndarray, among: slice = slice(None)
    ) -> np.ndarray:
        """Return each pair's largest difference in any feature, in standard deviations."""
        found = np.empty(len(rows))
        for piece, one, other in self._cells(rows, others, self.columns[among]):
            gaps = abs(one - other) / self.sd[among]
            gaps[_whole_and_unequal(one, other)] = np.inf
            found[piece] = np.fmax.reduce(gaps, axis=1, initial=0)
        return found

    def differ(self, rows: np.ndarray, others: np.ndarray) -> np.ndarray:
        """Tell whether each pair differs in a way that rounding cannot explain."""
        found = np.zeros(len(rows), bool)
        for piece, one, other in self._cells(rows, others, self.columns):
            gaps = abs(one - other) / self.sd
            unexplained = gaps > _NEGLIGIBLE
            unexplained[unexplained] = ~_is_rounding(one[unexplained], other[unexplained])
            found[piece] = (unexplained | (gaps > TOLERANCES[0])).any(axis=1)
        alike = np.flatnonzero(~found)
        for piece, one, other in self._cells(rows[alike], others[alike], self.every_column):
            found[alike[piece]] = _whole_and_unequal(one, other).any(axis=1)
        return found

    def _cells(
        self, rows: np.ndarray, others: np.ndarray, columns: np.ndarray
    ) -> Iterator[tuple[slice, np.ndarray, np.ndarray]]:
        for piece in pieces(len(rows), len(columns)):
            one, other = (self.values[at[piece, None], columns] for at in (rows, others))
            yield piece, one, other


def _is_rounding(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Tell whether either value ends before the decimal place in which the two differ."""
    steps = np.stack([one, other]) / 10 ** np.ceil(np.log10(abs(one - other)))
    return np.asarray((abs(steps - np.rint(steps)) < 1e-3).any(axis=0))


def _whole_and_unequal(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    """Counts, flags and categories that differ were not rounded; large measurements may be."""
    size = abs(one - other)
    return np.asarray((size > 1e-6 * abs(one)) & (one == np.rint(one)) & (other == np.rint(other)))


def connected(pairs: np.ndarray, n: int) -> np.ndarray:
    """Return a number for each of `n` items, the same for all that are linked by `pairs`."""
    graph = coo_array((np.ones(pairs.shape[1], bool), tuple(pairs)), shape=(n, n))
    return connected_components(graph, directed=False)[1].astype(np.intp)


def first_of_each(groups: np.ndarray) -> np.ndarray:
    """Return, for each item, the position of the first in its group."""
    _, first, which = np.unique(groups, return_index=True, return_inverse=True)
    return first[which]
