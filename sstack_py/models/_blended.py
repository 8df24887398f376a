"""The base of the models whose members are weighed by a `Blend`."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from ..blending import (
    JOINT,
    FeatureShares,
    Forecast,
    HeldOut,
    MemberPredictions,
    PeriodHazards,
    Trend,
    Trials,
    ViewRegression,
    cross_validate,
    fit_curves,
    fit_regression,
    gap_noise,
    mixed,
    period_ends,
)
from ..data import Table
from ..learners import INNER_FOLDS, ForestLearner, Training, weighted_sum
from ..outcomes import time_grid
from ._base import MemberModel, Weighing
from ._kinds import SurvivalModel
from ._members import FittedMember, member_outputs


class Candidate(NamedTuple):
    """A fitted member, with what a blend needs of it."""

    member: FittedMember
    tried: MemberPredictions


class Regressed(NamedTuple):
    regression: ViewRegression
    trials: Trials
    held_out: HeldOut


def regress(
    training: Training,
    weights: np.ndarray | None,
    candidates: Sequence[Candidate],
    shares: FeatureShares,
    seed: int,
) -> Regressed:
    """Fit the regression on the members' held-out predictions, and cross-validate it."""
    table, tried = training.table, [candidate.tried for candidate in candidates]
    held_out = HeldOut.of(training, tried, shares.measured(table), training.filled(weights))
    noise = []
    for view in range(len(table.schema.views)):
        # If there is one view, the joint members are its own.
        owner = view if len(table.schema.views) > 1 else JOINT
        own = [member.predictor for member, one in candidates if one.owner == owner]
        noise.append(gap_noise(table, view, own, shares.shares))
    regression = fit_regression(held_out, np.array(noise))
    folds = training.folds(np.flatnonzero(training.is_judged), INNER_FOLDS, seed)
    return Regressed(regression, cross_validate(held_out, regression, folds), held_out)


@dataclass(frozen=True, eq=False)
class Stack:
    """Members and their regression: a model of one number, within a larger model."""

    members: list[FittedMember]
    regression: ViewRegression

    def predict(self, table: Table, measured: np.ndarray, n_jobs: int | None) -> Forecast:
        blending = self.regression.blending(measured)
        outputs = member_outputs(self.members, table, blending.weights != 0, 1, n_jobs)
        return Forecast.of(blending.outputs(outputs)[:, 0], blending)


class Blended(MemberModel, can=("weighing",)):
    blend_: Any  # a `Blend`, or what answers as one does
    feature_shares_: FeatureShares

    def _from_additive(self, sums: np.ndarray) -> np.ndarray:
        """Turn sums on the scale of `weighing` into outputs."""
        return sums

    @property
    def _additive_scale(self) -> str:
        return self.outcome_.scale

    def _measured(self, table: Table) -> np.ndarray:
        return self.feature_shares_.measured(table)

    def _needed(self, table: Table, measured: np.ndarray) -> np.ndarray:
        return self.blend_.weighing(measured)[0] != 0

    def weighing(self, table: Table) -> Weighing:
        weights, offsets, mixing = self.blend_.weighing(self._measured(table))
        return Weighing(weights, offsets, self._additive_scale, mixing)

    def _combine(
        self, predictions: np.ndarray, available: np.ndarray, measured: np.ndarray
    ) -> np.ndarray:
        weights, offsets, mixing = self.blend_.weighing(measured)
        return self._from_additive(offsets + mixed(weighted_sum(predictions, weights), mixing))


def for_trend(forest: ForestLearner) -> ForestLearner:
    """Return a smaller forest for the trend, which needs less precision than the risk."""
    return replace(forest, n_estimators=math.ceil(forest.n_estimators / 2))


class BlendedSurvival(SurvivalModel, Blended):
    # A model that was saved with proportional hazards has neither; a small study has no trend.
    period_hazards_: PeriodHazards | None = None
    trend_: Stack | None = None

    def _fit_curves(
        self,
        training: Training,
        weights: np.ndarray | None,
        trials: Trials,
        fit_members: Callable[[Training], Sequence[Candidate]],
        seed: int,
    ) -> None:
        """Fit the trend of the log hazard with `fit_members`, and then the periods' hazards."""
        y, grid = training.y[training.is_judged], time_grid(training.y)
        risks = Forecast.of(self.blend_.calibration.of_trials(trials)[:, 0], trials.blending)
        trends = Forecast(*np.zeros((3, len(trials.rows))))
        if len(period_ends(y, grid)) > 1:
            fitted = np.empty(len(training.y))
            fitted[training.is_judged] = risks.values[trials.views == JOINT]
            if len(others := np.flatnonzero(~training.is_judged)):
                fitted[others] = self._outputs(training.table.take(others))[:, 0]
            readings = Trend.readings(training.y, fitted, training.filled(weights))
            of_trend = training.for_outcome(readings, Trend())
            candidates = fit_members(of_trend)
            found = regress(of_trend, weights, candidates, self.feature_shares_, seed)
            self.trend_ = Stack([member for member, _ in candidates], found.regression)
            trends = Forecast.of(found.trials.outputs[:, 0], found.trials.blending)
        self.period_hazards_, self.baseline_hazard_ = fit_curves(
            y[trials.rows], grid, trials, risks, trends
        )

    def _curves(self, table: Table, risks: np.ndarray, times: np.ndarray) -> np.ndarray:
        if self.period_hazards_ is None:
            return super()._curves(table, risks, times)
        measured, trends = self._measured(table), Forecast(*np.zeros((3, len(table.values))))
        if self.trend_ is not None:
            trends = self.trend_.predict(table, measured, self.n_jobs)
        blending = self.blend_.regression.blending(measured)
        given = Forecast.of(risks, blending), trends, blending.sole_view
        return self.period_hazards_.survival(self.baseline_hazard_, times, *given)
