"""Scores for censored times, defined as in scikit-survival.

The outputs are a risk and then the chance of surviving to each of the outcome's `times`. Censoring
is estimated from the samples that are scored, so each stratum and each resample has its own.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.stats import rankdata

from .._compile import kernel, step
from ._hazard import RiskSets, cox_slope, kaplan_meier
from ._outcome import Metric, by_metric_name, weighted_mean

if TYPE_CHECKING:
    from ._survival import Survival

# A forest's curve can be exactly 0 or 1, whose log hazard is infinite.
_LEAST_CHANCE = 1e-6
# Where the risks order the events perfectly there is no best slope, and `cox_slope` stops at 10.
_STEEPEST = 9.9


def _harrell(_: Survival, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return _concordance(y, outputs[..., 0], weights, y[:, 1])


def _uno(_: Survival, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    followed = _censoring_weights(y, weights, past=True)
    return _concordance(y, outputs[..., 0], weights, y[:, 1] * followed**2)


def _censoring_weights(y: np.ndarray, weights: np.ndarray, *, past: bool) -> np.ndarray:
    """Return the inverse chance of being followed to each sample's time, or `past` it.

    That chance is the reverse Kaplan-Meier estimate. At a tie, events come before censoring.
    """
    places, censored = 2.0 * RiskSets(y).which, 1 - y[:, 1]
    followed = kaplan_meier(np.column_stack([places + censored, censored]), weights)(places + past)
    return (followed > 0) / np.where(followed > 0, followed, 1)


def _event_weights(y: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the weights at which the events that were seen stand for the censored ones too.

    An event is seen if follow-up reached it. scikit-survival asks that it went past, and so counts
    an event too heavily where others were censored at the same time.
    """
    return weights * y[:, 1] * _censoring_weights(y, weights, past=False)


def _status(
    y: np.ndarray, time: float, weights: np.ndarray, of_events: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    is_case, is_control = (y[:, 0] <= time) & (y[:, 1] > 0), y[:, 0] > time
    if not is_control.any():  # As when a study ends at five years, and is scored at five years.
        is_control = (y[:, 0] == time) & ~is_case
    total, followed = weights.sum(axis=-1), weights @ is_control
    left = total - of_events @ is_case
    # With nobody followed so long, those who were censored earlier have no one to stand for them.
    scale = np.where(followed > 0, left / np.where(followed > 0, followed, 1), np.nan)
    scale = np.where(left < 1e-9 * total, 0, scale)
    return is_case, is_control, of_events * is_case + weights * is_control * scale[..., None]


def status_at(
    y: np.ndarray, time: float, weights: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return who has had the event by `time`, who is known not to have, and their weights.

    These make up for whoever was censored earlier, and are NaN if nobody was followed so long.
    """
    return _status(y, time, weights, _event_weights(y, weights))


def brier_by_time(
    outcome: Survival, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Return (..., times): squared errors, weighted by the inverse chance of being followed."""
    of_events, scores = _event_weights(y, weights), []
    for at, time in enumerate(outcome.times, 1):
        _, is_control, counts = _status(y, time, weights, of_events)
        scores.append(weighted_mean((outputs[..., at] - is_control) ** 2, counts))
    return np.stack(scores, axis=-1)


def _integrated_brier(
    outcome: Survival, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    """Times past the end of the model's own follow-up, where its curves are NaN, are left out."""
    known = ~np.isnan(outputs[..., 1:]).all(axis=tuple(range(outputs.ndim - 1)))
    scores, times = brier_by_time(outcome, y, outputs, weights)[..., known], outcome.times[known]
    if len(times) < 2:
        return scores.sum(axis=-1) / len(times)
    return np.trapezoid(scores, times, axis=-1) / (times[-1] - times[0])


def _slope(_: Survival, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the slope of a Cox model on the predicted log hazards.

    They are read from the curves, as a model's risks may have any scale. They are averaged over
    the spans between the times, which hold equally many events, as Cox's model averages them.
    """
    risks = outputs[..., 0]
    if outputs.shape[-1] > 1:
        alive = outputs[..., 1:]
        least = alive.min(initial=_LEAST_CHANCE, where=alive > 0)
        cumulative = -np.log(np.clip(alive, least, 1 - _LEAST_CHANCE))
        # Another library's curve may be flat for a whole span, whose log hazard is infinite.
        hazards = np.maximum(np.diff(cumulative, prepend=0), cumulative / 1000)
        risks = np.log(hazards).mean(axis=-1)
    slopes = np.array([_cox_slopes(y, one, weights) for one in risks.reshape(-1, len(y))])
    return slopes.reshape(np.broadcast_shapes(risks.shape[:-1], weights.shape[:-1]))


def _cox_slopes(y: np.ndarray, risks: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Each of many weightings gets one Newton step from the fit under their mean."""
    defined = np.where(weights @ y[:, 1] > 0, 1.0, np.nan)
    if len(y) < 2 or not y[:, 1].any() or np.isnan(risks).any():
        return defined * np.nan
    if np.ptp(risks) < 1e-9:
        return defined * 0
    slope = cox_slope(y, risks, weights.reshape(-1, len(y)).mean(axis=0))
    if abs(slope) > _STEEPEST:
        return defined * np.nan
    if weights.ndim == 1:
        return defined * slope
    sets, risks, events = RiskSets(y), risks - risks.mean(), weights * y[:, 1]
    hazards, counts = weights * np.exp(slope * risks), sets.at_time(events)
    total, first, second = (sets.at_risk(hazards * risks**k) for k in range(3))
    total = np.maximum(total, 1e-300)
    score = events @ risks - (counts * first / total).sum(axis=-1)
    information = (counts * (second / total - (first / total) ** 2)).sum(axis=-1)
    return slope + score / information


def _concordance(
    y: np.ndarray, risks: np.ndarray, weights: np.ndarray, event_weights: np.ndarray
) -> np.ndarray:
    """Return the weighted share of comparable pairs in which the earlier event has more risk."""
    latest_first = np.lexsort((y[:, 1], -y[:, 0]))
    ranks = rankdata(np.nan_to_num(risks[..., latest_first]), "dense", axis=-1).astype(np.int64)
    parts = np.broadcast_arrays(
        ranks, *(one[..., latest_first].astype(float) for one in (weights, event_weights))
    )
    # Events at one time are not compared with each other, so each run of them is one batch.
    starts = np.flatnonzero(np.r_[True, np.diff(y[latest_first], axis=0).any(axis=1), True])
    rows = [np.array(part.reshape(-1, len(y)), order="C") for part in parts]
    found = np.empty(len(rows[0]))
    _count_pairs(*rows, starts, np.empty(len(y) + 1), found)
    return found.reshape(parts[0].shape[:-1])


@step
def _weight_up_to(tree: np.ndarray, rank: int) -> float:
    total = 0.0
    while rank > 0:
        total += tree[rank]
        rank &= rank - 1  # Drops the lowest set bit, as a Fenwick tree is read.
    return total


@kernel
def _count_pairs(
    ranks: np.ndarray,
    weights: np.ndarray,
    event_weights: np.ndarray,
    starts: np.ndarray,
    tree: np.ndarray,
    found: np.ndarray,
) -> None:
    """Go back in time, with those who lasted longer in a Fenwick tree of weights by risk."""
    for row in range(len(found)):
        for at in range(len(tree)):
            tree[at] = 0.0
        right, comparable, later = 0.0, 0.0, 0.0
        for batch in range(len(starts) - 1):
            for at in range(starts[batch], starts[batch + 1]):
                weight, rank = weights[row, at] * event_weights[row, at], ranks[row, at]
                if weight:  # Lower risks count whole, and equal ones half.
                    right += weight * (_weight_up_to(tree, rank - 1) + _weight_up_to(tree, rank))
                    comparable += weight * later
            for at in range(starts[batch], starts[batch + 1]):
                rank = ranks[row, at]
                later += weights[row, at]
                while rank < len(tree):
                    tree[rank] += weights[row, at]
                    rank += rank & -rank
        found[row] = right / 2 / comparable if comparable else np.nan


SURVIVAL_METRICS = by_metric_name(
    Metric("concordance", "Harrell's concordance", _harrell, digits=".3f", judges="order"),
    Metric("uno_c", "Uno's concordance", _uno, digits=".3f", judges="order"),
    Metric(
        "integrated_brier",
        "integrated Brier score",
        _integrated_brier,
        lower_is_better=True,
        digits=".3f",
    ),
    Metric("calibration_slope", "calibration slope", _slope, judges="order", ideal=1.0),
)
