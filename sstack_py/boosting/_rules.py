"""AdaBoost's update: a round's edge, its alpha (the weight of its vote), and new sample weights.

`signs` is +1 where the learner is right, −1 where it is wrong, and 0 where it made no prediction.
`weights` sum to 1.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_LARGEST_ALPHA, _PERFECT_EDGE = 5.0, 1 - 1e-6


class Update(NamedTuple):
    edge: float
    alpha: float
    weights: np.ndarray


def published_rule(weights: np.ndarray, signs: np.ndarray, n_classes: int) -> Update:
    """Boost.SH's rule, in which samples that lack the view count toward the total weight."""
    edge = float(weights @ signs)
    alpha = _LARGEST_ALPHA if edge > _PERFECT_EDGE else float(np.arctanh(max(edge, 0.0)))
    updated = weights * np.exp(-alpha * signs)
    return Update(edge, alpha, updated / updated.sum())


def within_view_rule(weights: np.ndarray, signs: np.ndarray, n_classes: int) -> Update:
    """SAMME's rule (Zhu et al. 2009), on the view's own samples; the others keep their weights."""
    judged = signs != 0
    right, wrong = weights[signs > 0].sum(), weights[signs < 0].sum()
    if not right:
        return Update(0.0, 0.0, weights)
    with np.errstate(divide="ignore"):
        alpha = float(np.clip(np.log(right / wrong * (n_classes - 1)) / 2, 0, _LARGEST_ALPHA))
    updated = weights * np.exp(-alpha * signs)
    updated[judged] *= (right + wrong) / updated[judged].sum()
    return Update(float(np.tanh(alpha)), alpha, updated)
