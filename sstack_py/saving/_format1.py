"""Format 1, which release 0.1.0 wrote, as today's objects.

A file or a pickle is first read into plain `Record`s. These are then converted to today's classes,
starting from the outermost.
"""

from __future__ import annotations

import io
import json
from collections.abc import Callable
from dataclasses import dataclass
from decimal import Decimal
from types import SimpleNamespace
from typing import Any
from zipfile import ZipFile

import numpy as np
import pandas as pd

from ..bootstrap import HeldOutMoments
from ..multiview import average_precisions, mcc_matrix, plain_predictor
from ..outcomes import Classes, Numbers
from ._archive import check_sizes
from ._external import verified
from ._format1_autostack import AUTOSTACK_UPGRADES
from ._kind import Fields
from ._objects import build_object, read_objects
from ._soundness import check_own
from ._values import FORMS

# Values that later formats write as text.
_RETIRED_FORMS: dict[str, Callable[..., Any]] = {
    "bytes": lambda text: bytes.fromhex(text),
    "decimal": lambda text: Decimal(text),
    "duration": lambda text: pd.Timedelta(text),
    "period": pd.Period,
}


@dataclass(eq=False)
class Record:
    """One of our objects, or a skops file, as format 1 has it."""

    kind: str
    fields: Fields


def read_format_1(archive: ZipFile, contents: Fields, trusted: list[str]) -> Any:
    versions = {"sklearn": contents["scikit-learn"]}

    def read(kind: str, fields: Fields) -> Any:
        if kind in FORMS:
            return FORMS[kind].put_together(**fields)
        if kind in _RETIRED_FORMS:
            return _RETIRED_FORMS[kind](**fields)
        extra = {"versions": versions, "check": None} if kind == "skops" else {}
        return Record(kind, fields | extra)

    return upgrade(read_objects(archive, contents["objects"], read), trusted)


def upgrade(model: Any, trusted: list[str]) -> Any:
    """Return `model` with today's object in place of each record."""
    done: dict[int, Any] = {}  # What was shared stays shared.

    def convert(value: Any) -> Any:
        if not isinstance(value, Record | list | dict) and type(value) is not tuple:
            return value
        if id(value) not in done:
            done[id(value)] = converted(value)
        return done[id(value)]

    def converted(value: Any) -> Any:
        if isinstance(value, dict):
            return type(value)({key: convert(item) for key, item in value.items()})
        if not isinstance(value, Record):
            return type(value)(map(convert, value))
        if value.kind == "multi-view-stack":
            _take_out_arrays(value.fields)
        fields = {name: convert(field) for name, field in value.fields.items()}
        return _build(value.kind, fields, trusted)

    return convert(model)


def _build(kind: str, fields: Fields, trusted: list[str]) -> Any:
    if kind == "unpickled":
        return verified(fields["value"], fields["versions"], None)
    if "schema_" in fields:  # A fitted estimator
        labels = fields.pop("classes_", None)
        fields["outcome_"] = Numbers() if labels is None else Classes(labels)
    if kind in AUTOSTACK_UPGRADES:
        made = AUTOSTACK_UPGRADES[kind](fields)
        check_own(made)
        return made
    if kind in _NEW_FIELDS:
        fields |= _NEW_FIELDS[kind](fields)
    return build_object(kind, fields, trusted)


def _external_predictor(fields: Fields) -> Fields:
    n_classes = fields.pop("n_classes")
    return {"outcome": Classes(np.arange(n_classes)) if n_classes else Numbers()}


def _bootstrap_stack(fields: Fields) -> Fields:
    if "held_out_" not in fields:
        return {}
    moments = HeldOutMoments.of(fields["held_out_"], fields["overlap_outcomes_"])
    return {"moments_": moments, "n_overlap_": len(fields["overlap_"])}


def _multi_view_stack(fields: Fields) -> Fields:
    if "held_out_" not in fields:
        return {}
    outcome, held_out, y = fields["outcome_"], fields["held_out_"], fields["training_classes_"]
    return {
        "mcc_matrix_": mcc_matrix(outcome, fields["members_"], held_out, y),
        "held_out_ap_": average_precisions(outcome, fields["pos_label_"], held_out, y),
    }


_NEW_FIELDS: dict[str, Callable[[Fields], Fields]] = {
    "bootstrap-stack": _bootstrap_stack,
    "external-predictor": _external_predictor,
    "multi-view-stack": _multi_view_stack,
    "quadratic": lambda fields: {"shrinkage": 0.5},
}


def _take_out_arrays(stack: Fields) -> None:
    """Replace the paper's learners by plain arrays, which load under any scikit-learn."""
    for member in stack.get("members_", ()):
        view = list(stack["schema_"].fields["views"])[member.fields["views"][0]]
        prepared = member.fields["predictor"]
        if (stack["learners"] or {}).get(view) or prepared.kind != "prepared-predictor":
            continue
        if (inner := prepared.fields["inner"]).kind == "external-predictor":
            held = inner.fields["estimator"].fields
            fitted = _bare_state(held["data"]) if "data" in held else held["value"]
            prepared.fields["inner"] = plain_predictor(fitted, inner.fields["n_classes"])


def _bare_state(data: bytes) -> Any:
    """Return the attributes in a skops file, without importing anything that it names."""

    def read(node: Fields) -> Any:
        match node["__loader__"]:
            case "JsonNode":
                return json.loads(node["content"])
            case "NdArrayNode" if node["type"] == "numpy":
                return np.load(io.BytesIO(archive.read(node["file"])), allow_pickle=False)[()]
            case "ListNode" | "TupleNode":
                return [read(item) for item in node["content"]]
            case "DictNode":
                return {name: read(item) for name, item in node["content"].items()}
            case "ObjectNode" if node.get("content", {}).get("__loader__") == "DictNode":
                return type(node["__class__"], (SimpleNamespace,), {})(**read(node["content"]))
        return None  # such as a function or a random generator, which predicting does not use

    with ZipFile(io.BytesIO(data)) as archive:
        check_sizes(archive, len(data))
        return read(json.loads(archive.read("schema.json")))
