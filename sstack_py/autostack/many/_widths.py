"""How the size of each outcome's errors changes with its prediction, as a skewed outcome's does."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.stats import norm

_KNOTS = np.array([0.01, 0.1, 0.3, 0.5, 0.7, 0.9, 0.99])
# How far an outcome's slope may lie from the outcomes' common one, as a standard deviation.
_SLOPE_SD, _NEWTON_STEPS = 0.15, 8


@dataclass(frozen=True, eq=False)
class ErrorSizes:
    """For each outcome, the log of an error's size is a broken line in the prediction."""

    knots: np.ndarray  # (outcomes, knots) predictions
    log_sizes: np.ndarray

    def at(self, predicted: np.ndarray) -> np.ndarray:
        lines = zip(predicted.T, self.knots, self.log_sizes, strict=True)
        return np.exp(np.column_stack([np.interp(*line) for line in lines]))

    @classmethod
    def of(cls, predicted: np.ndarray, misses: np.ndarray, weights: np.ndarray) -> ErrorSizes:
        """Fit a line in the predictions' normal scores, by the Laplace likelihood."""
        knots, at_knots = np.quantile(predicted, _KNOTS, axis=0).T, norm.ppf(_KNOTS)
        scores = np.log(cls(knots, np.tile(at_knots, (len(knots), 1))).at(predicted))
        counts, sizes = weights[:, None] * (misses == misses), np.abs(np.nan_to_num(misses)) + 1e-9
        totals = np.maximum(counts.sum(axis=0), 1e-9)
        centres = (counts * scores).sum(axis=0) / totals
        scores -= centres
        information, slopes = (counts * scores**2).sum(axis=0), np.zeros(len(knots))
        for _ in range(_NEWTON_STEPS):
            scaled = counts * sizes * np.exp(-slopes * scores)
            levels = scaled.sum(axis=0) / totals + 1e-9
            score = (scaled * scores).sum(axis=0) / levels
            common = (information @ slopes + score.sum()) / (information.sum() + _SLOPE_SD**-2)
            slopes += (score + (common - slopes) / _SLOPE_SD**2) / (information + _SLOPE_SD**-2)
        return cls(knots, np.log(levels)[:, None] + slopes[:, None] * (at_knots - centres[:, None]))
