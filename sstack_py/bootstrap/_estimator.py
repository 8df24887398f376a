"""Bootstrap stacking as a scikit-learn estimator."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import pandas as pd

from .._errors import InputError, one_of, some, whole_number
from .._tasks import Seed, draw_seed, generator
from ..data import Table, Views, find_patterns
from ..learners import ForestLearner, Learner, SklearnLearner, Training, require_kind, weighted_sum
from ..models import Regressor, Summary, Weighing, availability, horizontal_members
from ._layouts import LAYOUTS, choose_members
from ._moments import HeldOutMoments
from ._resamples import Plan, draw_resamples, require_overlap, run_plans


class BootstrapStackRegressor(Regressor, can=("summary", "weighing")):
    """The method of CRAN's Sstack: forests on the blocks of a staircase, under bootstrap weights.

    A sample that lacks blocks is predicted with weights fitted for the members that it has.

    Parameters
    ----------
    layout : {"horizontal", "vertical", "L"}
        A member for each block, one for each step, or a mix of the two.
    estimator : regressor, optional
        A scikit-learn regressor or pipeline to use in place of the forest.
    resamples : int or list of arrays
        How many bootstrap resamples, or the resamples themselves, each as positions among the
        samples that every member can predict (`overlap_`).
    n_estimators : int
        The number of trees in each forest.
    max_features : int, float, "sqrt", "log2" or None
        The features tried at each cut: a number, a share, or None for all.
    min_samples_split : int
        A node with fewer draws is not split; R's `nodesize` plus one.
    views, groups, transform, random_state, n_jobs, verbose
        As for `AutoStackRegressor`.

    Attributes
    ----------
    weights_, weights_std_ : Series
        The mean weights over resamples, intercept first, and their spread.
    resample_weights_ : DataFrame
        A row for each resample that determined the weights.
    overlap_ : Index
        The samples on which the weights were fitted.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> model = ss.BootstrapStackRegressor(resamples=5, n_estimators=20, random_state=0)
    >>> list(model.fit(views, y).weights_.index)
    ['intercept', 'clinic', 'bmi', 'serum']
    """

    def __init__(
        self,
        layout: str = "horizontal",
        *,
        estimator: Any = None,
        resamples: int | Sequence[Any] = 25,
        n_estimators: int = 100,
        max_features: Any = 1 / 3,
        min_samples_split: int = 6,
        views: Views = None,
        groups: Any = None,
        transform: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit the members, then their weights.

        Parameters
        ----------
        X, y
            The views and the outcome; see the input rules.
        groups : array-like, optional
            Each sample's patient.

        Returns
        -------
        self

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> ss.BootstrapStackRegressor(resamples=3, n_estimators=5).fit(views, y).n_samples_
        442
        """
        one_of(self.layout, "layout", LAYOUTS)
        training = Training.of(self._read(X, y, groups), self.n_jobs)
        rng = generator(self.random_state)
        members = choose_members(training, self.layout, self._learner())
        common = np.flatnonzero(availability(members, training.table.present).all(axis=1))
        require_overlap(members, len(common))
        plan = Plan(members, common, self._resamples(training, common, rng))
        (run,) = run_plans(training, [plan], rng, self.n_jobs, self.verbose)

        self.overlap_ = training.table.samples[common]
        self.held_out_, self.overlap_outcomes_ = run.held_out, training.y[common]
        names = ["intercept", *(member.name for member in members)]
        self.moments_ = HeldOutMoments.of(self.held_out_, self.overlap_outcomes_)
        self.n_overlap_ = len(common)
        self.resample_weights_ = pd.DataFrame(self.moments_.weights(), columns=names)
        self.weights_ = self.resample_weights_.mean().rename("weight")
        self.weights_std_ = self.resample_weights_.std().rename("std")

        # Vertical and L members need several blocks at once, so some samples have none of them.
        spares = [
            spare.fitted(spare.learner.fit(training, spare.rows, spare.columns, draw_seed(rng))[0])
            for spare in horizontal_members(training, self._learner())
            if spare.views not in [member.views for member in members]
        ]
        self.members_ = run.members + spares
        return self

    def _learner(self) -> Learner:
        if self.estimator is None:
            return ForestLearner(
                self.n_estimators, self.max_features, self.min_samples_split, redraw=False
            )
        require_kind(self.estimator, self.outcome_, "estimator")
        return SklearnLearner(self.estimator)

    def _resamples(
        self, training: Training, common: np.ndarray, rng: np.random.Generator
    ) -> list[np.ndarray]:
        if isinstance(self.resamples, numbers.Real | str | None):
            return draw_resamples(training, common, whole_number(self.resamples, "resamples"), rng)
        given = [np.asarray(resample) for resample in self.resamples]
        for resample in given or [np.empty(0)]:
            whole = resample.ndim == 1 and resample.size and resample.dtype.kind in "iu"
            if not whole or resample.min() < 0 or resample.max() >= len(common):
                raise InputError(
                    f"Each of resamples must list positions from 0 to {len(common) - 1} among the "
                    f"samples that every member can predict; got {some(np.unique(resample)[::-1])}."
                )
        return given

    def _available(self, table: Table) -> np.ndarray:
        available, n_stacked = super()._available(table), len(self.weights_) - 1
        available[available[:, :n_stacked].any(axis=1), n_stacked:] = False
        if not (usable := available.any(axis=1)).all():
            raise InputError(
                f"Sample(s) {some(table.samples[~usable])} have only views that no training sample "
                "had, so nothing predicts them. Leave them out."
            )
        return available

    def _combine(
        self, predictions: np.ndarray, available: np.ndarray, measured: np.ndarray
    ) -> np.ndarray:
        weights, offsets, *_ = self._weighing_for(available)
        return offsets + weighted_sum(predictions, weights)

    def weighing(self, table: Table) -> Weighing:
        return self._weighing_for(self._available(table))

    def _weighing_for(self, available: np.ndarray) -> Weighing:
        patterns, which = find_patterns(available)
        weights = np.array([self._weights_for(pattern) for pattern in patterns])[which]
        return Weighing(weights[:, 1:], weights[:, :1], self.outcome_.scale)

    def _weights_for(self, available: np.ndarray) -> np.ndarray:
        weights, stacked = np.zeros(len(available) + 1), available[: len(self.weights_) - 1]
        if stacked.all():
            weights[: len(self.weights_)] = self.weights_.to_numpy()
        elif stacked.any():
            weights[np.r_[True, available]] = self.moments_.weights(stacked).mean(axis=0)
        else:
            weights[1:] = available / available.sum()
        return weights

    def predict_members(self, X: Any) -> pd.DataFrame:
        """Return each member's predictions, with NaN where a sample lacks its views.

        Parameters
        ----------
        X : dict of views, list of databases, or table
            The samples, as for `predict`.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.BootstrapStackRegressor(resamples=3, n_estimators=5).fit(views, y)
        >>> model.predict_members(views).shape
        (442, 3)
        """
        return super().predict_members(X).iloc[:, : len(self.weights_) - 1]

    def member_table(self) -> pd.DataFrame:
        """Return each member's samples, weight, the weight's spread, and its held-out error.

        Returns
        -------
        DataFrame

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.BootstrapStackRegressor(resamples=3, n_estimators=5).fit(views, y)
        >>> model.member_table()["n_samples"].tolist()
        [442, 354, 221]
        """
        self._require_fit()
        errors = self.moments_.mean_squared_errors
        return pd.DataFrame(
            {
                "n_samples": [member.n_samples for member in self.members_[: len(errors)]],
                "weight": self.weights_.to_numpy()[1:],
                "weight_std": self.weights_std_.to_numpy()[1:],
                "held_out_mse": errors,
            },
            self.weights_.index[1:].rename("member"),
        )

    def summary(self) -> Summary:
        """Return a readable account of the members and their weights.

        Returns
        -------
        str

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.BootstrapStackRegressor(resamples=3, n_estimators=5).fit(views, y)
        >>> model.summary().splitlines()[0]
        'Bootstrap stack, horizontal layout.'
        """
        self._require_fit()
        n_used, n_drawn = len(self.resample_weights_), self.moments_.n_resamples
        source = f"the mean over {n_used} of {n_drawn} resamples"
        if 2 * n_used < n_drawn:
            source = "pooled and pulled toward equal, as single resamples did not determine them"
        return self._summary(
            f"Bootstrap stack, {self.layout} layout",
            f"Intercept {self.weights_.iloc[0]:.4g}. The weights come from {self.n_overlap_} "
            f"common samples: {source}.",
        )
