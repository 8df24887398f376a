"""Reading new samples for saved models, guided by the models' own features."""

from __future__ import annotations

from argparse import Namespace
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError, some
from ..data import SEPARATOR, Schema, near_misses, show_pairs
from ..files import as_view, oriented_by_features
from ._messages import about, say
from ._outcome_file import read_outcome_file
from ._saved import SavedModel
from ._study import Study
from ._tables import FileTable, Reader, list_files

# A panel's views for what was given to `adjust` as a table, and to `by`.
_BESIDE_VIEWS = ("covariates", "by")


def load_cohort(arguments: Namespace, *models: SavedModel) -> tuple[Any, Study]:
    """Return the models' input, and the study that it comes from.

    The input is a dict of views or, where the features' names need no view's, a list of tables.
    It has only the views whose files are given, so the models take the rest as never fitted.
    """
    schemas = [one.schema_ for saved in models for one in saved.estimators]
    by_view, without_view = _features(models)
    files, reader, study = list_files(arguments), Reader(arguments), Study(arguments)
    layers = _layers(models)
    if len(files) == len(layers) == 1 >= len(by_view):  # A lone file need not bear its view's name.
        layers = {files[0].name: next(iter(layers.values()))}
    study.read_outcome(reader, models[0].outcomes)
    if arguments.known is not None:
        if not models[0].outcomes:
            raise InputError("--known is for a model of several outcomes; this one has one.")
        study.known = read_outcome_file(reader, arguments.known)[1]
    reader.default_to_layers(layers)
    tables = [table for file in files for table in reader.tables(file)]
    tables = [table for table in tables if not (table.is_optional and study.holds_outcome(table))]
    reader.refuse_unused_flags()
    # A panel needs few of the views that it was chosen from.
    studied = {
        view for saved in models for view in vars(saved.estimators[0]).get("study_views_", ())
    }
    if (
        len(tables) == 1
        and not tables[0].file.is_named
        and tables[0].name not in {*by_view, *studied}
    ):
        if len(by_view) == 1:
            tables = [tables[0]._replace(name=next(iter(by_view)))]
        elif all("formula" in saved.abilities for saved in models):
            return _views_of_one_table(tables[0], by_view, schemas, study), study

    for table in tables:
        if table.name not in by_view and not without_view:
            _leave_out(table, list(by_view), is_expected=table.name in studied)
            continue
        features = by_view.get(table.name, without_view)
        if table.is_optional and table.file.is_named and not _mentions(table, features):
            continue
        prefix = f"{table.name}{SEPARATOR}" if table.name in by_view else ""
        has_words = not _categories(schemas).isdisjoint(prefix + name for name in features)
        view = _view(table, features, study, has_words)
        study.note_flagged_columns(view)
        if arguments.absent_features and (table.name in by_view or len(tables) == 1):
            view = _filled(view, features, table.name, arguments.absent_features)
        study.add_view(table, view)
    for name in _BESIDE_VIEWS if studied else ():
        if name in by_view and name not in study.views:
            _gather(name, by_view[name], tables, study)
    if not study.views:
        raise InputError(f"No table is one of the model's views, {some(by_view, 40)}.")
    if absent := [view for view in by_view if view not in study.views]:
        say(f"Predicting without {some(absent, 40)}.")
    return study.views if by_view else list(study.views.values()), study


def _features(models: Sequence[SavedModel]) -> tuple[dict[str, list[str]], list[str]]:
    """Return each view's features, and those of any model whose names do not say their view."""
    by_view: dict[str, dict[str, None]] = {}
    without_view: list[str] = []
    for saved in models:
        columns = [column for one in saved.estimators for column in one.schema_.columns]
        if not all(SEPARATOR in column for column in columns):
            without_view += columns
            continue
        for view, feature in (column.split(SEPARATOR, 1) for column in columns):
            by_view.setdefault(view, {})[feature] = None
    return {view: list(own) for view, own in by_view.items()}, list(dict.fromkeys(without_view))


def _layers(models: Sequence[SavedModel]) -> dict[str, str]:
    """Return the layer that each view was fitted on, where one was chosen."""
    layers: dict[str, str | None] = {}
    for model in (saved.estimators[0] for saved in models):
        own = dict.fromkeys(model.schema_.views) | vars(model).get("layers_", {})
        if differ := [
            view for view, layer in own.items() if layers.setdefault(view, layer) != layer
        ]:
            raise InputError(
                f"The models were fitted on different layers of {some(differ)}, and a view is read "
                "once. Validate each on its own."
            )
    return {view: layer for view, layer in layers.items() if layer is not None}


def _leave_out(table: FileTable, views: list[str], is_expected: bool) -> None:
    unknown = f"{table.name!r} is none of the model's views, {some(views, 40)}."
    if not is_expected and not table.is_optional:
        raise InputError(f"{unknown} Name the file, as in NAME={table.file.path}.")
    if not is_expected:
        say(f"warning: {unknown} It is left out.")


def _gather(name: str, features: list[str], tables: list[FileTable], study: Study) -> None:
    """Make a view of these columns, from the outcome's file or the views, if all are there."""
    holders = [study.outcome_table, *study.views.values()]
    if not set(features) <= {column for holder in holders for column in holder}:
        holders += [_view(one, features, study, True) for one in tables if _mentions(one, features)]
    found = [next((one[column] for one in holders if column in one), None) for column in features]
    if not any(column is None for column in found):
        view = pd.concat(found, axis=1)
        # The outcome's file may have samples of which nothing was measured.
        measured = [sample for one in study.views.values() for sample in one.index]
        study.views[name] = view[view.index.isin(measured)] if measured else view


def _views_of_one_table(
    table: FileTable, by_view: dict[str, list[str]], schemas: list[Schema], study: Study
) -> dict[str, pd.DataFrame]:
    """Read a panel's features side by side, named as in its formula."""
    counts = Counter(feature for features in by_view.values() for feature in features)
    names = {
        view: [name if counts[name] == 1 else f"{view}{SEPARATOR}{name}" for name in features]
        for view, features in by_view.items()
    }
    needed = [name for own in names.values() for name in own]
    study.note_flagged_columns(whole := _view(table, needed, study, bool(_categories(schemas))))
    if how := study.arguments.absent_features:
        whole = _filled(whole, needed, table.name, how)
    if lacking := [name for name in needed if name not in whole]:
        raise InputError(
            f"{table.file.path} lacks the panel's {some(lacking)}. If it is one of the views "
            f"{some(by_view, 40)}, name it, as in NAME={table.file.path}."
        )
    study.views = {view: whole[own].set_axis(by_view[view], axis=1) for view, own in names.items()}
    return study.views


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
    # A sample that lacks the whole view keeps its gaps, and gets no zeros.
    filled.loc[view.filter(features).isna().all(axis=1), lacking] = np.nan
    return filled
