"""AutoStack: the model to try first."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax, softmax
from scipy.stats import norm
from sklearn.base import is_classifier

from .._tasks import Seed, draw_seed, generator, one_blas_thread, run_tasks
from ..data import InputError, Views, by_falling_count, number_within
from ..models import (
    Classifier,
    ForestLearner,
    Member,
    MemberModel,
    Predictor,
    Regressor,
    SklearnLearner,
    Summary,
    Training,
    member_on_views,
    named_estimators,
    presence_note,
    presence_share,
)
from ._blending import Blend
from ._kernels import KernelLearner, ScaledViews
from ._layouts import horizontal_members
from ._scaling import learn_scaling

_PRIOR = (0.45, 0.33, 0.22)  # The whole-table forest, the kernel model and the focused one.
_FEWEST_SAMPLES, _FEWEST_IN_MEMBER, _MOST_STEPS = 5, 15, 3
_MOST_SAMPLES_FOR_WEIGHTS = 4000


class _AutoStack(MemberModel):
    def __init__(
        self,
        *,
        estimators: Any = None,
        n_estimators: int | None = None,
        views: Views = None,
        groups: Any = None,
        random_state: Seed = None,
        n_jobs: int | None = None,
        verbose: bool | None = None,
    ) -> None:
        self._store(locals())

    def fit(self, X: Any, y: Any, groups: Any = None) -> Self:
        """Fit each member once; its held-out predictions keep `groups` whole."""
        training, rng = Training.of(self._read(X, y, groups)), generator(self.random_state)
        if (n := len(training.y)) < _FEWEST_SAMPLES:
            raise InputError(f"AutoStack needs at least {_FEWEST_SAMPLES} samples; got {n}.")
        kept = np.sort(rng.permutation(n)[:_MOST_SAMPLES_FOR_WEIGHTS])
        with one_blas_thread():
            members = self._members(training)
            tasks = [(member, draw_seed(rng)) for member in members]
            fits = run_tasks(
                _fit_member,
                tasks,
                self.n_jobs,
                shared=(training, kept),
                label="members",
                verbose=self.verbose,
                local=True,
            )
            predictors, held_out, moves = zip(*fits, strict=True)
            present, prior = training.table.present, np.zeros(len(members))
            prior[: len(_PRIOR)] = _PRIOR
            self.blend_ = Blend(
                held_out=np.array(held_out),
                moves=np.stack([move for move in moves if move is not None], axis=1),
                outcomes=training.outcomes[kept],
                present=present[kept],
                needs=np.array([np.isin(np.arange(present.shape[1]), m.views) for m in members]),
                prior=prior,
            )
            n_units = len(kept if training.groups is None else set(training.groups[kept]))
            self._calibrate(*self.blend_.apply_to_training(), n_units)
        self.presence_share_ = presence_share(training)
        self.members_ = [m.fitted(p) for m, p in zip(members, predictors, strict=True)]
        return self

    def _members(self, training: Training) -> list[Member]:
        classify, table = is_classifier(self), training.table
        given = (
            {}
            if self.estimators is None
            else named_estimators(self.estimators, classify, "estimators")
        )
        rows, columns = np.arange(len(training.y)), np.arange(table.values.shape[1])
        # With many samples, a tree's own noise matters less and its cost more.
        n_trees = (
            int(np.clip(1.5e6 / len(rows), 100, 300))
            if self.n_estimators is None
            else self.n_estimators
        )
        cuts = ("sqrt", 2) if classify else (1 / 3, 6)
        forest = ForestLearner(n_trees, *cuts, n_jobs=self.n_jobs)
        training.ranked(self.n_jobs)

        by_view = horizontal_members(training, forest)
        tasks = [(view.rows, view.columns) for view in by_view]
        scalings = run_tasks(learn_scaling, tasks, self.n_jobs, shared=(table,), local=True)
        scaled = ScaledViews(training, list(scalings))
        whole = [
            ("forest", forest),
            ("kernel ridge", KernelLearner(scaled, focused=False)),
            ("focused kernel ridge", KernelLearner(scaled, focused=True)),
            *((name, SklearnLearner(estimator)) for name, estimator in given.items()),
        ]
        order = by_falling_count(table.present)[: len(by_view)]
        counts = np.logical_and.accumulate(table.present[:, order], axis=1).sum(axis=0)
        ends = [k for k in range(2, len(order) + 1) if k == len(order) or counts[k] < counts[k - 1]]
        steps = [member_on_views(training, order[:k], forest) for k in ends]
        steps = [step for step in steps if len(step.rows) >= _FEWEST_IN_MEMBER][-_MOST_STEPS:]
        partial = [
            replace(member, name=f"forest: {member.name}")
            for member in by_view + steps
            if len(member.rows) >= _FEWEST_IN_MEMBER
            and (len(member.rows) < len(rows) or len(member.views) < len(by_view))
        ]
        return [Member(name, (), rows, columns, learner) for name, learner in whole] + partial

    def _calibrate(self, outputs: np.ndarray, errors: np.ndarray, n_units: int) -> None:
        raise NotImplementedError

    def _combine(
        self, predictions: np.ndarray, available: np.ndarray, present: np.ndarray
    ) -> np.ndarray:
        return self.blend_.apply(predictions, present)[0]

    def member_table(self) -> pd.DataFrame:
        """Return each member's samples, weight when all views are there, and held-out error.

        The error is the MSE or the Brier score, over the member's own samples.
        """
        self._require_fit()
        blend = self.blend_
        unseen = np.concatenate([blend.held_out, self._held_out_outputs()[None]])
        squares = ((unseen - blend.outcomes) ** 2).sum(axis=2) / (2 if self._n_outputs == 2 else 1)
        error = "held_out_brier" if is_classifier(self) else "held_out_mse"
        return pd.DataFrame(
            {
                "n_samples": [*(member.n_samples for member in self.members_), self.n_samples_],
                "weight": [*self.weights_, np.nan],
                error: pd.DataFrame(squares).mean(axis=1).to_numpy(),
            },
            pd.Index([*self.weights_.index, "stack"], name="member"),
        )

    def _held_out_outputs(self) -> np.ndarray:
        return self.blend_.apply_to_training()[0]

    @property
    def weights_(self) -> pd.Series:
        weights = self.blend_.solve(self.blend_.present.any(axis=0)).weights
        return pd.Series(weights, [member.name for member in self.members_], name="weight")

    def summary(self) -> Summary:
        """Return a readable account of the members, and say if presence predicts the outcome."""
        self._require_fit()
        return self._summary(
            "AutoStack",
            "Weights are for a sample with every view. Errors are over each member's own samples.",
            presence_note(self.presence_share_),
        )


def _fit_member(
    training: Training, kept: np.ndarray, member: Member, seed: int
) -> tuple[Predictor, np.ndarray, np.ndarray | None]:
    """Return the predictor, its held-out predictions for `kept`, and their moves by view."""
    fit = member.learner.fit(training, member.rows, member.columns, seed, held_out=True)
    assert fit.held_out is not None
    table, held_out = training.table, np.full((len(kept), training.outcomes.shape[1]), np.nan)
    own = np.isin(kept, member.rows)
    values, places = table.take(kept).values, np.searchsorted(member.rows, kept[own])
    held_out[own] = fit.held_out(values, np.flatnonzero(own), places)
    if member.views:
        return fit.predictor, held_out, None
    moves, hidden = np.zeros((table.present.shape[1], *held_out.shape)), values.copy()
    for view, columns in enumerate(training.schema.views.values()):
        rows = np.flatnonzero(table.present[kept, view] & (table.present[kept].sum(axis=1) > 1))
        if len(rows):
            hidden[:, columns] = np.nan
            moves[view, rows] = fit.held_out(hidden, rows, places[rows]) - held_out[rows]
            hidden[:, columns] = values[:, columns]
    return fit.predictor, held_out, moves


class AutoStackRegressor(Regressor, _AutoStack):
    """The recommended model: any pattern of views at fit and at prediction, and no tuning.

    It blends forests (on the whole table, each view and each step) and two kernel ridge models,
    with weights fitted for each pattern of views on held-out predictions.

    Parameters
    ----------
    estimators : list or dict of scikit-learn estimators to add as members on the whole table
    n_estimators : trees in each forest; by default 300, falling to 100 for large tables
    views, groups, random_state, n_jobs, verbose : as for every estimator

    Attributes
    ----------
    weights_ : the members' weights for a sample that has every view
    presence_share_ : share of the outcome's variance that presence alone explains, if not chance
    """

    def _calibrate(self, outputs: np.ndarray, errors: np.ndarray, n_units: int) -> None:
        misses = np.abs(outputs - self.blend_.outcomes)[:, 0]
        self.scaled_misses_ = np.sort(misses / np.where(errors > 0, errors, 1))
        self.n_independent_ = n_units

    def predict_interval(self, X: Any, coverage: float = 0.9) -> Any:
        """Return lower and upper bounds: an array (samples, 2) for one table, else a DataFrame.

        The width comes from the held-out errors of the sample's pattern of views, so it grows
        when an informative view is absent. Coverage is an average over samples.
        """
        coverage = number_within(coverage, "coverage", 0.001, 0.999999)
        table, with_ids = self._read_new(X)
        # The conformal quantile; past what the samples can show, a normal tail carries it on.
        level = min(coverage * (1 + 1 / self.n_independent_), 1.0)
        shown = min(coverage, self.n_independent_ / (self.n_independent_ + 1))
        reach = self.scaled_misses_[math.ceil(level * len(self.scaled_misses_)) - 1]
        reach *= norm.ppf((1 + coverage) / 2) / norm.ppf((1 + shown) / 2)
        with one_blas_thread():
            centres, errors = self.blend_.apply(self._member_outputs(table)[0], table.present)
        bounds = centres + np.outer(errors * reach, [-1, 1])
        return pd.DataFrame(bounds, table.samples, ["lower", "upper"]) if with_ids else bounds


class AutoStackClassifier(Classifier, _AutoStack):
    """AutoStack for two or more classes, with calibrated probabilities.

    Parameters and attributes are those of `AutoStackRegressor`.
    """

    def _calibrate(self, outputs: np.ndarray, errors: np.ndarray, n_units: int) -> None:
        outcomes = self.blend_.outcomes
        # Platt's softened targets keep the sharpness finite where the classes separate.
        targets = outcomes + (outcomes.mean(axis=0) - outcomes) / (n_units + 1)

        def loss(sharpness: float) -> float:
            return -(targets * log_softmax(self._logits(outputs, sharpness), axis=1)).sum()

        self.sharpness_ = float(minimize_scalar(loss, bounds=(0, 40), method="bounded").x)

    def _logits(self, outputs: np.ndarray, sharpness: float) -> np.ndarray:
        shares = self.blend_.outcomes.mean(axis=0)
        return sharpness * (outputs - shares) + np.log(np.maximum(shares, 1e-6))

    def _held_out_outputs(self) -> np.ndarray:
        return softmax(self._logits(super()._held_out_outputs(), self.sharpness_), axis=1)

    def _combine(
        self, predictions: np.ndarray, available: np.ndarray, present: np.ndarray
    ) -> np.ndarray:
        blended = super()._combine(predictions, available, present)
        return softmax(self._logits(blended, self.sharpness_), axis=1)
