"""Scores for many sets of predictions, or many weightings of the samples, at once.

`outputs` is (..., samples, outputs): one column of predictions, or the classes' probabilities.
`weights` is (..., samples). The leading axes broadcast. A score that is undefined is NaN.
"""

from __future__ import annotations

import numpy as np

REGRESSION_METRICS = ("mse", "mae", "r")
CLASS_METRICS = (
    "accuracy",
    "precision",
    "recall",
    "f1",
    "auc",
    "average_precision",
    "mcc",
    "brier",
)
LOWER_IS_BETTER = ("mse", "mae", "brier")


def score(
    metric: str,
    y: np.ndarray,
    outputs: np.ndarray,
    weights: np.ndarray | None = None,
    positive: int | None = None,
) -> np.ndarray:
    """Return a metric; those of one class are for `positive`, or else a mean over the classes."""
    weights = np.ones(len(y)) if weights is None else weights
    with np.errstate(invalid="ignore", divide="ignore"):
        if metric in REGRESSION_METRICS:
            return _regression_score(metric, y, outputs[..., 0], weights)
        return _class_score(metric, y, outputs, weights, positive)


def _mean(values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return (values * weights).sum(axis=-1) / weights.sum(axis=-1)


def _regression_score(
    metric: str, y: np.ndarray, predicted: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    if metric != "r":
        return _mean(np.abs(predicted - y) ** (2 if metric == "mse" else 1), weights)
    a, b = (v - v[..., :1] - _mean(v - v[..., :1], weights)[..., None] for v in (y, predicted))
    return _mean(a * b, weights) / np.sqrt(_mean(a * a, weights) * _mean(b * b, weights))


def _class_score(
    metric: str, y: np.ndarray, outputs: np.ndarray, weights: np.ndarray, positive: int | None
) -> np.ndarray:
    every = np.arange(outputs.shape[-1])
    scored = every if positive is None else [positive]
    if metric == "brier":
        return sum(_mean((outputs[..., k] - (y == k)) ** 2, weights) for k in scored) + np.zeros(())
    if metric in ("auc", "average_precision"):
        found = [_ranking_score(metric, y == k, outputs[..., k], weights) for k in scored]
        return _mean_of_known(np.array(found))
    predicted = outputs.argmax(axis=-1)
    hits, called, actual = (
        np.array([_mean(chosen(k), weights + np.zeros(predicted.shape)) for k in every])
        for chosen in (lambda k: (y == k) & (predicted == k), predicted.__eq__, y.__eq__)
    )
    if metric == "accuracy":
        return hits.sum(axis=0)
    if metric == "mcc":
        spread = np.sqrt((1 - (called**2).sum(axis=0)) * (1 - (actual**2).sum(axis=0)))
        return np.where(spread > 0, (hits - called * actual).sum(axis=0) / spread, 0.0)
    base = {"precision": called, "recall": actual, "f1": (called + actual) / 2}[metric]
    per_class = np.where(called + actual > 0, np.where(base > 0, hits / base, 0.0), np.nan)
    return _mean_of_known(per_class[scored])


def _mean_of_known(values: np.ndarray) -> np.ndarray:
    return np.nansum(values, axis=0) / (~np.isnan(values)).sum(axis=0)


def _ranking_score(
    metric: str, is_case: np.ndarray, scores: np.ndarray, weights: np.ndarray
) -> np.ndarray:
    order = np.argsort(-scores, axis=-1)
    ranked = np.take_along_axis(scores, order, axis=-1)
    # Tied scores are passed together: each place is judged at the end of its run.
    ends_run = np.diff(ranked, axis=-1, append=-np.inf) != 0
    last = np.where(ends_run, np.arange(len(is_case)), len(is_case))
    last = np.minimum.accumulate(last[..., ::-1], axis=-1)[..., ::-1]
    order, last, weights = np.broadcast_arrays(order, last, weights)
    weights = np.take_along_axis(weights, order, axis=-1)
    cases, others = weights * is_case[order], weights * ~is_case[order]
    cases_above, others_above = (
        np.take_along_axis(part.cumsum(axis=-1), last, axis=-1) for part in (cases, others)
    )
    if metric == "average_precision":
        return _mean(np.nan_to_num(cases_above / (cases_above + others_above)), cases)
    wins = _mean(cases_above, others) / cases.sum(axis=-1)
    losses = _mean(others_above, cases) / others.sum(axis=-1)
    return (1 + wins - losses) / 2
