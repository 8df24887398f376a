"""Prediction intervals: conformal prediction, on errors divided by their expected size."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.stats import norm

from ._blend import Calibration
from ._regression import PatternWeights
from ._trials import Trials

_N_QUANTILES = 200
# The log of an error's size is a broken line in the prediction, with knots at these quantiles.
_KNOTS = (0.02, 0.2, 0.5, 0.8, 0.95, 0.995)
# The prior standard deviation of its rise from one knot to the next.
_RISE_SD = 0.3
# A view's presence has a Cauchy prior of this scale: near 0 unless the evidence is clear.
_PRESENCE_SCALE = 0.05


@dataclass(frozen=True, eq=False)
class ConformalQuantiles:
    """Quantiles of held-out errors, on a grid so that a model holds no patient's own."""

    coverages: np.ndarray
    quantiles: np.ndarray

    @classmethod
    def of(cls, misses: np.ndarray, weights: np.ndarray) -> ConformalQuantiles:
        """The `weights` add up to the number of independent samples."""
        order = np.argsort(misses)
        # A new error is equally likely to fall in each of the n + 1 gaps between n old ones.
        covered = np.cumsum(weights[order]) / (weights.sum() + 1)
        coverages = np.linspace(0, covered[-1], _N_QUANTILES)
        return cls(coverages, np.interp(coverages, covered, misses[order]))

    def at(self, coverage: float) -> float:
        """Past what the samples can show, a normal tail carries the quantile on."""
        shown = min(coverage, self.coverages[-1])
        stretch = norm.ppf((1 + coverage) / 2) / norm.ppf((1 + shown) / 2)
        return float(np.interp(shown, self.coverages, self.quantiles) * stretch)


@dataclass(frozen=True, eq=False)
class Intervals(Calibration):
    knots: np.ndarray  # predictions
    log_sizes: np.ndarray  # of an error at each, over the root of its pattern's mean square
    # The slope of the log size on the explained share, since the errors' shape changes with it.
    per_explained: float
    per_presence: np.ndarray  # (views,) Those who get an assay may vary more than the others.
    quantiles: ConformalQuantiles

    @classmethod
    def of(cls, trials: Trials) -> Intervals:
        """Fit the errors' size by the Laplace likelihood, which a few wild errors do not sway."""
        predicted, blending, weights = trials.outputs[:, 0], trials.blending, trials.weights
        roots = np.sqrt(np.where(blending.errors > 0, blending.errors, np.inf))
        misses = np.abs(trials.targets[:, 0] - predicted) / roots
        knots = np.unique(np.quantile(predicted[: trials.rows.max() + 1], _KNOTS))
        # The line is a level plus a rise between each two knots.
        ramps = [np.interp(predicted, knots[at : at + 2], (0, 1)) for at in range(len(knots) - 1)]
        design = np.array([np.ones(len(misses)), blending.explained, *ramps, *blending.presence.T])
        precisions = np.r_[1, 1, np.full(len(ramps), _RISE_SD**-2)]

        def loss(coefficients: np.ndarray) -> tuple[float, np.ndarray]:
            normal, sparse = np.split(coefficients, [len(precisions)])
            logs, widths = coefficients @ design, _PRESENCE_SCALE**2 + sparse**2
            scaled, pull = misses * np.exp(-logs), np.r_[precisions * normal, 2 * sparse / widths]
            misfit = weights @ (scaled + logs) + precisions @ normal**2 / 2 + np.log(widths).sum()
            return misfit, design @ (weights * (1 - scaled)) + pull

        start = np.zeros(len(design))
        found = minimize(loss, start, jac=True, method="L-BFGS-B").x if misses.any() else start
        quantiles = ConformalQuantiles.of(misses * np.exp(-found @ design), weights)
        (level, per_explained), rises, per_presence = np.split(found, [2, len(precisions)])
        return cls(
            knots, np.cumsum(np.r_[level, rises]), float(per_explained), per_presence, quantiles
        )

    def half_widths(
        self, blending: PatternWeights, outputs: np.ndarray, coverage: float
    ) -> np.ndarray:
        logs = np.interp(outputs[:, 0], self.knots, self.log_sizes)
        logs += np.einsum("sv,v->s", blending.presence, self.per_presence)
        sizes = np.sqrt(blending.errors) * np.exp(logs + self.per_explained * blending.explained)
        return sizes * self.quantiles.at(coverage)
