"""The compiled forest as a member's learner."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import expit

from .._errors import InputError, Option, Phrase, number_within, whole_number
from ..forest import (
    NOTHING_SKIPPED,
    Forest,
    ForestSettings,
    Paths,
    Skipped,
    Trees,
    grow_forest,
    renumber_features,
    sum_changes,
    sum_contributions,
    sum_trees,
)
from ..outcomes import Targets
from ._protocol import Fit, Learner, Predictor, Repredict
from ._training import Training

# A leaf without events has a rate of 0, whose log would outweigh everything else.
_LEAST_RATE = 0.02


@dataclass(frozen=True, eq=False)
class ForestPredictor:
    trees: Trees
    is_rate: bool = False  # whether the output is the log of the trees' mean
    is_logit: bool = False  # whether their mean is the log-odds of the output

    def outputs(self, means: np.ndarray) -> np.ndarray:
        if self.is_logit:
            return expit(means)
        return np.log(np.maximum(means, _LEAST_RATE)) if self.is_rate else means

    def predict(self, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        return self.outputs(sum_trees(self.trees, values, rows, n_jobs) / len(self.trees.roots))

    def contributions(
        self, values: np.ndarray, rows: np.ndarray, contrasts: np.ndarray, n_jobs: int | None = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return a baseline, (outputs,), and TreeSHAP values, (rows, table columns).

        The values add up to `predict` less the baseline, times `contrasts`, (rows, outputs). A gap
        that goes down both branches contributes nothing.
        """
        if not len(self.trees.right_shares):
            raise InputError(
                "This model was saved by release 0.1.0, whose trees lack the training shares that "
                "an explanation needs. Fit it again to explain it."
            )
        n_trees = len(self.trees.roots)
        if self.is_rate or self.is_logit:
            # The secant from the baseline to the prediction keeps the sum exact. Where the two all
            # but meet, rounding would decide it, so it is taken over a short step.
            start = sum_contributions(self.trees, values, rows[:1], contrasts[:1])[0] / n_trees
            rise = sum_trees(self.trees, values, rows, n_jobs) / n_trees - start
            rise[np.abs(rise) < 1e-9] = 1e-9
            contrasts = contrasts * (self.outputs(start + rise) - self.outputs(start)) / rise
        baseline, parts = sum_contributions(self.trees, values, rows, contrasts, n_jobs)
        parts /= n_trees
        return self.outputs(baseline / n_trees), parts

    def repredictor(self, values: np.ndarray) -> Repredict:
        """For one column, walk a row again only below the cuts on that column."""
        before, paths = (
            sum_trees(self.trees, values, np.arange(len(values))),
            Paths(self.trees, values),
        )

        def repredict(
            columns: np.ndarray, copies: np.ndarray, rows: np.ndarray
        ) -> np.ndarray | None:
            if len(columns) > 1:
                return self.predict(copies, rows)
            if (change := paths.change(columns[0], copies, rows)) is None:
                return None
            return self.outputs((before[rows % len(values)] + change) / len(self.trees.roots))

        return repredict

    def on_own_columns(self, columns: np.ndarray) -> ForestPredictor:
        """Return the predictor for a table that has only `columns`."""
        return replace(self, trees=renumber_features(self.trees, columns))


@dataclass(frozen=True)
class ForestLearner(Learner):
    """A forest's settings, in scikit-learn's words."""

    n_estimators: int
    max_features: Any
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    max_depth: int | None = None
    max_samples: float | None = 1.0  # None for no bootstrap
    balanced: bool = False
    min_weight_fraction_leaf: float = 0.0
    min_events_leaf: float = 0.0  # expected events, where the targets are rates
    redraw: bool = True  # R's randomForest ends a branch where the drawn features are constant
    n_jobs: int | None = 1
    verbose: bool | None = False
    # (table columns,) how often each is drawn at a cut, relative to the others; 0 for never
    feature_weights: np.ndarray | None = None

    def _leaf_share(self, targets: Targets, rows: np.ndarray) -> float:
        share = number_within(self.min_weight_fraction_leaf, "min_weight_fraction_leaf", 0, 0.5)
        if targets.weights is None:
            return share
        least = number_within(self.min_events_leaf, "min_events_leaf", 0, 1e9)
        # However few the events, a tree may still make a cut or two.
        return max(share, min(least / targets.weights[rows].sum(), 0.25))

    def grow(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        weights: np.ndarray | None = None,
        only_for: np.ndarray | None = None,
    ) -> Forest:
        settings = ForestSettings(
            n_trees=whole_number(self.n_estimators, "n_estimators"),
            max_features=_features_per_cut(self.max_features, len(columns)),
            min_split=whole_number(self.min_samples_split, "min_samples_split", 2),
            min_leaf=whole_number(self.min_samples_leaf, "min_samples_leaf"),
            max_depth=None if self.max_depth is None else whole_number(self.max_depth, "max_depth"),
            draw_share=self.max_samples,
            balanced=self.balanced,
            min_leaf_share=self._leaf_share(training.targets, rows),
            redraw=self.redraw,
        )
        targets = training.targets
        if targets.weights is not None:
            weights = targets.weights * (1.0 if weights is None else weights)
        return grow_forest(
            training.ranked,
            targets.values,
            rows,
            columns,
            settings,
            seed,
            weights=weights,
            groups=training.groups,
            views=list(training.schema.views.values()),
            feature_weights=self.feature_weights,
            only_for=only_for,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )

    def train(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        weights: np.ndarray | None = None,
    ) -> Predictor:
        return self.fit(training, rows, columns, seed, weights=weights).predictor

    def fit_and_predict(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        wanted: np.ndarray,
    ) -> np.ndarray:
        trees = self.grow(training, rows, columns, seed, only_for=wanted).trees
        predictor = ForestPredictor(trees, training.targets.is_rate)
        return predictor.predict(training.table.values, wanted)

    def fit(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        *,
        weights: np.ndarray | None = None,
        held_out: bool = False,
    ) -> Fit:
        forest = self.grow(training, rows, columns, seed, weights)
        predictor = ForestPredictor(forest.trees, training.targets.is_rate)
        if not held_out:
            return Fit(predictor)
        means = forest.out_of_bag(training.table.values, rows, np.arange(len(rows)), self.n_jobs)
        return Fit(predictor, predictor.outputs(means))

    def cross_validate(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        weights: np.ndarray | None,
        shown: np.ndarray,
    ) -> Fit:
        return out_of_bag(self.grow(training, rows, columns, seed, weights), training, rows, shown)


def out_of_bag(forest: Forest, training: Training, rows: np.ndarray, shown: np.ndarray) -> Fit:
    """Return a forest that was grown on `rows` as `cross_validate` does."""
    judged, trees = training.is_judged[rows], with_absence_unknown(forest.trees, training, rows)
    skipped = Skipped(forest.drawn, forest.units[judged])
    predictor = ForestPredictor(trees, training.targets.is_rate)
    means = outputs_with_views_hidden(trees, training, rows[judged], shown, skipped)
    return Fit(predictor, predictor.outputs(means))


def outputs_with_views_hidden(
    trees: Trees,
    training: Training,
    rows: np.ndarray,
    shown: np.ndarray,
    skipped: Skipped = NOTHING_SKIPPED,
) -> np.ndarray:
    """Return (choices, rows, outputs): the mean over the trees that are not `skipped`.

    All start from the mean of every tree's root. The roots of the trees that did not draw a sample
    lean away from its outcome, which without a signal would look like a strong inverse one.
    """
    table, counts = training.table, np.full(len(rows), len(trees.roots))
    if len(skipped.units):
        counts -= skipped.by_tree.sum(axis=0)[skipped.units]
    roots, changes = sum_changes(
        trees, table.values, rows, training.view_of, table.present, shown, skipped, training.n_jobs
    )
    return roots / len(trees.roots) + changes / np.maximum(counts, 1)[:, None]


def with_absence_unknown(trees: Trees, training: Training, rows: np.ndarray) -> Trees:
    """Send a row that lacks a whole view down both branches: a blend reads the absence itself."""
    limited, limits = np.full(len(training.view_of), -1, np.int32), trees.gap_limits.tolist()
    limited[: len(trees.limited_view)] = trees.limited_view
    for view, columns in enumerate(training.schema.views.values()):
        if not training.table.present[rows, view].all() and (limited[columns] < 0).all():
            limited[columns] = len(limits)
            limits.append(len(columns) - 1)
    if not limits:
        return trees
    return trees._replace(limited_view=limited, gap_limits=np.array(limits, np.int64))


def _features_per_cut(setting: Any, n_features: int) -> int:
    if setting is None:
        return n_features
    if setting == "auto":
        return max(1, round(min(n_features / 3, 3 * math.sqrt(n_features))))
    if setting in ("sqrt", "log2"):
        return max(1, int((math.sqrt if setting == "sqrt" else math.log2)(n_features)))
    if isinstance(setting, numbers.Real) and 0 < float(setting) < math.inf:
        if not isinstance(setting, numbers.Integral) and setting <= 1:
            return max(1, int(float(setting) * n_features + 1e-9))
        if float(setting).is_integer():
            return min(int(float(setting)), n_features)
    raise InputError(
        Option("max_features"),
        " must be a number of features, a share of them up to 1.0, 'sqrt', 'log2' or ",
        Phrase("None", "NULL"),
        f"; got {setting!r}.",
    )
