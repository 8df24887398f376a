"""The forest as scikit-learn estimators."""

from __future__ import annotations

import numbers
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, Self

import numpy as np
from sklearn.metrics import r2_score

from .._errors import InputError, number_within, one_of
from .._tasks import Seed, draw_seed, generator
from ..data import Table, Views
from ..learners import ForestLearner, ForestPredictor, Training
from ..outcomes import Labelled
from ._base import MemberModel, Weighing
from ._kinds import Classifier, Regressor
from ._members import FittedMember


class OneForest(MemberModel, can=("weighing",)):
    _finds_views = False

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Grow the trees.

        Parameters
        ----------
        X, y
            The views and the outcome; see the input rules.
        groups : array-like, optional
            Each sample's patient. The bootstrap draws whole groups.
        sample_weight : array-like, optional
            How much each drawn sample counts. It does not drive the draw.

        Returns
        -------
        self
            The fitted model.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> ss.ForestRegressor(20).fit(views, y).n_samples_
        442
        """
        self._fit(self._read(X, y, groups, sample_weight), generator(self.random_state))
        return self

    def _fit(self, data: Labelled, rng: np.random.Generator) -> None:
        weights = self._row_weights(data)
        rows = np.arange(len(data.y)) if weights is None else np.flatnonzero(weights)
        training, columns = Training.of(data, self.n_jobs), np.arange(len(self.schema_.columns))
        forest = self._learner(training, rows).grow(
            training, rows, columns, draw_seed(rng), weights
        )
        predictor, self.feature_importances_ = ForestPredictor(forest.trees), forest.gains
        if self.oob_score and self.bootstrap:
            values, outputs = data.table.values, np.empty((len(data.y), data.outcome.n_outputs))
            unused = np.setdiff1d(np.arange(len(data.y)), rows, assume_unique=True)
            outputs[unused] = predictor.predict(values, unused)
            outputs[rows] = forest.out_of_bag(values, rows, np.arange(len(rows)), self.n_jobs)
            self.oob_samples_ = data.table.samples
            self._keep_out_of_bag(outputs, data.y, ~np.isnan(outputs[:, 0]))
        self.members_ = [FittedMember("forest", (), len(rows), predictor)]

    def _learner(self, training: Training, rows: np.ndarray) -> ForestLearner:
        return ForestLearner(
            self.n_estimators,
            self.max_features,
            self.min_samples_split,
            self.min_samples_leaf,
            self.max_depth,
            self._draw_share(training, rows),
            min_weight_fraction_leaf=self.min_weight_fraction_leaf,
            n_jobs=self.n_jobs,
            verbose=self.verbose,
        )

    def _row_weights(self, data: Labelled) -> np.ndarray | None:
        return data.weights

    def _keep_out_of_bag(self, held_out: np.ndarray, y: np.ndarray, known: np.ndarray) -> None:
        raise NotImplementedError

    def _draw_share(self, training: Training, rows: np.ndarray) -> float | None:
        size: Any = 1.0 if self.max_samples is None else self.max_samples
        share = number_within(size, "max_samples", 1e-9, 1e9)
        if isinstance(size, numbers.Integral) or share > 1:
            share /= len(np.unique(training.units[rows]))
        return share if self.bootstrap else None

    def _combine(
        self, predictions: np.ndarray, available: np.ndarray, present: np.ndarray
    ) -> np.ndarray:
        return predictions[0]

    def weighing(self, table: Table) -> Weighing:
        n, outcome = len(table.values), self.outcome_
        return Weighing(np.ones((n, 1)), np.zeros((n, outcome.n_outputs)), outcome.scale)


class ForestRegressor(Regressor, OneForest):
    """An exact random forest that takes categories and gaps; the defaults follow R's randomForest.

    Parameters
    ----------
    n_estimators : int
        The number of trees.
    max_features : int, float, "sqrt", "log2" or None
        The features tried at each cut: a number, a share, a rule, or None for all.
    min_samples_split : int
        A node with fewer draws is not split, unless it is the root; R's `nodesize` plus one.
    min_samples_leaf : int
        A leaf's fewest distinct samples.
    min_weight_fraction_leaf : float
        A leaf's least share of the tree's weight.
    max_depth : int, optional
        The deepest level of cuts.
    bootstrap : bool
        Whether each tree draws its samples.
    max_samples : int or float, optional
        How many it draws, as a count or a share; by default as many as there are.
    oob_score : bool
        Whether to keep the out-of-bag predictions.
    views, groups, transform, random_state, n_jobs, verbose
        As for `AutoStackRegressor`.

    Attributes
    ----------
    oob_prediction_ : ndarray
        Out-of-bag predictions for `oob_samples_`; NaN where every tree drew the sample.
    oob_score_ : float
        Their R².
    feature_importances_ : ndarray
        Each feature's share of the squared error removed.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> bool(ss.ForestRegressor(100, random_state=0).fit(views, y).oob_score_ > 0.2)
    True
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
        transform: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())

    def _keep_out_of_bag(self, held_out: np.ndarray, y: np.ndarray, known: np.ndarray) -> None:
        self.oob_prediction_ = held_out[:, 0]
        self.oob_score_ = r2_score(y[known], held_out[known, 0]) if known.sum() > 1 else np.nan


class ForestClassifier(Classifier, OneForest):
    """The same forest for classes, cut by Gini impurity.

    Parameters
    ----------
    n_estimators, max_features, min_samples_split, min_samples_leaf, min_weight_fraction_leaf
        As for `ForestRegressor`.
    max_depth, bootstrap, max_samples, oob_score
        As for `ForestRegressor`.
    class_weight : dict, "balanced" or "balanced_subsample", optional
        A weight for each class, or equal totals for all: overall, or within each tree.
    views, groups, transform, random_state, n_jobs, verbose
        As for `AutoStackRegressor`.

    Attributes
    ----------
    oob_decision_function_ : ndarray
        Out-of-bag probabilities, (samples, classes), for `oob_samples_`.
    oob_score_ : float
        Their accuracy.
    feature_importances_ : ndarray
        Each feature's share of the impurity removed.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_breast_cancer()
    >>> ss.ForestClassifier(100, random_state=0).fit(views, y).oob_score_ > 0.9
    True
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
        transform: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())

    def _learner(self, training: Training, rows: np.ndarray) -> ForestLearner:
        balanced = self.class_weight == "balanced_subsample"
        return replace(super()._learner(training, rows), balanced=balanced)

    def _row_weights(self, data: Labelled) -> np.ndarray | None:
        if isinstance(self.class_weight, Mapping):
            by_class = np.ones(len(self.classes_))
            for label, weight in self.class_weight.items():
                by_class[self.outcome_.position(label, "A key of class_weight")] = weight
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
