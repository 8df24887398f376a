"""What evaluation does differently for each kind of outcome."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy.special import softmax

from .._errors import InputError, Option, number_within
from ..learners import ForestLearner
from ..outcomes import (
    HORIZON_METRICS,
    AtHorizon,
    Outcome,
    ScoredTable,
    calibrated_hazard,
    moments_of_outcomes,
    status_at,
)

# 500 trees would take three times as long, for about 1% less error.
_N_TREES = 150
# A forest says 0 or 1 where all its trees agree, and the log odds would then be infinite.
_LEAST_CHANCE = 1e-4


class Sides(NamedTuple):
    """The two sides that a score sets against each other, as (scored classes, samples) marks."""

    cases: np.ndarray
    controls: np.ndarray
    columns: list[int]  # the output that stands for each scored class


class Events(NamedTuple):
    """Predicted chances of an event that a sample either had or had not."""

    chances: np.ndarray
    is_case: np.ndarray
    weights: np.ndarray  # inverse probability of censoring weights


def horizon_of(outcome: Outcome) -> float | None:
    return getattr(outcome, "horizon", None)


def _no_horizon(outcome: Outcome, y: np.ndarray, last_time: Any, horizon: Any = None) -> Outcome:
    if horizon is not None:
        raise InputError(Option("horizon"), f" is for survival; the outcome is {outcome.noun}.")
    return outcome


class TaskRules(NamedTuple):
    """How one task is cross-validated and scored."""

    models: tuple[str, ...]  # those that `compare` fits by default
    headline: str  # the metric to print where there is room for one
    forest: ForestLearner
    # Takes a fit's outputs for all samples. Returns their departures from their mean, and the mean.
    centre: Callable[[np.ndarray], tuple[np.ndarray, np.ndarray]]
    # Takes such departures and a mean, and makes outputs of them again.
    recentre: Callable[[np.ndarray, np.ndarray], np.ndarray]
    # Takes the outcome, `y` and a metric's name.
    sides: Callable[[Any, np.ndarray, str], Sides]
    # The link function, as in a generalised linear model, and its inverse. Each returns a copy.
    link: Callable[[np.ndarray], np.ndarray] = np.array
    inverse_link: Callable[[np.ndarray], np.ndarray] = np.array
    # Takes the outcome and one model's tidy predictions. Returns None if there is no one event.
    events: Callable[[Any, pd.DataFrame], Events | None] = lambda *_: None
    # Where the metrics need more than a learner's outputs. Takes the outcome, the training `y`, its
    # held-out outputs, and everyone's outputs.
    scored: Callable[..., np.ndarray] | None = None
    # Takes the outcome, the cohort's `y`, a function that gives the last time that the models know
    # of, and any horizon. Returns the outcome as they can be scored.
    within_follow_up: Callable[..., Outcome] = _no_horizon
    # Whether the outcome is a table, whose columns most learners must take one at a time.
    is_table: bool = False


def _mean(outputs: np.ndarray) -> np.ndarray:
    """Subtract the first sample first, so that a constant's mean has no rounding error."""
    return outputs[0] + (outputs - outputs[0]).mean(axis=0)


def _differences(outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return outputs - (mean := _mean(outputs)), mean


def _ratios(chances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    mean = _mean(chances)
    return np.divide(chances, mean, out=np.ones_like(chances), where=mean > 0), mean


def _chances(ratios: np.ndarray, mean: np.ndarray) -> np.ndarray:
    """Bayes' rule, for other shares of the classes."""
    return ratios * mean / (ratios * mean).sum(axis=-1, keepdims=True)


def _relative_hazards(outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    risks, mean_risk = _differences(outputs[:, :1])
    hazards, mean_hazards = _ratios(-np.log(np.maximum(outputs[:, 1:], 1e-12)))
    return np.hstack([risks, hazards]), np.r_[mean_risk, mean_hazards]


def _risks_and_curves(relative: np.ndarray, mean: np.ndarray) -> np.ndarray:
    return np.hstack([relative[:, :1] + mean[0], np.exp(-relative[:, 1:] * mean[1:])])


def _with_curves(
    outcome: Any, y: np.ndarray, held_out: np.ndarray, outputs: np.ndarray
) -> np.ndarray:
    """Multiply the risks by their held-out calibration slope, and add the survival curves."""
    slope, hazard = calibrated_hazard(y, np.nan_to_num(held_out[:, 0]), np.ones(len(y)))
    return np.hstack([slope * outputs, hazard.survival(slope * outputs[:, 0], outcome.times)])


def _up_to(
    outcome: Any, y: np.ndarray, last_time: Callable[[], float], horizon: Any = None
) -> Outcome:
    """Score curves at the deciles of the events that come within the follow-up."""
    if outcome.times[-1] > (last := last_time()):
        within = y[y[:, 0] <= last]
        times = outcome.for_scoring(within).times if outcome.can_fit(within) else np.array([last])
        outcome = replace(outcome, times=times)
    if horizon is None:
        return outcome
    first, last = y[y[:, 1] > 0, 0].min(), min(last, y[:, 0].max())
    if not first <= number_within(horizon, "horizon", 0, np.inf) <= last:
        raise InputError(
            Option("horizon", horizon),
            f" must lie from the first event, at {first:g}, to {last:g}, which is as long as both "
            "the training and the scored samples were followed. Give it in the unit of the times.",
        )
    return AtHorizon.of(outcome, float(horizon))


def _all_samples(_: Outcome, y: np.ndarray, metric: str) -> Sides:
    return Sides(everyone := np.ones((1, len(y)), bool), everyone, [0])


def _known_cells(_: Outcome, y: np.ndarray, metric: str) -> Sides:
    return Sides(known := ~np.isnan(y.T), known, list(range(len(known))))


def _in_own_units(_: Outcome, y: np.ndarray, held_out: Any, outputs: np.ndarray) -> np.ndarray:
    means, sds = moments_of_outcomes(y, np.ones(len(y)))
    return means + sds * outputs


def _as_scored_table(outcome: Outcome, *more: Any) -> Outcome:
    return ScoredTable(**vars(_no_horizon(outcome, *more)))


def _each_class(classes: Any, y: np.ndarray, metric: str) -> Sides:
    cases = y == np.array(classes.scored)[:, None]
    return Sides(cases, ~cases, classes.scored)


def _events_and_the_rest(outcome: Any, y: np.ndarray, metric: str) -> Sides:
    if metric in HORIZON_METRICS:
        cases, controls, _ = status_at(y, outcome.horizon, np.ones(len(y)))
    else:
        # An event says nothing unless someone outlasted it.
        cases, controls = (y[:, 1] > 0) & (y[:, 0] < y[:, 0].max()), np.ones(len(y), bool)
    return Sides(cases[None], controls[None], [0])


def _log_odds(chances: np.ndarray) -> np.ndarray:
    logs = np.log(np.maximum(chances, _LEAST_CHANCE))
    return logs - logs.mean(axis=-1, keepdims=True)


def _log_hazards(outputs: np.ndarray) -> np.ndarray:
    curves = np.clip(outputs[:, 1:], _LEAST_CHANCE, 1 - _LEAST_CHANCE)
    return np.hstack([outputs[:, :1], np.log(-np.log(curves))])


def _from_log_hazards(logs: np.ndarray) -> np.ndarray:
    return np.hstack([logs[:, :1], np.exp(-np.exp(logs[:, 1:]))])


def _positive_class(classes: Any, table: pd.DataFrame) -> Events | None:
    if (label := classes.pos_label) is None:
        return None
    is_case = (table["observed"] == label).to_numpy()
    return Events(table[f"proba_{label}"].to_numpy(), is_case, np.ones(len(table)))


def _by_the_horizon(outcome: Any, table: pd.DataFrame) -> Events | None:
    if horizon_of(outcome) is None:
        return None
    y, outputs = table[["time", "event"]], table.filter(regex="^predicted$|^survival_")
    is_case, _, weights = status_at(y.to_numpy(float), outcome.horizon, np.ones(len(y)))
    return Events(outcome.risks(outputs.to_numpy()), is_case, weights)


_USUAL = ("AutoStack", "forest", "knn + forest", "linear", "best view")
TASK_RULES = {
    "regression": TaskRules(
        _USUAL,
        "r",
        ForestLearner(_N_TREES, 1 / 3, min_samples_split=5),
        centre=_differences,
        recentre=np.add,
        sides=_all_samples,
    ),
    "classification": TaskRules(
        _USUAL,
        "auc",
        ForestLearner(_N_TREES, "sqrt"),
        centre=_ratios,
        recentre=_chances,
        sides=_each_class,
        link=_log_odds,
        inverse_link=lambda logs: softmax(logs, axis=-1),
        events=_positive_class,
    ),
    "survival": TaskRules(
        ("AutoStack", "forest", "Cox", "Kaplan-Meier"),
        "concordance",
        ForestLearner(_N_TREES, "auto", min_events_leaf=3),
        centre=_relative_hazards,
        recentre=_risks_and_curves,
        sides=_events_and_the_rest,
        link=_log_hazards,
        inverse_link=_from_log_hazards,
        events=_by_the_horizon,
        scored=_with_curves,
        within_follow_up=_up_to,
    ),
}
TASK_RULES["many outcomes"] = TASK_RULES["regression"]._replace(
    models=("AutoStack", "forest", "mean"),
    sides=_known_cells,
    scored=_in_own_units,
    within_follow_up=_as_scored_table,
    is_table=True,
)
