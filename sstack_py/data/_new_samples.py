"""Reading new samples against the features that a model was fitted on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError, Option, Part, Phrase, some
from ._assembly import Placement, assemble
from ._cells import refuse_id_columns
from ._matching import match_samples, near_misses, show_pairs
from ._memory import as_run
from ._order import prediction_order
from ._schema import Schema
from ._sources import SEPARATOR, Source, feature_sources, text_index
from ._table import Table, with_transforms
from ._units import require_same_scale
from ._wording import DICT, TRANSPOSE


class SamplesWithoutViews(InputError):
    """Some new samples have no feature at all. R's `predict` gives them NA."""

    has_view: pd.Series  # for every sample, by id


def read_new_samples(
    X: Any, schema: Schema, model: str = "the model", samples: Any = None
) -> tuple[Table, bool]:
    """Return `X` in the model's layout, and whether its predictions should carry the ids.

    The rows are the ids in `samples` or, without those, in the order of `prediction_order`.
    """
    shape, sources = feature_sources(X)
    if shape == "views":
        _refuse_unknown_views([source.name for source in sources], schema)
    met, rows = match_samples(sources)
    if (order := prediction_order(met, rows)) is not None:
        places = np.argsort(order)
        met, rows = met[order], [places[at] for at in rows]
    placements = []
    for source, at in zip(sources, rows, strict=True):
        if shape == "views":
            positions, columns = _place_view(source, schema), schema.views[source.name]
        else:
            positions, columns = _place_table(source, schema, model)
        if len(sources) > 1 and not source.has_ids:
            refuse_id_columns(source, np.setdiff1d(np.arange(source.frame.shape[1]), positions))
        placements.append(Placement(source, at, positions, columns))
    held = np.zeros(len(schema.columns), bool)
    for placed in placements:
        held[placed.columns] = True
    if shape != "views" and not held.all():
        _require_whole_views(placements, held, schema)

    not_offered = frozenset(view for view, part in schema.views.items() if not held[part].any())
    table = replace(assemble(placements, met, schema), not_offered=not_offered)
    if samples is not None:
        table = table.take(_rows_of(samples, met))
    if not len(table.samples):
        raise InputError(Option("X"), " has 0 samples; give at least one row.")
    if not (has_view := table.present.any(axis=1)).all():
        error = SamplesWithoutViews(
            "No view, and so nothing to predict from, for sample(s) "
            f"{some(table.samples[~has_view])}: every feature of {some(schema.views)} is missing. "
            "Leave them out."
        )
        error.has_view = pd.Series(has_view, table.samples)
        raise error
    table = with_transforms(table, is_ours=table.values.flags.writeable)
    require_same_scale(table)
    return table, shape != "table"


def _rows_of(samples: Any, met: pd.Index) -> np.ndarray:
    wanted = text_index(pd.Index([samples] if np.isscalar(samples) else list(samples)))
    rows = text_index(met).get_indexer(wanted)
    if (rows < 0).any():
        raise InputError(
            Option("samples"), " has ids that ", Option("X"), f" lacks: {some(wanted[rows < 0])}."
        )
    return rows


def _refuse_unknown_views(names: Sequence[str], schema: Schema) -> None:
    if unknown := [name for name in names if name not in schema.views]:
        raise InputError(
            f"Unknown view {some(unknown)}; the model was fitted on {some(schema.views, 40)}. "
            "Use those names, and leave out a view that is absent."
        )


def _place_view(source: Source, schema: Schema) -> np.ndarray:
    wanted = schema.feature_index[as_run(schema.views[source.name])]
    if not (source.has_names and schema.named) and source.frame.shape[1] == len(wanted):
        return np.arange(len(wanted))
    if source.frame.columns.tolist() == wanted.tolist():
        return np.arange(len(wanted))
    positions = source.names.get_indexer(wanted)
    if (lacking := positions < 0).any():  # Files' names lose their spaces, which a model may have.
        positions[lacking] = source.names.get_indexer(wanted[lacking].str.strip())
    if (positions < 0).any():
        raise _lacking_features(source.where, wanted[positions < 0], source.names, [source])
    return positions


def _place_table(source: Source, schema: Schema, model: str) -> tuple[np.ndarray, np.ndarray]:
    width, every = source.frame.shape[1], np.arange(len(schema.columns))
    if source.has_names and schema.named:
        if source.frame.columns.tolist() == schema.columns:
            return every, every
        names = source.names
    elif width != len(schema.received):
        raise InputError(
            Option("X"),
            f" has {width} features, but ",
            Phrase(model, "the model", "the model"),
            f" is expecting {len(schema.received)} features as "
            "input. Without names on both sides, columns are matched by position.",
        )
    elif schema.received == schema.columns:
        return every, every
    else:
        names = pd.Index(schema.received, dtype=object)
    positions = names.get_indexer(schema.column_index)
    return positions[positions >= 0], every[positions >= 0]


def _require_whole_views(placements: Sequence[Placement], held: np.ndarray, schema: Schema) -> None:
    """Let a table omit a view, but not a part of one, nor misspell it."""
    given = [name for placed in placements for name in placed.source.names]
    extra = pd.Index(given, dtype=object).difference(schema.column_index)
    if schema.columns != schema.features:
        prefixes = {name.split(SEPARATOR)[0] for name in extra if SEPARATOR in name}
        _refuse_unknown_views(sorted(prefixes), schema)
    for view, columns in schema.views.items():
        lacking = schema.column_index[columns[~held[columns]]]
        unprefixed = extra.isin([schema.features[at] for at in columns]).any()
        if len(lacking) and unprefixed:
            raise InputError(
                Option("X"),
                f" has features of view {view!r} without their view, where the model expects "
                f"{some(lacking, 3)}. Give a ",
                DICT,
                " of views",
                Phrase(", or the table from join_views", "", ""),
                ".",
            )
        omitted = len(lacking) == len(columns) and held.any() and not near_misses(lacking, extra)
        if len(lacking) and not omitted:
            raise _lacking_features(Option("X"), lacking, extra, [one.source for one in placements])


def _lacking_features(
    where: Part, lacking: pd.Index, given: pd.Index, sources: Sequence[Source]
) -> InputError:
    lacks = f" lacks {len(lacking)} feature(s) that the model was fitted on: {some(lacking)}."
    if any(source.has_ids and lacking.isin(source.ids).all() for source in sources):
        return InputError(where, lacks, " They are its rows. ", TRANSPOSE)
    pairs = near_misses(lacking, given)
    return InputError(
        where,
        lacks,
        f" Some nearly match: {show_pairs(pairs)}." if pairs else "",
        " If they were not detected, as with taxa, ",
        Phrase(
            "fill them with zeros: table.reindex(columns=training_columns, fill_value=0)",
            'fill them with zeros, as predict does with absent_features = "zero"',
            "pass --absent-features zero",
        ),
        ". If they were not measured, ",
        Phrase(
            "fill them with NaN",
            'fill them with NA, as with absent_features = "missing"',
            "pass --absent-features missing",
        ),
        ".",
    )
