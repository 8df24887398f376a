"""Users' scikit-learn objects in a model file, by way of skops."""

from __future__ import annotations

import inspect
import io
import os
import sys
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from copy import deepcopy
from functools import cache
from types import MethodType, ModuleType
from typing import Any
from zipfile import ZipFile

from sklearn.base import BaseEstimator
from sklearn.exceptions import InconsistentVersionWarning

from .. import _extras
from .._errors import InputError
from ._archive import check_sizes
from ._kind import Fields
from ._kinds import kind_name
from ._made_up_rows import predicts_as_recorded, record_predictions
from ._trust import check_external, full_name, objects_within, require_trust

_STAND_IN = "\0estimator "
_DISTRIBUTIONS = {"sklearn": "scikit-learn", "sksurv": "scikit-survival"}


@cache
def _skops() -> ModuleType:
    from unittest.mock import patch  # It imports asyncio, which is slow.

    # Without this, importing skops fails under scikit-learn 1.6 where anndata is installed.
    with patch.dict(os.environ, SCIPY_ARRAY_API="1"):
        return _extras.import_extra("skops.io", "skops")


def dump_external(value: Any, inputs: Any) -> tuple[bytes, Fields]:
    """Return the skops file of `value`, and the fields that `load_external` takes with it.

    Our own estimators within it are left out of the file, and are among the fields.
    """
    skops, ours = _skops(), [part for part in objects_within(value) if kind_name(part)]
    with _refusing_to_save(value):
        check_external(value)
        copy = deepcopy(value, {id(part): f"{_STAND_IN}{at}" for at, part in enumerate(ours)})
        for part in objects_within(copy):
            _forget_own_methods(part)
        data = skops.dumps(copy)
    # The made-up rows test other libraries' estimators only, not ours.
    check = None if ours else record_predictions(value, inputs)
    return data, {"estimators": ours, "versions": _versions(value), "check": check}


def require_loadable(value: Any, data: bytes, fields: Fields) -> None:
    """Fail now, while the model is still in memory, on what could not be loaded."""
    with _refusing_to_save(value):
        again = _read(data, fields["estimators"])
        if fields["check"] and not predicts_as_recorded(again, **fields["check"]):
            raise ValueError("its copy predicts differently")


@contextmanager
def _refusing_to_save(value: Any) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # skops fails in many ways on what it does not know.
        raise InputError(
            f"The model holds a {full_name(type(value))} that cannot be saved "
            f"({_error_text(error)}). "
            "If it holds a lambda or a local function, define that at the top of a module. "
            "Otherwise keep the model with pickle."
        ) from error


def _error_text(error: Exception) -> str:
    return f"{type(error).__name__}: {str(error)[:200]}"


def _forget_own_methods(part: Any) -> None:
    """Early stopping leaves histogram boosting with its own method as an attribute: a cycle."""
    for name, held in list(getattr(part, "__dict__", {}).items()):
        if isinstance(held, MethodType) and held.__self__ is part and held.__name__ == name:
            delattr(part, name)


def _versions(value: Any) -> dict[str, str]:
    """Return the version of scikit-learn, and of each other library whose estimator is held."""
    estimators = (part for part in objects_within(value) if hasattr(type(part), "fit"))
    roots = {"sklearn", *(type(part).__module__.partition(".")[0] for part in estimators)}
    found = {root: _installed(root) for root in sorted(roots - {"sstack_py"})}
    return {root: version for root, version in found.items() if version}


def _installed(module: str) -> str | None:
    return getattr(sys.modules.get(module), "__version__", None)


def code_named(data: bytes) -> list[str]:
    """Return the classes and functions in a skops file that skops itself does not trust."""
    with ZipFile(io.BytesIO(data)) as archive:
        check_sizes(archive, len(data))
    return _skops().get_untrusted_types(data=data)


def _read(data: bytes, ours: list[Any]) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", InconsistentVersionWarning)
        value = _skops().loads(data, trusted=code_named(data))
    if not ours:
        return value
    places = (p for p in objects_within(value) if isinstance(p, str) and p.startswith(_STAND_IN))
    return deepcopy(value, {id(p): ours[int(p.removeprefix(_STAND_IN))] for p in places})


def load_external(
    data: bytes,
    trusted: list[str],
    estimators: list[Any],
    versions: Mapping[str, str],
    check: Fields | None,
) -> Any:
    require_trust(code_named(data), trusted)
    try:
        value = _read(data, estimators)
    except Exception as error:
        if isinstance(error, ImportError) or _changed(versions):
            raise _refusal(
                "an estimator", f"cannot be rebuilt ({_error_text(error)})", versions
            ) from error
        raise
    return verified(value, versions, check)


def verified(value: Any, versions: Mapping[str, str], check: Fields | None) -> Any:
    """Return a loaded object, if it can be relied on to predict as it did under `versions`."""
    name, changed = f"a {type(value).__name__}", _changed(versions)
    for part in objects_within(value) if changed else ():
        _add_new_parameters(part)
    check_external(value)
    if check is not None:
        try:
            same = predicts_as_recorded(value, **check)
        except Exception as error:
            raise _refusal(name, f"fails to predict ({_error_text(error)})", versions) from error
        if not same:
            raise _refusal(name, "no longer gives the predictions saved with it", versions)
        return value
    same_series = all(_minor(_installed(one)) == _minor(was) for one, was in changed.items())
    if not (same_series or all(map(_has_only_documented_state, objects_within(value)))):
        raise _refusal(name, "was saved without predictions to check it by", versions)
    return value


def _changed(versions: Mapping[str, str]) -> dict[str, str]:
    return {module: was for module, was in versions.items() if _installed(module) != was}


def _minor(version: str | None) -> list[str]:
    return str(version).split(".")[:2]


def _add_new_parameters(part: Any) -> None:
    """A parameter that the writer's version lacked takes its default."""
    if isinstance(part, BaseEstimator) and not kind_name(part):
        for name, parameter in inspect.signature(type(part)).parameters.items():
            if parameter.default is not parameter.empty and not hasattr(part, name):
                setattr(part, name, parameter.default)


def _has_only_documented_state(part: Any) -> bool:
    """scikit-learn keeps the meaning of documented attributes, and promises nothing of others."""
    if not hasattr(type(part), "fit") or kind_name(part):
        return True
    names = vars(part)
    if not any(name.endswith("_") for name in names):  # It was never fitted.
        return True
    is_sklearns = type(part).__module__.startswith("sklearn.")
    return is_sklearns and "tree_" not in names and not any(name[0] == "_" for name in names)


def _refusal(what: str, fault: str, versions: Mapping[str, str]) -> InputError:
    if not (changed := _changed(versions)):
        return InputError(
            f"The model holds {what} that {fault}. If it uses code of your own, that code has "
            "changed or cannot be imported: restore it, or fit the model again."
        )
    pins = " ".join(f"{_DISTRIBUTIONS.get(module, module)}=={v}" for module, v in changed.items())
    return InputError(
        f"The model holds {what} that {fault}. It was saved under other versions than those "
        f"installed: run `pip install {pins}`, or fit the model again."
    )
