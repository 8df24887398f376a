"""The compiled forest as a member's learner."""

from __future__ import annotations

import math
import numbers
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from ..data import InputError, number_within, whole_number
from ..forest import (
    Forest,
    ForestSettings,
    Paths,
    Trees,
    grow_forest,
    renumber_features,
    sum_trees,
)
from ._members import Fit, Repredict, Training


@dataclass(frozen=True, eq=False)
class ForestPredictor:
    trees: Trees

    def predict(self, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        return sum_trees(self.trees, values, rows, n_jobs) / len(self.trees.roots)

    def repredictor(self, values: np.ndarray) -> Repredict:
        """For one column, walk a row again only down the trees where it met that column."""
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
            return (before[rows % len(values)] + change) / len(self.trees.roots)

        return repredict

    def on_own_columns(self, columns: np.ndarray) -> ForestPredictor:
        """Return the predictor for a table that has only `columns`."""
        return ForestPredictor(renumber_features(self.trees, columns))


@dataclass(frozen=True)
class ForestLearner:
    """A forest's settings, in scikit-learn's words."""

    n_estimators: int
    max_features: Any
    min_samples_split: int = 2
    min_samples_leaf: int = 1
    max_depth: int | None = None
    max_samples: float | None = 1.0  # None for no bootstrap
    balanced: bool = False
    min_weight_fraction_leaf: float = 0.0
    redraw: bool = True  # R's randomForest ends a branch where the drawn features are constant
    n_jobs: int | None = 1
    verbose: bool | None = False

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
            min_leaf_share=number_within(
                self.min_weight_fraction_leaf, "min_weight_fraction_leaf", 0, 0.5
            ),
            redraw=self.redraw,
        )
        return grow_forest(
            training.ranked(self.n_jobs),
            training.outcomes,
            rows,
            columns,
            settings,
            seed,
            weights=weights,
            groups=training.groups,
            only_for=only_for,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )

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
        return Fit(
            ForestPredictor(forest.trees),
            partial(forest.out_of_bag, n_jobs=self.n_jobs) if held_out else None,
        )


def _features_per_cut(setting: Any, n_features: int) -> int:
    if setting is None:
        return n_features
    if setting in ("sqrt", "log2"):
        return max(1, int((math.sqrt if setting == "sqrt" else math.log2)(n_features)))
    if isinstance(setting, numbers.Real) and 0 < float(setting) < math.inf:
        if not isinstance(setting, numbers.Integral) and setting <= 1:
            return max(1, int(float(setting) * n_features + 1e-9))
        if float(setting).is_integer():
            return min(int(float(setting)), n_features)
    raise InputError(
        "max_features must be a number of features, a share of them up to 1.0, 'sqrt', 'log2' or "
        f"None; got {setting!r}."
    )
