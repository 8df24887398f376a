"""The forest as scikit-learn estimators."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from typing import Any, Self

import numpy as np
from sklearn.metrics import r2_score

from .._tasks import Seed, draw_seed, generator
from ..data import InputError, Labelled, Views, class_position, number_within, one_of
from ._base import Classifier, MemberModel, Regressor
from ._forest_learner import ForestLearner, ForestPredictor
from ._members import FittedMember, Training


class _Forest(MemberModel):
    _finds_views = False

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Grow the trees. The bootstrap draws whole `groups`; `sample_weight` weighs its rows."""
        data = self._read(X, y, groups, sample_weight)
        weights = self._row_weights(data)
        rows = np.arange(len(data.y)) if weights is None else np.flatnonzero(weights)
        learner = ForestLearner(
            self.n_estimators,
            self.max_features,
            self.min_samples_split,
            self.min_samples_leaf,
            self.max_depth,
            self._draw_share(data, rows),
            getattr(self, "class_weight", None) == "balanced_subsample",
            self.min_weight_fraction_leaf,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )
        columns, seed = (
            np.arange(len(self.schema_.columns)),
            draw_seed(generator(self.random_state)),
        )
        forest = learner.grow(Training.of(data), rows, columns, seed, weights)
        predictor = ForestPredictor(forest.trees)
        self.feature_importances_ = forest.gains
        if self.oob_score and self.bootstrap:
            held_out = np.empty((len(data.y), self._n_outputs))
            if len(unused := np.setdiff1d(np.arange(len(data.y)), rows, assume_unique=True)):
                held_out[unused] = predictor.predict(data.table.values, unused)
            held_out[rows] = forest.out_of_bag(
                data.table.values, rows, np.arange(len(rows)), self.n_jobs
            )
            self.oob_samples_ = data.table.samples
            self._keep_out_of_bag(held_out, data.y, ~np.isnan(held_out[:, 0]))
        self.members_ = [FittedMember("forest", (), len(rows), predictor)]
        return self

    def _row_weights(self, data: Labelled) -> np.ndarray | None:
        return data.weights

    def _keep_out_of_bag(self, held_out: np.ndarray, y: np.ndarray, known: np.ndarray) -> None:
        raise NotImplementedError

    def _draw_share(self, data: Labelled, rows: np.ndarray) -> float | None:
        size: Any = 1.0 if self.max_samples is None else self.max_samples
        share = number_within(size, "max_samples", 1e-9, 1e9)
        if isinstance(size, numbers.Integral) or share > 1:
            share /= len(rows if data.groups is None else np.unique(data.groups[rows]))
        return share if self.bootstrap else None

    def _combine(
        self, predictions: np.ndarray, available: np.ndarray, present: np.ndarray
    ) -> np.ndarray:
        return predictions[0]


class ForestRegressor(Regressor, _Forest):
    """An exact random forest that takes categories and gaps; the defaults follow R's randomForest.

    Parameters
    ----------
    n_estimators : number of trees
    max_features : features tried at each cut: a number, a share, "sqrt", "log2" or None for all
    min_samples_split : a node with fewer draws is not split, unless it is the root; R's
        `nodesize` plus one
    min_samples_leaf, min_weight_fraction_leaf : a leaf's fewest distinct samples, and its least
        share of the tree's weight
    max_depth : deepest level of cuts, or None
    bootstrap, max_samples : whether each tree draws its samples, and how many (a share or a count)
    oob_score : whether to keep the out-of-bag predictions
    views, groups, random_state, n_jobs, verbose : as for every estimator

    Attributes
    ----------
    oob_prediction_ : (samples,) for `oob_samples_`; NaN where every tree drew the sample
    oob_score_ : their R²
    feature_importances_ : (features,) share of the squared error removed, summing to 1
    """

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        max_features: Any = 1 / 3,
        min_samples_split: int = 6,
        min_samples_leaf: int = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_depth: int | None = None,
        bootstrap: bool = True,
        max_samples: float | None = None,
        oob_score: bool = True,
        views: Views = None,
        groups: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())

    def _keep_out_of_bag(self, held_out: np.ndarray, y: np.ndarray, known: np.ndarray) -> None:
        self.oob_prediction_ = held_out[:, 0]
        self.oob_score_ = r2_score(y[known], held_out[known, 0]) if known.sum() > 1 else np.nan


class ForestClassifier(Classifier, _Forest):
    """The same forest for classes, cut by Gini impurity.

    Parameters are those of `ForestRegressor`, and

    class_weight : None, a dict by class, "balanced", or "balanced_subsample" (within each tree)

    Attributes
    ----------
    oob_decision_function_ : (samples, classes) out-of-bag probabilities for `oob_samples_`
    oob_score_ : their accuracy
    feature_importances_ : (features,) share of the impurity removed, summing to 1
    """

    def __init__(
        self,
        n_estimators: int = 500,
        *,
        max_features: Any = "sqrt",
        min_samples_split: int = 2,
        min_samples_leaf: int = 1,
        min_weight_fraction_leaf: float = 0.0,
        max_depth: int | None = None,
        bootstrap: bool = True,
        max_samples: float | None = None,
        class_weight: Mapping[Any, float] | str | None = None,
        oob_score: bool = True,
        views: Views = None,
        groups: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())

    def _row_weights(self, data: Labelled) -> np.ndarray | None:
        if isinstance(self.class_weight, Mapping):
            by_class = np.ones(len(self.classes_))
            for label, weight in self.class_weight.items():
                by_class[class_position(self.classes_, label, "A key of class_weight")] = weight
            if not (np.isfinite(by_class).all() and by_class.min() >= 0 and by_class.any()):
                raise InputError(f"class_weight must hold weights of 0 or more; got {by_class}.")
        else:
            one_of(self.class_weight, "class_weight", (None, "balanced", "balanced_subsample"))
            if self.class_weight != "balanced":
                return data.weights
            totals = np.bincount(data.y, data.weights)
            by_class = 1 / np.where(totals > 0, totals, 1)
        return by_class[data.y] * (1.0 if data.weights is None else data.weights)

    def _keep_out_of_bag(self, held_out: np.ndarray, y: np.ndarray, known: np.ndarray) -> None:
        self.oob_decision_function_ = held_out
        predicted = held_out[known].argmax(axis=1)
        self.oob_score_ = float(np.mean(y[known] == predicted)) if known.any() else np.nan
