"""AutoStack's estimators, one for each kind of outcome."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from scipy.special import softmax

from .._errors import InputError, number_within
from .._tasks import Seed, draw_seed, generator, one_blas_thread
from ..data import Table, Views
from ..learners import ForestLearner, Training, named_estimators, weighted_sum
from ..models import (
    Classifier,
    FittedMember,
    MemberModel,
    Regressor,
    Summary,
    SurvivalModel,
    Weighing,
    WithRiskGroups,
    presence_note,
    presence_share,
)
from ..outcomes import BaselineHazard
from ._blend import SEVERAL_VIEWS, Blend
from ._calibration import Calibration, Reach, Sharpness, calibrating_lines
from ._held_out import HeldOut, MemberFit, collect
from ._measured import FeatureShares, gap_noise
from ._members import MemberFitter, Recipe
from ._trials import Trial, fit_blend

_FEWEST_SAMPLES, _BLEND_FOLDS = 5, 5
# More trees than this no longer improve the blend.
_N_TREES = 150


class _AutoStack(MemberModel, can=("summary", "weighing")):
    _recipe: ClassVar[Recipe]
    _calibration: ClassVar[type[Calibration]] = Calibration
    _scale: ClassVar[str | None] = None  # on which the members add up, if not the outcome's

    blend_: Blend
    feature_shares_: FeatureShares
    calibrations_: list[Any]  # one for each of the blend's routes

    def __init__(
        self,
        *,
        estimators: Any = None,
        n_estimators: int | None = None,
        views: Views = None,
        groups: Any = None,
        transform: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, groups: Any = None, sample_weight: Any = None) -> Self:
        """Fit each member once, and the blend on their held-out predictions.

        Parameters
        ----------
        X, y
            The views and the outcome; see the input rules.
        groups : array-like, optional
            Each sample's patient. Held-out predictions keep a group whole.
        sample_weight : array-like, optional
            How much each sample counts, in the members, the blend and the errors that it claims.
            Only their ratios matter, and a sample of weight 0 is left out.

        Returns
        -------
        self
            The fitted model.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> ss.AutoStackRegressor(n_estimators=20).fit(views, y).n_samples_
        442
        """
        data, rng = self._read(X, y, groups, sample_weight), generator(self.random_state)
        training, weights = _without_weightless(Training.of(data, self.n_jobs), data.weights)
        if (n := len(training.y)) < _FEWEST_SAMPLES:
            raise InputError(f"AutoStack needs at least {_FEWEST_SAMPLES} samples; got {n}.")
        given = (
            {}
            if self.estimators is None
            else named_estimators(self.estimators, self.outcome_, "estimators")
        )
        with one_blas_thread():
            fitter = MemberFitter(training, weights, self._recipe, self.n_estimators, self.verbose)
            fitter.warn_of_small_views()
            fits, self.feature_shares_ = fitter.fit(given, rng)
            self._fit_blend(training, weights, fits, rng)
        self.presence_share_ = presence_share(training)
        self.members_ = [fit.member for fit in fits]
        return self

    def _fit_blend(
        self,
        training: Training,
        weights: np.ndarray | None,
        fits: list[MemberFit],
        rng: np.random.Generator,
    ) -> None:
        held_out = collect(training, fits, self.feature_shares_.measured(training.table), weights)
        every, n_views = np.arange(len(training.y)), held_out.measured.shape[1]
        shares = self.feature_shares_.shares
        noise = np.array([gap_noise(training.table, view, fits, shares) for view in range(n_views)])
        folds = training.folds(every, _BLEND_FOLDS, draw_seed(rng))
        self.blend_, trials = fit_blend(held_out, noise, folds)
        self.keep_trials(self.blend_, trials, held_out, training.y)

        outputs = self._trial_outputs(trials, len(every))
        outputs = outputs[self.blend_.blending(held_out.measured).routes, every]
        unseen = np.array([*(fit.held_out for fit in fits), outputs])
        self.keep_members([fit.member for fit in fits], unseen, training.y, held_out.sample_weights)
        self.held_out_.index = training.table.samples
        if isinstance(self, WithRiskGroups):
            self._keep_held_out_risks(outputs, training.y, training.table.samples, weights)

    def keep_trials(
        self, blend: Blend, trials: list[Trial], held_out: HeldOut, y: np.ndarray
    ) -> None:
        """Calibrate each route, and describe the views; for `fit` and for migrations."""
        self.calibrations_ = self._calibration.for_routes(trials)
        alone = self._trial_outputs(trials, len(y))[:SEVERAL_VIEWS]
        parts = blend.covariance.explained_together
        columns = {
            "n_samples": np.count_nonzero(held_out.measured, axis=0),
            **self._scores(alone, y, held_out.sample_weights),
            "share": parts / (parts.sum() or 1),
        }
        self.view_table_ = pd.DataFrame(columns, pd.Index(list(self.schema_.views), name="view"))

    def keep_members(
        self, members: list[FittedMember], unseen: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> None:
        """Describe the members, given their held-out outputs and then the stack's."""
        complete = self.blend_.blending(np.ones((1, len(self.schema_.views))))
        columns = {
            "n_samples": [*(member.n_samples for member in members), self.n_samples_],
            "weight": [*complete.weights[0], np.nan],
            **self._scores(unseen, y, weights),
        }
        names = pd.Index([*(member.name for member in members), "stack"], name="member")
        self.member_table_ = pd.DataFrame(columns, names)
        outputs = self.outcome_.member_columns(["prediction"]).get_level_values(-1)
        self.held_out_, self.training_outcomes_ = pd.DataFrame(unseen[-1], columns=outputs), y

    def _scores(self, outputs: np.ndarray, y: np.ndarray, weights: np.ndarray) -> dict[str, Any]:
        outcome, known = self.outcome_.for_scoring(y), ~np.isnan(outputs[:, :, 0])
        found = outcome.score(outcome.loss, y, np.nan_to_num(outputs), known * weights)
        return {f"held_out_{outcome.loss}": found}

    def _trial_outputs(self, trials: list[Trial], n_samples: int) -> np.ndarray:
        """Return (routes, samples, outputs), with NaN where a route had no trial of a sample."""
        outputs = np.full((len(trials), n_samples, self.outcome_.n_outputs), np.nan)
        for own, trial, calibration in zip(outputs, trials, self.calibrations_, strict=True):
            slopes, offsets = calibration.line(trial.variances)
            own[trial.rows] = self.from_additive(slopes[:, None] * trial.outputs + offsets)
        return outputs

    def from_additive(self, sums: np.ndarray) -> np.ndarray:
        """Turn sums on the scale of `weighing` into outputs."""
        return sums

    def _measured(self, table: Table) -> np.ndarray:
        return self.feature_shares_.measured(table)

    def _needed(self, table: Table, measured: np.ndarray) -> np.ndarray:
        return self.blend_.blending(measured).weights != 0

    def _weighing(self, measured: np.ndarray) -> Weighing:
        weights, intercepts, variances, routes = self.blend_.blending(measured)
        slopes, offsets = calibrating_lines(
            self.calibrations_, routes, variances, intercepts.shape[1]
        )
        return Weighing(
            slopes[:, None] * weights,
            slopes[:, None] * intercepts + offsets,
            self._scale or self.outcome_.scale,
        )

    def weighing(self, table: Table) -> Weighing:
        return self._weighing(self._measured(table))

    def _combine(
        self, predictions: np.ndarray, available: np.ndarray, measured: np.ndarray
    ) -> np.ndarray:
        weights, offsets, _ = self._weighing(measured)
        return self.from_additive(offsets + weighted_sum(predictions, weights))

    def member_table(self) -> pd.DataFrame:
        """Return each member's samples, weight when all views are there, and held-out score.

        The score is the MSE, the Brier score or the concordance, over the member's own samples.

        Returns
        -------
        DataFrame
            A row for each member, and `stack` last.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.AutoStackRegressor(n_estimators=20).fit(views, y)
        >>> list(model.member_table())
        ['n_samples', 'weight', 'held_out_mse']
        """
        self._require_fit()
        return self.member_table_.copy()

    def view_table(self) -> pd.DataFrame:
        """Return each view's samples, its held-out score alone, and its share of the prediction.

        The share is of the variance that the views' own predictions explain together. Views that
        echo each other divide their share; `view_value` says what doing without one would cost.

        Returns
        -------
        DataFrame
            A row for each view.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.AutoStackRegressor(n_estimators=20).fit(views, y)
        >>> model.view_table()['n_samples'].tolist()
        [442, 354, 221]
        """
        self._require_fit()
        return self.view_table_.copy()

    @property
    def weights_(self) -> pd.Series:
        return self.member_table_["weight"].iloc[:-1].rename_axis(None)

    def summary(self) -> Summary:
        """Return a readable account of the members, and say if presence predicts the outcome.

        Returns
        -------
        str
            Text that shows as itself at a prompt.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_diabetes()
        >>> model = ss.AutoStackRegressor(n_estimators=20).fit(views, y)
        >>> model.summary().splitlines()[0]
        'AutoStack.'
        """
        self._require_fit()
        return self._summary(
            "AutoStack",
            "Weights are for a sample with every view, and are no measure of a view's relevance. "
            "Scores are held out, over each member's own samples.",
            presence_note(self.presence_share_),
        )


def _without_weightless(
    training: Training, weights: np.ndarray | None
) -> tuple[Training, np.ndarray | None]:
    if weights is None or (weights == weights[0]).all():
        return training, None
    kept = np.flatnonzero(weights)
    groups = None if training.groups is None else training.groups[kept]
    table, y = training.table.take(kept), training.y[kept]
    return replace(training, table=table, y=y, groups=groups), weights[kept] / weights[kept].mean()


class AutoStackRegressor(Regressor, _AutoStack, can=("intervals",)):
    """The recommended model: any pattern of views at fit and at prediction, and no tuning.

    It fits a forest and two ridge models on each view and on the whole table, and blends them on
    held-out predictions. For any subset of the views it predicts about as well as a model fitted
    on that subset.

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
        Each training sample's prediction by members and weights that did not see it.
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
    _calibration = Reach

    def predict_interval(self, X: Any, coverage: float = 0.9, *, samples: Any = None) -> Any:
        """Return bounds that hold the outcome with a given chance.

        The width comes from held-out errors, and grows when an informative view is absent or
        partly measured. Coverage is an average over samples with the same views.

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
        blending = self.blend_.blending(self._measured(table))
        reach = np.array([one.at(coverage) for one in self.calibrations_])[blending.routes]
        bounds = self._outputs(table) + np.outer(np.sqrt(blending.variances) * reach, [-1, 1])
        return pd.DataFrame(bounds, table.samples, ["lower", "upper"]) if with_ids else bounds


class AutoStackClassifier(Classifier, WithRiskGroups, _AutoStack):
    """AutoStack for two or more classes, with calibrated probabilities for any pattern of views.

    Parameters
    ----------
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
    _calibration, _scale = Sharpness, "log-odds"

    def from_additive(self, sums: np.ndarray) -> np.ndarray:
        return softmax(sums, axis=1)


class AutoStackSurvival(SurvivalModel, _AutoStack):
    """AutoStack for the time to an event, with censoring: a risk, and a survival curve.

    `y` is a table with the columns `time` and `event`, or scikit-survival's structured array.
    Each view gets a penalty of its own, so a few clinical features are not drowned by the omics.
    Hazards are taken to be proportional.

    Parameters
    ----------
    estimators : list or dict, optional
        scikit-survival estimators to add as members on the whole table.
    n_estimators, views, groups, transform, random_state, n_jobs, verbose
        As for `AutoStackRegressor`, whose attributes it has too.

    Attributes
    ----------
    last_follow_up_ : float
        The longest time in training, past which curves are NaN.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.make_survival()
    >>> model = ss.AutoStackSurvival(random_state=0).fit(views, y)
    >>> model.predict_survival({"clinic": views["clinic"].head()}, [1, 3, 5]).shape
    (5, 3)
    """

    _recipe = Recipe(0.2, 0.65, 0.15, ForestLearner(_N_TREES, "auto", min_events_leaf=3))

    def keep_members(
        self, members: list[FittedMember], unseen: np.ndarray, y: np.ndarray, weights: np.ndarray
    ) -> None:
        super().keep_members(members, unseen, y, weights)
        self.baseline_hazard_ = BaselineHazard.of(y, unseen[-1, :, 0], weights)


AUTOSTACKS = {
    one.outcome_kind.task: one
    for one in (AutoStackRegressor, AutoStackClassifier, AutoStackSurvival)
}
