"""Survival curves for any pattern of views, with effects that may change over time.

Time is cut into a few periods with equal numbers of events. In each, the log hazard is linear in

- the risk, with a coefficient near 1;
- the *trend*: how fast a sample's log hazard rises from the earliest events to the latest;
- the variance of the risk that the sample's views do not show, alone and times the risk. Samples
  that differ in unseen ways have a mixture's curve: steeper at first, and flatter later.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ..outcomes import (
    BaselineHazard,
    RiskSets,
    calibrating_slope,
    exposures,
    proportional_hazards,
)
from ._blend import Calibration
from ._held_out import JOINT
from ._regression import Blending
from ._trials import Trials

_MOST_PERIODS, _EVENTS_PER_PERIOD = 10, 30
# How far a period's coefficient may lie from its prior, as a standard deviation.
_SPREAD = 0.3


@dataclass(frozen=True, eq=False)
class RelativeRisk(Calibration):
    """Gives the risks the slope that the held-out ones bear out, with the average sample at 0."""

    slope: float
    centre: float

    @classmethod
    def of(cls, trials: Trials, y: np.ndarray) -> RelativeRisk:
        own = trials.views == JOINT
        weights = trials.weights[own] * trials.weights.sum() / trials.weights[own].sum()
        risks = trials.outputs[own, 0]
        return cls(calibrating_slope(y, risks, weights), float(np.average(risks, weights=weights)))

    def line(self, blending: Blending) -> tuple[np.ndarray, np.ndarray]:
        slopes = np.full(len(blending.errors), self.slope)
        return slopes, -self.centre * slopes[:, None]


def period_ends(y: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Return the times of the `grid` at which the periods end; the last never does."""
    times = y[y[:, 1] > 0, 0]
    n_periods = min(max(len(times) // _EVENTS_PER_PERIOD, 1), _MOST_PERIODS)
    cuts = np.quantile(times, np.arange(1, n_periods) / n_periods, method="inverted_cdf")
    ends = np.unique(grid[np.searchsorted(grid, cuts)])
    return np.r_[ends[ends < times.max()], np.inf]


def _lateness(y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each distinct time's rank among the events, scaled to a mean of 0 and an SD near 1."""
    events = RiskSets(y).at_time(weights * y[:, 1])
    return ((events.cumsum() - events / 2) / events.sum() - 0.5) * np.sqrt(12)


def trend_outcomes(y: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return numbers whose regression on the features is the trend of the log hazard.

    They are the score residuals of an effect that grows with time, over its mean information, as
    in the test of proportional hazards by Grambsch and Therneau (1994).
    """
    sets, lateness = RiskSets(y), _lateness(y, weights)
    steps, unlived = exposures(sets, y[:, 1], risks, weights)
    expected, information = (
        (steps * power).cumsum()[sets.which] * np.exp(risks) - unlived * power[sets.which]
        for power in (lateness, lateness**2)
    )
    return (y[:, 1] * lateness[sets.which] - expected) / np.average(information, weights=weights)


def _covariates(risks: np.ndarray, trends: np.ndarray, shown: np.ndarray) -> np.ndarray:
    return np.array(np.broadcast_arrays(risks, trends, shown, shown * risks))


@dataclass(frozen=True, eq=False)
class PeriodHazards:
    ends: np.ndarray  # (periods,)
    coefficients: np.ndarray  # (periods, 4)
    usual_variance: float  # of the risk, among training samples with the same views

    def survival(
        self,
        baseline: BaselineHazard,
        times: np.ndarray,
        risks: np.ndarray,
        trends: np.ndarray,
        blending: Blending,
    ) -> np.ndarray:
        """Return (..., samples, times), for `risks` of (..., samples)."""
        covariates = _covariates(risks, trends, self.usual_variance - _risk_variances(blending))
        ratios = np.exp(np.einsum("pc,c...->...p", self.coefficients, covariates))
        reached = baseline.at(np.minimum(times, self.ends[:, None]))
        return np.exp(-np.einsum("...p,pt->...t", ratios, np.diff(reached, axis=0, prepend=0)))


def _risk_variances(blending: Blending) -> np.ndarray:
    return blending.variances * blending.explained


def fit_curves(
    y: np.ndarray, grid: np.ndarray, trials: Trials, risks: np.ndarray, trends: np.ndarray
) -> tuple[PeriodHazards, BaselineHazard]:
    """Fit each period on those who reach it. `y`, `risks` and `trends` are those of the trials."""
    variances, weights, ends = (
        _risk_variances(trials.blending),
        trials.weights,
        period_ends(y[trials.views == JOINT], grid),
    )
    usual = float(np.average(variances, weights=weights * (trials.views == JOINT)))
    covariates, lateness = (
        _covariates(risks, trends, usual - variances),
        _lateness(y, weights)[RiskSets(y).which],
    )
    coefficients, cumulative = [], np.zeros(len(grid))
    for start, end in pairwise(np.r_[-1, ends]):
        rows = y[:, 0] > start
        own = np.column_stack([np.minimum(y[rows, 0], end), y[rows, 1] * (y[rows, 0] <= end)])
        prior = np.array([1, np.average(lateness[rows], weights=own[:, 1] + 1e-12), 0, 0])
        found = proportional_hazards(
            own, covariates[:, rows], weights[rows], prior, np.full(4, _SPREAD)
        )
        cumulative += BaselineHazard.of(
            own, found @ covariates[:, rows], weights[rows], grid
        ).cumulative
        coefficients.append(found)
    return PeriodHazards(ends, np.array(coefficients), usual), BaselineHazard(grid, cumulative)
