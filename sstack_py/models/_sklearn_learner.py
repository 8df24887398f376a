"""Any scikit-learn estimator or pipeline as a member's learner."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn import get_config
from sklearn.base import clone, is_classifier
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from .._tasks import one_openmp_thread
from ..data import InputError, decode
from ._design import Design, learn_design
from ._members import Fit, Predictor, Repredict, Training, cross_fit, repredict_if_used

_PREPARING_MODULES = ("sklearn.compose._column", "sklearn.impute")


@dataclass(frozen=True, eq=False)
class AsGiven:
    """Hands over a member's columns as a data frame, with their names, categories and gaps."""

    columns: np.ndarray
    names: list[str] | None
    levels: dict[int, list[str]]

    def transform(self, values: np.ndarray, rows: np.ndarray) -> Any:
        part = values[np.ix_(rows, self.columns)]
        return part if self.names is None else decode(part, self.names, self.levels)


@dataclass(frozen=True, eq=False)
class SklearnPredictor:
    estimator: Any
    inputs: Design | AsGiven
    n_classes: int  # 0 for regression

    def predict(self, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        with one_openmp_thread():
            return outputs_of(self.estimator, self.inputs.transform(values, rows), self.n_classes)

    def repredictor(self, values: np.ndarray) -> Repredict:
        return repredict_if_used(self, self.inputs.columns, values)

    def on_own_columns(self, columns: np.ndarray) -> SklearnPredictor:
        return replace(self, inputs=replace(self.inputs, columns=np.arange(len(columns))))


@dataclass(frozen=True, eq=False)
class ConstantPredictor:
    """Stands in for a learner that met a single class, which scikit-learn would refuse."""

    outputs: np.ndarray

    def predict(self, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        return np.tile(self.outputs, (len(rows), 1))

    def repredictor(self, values: np.ndarray) -> Repredict:
        return lambda columns, copies, rows: None


def outputs_of(
    estimator: Any, inputs: Any, n_classes: int, classes: np.ndarray | None = None
) -> np.ndarray:
    """Return a fitted estimator's predictions, or its probabilities for the whole class list.

    Its labels are positions in that list, unless `classes` gives the list.
    """
    labels = np.arange(n_classes) if classes is None else classes
    if not n_classes:
        outputs = np.asarray(estimator.predict(inputs), float).reshape(len(inputs), 1)
    elif hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function"):
        outputs = np.zeros((len(inputs), n_classes))
        outputs[:, np.searchsorted(labels, estimator.classes_)] = _probabilities(estimator, inputs)
    else:
        outputs = np.eye(n_classes)[np.searchsorted(labels, estimator.predict(inputs))]
    if not np.isfinite(outputs).all():
        raise InputError(f"{estimator!r} predicted NaN or infinity; it cannot serve as a member.")
    return outputs


def _probabilities(estimator: Any, inputs: Any) -> np.ndarray:
    if hasattr(estimator, "predict_proba"):
        return estimator.predict_proba(inputs)
    scores = estimator.decision_function(inputs)
    return softmax(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores, axis=1)


def seeded_clone(estimator: Any, seed: int | None) -> Any:
    fresh = clone(estimator)
    settings = fresh.get_params().items()
    unseeded = [name for name, value in settings if name.endswith("random_state") and value is None]
    return fresh.set_params(**dict.fromkeys(unseeded, seed))


def require_kind(estimator: Any, classify: bool, name: str) -> None:
    kind = "classifier" if classify else "regressor"
    if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
        raise InputError(f"{name} must be an instance of a scikit-learn {kind}; got {estimator!r}.")
    if is_classifier(estimator) != classify:
        raise InputError(f"{name} must be a {kind}; got {estimator!r}.")


def by_name(models: Any) -> dict[str, Any]:
    """Return one model, a list of models or of (name, model) pairs, or a dict, as a dict."""
    if isinstance(models, Mapping):
        return dict(models)
    named: dict[str, Any] = {}
    for number, model in enumerate(models if isinstance(models, list | tuple) else [models], 1):
        name = model if isinstance(model, str) else type(model).__name__
        name, model = model if isinstance(model, tuple) else (name, model)
        named[f"{name}{number}" if name in named else name] = model
    return named


def named_estimators(models: Any, classify: bool, setting: str) -> dict[str, Any]:
    named = by_name(models)
    for model in named.values():
        require_kind(model, classify, f"Each of {setting}")
    return named


@dataclass(frozen=True, eq=False)
class SklearnLearner:
    """Fits clones of an estimator.

    An estimator that holds a column transformer, an imputer or an encoder gets the columns as
    they are. Any other gets numbers: categories one-hot, and gaps filled unless it takes NaN.
    """

    estimator: Any

    def fit(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        *,
        weights: np.ndarray | None = None,
        held_out: bool = False,
    ) -> Fit:
        def refit(part: np.ndarray) -> Predictor:
            return self.fit(training, part, columns, seed, weights=weights).predictor

        unseen = cross_fit(refit, training, rows, seed) if held_out else None
        y, n_classes = training.y[rows], 0 if training.classes is None else len(training.classes)
        if n_classes and (y == y[0]).all():
            return Fit(ConstantPredictor(training.outcomes[rows[0]]), unseen)
        inputs, estimator = (
            self._inputs(training, rows, columns),
            seeded_clone(self.estimator, seed),
        )
        extra = groups_argument(estimator, training.groups, rows)
        if weights is not None:
            if not (argument := fit_argument(estimator, "sample_weight")):
                raise InputError(f"estimator must take sample_weight; {estimator!r} does not.")
            extra[argument] = weights[rows]
        with one_openmp_thread():
            estimator.fit(inputs.transform(training.table.values, rows), y, **extra)
        return Fit(SklearnPredictor(estimator, inputs, n_classes), unseen)

    def _inputs(
        self, training: Training, rows: np.ndarray, columns: np.ndarray
    ) -> Design | AsGiven:
        parts = [type(part) for part in self.estimator.get_params().values()]
        if not any(
            part.__module__.startswith(_PREPARING_MODULES) or part.__name__.endswith("Encoder")
            for part in parts
        ):
            takes_gaps = get_tags(self.estimator).input_tags.allow_nan
            return learn_design(training.table, rows, columns, fill_gaps=not takes_gaps)
        schema = training.schema
        names = [schema.columns[column] for column in columns]
        levels = schema.levels_of(columns)
        return AsGiven(columns, names if schema.named or levels else None, levels)


def fit_argument(estimator: Any, name: str) -> str | None:
    """Return the keyword by which `name` reaches an estimator or a pipeline's last step, if any."""
    prefix = ""
    while isinstance(estimator, Pipeline):
        step, estimator = estimator.steps[-1]
        prefix += "" if get_config()["enable_metadata_routing"] else f"{step}__"
    splits_by_group = name == "groups" and "Group" in type(getattr(estimator, "cv", None)).__name__
    return prefix + name if splits_by_group or has_fit_parameter(estimator, name) else None


def groups_argument(
    estimator: Any, groups: np.ndarray | None, rows: Any = slice(None)
) -> dict[str, np.ndarray]:
    """Return the keyword argument that gives an estimator the groups of `rows`, if it takes any."""
    argument = fit_argument(estimator, "groups")
    return {argument: groups[rows]} if argument and groups is not None else {}
