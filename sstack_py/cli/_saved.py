"""The saved models that the arguments name."""

from __future__ import annotations

import zipfile
from argparse import Namespace
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from .._errors import InputError
from .._paths import as_path
from ..files import is_table_file
from ..models import MemberModel
from ..saving import load
from ._destinations import refuse_overwriting


class SavedModel(NamedTuple):
    model: Any  # an estimator, or a result of `BSstack`
    estimators: list[MemberModel]  # ours within it
    calls: Callable[[np.ndarray], np.ndarray] | None = None  # a wrapper's, from probabilities

    @property
    def abilities(self) -> frozenset[str]:
        return frozenset() if isinstance(self.model, Mapping) else self.estimators[0].abilities

    @property
    def outcomes(self) -> list[str]:
        """The outcomes' names, if the model has several."""
        return getattr(self.estimators[0].outcome_, "names", [])


def is_model_file(path: Path) -> bool:
    is_archive = path.is_file() and zipfile.is_zipfile(path) and not is_table_file(path)
    return path.suffix == ".sstack" or (is_archive and path.suffix.lower() != ".zip")


def load_model(path: Path, arguments: Namespace) -> SavedModel:
    refuse_overwriting(arguments, [path])
    model = load(path)
    if isinstance(model, Mapping):
        saved = SavedModel(model, model.get("BSmodel", model)["RFn"])
    elif isinstance(model, MemberModel):
        saved = SavedModel(model, [model])
    else:
        from ..evaluation import unwrap

        if (unwrapped := unwrap(model)).steps:
            raise InputError(f"{path} holds a pipeline with steps; apply it in Python.")
        saved = SavedModel(model, [unwrapped.core], unwrapped.calls)
    if not all(one.__sklearn_is_fitted__() for one in saved.estimators):
        raise InputError(f"{path} holds a model that was saved before it was fitted.")
    for one in saved.estimators:
        one.set_params(n_jobs=arguments.jobs)
    return saved


def load_models(arguments: Namespace) -> dict[str, SavedModel]:
    """Return the models. Any after the first were parsed as views, and are removed from those."""
    others = [text for text in arguments.views if is_model_file(_named(text)[1])]
    arguments.views = [text for text in arguments.views if text not in others]
    if not arguments.views:
        raise InputError("Give the new cohort's views after the models.")
    saved: dict[str, SavedModel] = {}
    for name, path in map(_named, [str(arguments.model), *others]):
        if name in saved:
            raise InputError(f"{path} is a second model named {name!r}. Give each as NAME=PATH.")
        saved[name] = load_model(path, arguments)
    return saved


def _named(text: str) -> tuple[str, Path]:
    """Take NAME=PATH, or a file that gives its name."""
    name, _, rest = text.partition("=")
    is_named = name and rest and not as_path(text).exists()
    return (name, as_path(rest)) if is_named else (as_path(text).stem, as_path(text))
