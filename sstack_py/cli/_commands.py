"""What each command does."""

from __future__ import annotations

import zipfile
from argparse import Namespace
from collections.abc import Callable, Mapping
from contextlib import nullcontext
from typing import Any

import numpy as np
import pandas as pd

from .. import plot
from .._errors import InputError, some
from .._extras import import_extra
from .._paths import as_path
from ..cran import BSstack_predict
from ..data import Staircase, as_text, unchecked
from ..evaluation import compare, unwrap, validate
from ..files import is_table_file
from ..outcomes import read_labelled
from ..saving import describe, save
from ._destinations import destinations
from ._findings import FINDINGS
from ._messages import say
from ._models import make_model, models_to_compare
from ._new_cohort import SavedModel, load_model, read_cohort
from ._output import import_writer, write_plot, write_table, write_tables
from ._study import Study, read_study

# For each flag of `predict`: the ability that it needs, and what has it.
_NEEDS = {
    "probabilities": ("probabilities", "is for classes"),
    "interval": ("intervals", "needs a regression model that was fitted with --model auto"),
    "times": ("curves", "is for survival"),
}


def _inspect(arguments: Namespace) -> None:
    path = as_path(arguments.views[0])
    is_archive = path.is_file() and zipfile.is_zipfile(path)
    is_model = is_archive and not is_table_file(path) and path.suffix.lower() != ".zip"
    if len(arguments.views) == 1 and (is_model or path.suffix == ".sstack"):
        print(describe(path))
        return
    study = read_study(arguments)
    for name, view in study.views.items():
        gaps = view.dropna(how="all").isna().to_numpy()
        print(
            f"{name}: {len(view)} samples ({some(view.index, 2)}), {view.shape[1]} features "
            f"({some(view.columns, 2)}), {gaps.sum()} missing cell(s)"
        )
    if study.y is not None:
        _print_unmatched(study)
    print(f"\n{Staircase(study.views)}")
    if study.y is not None:
        data = read_labelled(study.views, study.y, study.choose_kind(), groups=study.groups)
        in_groups = "" if data.groups is None else f" in {len(set(data.groups))} groups"
        print(f"\n{data.statement()}\n{len(data.y)} samples{in_groups} can be used for fitting.")


def _print_unmatched(study: Study) -> None:
    known = study.y.dropna().index
    print(f"outcome {some(study.outcome_names)}: {len(known)} samples")
    for name, view in study.views.items():
        if len(unmatched := view.index[~view.index.isin(known)]):
            print(f"In {name} without an outcome: {len(unmatched)} ({some(unmatched)})")
    seen = {label for view in study.views.values() for label in view.index}
    if unmatched := [label for label in known if label not in seen]:
        print(f"Outcomes without any view: {len(unmatched)} ({some(unmatched)})")


def _fit(arguments: Namespace) -> None:
    if arguments.model == "multiview":
        import_extra("skops.io", "skops")  # Or the fit would be lost when it came to saving.
    study = read_study(arguments)
    model = make_model(arguments.model, study.choose_kind().task, arguments.set)
    transform = dict(arguments.transform) or None
    model.set_params(transform=transform, random_state=arguments.seed, n_jobs=arguments.jobs)
    model.fit(study.views, study.y, groups=study.groups)
    model.layers_ = study.layers
    save(
        model.set_params(n_jobs=None), arguments.output.path, training_data=arguments.training_data
    )
    if "summary" in model.abilities:
        print(model.summary())
    else:  # The file is described, because it holds less than the model does.
        print(describe(arguments.output.path), model.outcome_statement(), sep="\n")
    say(f"Saved {arguments.output.path}.")


def _predict(arguments: Namespace) -> None:
    saved = load_model(arguments)
    for flag, (ability, use) in _NEEDS.items():
        if getattr(arguments, flag) and ability not in saved.abilities:
            noun = saved.estimators[0].outcome_kind.noun
            raise InputError(f"--{flag} {use}; {arguments.model} predicts {noun}.")
    X, _ = read_cohort(arguments, saved)
    if isinstance(saved.model, Mapping):
        table = BSstack_predict(saved.model, X).iloc[:, [-1]].set_axis(["prediction"], axis=1)
    else:
        table = _predictions(saved, X, arguments)
    write_table(table.rename_axis("sample").reset_index(), arguments.output)


def _predictions(saved: SavedModel, X: Any, arguments: Namespace) -> pd.DataFrame:
    model: Any = saved.estimators[0]
    parts = [model.predict(X)]
    if "probabilities" in saved.abilities:
        probabilities = model.predict_proba(X)
        if model is not saved.model:  # The wrapper's threshold makes the calls.
            calls = unwrap(saved.model).calls(probabilities.to_numpy())
            parts[0][:] = model.classes_[calls.argmax(axis=1)]
        parts[0] = parts[0].astype(object).map(as_text)
        if arguments.probabilities:
            parts.append(probabilities.rename(columns=lambda label: f"proba_{as_text(label)}"))
    if arguments.interval:
        parts.append(model.predict_interval(X, arguments.interval))
    if arguments.times:
        curves = model.predict_survival(X, arguments.times)
        parts.append(curves.rename(columns=lambda time: f"survival_{as_text(time)}"))
        if np.max(arguments.times) > model.last_follow_up_:
            say(
                f"warning: the training follow-up ended at {model.last_follow_up_:g}. Nothing is "
                "known of later times, so they are left empty."
            )
    return pd.concat(parts, axis=1)


def _compare(arguments: Namespace) -> None:
    study = read_study(arguments)
    settings = study.settings()
    result = compare(
        study.views,
        study.y,
        models_to_compare(arguments.models, settings["task"], study.views),
        cv=arguments.folds,
        repeats=arguments.repeats,
        by=study.by,
        test=arguments.test,
        **settings,
    )
    write_tables(
        (result.table, arguments.output),
        (result.by_level, arguments.by_level),
        (result.tests, arguments.tests),
        (result.predictions, arguments.predictions),
    )
    print(result)
    write_plot(lambda: plot.comparison(result), arguments.plot)


def _validate(arguments: Namespace) -> None:
    saved = load_model(arguments)
    X, study = read_cohort(arguments, saved)
    result = validate(
        saved.model,
        X,
        study.y,
        study.groups,
        study.by,
        pos_label=arguments.pos_label,
        random_state=arguments.seed,
    )
    write_tables(
        (result.table, arguments.output),
        (result.by_pattern, arguments.by_pattern),
        (result.by_level, arguments.by_level),
        (result.predictions, arguments.predictions),
    )
    print(result)
    write_plot(lambda: plot.calibration(result), arguments.plot)


_COMMANDS: dict[str, Callable[[Namespace], None]] = {
    "inspect": _inspect,
    "fit": _fit,
    "predict": _predict,
    "compare": _compare,
    "validate": _validate,
    **FINDINGS,
}


def run(arguments: Namespace) -> None:
    for destination in destinations(arguments):
        import_writer(destination)  # A missing library must not cost the user the work.
    with unchecked() if arguments.unchecked else nullcontext():
        _COMMANDS[arguments.command](arguments)
