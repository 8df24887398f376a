"""A saved model, and the files to apply it to, read by the features that it knows."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .._errors import InputError, some
from ..data import SEPARATOR, Schema, near_misses, show_pairs
from ..evaluation import unwrap
from ..files import as_view, oriented_by_features
from ..models import MemberModel
from ..saving import load
from ._messages import about, say
from ._study import Study
from ._tables import FileTable, Reader, list_files


class SavedModel(NamedTuple):
    model: Any  # an estimator, or a result of `BSstack`
    estimators: list[MemberModel]  # ours within it

    @property
    def abilities(self) -> frozenset[str]:
        return frozenset() if isinstance(self.model, Mapping) else self.estimators[0].abilities


def load_model(arguments: Namespace) -> SavedModel:
    model = load(arguments.model)
    if isinstance(model, Mapping):
        estimators = model.get("BSmodel", model)["RFn"]
    elif isinstance(model, MemberModel):
        estimators = [model]
    elif (unwrapped := unwrap(model)).steps:
        raise InputError(f"{arguments.model} holds a pipeline with steps; apply it in Python.")
    else:
        estimators = [unwrapped.core]
    if not all(one.__sklearn_is_fitted__() for one in estimators):
        raise InputError(f"{arguments.model} holds a model that was saved before it was fitted.")
    for one in estimators:
        one.set_params(n_jobs=arguments.jobs)
    return SavedModel(model, estimators)


def read_cohort(arguments: Namespace, saved: SavedModel) -> tuple[Any, Study]:
    """Return the model's input, and the study that it comes from.

    The input is a dict of views or, where the features' names need no view's, a list of tables.
    """
    schemas = [one.schema_ for one in saved.estimators]
    columns = list(dict.fromkeys(column for schema in schemas for column in schema.columns))
    by_view = _by_view(columns)
    files, reader, study = list_files(arguments), Reader(arguments), Study(arguments)
    layers = vars(saved.estimators[0]).get("layers_", {})
    if len(files) == len(layers) == 1 >= len(by_view):  # A lone file need not bear its view's name.
        layers = {files[0].name: next(iter(layers.values()))}
    study.read_outcome(reader)
    reader.default_to_layers(layers)
    tables = [table for file in files for table in reader.tables(file)]
    tables = [table for table in tables if not (table.is_optional and study.holds_outcome(table))]
    reader.refuse_unused_flags()
    if len(tables) == len(by_view) == 1 and not tables[0].file.is_named:
        tables = [tables[0]._replace(name=next(iter(by_view)))]

    for table in tables:
        if by_view and table.name not in by_view:
            unknown = f"{table.name!r} is none of the model's views, {some(by_view, 40)}."
            if not table.is_optional:
                raise InputError(f"{unknown} Name the file, as in NAME={table.file.path}.")
            say(f"warning: {unknown} It is left out.")
            continue
        features = by_view.get(table.name, columns)
        if table.is_optional and table.file.is_named and not _mentions(table, features):
            continue
        prefix = f"{table.name}{SEPARATOR}" if by_view else ""
        has_words = not _categories(schemas).isdisjoint(prefix + name for name in features)
        view = _view(table, features, study, has_words)
        study.note_flagged_columns(view)
        if arguments.absent_features and (by_view or len(tables) == 1):
            view = _filled(view, features, table.name, arguments.absent_features)
        study.add_view(table, view)
    if not study.views:
        raise InputError(f"No table is one of the model's views, {some(by_view, 40)}.")
    if absent := [view for view in by_view if view not in study.views]:
        say(f"Predicting without {some(absent, 40)}.")
    return study.views if by_view else list(study.views.values()), study


def _by_view(columns: list[str]) -> dict[str, list[str]]:
    """Return each view's features, or nothing if their names do not say."""
    by_view: dict[str, list[str]] = {}
    if all(SEPARATOR in column for column in columns):
        for view, feature in (column.split(SEPARATOR, 1) for column in columns):
            by_view.setdefault(view, []).append(feature)
    return by_view


def _categories(schemas: list[Schema]) -> set[str]:
    return {name for schema in schemas for name in schema.column_index[schema.is_category]}


def _mentions(table: FileTable, features: list[str]) -> bool:
    """Tell whether this is the table, of a file's several, that has the features."""
    with about(table.name):
        stored = table.load()
    return bool(set(features).intersection([*stored.names, *stored.written(0)]))


def _view(table: FileTable, features: list[str], study: Study, has_words: bool) -> pd.DataFrame:
    with about(table.name):
        stored = table.load()
        options = oriented_by_features(stored, features, table.options)
        if options.annotations is None and (
            has_words or set(study.flagged_names) & {*stored.names}
        ):
            # A column of words is then needed, and only what the format declares is set aside.
            declared = [stored.names[at] for at in stored.layout.annotations]
            options = replace(options, annotations=declared)
        return as_view(stored, study.samples, options)


def _filled(view: pd.DataFrame, features: list[str], name: str, how: str) -> pd.DataFrame:
    lacking = [feature for feature in features if feature not in view]
    if len(lacking) == len(features):
        raise InputError(f"{name!r} has none of the model's features, such as {some(features, 3)}.")
    if pairs := near_misses(lacking, view.columns.difference(features)):
        raise InputError(
            f"Features of {name!r} nearly match: {show_pairs(pairs)}. Spell them alike."
        )
    if not lacking:
        return view
    say(
        f"{len(lacking)} of the {len(features)} features of {name!r} are absent and taken as {how}."
    )
    filled = view.reindex(columns=features, fill_value=0.0 if how == "zero" else np.nan)
    # A sample that lacks the view must not gain it through the zeros.
    filled.loc[view.filter(features).isna().all(axis=1), lacking] = np.nan
    return filled
