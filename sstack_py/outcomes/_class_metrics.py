"""Scores for classes. Those of one class are for the positive one, or else a mean over all."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple

import numpy as np
from scipy.special import expit, logit

from ._outcome import Metric, by_metric_name, mean_of_known, weighted_mean, weighted_sums

if TYPE_CHECKING:
    from ._classes import Classes

# A forest says 0 or 1 where all its trees agree, and one miss there would decide the slope.
_LEAST_CHANCE = 1e-4
# Where the classes separate there is no best slope. A tiny ridge penalty keeps it finite.
_STEEPEST, _FAINT_RIDGE, _MOST_NEWTON_STEPS = 10.0, 1e-6, 25


def _brier(classes: Classes, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    errors = sum((outputs[..., k] - (y == k)) ** 2 for k in classes.scored)
    return weighted_mean(np.asarray(errors), weights)


class _Calls(NamedTuple):
    """Each class's true positives, predicted positives and actual positives, as shares of all."""

    hits: np.ndarray
    called: np.ndarray
    actual: np.ndarray


def _from_calls(
    score: Callable[[_Calls], np.ndarray],
    of_one_class: bool,
    classes: Classes,
    y: np.ndarray,
    outputs: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    marks = np.eye(outputs.shape[-1])
    called, actual = np.broadcast_arrays(marks[outputs.argmax(axis=-1)], marks[y])
    sums = np.split(
        weighted_sums(np.concatenate([called * actual, called, actual], axis=-1), weights), 3
    )
    found = score(_Calls(*(part / sums[-1].sum(axis=0) for part in sums)))
    return mean_of_known(found[classes.scored]) if of_one_class else found


def _accuracy(calls: _Calls) -> np.ndarray:
    return calls.hits.sum(axis=0)


def _balanced_accuracy(calls: _Calls) -> np.ndarray:
    return mean_of_known(_recall(calls))


def _precision(calls: _Calls) -> np.ndarray:
    never_called = np.where(calls.actual > 0, 0.0, np.nan)
    return np.where(calls.called > 0, calls.hits / calls.called, never_called)


def _recall(calls: _Calls) -> np.ndarray:
    return calls.hits / calls.actual


def _specificity(calls: _Calls) -> np.ndarray:
    return 1 - (calls.called - calls.hits) / np.where(calls.actual < 1, 1 - calls.actual, np.nan)


def _f1(calls: _Calls) -> np.ndarray:
    return 2 * calls.hits / (calls.called + calls.actual)


def _mcc(calls: _Calls) -> np.ndarray:
    hits, called, actual = calls
    spread = np.sqrt((1 - (called**2).sum(axis=0)) * (1 - (actual**2).sum(axis=0)))
    return np.where(spread > 0, (hits - called * actual).sum(axis=0) / spread, 0.0)


def _from_chances(
    score: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
    classes: Classes,
    y: np.ndarray,
    outputs: np.ndarray,
    weights: np.ndarray,
) -> np.ndarray:
    found = [score(y == k, outputs[..., k], weights) for k in classes.scored]
    return mean_of_known(np.array(found))


def _weight_above(scores: np.ndarray, weights: np.ndarray, *counts: np.ndarray) -> list[np.ndarray]:
    """Return the weight of the samples with the highest scores, for each of `counts` of them."""

    def along(values: np.ndarray, places: np.ndarray) -> np.ndarray:
        if places.ndim == 1:  # Much quicker, for one set of predictions.
            return values[..., places]
        leading = np.broadcast_shapes(values.shape[:-1], places.shape[:-1])
        return np.take_along_axis(np.broadcast_to(values, (*leading, values.shape[-1])), places, -1)

    sums = along(weights, np.argsort(-scores, axis=-1)).cumsum(axis=-1)
    sums = np.concatenate([np.zeros((*sums.shape[:-1], 1)), sums], axis=-1)
    return [along(sums, count) for count in counts]


def _count_above(
    scores: np.ndarray, limits: np.ndarray, side: Literal["left", "right"]
) -> np.ndarray:
    """Count the scores above each limit; from the "right", those at it too."""
    ordered, found = np.sort(-scores, axis=-1), np.empty(limits.shape, int)
    for at in np.ndindex(limits.shape[:-1]):
        found[at] = ordered[at].searchsorted(-limits[at], side)
    return found


def area_under_roc(is_case: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    cases, others, of_others = scores[..., is_case], scores[..., ~is_case], weights[..., ~is_case]
    counts = _count_above(others, cases, "left"), _count_above(others, cases, "right")
    beaten_by = sum(_weight_above(others, of_others, *counts)) / 2  # A tie counts half.
    return 1 - weighted_mean(np.asarray(beaten_by), weights[..., is_case]) / of_others.sum(axis=-1)


def _average_precision(is_case: np.ndarray, scores: np.ndarray, weights: np.ndarray) -> np.ndarray:
    cases = scores[..., is_case]
    (right,), (wrong,) = (
        _weight_above(
            scores[..., own], weights[..., own], _count_above(scores[..., own], cases, "right")
        )
        for own in (is_case, ~is_case)
    )
    return weighted_mean(right / np.maximum(right + wrong, 1e-300), weights[..., is_case])


def _slope(is_case: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """Return the slope of a logistic regression of the outcome on the predicted log odds.

    Given many resamples' weights, it fits their mean and takes one Newton step for each. That is
    exact to first order, which is enough for a standard error.
    """
    odds = logit(np.clip(chances, _LEAST_CHANCE, 1 - _LEAST_CHANCE))
    odds = odds - odds[..., :1]  # Exact zeros for a constant, whose slope is then 0.
    odds -= odds.mean(axis=-1, keepdims=True)

    def newton_step(line: np.ndarray, weights: np.ndarray) -> np.ndarray:
        fitted = expit(line[0][..., None] + line[1][..., None] * odds)
        miss, spread = is_case - fitted, fitted * (1 - fitted)
        terms = np.stack([miss, miss * odds, spread, spread * odds, spread * odds**2], axis=-1)
        by_level, by_slope, a, b, c = weighted_sums(terms, weights)
        a, c = a + _FAINT_RIDGE, c + _FAINT_RIDGE
        return np.array([c * by_level - b * by_slope, a * by_slope - b * by_level]) / (a * c - b**2)

    line = np.zeros((2, *odds.shape[:-1]))
    usual = weights.reshape(-1, len(is_case)).mean(axis=0)
    for _ in range(_MOST_NEWTON_STEPS):
        step = newton_step(line, usual) * (np.abs(line[1]) < _STEEPEST)
        line += step
        if not np.abs(step).max() > 1e-4:
            break
    defined = (weights @ is_case > 0) & (weights @ ~is_case > 0) & (np.abs(line[1]) < _STEEPEST)
    return np.where(defined, line[1] + newton_step(line, weights)[1], np.nan)


def _observed_expected(is_case: np.ndarray, chances: np.ndarray, weights: np.ndarray) -> np.ndarray:
    expected = weighted_mean(chances, weights)
    return weighted_mean(is_case, weights) / np.where(expected > 0, expected, np.nan)


def _of_calls(name: str, title: str, score: Callable[[_Calls], np.ndarray], **more: Any) -> Metric:
    compute = partial(_from_calls, score, more.get("of_one_class", False))
    return Metric(name, title, compute, judges="calls", **more)


def _of_chances(
    name: str, title: str, score: Callable[..., np.ndarray], judges: str = "order", **more: Any
) -> Metric:
    compute = partial(_from_chances, score)
    return Metric(name, title, compute, judges=judges, of_one_class=True, **more)


CLASS_METRICS = by_metric_name(
    _of_calls("accuracy", "accuracy", _accuracy),
    _of_calls("balanced_accuracy", "balanced accuracy", _balanced_accuracy, printed=False),
    _of_calls("precision", "precision", _precision, of_one_class=True, printed=False),
    _of_calls("recall", "recall", _recall, of_one_class=True, printed=False),
    _of_calls("specificity", "specificity", _specificity, of_one_class=True, printed=False),
    _of_calls("f1", "F1", _f1, of_one_class=True),
    _of_chances("auc", "AUC", area_under_roc),
    _of_chances("average_precision", "average precision", _average_precision),
    _of_calls("mcc", "MCC", _mcc, printed=False),
    Metric("brier", "Brier score", _brier, lower_is_better=True, digits=".3f", of_one_class=True),
    _of_chances("calibration_slope", "calibration slope", _slope, printed=False, ideal=1.0),
    _of_chances(
        "observed_expected",
        "observed over expected",
        _observed_expected,
        judges="values",
        printed=False,
        ideal=1.0,
    ),
)
