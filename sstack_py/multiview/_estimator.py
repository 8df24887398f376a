"""Multi-view stacked generalization."""

from __future__ import annotations

import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.exceptions import ConvergenceWarning

from .._errors import InputError, one_of, some, whole_number
from .._tasks import Seed, draw_seed, generator, one_blas_thread, run_tasks
from ..data import Views
from ..learners import (
    ConstantPredictor,
    Predictor,
    SklearnLearner,
    Training,
    groups_argument,
    named_estimators,
    require_kind,
    seeded_clone,
)
from ..models import Classifier, FittedMember, Summary
from ..outcomes import read_known
from ._learner_scores import average_precisions, mcc_matrix
from ._meta import ElasticNetMeta, SklearnMeta, fit_elastic_net, meta_features
from ._paper_learners import (
    CLINICAL_LEARNERS,
    OMICS_LEARNERS,
    PRESETS,
    Preset,
    clinical_learners,
    omics_learners,
)
from ._preparation import PreparedPredictor, prepare_clinical, prepare_omics, prepared_training

_MOST_CLINICAL_FEATURES = 200


@dataclass(frozen=True)
class _ViewPlan:
    """A view's learners, and how the view is prepared for them."""

    view: int
    name: str
    is_clinical: bool
    estimators: dict[str, Any] | None  # None for the paper's
    preset: Preset
    correction: str | None
    class_order: np.ndarray

    @property
    def learner_names(self) -> list[str]:
        paper = CLINICAL_LEARNERS if self.is_clinical else OMICS_LEARNERS
        return [f"{learner}_{self.name}" for learner in self.estimators or paper]

    def fit(self, training: Training, rows: np.ndarray, seed: int) -> list[Predictor]:
        columns, rng = training.schema.views[self.name], generator(seed)
        learners: list[Any] = [SklearnLearner(model) for model in (self.estimators or {}).values()]
        shares = training.targets.values[rows if len(rows) else slice(None)].mean(axis=0)
        uninformed: list[Any] = [ConstantPredictor(shares)] * len(self.learner_names)
        if len(set(training.y[rows])) < 2:
            return uninformed
        if self.is_clinical and learners:
            return [one.fit(training, rows, columns, draw_seed(rng)).predictor for one in learners]
        if self.is_clinical:
            steps = prepare_clinical(training, rows, columns)
        else:
            steps = prepare_omics(
                training, rows, columns, self.preset.least_variance, self.correction
            )
        if not (width := len(steps.design.columns)):
            return uninformed
        prepared = prepared_training(training, rows, steps, self.class_order)
        if self.is_clinical:
            learners = clinical_learners(prepared, training.schema.n_levels[steps.design.columns])
        fits = (
            learner.fit(prepared, np.arange(len(rows)), np.arange(width), draw_seed(rng))
            for learner in learners or omics_learners(prepared, self.preset)
        )
        return [PreparedPredictor(steps, fit.predictor, self.class_order) for fit in fits]


def _fit_view(
    training: Training, folds: np.ndarray, plan: _ViewPlan, fold: int | None, seed: int
) -> list[Any]:
    """Return a view's predictors or, given a fold, their probabilities for it."""
    rows = training.rows_with([plan.view])
    if fold is None:
        return plan.fit(training, rows, seed)
    predictors = plan.fit(training, rows[folds[rows] != fold], seed)
    return [one.predict(training.table.values, rows[folds[rows] == fold]) for one in predictors]


class MultiViewStackClassifier(Classifier, can=("summary",)):
    """Several learners for each view, under a meta learner fitted on their out-of-fold output.

    A clinical view gets histogram boosting. Any other is filtered and Yeo-Johnson transformed,
    and gets the paper's seven learners. An absent view's outputs are filled with their means.
    The paper's class-balanced scores are recalibrated, so that the probabilities are risks.

    Parameters
    ----------
    preset : None, "crc" or "ibd"
        The authors' settings for one of their studies, which suit raw counts only.
    clinical : str or list of str
        The clinical view, or several; "auto" takes the narrow views that have a category.
    learners : dict, optional
        For a view's name, a list or dict of scikit-learn classifiers in place of the paper's.
        They get a clinical view as it is, and any other after its preparation.
    final_estimator : scikit-learn classifier, optional
        In place of the tuned elastic net. Its probabilities are returned as they are.
    correction : None, "fdr" or "bonferroni"
        For the p-values of the ANOVA filter.
    cv : int
        The number of inner folds.
    pos_label : label, optional
        The class of two whose average precision is tuned; by default as in `compare`.
    views, groups, transform, random_state, n_jobs, verbose
        As for `AutoStackRegressor`.

    Attributes
    ----------
    meta_weights_ : Series
        Each learner's weight, divided by the largest in size.
    held_out_ : ndarray of shape (learners, samples, classes)
        Out-of-fold probabilities, NaN without the view.
    mcc_matrix_ : DataFrame
        `agreement` on the out-of-fold predictions.
    pos_label_ : label
        None for more than two classes.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> model = ss.MultiViewStackClassifier(cv=2, random_state=0).fit(views, y > 200)
    >>> model.predict_proba(views).shape
    (442, 2)
    """

    def __init__(
        self,
        preset: str | None = None,
        *,
        clinical: Any = "auto",
        learners: Mapping[str, Any] | None = None,
        final_estimator: Any = None,
        correction: str | None = None,
        cv: int = 5,
        pos_label: Any = None,
        views: Views = None,
        groups: Any = None,
        transform: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit each view's learners, and then the meta learner on their out-of-fold output.

        Parameters
        ----------
        X, y
            The views and the outcome; see the input rules.
        groups : array-like, optional
            Each sample's patient.

        Returns
        -------
        self
            The fitted model.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_breast_cancer()
        >>> X = {"mean": views["mean"][:100]}
        >>> model = ss.MultiViewStackClassifier(cv=2).fit(X, y)
        >>> model.n_samples_
        100
        """
        one_of(self.preset, "preset", tuple(PRESETS))
        one_of(self.correction, "correction", (None, "fdr", "bonferroni"))
        training = Training.of(self._read(X, y, groups), self.n_jobs)
        rng = generator(self.random_state)
        scored = np.arange(len(self.classes_))
        positive = self.outcome_.positive_class(training.y, self.pos_label)
        self.pos_label_ = self.classes_.tolist()[positive] if len(scored) == 2 else None
        # scikit-learn's average precision is that of the last class.
        plans = self._plans(training, scored[::-1] if len(scored) == 2 and not positive else scored)
        scored = np.array([positive]) if len(scored) == 2 else scored
        every, n_folds = np.arange(len(training.y)), whole_number(self.cv, "cv", 2)
        folds = training.folds(every, n_folds, draw_seed(rng))

        members, held_out = self._fit_learners(training, plans, folds, rng)
        self.held_out_, self.training_classes_ = held_out, training.y
        self.mcc_matrix_ = mcc_matrix(self.outcome_, members, held_out, training.y)
        self.held_out_ap_ = average_precisions(self.outcome_, self.pos_label_, held_out, training.y)
        self.stand_ins_ = np.nanmean(held_out, axis=1, keepdims=True)
        filled = np.where(np.isnan(held_out), self.stand_ins_, held_out)
        with one_blas_thread():
            self.meta_ = self._fit_meta(training, members, filled, scored, n_folds, draw_seed(rng))
        self.members_ = members
        return self

    def _plans(self, training: Training, class_order: np.ndarray) -> list[_ViewPlan]:
        schema, clinical = training.schema, self.clinical
        if isinstance(clinical, str) and clinical == "auto":
            narrow = (
                item for item in schema.views.items() if len(item[1]) <= _MOST_CLINICAL_FEATURES
            )
            clinical = [name for name, columns in narrow if schema.is_category[columns].any()]
        clinical = [clinical] if isinstance(clinical, str) else list(clinical or ())
        if not isinstance(self.learners, Mapping | None):
            raise InputError(f"learners must be a dict by view name; got {self.learners!r}.")
        given = {
            view: named_estimators(models, self.outcome_, "learners")
            for view, models in (self.learners or {}).items()
        }
        if unknown := [name for name in [*clinical, *given] if name not in schema.views]:
            raise InputError(f"Unknown view {some(unknown)}; X has {some(schema.views, 40)}.")
        shared = (PRESETS[self.preset], self.correction, class_order)
        return [
            _ViewPlan(view, name, name in clinical, given.get(name), *shared)
            for view, name in enumerate(schema.views)
            if training.table.present[:, view].any()
        ]

    def _fit_learners(
        self,
        training: Training,
        plans: list[_ViewPlan],
        folds: np.ndarray,
        rng: np.random.Generator,
    ) -> tuple[list[FittedMember], np.ndarray]:
        present = training.table.present
        tasks = [
            (plan, fold, draw_seed(rng))
            for plan in plans
            for fold in [None, *np.unique(folds[present[:, plan.view]])]
        ]
        members: list[FittedMember] = []
        held_out = {
            p.view: np.full((len(p.learner_names), *training.targets.values.shape), np.nan)
            for p in plans
        }
        with one_blas_thread(), warnings.catch_warnings():
            warnings.simplefilter("ignore", ConvergenceWarning)  # The authors cap the epochs.
            results = run_tasks(
                _fit_view,
                tasks,
                self.n_jobs,
                shared=(training, folds),
                label="folds",
                verbose=self.verbose,
            )
            for (plan, fold, _), found in zip(tasks, results, strict=True):
                has_view = present[:, plan.view]
                if fold is None:
                    members += [
                        FittedMember(name, (plan.view,), int(has_view.sum()), predictor)
                        for name, predictor in zip(plan.learner_names, found, strict=True)
                    ]
                else:
                    held_out[plan.view][:, has_view & (folds == fold)] = found
        return members, np.concatenate(list(held_out.values()))

    def _fit_meta(
        self,
        training: Training,
        members: list[FittedMember],
        filled: np.ndarray,
        scored: np.ndarray,
        n_folds: int,
        seed: int,
    ) -> ElasticNetMeta | SklearnMeta:
        if self.final_estimator is None:
            folds = training.folds(np.arange(len(training.y)), n_folds, seed)
            views = np.array([member.views[0] for member in members])
            available = training.table.present[:, views]
            return fit_elastic_net(filled, available, views, training.y, scored, folds)
        require_kind(self.final_estimator, self.outcome_, "final_estimator")
        estimator = seeded_clone(self.final_estimator, seed)
        extra = groups_argument(estimator, training.groups)
        return SklearnMeta(
            estimator.fit(meta_features(filled, scored), training.y, **extra), scored
        )

    def _combine(
        self, predictions: np.ndarray, available: np.ndarray, present: np.ndarray
    ) -> np.ndarray:
        filled = np.where(available.T[:, :, None], predictions, self.stand_ins_)
        return self.meta_.combine(filled, available)

    def predict_soft_vote(self, X: Any) -> Any:
        """Return the paper's baseline: the mean output of the available learners.

        It is shaped as `predict_proba`'s, but serves for ranking only: some learners balance the
        classes, and it is not recalibrated.

        Parameters
        ----------
        X : dict of views, or a table
            The samples.

        Returns
        -------
        DataFrame or ndarray
            (samples, classes); an array if `X` is one table.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_breast_cancer()
        >>> X = {"mean": views["mean"][:100]}
        >>> model = ss.MultiViewStackClassifier(cv=2).fit(X, y)
        >>> model.predict_soft_vote(X).shape
        (100, 2)
        """
        table, with_ids = self._read_new(X)
        predictions, available = self._member_outputs(table)
        unheard = ~available.any(axis=1)
        predictions[:, unheard] = self.stand_ins_
        totals = predictions.sum(axis=0)
        return self._as_probabilities(totals / totals.sum(axis=1, keepdims=True), table, with_ids)

    def agreement(self, X: Any, y: Any) -> pd.DataFrame:
        """Return the MCC between each pair of learners, and the labels, on shared samples.

        Parameters
        ----------
        X, y
            The views and the outcome; see the input rules.

        Returns
        -------
        DataFrame
            A square table, with `label` last.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_breast_cancer()
        >>> X = {"mean": views["mean"][:100]}
        >>> model = ss.MultiViewStackClassifier(cv=2).fit(X, y)
        >>> model.agreement(X, y).shape
        (8, 8)
        """
        predictions, available = self._member_outputs(self._read_new(X)[0])
        predictions[~available.T] = np.nan
        known, actual = read_known(X, y, self.outcome_)
        return mcc_matrix(self.outcome_, self.members_, predictions[:, known], actual)

    @property
    def meta_weights_(self) -> pd.Series:
        weights, names = self.meta_.weights, [member.name for member in self.members_]
        return pd.Series(weights / (np.abs(weights).max() or 1.0), names, name="weight")

    def member_table(self) -> pd.DataFrame:
        """Return each learner's samples, normalised weight and out-of-fold average precision.

        Returns
        -------
        DataFrame
            A row for each learner.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_breast_cancer()
        >>> X = {"mean": views["mean"][:100]}
        >>> model = ss.MultiViewStackClassifier(cv=2).fit(X, y)
        >>> len(model.member_table())
        7
        """
        self._require_fit()
        table = {
            "n_samples": [member.n_samples for member in self.members_],
            "weight": self.meta_weights_,
            "held_out_ap": self.held_out_ap_,
        }
        return pd.DataFrame(table).rename_axis("member")

    def summary(self) -> Summary:
        """Return a readable account of the learners and their weights.

        Returns
        -------
        str
            Text that shows as itself at a prompt.

        Examples
        --------
        >>> import sstack_py as ss
        >>> views, y = ss.datasets.load_breast_cancer()
        >>> X = {"mean": views["mean"][:100]}
        >>> model = ss.MultiViewStackClassifier(cv=2).fit(X, y)
        >>> model.summary().splitlines()[0]
        'Multi-view stack.'
        """
        self._require_fit()
        scored = "the mean over classes" if self.pos_label_ is None else f"for {self.pos_label_!r}"
        return self._summary("Multi-view stack", f"Average precision (ap) is {scored}.")
