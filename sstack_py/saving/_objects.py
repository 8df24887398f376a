"""A model as a flat list of objects, each of which refers only to earlier ones."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import Any
from zipfile import ZipFile

import numpy as np
from pandas.api.types import is_scalar

from ._archive import read_array, require, write_array
from ._external import code_named, dump_external, load_external, require_loadable
from ._kind import Fields
from ._kinds import SAVED_KINDS, kind_name
from ._soundness import check_own
from ._trust import require_trust
from ._values import FORMS


def write_objects(
    archive: ZipFile, model: Any, training_data: bool, trusted: list[str]
) -> list[Fields]:
    """Write the model's arrays and skops files, and return the list of its objects."""
    writer = _Writer(archive, training_data)
    writer.write(model)
    require_trust(writer.code, trusted)
    return writer.objects


class _Writer:
    def __init__(self, archive: ZipFile, training_data: bool) -> None:
        self.archive, self.training_data = archive, training_data
        self.objects: list[Fields] = []
        self.code: set[str] = set()  # the classes and functions that loading would import
        # Each value is kept alive, or Python might reuse its `id` for another.
        self._written: dict[int, tuple[int, Any]] = {}

    def write(self, value: Any, holder: Any = None) -> Any:
        """Return the JSON for `value`: itself, or a reference to its place among the objects."""
        if value is None or type(value) in (bool, int, str):
            return value
        if type(value) is float and math.isfinite(value):
            return value
        if id(value) not in self._written:
            self.objects.append(self._describe(value, holder))
            self._written[id(value)] = len(self.objects) - 1, value
        return {"ref": self._written[id(value)][0]}

    def _describe(self, value: Any, holder: Any) -> Fields:
        if isinstance(value, list):
            return {"kind": "list", "items": [self.write(item) for item in value]}
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            axes = write_array(self.archive, f"{len(self.objects)}.npy", value)
            return {"kind": "array", "axes": axes}
        if name := kind_name(value):
            return self._record(
                name, SAVED_KINDS[name].take_apart(value, self.training_data), value
            )
        for name, form in FORMS.items():
            if isinstance(value, form.types):
                return self._record(name, form.take_apart(value))
        if is_scalar(value):  # An id of an unusual type; ids are matched by their text anyway.
            return {"kind": "text", "text": str(value)}
        data, fields = dump_external(value, getattr(holder, "inputs", None))
        require_loadable(value, data, fields)
        self.code.update(code_named(data))
        described = self._record("skops", fields)
        with self.archive.open(f"{len(self.objects)}.skops", "w", force_zip64=True) as file:
            file.write(data)
        return described

    def _record(self, kind: str, fields: Fields, holder: Any = None) -> Fields:
        return {"kind": kind, **{name: self.write(part, holder) for name, part in fields.items()}}


def read_format_2(archive: ZipFile, described: list[Fields], trusted: list[str]) -> Any:
    # All at once, so that one refusal names everything that needs trust.
    external = (archive.read(name) for name in archive.namelist() if name.endswith(".skops"))
    require_trust({name for data in external for name in code_named(data)}, trusted)
    return read_objects(archive, described, partial(build_object, trusted=trusted))


def read_objects(
    archive: ZipFile, described: list[Fields], build: Callable[[str, Fields], Any]
) -> Any:
    """Return the last object. `build` makes each that is no list or array, given its kind."""
    objects: list[Any] = []

    def resolve(value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        require(0 <= value["ref"] < len(objects), "a reference leads nowhere")
        return objects[value["ref"]]

    for number, entry in enumerate(described):
        fields = {name: resolve(value) for name, value in entry.items()}
        kind = fields.pop("kind")
        if kind == "list":
            objects.append([resolve(item) for item in fields["items"]])
        elif kind == "array":
            objects.append(read_array(archive, f"{number}.npy", fields["axes"]))
        elif kind == "skops":
            objects.append(build(kind, fields | {"data": archive.read(f"{number}.skops")}))
        else:
            objects.append(build(kind, fields))
    return objects[-1]


def build_object(kind: str, fields: Fields, trusted: list[str]) -> Any:
    """Return the object that a kind and its fields describe in the current format."""
    if kind == "skops":
        return load_external(trusted=trusted, **fields)
    if kind == "text":
        return str(fields["text"])
    if kind in FORMS:
        return FORMS[kind].put_together(**fields)
    require(kind in SAVED_KINDS, f"it holds an object of the unknown kind {kind!r}")
    made = SAVED_KINDS[kind].build(fields)
    check_own(made)
    return made
