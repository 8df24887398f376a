"""AutoStack for classes and for survival."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
from scipy.special import softmax

from .._tasks import Seed, draw_seed
from ..blending import Calibration, Probabilities, RelativeRisk, Trials
from ..data import Views
from ..learners import ForestLearner, Training
from ..models import BlendedSurvival, Candidate, Classifier, WithRiskGroups, for_trend
from ._base import N_TREES, AutoStack
from ._members import MemberFitter, Recipe
from ._regressor import AutoStackRegressor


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

    _recipe = Recipe(0.45, 0.3, 0.25, ForestLearner(N_TREES, "sqrt"))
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

    _recipe = Recipe(0.3, 0.5, 0.2, ForestLearner(N_TREES, "auto", min_events_leaf=3))

    def _calibration(self, trials: Trials, y: np.ndarray) -> Calibration:
        return RelativeRisk.of(trials, y)

    def _fit(self, fitter: MemberFitter, rng: np.random.Generator) -> Trials:
        def fit_trend(training: Training) -> list[Candidate]:
            recipe = fitter.recipe._replace(forest=for_trend(fitter.recipe.forest))
            return replace(fitter, training=training, recipe=recipe, is_brief=True).fit({}, rng)

        trials = super()._fit(fitter, rng)
        self._fit_curves(fitter.training, fitter.weights, trials, fit_trend, draw_seed(rng))
        return trials


AUTOSTACKS = {
    one.outcome_kind.task: one
    for one in (AutoStackRegressor, AutoStackClassifier, AutoStackSurvival)
}
