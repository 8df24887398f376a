"""The covariates that effects are adjusted for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from .._errors import InputError, Option, some
from ..data import (
    Schema,
    Table,
    align,
    beside,
    decode,
    feature_sources,
    is_column,
    match_with_vectors,
    obs_columns,
    read_features,
    vector_source,
)
from ..outcomes import Labelled
from ._likelihoods import dot, ratio
from ._terms import normal_scores, standardised

# A number with few values, such as a numbered batch, may have any effect at each.
_MOST_STEPS = 12
# A view bends with a covariate if a tenth of its terms do so at p < 0.01.
_BENDING_SHARE, _BENDING_P = 0.1, 0.01


def read_covariates(adjust: Any, X: Any, y: Any, data: Labelled) -> tuple[pd.DataFrame, np.ndarray]:
    """Return the covariates, with a row for each sample, and the table's columns among them."""
    names = [] if adjust is None else [adjust] if isinstance(adjust, str) else adjust
    is_list = isinstance(names, list | tuple | pd.Index)
    # A list with an entry for each sample holds a covariate's values, such as batches.
    if not is_list or len(names) == data.n_y:
        return _matched(beside(None, adjust, "adjust"), X, y, data), np.empty(0, int)
    in_obs = [name for name in names if obs_columns(X, str(name))]
    found = [_covariate_columns(name, data.table.schema) for name in names if name not in in_obs]
    columns = np.unique(np.concatenate([[], *found])).astype(int)
    frames = [_matched(beside(X, name, "adjust"), X, y, data) for name in in_obs]
    return pd.concat([features_frame(data.table, columns), *frames], axis=1), columns


def _matched(given: Any, X: Any, y: Any, data: Labelled) -> pd.DataFrame:
    """Return a vector or table of covariates in the order of the samples, by the input rules."""
    if isinstance(given, dict) and all(np.ndim(column) == 1 for column in given.values()):
        given = pd.DataFrame(given)
    if not isinstance(given, pd.DataFrame) and np.ndim(given) < 2:
        given = vector_source(given, "adjust").frame.rename(columns={0: "covariate"})
    table, index = read_features(given, find_views=False), pd.DataFrame(given).index
    numbered = pd.Series(np.arange(len(index)), index)
    numbered.attrs = dict(getattr(given, "attrs", {}))  # They say that R counts rows from 1.
    vectors = [data.outcome.source(beside(X, y, "y"), "y"), vector_source(numbered, "adjust")]
    samples, (*_, y_places, places) = match_with_vectors(*feature_sources(X), vectors)
    values = align(table.values, places, len(samples))[y_places[data.y_rows]]
    return decode(values, table.schema.columns, table.schema.levels)


def _covariate_columns(name: Any, schema: Schema) -> list[int]:
    if name in schema.views:
        return schema.views[name].tolist()
    if found := [at for at, column in enumerate(schema.columns) if is_column(column, str(name))]:
        return found
    raise InputError(
        Option("adjust"),
        f" names {name!r}, which is neither a view ({some(schema.views)}) nor a feature "
        f"({some(schema.features)}). Name one of those, or give a table of covariates.",
    )


def features_frame(table: Table, columns: np.ndarray) -> pd.DataFrame:
    names = [table.schema.columns[at] for at in columns]
    return decode(table.values[:, columns], names, table.schema.levels_of(columns))


class Covariate(NamedTuple):
    """A covariate as rows of a design, with a column for each sample."""

    name: str
    line: np.ndarray  # the number, or a mark for each level
    curve: np.ndarray  # what a number needs besides, if its effect is not straight

    @classmethod
    def of(cls, name: str, values: pd.Series) -> Covariate:
        if isinstance(values.dtype, pd.CategoricalDtype):
            marks = _marks(values.cat.codes.to_numpy())
            return cls(name, marks, marks[:0])
        numbers = values.to_numpy(float)
        line, n_distinct = standardised(numbers[None])[0], len(np.unique(numbers))
        if n_distinct <= _MOST_STEPS:
            return cls(name, line * (n_distinct > 1), _marks(numbers)[1:])
        # A cubic spline of the ranks, which skew cannot upset, and the square of the number.
        ranks = normal_scores(numbers[None])
        spline = [ranks, ranks**2, ranks**3, np.maximum(ranks, 0) ** 3]
        return cls(name, line, np.vstack([*spline, line**2]))

    def take(self, rows: np.ndarray) -> Covariate:
        return Covariate(self.name, self.line[:, rows], self.curve[:, rows])


def _marks(values: np.ndarray) -> np.ndarray:
    return 1.0 * (values == np.unique(values)[1:, None])


def design_of(n_samples: int, parts: Iterable[np.ndarray]) -> np.ndarray:
    """Return orthogonal rows, each with a mean square of 1, that span a constant and the parts."""
    _, sizes, basis = np.linalg.svd(np.vstack([np.ones(n_samples), *parts]), full_matrices=False)
    return basis[sizes > 1e-6 * sizes[0]] * np.sqrt(n_samples)


def bend_the_terms(covariates: Sequence[Covariate], terms: np.ndarray) -> np.ndarray:
    """Tell for each covariate whether many of these terms follow it along a curve."""
    known, terms, n = ~np.isnan(terms), standardised(terms.astype(float))[0], terms.shape[1]
    lines, has_gaps = design_of(n, (one.line for one in covariates)), ~known.all(axis=1)

    def left_by(design: np.ndarray) -> np.ndarray:
        products = terms @ design.T
        slopes = products / n
        for at in np.flatnonzero(has_gaps):
            slopes[at] = np.linalg.lstsq(design.T[known[at]], terms[at, known[at]])[0]
        return dot(terms, terms) - dot(products, slopes)

    straight = left_by(lines)

    def bends(curve: np.ndarray) -> bool:
        both = design_of(n, [lines, curve])
        if len(both) == len(lines):
            return False
        freedom = known.sum(axis=1) - len(both)
        can_tell = (straight > 1e-6) & (freedom > 0)
        shares = np.clip(1 - ratio(left_by(both), straight), 0, 1)[can_tell]
        p_values = special.betaincc((len(both) - len(lines)) / 2, freedom[can_tell] / 2, shares)
        return bool((p_values < _BENDING_P).sum() > _BENDING_SHARE * len(terms))

    return np.array([bends(one.curve) for one in covariates], bool)
