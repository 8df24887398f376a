"""How a blend of format 2 predicts. Nothing fits one, and no number here may change.

A sample took one of three *routes*: its one view's own members; the regression on several views;
or, if it was like the training samples, that regression weighed against the whole table's members,
with weights by *tier* of completeness. Each route had its own calibration.
"""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy.optimize import nnls

_SEVERAL_VIEWS, _WITH_WHOLE_TABLE = -2, -1  # Any other route is the number of a view.
_MOST_PATTERNS_KEPT = 4096


@dataclass(frozen=True, eq=False)
class ViewCovariance:
    means: np.ndarray  # (2 × views + 1, outputs): own predictions, ridge terms, the outcome
    moments: np.ndarray  # their covariance
    counts: np.ndarray
    gap_noise: np.ndarray
    known_noise: float | None
    spreads: tuple[float, ...]
    terms_prior: float

    @cached_property
    def _solved(self) -> dict[bytes, tuple[Any, ...]]:
        return {}

    def solve(self, measured: np.ndarray) -> tuple[Any, ...]:
        """Return the slopes of the views and of their summed terms, the intercept and the error."""
        if (found := self._solved.get(key := measured.tobytes())) is None:
            found = self._solve(measured)
            if len(self._solved) < _MOST_PATTERNS_KEPT:
                self._solved[key] = found
        return found

    def _solve(self, measured: np.ndarray) -> tuple[Any, ...]:
        n_views, used = len(measured), np.flatnonzero((measured > 0) & (self.counts > 0))
        slopes, shares, k = np.zeros(n_views + 1), measured[used], len(used)
        if not k:
            return slopes, self.means[-1], self.moments[-1, -1]
        places = np.concatenate([used, used + n_views, [-1]])
        moments, noise = (
            self.moments[places][:, places],
            self.gap_noise[used] * (1 - shares) / shares,
        )
        moments[:-1, :-1] *= 1 + np.tile(np.diag(noise), (2, 2))
        inputs = np.zeros((k + 2, len(places)))
        inputs[:k, :k], inputs[k, k:-1], inputs[-1, -1] = np.eye(k), shares, 1
        moments = inputs @ moments @ inputs.T

        prior = np.append((1 - self.terms_prior) * k**-0.5 / (1 + noise), self.terms_prior)
        counts = np.append(self.counts[used], self.counts[used].mean())
        found, freedom = self._weights(moments, prior, counts)
        slopes[used], slopes[-1] = found[:k] / shares, found[k]
        spent, signs = min(freedom / counts[-1], 0.5), np.append(found, -1)
        variance = max(signs @ moments @ signs, 0.0) * (1 + spent) / (1 - spent)
        expected = slopes[used] @ self.means[used] + found[k] * shares @ self.means[used + n_views]
        return slopes, self.means[-1] - expected, variance

    def _weights(
        self, moments: np.ndarray, prior: np.ndarray, counts: np.ndarray
    ) -> tuple[Any, ...]:
        if not moments[-1, -1] > 0:
            return np.zeros(len(prior)), 0.0
        scaled, (each, size) = moments / moments[-1, -1], self.spreads
        among, shared = scaled[:-1, :-1], scaled[:-1, -1]
        noise = max(1 - (shared * abs(shared) / (among.diagonal() + 1e-12)).max(), 1e-6)
        if self.known_noise is not None:
            noise = self.known_noise / moments[-1, -1]
        along = size**2 / (each**2 + size**2 * (prior @ prior))
        pull = noise / each**2 * (np.eye(len(prior)) - along * np.outer(prior, prior))
        pull /= np.sqrt(np.outer(counts, counts))
        root = np.linalg.cholesky(among + pull).T
        inverse = np.linalg.inv(root)
        slopes = nnls(root, (shared + pull @ prior) @ inverse, maxiter=100 * len(prior))[0]
        return slopes, (inverse * (among @ inverse)).sum(axis=1) @ (slopes > 0)


class Routed(NamedTuple):
    weights: np.ndarray  # (samples, members)
    intercepts: np.ndarray  # (samples, outputs)
    variances: np.ndarray  # (samples,) the squared error to expect
    routes: np.ndarray


@dataclass(frozen=True, eq=False)
class Routes:
    view_weights: np.ndarray  # (views + 1, members); the last row gives the summed terms
    view_intercepts: np.ndarray
    covariance: ViewCovariance
    view_shares: np.ndarray  # (views,) what each adds to a sample's completeness
    seen_apart: np.ndarray  # (views, views): whether training lacked the first and had the second
    tier_floors: np.ndarray
    tier_weights: np.ndarray  # (tiers, 1 + members)
    tier_intercepts: np.ndarray
    view_variances: np.ndarray
    variance_factors: np.ndarray  # (1 + tiers,)

    def _tiers(self, measured: np.ndarray) -> np.ndarray:
        """Return each sample's tier from 1, or 0 if it cannot use the whole table's members."""
        in_use = self.view_shares > 0
        has = measured[:, in_use] > 0
        novel = (~has @ ~self.seen_apart[np.ix_(in_use, in_use)] & has).any(axis=1)
        completeness = np.einsum("sv,v->s", measured, self.view_shares)
        return np.searchsorted(self.tier_floors, completeness) * ((has.sum(axis=1) > 1) & ~novel)

    def routed(self, measured: np.ndarray) -> Routed:
        measured = np.maximum(measured, 0)  # A view that was not offered counted as absent.
        patterns, which = np.unique(measured, axis=0, return_inverse=True)
        solved = zip(*map(self.covariance.solve, patterns), strict=True)
        slopes, intercepts, variances = (np.array(field)[which] for field in solved)
        weights = np.einsum("sv,vm->sm", slopes, self.view_weights)
        intercepts += np.einsum("sv,vo->so", slopes, self.view_intercepts)

        tiers = self._tiers(measured)
        variances *= self.variance_factors[tiers]
        routes = np.where(tiers > 0, _WITH_WHOLE_TABLE, _SEVERAL_VIEWS)
        for tier, (first, *others) in enumerate(self.tier_weights):
            rows = tiers == tier + 1
            weights[rows] = first * weights[rows] + others
            intercepts[rows] = first * intercepts[rows] + self.tier_intercepts[tier]

        in_use = measured * (self.view_shares > 0)
        alone = np.flatnonzero((in_use.sum(axis=1) == 1) & (in_use.max(axis=1) == 1))
        routes[alone] = views = in_use[alone].argmax(axis=1)
        weights[alone], intercepts[alone] = self.view_weights[views], self.view_intercepts[views]
        variances[alone] = self.view_variances[views]
        return Routed(weights, intercepts, variances, routes)


@dataclass(frozen=True, eq=False)
class Uncalibrated:
    def line(self, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return (samples,) slopes and (samples, outputs) offsets onto the additive scale."""
        return np.ones(len(variances)), np.zeros((len(variances), 1))


@dataclass(frozen=True, eq=False)
class Sharpness:
    shares: np.ndarray
    sharpness: float
    thresholds: np.ndarray
    most_explained: float

    def line(self, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        total = 1 - self.shares @ self.shares
        explained = np.clip(1 - variances / total, 0, self.most_explained)
        steepness = (len(self.shares) - 1) / total / (1 - explained)
        neutral = self.sharpness * self.shares + np.outer(explained, self.thresholds)
        return self.sharpness * steepness, np.log(self.shares) - steepness[:, None] * neutral


@dataclass(frozen=True, eq=False)
class RoutedBlend:
    """A blend of format 2, with the methods of a `Blend`."""

    routes: Routes
    calibrations: list[Any]  # for each route: quantiles of the errors, or something with a `line`

    def weighing(self, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray, None]:
        weights, offsets, variances, routes = self.routes.routed(measured)
        for route in np.unique(routes):
            own, calibration = routes == route, self.calibrations[route]
            if hasattr(calibration, "line"):
                slopes, shifts = calibration.line(variances[own])
                weights[own] *= slopes[:, None]
                offsets[own] = slopes[:, None] * offsets[own] + shifts
        return weights, offsets, None

    def half_widths(self, measured: np.ndarray, outputs: np.ndarray, coverage: float) -> np.ndarray:
        _, _, variances, routes = self.routes.routed(measured)
        return (
            np.sqrt(variances) * np.array([one.at(coverage) for one in self.calibrations])[routes]
        )


@dataclass(frozen=True, eq=False)
class OneSlope:
    """The blend of a survival forest of format 2, which is only a slope."""

    slope: float

    def weighing(self, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray, None]:
        return np.full((len(measured), 1), self.slope), np.zeros((len(measured), 1)), None
