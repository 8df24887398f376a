"""Reading `X` together with its outcomes, groups and weights."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._errors import InputError, Option, Phrase, some
from ..data import (
    Source,
    Table,
    Views,
    align,
    beside,
    feature_sources,
    id_hashes,
    keep_in_place,
    layers_of,
    learn_table,
    match_with_vectors,
    obs_columns,
    prediction_order,
    read_numbers,
    text_index,
    transformed,
    vector_source,
)
from ._classes import Classes
from ._groups import Holder, columns_named, groups_column_name, read_groups, with_copies
from ._leaks import refuse_outcome_as_feature
from ._many_numbers import holds_many_outcomes
from ._numbers import Numbers
from ._outcome import Outcome


@dataclass(frozen=True, eq=False)
class Labelled:
    """The samples that have both a view and an outcome."""

    table: Table
    y: np.ndarray
    outcome: Outcome
    groups: np.ndarray | None  # numbered from 0
    weights: np.ndarray | None
    source_rows: list[np.ndarray]  # where each table's rows went; -1 if left out
    n_without_outcome: int
    n_without_view: int
    y_rows: np.ndarray  # each sample's row in `y` as it was given
    n_y: int  # how many rows that had
    n_copies: int = 0  # samples that repeat an earlier one, and so were put in its group
    has_ids: bool = False  # whether the samples have ids, and not only row numbers
    source: Source | None = None  # `y` as it was given
    layers: dict[str, str] = field(default_factory=dict)  # of the views that `with_layer` chose

    @property
    def is_counted(self) -> np.ndarray:
        """Whether each sample has any weight."""
        return np.ones(len(self.y), bool) if self.weights is None else self.weights > 0

    def statement(self, outcome: Outcome | None = None) -> str:
        """Say in one line how the outcome was understood; `outcome` is from `for_scoring`."""
        assert self.source is not None
        left_out = {
            "without an outcome": self.n_without_outcome,
            "without any view": self.n_without_view,
            "of weight 0": int((~self.is_counted).sum()),
        }
        return _statement(outcome or self.outcome, self.y[self.is_counted], self.source, left_out)

    def sample_hashes(self) -> np.ndarray:
        """Return hashes of the ids, in the order of `y` as it was given."""
        if not self.has_ids:
            return np.empty(0, np.uint64)
        return id_hashes(self.table.samples)[np.argsort(self.y_rows)]


def read_labelled(
    X: Any,
    y: Any,
    kind: type[Outcome],
    *,
    groups: Any = None,
    sample_weight: Any = None,
    views: Views = None,
    groups_column: Any = None,
    transform: Any = None,
    find_views: bool = True,
    y_name: str = "y",
) -> Labelled:
    """Apply the input rules to training data. What has been through them is only transformed."""
    if isinstance(X, Labelled):
        return X if transform is None else replace(X, table=X.table.transformed(transform))
    if y is None:
        raise InputError(
            "Fitting requires ", Option(y_name), f" to be passed, but the target {y_name} is None."
        )
    shape, sources = feature_sources(X)
    skipped = groups_column_name(groups_column)
    if isinstance(groups, str) and skipped is None:
        groups, skipped = None, groups
    if groups is None and skipped is not None and obs_columns(X, skipped):
        groups = skipped
    given = {"groups": groups, "sample_weight": sample_weight}
    vectors = {y_name: _outcome_source(X, y, kind, y_name)}
    vectors |= {
        name: vector_source(beside(X, value, name), name)
        for name, value in given.items()
        if value is not None
    }
    samples, rows = match_with_vectors(shape, sources, list(vectors.values()))
    rows, places = rows[: len(sources)], dict(zip(vectors, rows[len(sources) :], strict=True))
    holders = [] if skipped is None else columns_named(skipped, shape, sources, rows)
    if skipped is not None and not holders and not obs_columns(X, skipped):
        raise InputError(
            Option("groups"),
            f" names {skipped!r}, which is no column of ",
            Option("X"),
            f", which has {some(sources[0].names)}.",
        )
    holders += [] if groups is None else [Holder(vectors["groups"], 0, places["groups"])]
    table = learn_table(
        shape,
        sources,
        rows,
        samples,
        views,
        find_views=find_views,
        skipped=skipped,
        n_working_copies=1,  # No method fits in less.
    )

    outcomes = kind.values(vectors[y_name])
    aligned = align(outcomes, places[y_name], len(samples))
    has_view, has_outcome = table.present.any(axis=1), is_known(aligned)
    kept = np.flatnonzero(has_view & has_outcome)
    if len(kept) < 2:
        raise InputError(
            f"Only {len(kept)} sample(s) have both a feature and an outcome (",
            Option("X"),
            f" has {len(samples)} rows and ",
            Option(y_name),
            f" has {len(outcomes)}); at least 2 are needed. ",
            Phrase("NaN", "NA", "An empty cell"),
            " counts as no outcome.",
        )
    outcome, encoded = kind.learn(aligned[kept], vectors[y_name])
    table = keep_in_place(table, kept) if table.values.flags.writeable else table.take(kept)
    refuse_outcome_as_feature(table, encoded, vectors[y_name], isinstance(outcome, Classes))
    numbered = read_groups(holders, samples, kept) if holders else None
    numbered, n_copies = with_copies(table, encoded, numbered)

    weights = None
    if sample_weight is not None:
        weights = read_numbers(vectors["sample_weight"])
        weights = _checked_weights(align(weights, places["sample_weight"], len(samples))[kept])
    renumbered = np.full(len(samples), -1)
    renumbered[kept] = np.arange(len(kept))
    y_rows = align(np.arange(len(outcomes), dtype=float), places[y_name], len(samples))
    return Labelled(
        table=transformed(table, transform, is_ours=table.values.flags.writeable),
        y=encoded,
        outcome=outcome,
        groups=numbered,
        weights=weights,
        source_rows=[renumbered[at] for at in rows],
        n_without_outcome=int((has_view & ~has_outcome).sum()),
        n_without_view=int(is_known(outcomes).sum()) - len(kept),
        y_rows=y_rows[kept].astype(int),
        n_y=len(outcomes),
        n_copies=n_copies,
        has_ids=any(source.has_ids for source in sources),
        source=vectors[y_name],
        layers=layers_of(X),
    )


def _statement(outcome: Outcome, y: np.ndarray, source: Source, left_out: dict[str, int]) -> str:
    reasons = ", ".join(f"{count} {reason}" for reason, count in left_out.items() if count)
    return f"Outcome: {outcome.describe(y, source)}; {len(y)} samples; " + (
        f"left out: {reasons}." if reasons else "none left out."
    )


def _outcome_source(X: Any, y: Any, kind: type[Outcome], name: str) -> Source:
    takes_index, y = not hasattr(type(y), "to_pandas"), beside(X, y, name)
    if issubclass(kind, Numbers) and holds_many_outcomes(y):
        raise InputError(
            Option(name),
            " must be one column here, and holds several outcomes. ",
            Phrase(
                "AutoStackRegressor, compare, validate and biomarkers",
                "AutoStack, compare_models, validate and biomarkers",
                "The model auto, compare, validate and biomarkers",
            ),
            " take a table of them; for anything else, give one at a time.",
        )
    source = kind.source(y, name)
    return replace(source, where=Option(name), takes_index=takes_index)


def read_outcomes(
    X: Any,
    y: Any,
    kind: type[Outcome] | Outcome,
    name: str = "y",
    samples: pd.Index | None = None,
    is_partial: bool = False,
) -> np.ndarray:
    """Return the values of `y` for the `samples` of `X`, with NaN where there is none.

    By default these are all of them, in the order of their predictions. Given a fitted model's
    outcome in place of its kind, they are read as its training values were. If `y` `is_partial`,
    it may be for so few samples that some view has none of them.
    """
    if isinstance(kind, Outcome):
        vector = _outcome_source(X, y, type(kind), name)
        return _for_samples(X, vector, kind.new_values(vector), samples, is_partial)
    vector = _outcome_source(X, y, kind, name)
    return _for_samples(X, vector, kind.values(vector), samples)


def _for_samples(
    X: Any, vector: Source, values: np.ndarray, samples: pd.Index | None, is_partial: bool = False
) -> np.ndarray:
    shape, sources = feature_sources(X)
    met, rows = match_with_vectors(shape, sources, [vector], is_partial)
    values = align(values, rows[-1], len(met))
    if samples is None or not any(source.has_ids for source in sources):
        order = prediction_order(met, rows[:-1])
    else:
        order = None if met.equals(samples) else text_index(met).get_indexer(text_index(samples))
    return values if order is None else values[order]


class Observed(NamedTuple):
    """A new cohort's outcomes, in a fitted model's coding."""

    known: np.ndarray  # the positions of the samples that have one
    y: np.ndarray
    source: Source
    left_out: dict[str, int]

    def statement(self, outcome: Outcome) -> str:
        """As `Labelled.statement`."""
        return _statement(outcome, self.y, self.source, self.left_out)


def read_observed(X: Any, y: Any, outcome: Outcome, samples: pd.Index | None = None) -> Observed:
    """Read the outcomes of the `samples` of `X`, and hold them to what `outcome` learnt."""
    vector = _outcome_source(X, y, type(outcome), "y")
    given = outcome.new_values(vector)
    values = _for_samples(X, vector, given, samples)
    if not len(known := np.flatnonzero(is_known(values))):
        raise InputError("No sample has both a prediction and an outcome.")
    left_out = {
        "without an outcome": len(values) - len(known),
        "without any view": int(is_known(given).sum()) - len(known),
    }
    return Observed(known, outcome.encode(values[known]), vector, left_out)


def read_known(
    X: Any, y: Any, outcome: Outcome, samples: pd.Index | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """Return which of the `samples` have an outcome, by position, and those outcomes encoded."""
    return read_observed(X, y, outcome, samples)[:2]


def is_known(values: np.ndarray) -> np.ndarray:
    """Tell which samples have an outcome, or any of several."""
    return ~pd.isna(values).reshape(len(values), int(np.prod(values.shape[1:]))).all(axis=1)


def _checked_weights(weights: np.ndarray) -> np.ndarray:
    name = Option("sample_weight")
    if not (weights >= 0).all():
        wrong = some(weights[~(weights >= 0)])
        raise InputError(name, f" must be 0 or more for every sample; got {wrong}.")
    if not weights.any():
        raise InputError(name, " is zero for every sample; at least one weight must be positive.")
    return weights
