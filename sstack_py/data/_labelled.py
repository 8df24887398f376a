"""Reading `X` together with its outcomes, groups and weights."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ._cells import distinct_cells, encode
from ._errors import InputError, some
from ._learning import Views, column_names, is_column, learn_table
from ._matching import match_samples, require_overlap
from ._sources import Shape, Source, as_text, feature_sources, vector_source
from ._table import Table

_MOST_NUMBERED_CLASSES = 10


@dataclass(frozen=True, eq=False)
class Labelled:
    """The samples that have both a view and an outcome."""

    table: Table
    y: np.ndarray  # floats, or positions in `classes`
    classes: np.ndarray | None
    groups: np.ndarray | None  # numbered from 0
    weights: np.ndarray | None
    source_rows: list[np.ndarray]  # where each table's rows went; -1 if left out
    n_without_outcome: int
    n_without_view: int


def read_labelled(
    X: Any,
    y: Any,
    *,
    classify: bool,
    groups: Any = None,
    sample_weight: Any = None,
    views: Views = None,
    groups_column: Any = None,
    find_views: bool = True,
    y_name: str = "y",
) -> Labelled:
    """Apply the input rules to training data."""
    if y is None:
        raise InputError(
            f"Fitting requires {y_name} to be passed, but the target {y_name} is None."
        )
    shape, sources = feature_sources(X)
    given = {y_name: y, "groups": groups, "sample_weight": sample_weight}
    vectors = {name: vector_source(v, name) for name, v in given.items() if v is not None}
    samples, rows = _match(shape, sources, list(vectors.values()))
    places = dict(zip(vectors, rows[len(sources) :], strict=True))
    if groups_column is not None and not isinstance(groups_column, str | int):
        raise InputError(
            f"groups in the constructor must name a column; got {type(groups_column).__name__}. "
            "Give the groups themselves to fit(X, y, groups=...)."
        )
    skipped = None if groups_column is None else as_text(groups_column)
    rows = rows[: len(sources)]
    table = learn_table(
        shape, sources, rows, samples, views, find_views=find_views, skipped=skipped
    )

    outcomes = _read_labels(vectors[y_name]) if classify else _read_numbers(vectors[y_name])
    aligned = _align(outcomes, places[y_name], len(samples))
    has_view, has_outcome = table.present.any(axis=1), ~pd.isna(aligned)
    kept = np.flatnonzero(has_view & has_outcome)
    if len(kept) < 2:
        raise InputError(
            f"Only {len(kept)} sample(s) have both a feature and an outcome that is not NaN "
            f"(X has {len(samples)} rows and {y_name} has {len(outcomes)}); at least 2 are needed."
        )
    classes, targets = _classes(aligned[kept], y_name) if classify else (None, aligned[kept])

    holders = [(vectors["groups"], 0, places["groups"])] if groups is not None else []
    if skipped is not None:
        holders += _columns_named(skipped, shape, sources, rows)
    weights = None
    if sample_weight is not None:
        weights = _read_numbers(vectors["sample_weight"])
        weights = _checked_weights(_align(weights, places["sample_weight"], len(samples))[kept])
    renumbered = np.full(len(samples), -1)
    renumbered[kept] = np.arange(len(kept))
    return Labelled(
        table=table.take(kept),
        y=targets,
        classes=classes,
        groups=_read_groups(holders, samples, kept) if holders else None,
        weights=weights,
        source_rows=[renumbered[at] for at in rows],
        n_without_outcome=int((has_view & ~has_outcome).sum()),
        n_without_view=int((~pd.isna(outcomes)).sum()) - len(kept),
    )


def read_outcomes(X: Any, y: Any, *, classify: bool, name: str = "y") -> np.ndarray:
    """Return `y` in the order of the predictions for `X`, with NaN where a sample has none."""
    shape, sources = feature_sources(X)
    vector = vector_source(y, name)
    samples, rows = _match(shape, sources, [vector])
    outcomes = _read_labels(vector) if classify else _read_numbers(vector)
    return _align(outcomes, rows[-1], len(samples))


def holds_classes(y: Any) -> bool:
    """Return whether an outcome reads as classes: text, categories, or few whole numbers."""
    vector = vector_source(y, "y")
    if isinstance(vector.dtypes[0], pd.CategoricalDtype):
        return True
    values = distinct_cells(vector, 0)[1]
    if len(values) > _MOST_NUMBERED_CLASSES:
        return bool(pd.to_numeric(pd.Series(values), errors="coerce").isna().mean() > 0.5)
    return all(isinstance(value, str) or float(value).is_integer() for value in values)


def positive_class(classes: np.ndarray, y: np.ndarray, pos_label: Any) -> int:
    """Return the position of the class that is scored: `pos_label`, or else the rarer."""
    if pos_label is None:
        counts = np.bincount(y, minlength=len(classes))
        return len(counts) - 1 - int(np.argmin(counts[::-1]))
    return class_position(classes, pos_label, "pos_label")


def class_codes(classes: np.ndarray, labels: np.ndarray) -> np.ndarray:
    codes, distinct = pd.factorize(labels)
    return np.array([class_position(classes, label, "Each label") for label in distinct])[codes]


def class_position(classes: np.ndarray, label: Any, name: str) -> int:
    for position, known in enumerate(classes.tolist()):
        if known == label or as_text(known) == as_text(label):
            return position
    raise InputError(f"{name} must be one of the classes, {some(classes)}; got {label!r}.")


def _match(
    shape: Shape, sources: Sequence[Source], vectors: Sequence[Source]
) -> tuple[pd.Index, list[np.ndarray]]:
    matched = match_samples(sources, vectors)
    for vector in vectors:
        for source in sources:
            require_overlap(source, vector, sliced_by_position=shape == "table")
    return matched


def _align(values: np.ndarray, places: np.ndarray, n_samples: int) -> np.ndarray:
    aligned = np.full(n_samples, np.nan, dtype=values.dtype)
    aligned[places[places >= 0]] = values[places >= 0]
    return aligned


def _read_numbers(vector: Source) -> np.ndarray:
    return encode(vector, np.zeros(1, int), {})[0][:, 0]


def _read_labels(source: Source, position: int = 0) -> np.ndarray:
    codes, values = distinct_cells(source, position)
    return np.array([*values, np.nan], dtype=object)[codes]


def _classes(labels: np.ndarray, name: str) -> tuple[np.ndarray, np.ndarray]:
    codes, distinct = pd.factorize(labels)
    are_text = [isinstance(label, str) for label in distinct]
    if any(are_text) and not all(are_text):
        raise InputError(f"{name} mixes text and numbers ({some(distinct)}); use one or the other.")
    found = distinct if all(are_text) else np.array(distinct.tolist())
    if found.dtype.kind == "f" and not (np.isfinite(found) & (found == np.round(found))).all():
        raise InputError(
            f"Unknown label type: continuous. {name} holds {some(found, 3)}; give class labels, "
            "or use a regressor."
        )
    if len(found) < 2:
        raise InputError(f"{name} has one class, {some(found)}; a classifier needs at least two.")
    if all(are_text) and len(found) == len(labels) >= 8:
        raise InputError(f"{name} differs for every sample ({some(found, 3)}): is it the id?")
    classes, positions = np.unique(found, return_inverse=True)
    return classes, positions[codes]


def _columns_named(
    name: str, shape: Shape, sources: Sequence[Source], rows: Sequence[np.ndarray]
) -> list[tuple[Source, int, np.ndarray]]:
    found = [
        (source, position, at)
        for source, at in zip(sources, rows, strict=True)
        for position, column in enumerate(column_names(shape, source))
        if is_column(column, name)
    ]
    if not found:
        raise InputError(
            f"groups={name!r} names no column of X, which has {some(sources[0].names)}."
        )
    return found


def _read_groups(
    holders: Sequence[tuple[Source, int, np.ndarray]], samples: pd.Index, kept: np.ndarray
) -> np.ndarray:
    groups = pd.Series(np.nan, index=kept, dtype=object)
    for source, position, places in holders:
        labels = _align(_read_labels(source, position), places, len(samples))[kept]
        found = pd.Series(labels, index=kept, dtype=object).dropna().map(as_text)
        earlier = groups[found.index]
        if (differ := earlier.notna() & (earlier != found)).any():
            raise InputError(
                f"Sample(s) {some(samples[found.index[differ]])} have another group in "
                f"{source.where} than elsewhere. Give each sample one group."
            )
        groups[found.index] = found
    if groups.isna().any():
        lacking = some(samples[kept[groups.isna()]])
        raise InputError(f"No group for sample(s) {lacking}. Give each training sample one.")
    codes, distinct = pd.factorize(groups)
    if len(distinct) < 2:
        raise InputError(
            f"Every sample is in group {distinct[0]!r}; at least two groups are needed."
        )
    return codes


def _checked_weights(weights: np.ndarray) -> np.ndarray:
    if not (weights >= 0).all():
        wrong = some(weights[~(weights >= 0)])
        raise InputError(f"sample_weight must be 0 or more for every sample; got {wrong}.")
    if not weights.any():
        raise InputError(
            "sample_weight is zero for every sample; at least one weight must be positive."
        )
    return weights
