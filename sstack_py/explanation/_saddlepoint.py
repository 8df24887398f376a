"""The far tail of a score, by the saddlepoint approximation (Barndorff-Nielsen's r*).

A score is a sum over the samples. Where a few of them carry it, as with a rare mutation or a rare
outcome, it is far from normal, and the normal tail can be too small by many powers of ten.
"""

from __future__ import annotations

import numpy as np
from scipy import special

from ._likelihoods import Objective, dot, maximise

# The cumulant generating function is tabulated at the sinh of these, so most finely near 0.
_SPACING, _N_STEPS = 0.05, 120
_NODES = np.sinh(_SPACING * np.arange(-_N_STEPS, _N_STEPS + 1))


def normal_equivalent(exponent: Objective, inflation: np.ndarray) -> np.ndarray:
    """Return the normal deviates whose tails are those of some scores.

    `exponent` is t × score − K(t), for the cumulant generating function K. An `inflation` of the
    variance by m is taken to come from m copies of each sample, for which the result is exact.
    """
    saddle = maximise(exponent, np.zeros((len(inflation), 1)))
    root = np.sqrt(2 * np.maximum(saddle.value, 1e-12) / inflation)
    wald = np.abs(saddle.parameters[:, 0]) * np.sqrt(saddle.information[:, 0, 0] / inflation)
    deviates = root + np.log(np.maximum(wald, 1e-12) / root) / root
    # At the largest score that is possible the formula breaks down, and Chernoff's bound is exact.
    return np.maximum(deviates, -special.ndtri_exp(np.minimum(-(root**2) / 2, np.log(0.5))))


class Resampled:
    """Sums of weights times residuals that are drawn at random from those observed."""

    def __init__(self, residuals: np.ndarray, known: np.ndarray) -> None:
        """Take a row of residuals for each sum, or one for all."""
        tables = [_cumulants(row[has]) for row, has in zip(residuals, known, strict=True)]
        self._tables, self._is_shared = np.hstack(tables), len(tables) == 1

    def exponent(self, weights: np.ndarray, observed: np.ndarray) -> Objective:
        """Return t × observed − K(t), for each row of weights."""

        def objective(t: np.ndarray, at: np.ndarray) -> tuple[np.ndarray, ...]:
            own = weights[at]
            tilts = t * own
            steps = np.clip(np.rint(np.arcsinh(tilts) / _SPACING), -_N_STEPS, _N_STEPS)
            nodes = steps.astype(np.intp) + _N_STEPS
            gaps = tilts - _NODES[nodes]
            nodes += 0 if self._is_shared else len(_NODES) * at[:, None]
            level, slope, curve = (table[nodes] for table in self._tables)
            bend = curve * gaps
            value = t[:, 0] * observed[at] - level.sum(axis=1) - dot(gaps, slope + bend / 2)
            gradient = observed[at] - dot(own, slope + bend)
            return value, gradient[:, None], dot(own * own, curve)[:, None, None]

        return objective


def _cumulants(values: np.ndarray) -> np.ndarray:
    """Return K, K′ and K″ of one draw from `values` less their mean, at each node."""
    values = values - values.mean()
    largest = np.maximum(_NODES * values.min(), _NODES * values.max())
    tilted = np.exp(np.maximum(np.outer(_NODES, values) - largest[:, None], -100))
    total, first, second = (tilted @ np.vander(values, 3, increasing=True)).T
    mean = first / total
    variance = np.maximum(second / total - mean**2, 0)
    return np.stack([np.log(total / len(values)) + largest, mean, variance])
