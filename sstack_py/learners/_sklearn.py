"""Any scikit-learn estimator or pipeline as a member's learner."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from sklearn import get_config
from sklearn.base import clone
from sklearn.pipeline import Pipeline
from sklearn.utils import get_tags
from sklearn.utils.validation import has_fit_parameter

from .._errors import InputError
from .._tasks import one_openmp_thread
from ..data import Table, decode, unchecked
from ..outcomes import Outcome
from ._design import Design, learn_design
from ._protocol import ConstantPredictor, Learner, Predictor, Repredict, repredict_if_used
from ._training import Training

_PREPARING_MODULES = ("sklearn.compose._column", "sklearn.impute")
# Unless the user has set them. These libraries would print at every fit, and CatBoost would write
# to the working folder and take every core.
_QUIET: dict[str, dict[str, Any]] = {
    "lightgbm": {"verbose": -1},
    "catboost": {"logging_level": "Silent", "allow_writing_files": False, "thread_count": 1},
}
_LOUDNESS = {"verbose", "verbosity", "silent", "logging_level"}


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
    outcome: Outcome  # as the estimator met it

    def predict(self, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        with one_openmp_thread():
            return outputs_of(self.estimator, self.inputs.transform(values, rows), self.outcome)

    def repredictor(self, values: np.ndarray) -> Repredict:
        return repredict_if_used(self, self.inputs.columns, values)

    def on_own_columns(self, columns: np.ndarray) -> SklearnPredictor:
        return replace(self, inputs=replace(self.inputs, columns=np.arange(len(columns))))


def outputs_of(estimator: Any, inputs: Any, outcome: Outcome) -> np.ndarray:
    """Return a fitted estimator's outputs, if they can be used."""
    outputs = outcome.outputs_of(estimator, inputs)
    if not np.isfinite(outputs[:, : outcome.n_outputs]).all():
        raise InputError(f"{estimator!r} predicted NaN or infinity; it cannot serve as a member.")
    return outputs


def parts_of(estimator: Any) -> list[Any]:
    """Return an estimator, and every estimator within it."""
    within = estimator.get_params().values()
    return [estimator, *(p for p in within if hasattr(p, "get_params") and not isinstance(p, type))]


def library_of(estimator: Any) -> str:
    return type(estimator).__module__.partition(".")[0]


def prepares_columns(estimator: Any) -> bool:
    """Tell whether an estimator holds a column transformer, an imputer or an encoder."""
    kinds = map(type, parts_of(estimator))
    return any(
        kind.__module__.startswith(_PREPARING_MODULES) or kind.__name__.endswith("Encoder")
        for kind in kinds
    )


def seeded_clone(estimator: Any, seed: int | None) -> Any:
    """Return an unfitted, quiet copy, with `seed` wherever it had none."""
    fresh = clone(estimator)
    for part in parts_of(fresh):
        given = set(part.get_params(deep=False))
        given |= _LOUDNESS if given & _LOUDNESS else set()
        if quiet := {k: v for k, v in _QUIET.get(library_of(part), {}).items() if k not in given}:
            part.set_params(**quiet)
    settings = fresh.get_params().items()
    unseeded = [name for name, value in settings if name.endswith("random_state") and value is None]
    return fresh.set_params(**dict.fromkeys(unseeded, seed))


def on_one_thread(estimator: Any) -> Any:
    """Set an estimator, in place, to leave the other cores to the tasks beside it."""
    for part in parts_of(estimator):
        n_jobs = part.get_params(deep=False).get("n_jobs", 1)
        # In scikit-learn None already means one, and some estimators warn of any other value.
        if n_jobs != 1 and (n_jobs is not None or library_of(part) != "sklearn"):
            part.set_params(n_jobs=1)
    return estimator


def numbered_for(outcome: Outcome, y: np.ndarray) -> Outcome:
    """Return the outcome as an estimator that is fitted on `y` meets it."""
    return _RENUMBERED.get(outcome.task, lambda same, _: same)(outcome.numbered(), y)


def _without_holes(classes: Any, y: np.ndarray) -> Outcome:
    """Number only the classes in `y`, without holes, as XGBoost requires."""
    return replace(classes, labels=np.cumsum(np.bincount(y, minlength=classes.n_outputs) > 0) - 1)


_RENUMBERED = {"classification": _without_holes}


def as_numbers(estimator: Any, table: Table, rows: np.ndarray, columns: np.ndarray) -> Design:
    """Return the columns with categories one-hot, and gaps filled unless it takes NaN."""
    takes_gaps = get_tags(estimator).input_tags.allow_nan
    return learn_design(table, rows, columns, fill_gaps=not takes_gaps)


def require_kind(estimator: Any, outcome: Outcome, name: str) -> None:
    kind = outcome.estimator_noun
    if isinstance(estimator, type) or not hasattr(estimator, "__sklearn_tags__"):
        raise InputError(f"{name} must be an instance of a scikit-learn {kind}; got {estimator!r}.")
    if not outcome.suits(estimator):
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


def named_estimators(models: Any, outcome: Outcome, setting: str) -> dict[str, Any]:
    named = by_name(models)
    for model in named.values():
        require_kind(model, outcome, f"Each of {setting}")
    return named


@dataclass(frozen=True, eq=False)
class SklearnLearner(Learner):
    """Fits clones of an estimator.

    An estimator that holds a column transformer, an imputer or an encoder gets the columns as
    they are. Any other gets numbers: categories one-hot, and gaps filled unless it takes NaN.
    """

    estimator: Any

    def train(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        weights: np.ndarray | None = None,
    ) -> Predictor:
        y = training.y[rows]
        outcome = numbered_for(training.outcome, y)
        if not outcome.can_fit(y):
            return ConstantPredictor(outcome.uninformed(y))
        inputs = self._inputs(training, rows, columns)
        estimator = seeded_clone(self.estimator, seed)
        extra = groups_argument(estimator, training.groups, rows)
        if weights is not None:
            if not (argument := fit_argument(estimator, "sample_weight")):
                raise InputError(f"estimator must take sample_weight; {estimator!r} does not.")
            extra[argument] = weights[rows]
        with one_openmp_thread(), unchecked():
            estimator.fit(
                inputs.transform(training.table.values, rows), outcome.for_estimator(y), **extra
            )
        return SklearnPredictor(estimator, inputs, outcome)

    def _inputs(
        self, training: Training, rows: np.ndarray, columns: np.ndarray
    ) -> Design | AsGiven:
        if not prepares_columns(self.estimator):
            return as_numbers(self.estimator, training.table, rows, columns)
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
    # One group cannot be divided, so the estimator then divides its samples.
    return (
        {argument: groups[rows]}
        if argument and groups is not None and len(set(groups[rows])) > 1
        else {}
    )
