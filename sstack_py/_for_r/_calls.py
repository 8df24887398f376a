"""What R asks of models and results."""

from __future__ import annotations

import inspect
from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError, some
from ..autostack import AUTOSTACKS
from ..boosting import IRBoostSHClassifier
from ..cran import RList
from ..data import as_text, feature_sources, is_numbering
from ..evaluation import Predicted, calibration_table
from ..models import MemberModel
from ..multiview import MultiViewStackClassifier
from ..outcomes import Classes, Numbers, Survival, choose_kind, expected_events
from ..saving import from_bytes, from_release_1_pickle, save
from ._conversions import Live

_ESTIMATORS: dict[str, Any] = {
    **AUTOSTACKS,
    "irBoostSH": IRBoostSHClassifier,
    "MultiViewStack": MultiViewStackClassifier,
}
# For each ability, its method, and what to tell someone whose model lacks it.
_PREDICTIONS = {
    "probabilities": (
        "predict_proba",
        "Probabilities are for classes; give y as a factor.",
    ),
    "intervals": ("predict_interval", "Intervals are only for AutoStack with a numeric outcome."),
    "curves": ("predict_survival", "Survival curves need a model of Surv(time, event)."),
}


def restore(saved: bytearray, is_pickle: bool) -> Live:
    return Live(from_release_1_pickle(saved) if is_pickle else from_bytes(saved))


def task_of(y: pd.DataFrame) -> str:
    # cbind(study$time, study$event) has no names to go by.
    is_pair = y.shape[1] == 2 and is_numbering(y.columns)
    return "survival" if is_pair and y[1].nunique() <= 2 else choose_kind(y).task


def fit(name: str, X: Any, y: Any, sample_groups: Any, weights: Any, /, **settings: Any) -> Any:
    estimator = _ESTIMATORS[name]
    if unknown := settings.keys() - inspect.signature(estimator).parameters.keys():
        raise InputError(f"Unknown argument {some(sorted(unknown))}.")
    weighted = {} if weights is None else {"sample_weight": weights}
    return estimator(**settings).fit(X, y, sample_groups, **weighted)


def features(model: MemberModel) -> dict[str, list[str]]:
    return model.views_


def predict(model: MemberModel, what: str, X: Any, samples: Any, *settings: Any) -> pd.DataFrame:
    """Return the "response", or what an ability predicts, as a table with ids."""
    method = "predict"
    if what != "response":
        method, advice = _PREDICTIONS[what]
        if what not in model.abilities:
            raise InputError(advice)
    predicted = getattr(model, method)(X, *settings, samples=samples)
    if isinstance(predicted, np.ndarray):
        ids = feature_sources(X)[1][0].ids if samples is None else pd.Index(samples)
        predicted = pd.DataFrame(predicted, ids, settings[0] if what == "curves" else None)
    return _spelled(pd.DataFrame(predicted), model) if what == "response" else predicted


def training_order(model: MemberModel, X: Any) -> list[str] | None:
    """Return the ids of `X` in the training outcome's order, if no table of `X` settles the order.

    R compares vectors by position, so `predict(fit, X) == y` should pair the right samples.
    """
    sources = feature_sources(X)[1]
    if not all(source.has_ids for source in sources):
        return None
    ids = pd.Index(np.concatenate([source.ids for source in sources])).unique()
    places = model.training_places(ids)
    if any(len(source.ids) == len(ids) for source in sources) or (places < 0).any():
        return None
    return ids[np.argsort(places)].tolist()


def _spelled(predicted: pd.DataFrame, model: MemberModel) -> pd.DataFrame:
    """Return classes as text, as R and Python spell numbered and logical ones differently."""
    return predicted.map(as_text) if "probabilities" in model.abilities else predicted


def held_out(model: Any) -> dict[str, pd.DataFrame]:
    """Return the training samples' outcomes, and their held-out predictions and residuals."""
    if type(model) not in AUTOSTACKS.values():
        raise InputError("Only AutoStack keeps held-out predictions; use compare_models().")
    if vars(model).get("training_outcomes_") is None:
        raise InputError(
            "This fit holds no held-out predictions: it was saved without training_data = TRUE, "
            "or by release 0.1.0. Fit it again, or use compare_models()."
        )
    outcome, y, outputs = model.outcome_, model.training_outcomes_, model.held_out_.to_numpy()
    known = ~np.isnan(outputs).any(axis=1)
    by_sample = partial(pd.DataFrame, index=model.held_out_.index)
    predicted = _spelled(by_sample(outcome.predicted_columns(outputs)["predicted"]), model)
    return {
        "observed": _spelled(by_sample(outcome.observed_columns(y)), model),
        "predicted": predicted[known].reindex(predicted.index),
        "outputs": model.held_out_,
        "residuals": by_sample(_residuals(model, y, outputs)),
    }


def _residuals(model: Any, y: np.ndarray, outputs: np.ndarray) -> np.ndarray:
    if "curves" not in model.abilities:
        return model.outcome_.targets(y).values - outputs
    # Martingale residuals: the event, less the hazard that had built up by the sample's time.
    known, residuals = ~np.isnan(outputs[:, 0]), np.full(len(y), np.nan)
    expected = expected_events(y[known], outputs[known, 0], np.ones(known.sum()))
    residuals[known] = y[known, 1] - expected
    return residuals


def account(model: Any) -> dict[str, Any]:
    """Return a model's summary, its members with their weights, and for AutoStack its views."""
    if "summary" not in model.abilities:
        raise InputError("A single forest has no members or weights to show; use predict().")
    members = model.member_table()
    weights = members["weight" if "weight" in members else "share_of_alpha"]
    shares = {"views": model.view_table()} if type(model) in AUTOSTACKS.values() else {}
    return shares | {
        "text": str(model.summary()),
        "members": members,
        "weights": getattr(model, "weights_", weights).to_frame(),
    }


def calibration(scores: Mapping[str, Any], **options: Any) -> pd.DataFrame:
    return calibration_table(_predicted(**scores), **options)


def kaplan_meier(scores: Mapping[str, Any], **options: Any) -> pd.DataFrame:
    return _predicted(**scores).risk_groups(**options).curves


def _predicted(
    table: pd.DataFrame,
    task: str,
    labels: list[str],
    pos_label: Any,
    times: np.ndarray,
) -> Predicted:
    """Rebuild as much of a comparison or a validation as its plots need."""
    positive = None if pos_label is None else labels.index(as_text(pos_label))
    outcomes = Numbers(), Classes(np.array(labels, object), positive), Survival(times)
    outcome = {one.task: one for one in outcomes}[task]
    return Predicted(predictions=table, levelled=table, outcome=outcome)


def save_fit(model: Any, path: str, r_attributes: dict[str, Any], **options: Any) -> None:
    """Save a model with what only R knows of it, such as a factor's unused levels."""
    if r_attributes:
        model.r_attributes_ = r_attributes
    save(model, path, **options)


def save_stack(result: dict[str, Any], path: str, **options: Any) -> None:
    """Save a result of `BSstack` that has been through R."""
    save(RList(result, BSmodel=RList(result["BSmodel"])), path, **options)
