"""Bootstrap stacking itself, which the estimator and CRAN's functions both run."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from .._errors import InputError, some
from .._tasks import draw_seed, one_blas_thread, run_tasks
from ..learners import Predictor, Training
from ..models import FittedMember, Member


@dataclass(frozen=True, eq=False)
class Plan:
    """One run of the method."""

    members: Sequence[Member]
    common: np.ndarray  # the rows that every member can predict
    resamples: Sequence[np.ndarray]  # positions in `common`, with repeats
    to_predict: np.ndarray | None = None  # rows to predict, instead of keeping the members

    def without(self, rows: np.ndarray) -> Plan:
        """Return the run that leaves `rows` out and predicts them; it has no resamples yet."""
        members = [replace(m, rows=m.rows[~np.isin(m.rows, rows)]) for m in self.members]
        return Plan(members, self.common[~np.isin(self.common, rows)], (), rows)


class Run(NamedTuple):
    members: list[FittedMember]
    held_out: np.ndarray  # (resamples, common, members), NaN where the resample drew the sample
    predictions: np.ndarray | None  # (to_predict, members)


def require_overlap(members: Sequence[Member], n_common: int) -> None:
    """Refuse an overlap that cannot show how the members compare."""
    if n_common < (needed := 2 * (len(members) + 1)):
        raise InputError(
            f"The {len(members)} member(s) ({some(member.name for member in members)}) have "
            f"{n_common} sample(s) in common to fit weights on; at least {needed} are needed. "
            "AutoStackRegressor needs no overlap."
        )


def draw_resamples(
    training: Training, common: np.ndarray, n_resamples: int, rng: np.random.Generator
) -> list[np.ndarray]:
    """Draw the common samples, or their whole groups, with replacement."""
    units = np.arange(len(common))
    if training.groups is not None:
        units = np.unique(training.groups[common], return_inverse=True)[1]
    n_units = units.max() + 1
    draws = rng.multinomial(n_units, np.full(n_units, 1 / n_units), n_resamples)
    return [np.repeat(np.arange(len(common)), counts[units]) for counts in draws]


def run_plans(
    training: Training,
    plans: Sequence[Plan],
    rng: np.random.Generator,
    n_jobs: int | None,
    verbose: bool | None,
) -> list[Run]:
    """Fit every member of every plan, in full and on each resample, as one list of tasks."""
    tasks = [
        (number, member, resample, draw_seed(rng))
        for number, plan in enumerate(plans)
        for member in range(len(plan.members))
        for resample in [
            None,
            *range(0 if _is_fixed(training, plan, member) else len(plan.resamples)),
        ]
    ]
    fitted: list[list[FittedMember]] = [[] for _ in plans]
    held_out = [np.full((len(p.resamples), len(p.common), len(p.members)), np.nan) for p in plans]
    predictions: list[list[np.ndarray]] = [[] for _ in plans]
    with one_blas_thread():
        results = run_tasks(
            _fit_member, tasks, n_jobs, shared=(training, plans), label="members", verbose=verbose
        )
        for (number, member, resample, _), result in zip(tasks, results, strict=True):
            predictor, unseen, predicted = result
            if unseen is not None:
                held_out[number][slice(None) if resample is None else resample, :, member] = unseen
            if predictor is not None:
                fitted[number].append(plans[number].members[member].fitted(predictor))
            if predicted is not None:
                predictions[number].append(predicted)
    for plan, unseen in zip(plans, held_out, strict=True):
        for resample, drawn in enumerate(plan.resamples):
            unseen[resample, drawn] = np.nan
        unseen[np.isnan(unseen).any(axis=2)] = np.nan
    return [
        Run(members, unseen, np.column_stack(predicted) if predicted else None)
        for members, unseen, predicted in zip(fitted, held_out, predictions, strict=True)
    ]


def _is_fixed(training: Training, plan: Plan, member: int) -> bool:
    """Return whether no resample changes the member's rows, so that its final fit serves all."""
    units = training.units
    return not np.isin(units[plan.members[member].rows], units[plan.common]).any()


def _fit_member(
    training: Training,
    plans: Sequence[Plan],
    number: int,
    which: int,
    resample: int | None,
    seed: int,
) -> tuple[Predictor | None, np.ndarray | None, np.ndarray | None]:
    """Return the predictor, and its predictions for `common` and `to_predict`, each if needed."""
    plan, values = plans[number], training.table.values
    member = plan.members[which]
    if resample is None:
        is_fixed = _is_fixed(training, plan, which)
        if plan.to_predict is not None and not is_fixed:
            return None, None, _fit_to_predict(training, member, member.rows, seed, plan.to_predict)
        predictor = member.learner.fit(training, member.rows, member.columns, seed).predictor
        unseen = predictor.predict(values, plan.common)[:, 0] if is_fixed else None
        if plan.to_predict is None:
            return predictor, unseen, None
        if not len(plan.to_predict):
            return None, unseen, None
        return None, unseen, predictor.predict(values, plan.to_predict)[:, 0]

    counts = np.bincount(plan.resamples[resample], minlength=len(plan.common))
    left_out = plan.common[counts == 0]
    repeats = np.ones(len(values), int)
    repeats[plan.common] = counts
    if training.groups is not None:
        # A held-out patient's samples outside the overlap must be left out too, or they leak.
        repeats[np.isin(training.groups, training.groups[left_out])] = 0
    rows, unseen = np.repeat(member.rows, repeats[member.rows]), np.full(len(counts), np.nan)
    unseen[counts == 0] = _fit_to_predict(training, member, rows, seed, left_out)
    return None, unseen, None


def _fit_to_predict(
    training: Training, member: Member, rows: np.ndarray, seed: int, wanted: np.ndarray
) -> np.ndarray:
    """Predict `wanted` by a fit on `rows` that is not kept, so a forest can skip other branches."""
    if not (len(rows) and len(wanted)):
        return np.full(len(wanted), np.nan)
    return member.learner.fit_and_predict(training, rows, member.columns, seed, wanted)[:, 0]
