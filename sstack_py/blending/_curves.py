"""Survival curves for any pattern of views, with effects that may change over time.

Time is cut into a few periods with equal numbers of events. In each, the log hazard is linear in

- the risk, with a slope near 1 that may differ above and below the average;
- the *trend*: how fast a sample's log hazard rises from the earliest events to the latest;
- the part of the risk that is due to an absence, which may tell most of early events;
- the variances of risk and trend that the views do not show. Samples that differ in unseen ways
  have a mixture's curve: steeper at first, flatter later, and less tied to the risk that is seen.
"""

from __future__ import annotations

from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..outcomes import (
    BaselineHazard,
    Numbers,
    RiskSets,
    Targets,
    bounded_weights,
    calibrating_slope,
    exposures,
    hazard_lived,
    proportional_hazards,
)
from ._blend import Calibration
from ._held_out import JOINT
from ._regression import PatternWeights
from ._trials import Trials

_MOST_PERIODS, _EVENTS_PER_PERIOD = 10, 30
# How far a period's slopes on the risk and the trend may lie from their prior, as a standard
# deviation. The other terms follow the pattern of views, which many samples share, and get 1.
_SPREAD = 0.3
_VARIANCE_OF_A_RANK = 1 / 12
_PRIOR_EVENTS = 2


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

    def line(self, blending: PatternWeights) -> tuple[np.ndarray, np.ndarray]:
        slopes = np.full(len(blending.errors), self.slope)
        return slopes, -self.centre * slopes[:, None]


def period_ends(y: np.ndarray, grid: np.ndarray) -> np.ndarray:
    """Return the times of the `grid` at which the periods end; the last never does."""
    times = y[y[:, 1] > 0, 0]
    n_periods = min(max(len(times) // _EVENTS_PER_PERIOD, 1), _MOST_PERIODS)
    cuts = np.quantile(times, np.arange(1, n_periods) / n_periods, method="inverted_cdf")
    ends = np.unique(grid[np.searchsorted(grid, cuts)])
    return np.r_[ends[ends < times.max()], np.inf]


def _centred_event_ranks(y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return each distinct time's rank among the events, as a share, less a half."""
    events = RiskSets(y).at_time(weights * y[:, 1])
    return (events.cumsum() - events / 2) / events.sum() - 0.5


@dataclass(frozen=True)
class Trend(Numbers):
    """How far the log hazard rises from the first event to the last, as an outcome for learners.

    `y` is (samples, 2): a noisy reading of that, and its information.
    """

    has_known_noise = True

    @staticmethod
    def readings(y: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
        """Return them for times and events: the score residuals of an effect that grows with
        time, over their information, as in the test of Grambsch and Therneau (1994)."""
        sets, lateness = RiskSets(y), _centred_event_ranks(y, weights)
        steps, unlived = exposures(sets, y[:, 1], risks, weights)
        expected, information = (
            (steps * power).cumsum()[sets.which] * np.exp(risks) - unlived * power[sets.which]
            for power in (lateness, lateness**2)
        )
        information = bounded_weights(information)
        scores = y[:, 1] * lateness[sets.which] - expected
        return np.column_stack([scores / information, information])

    def targets(self, y: np.ndarray) -> Targets:
        return Targets(y[:, :1], y[:, 1])

    def working_targets(
        self, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        return y[:, :1], weights * y[:, 1]


class Forecast(NamedTuple):
    """The risks or the trends of some samples."""

    values: np.ndarray  # (..., samples)
    expected: np.ndarray  # (samples,) the part of them that is due to which views the sample has
    variances: np.ndarray  # (samples,) of the true values, that those views show

    @classmethod
    def of(cls, values: np.ndarray, blending: PatternWeights) -> Forecast:
        return cls(values, blending.expected[:, 0], blending.explained_variance)


def _covariates(risks: Forecast, trends: Forecast, usual_variances: np.ndarray) -> np.ndarray:
    unseen = usual_variances[0] - risks.variances
    columns = [
        risks.values,
        trends.values,
        np.maximum(risks.values, 0),
        risks.expected,
        unseen,
        unseen * risks.values,
        (usual_variances[1] - trends.variances) * _VARIANCE_OF_A_RANK,
    ]
    return np.array(np.broadcast_arrays(*columns))


@dataclass(frozen=True, eq=False)
class PeriodHazards:
    ends: np.ndarray  # (periods,)
    coefficients: np.ndarray  # (periods, covariates)
    usual_variances: np.ndarray  # of the training samples' risks, and of their trends
    # (views + 1, periods) Observed over expected events when a view is offered alone; last, 1.
    by_view: np.ndarray

    def survival(
        self,
        baseline: BaselineHazard,
        times: np.ndarray,
        risks: Forecast,
        trends: Forecast,
        sole_view: np.ndarray,
    ) -> np.ndarray:
        """Return (..., samples, times)."""
        covariates = _covariates(risks, trends, self.usual_variances)
        ratios = np.exp(np.einsum("pc,c...->...p", self.coefficients, covariates))
        ratios *= self.by_view[sole_view]
        reached = baseline.at(np.minimum(times, self.ends[:, None]))
        return np.exp(-np.einsum("...p,pt->...t", ratios, np.diff(reached, axis=0, prepend=0)))


def fit_curves(
    y: np.ndarray, grid: np.ndarray, trials: Trials, risks: Forecast, trends: Forecast
) -> tuple[PeriodHazards, BaselineHazard]:
    """Fit each period on those who reach it. `y`, `risks` and `trends` are those of the trials."""
    weights, is_first = trials.weights, trials.views == JOINT
    usual = np.average([risks.variances, trends.variances], 1, weights * is_first)
    covariates, ends = _covariates(risks, trends, usual), period_ends(y[is_first], grid)
    lateness = _centred_event_ranks(y, weights)[RiskSets(y).which]
    sds = np.repeat([_SPREAD, 1], [3, len(covariates) - 3])
    coefficients, by_view, cumulative = [], [], np.zeros(len(grid))
    for start, end in pairwise(np.r_[-1, ends]):
        rows = y[:, 0] > start
        own = np.column_stack([np.minimum(y[rows, 0], end), y[rows, 1] * (y[rows, 0] <= end)])
        prior, known = np.zeros(len(covariates)), covariates[:, rows]
        prior[:2] = 1, np.average(lateness[rows], weights=own[:, 1] + 1e-12)
        found = proportional_hazards(own, known, weights[rows], prior, sds)
        cumulative += BaselineHazard.of(own, found @ known, weights[rows], grid).cumulative
        coefficients.append(found)
        counts = np.zeros((2, len(y)))
        counts[:, rows] = own[:, 1], hazard_lived(own, found @ known, weights[rows])
        by_view.append(_observed_over_expected(trials, counts))
    hazards = PeriodHazards(ends, np.array(coefficients), usual, np.transpose(by_view))
    return hazards, BaselineHazard(grid, cumulative)


def _observed_over_expected(trials: Trials, counts: np.ndarray) -> np.ndarray:
    """Those who have a view get their own baseline, as from a model fitted on that view."""
    alone, n_views = trials.views != JOINT, trials.blending.presence.shape[1]
    weights = trials.weights[alone] / trials.weights[alone].mean()
    observed, expected = (
        np.bincount(trials.views[alone], weights * one[alone], n_views) for one in counts
    )
    return np.r_[(observed + _PRIOR_EVENTS) / (expected + _PRIOR_EVENTS), 1]
