"""Weights from held-out predictions: least squares, never negative, under a normal prior."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
from scipy.optimize import nnls


class Spreads(NamedTuple):
    """How far weights may lie from their prior, as standard deviations."""

    each: float
    together: float  # as a share of the prior: without a signal, they all shrink as one


def posterior_weights(
    covariance: np.ndarray, prior: np.ndarray, spreads: Spreads, counts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Return the likeliest weights of several problems at once, and their degrees of freedom.

    `covariance` is (problems, predictions + 1, predictions + 1), with the outcome last. `prior` and
    `counts`, the independent samples behind each prediction, are (problems, predictions).
    """
    variance = covariance[:, -1:, -1:]
    scaled = covariance / np.where(variance > 0, variance, np.inf)
    among, with_outcome = scaled[:, :-1, :-1], scaled[:, :-1, -1]
    # The noise is taken to be what the best prediction alone leaves.
    explained = np.maximum(with_outcome, 0) ** 2 / (among.diagonal(0, 1, 2) + 1e-12)
    noise = np.maximum(1 - explained.max(axis=1), 1e-6)

    # The prior's covariance is each² I + together² prior prior'; Sherman and Morrison invert it.
    along = spreads.together**2 / (spreads.each**2 + spreads.together**2 * (prior**2).sum(axis=1))
    precision = np.eye(prior.shape[1]) - along[:, None, None] * outer(prior, prior)
    penalty = precision * (noise / spreads.each**2)[:, None, None] / np.sqrt(outer(counts, counts))

    # With R'R the whole curvature, this is plain least squares of R·weights on a target.
    root = np.linalg.cholesky(among + penalty).mT
    inverse = np.linalg.inv(root)
    targets = ((with_outcome[:, None] + prior[:, None] @ penalty) @ inverse)[:, 0]
    most_steps = 100 * prior.shape[1]
    weights = np.array(
        [nnls(*pair, maxiter=most_steps)[0] for pair in zip(root, targets, strict=True)]
    )
    leverages = (inverse * (among @ inverse)).sum(axis=2)
    return weights, (leverages * (weights > 0)).sum(axis=1)


def outer(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Return the outer product of each row of `first` with the same row of `second`."""
    return first[..., :, None] * second[..., None, :]


def products(columns: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """Return the weighted products of (columns, samples, outputs), summed over the outputs."""
    flat = (columns * np.sqrt(shares)[..., None]).reshape(len(columns), -1)
    return flat @ flat.T


def covariance_of(columns: np.ndarray, weights: np.ndarray) -> np.ndarray:
    shares, shifted = weights / weights.sum(), columns - columns[:, :1]  # A constant stays exact.
    return products(shifted - (shares @ shifted)[:, None], shares)
