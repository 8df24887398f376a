"""From the meta learner's scores to risks.

The paper balances the classes, so its scores centre on a half however rare a class is, and it
tunes for ranking, which leaves their scale arbitrary. Platt's scaling mends both: the risks are
`softmax(slope * scores + offsets)`. Scores spread less when views are absent, so each pattern of
views has its own scaling. With two classes, samples with the same views keep their order.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from scipy.optimize import minimize
from scipy.special import log_softmax, softmax

from ..data import find_patterns

# A slope of 0 would lose the ranking. This one moves a risk by about 1% of itself for each standard
# deviation of the scores.
_LEAST_SLOPE = 0.01
_MOST_PATTERNS = 64  # Every subset of six views; more would cost as much as a learner.
_FEWEST_IN_A_CLASS = 5  # With fewer, a pattern is calibrated on all the samples.


@dataclass(frozen=True, eq=False)
class Recalibration:
    patterns: np.ndarray  # (patterns, learners): those whose view is there
    influence: np.ndarray  # (learners,) how far each moves the scores
    slopes: np.ndarray  # (patterns,)
    offsets: np.ndarray  # (patterns, classes)

    def risks(self, scores: np.ndarray, available: np.ndarray) -> np.ndarray:
        """Turn (samples, classes) scores into risks, by the nearest pattern's scaling."""
        met, which = find_patterns(available)
        nearest = np.array([((self.patterns != one) @ self.influence).argmin() for one in met])
        at = nearest[which]
        return softmax(self.slopes[at, None] * scores + self.offsets[at], axis=1)


def recalibrate(
    scores_from: Callable[[np.ndarray], list[np.ndarray]],
    tests: list[np.ndarray],
    y: np.ndarray,
    available: np.ndarray,
    views: np.ndarray,
    influence: np.ndarray,
) -> Recalibration:
    """Fit the scaling of each pattern on the samples that have its views, hiding their others.

    `scores_from` takes a mask of the learners to use. It returns a list of (samples, classes)
    scores: one for each fold in `tests`, by a fit without that fold, and last the final fit's.
    `available` is (samples, learners), and `views` numbers each learner's view.
    """
    patterns, found = _patterns(available, views), []
    for pattern in patterns:
        *by_fold, final = scores_from(pattern)
        one_hot = np.eye(final.shape[1])[y]
        rows = available[:, pattern].all(axis=1)
        if one_hot[rows].sum(axis=0).min() < _FEWEST_IN_A_CLASS:
            rows[:] = True
        held_out = np.zeros((rows.sum(), final.shape[1]))
        for scores, test in zip(by_fold, tests, strict=True):
            held_out[test[rows]] = _standardised(scores[rows])[0][test[rows]]
        found.append(_scaling(held_out, final[rows], one_hot[rows]))
    slopes, offsets = map(np.array, zip(*found, strict=True))
    # A learner without weight still counts a little, so that a sample's own pattern is nearest.
    return Recalibration(patterns, influence + 1e-9 * (influence.max() or 1.0), slopes, offsets)


def _patterns(available: np.ndarray, views: np.ndarray) -> np.ndarray:
    """Return every subset of the views, as masks of the learners.

    If there are too many: none, all, each view alone, all but each, and the commonest in training.
    """
    _, view_of = np.unique(views, return_inverse=True)
    if 2 ** (n_views := int(view_of.max()) + 1) <= _MOST_PATTERNS:
        return np.array(list(product([True, False], repeat=n_views)))[:, view_of]
    alone = np.eye(n_views + 1, n_views, dtype=bool)[:, view_of]  # The last row has no view.
    met, which = find_patterns(available)
    commonest = met[np.argsort(-np.bincount(which), kind="stable")[:_MOST_PATTERNS]]
    return np.unique(np.vstack([alone, ~alone, commonest]), axis=0)


def _scaling(
    held_out: np.ndarray, final: np.ndarray, one_hot: np.ndarray
) -> tuple[float, np.ndarray]:
    # Softened targets keep the slope finite where the classes separate.
    targets = one_hot + (one_hot.mean(axis=0) - one_hot) / (one_hot.sum(axis=0).min() + 2)
    # The slope is learnt on held-out scores; the final fit's own would make it too steep.
    slope, _ = _platt(held_out, targets, (_LEAST_SLOPE, None))
    # The offsets make each class's mean risk its share of the samples.
    standard, spread = _standardised(final)
    _, offsets = _platt(standard, targets, (slope, slope))
    return slope / spread, offsets - slope / spread * final.mean(axis=0)


def _standardised(scores: np.ndarray) -> tuple[np.ndarray, float]:
    centred = scores - scores.mean(axis=0)
    spread = float(np.sqrt((centred**2).sum(axis=1).mean()))
    spread = spread if spread > 1e-10 else 1.0  # The scores are constant, but for rounding.
    return centred / spread, spread


def _platt(
    scores: np.ndarray, targets: np.ndarray, slopes: tuple[float, float | None]
) -> tuple[float, np.ndarray]:
    """Return the slope within the bounds `slopes`, and the offsets, of least log loss."""

    def loss(settings: np.ndarray) -> tuple[float, np.ndarray]:
        logs = log_softmax(settings[0] * scores + settings[1:], axis=1)
        misses = np.exp(logs) - targets
        return -(targets * logs).sum(), np.r_[(misses * scores).sum(), misses.sum(axis=0)]

    start = np.r_[slopes[0], np.log(targets.mean(axis=0))]
    bounds = [slopes, *[(None, None)] * scores.shape[1]]
    found = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B").x
    return float(found[0]), found[1:]
