"""Cross-validating the regression, so that the errors it claims are those of new samples."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ._held_out import JOINT, HeldOut
from ._measured import NOT_OFFERED
from ._regression import PatternWeights, ViewRegression, fit_regression


class Trials(NamedTuple):
    """Predictions by members and weights that did not see the sample.

    Each sample is tried with all its views, in order, and then with each of them alone.
    """

    rows: np.ndarray  # (trials,) among the judged samples
    views: np.ndarray  # (trials,) the one view that was offered, or JOINT for all
    outputs: np.ndarray
    blending: PatternWeights
    targets: np.ndarray
    # The first trials have half of the weight, and all add up to the number of independent samples.
    # No weight depends on the sample's views, which may go with its outcome.
    weights: np.ndarray


def cross_validate(held_out: HeldOut, whole: ViewRegression, folds: np.ndarray) -> Trials:
    """Fit the regression again without each fold. With only one, the `whole` fit must serve."""
    has, choices = held_out.measured > 0, held_out.choices
    (n, n_views), (alone_views, alone_rows) = has.shape, np.nonzero(has.T)
    rows, views = np.r_[np.arange(n), alone_rows], np.r_[np.full(n, JOINT), alone_views]
    offered = (views[:, None] == JOINT) | (views[:, None] == np.arange(n_views))
    measured = np.where(offered, held_out.measured[rows], NOT_OFFERED)
    choice = np.r_[choices.alone, choices.every][views]

    places, parts = [], []
    for fold in np.unique(folds):
        rest = held_out.take(folds != fold)
        regression = fit_regression(rest, whole.gap_noise) if folds.any() else whole
        places.append(own := np.flatnonzero(folds[rows] == fold))
        members = held_out.outputs[:, rows[own]]
        members[held_out.owners == JOINT] = held_out.by_choice[:, choice[own], rows[own]]
        blending = regression.blending(measured[own])
        parts.append((blending.outputs(members), *blending))
    order = np.argsort(np.concatenate(places))
    outputs, *fields = (np.concatenate(field)[order] for field in zip(*parts, strict=True))

    weights = held_out.weights[rows] / np.where(views == JOINT, 1, max(has.sum() / n, 1))
    weights *= held_out.count() / weights.sum()
    return Trials(rows, views, outputs, PatternWeights(*fields), held_out.targets[rows], weights)
