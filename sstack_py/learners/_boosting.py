"""Stochastic gradient boosting (Friedman 2002)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from .._tasks import draw_seed, generator, run_tasks
from ..forest import Binned, TreeGrower, Trees, join_trees, sum_trees
from ._forest import ForestPredictor, outputs_with_views_hidden, with_absence_unknown
from ._protocol import Fit, Learner, Predictor
from ._training import Training

_LEARNING_RATE, _LEAVES, _LEAF_SAMPLES = 0.05, 24, 10
# Each tree sees this share of the samples, and at most so many features.
_SHARE, _MOST_FEATURES = 0.5, 128
_USUAL_CURVATURE = 0.1  # of a sample's log loss, p(1 - p)
_MOST_ROUNDS, _PATIENCE, _FOLDS = 1000, 20, 3


@dataclass(frozen=True)
class BoostingLearner(Learner):
    """Boosts without each inner fold until that fold stops gaining, and averages the fits."""

    def train(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        weights: np.ndarray | None = None,
    ) -> Predictor:
        every_view = np.ones((1, len(training.schema.views)), bool)
        return self.cross_validate(training, rows, columns, seed, weights, every_view).predictor

    def cross_validate(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        weights: np.ndarray | None,
        shown: np.ndarray,
    ) -> Fit:
        folds, rng = training.inner_folds(rows, _FOLDS, seed), generator(seed)
        weights = training.filled(weights)
        tasks = [(inside, draw_seed(rng)) for inside in folds]
        shared = (training, Binned.of(training.table.values, rows, columns), rows, weights)
        fits = list(run_tasks(_boost, tasks, training.n_jobs, shared=shared, local=True))
        held_out = np.full((len(shown), len(rows), training.outcome.n_outputs), np.nan)
        for inside, trees in zip(folds, fits, strict=True):
            held_out[:, inside] = outputs_with_views_hidden(trees, training, rows[inside], shown)
        # A forest's prediction is the mean over its trees, so each fit's are scaled to count alike.
        n_trees = sum(len(trees.roots) for trees in fits)
        for trees in fits:
            trees.leaves[:] *= n_trees / len(trees.roots) / len(fits)
        trees = with_absence_unknown(join_trees(fits), training, rows)
        predictor = ForestPredictor(trees, is_logit=_has_chances(training))
        return Fit(predictor, predictor.outputs(held_out[:, training.is_judged[rows]]))


def _boost(
    training: Training,
    binned: Binned,
    rows: np.ndarray,
    weights: np.ndarray,
    judges: np.ndarray,
    seed: int,
) -> Trees:
    """Return trees whose mean is the model, grown on `rows` but for the `judges` among them.

    Each tree is a Newton step, on the log-odds of each class or else on the outputs themselves.
    """
    rng, n_outputs, n_columns = generator(seed), training.outcome.n_outputs, len(binned.columns)
    own, learners, judges = weights[rows, None], np.flatnonzero(~judges), np.flatnonzero(judges)
    n_tried, is_logit = min(n_columns, _MOST_FEATURES), _has_chances(training)
    least_weight = _LEAF_SAMPLES * (_USUAL_CURVATURE if is_logit else 1)
    grower = TreeGrower(binned, n_tried, n_outputs, _LEAVES, least_weight)
    targets = training.pseudo_outcomes(rows, np.zeros((len(rows), n_outputs)), weights)
    start = np.average(targets[learners], 0, own[learners, 0])
    start = logit(np.clip(start, 0.5 / len(rows), 1 - 0.5 / len(rows))) if is_logit else start
    outputs, terms = np.tile(start, (len(rows), 1)), np.tile(own, (1, 1 + n_outputs))
    grown, gains = list[Trees](), [0.0]
    while len(grown) < _MOST_ROUNDS and len(grown) - np.argmax(gains) < _PATIENCE:
        if training.outcome.n_steps > 1:
            targets = training.pseudo_outcomes(rows, outputs, weights)
        fitted = expit(outputs) if is_logit else outputs
        if is_logit:  # The classes share a tree, and so one curvature: exactly that of two.
            terms[:, 0] = own[:, 0] * (np.einsum("so,so->s", fitted, 1 - fitted) / 2 + 1e-4)
        terms[:, 1:] = own * (targets - fitted)
        drawn = learners[rng.random(len(learners)) < _SHARE]
        tree = grower.grow(terms, drawn, np.sort(rng.permutation(n_columns)[:n_tried]))
        tree.leaves[:] *= _LEARNING_RATE
        steps = sum_trees(tree, training.table.values, rows)
        outputs += steps
        step, judged = steps[judges], terms[judges]  # To second order, it lowers their loss by:
        gains.append(gains[-1] + np.vdot(step, 2 * judged[:, 1:] - judged[:, :1] * step))
        grown.append(tree)
    trees = join_trees(grown[: max(int(np.argmax(gains)), 1)])
    return trees._replace(leaves=start + trees.leaves * len(trees.roots))


def _has_chances(training: Training) -> bool:
    return training.outcome.scale == "probability"
