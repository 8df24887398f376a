"""`save` and `load`, and the same for bytes."""

from __future__ import annotations

import io
import json
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile, ZipInfo

from .._errors import InputError, Option
from .._paths import FilePath, as_path, replacing
from .._version import __version__
from ..cran import is_stack_result
from ..models import MemberModel
from ._archive import check_sizes, require
from ._kind import Fields
from ._kinds import innermost, kind_name
from ._objects import read_format_2, write_objects
from ._results import result_to_save
from ._trust import full_name, trusted_names

FORMAT, VERSION, CONTENTS = "sstack_py model", 3, "model.json"
_IN_MEMORY = "The saved model"


def save(
    model: Any, path: FilePath, *, training_data: bool = False, trusted: Iterable[Any] = ()
) -> None:
    """Write a model to one file, which holds no pickle. If that fails, an earlier file stays.

    Parameters
    ----------
    model : estimator or dict
        Any estimator of this package, alone or within a `Pipeline`, `FixedThresholdClassifier`
        or `TunedThresholdClassifierCV`; or a result of `BSstack` or `BSLStack`, or its `BSmodel`.
    path : str or path
        The file; `.sstack` is the usual extension.
    training_data : bool
        Whether to keep the training samples' ids, outcomes and held-out predictions. No
        prediction needs them. The manual lists what a file still tells of those samples.
    trusted : list
        The model's classes and functions from outside scikit-learn, or their full names.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> path = pathlib.Path(tempfile.mkdtemp(), "diabetes.sstack")
    >>> ss.save(ss.ForestRegressor(10).fit(views, y), path)
    >>> path.exists()
    True
    """
    _require_model(model)
    path = as_path(path)
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(f"Cannot save to {path}: name a file in a folder that exists.")
    with replacing(path) as file:
        _write(model, file, training_data, trusted)


def load(path: FilePath, *, trusted: Iterable[Any] = ()) -> Any:
    """Read a model that `save` wrote, in this release or an earlier one.

    Parameters
    ----------
    path : str or path
        The file.
    trusted : list
        As for `save`. They are imported, so name only code that you would run.

    Returns
    -------
    estimator or dict
        The model, with its parameters and all that it needs to predict.

    Raises
    ------
    InputError
        If the file is missing, foreign, damaged or of a newer format, or if an estimator of your
        own within it no longer predicts as it did.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> model = ss.ForestRegressor(10).fit(views, y)
    >>> ss.save(model, path := pathlib.Path(tempfile.mkdtemp(), "diabetes.sstack"))
    >>> ss.load(path).predict(views).equals(model.predict(views))
    True
    """
    return read_file(path, trusted)[0]


def read_file(path: FilePath, trusted: Iterable[Any]) -> tuple[Any, Fields]:
    """Return the model, and the file's list of contents."""
    if not (path := as_path(path)).is_file():
        raise InputError(f"There is no file {path}.")
    with path.open("rb") as file:
        return _read(file, str(path), trusted)


def to_bytes(model: Any, training_data: bool = True, *, trusted: Iterable[Any] = ()) -> bytes:
    """Return what `save` would write; by default the whole model, as an R fit holds it."""
    _require_model(model)
    _write(model, file := io.BytesIO(), training_data, trusted)
    return file.getvalue()


def from_bytes(data: bytes | bytearray, *, trusted: Iterable[Any] = ()) -> Any:
    """Return the model that `to_bytes` wrote."""
    return _read(io.BytesIO(data), _IN_MEMORY, trusted)[0]


def from_release_1_pickle(data: bytes | bytearray, *, trusted: Iterable[Any] = ()) -> Any:
    """Return the model in the pickle of an R fit of release 0.1.0."""
    from ._format1_pickle import read_pickle

    names = trusted_names(trusted)
    with _reporting_damage(_IN_MEMORY):
        model = read_pickle(bytes(data), names)
        require(is_model(model), "it holds no model")
    return model


def is_model(model: Any) -> bool:
    core = innermost(model)
    return is_stack_result(model) or (isinstance(core, MemberModel) and bool(kind_name(core)))


def _require_model(model: Any) -> None:
    if not is_model(model):
        raise InputError(
            "save(model, path) takes an estimator of sstack_py, alone or at the end of a pipeline "
            f"or under a threshold, or a result of BSstack; got {full_name(type(model))}. Of a "
            "search, save its best_estimator_."
        )


def _write(model: Any, file: BinaryIO, training_data: bool, trusted: Iterable[Any]) -> None:
    if training_data not in (True, False):
        raise InputError(Option("training_data"), f" must be True or False; got {training_data!r}.")
    if isinstance(model, Mapping):
        model = result_to_save(model, training_data)
    with ZipFile(file, "w") as archive:
        contents = {
            "format": FORMAT,
            "version": VERSION,
            "sstack_py": __version__,
            "objects": write_objects(archive, model, training_data, trusted_names(trusted)),
        }
        archive.writestr(ZipInfo(CONTENTS), json.dumps(contents, separators=(",", ":")))


def _read(file: BinaryIO, name: str, trusted: Iterable[Any]) -> tuple[Any, Fields]:
    names = trusted_names(trusted)
    if file.read(4) != b"PK\x03\x04":
        raise _foreign(name)
    n_bytes = file.seek(0, io.SEEK_END)
    with _reporting_damage(name), ZipFile(file) as archive:
        contents = _contents(archive, name, n_bytes)
        if contents["version"] == 1:
            from ._format1 import read_format_1  # It imports every method.

            model = read_format_1(archive, contents, names)
        else:
            model = read_format_2(archive, contents["objects"], names)
        require(is_model(model), "it holds no model")
    return model, contents


@contextmanager
def _reporting_damage(name: str) -> Iterator[None]:
    try:
        yield
    except (InputError, ImportError, MemoryError):
        raise
    except Exception as error:  # Damage shows wherever the damaged part is first used.
        plain = type(error) in (ValueError, BadZipFile)
        fault = str(error)[:200] if plain else repr(error)[:200]
        raise InputError(
            f"{name} is truncated or damaged ({fault}). Copy it again, or save the model anew."
        ) from error


def _foreign(name: str) -> InputError:
    return InputError(f"{name} is not a model file; give one that sstack_py has saved.")


def _contents(archive: ZipFile, name: str, n_bytes: int) -> Fields:
    if CONTENTS not in archive.namelist():
        raise _foreign(name)
    check_sizes(archive, n_bytes)
    contents = json.loads(archive.read(CONTENTS))
    if not isinstance(contents, dict) or contents.get("format") != FORMAT:
        raise _foreign(name)
    if contents["version"] > VERSION:
        raise InputError(
            f"{name} has format {contents['version']}, and this sstack_py reads up to format "
            f"{VERSION}. Upgrade to sstack_py {contents['sstack_py']} or later."
        )
    return contents
