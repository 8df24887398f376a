"""Stochastic gradient boosting (Friedman 2002)."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .._tasks import draw_seed, generator, run_tasks
from ..forest import Binned, TreeGrower, Trees, join_trees, sum_trees
from ._forest import ForestPredictor, outputs_with_views_hidden, with_absence_unknown
from ._protocol import Fit, Learner, Predictor
from ._training import Training

_LEARNING_RATE, _LEAVES, _LEAF_SAMPLES = 0.05, 24, 10
# Each tree sees this share of the samples, and at most so many features.
_SHARE, _MOST_FEATURES = 0.5, 128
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
        predictor = ForestPredictor(with_absence_unknown(join_trees(fits), training, rows))
        return Fit(predictor, held_out[:, training.is_judged[rows]])


def _boost(
    training: Training,
    binned: Binned,
    rows: np.ndarray,
    weights: np.ndarray,
    judges: np.ndarray,
    seed: int,
) -> Trees:
    """Return trees whose mean is the model, grown on `rows` but for the `judges` among them."""
    rng, n_outputs, n_columns = generator(seed), training.outcome.n_outputs, len(binned.columns)
    n_tried, own, learners = (
        min(n_columns, _MOST_FEATURES),
        weights[rows, None],
        np.flatnonzero(~judges),
    )
    grower = TreeGrower(binned, n_tried, n_outputs, _LEAVES, _LEAF_SAMPLES)
    targets = training.pseudo_outcomes(rows, np.zeros((len(rows), n_outputs)), weights)
    start = np.average(targets[learners], 0, own[learners, 0])
    outputs, terms = np.tile(start, (len(rows), 1)), np.tile(own, (1, 1 + n_outputs))
    grown, gains, judges = list[Trees](), [0.0], np.flatnonzero(judges)
    while len(grown) < _MOST_ROUNDS and len(grown) - np.argmax(gains) < _PATIENCE:
        if training.outcome.n_steps > 1:
            targets = training.pseudo_outcomes(rows, outputs, weights)
        residuals = targets - outputs
        terms[:, 1:] = own * residuals
        drawn = learners[rng.random(len(learners)) < _SHARE]
        features = np.sort(rng.permutation(n_columns)[:n_tried])
        tree = grower.grow(terms, drawn, features)
        tree.leaves[:] *= _LEARNING_RATE
        steps = sum_trees(tree, training.table.values, rows)
        outputs += steps
        step = steps[judges]  # It lowers the judges' squared error by this much:
        gains.append(gains[-1] + np.vdot(own[judges] * step, 2 * residuals[judges] - step))
        grown.append(tree)
    trees = join_trees(grown[: max(int(np.argmax(gains)), 1)])
    return trees._replace(leaves=start + trees.leaves * len(trees.roots))
