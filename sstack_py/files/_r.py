"""R's .rds and .RData files.

rdata parses them. Its own conversion to Python is not used: it loses the names of text vectors
and of repeated list elements, ignores the classes that change what a number means, and fails on
a whole file for one function in it.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from .._errors import InputError, InputWarning, some
from .._extras import import_extra
from ._options import Options
from ._stored import Contents, Stored, stored_frame

_ZSTD = b"\x28\xb5\x2f\xfd"
_VECTORS = ("LGL", "INT", "REAL", "STR")
_NEVER_DATA = ("CLO", "BUILTIN", "SPECIAL", "LANG", "NILVALUE")
_MATRIX_CLASSES = {f"{kind}g{form}Matrix" for kind in "dln" for form in "CRTe"}
_TIME_UNITS = {"Date": "D", "POSIXct": "s"}


@dataclass(frozen=True, eq=False)
class RObject:
    """An object as rdata parsed it."""

    parsed: Any
    decode: Callable[[Any], str | None]

    @property
    def type(self) -> str:
        return str(self.parsed.info.type.name)

    def _wrap(self, parsed: Any) -> RObject:
        return RObject(parsed.referenced_object or parsed, self.decode)

    def _pairs(self, link: Any) -> Iterator[tuple[str, RObject]]:
        while link is not None and link.info.type.name == "LIST":
            name = link.tag and self.decode(self._wrap(link.tag).parsed.value)
            yield name or "", self._wrap(link.value[0])
            link = link.value[1]

    @cached_property
    def attributes(self) -> dict[str, RObject]:
        return dict(self._pairs(self.parsed.attributes))

    def listed(self, attribute: str) -> list[Any]:
        """Return an attribute that is a vector, or nothing."""
        found = self.attributes.get(attribute)
        return found.plain().tolist() if found and found.type in _VECTORS else []

    def elements(self) -> list[tuple[str, RObject]]:
        """Return the elements of a list, or the objects of an .RData file, with their names."""
        if self.type == "LIST":
            return list(self._pairs(self.parsed))
        names = self.listed("names") or [""] * len(self.parsed.value)
        return [
            (n or "", self._wrap(item)) for n, item in zip(names, self.parsed.value, strict=True)
        ]

    def plain(self) -> np.ndarray:
        """Return a vector without regard to its class; integers and logicals may be masked."""
        if self.type == "STR":
            return np.array([self.decode(cell) for cell in self.parsed.value], object)
        return self.parsed.value


def r_contents(path: Path, options: Options) -> Contents:
    rdata = import_extra("rdata", "r")
    content = path.read_bytes()
    if content.startswith(_ZSTD):
        raise InputError(
            f"{path} is compressed with zstd, which is not read. Save it again in R with "
            'compress = "gzip".'
        )
    with warnings.catch_warnings(action="ignore", category=UserWarning):  # About the extension.
        parsed = rdata.parser.parse_data(content)
    decode = partial(rdata.conversion.convert_char, default_encoding=options.encoding)
    whole, name = RObject(parsed.object, decode), path.name.partition(".")[0]
    if whole.type == "LIST":
        objects = [(key, item) for key, item in whole.elements() if _may_be_data(key, item)]
        if len(objects) == 1:
            ((name, whole),) = objects
    found = dict(_leaves(whole, name, path, outermost=True))
    tables = {name: item for name, item in found.items() if _is_table(item)}
    advice = "Take a table out of its object in R, as with as.matrix(otu_table(x)) or assay(x)."
    if not tables:
        raise InputError(f"{path} holds no data frame, matrix or named vector. {advice}")
    if others := [name for name in found if name not in tables]:
        message = f"Left out {some(others)} of {path}: no data frame, matrix or named vector."
        warnings.warn(InputWarning(f"{message} {advice}"), stacklevel=2)
    return {
        name: partial(_stored, table, name, f"{name!r} in {path}") for name, table in tables.items()
    }


def _may_be_data(name: str, item: RObject) -> bool:
    return item.type not in _NEVER_DATA and name != ".Random.seed"


def _leaves(
    item: RObject, name: str, path: Path, *, outermost: bool = False
) -> Iterator[tuple[str, RObject]]:
    """Yield whatever nested lists hold, under names such as `study$rna`."""
    if item.type not in ("VEC", "LIST") or "data.frame" in item.listed("class"):
        yield name, item
        return
    elements = item.elements()
    if len(set(keys := [key for key, _ in elements if key])) < len(keys):
        raise InputError(
            f"A list in {path} has {len(elements)} elements under the names "
            f"{some(dict.fromkeys(keys))}. Give each element a name of its own, or none."
        )
    for position, (key, element) in enumerate(elements, 1):
        if _may_be_data(key, element):
            inner = key if outermost else f"{name}${key}"
            yield from _leaves(element, inner if key else f"{name}_{position}", path)


def _is_table(item: RObject) -> bool:
    if item.type in _VECTORS:
        n_dimensions = len(item.listed("dim"))
        is_named = bool(item.attributes.keys() & {"names", "dimnames"})
        return n_dimensions == 2 or (n_dimensions < 2 and is_named)
    return bool({"data.frame", *_MATRIX_CLASSES}.intersection(item.listed("class")))


def _stored(table: RObject, name: str, where: str) -> Stored:
    frame = _data_frame(table, where) if table.type == "VEC" else _matrix(table, name)
    return stored_frame(frame, where, first_row_number=1)


def _data_frame(table: RObject, where: str) -> pd.DataFrame:
    parts = []
    for number, (name, column) in enumerate(table.elements(), 1):
        name = name or f"V{number}"
        if column.type not in _VECTORS:
            message = f"Left out column {name!r} of {where}: it is a list, not a vector."
            warnings.warn(InputWarning(message), stacklevel=2)
        elif len(column.listed("dim")) == 2:  # As scale() and Surv() leave them.
            part = _matrix(column, name).reset_index(drop=True)
            names = [f"{name}.{inner}" for inner in part] if part.shape[1] > 1 else [name]
            parts.append(part.set_axis(names, axis=1))
        else:
            parts.append(pd.Series(_values(column), name=name))
    frame = pd.concat(parts, axis=1) if parts else pd.DataFrame()
    row_names = table.listed("row.names")
    is_automatic = not row_names or row_names[0] is None  # R stores 1:n as c(NA, -n).
    return frame if is_automatic or not parts else frame.set_axis(row_names)


def _matrix(item: RObject, name: str) -> pd.DataFrame:
    """Return a matrix, or a vector as one column."""
    shape = item.listed("dim") or item.listed("Dim")
    dimnames = item.attributes.get("dimnames") or item.attributes.get("Dimnames")
    labels: list[Any] = [
        names.plain() if names.type == "STR" else None
        for _, names in (dimnames.elements() if dimnames else [])
    ]
    if len(shape) < 2:
        return pd.DataFrame({name: _values(item)}, labels[0] if labels else item.listed("names"))
    values: Any = _dense(item, shape) if item.type == "S4" else _values(item)
    if isinstance(values.dtype, pd.api.extensions.ExtensionDtype):
        values = values.to_numpy(na_value=np.nan) if values.isna().any() else values.to_numpy()
    rows, columns = labels or (None, None)
    columns = [f"V{number + 1}" for number in range(shape[1])] if columns is None else columns
    return pd.DataFrame(np.reshape(values, shape, order="F"), rows, columns)


def _dense(matrix: RObject, shape: list[int]) -> np.ndarray:
    """Return the values of a matrix from R's Matrix package."""
    slots = {name: slot.plain() for name, slot in matrix.attributes.items() if len(name) == 1}
    if not slots.keys() & {"i", "j"}:
        return np.ma.filled(slots["x"].astype(float), np.nan)
    positions = slots["i"] if "i" in slots else slots["j"]
    x = np.ma.filled(slots["x"].astype(float), np.nan) if "x" in slots else np.ones(len(positions))
    if "p" not in slots:
        return sparse.coo_array((x, (slots["i"], slots["j"])), tuple(shape)).toarray()
    compressed = sparse.csc_array if "i" in slots else sparse.csr_array
    stored = compressed((x, positions, slots["p"]), tuple(shape))
    stored.check_format()  # `toarray` does not check its indices.
    return stored.toarray()


def _values(vector: RObject) -> Any:
    """Return a vector as its class means it."""
    values, classes = vector.plain(), vector.listed("class")
    gaps, values = np.ma.getmaskarray(values), np.ma.getdata(values)
    if "factor" in classes:
        # A gap is NA to R and 0 to rdata's writer; addNA() makes it a level.
        levels = np.array([None, *vector.listed("levels")], object)
        known = [level for level in levels if level is not None]
        return pd.Categorical(levels[np.where(gaps, 0, values)], known, "ordered" in classes)
    if "integer64" in classes:  # bit64 keeps an integer's bits in a double.
        values = np.ascontiguousarray(values, "=f8").view(np.int64)
        gaps = values == np.iinfo(np.int64).min
    # haven keeps the codes that SPSS declares as missing.
    if declared := vector.listed("na_values"):
        gaps = gaps | np.isin(values, declared)
    if span := vector.listed("na_range"):
        gaps = gaps | ((span[0] <= values) & (values <= span[1]))
    if unit := next((_TIME_UNITS[name] for name in classes if name in _TIME_UNITS), None):
        return pd.to_datetime(np.where(gaps, np.nan, values), unit=unit).to_numpy()
    if values.dtype.kind == "b":
        return pd.arrays.BooleanArray(values, gaps)
    if values.dtype.kind == "i":
        return pd.arrays.IntegerArray(values.astype(values.dtype.newbyteorder("=")), gaps)
    return np.where(gaps, np.nan, values)
