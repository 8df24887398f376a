"""R's tables as Python's, and Python's results in types that reticulate converts faithfully."""

from __future__ import annotations

import dataclasses
import inspect
from collections.abc import Mapping
from pathlib import PurePath
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from ..cran import is_stack_result
from ..data import Staircase, as_text, text_index
from ..models import MemberModel
from ..outcomes import ManyNumbers
from ..saving import to_bytes


class Live(NamedTuple):
    """A model that R is to hold as a Python object, for the length of one call."""

    model: MemberModel


def text_column(codes: np.ndarray, levels: list[str], is_factor: bool, is_ordered: bool) -> Any:
    """Return R's text or factor, given codes that count from 0 with -1 for a gap."""
    if is_factor:
        return pd.Categorical.from_codes(codes, levels, ordered=is_ordered)
    return np.array([*levels, np.nan], dtype=object)[codes]


def table(
    numbers: np.ndarray, texts: list[Any], places: list[int], names: list[str] | None, ids: Any
) -> pd.DataFrame:
    """Return a table from a matrix of its numeric columns, and the others with their `places`."""
    frame = pd.DataFrame(numbers, copy=False)
    if texts:
        frame.columns = np.delete(np.arange(numbers.shape[1] + len(texts)), places)
        others = pd.DataFrame(dict(zip(places, texts, strict=True)))
        frame = pd.concat([frame, others], axis=1).sort_index(axis=1)
    frame.columns = pd.RangeIndex(frame.shape[1]) if names is None else names
    if ids is None:
        frame.attrs["first_row_number"] = 1
    else:
        frame.index = pd.Index(ids)
    return frame


def only_column(frame: pd.DataFrame) -> pd.Series:
    return frame.iloc[:, 0]


def outcome(frame: pd.DataFrame, is_nameless: bool, is_surv: bool) -> pd.DataFrame:
    """Mark an outcome with what R says of it beyond its values."""
    frame.attrs |= {"is_from_r": True, "declares_event": is_surv}
    if is_nameless:
        frame.columns = pd.RangeIndex(frame.shape[1])
    return frame


def plain(value: Any) -> Any:
    """Return `value` in types that reticulate converts faithfully; R rebuilds each `kind`."""
    if isinstance(value, Live):
        return {"kind": "model", "model": value.model}
    if isinstance(value, MemberModel):
        return _plain_fit(value)
    if isinstance(value, pd.DataFrame):
        return {
            "kind": "table",
            "ids": None if _is_numbered(value) else text_index(value.index).tolist(),
            "n_rows": len(value),
            "names": text_index(value.columns).tolist(),
            "columns": [_plain_column(column) for _, column in value.items()],
        }
    if dataclasses.is_dataclass(value) or isinstance(value, Staircase):
        return plain(_fields_of_result(value))
    if isinstance(value, Mapping):
        kind = "stack" if is_stack_result(value) and "BSmodel" in value else "list"
        return {"kind": kind, "items": {name: plain(item) for name, item in value.items()}}
    if isinstance(value, PurePath):
        return str(value)
    if isinstance(value, pd.Series):
        return plain(value.to_frame())
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    if isinstance(value, np.ndarray) and value.dtype.kind != "f":
        return value.tolist()
    return value


def _plain_fit(model: Any) -> dict[str, Any]:
    fit = {
        "kind": "fit",
        "estimator": type(model).__name__,
        "n_samples": int(model.n_samples_),
        "views": list(model.schema_.views),
        "statement": model.outcome_statement(),
        "bytes": bytearray(to_bytes(model)),
    }
    if "probabilities" in model.abilities:
        classes = [as_text(label) for label in model.classes_]
        levels = [classes[at] for at in model.outcome_.shown]
        fit |= {"classes": classes, "levels": levels, "is_ordered": model.outcome_.is_ordered}
    if "curves" in model.abilities:
        fit["last_follow_up"] = model.last_follow_up_
    if isinstance(model.outcome_, ManyNumbers):
        fit["outcomes"] = model.outcome_.names
    if "formula" in model.abilities:
        fit["equation"] = str(model.formula())
    return fit | vars(model).get("r_attributes_", {})


def _fields_of_result(result: Any) -> dict[str, Any]:
    properties = inspect.getmembers(type(result), lambda member: isinstance(member, property))
    names = dict.fromkeys([*vars(result), *dict(properties)])
    fields = {name: getattr(result, name) for name in names if name != "donors" and name[0] != "_"}
    if outcome := fields.pop("outcome", None):
        fields |= {"pos_label": outcome.pos_label, "task": outcome.task}
        fields["times"] = vars(outcome).get("times")
    return fields | {"text": repr(result)}


def _is_numbered(frame: pd.DataFrame) -> bool:
    return isinstance(frame.index, pd.RangeIndex) and frame.index.start == 0


def _plain_column(column: pd.Series) -> Any:
    if column.dtype.kind in "fiub":
        return column.to_numpy()
    is_factor = isinstance(column.dtype, pd.CategoricalDtype)
    codes, levels = (column.cat.codes, column.cat.categories) if is_factor else pd.factorize(column)
    return {
        "kind": "factor" if is_factor else "text",
        "codes": np.asarray(codes, np.int32),
        "levels": [as_text(level) for level in levels],
        "is_ordered": is_factor and bool(column.cat.ordered),
    }
