"""Pairing predictions with outcomes, from a comparison, a model and data, or plain values."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._errors import InputError, Option, some
from ..cran import BSstack_predict, is_stack_result
from ..evaluation import Comparison, Predicted, of_model, predict_cohort
from ..learners import parts_of
from ..models import MemberModel
from ..outcomes import Classes, Numbers, Outcome, read_outcomes


class Paired(NamedTuple):
    """Outcomes, and a row of predictions for each; samples that lack either are left out."""

    observed: np.ndarray
    outputs: pd.DataFrame


def paired(source: Any, X: Any, y: Any, method: str, *, classify: bool) -> Paired:
    """Pair `y` with what a model's `method` returns for `X`, or with predictions as given."""
    is_model = hasattr(source, "fit")
    if y is None or ((is_model or is_stack_result(source)) and X is None):
        raise InputError(
            "Give a fitted model with X and y, or predictions with the outcomes by name, as in "
            f"(predictions, y=y); got {type(source).__name__} without {'y' if y is None else 'X'}."
        )
    if is_model:
        if not hasattr(source, method):
            raise InputError(f"This plot needs {method}, which {type(source).__name__} lacks.")
        found = getattr(source, method)(X)
        outputs = pd.DataFrame(found)
        if method == "predict_proba":
            outputs.columns = source.classes_
    else:
        found = BSstack_predict(source, X)["stack"] if is_stack_result(source) else source
        outputs = pd.DataFrame(found)
        X = {"predictions": outputs.set_axis(range(outputs.shape[1]), axis=1)}
    return complete(read_outcomes(X, y, Classes if classify else Numbers), outputs)


def complete(observed: np.ndarray, outputs: pd.DataFrame) -> Paired:
    known = ~pd.isna(observed) & outputs.notna().any(axis=1).to_numpy()
    if not known.any():
        raise InputError("No sample has both a prediction and an outcome.")
    return Paired(observed[known], outputs[known])


def is_predicted(source: Any) -> bool:
    """Tell whether `source` is a result, or holds an estimator of ours."""
    if isinstance(source, Predicted):
        return True
    return hasattr(source, "get_params") and any(
        isinstance(part, MemberModel) for part in parts_of(source)
    )


def predicted_by(source: Any, X: Any, y: Any, **options: Any) -> Predicted:
    """Return the result of `compare` or `validate` as it is, or else predict with the model."""
    if isinstance(source, Predicted):
        return source
    if X is None or y is None:
        raise InputError(
            "Give the result of compare or validate, or a fitted model with X and y; got "
            f"{type(source).__name__} without {'X' if X is None else 'y'}."
        )
    return predict_cohort(source, X, y, **options)


def at_horizon(source: Any, X: Any, y: Any, horizon: float | None, **options: Any) -> Predicted:
    """As `predicted_by`, where survival must have been scored at a horizon."""
    result = predicted_by(source, X, y, horizon=horizon, **options)
    if horizon not in (None, result.horizon):
        raise InputError(
            "This result was not scored at that time. Give ",
            Option("horizon", horizon),
            " to compare or validate.",
        )
    if "event" in result.predictions and result.horizon is None:
        raise InputError(
            "For survival this plot is drawn at one time. Give ",
            Option("horizon"),
            " to compare or validate, or here with a fitted model.",
        )
    return result


def event_name(result: Predicted) -> str:
    if result.horizon is None:
        return f"Positive class: {result.pos_label}"
    return f"Event by time {result.horizon:g}"


def require_task(result: Predicted, kind: type[Outcome]) -> None:
    if not isinstance(result.outcome, kind):
        raise InputError(
            f"This plot is for {kind.noun}, but the result is for {result.outcome.noun}."
        )


def title_of(result: Predicted, model: str | None) -> str:
    name = of_model(result.predictions, model)["model"].iloc[0]
    return f"{name}, out of fold" if isinstance(result, Comparison) else name


def from_result(result: Predicted, model: str | None, kind: type[Outcome]) -> tuple[str, Paired]:
    """Return a title, and one model's predictions with each sample once."""
    require_task(result, kind)
    rows = of_model(result.levelled, model)
    return title_of(result, model), Paired(rows["observed"].to_numpy(), rows[["predicted"]])


def one_column(pair: Paired) -> np.ndarray:
    if pair.outputs.shape[1] != 1:
        raise InputError(
            f"The predictions must be one column; got {some(pair.outputs.columns)}. Choose one."
        )
    return pair.outputs.iloc[:, 0].to_numpy()
