"""Databases, or views, into one table."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import pandas as pd

from ._errors import InputError
from ._labelled import read_outcomes
from ._learning import Views, learn_table
from ._matching import match_samples
from ._sources import feature_sources
from ._table import Table


def read_features(X: Any, views: Views = None, *, find_views: bool = True) -> Table:
    """Apply the input rules to `X` alone."""
    shape, sources = feature_sources(X)
    samples, rows = match_samples(sources)
    return learn_table(shape, sources, rows, samples, views, find_views=find_views)


def merge_tables(tables: Sequence[Any]) -> pd.DataFrame:
    """Merge databases into one table, with NaN where none of them has a value.

    The same column name is one feature and the same id is one sample, so two different values for
    them are an error. Samples and features stand in the order in which they are first met.
    """
    if not isinstance(tables, list | tuple) or not tables:
        raise InputError(
            f"merge_tables takes a list of tables; got {type(tables).__name__}. "
            "For a dict of views, use join_views."
        )
    return read_features(tables, find_views=False).to_frame()


def join_views(views: Mapping[str, Any], y: Any = None) -> Any:
    """Join views into one table whose columns are named `view::feature`.

    Returns the table or, given `y`, the table and `y` for the samples that have a view and an
    outcome, in the same order: what scikit-learn's splitters and searches need.
    """
    if feature_sources(views)[0] != "views":
        raise InputError(
            f"join_views takes a dict of views, {{name: table}}; got {type(views).__name__}. "
            "For a list of databases, use merge_tables."
        )
    table = read_features(views)
    frame = table.to_frame()
    if y is None:
        return frame
    name = y.columns[0] if isinstance(y, pd.DataFrame) else getattr(y, "name", None)
    outcomes = pd.Series(read_outcomes(views, y, classify=True), table.samples, name=name)
    kept = outcomes.notna().to_numpy() & table.present.any(axis=1)
    outcomes = outcomes[kept].infer_objects()
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        outcomes = outcomes.astype(y.dtype)
    return frame[kept], outcomes
