"""AutoStack's estimators, one for each kind of outcome."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import softmax

from .._errors import number_within
from .._tasks import Seed, draw_seed
from ..blending import Calibration, Intervals, Probabilities, RelativeRisk, Trials
from ..data import Views
from ..learners import ForestLearner, Training
from ..models import BlendedSurvival, Candidate, Classifier, Regressor, WithRiskGroups
from ._base import AutoStack
from ._members import MemberFitter, Recipe

# More trees than this no longer improve the blend.
_N_TREES = 150


class _AutoStackOfRisks(WithRiskGroups, AutoStack):
    def __init__(
        self,
        *,
        estimators: Any = None,
        n_estimators: int | None = None,
        risk_quantiles: Any = None,
        views: Views = None,
        groups: Any = None,
        transform: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())


class AutoStackRegressor(Regressor, AutoStack, can=("intervals",)):
    """The recommended model: any pattern of views at fit and at prediction, and no tuning.

    It fits a forest, two ridge models and, with thousands of samples, boosted trees, on each view
    and on the whole table, and blends them on held-out predictions. For any subset of the views it
    predicts about as well as a model fitted on that subset.

    Parameters
    ----------
    estimators : list or dict, optional
        scikit-learn estimators to add as members on the whole table.
    n_estimators : int, optional
        The trees in each forest; by default 150.
    views : dict, optional
        The views of one table, as `{name: columns}`.
    groups : str, optional
        The name of the column of `X` that holds each sample's patient.
    transform : dict, optional
        For any view, "relative", "clr", "log" or "rank"; each works within one sample.
    random_state : int, optional
        A seed, which gives the same result for any `n_jobs`.
    n_jobs : int, optional
        Threads; all cores by default.
    verbose : bool, optional
        Whether long work shows a progress bar; by default only on a terminal.

    Attributes
    ----------
    weights_ : Series
        The members' weights for a sample that has every view.
    held_out_ : DataFrame
        Each training sample's prediction by members and weights that did not see it. With over
        16,000 samples, it may hold only those of one validation set.
    telling_views_ : list
        The views whose absence predicts the outcome.
    presence_share_ : float
        The share of the outcome's variance that presence alone explains, if not by chance.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> model = ss.AutoStackRegressor(random_state=0).fit(views, y)
    >>> list(model.predict_interval({"clinic": views["clinic"].head()}))
    ['lower', 'upper']
    """

    # A leaf of one sample would hold that patient's outcome.
    _recipe = Recipe(
        0.45, 0.3, 0.25, ForestLearner(_N_TREES, "auto", min_samples_split=6, min_samples_leaf=2)
    )

    def _calibration(self, trials: Trials, y: np.ndarray) -> Calibration:
        return Intervals.of(trials)

    def predict_interval(self, X: Any, coverage: float = 0.9, *, samples: Any = None) -> Any:
        """Return bounds that hold the outcome with a given chance.

        The width comes from held-out errors. It grows when an informative view is absent or partly
        measured, and with the prediction if errors do.
        Coverage is an average over samples with the same views.

        Parameters
        ----------
        X : dict of views, or a table
            The samples.
        coverage : float
            The chance, from 0.001 to 0.999999.
        samples : list, optional
            The ids to predict, in the order wanted.

        Returns
        -------
        DataFrame or ndarray
            The `lower` and `upper` bounds; an array (samples, 2) if `X` is one table.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.AutoStackRegressor(n_estimators=20).fit(views, y)
        >>> model.predict_interval(views, coverage=0.8).shape
        (442, 2)
        """
        coverage = number_within(coverage, "coverage", 0.001, 0.999999)
        table, with_ids = self._read_new(X, samples)
        outputs = self._outputs(table)
        half_widths = self.blend_.half_widths(self._measured(table), outputs, coverage)
        bounds = outputs + np.outer(half_widths, [-1, 1])
        return pd.DataFrame(bounds, table.samples, ["lower", "upper"]) if with_ids else bounds


class AutoStackClassifier(Classifier, _AutoStackOfRisks):
    """AutoStack for two or more classes, with calibrated probabilities for any pattern of views.

    Parameters
    ----------
    risk_quantiles : float or list of floats, optional
        As for `AutoStackSurvival`, if there are two classes.
    estimators, n_estimators, views, groups, transform, random_state, n_jobs, verbose
        As for `AutoStackRegressor`, whose attributes it has too.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_breast_cancer()
    >>> model = ss.AutoStackClassifier(random_state=0).fit(views, y)
    >>> list(model.predict_proba({"mean": views["mean"].head()}))
    ['benign', 'malignant']
    """

    _recipe = Recipe(0.45, 0.3, 0.25, ForestLearner(_N_TREES, "sqrt"))
    _additive_scale = "log-odds"

    def _calibration(self, trials: Trials, y: np.ndarray) -> Calibration:
        return Probabilities.of(trials)

    def _from_additive(self, sums: np.ndarray) -> np.ndarray:
        return softmax(sums, axis=1)


class AutoStackSurvival(BlendedSurvival, _AutoStackOfRisks):
    """AutoStack for the time to an event, with censoring: a risk, and a survival curve.

    `y` is a table with the columns `time` and `event`, or scikit-survival's structured array.
    Each view gets a penalty of its own, so a few clinical features are not drowned by the omics.
    The curves are calibrated for any pattern of views, and may cross.

    Parameters
    ----------
    estimators : list or dict, optional
        scikit-survival estimators to add as members on the whole table.
    risk_quantiles : float or list of floats, optional
        The quantiles of the held-out risks at which `predict_group` cuts; by default thirds.
    n_estimators, views, groups, transform, random_state, n_jobs, verbose
        As for `AutoStackRegressor`, whose attributes it has too.

    Attributes
    ----------
    last_follow_up_ : float
        The longest time in training, past which curves are NaN.
    risk_cutoffs_ : ndarray
        The risks between the groups.
    held_out_groups_ : Series
        The training samples' groups, by their held-out risks.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.make_survival()
    >>> model = ss.AutoStackSurvival(random_state=0).fit(views, y)
    >>> model.predict_survival({"clinic": views["clinic"].head()}, [1, 3, 5]).shape
    (5, 3)
    """

    _recipe = Recipe(0.2, 0.65, 0.15, ForestLearner(_N_TREES, "auto", min_events_leaf=3))

    def _calibration(self, trials: Trials, y: np.ndarray) -> Calibration:
        return RelativeRisk.of(trials, y)

    def _fit(self, fitter: MemberFitter, rng: np.random.Generator) -> Trials:
        def fit_trend(training: Training) -> list[Candidate]:
            recipe = fitter.recipe._replace(forest=fitter.recipe.forest.for_trend(training))
            return replace(fitter, training=training, recipe=recipe, is_brief=True).fit({}, rng)

        trials = super()._fit(fitter, rng)
        self._fit_curves(fitter.training, fitter.weights, trials, fit_trend, draw_seed(rng))
        return trials


AUTOSTACKS = {
    one.outcome_kind.task: one
    for one in (AutoStackRegressor, AutoStackClassifier, AutoStackSurvival)
}
