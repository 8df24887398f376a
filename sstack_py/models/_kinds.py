"""The base of the estimators for each kind of outcome."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import accuracy_score, r2_score

from .._errors import InputError, Option
from ..data import Table
from ..outcomes import BaselineHazard, Classes, Numbers, Outcome, Survival
from ._base import MemberModel
from ._risk_groups import WithRiskGroups


class Regressor(RegressorMixin, MemberModel):
    outcome_kind = Numbers

    def predict(self, X: Any, *, samples: Any = None) -> Any:
        """Predict the outcome.

        Parameters
        ----------
        X : dict of views, MuData, table or list of databases
            The samples, with any of the views of training.
        samples : list of ids, optional
            The samples to predict, in order. By default all: in the order of the first view that
            has every sample, and otherwise sorted.

        Returns
        -------
        Series or ndarray
            Indexed by sample id; for one table, an array in the order of its rows.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.ForestRegressor(20, random_state=0).fit(views, y)
        >>> model.predict({"serum": views["serum"]}).shape
        (221,)
        """
        return self._labelled(X, samples)

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return R²; for several outcomes, the mean of each one's.

        Parameters
        ----------
        X : dict of views, MuData, table or list of databases
            The samples, with any of the views of training.
        y : Series, table, array or str
            Their outcomes, matched as in `fit`. Samples without one are left out.
        sample_weight : Series or array, optional
            A weight for each sample.

        Returns
        -------
        float

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.ForestRegressor(20, random_state=0).fit(views, y)
        >>> model.score(views, y) > 0.5
        True
        """
        actual, outputs, weights = self._to_score(X, y, sample_weight)
        weights, scores = np.ones(len(actual)) if weights is None else weights, []
        for own, predicted in zip(actual.reshape(outputs.shape).T, outputs.T, strict=True):
            if (known := own == own).sum() > 1:
                scores.append(r2_score(own[known], predicted[known], sample_weight=weights[known]))
        return float(np.mean(scores)) if scores else np.nan


class Classifier(ClassifierMixin, MemberModel, can=("probabilities",)):
    outcome_kind = Classes
    outcome_: Classes

    @property
    def classes_(self) -> np.ndarray:
        """The classes, sorted, as the columns of `predict_proba` list them."""
        return self.outcome_.labels

    def predict_proba(self, X: Any, *, samples: Any = None) -> Any:
        """Predict the probability of each class.

        Parameters
        ----------
        X : dict of views, MuData, table or list of databases
            The samples, with any of the views of training.
        samples : list of ids, optional
            The samples to predict, in order. By default all: in the order of the first view that
            has every sample, and otherwise sorted.

        Returns
        -------
        DataFrame or ndarray
            Samples by `classes_`; an array for one table.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.ForestClassifier(20, random_state=0).fit(views, y > 140)
        >>> model.predict_proba(views).columns.tolist()
        [False, True]
        """
        table, with_ids = self._read_new(X, samples)
        return self._as_probabilities(self._outputs(table), table, with_ids)

    def predict(self, X: Any, *, samples: Any = None) -> Any:
        """Predict the likeliest class.

        Parameters
        ----------
        X : dict of views, MuData, table or list of databases
            The samples, with any of the views of training.
        samples : list of ids, optional
            The samples to predict, in order. By default all: in the order of the first view that
            has every sample, and otherwise sorted.

        Returns
        -------
        Series or ndarray
            Indexed by sample id; for one table, an array in the order of its rows.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.ForestClassifier(20, random_state=0).fit(views, y > 140)
        >>> model.predict(views, samples=y.index[:3]).shape
        (3,)
        """
        return self._as_labels(self.predict_proba(X, samples=samples))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return the accuracy.

        Parameters
        ----------
        X : dict of views, MuData, table or list of databases
            The samples, with any of the views of training.
        y : Series, table, array or str
            Their outcomes, matched as in `fit`. Samples without one are left out.
        sample_weight : Series or array, optional
            A weight for each sample.

        Returns
        -------
        float

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.ForestClassifier(20, random_state=0).fit(views, y > 140)
        >>> model.score(views, y > 140) > 0.8
        True
        """
        actual, outputs, weights = self._to_score(X, y, sample_weight)
        called = self._as_labels(outputs).tolist()
        return float(accuracy_score(actual.tolist(), called, sample_weight=weights))

    def _as_probabilities(self, outputs: np.ndarray, table: Table, with_ids: bool) -> Any:
        return pd.DataFrame(outputs, table.samples, self.classes_) if with_ids else outputs

    def _as_labels(self, probabilities: Any) -> Any:
        likeliest = np.asarray(probabilities).argmax(axis=1)
        if isinstance(probabilities, pd.DataFrame):
            labels = self.outcome_.as_labels(likeliest)
            return pd.Series(labels, probabilities.index, name="prediction")
        return self.classes_[likeliest]


class SurvivalModel(WithRiskGroups, can=("curves",)):
    """`fit` sets `baseline_hazard_`. Hazards are proportional unless `_curves` is overridden."""

    outcome_kind = Survival
    baseline_hazard_: BaselineHazard

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.target_tags.required = True
        return tags

    @property
    def last_follow_up_(self) -> float:
        """The longest time in training, past which no curve is known."""
        return float(self.baseline_hazard_.times[-1])

    def predict(self, X: Any, *, samples: Any = None) -> Any:
        """Predict the log relative risk, which is higher for an earlier event.

        Parameters
        ----------
        X : dict of views, MuData, table or list of databases
            The samples, with any of the views of training.
        samples : list of ids, optional
            The samples to predict, in order. By default all: in the order of the first view that
            has every sample, and otherwise sorted.

        Returns
        -------
        Series or ndarray
            Indexed by sample id; for one table, an array in the order of its rows.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.make_survival()
        >>> model = ss.ForestSurvival(20, random_state=0).fit(views, y)
        >>> model.predict(views).shape
        (300,)
        """
        return self._labelled(X, samples)

    def predict_survival(self, X: Any, times: Any, *, samples: Any = None) -> Any:
        """Predict the chance that the event has not come by each time.

        Parameters
        ----------
        X : dict of views, MuData, table or list of databases
            The samples, with any of the views of training.
        times : number or list of numbers
            In the unit of training. Past `last_follow_up_` nothing is known, which gives NaN.
        samples : list of ids, optional
            The samples to predict, in order. By default all: in the order of the first view that
            has every sample, and otherwise sorted.

        Returns
        -------
        DataFrame or ndarray
            Samples by times; an array for one table.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.make_survival()
        >>> model = ss.ForestSurvival(20, random_state=0).fit(views, y)
        >>> model.predict_survival(views, [1, 5]).shape
        (300, 2)
        """
        asked = pd.to_numeric(np.atleast_1d(times).ravel(), errors="coerce").astype(float)
        if not len(asked) or not (asked >= 0).all():
            raise InputError(Option("times"), f" must be numbers of 0 or more; got {times!r}.")
        table, with_ids = self._read_new(X, samples)
        curves = self._curves(table, self._outputs(table)[:, 0], asked)
        columns = pd.Index(asked, name="time")
        return pd.DataFrame(curves, table.samples, columns) if with_ids else curves

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """Return Harrell's concordance.

        Parameters
        ----------
        X : dict of views, MuData, table or list of databases
            The samples, with any of the views of training.
        y : Series, table, array or str
            Their outcomes, matched as in `fit`. Samples without one are left out.
        sample_weight : Series or array, optional
            A weight for each sample.

        Returns
        -------
        float

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.make_survival()
        >>> model = ss.ForestSurvival(20, random_state=0).fit(views, y)
        >>> model.score(views, y) > 0.6
        True
        """
        return float(self.outcome_.score("concordance", *self._to_score(X, y, sample_weight)))

    def _curves(self, table: Table, risks: np.ndarray, times: np.ndarray) -> np.ndarray:
        """Return (..., samples, times), given the samples' risks, (..., samples)."""
        return self.baseline_hazard_.survival(risks, times)

    def _outputs_to_score(
        self, table: Table, outcome: Outcome, outputs: np.ndarray | None = None
    ) -> np.ndarray:
        assert isinstance(outcome, Survival)
        outputs = self._outputs(table) if outputs is None else outputs
        return np.concatenate([outputs, self._curves(table, outputs[..., 0], outcome.times)], -1)
