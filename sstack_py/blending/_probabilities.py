"""From blended class scores to probabilities, by the logits of linear discriminant analysis.

The less error a pattern of views leaves, the steeper its logits, and the further a class's score
must rise before it counts in that class's favour. So one fit serves every pattern, and a sample
whose views say nothing gets the classes' shares. Scores are not quite normal, so the logits'
parameters are fitted, near those that normal scores would have.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax

from ._blend import Calibration, mixed
from ._regression import PatternWeights
from ._trials import Trials

# Past this, the logits would grow without bound because of a few samples.
_MOST_EXPLAINED = 0.9
# How far the fitted parameters may lie from those for normal scores, as a standard deviation.
_SPREAD = 0.8


@dataclass(frozen=True, eq=False)
class Probabilities(Calibration):
    sharpness: np.ndarray  # where nothing is explained, and its rise to where all is
    thresholds: np.ndarray  # (classes,) added to those for normal scores
    # (classes, classes) It flattens the contrast between classes that are hard to tell apart.
    contrasts: np.ndarray | None
    least_share: float  # of any class in any pattern
    most_explained: float

    @property
    def mixing(self) -> np.ndarray | None:
        return self.contrasts

    def _discriminant(self, blending: PatternWeights) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return each sample's class shares, explained share and steepness."""
        shares = np.maximum(blending.expected, 0) + self.least_share
        shares /= shares.sum(axis=1, keepdims=True)
        explained = np.minimum(blending.explained, self.most_explained)
        left = np.maximum(blending.variances, self.least_share) * (1 - explained)
        return shares, explained, (shares.shape[1] - 1) / left

    def line(self, blending: PatternWeights) -> tuple[np.ndarray, np.ndarray]:
        shares, explained, steepness = self._discriminant(blending)
        slopes = steepness * np.maximum(self.sharpness[0] + self.sharpness[1] * explained, 0)
        thresholds = slopes[:, None] * (0.5 - shares) + np.outer(steepness, self.thresholds)
        centres = mixed(slopes[:, None] * blending.expected, self.contrasts)
        return slopes, np.log(shares) - explained[:, None] * thresholds - centres

    @classmethod
    def of(cls, trials: Trials) -> Probabilities:
        """Maximise the likelihood of the trials, under a normal prior."""
        weights, n_classes = trials.weights, trials.targets.shape[1]
        count, n_mixed = weights.sum(), n_classes if n_classes > 2 else 0
        # Half a sample of each class, so that one which these samples lack stays possible.
        normal = cls(np.array([1.0, 0]), np.zeros(n_classes), None, 0.5 / count, _MOST_EXPLAINED)
        shares, explained, steepness = normal._discriminant(trials.blending)
        # Platt's softened targets keep the sharpness finite where the classes separate.
        softened = trials.targets + (shares - trials.targets) / (count + 1)
        scores = steepness[:, None] * (trials.outputs - trials.blending.expected)
        separations, log_shares = steepness * explained, np.log(shares)
        midpoints = separations[:, None] * (0.5 - shares)

        def at(departures: np.ndarray) -> Probabilities:
            sharpness, thresholds, pairs = np.split(_SPREAD * departures, [2, 2 + n_classes])
            pairs = pairs.reshape(n_mixed, n_mixed) / n_classes**0.5
            return replace(
                normal,
                sharpness=normal.sharpness + sharpness,
                thresholds=thresholds,
                contrasts=np.eye(n_classes) + (pairs + pairs.T) / 2 if n_mixed else None,
            )

        def loss(departures: np.ndarray) -> tuple[float, np.ndarray]:
            tried = at(departures)
            sharpness = (tried.sharpness[0] + tried.sharpness[1] * explained)[:, None]
            margins = (scores if tried.contrasts is None else scores @ tried.contrasts) - midpoints
            logits = log_shares + sharpness * margins - np.outer(separations, tried.thresholds)
            logs = log_softmax(logits, axis=1)

            misses = (np.exp(logs) - softened) * weights[:, None]
            by_sharpness, by_pair = (misses * margins).sum(axis=1), (sharpness * scores).T @ misses
            gradient = np.r_[
                by_sharpness.sum(),
                by_sharpness @ explained,
                -separations @ misses,
                (by_pair + by_pair.T)[:n_mixed].ravel() / 2 / n_classes**0.5,
            ]
            misfit = -weights @ (softened * logs).sum(axis=1)
            return misfit + departures @ departures / 2, _SPREAD * gradient + departures

        start = np.zeros(2 + n_classes + n_mixed**2)
        return at(minimize(loss, start, jac=True, method="L-BFGS-B", tol=1e-6).x)
