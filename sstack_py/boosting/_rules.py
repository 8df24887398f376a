"""What a round's hits and misses do to its vote and to the samples' weights.

`signs` is +1 where the learner is right, −1 where it is wrong, and 0 where it has no say.
`weights` sum to 1.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_LARGEST_ALPHA, _PERFECT_EDGE = 5.0, 1 - 1e-6


class Verdict(NamedTuple):
    edge: float
    alpha: float
    weights: np.ndarray


def published_rule(weights: np.ndarray, signs: np.ndarray, n_classes: int) -> Verdict:
    edge = float(weights @ signs)
    alpha = _LARGEST_ALPHA if edge > _PERFECT_EDGE else float(np.arctanh(max(edge, 0.0)))
    updated = weights * np.exp(-alpha * signs)
    return Verdict(edge, alpha, updated / updated.sum())


def within_view_rule(weights: np.ndarray, signs: np.ndarray, n_classes: int) -> Verdict:
    """Judge a view on its own samples, against the chance that its number of classes gives."""
    judged = signs != 0
    right, wrong = weights[signs > 0].sum(), weights[signs < 0].sum()
    if not right:
        return Verdict(0.0, 0.0, weights)
    with np.errstate(divide="ignore"):
        alpha = float(np.clip(np.log(right / wrong * (n_classes - 1)) / 2, 0, _LARGEST_ALPHA))
    updated = weights * np.exp(-alpha * signs)
    updated[judged] *= (right + wrong) / updated[judged].sum()
    return Verdict(float(np.tanh(alpha)), alpha, updated)
