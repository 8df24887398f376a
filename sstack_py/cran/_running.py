"""Running a stack, with or without cross-validation, into CRAN's results."""

from __future__ import annotations

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._errors import InputError, Phrase, whole_number
from ..bootstrap import Plan, require_overlap, resample_weights, run_plans
from ..data import text_index
from ..learners import ForestLearner, Training, deal_folds, weighted_sum
from ..models import FittedMember, ForestRegressor, Member
from ..outcomes import Labelled
from ._call import Call, is_na

# The usual rule for a regression's samples per coefficient.
_SAMPLES_PER_MEMBER = 15


class RList(dict[str, Any]):
    """A result that reads as in R: `fit["BSmodel"]["w"]`, `fit.BSmodel.w` or, from 0, `fit[0]`."""

    def __getattr__(self, name: str) -> Any:
        if name not in self:
            raise AttributeError(f"This result has {', '.join(self)}, but no {name}.")
        return self[name]

    def __missing__(self, key: Any) -> Any:
        if isinstance(key, int):
            return list(self.values())[key]
        raise KeyError(key)


def is_stack_result(value: Any) -> bool:
    """Tell whether `value` is a result of `BSstack` or `BSLStack`, or the `BSmodel` of one."""
    model = value.get("BSmodel", value) if isinstance(value, Mapping) else None
    return isinstance(model, Mapping) and "RFn" in model


def _announce(call: Call, members: Sequence[Member], common: np.ndarray) -> Plan:
    require_overlap(members, len(common))
    if call.ECHO:
        print(f"{len(common)} samples overlap.")
    if len(common) < _SAMPLES_PER_MEMBER * len(members):
        warnings.warn(
            f"Only {len(common)} overlapping samples for {len(members)} members: with under "
            f"{_SAMPLES_PER_MEMBER} each, the weights are noisy and stacking may not help.",
            stacklevel=4,
        )
    return Plan(members, common, ())


def stack_weights(
    call: Call, data: Labelled, members: list[Member], common: np.ndarray
) -> np.ndarray:
    training = Training.of(data, call.n_jobs)
    # Only the weights are wanted, so an empty `to_predict` skips the final fits.
    plan = replace(_announce(call, members, common), to_predict=common[:0])
    plan = call.with_resamples(training, plan)
    (run,) = run_plans(training, [plan], call.rng, call.n_jobs, None if call.ECHO else False)
    return resample_weights(run.held_out, training.y[common]).mean(axis=0)


def _folds(call: Call, CV: Any, n_common: int) -> np.ndarray:
    if isinstance(CV, bool | str):
        raise InputError(
            "CV must be a number of folds, 1 for leave-one-out, or ",
            Phrase("None", "NULL"),
            f"; got {CV!r}.",
        )
    if CV < 2:
        return np.arange(n_common)
    if (n_folds := whole_number(CV, "CV", 2)) > n_common:
        raise InputError(f"CV={n_folds} is more folds than the {n_common} overlapping samples.")
    if call.replay:
        return np.asarray(call.replay.folds) - 1
    return deal_folds(np.zeros(n_common), None, n_folds, int(call.rng.integers(2**31)))


def run_stack(
    call: Call, data: Labelled, members: list[Member], common: np.ndarray, vertical: bool, CV: Any
) -> RList:
    training, whole = Training.of(data, call.n_jobs), _announce(call, members, common)
    folds = np.empty(0, int) if is_na(CV) else _folds(call, CV, len(common))
    plans = [whole.without(common[folds == fold]) for fold in np.unique(folds)] or [whole]
    plans = [call.with_resamples(training, plan) for plan in plans]
    final = [whole] if len(folds) else []
    runs = run_plans(training, plans + final, call.rng, call.n_jobs, None if call.ECHO else False)
    wl = np.array(
        [
            resample_weights(run.held_out, training.y[plan.common]).mean(axis=0)
            for plan, run in zip(plans, runs, strict=False)
        ]
    )
    pairs = zip(members, runs[-1].members, strict=True)
    forests = [_as_forest(training, member, fitted) for member, fitted in pairs]
    overlap = data.table.take(common)
    result = RList(
        BSmodel=RList(w=wl.mean(axis=0), RFn=forests, fNames=[f.schema_.columns for f in forests]),
        Overlap=overlap.to_frame() if vertical else text_index(overlap.samples).tolist(),
    )
    if len(folds):
        predicted = np.empty((len(common), len(members) + 1))
        for fold, (w, run) in enumerate(zip(wl, runs, strict=False)):
            predicted[folds == fold] = with_stack(run.predictions, w)
        result.update(_cv_results(predicted, training.y[common], wl))
        if CV >= 2:
            result["folds"] = folds + 1
    return result


def _cv_results(predicted: np.ndarray, y: np.ndarray, wl: np.ndarray) -> dict[str, np.ndarray]:
    actual = np.tile(y[:, None], predicted.shape[1])
    with np.errstate(invalid="ignore", divide="ignore"):
        corr = np.corrcoef(predicted, y, rowvar=False)[-1, :-1]
    mae = np.abs(predicted - actual).mean(axis=0)
    return {"mae": mae, "corr": corr, "wl": wl, "Pred": predicted, "Act": actual}


def with_stack(predictions: Any, w: np.ndarray) -> np.ndarray:
    return np.hstack([predictions, w[0] + weighted_sum(predictions.T[:, :, None], w[None, 1:])])


def _as_forest(training: Training, member: Member, fitted: FittedMember) -> ForestRegressor:
    """Return a member as an estimator that stands alone."""
    forest, learner = ForestRegressor(oob_score=False), member.learner
    if isinstance(learner, ForestLearner):
        settings = ("n_estimators", "max_features", "min_samples_split")
        forest.set_params(**{name: getattr(learner, name) for name in settings})
    predictor = fitted.predictor.on_own_columns(member.columns)  # type: ignore[attr-defined]
    forest.schema_ = training.schema.only(member.columns, member.name)
    forest.outcome_ = training.outcome
    forest.n_samples_ = fitted.n_samples
    forest.members_ = [FittedMember(member.name, (), fitted.n_samples, predictor)]
    return forest
