"""The one or two features that bear on a single outcome, as a mutation does on its inhibitor."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
from scipy.special import softmax

from ...learners import Block, RidgePredictor, RidgeTerm, Training

_N_EFFECTS, _FOLDS = 2, 3
# The prior variance of a standardised coefficient.
_EFFECT_VARIANCE = 0.04
_NEGLIGIBLE = 1e-3


def fit_sparse_effects(
    training: Training,
    blocks: Sequence[Block],
    residuals: np.ndarray,
    weights: np.ndarray,
    seed: int,
) -> tuple[RidgePredictor, np.ndarray, np.ndarray]:
    """Return the model, its held-out predictions, and (views, outcomes): what each view explains.

    `residuals` is (samples, outcomes), with NaN for gaps.
    """
    rows, n_outcomes = np.arange(len(residuals)), residuals.shape[1]
    explained, held_out = (
        np.zeros((len(training.schema.views), n_outcomes)),
        np.zeros(residuals.shape),
    )
    if not blocks:
        return RidgePredictor([], np.zeros(n_outcomes)), held_out, explained
    widths, sds = (
        [len(one.variances) for one in blocks],
        np.sqrt(np.concatenate([one.variances for one in blocks])),
    )
    features = np.vstack([block.straight.numbers for block in blocks]) / sds[:, None].astype(
        np.float32
    )
    # Each view is as likely as any other to hold the effect, and as likely as not there is none.
    log_priors = np.repeat(-np.log(widths) - np.log(len(blocks)), widths).astype(np.float32)
    counts = (weights / training.design_effects(rows))[:, None] * (residuals == residuals)
    counts, zeroed = counts.astype(np.float32), np.nan_to_num(residuals).astype(np.float32)

    for inside in training.inner_folds(rows, _FOLDS, seed):
        slopes = _single_effects(features[:, ~inside], zeroed[~inside], counts[~inside], log_priors)
        held_out[inside] = features[:, inside].T @ slopes
    # Outcomes with heavy tails make chance effects look surer than they are.
    trust = np.clip(
        np.vdot(counts * held_out, zeroed) / (np.vdot(counts * held_out, held_out) or 1), 0, 1
    )
    slopes = trust * _single_effects(features, zeroed, counts, log_priors).astype(float)

    terms, ends = [], np.cumsum(widths)[:-1]
    for block, own, points in zip(
        blocks, np.split(slopes, ends), np.split(features, ends), strict=True
    ):
        if len(used := np.flatnonzero(np.abs(own).max(axis=1) > _NEGLIGIBLE)):
            view = training.view_of[block.scaling.design.columns[0]]
            explained[view] = (points[used][:, training.rows_with([view])].T @ own[used]).var(
                axis=0
            )
            scaling = block.scaling.only(used, block.variances[used] ** -0.5)
            terms.append(RidgeTerm(scaling, own[used], None, own[:0]))
    return RidgePredictor(terms, np.zeros(n_outcomes)), trust * held_out, explained


def _single_effects(
    features: np.ndarray, residuals: np.ndarray, counts: np.ndarray, log_priors: np.ndarray
) -> np.ndarray:
    """Return (features, outcomes) slopes: a sum of single effects (Wang et al. 2020).

    Each is the posterior mean if at most one feature has an effect on what the earlier ones leave.
    """
    variances = (counts * residuals**2).sum(axis=0) / np.maximum(counts.sum(axis=0), 1e-9) + 1e-9
    precisions = (features * features) @ counts + 1 / _EFFECT_VARIANCE
    base = log_priors[:, None] - np.log(precisions * _EFFECT_VARIANCE) / 2
    slopes = np.zeros(precisions.shape, np.float32)
    for number in range(_N_EFFECTS):
        left = residuals - features.T @ slopes if number else residuals
        means = features @ (counts * left) / precisions
        log_odds = np.vstack([base + means**2 * precisions / (2 * variances), 0 * variances])
        slopes += softmax(log_odds, axis=0)[:-1] * means
    return slopes
