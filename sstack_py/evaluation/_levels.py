"""The labels that divide a cohort: the levels of `by`, and a new cohort's groups."""

from __future__ import annotations

from functools import reduce
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._errors import InputError, Option, some
from ..data import as_text, beside, column_names, feature_sources, is_column
from ..outcomes import Classes, read_outcomes

_MOST_LEVELS, _UNKNOWN = 100, "(unknown)"


class Levels(NamedTuple):
    name: str
    labels: pd.Categorical  # for each sample

    def marks(self) -> np.ndarray:
        return np.eye(len(self.labels.categories))[self.labels.codes]


def vectors_named(X: Any, name: Any) -> list[pd.Series]:
    """Return the column of that name from each table of `X` that has one."""
    shape, sources = feature_sources(X)
    return [
        source.frame.iloc[:, position]
        for source in sources
        for position, column in enumerate(column_names(shape, source))
        if is_column(column, as_text(name))
    ]


def read_beside(X: Any, given: Any, option: str, samples: pd.Index) -> pd.Series:
    """Return a label or NaN for each sample, from a vector or from the name of a column of `X`."""
    vectors = [beside(X, given, option)]
    if isinstance(vectors[0], str | int) and not (vectors := vectors_named(X, given)):
        names = some(feature_sources(X)[1][0].names)
        raise InputError(Option(option, given), f" names no column of X, which has {names}.")
    found = [read_outcomes(X, vector, Classes, option, samples) for vector in vectors]
    labels = reduce(pd.Series.combine_first, (pd.Series(part, dtype=object) for part in found))
    name = getattr(vectors[0], "name", None)
    return labels.map(as_text, na_action="ignore").rename(name if isinstance(name, str) else option)


def read_levels(X: Any, by: Any, samples: pd.Index, rows: Any) -> Levels | None:
    """Return the levels of `by`, if it is given, for some `rows` of the samples."""
    if by is None:
        return None
    labels = read_beside(X, by, "by", samples).iloc[rows]
    if not 0 < labels.nunique() <= _MOST_LEVELS:
        raise InputError(
            Option("by"),
            f" has {labels.nunique()} levels among these samples; it needs 1 to {_MOST_LEVELS}. "
            "Give a category such as the site or the batch, or cut a number into bands.",
        )
    return Levels(str(labels.name), pd.Categorical(labels.fillna(_UNKNOWN)))
