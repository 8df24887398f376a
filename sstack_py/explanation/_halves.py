"""What random halves of the samples say of each term: its importance, and its stability."""

from __future__ import annotations

import math

import numpy as np

from ._association import NullModel, Scores
from ._likelihoods import dot, ratio

# Meinshausen and Bühlmann's (2010) number; a share then has a standard error of at most 0.05.
N_HALVES = 100
_MOST_ON_TOP = 20


def draw_halves(units: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return (samples, halves) marks. The later halves are what the earlier ones leave."""
    units = np.unique(units, return_inverse=True)[1]
    first = rng.permuted(np.tile(np.arange(units.max() + 1) % 2, (N_HALVES // 2, 1)), axis=1)
    return np.vstack([first, 1 - first]).T[units].astype(np.float32)


def in_halves(
    model: NullModel, scores: Scores, halves: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return each term's importance, and its strength in each half.

    The importance is the share of the residuals' variance that a line fitted on one half predicts
    in the other. The strength is a squared z-score, so a view with few samples has no advantage.
    """
    terms, residuals = scores.terms.astype(np.float32), model.fit.residuals.astype(np.float32)
    products, squares = (terms * residuals) @ halves, (terms * terms) @ halves
    slopes, total = ratio(products, squares), dot(residuals, residuals)
    others = np.roll(slopes, N_HALVES // 2, axis=1)
    gains = others * (2 * products - others * squares)
    strength = slopes * products * ratio(model.n_samples, total).astype(np.float32)[:, None]
    return ratio(2 * gains.mean(axis=1), total), strength


def stability(strength: np.ndarray) -> np.ndarray:
    """Return how often each feature is among the strongest, which are too few for chance."""
    if not len(strength):
        return np.empty(0)
    place = len(strength) - min(_MOST_ON_TOP, math.ceil(math.sqrt(len(strength))))
    return ((strength >= np.partition(strength, place, axis=0)[place]) & (strength > 0)).mean(
        axis=1
    )
