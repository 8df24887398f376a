"""What R asks of models."""

from __future__ import annotations

import inspect
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError, some
from ..autostack import AUTOSTACKS
from ..boosting import IRBoostSHClassifier
from ..cran import RList
from ..data import SamplesWithoutViews, as_text, feature_sources, has_ids, is_numbering, text_index
from ..models import MemberModel
from ..multiview import MultiViewStackClassifier
from ..outcomes import ManyNumbers, Survival, choose_kind, expected_events, holds_many_outcomes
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
    "groups": ("predict_group", "Risk groups need AutoStack, or a panel, of survival or classes."),
}


def restore(saved: bytearray, is_pickle: bool) -> Live:
    return Live(from_release_1_pickle(saved) if is_pickle else from_bytes(saved))


def task_of(y: pd.DataFrame) -> str:
    # cbind(study$time, study$event) has no names to go by.
    is_pair = y.shape[1] == 2 and is_numbering(y.columns)
    if is_pair and y[1].nunique() <= 2:
        return "survival"
    return "regression" if holds_many_outcomes(y) else choose_kind(y).task


def check_survival(y: pd.DataFrame) -> None:
    """Raise what reading these times and events would."""
    Survival.values(Survival.source(y, "y"))


def fit(
    name: str, X: Any, y: Any, sample_groups: Any, weights: Any, /, **settings: Any
) -> dict[str, Any]:
    estimator = _ESTIMATORS[name]
    if unknown := settings.keys() - inspect.signature(estimator).parameters.keys():
        raise InputError(f"Unknown argument {some(sorted(unknown))}.")
    weighted = {} if weights is None else {"sample_weight": weights}
    model = estimator(**settings).fit(X, y, sample_groups, **weighted)
    return {"model": model, "samples": _training_samples(model, X, y)}


def features(model: MemberModel) -> dict[str, list[str]]:
    return model.views_


def predict(
    model: Any, what: str, X: Any, samples: Any, *values: Any, **known: Any
) -> pd.DataFrame:
    """Return the "response", or what an ability predicts, as a table with ids.

    As is R's habit, a sample that has no feature at all gets a row of gaps.
    """
    method = "predict"
    if what != "response":
        method, advice = _PREDICTIONS[what]
        if what not in model.abilities:
            raise InputError(advice)
    columns = _columns(model, what, *values)

    def table_for(samples: Any) -> pd.DataFrame:
        predicted = getattr(model, method)(X, *values, samples=samples, **known)
        if isinstance(predicted, np.ndarray):
            ids = feature_sources(X)[1][0].ids if samples is None else pd.Index(samples)
            predicted = pd.DataFrame(predicted, ids)
        table = pd.DataFrame(predicted).set_axis(columns, axis=1)
        return _spelled(table, model) if what == "response" else table

    try:
        return table_for(samples)
    except SamplesWithoutViews as error:
        has_view = error.has_view
    if not has_view.any():
        return pd.DataFrame(np.nan, has_view.index, columns)
    others = has_view.index[has_view].unique()
    return table_for(others).set_axis(others).reindex(has_view.index)


def _columns(model: Any, what: str, *values: Any) -> Any:
    if what == "curves":
        return values[0]
    if what == "probabilities":
        return model.classes_
    names = model.outcome_.names if isinstance(model.outcome_, ManyNumbers) else [what]
    return 2 * names if what == "intervals" else names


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
    has_classes = "probabilities" in model.abilities
    return predicted.map(as_text, na_action="ignore") if has_classes else predicted


def _training_samples(model: Any, X: Any, y: pd.DataFrame) -> list[str] | None:
    """Return the training samples' ids if only a validation set of them was held out."""
    if "held_out_" not in vars(model) or len(model.held_out_) >= model.n_samples_:
        return None
    if not has_ids(X):
        return text_index(feature_sources(X)[1][0].ids[y.notna().all(axis=1).to_numpy()]).tolist()
    ids = pd.Index(np.concatenate([source.ids for source in feature_sources(X)[1]])).unique()
    places = pd.Series(model.training_places(ids), text_index(ids))
    return places[places >= 0].sort_values().index.tolist()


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
    by_sample = partial(pd.DataFrame, index=model.held_out_.index)
    if isinstance(outcome, ManyNumbers):
        observed = by_sample(y, columns=outcome.names)
        predicted = model.held_out_
        return {"observed": observed, "predicted": predicted, "residuals": observed - predicted}
    known = ~np.isnan(outputs).any(axis=1)
    predicted = _spelled(by_sample(outcome.predicted_columns(outputs)["predicted"]), model)
    groups = {"groups": model.held_out_groups_} if "held_out_risks_" in vars(model) else {}
    return {name: by_sample(column) for name, column in groups.items()} | {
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
    # A panel of three or more classes has a column of weights for each.
    weights = members.filter(regex="^(weight|share_of_alpha)")
    shares = {"views": model.view_table()} if type(model) in AUTOSTACKS.values() else {}
    return shares | {
        "text": str(model.summary()).replace("member_table()", "tidy()"),
        "members": members,
        "weights": pd.DataFrame(getattr(model, "weights_", weights)),
    }


def ask_panel(model: Any, method: str, times: np.ndarray | None) -> Any:
    """Return a panel model's "formula" or its "spreadsheet"."""
    if times is not None and "curves" not in model.abilities:
        raise InputError("times are for a model of Surv(time, event).")
    answer = getattr(model, method)(times)
    return str(answer) if isinstance(answer, str) else answer


def save_fit(model: Any, path: str, r_attributes: dict[str, Any], **options: Any) -> None:
    """Save a model with what only R knows of it, such as a factor's unused levels."""
    if r_attributes:
        model.r_attributes_ = r_attributes
    save(model, path, **options)


def save_stack(result: dict[str, Any], path: str, **options: Any) -> None:
    """Save a result of `BSstack` that has been through R."""
    save(RList(result, BSmodel=RList(result["BSmodel"])), path, **options)
