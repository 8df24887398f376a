"""The shapes that `X`, `y` and `groups` come in, each brought to one form."""

from __future__ import annotations

import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from .._errors import InputError, Option, Part, Phrase, some
from ._annotated import dense, is_annotated, obs_column, with_layer
from ._wording import DICT, ROW_NAMES

SEPARATOR = "::"
Shape = Literal["table", "views", "databases"]

_FEW_CELLS = 1024
_SAMPLE_ID = re.compile(r"(sample|specimen)[\W_]?(id|name|barcode)?", re.IGNORECASE)
_OTHER_ID = re.compile(
    r"id|barcode|(patient|subject|participant|person|case|donor|cell)[\W_]?(id|barcode)"
    r"|patient|subject|participant|(f\.)?eid|iid|mrn|u?subjid|seqn|record_id",
    re.IGNORECASE,
)


def as_text(label: Any) -> str:
    """Return an id, name or level as text, with 7, 7.0 and "7" alike."""
    if isinstance(label, float | np.floating) and float(label).is_integer():
        return str(int(label))
    return str(label)


def text_index(labels: pd.Index) -> pd.Index:
    if labels.inferred_type == "string":
        return labels.astype(object, copy=False)
    convert = str if labels.dtype.kind in "iu" else as_text
    return pd.Index(list(map(convert, labels.tolist())), dtype=object)


def is_numbering(index: pd.Index) -> bool:
    """Tell whether an index only counts from 0, and so carries no ids or names."""
    is_range = isinstance(index, pd.RangeIndex)
    return is_range and (index.start, index.step, index.name) == (0, 1, None)


def is_id_name(name: Any) -> bool:
    """Tell whether a column is named as one that holds ids, such as `sample_id`."""
    return bool(_SAMPLE_ID.fullmatch(str(name)) or _OTHER_ID.fullmatch(str(name)))


@dataclass(frozen=True, eq=False)
class Source:
    """One table as the caller gave it."""

    name: str  # the view's name, or the argument's
    where: Part  # how messages refer to it
    frame: pd.DataFrame
    takes_index: bool = True  # False for polars and Arrow, whose ids can only be a column
    whole: pd.DataFrame | None = None  # the table as given, if `frame` is only some of its columns

    def __post_init__(self) -> None:
        for kind, index in (("ids", self.frame.index), ("feature names", self.frame.columns)):
            if isinstance(index, pd.MultiIndex):
                raise InputError(self.where, f" has {index.nlevels} levels of {kind}; give one.")
            if not index.is_unique:
                self._refuse_repeats(index, kind)

    def _refuse_repeats(self, index: pd.Index, kind: str) -> None:
        repeated = some(index[index.duplicated()].unique())
        raise InputError(self.where, f" has duplicate {kind}: {repeated}. Each must occur once.")

    def _checked_text(self, index: pd.Index, kind: str) -> pd.Index:
        text = text_index(index)
        if index.inferred_type not in ("string", "integer") and not text.is_unique:
            self._refuse_repeats(text, kind)
        return text

    @property
    def has_ids(self) -> bool:
        return not is_numbering(self.frame.index)

    @property
    def has_names(self) -> bool:
        return not is_numbering(self.frame.columns)

    @property
    def id_column(self) -> str | None:
        """The column that gave the ids, which stays in the frame but is no feature."""
        return None if self.takes_index else self.frame.index.name

    @cached_property
    def labels(self) -> pd.Index:
        """The ids as given, or the row numbers, which R's side starts at 1."""
        if not self.has_ids:
            first = self.frame.attrs.get("first_row_number", 0)
            return pd.RangeIndex(first, first + len(self.frame))
        return self.frame.index

    @cached_property
    def ids(self) -> pd.Index:
        self.require_every_id()
        return self._checked_text(self.labels, "ids")

    def require_every_id(self) -> None:
        if self.labels.hasnans:
            row = int(np.argmax(self.labels.isna())) + 1
            raise InputError(self.where, f" has no id in row {row}. Give it one, or drop the row.")

    @cached_property
    def dtypes(self) -> list[Any]:
        return self.frame.dtypes.tolist()

    @cached_property
    def block(self) -> np.ndarray | None:
        """The cells without a copy, if pandas holds them as one array of numbers."""
        first = self.dtypes[0]
        # pandas has no public way to ask whether `to_numpy` would copy.
        is_one = getattr(getattr(self.frame, "_mgr", None), "is_single_block", False)
        is_number = isinstance(first, np.dtype) and first.kind in "fiub"
        return self.frame.to_numpy() if is_one and is_number else None

    @cached_property
    def few_cells(self) -> np.ndarray | None:
        """A small mixed table as objects, whose columns NumPy takes far faster than pandas."""
        if self.block is not None or self.frame.shape[1] == 1 or self.frame.size > _FEW_CELLS:
            return None
        return self.frame.to_numpy(object, na_value=np.nan) if "O" in self.kinds else None

    @cached_property
    def kinds(self) -> np.ndarray:
        """The NumPy kind of each column."""
        if self.block is not None:
            return np.full(len(self.dtypes), self.dtypes[0].kind, "U1")
        return np.array([dtype.kind for dtype in self.dtypes], "U1")

    @cached_property
    def names(self) -> pd.Index:
        return self._checked_text(self.frame.columns, "feature names")

    def id_advice(self, column: str | None = None) -> Phrase:
        """Say how to give this table its ids, which may be in `column`."""
        if not self.takes_index:
            how = f", as with rename({{{column!r}: 'sample_id'}})" if column else ""
            return Phrase(f"Put the ids in a column named 'sample_id'{how}")
        return Phrase(
            f"Make the ids {ROW_NAMES}, as with set_index({column or 'id'!r})",
            f"Make the ids the row names, or name their column with id = {column or '...'!r}",
            f"Name the column of ids with --id-column {column or 'NAME'}",
        )


def feature_sources(X: Any) -> tuple[Shape, list[Source]]:
    """Return which shape `X` has, and its tables."""
    if is_annotated(X):
        X = with_layer(X).tables
        if list(X) == [""]:  # Nothing slices an AnnData by position, so it keeps its ids.
            return "databases", [table_source(X[""], "X", Option("X"))]
    if isinstance(X, Mapping) and not sparse.issparse(X):
        if not X:
            raise InputError(Option("X"), " is an empty ", DICT, "; give at least one view.")
        names = [as_text(name) for name in X]
        if unfit := [name for name in names if SEPARATOR in name or names.count(name) > 1]:
            raise InputError(f"View names must differ and lack {SEPARATOR!r}; got {some(unfit)}.")
        views = zip(names, X.values(), strict=True)
        return "views", [table_source(view, name, f"view {name!r}") for name, view in views]
    if isinstance(X, list | tuple) and any(len(getattr(item, "shape", ())) == 2 for item in X):
        names = [f"X{number}" for number in range(1, len(X) + 1)]
        return "databases", [table_source(x, n, n) for x, n in zip(X, names, strict=True)]
    if isinstance(X, pd.Series):
        X = X.to_numpy()  # One sample or one feature? The message below asks.
    return "table", [table_source(X, "X", Option("X"))]


def has_ids(X: Any) -> bool:
    """Tell whether the samples of `X` have ids, and not only row numbers."""
    return any(source.has_ids for source in feature_sources(X)[1])


def table_source(table: Any, name: str, where: Part) -> Source:
    takes_index = not _is_columnar(table)
    if not isinstance(table, pd.DataFrame):
        table = _as_frame(table, where)
    if table.shape[1] == 0:
        raise InputError(
            where, f" has 0 feature(s) (shape={table.shape}) while a minimum of 1 is required."
        )
    return Source(name, where, table, takes_index)


def _is_columnar(table: Any) -> bool:
    """Tell whether this is a table or a column of polars or Arrow."""
    return hasattr(type(table), "to_pandas")


def _from_columnar(table: Any) -> pd.DataFrame:
    """Return it as a data frame, indexed by its column of ids if it has one."""
    frame = pd.DataFrame(table.to_pandas(), copy=False)
    if not is_numbering(frame.index):
        return frame
    names = frame.columns.tolist()
    of_samples = [name for name in names if _SAMPLE_ID.fullmatch(str(name))]
    others = [name for name in names if _OTHER_ID.fullmatch(str(name))]
    # A patient may give several samples, and a column called "sample" may hold their kind.
    for name in of_samples + others:
        is_surely_id = name in of_samples and name.casefold().endswith("id")
        if is_surely_id or frame[name].is_unique:
            frame.index = pd.Index(frame[name])
            break
    return frame


def _as_frame(table: Any, where: Part) -> pd.DataFrame:
    if isinstance(table, pd.Series):
        return table.to_frame()
    if _is_columnar(table):
        return _from_columnar(table)
    if is_annotated(table) and "" in (tables := with_layer(table).tables):
        return tables[""]
    if sparse.issparse(table):
        table = dense(table)
    if np.ma.isMaskedArray(table):
        return pd.DataFrame(table)
    array = np.asarray(table, dtype=object if isinstance(table, list | tuple) else None)
    if array.ndim != 2:
        raise InputError(
            where,
            f" must be a table of samples by features; got {type(table).__name__} of shape "
            f"{array.shape}. Reshape your data: (-1, 1) for one feature, (1, -1) for one sample.",
        )
    frame = pd.DataFrame(array, copy=False)
    return frame.infer_objects() if array.dtype == object else frame


def beside(X: Any, value: Any, argument: str) -> Any:
    """Return an argument that has a value for each sample of `X`, in a form that pandas reads.

    A name, or for survival a pair of names, stands for columns of the `obs` of `X`.
    """
    names = [value] if isinstance(value, str) else value
    are_names = isinstance(names, list | tuple) and 0 < len(names) <= 2
    if are_names and all(isinstance(name, str) for name in names) and is_annotated(X):
        columns = [obs_column(X, name, argument) for name in names]
        return columns[0] if len(columns) == 1 else pd.concat(columns, axis=1)
    if not _is_columnar(value):
        return value
    if len(getattr(value, "shape", ())) != 2 or value.shape[1] == 1:
        return value.to_pandas()
    frame = _from_columnar(value)
    return frame.drop(columns=frame.index.name) if frame.index.name in frame else frame


def vector_source(vector: Any, name: str) -> Source:
    """Return `y`, `groups` or `sample_weight` as a table of one column."""
    takes_index, vector = not _is_columnar(vector), beside(None, vector, name)
    if isinstance(vector, str):
        raise InputError(
            Option(name),
            f" must have a value for each sample; got {vector!r}.",
            Phrase(" A name stands for a column only in the obs of AnnData or MuData.", "", ""),
        )
    if isinstance(vector, Mapping):
        vector = pd.Series(vector)
    if not isinstance(vector, pd.Series | pd.DataFrame | pd.Categorical):
        vector = np.asarray(vector, dtype=object if isinstance(vector, list | tuple) else None)
        if vector.ndim == 2 and vector.shape[1] == 1:
            message = f"A column-vector {name} was passed when a 1d array was expected."
            warnings.warn(message, DataConversionWarning, stacklevel=2)
        if vector.ndim not in (1, 2):
            raise InputError(
                Option(name), f" should be a 1d array; got one of shape {vector.shape}."
            )
    frame = vector.to_frame() if isinstance(vector, pd.Series) else vector
    frame = frame if isinstance(frame, pd.DataFrame) else pd.DataFrame(frame).infer_objects()
    source = Source(name, Option(name), frame, takes_index)
    if frame.shape[1] != 1:
        raise InputError(
            Option(name),
            f" must be one column; got {frame.shape[1]}: {some(frame.columns)}. ",
            source.id_advice(),
            ", and keep one other column.",
        )
    return source
