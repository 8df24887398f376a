"""The means and covariance of predictions and the outcome, where samples lack some predictions.

This is the general location model (Little and Rubin 2002, chapter 14): the means depend on which
views a sample has, and one covariance matrix serves all samples.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..data import find_patterns
from ._absence import Absence, marked
from ._held_out import HeldOut
from ._weights import outer, products

# Views that no sample has together are taken to err independently, as if this many had shown so.
_PRIOR_SAMPLES = 3.0
_MOST_EM_STEPS, _EM_TOLERANCE = 50, 3e-3


@dataclass(frozen=True, eq=False)
class Moments:
    means: np.ndarray  # (columns, outputs), with the outcome last
    effects: np.ndarray  # (columns, marks, outputs): how each mark of `Absence` moves each mean
    covariance: np.ndarray  # (columns, columns) around those means, summed over the outputs
    needs: np.ndarray  # (marks, views)
    presence_rates: np.ndarray  # (marks,)
    presence_covariance: np.ndarray  # (marks, marks)

    @property
    def outcome_variance(self) -> float:
        """Its whole variance, with what presence explains."""
        effects = self.effects[-1]
        return float(self.covariance[-1, -1] + np.vdot(effects, self.presence_covariance @ effects))

    def given(self, has: np.ndarray, offered: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the means, (patterns, columns, outputs), and the covariance, for each pattern.

        Presence is known for the views that are `offered`. That of the others is averaged over,
        which leaves a model that never had them.
        """
        has, (kinds, which) = marked(has, self.needs), find_patterns(marked(offered, self.needs))
        both = outer(kinds, kinds)
        known = np.linalg.pinv(self.presence_covariance * both, 1e-9, hermitian=True)
        regression = self.presence_covariance @ (known * both)
        expected = np.einsum("pvu,pu->pv", regression[which], has - self.presence_rates)
        unknown = self.presence_covariance - regression @ self.presence_covariance
        spread = np.einsum("kuv,cvo->kcuo", unknown, self.effects)
        added = np.einsum("kcuo,duo->kcd", spread, self.effects)
        means = self.means + np.einsum("pv,cvo->pco", expected, self.effects)
        return means, (self.covariance + added)[which]


def fit_moments(
    held_out: HeldOut, predictions: np.ndarray, seen: np.ndarray, together: np.ndarray
) -> Moments:
    """Estimate them from (predictions, samples, outputs), of which the `seen` cells are known.

    Predictions that have the same number in `together` are always seen together.
    """
    absence, shares = Absence.of(held_out), held_out.weights / held_out.weights.sum()
    y = held_out.targets - held_out.targets[0]  # A constant stays exact.
    y_mean, y_effects = shares @ y, absence.effects(y[None], shares[None])[0]
    y_rest = y - y_mean - absence.marks @ y_effects

    # Every sample has its outcome, so a prediction's regression on it holds whoever lacks it.
    own_shares = seen * shares / np.maximum(seen @ shares, 1e-300)[:, None]
    centred = y_rest - (own_shares @ y_rest)[:, None]
    sizes = np.einsum("cs,cso->c", own_shares, centred**2)
    slopes = np.einsum("cs,cso->c", own_shares, centred * predictions)
    slopes /= np.where(sizes > 1e-12 * (shares @ y_rest**2).sum(), sizes, np.inf)
    errors = predictions - slopes[:, None, None] * y
    effects = absence.effects(errors, own_shares)
    errors -= absence.marks @ effects
    levels = np.einsum("cs,cso->co", own_shares, errors)
    errors -= levels[:, None]

    slopes, errors = np.r_[slopes, 1], np.concatenate([errors, np.zeros((1, *y.shape))])
    independent = np.outer(slopes, slopes) * products(y_rest[None], shares)
    independent[:-1, :-1] += products(errors[:-1], own_shares) * (together[:, None] == together)
    varies = independent.diagonal() > 1e-12 * independent[-1, -1]
    covariance, part = np.zeros(independent.shape), np.ix_(varies, varies)
    if varies[-1]:
        covariance[part] = expectation_maximisation(
            (errors + slopes[:, None, None] * y_rest)[varies],
            np.vstack([seen, np.ones(len(y), bool)])[varies],
            shares,
            independent[part],
            _PRIOR_SAMPLES / (held_out.count() + _PRIOR_SAMPLES),
        )
    return Moments(
        np.vstack([levels, held_out.targets[0]]) + np.outer(slopes, y_mean),
        np.concatenate([effects, [0 * y_effects]]) + slopes[:, None, None] * y_effects,
        covariance,
        absence.needs,
        absence.rates,
        (absence.marks.T * shares) @ absence.marks,
    )


def expectation_maximisation(
    centred: np.ndarray, seen: np.ndarray, shares: np.ndarray, prior: np.ndarray, prior_share: float
) -> np.ndarray:
    """Return the covariance of (columns, samples, outputs), of which the `seen` cells are known."""
    sds = np.sqrt(prior.diagonal())
    scaled, prior = centred * (seen / sds[:, None])[:, :, None], prior / np.outer(sds, sds)
    patterns, which = find_patterns(seen.T)
    rows = np.split(np.argsort(which, kind="stable"), np.bincount(which).cumsum()[:-1])
    scatters = np.array([products(scaled[:, own], shares[own]) for own in rows])
    sizes, found = np.bincount(which, shares), prior
    for _ in range(1 if patterns.all() else _MOST_EM_STEPS):
        guess = (1 - prior_share) * found + prior_share * prior + 1e-9 * np.eye(len(prior))
        before, found = found, em_step(guess, patterns, scatters, sizes)
        if np.abs(found - before).max() < _EM_TOLERANCE:
            break
    return found * np.outer(sds, sds)


def em_step(
    covariance: np.ndarray, patterns: np.ndarray, scatters: np.ndarray, sizes: np.ndarray
) -> np.ndarray:
    """Fill each pattern's gaps by their regression on what it has, and add what that leaves out.

    `scatters` holds each pattern's weighted products, with 0 for gaps, and `sizes` its share.
    """
    both = outer(patterns, patterns)
    inverses = np.linalg.inv(np.where(both, covariance, np.eye(len(covariance)))) * both
    regressions = covariance @ inverses
    unexplained = covariance - np.tensordot(sizes, regressions, 1) @ covariance
    found = (regressions @ scatters @ regressions.mT).sum(axis=0) + unexplained
    return (found + found.T) / 2
