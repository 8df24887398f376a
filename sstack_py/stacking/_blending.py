"""AutoStack's weights, solved for each pattern of views when it is first met.

A training sample can stand for any pattern within its own. For the members on the whole table,
it is known how its held-out prediction moves when each view is hidden; the moves are added up.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..data import find_patterns
from ._weights import pulled_weights, weighted_sum

_PULL_IN_SAMPLES = 25.0
_STAND_IN_WEIGHT = 0.3
_SPREAD_PRIOR_IN_SAMPLES = 10
_MOST_PATTERNS_KEPT = 4096


class Solution(NamedTuple):
    weights: np.ndarray  # (members,), 0 for those that the pattern lacks
    intercept: np.ndarray  # (outputs,)
    error: float  # root mean squared held-out error


@dataclass(frozen=True, eq=False)
class Blend:
    """Held-out predictions for (a sample of) the training set. Whole-table members come first."""

    held_out: np.ndarray  # (members, samples, outputs), NaN where there is none
    moves: np.ndarray  # (views, whole-table members, samples, outputs)
    outcomes: np.ndarray  # (samples, outputs)
    present: np.ndarray  # (samples, views)
    needs: np.ndarray  # (members, views)
    prior: np.ndarray  # (members,)

    @cached_property
    def _solved(self) -> dict[bytes, Solution]:
        return {}

    @cached_property
    def _centres(self) -> np.ndarray:
        known = ~np.isnan(self.held_out)
        return np.nansum(self.held_out, axis=1) / np.maximum(known.sum(axis=1), 1)

    def solve(self, pattern: np.ndarray) -> Solution:
        key = pattern.tobytes()
        if (found := self._solved.get(key)) is None:
            found = self._solve(pattern)
            if len(self._solved) < _MOST_PATTERNS_KEPT:
                self._solved[key] = found
        return found

    def _solve(self, pattern: np.ndarray) -> Solution:
        n_whole, usable = self.moves.shape[1], (self.needs <= pattern).all(axis=1)
        mean = self.outcomes.mean(axis=0)
        moves, y = self.moves[~pattern].sum(axis=0), self.outcomes - mean
        predictions = self.held_out[usable] - self._centres[usable, None]
        predictions[:n_whole] += moves

        by_prior = np.tensordot(self.prior[:n_whole], predictions[:n_whole], 1)
        errors = ((by_prior - y) ** 2).sum(axis=1)
        errors = errors[(self.present & pattern).any(axis=1) & ~np.isnan(errors)]
        rough = errors.mean() if len(errors) else (y**2).sum(axis=1).mean()

        rows = (self.present >= pattern).all(axis=1) & ~np.isnan(predictions).any(axis=(0, 2))
        # Samples that really lack a view may differ from those in which it is only hidden.
        own = (self.present[rows] == pattern).all(axis=1)
        counts = np.where(own, 1.0, max(_STAND_IN_WEIGHT, 1 / (1 + own.sum())))
        stacked = np.concatenate([predictions[:, rows], y[None, rows]])
        drift = np.tensordot(moves[:, rows], counts, (1, 0)) / max(counts.sum(), 1)
        stacked[:n_whole] -= drift[:, None]
        flat = (stacked * np.sqrt(counts)[:, None]).reshape(len(stacked), -1)
        found = pulled_weights(flat @ flat.T, self.prior[usable], _PULL_IN_SAMPLES * rough)

        squares = ((found @ flat[:-1] - flat[-1]) ** 2).sum() + _SPREAD_PRIOR_IN_SAMPLES * rough
        weights = np.zeros(len(usable))
        weights[usable] = found
        intercept = mean - weights @ self._centres - found[:n_whole] @ drift
        return Solution(
            weights, intercept, np.sqrt(squares / (counts.sum() + _SPREAD_PRIOR_IN_SAMPLES))
        )

    def apply(self, predictions: np.ndarray, present: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the blended outputs, and the error to expect of each sample's pattern."""
        patterns, which = find_patterns(present)
        solutions = zip(*map(self.solve, patterns), strict=True)
        weights, intercepts, errors = (np.array(part)[which] for part in solutions)
        return intercepts + weighted_sum(predictions, weights), errors

    def apply_to_training(self) -> tuple[np.ndarray, np.ndarray]:
        """Blend the held-out predictions; where a member has none, its mean stands in."""
        filled = np.where(np.isnan(self.held_out), self._centres[:, None], self.held_out)
        return self.apply(filled, self.present)
