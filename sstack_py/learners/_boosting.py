"""Stochastic gradient boosting (Friedman 2002), on the forest's own trees."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from .._tasks import draw_seed, generator, run_tasks
from ..forest import ForestSettings, Trees, grow_forest, join_trees, sum_trees
from ._forest import ForestPredictor, outputs_with_views_hidden, with_absence_unknown
from ._protocol import Fit, Learner, Predictor
from ._training import Training

_LEARNING_RATE, _DEPTH, _LEAF = 0.1, 6, 20
# Each tree sees half of the samples, or so many that more would only cost time.
_MOST_SAMPLES_PER_TREE = 4000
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
        tasks = [(rows[~inside], rows[inside], draw_seed(rng)) for inside in folds]
        shared = (training, columns, weights)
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
    columns: np.ndarray,
    weights: np.ndarray,
    rows: np.ndarray,
    judges: np.ndarray,
    seed: int,
) -> Trees:
    """Return trees whose mean is the model, grown on `rows` for as long as `judges` gain."""
    rng, both, outcome = generator(seed), np.r_[rows, judges], training.outcome
    n_tried = math.ceil(min(len(columns) / 2, 3 * math.sqrt(len(columns))))
    settings = ForestSettings(1, n_tried, min_leaf=_LEAF, max_depth=_DEPTH, draw_share=None)
    start = np.zeros((len(rows), outcome.n_outputs))
    start = np.average(training.pseudo_outcomes(rows, start, weights), 0, weights[rows])
    outputs, residuals = (
        np.tile(start, (len(training.y), 1)),
        np.zeros((len(training.y), len(start))),
    )
    grown, gains = list[Trees](), [0.0]
    while len(grown) < _MOST_ROUNDS and len(grown) - np.argmax(gains) < _PATIENCE:
        for part in (rows, judges):
            residuals[part] = training.pseudo_outcomes(part, outputs[part], weights) - outputs[part]
        drawn = np.sort(rng.choice(rows, min(len(rows) // 2, _MOST_SAMPLES_PER_TREE), False))
        tree = grow_forest(
            training.ranked,
            residuals,
            drawn,
            columns,
            settings,
            draw_seed(rng),
            weights=weights if np.ptp(weights) else None,
            views=[],
        ).trees
        tree.leaves[:] *= _LEARNING_RATE
        steps = sum_trees(tree, training.table.values, both)
        outputs[both] += steps
        step = steps[len(rows) :]  # It lowers the judges' squared error by this much:
        gains.append(gains[-1] + weights[judges] @ (step * (2 * residuals[judges] - step)).sum(1))
        grown.append(tree)
    trees = join_trees(grown[: max(int(np.argmax(gains)), 1)])
    return trees._replace(leaves=start + trees.leaves * len(trees.roots))
