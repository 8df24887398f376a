"""The models by their names, which are those that `compare` has in Python."""

from __future__ import annotations

import json
from collections.abc import Callable, Collection, Mapping, Sequence
from functools import partial
from typing import Any

from .._errors import InputError, some
from ..autostack import AUTOSTACKS
from ..boosting import BoostSHClassifier, IRBoostSHClassifier
from ..bootstrap import BootstrapStackRegressor
from ..evaluation import MODEL_NAMES, model_named
from ..models import ForestClassifier, ForestRegressor, ForestSurvival
from ..multiview import MultiViewStackClassifier

_FORESTS = (ForestRegressor, ForestClassifier, ForestSurvival)
_METHODS: dict[str, Mapping[str, Callable[[], Any]]] = {
    "AutoStack": AUTOSTACKS,
    "forest": {forest.outcome_kind.task: forest for forest in _FORESTS},
    **{
        layout: {"regression": partial(BootstrapStackRegressor, layout)}
        for layout in ("horizontal", "vertical", "L")
    },
    "irboost": {"classification": IRBoostSHClassifier},
    "boost": {"classification": BoostSHClassifier},
    "multiview": {"classification": MultiViewStackClassifier},
}
_ESTIMATORS = {
    kind.__name__: {task: kind}
    for tasks in _METHODS.values()
    for task, make in tasks.items()
    for kind in [type(make())]
}
_MODELS = _METHODS | _ESTIMATORS
_ONLY_FOR: dict[Any, tuple[str, ...]] = {"Cox": ("survival",), "Kaplan-Meier": ("survival",)}
_NOT_TO_SET = {"views", "groups", "transform", "random_state", "n_jobs"}
_NOT_TO_SET |= {"estimator", "estimators", "learners", "final_estimator"}


def make_model(given: str, task: str, settings: Sequence[str] = ()) -> Any:
    suited = ", ".join(other for other, tasks in _METHODS.items() if task in tasks)
    if (name := model_named(given, _MODELS)) is None:
        raise InputError(f"For {task}, --model must be one of {suited}; got {given!r}.")
    if task not in _MODELS[name]:
        raise InputError(
            f"The model {given!r} is for {' and '.join(_MODELS[name])}, not for {task}. Choose one "
            f"of {suited}, or see --task."
        )
    model = _MODELS[name][task]()
    allowed = [parameter for parameter in model.get_params() if parameter not in _NOT_TO_SET]
    for setting in settings:
        parameter, _, text = setting.partition("=")
        if parameter not in allowed or not text:
            raise InputError(
                f"--set takes NAME=VALUE, where the model {name!r} has {', '.join(allowed)}; "
                f"got {setting!r}."
            )
        model.set_params(**{parameter: _value(text)})
    return model


def _value(text: str) -> Any:
    try:
        return json.loads({"None": "null", "True": "true", "False": "false"}.get(text, text))
    except ValueError:
        return text


def models_to_compare(
    names: Sequence[str] | None, task: str, views: Collection[str]
) -> dict[str, Any] | None:
    """Return the models as `compare` takes them, each under the name that was typed."""
    models: dict[str, Any] = {}
    for given in map(str.strip, names or ()):
        name = model_named(given, [*MODEL_NAMES, *_MODELS], views)
        if task not in _ONLY_FOR.get(name, (task,)):
            raise InputError(f"The model {given!r} is for survival, not for {task}.")
        if name is not None:
            models[given] = name if name in MODEL_NAMES else make_model(name, task)
        elif given in views or all(view.strip() in views for view in given.split("+")):
            models[given] = given
        else:
            raise InputError(
                f"--models takes any of {', '.join(dict.fromkeys([*MODEL_NAMES, *_METHODS]))}, or "
                f"a view ({some(views, 20)}), or several joined by '+'; got {given!r}."
            )
    return models or None
