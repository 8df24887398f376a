"""The commands that go from a model to findings."""

from __future__ import annotations

from argparse import Namespace
from typing import Any

import pandas as pd

from .. import explanation, reporting
from .._errors import InputError
from ..outcomes import OUTCOME_KINDS
from ..saving import save
from ._messages import say
from ._new_cohort import load_cohort
from ._output import write_as_it_is, write_plots, write_tables
from ._saved import load_model
from ._study import Study, load_study


def importance(arguments: Namespace) -> None:
    saved = load_model(arguments.model, arguments)
    X, study = load_cohort(arguments, saved)
    result = explanation.importance(
        saved.model,
        X,
        study.y,
        groups=study.groups,
        n_repeats=arguments.repeats,
        metric=arguments.metric,
        pos_label=arguments.pos_label,
        outcome=study.y.name if saved.outcomes else None,
        random_state=arguments.seed,
        n_jobs=arguments.jobs,
    )
    write_tables((result.features, arguments.output), (result.views, arguments.by_view))
    print(result)
    write_plots(result, arguments.plot)


def explain(arguments: Namespace) -> None:
    saved = load_model(arguments.model, arguments)
    X, study = load_cohort(arguments, saved)
    sample = arguments.sample
    if sample is not None and not any(sample in view.index for view in study.views.values()):
        raise InputError(f"--sample {sample} is in none of the views.")
    result = explanation.explain(
        saved.model,
        X,
        pos_label=arguments.pos_label,
        outcome=arguments.explained,
        n_jobs=arguments.jobs,
    )
    totals = pd.DataFrame({"prediction": result.prediction, "baseline": result.baseline})
    if result.label is not None:
        totals.insert(0, "class", result.label)
    parts = [totals, result.views.add_prefix("view_"), result.absence.add_prefix("absent_")]
    write_tables(
        (pd.concat(parts, axis=1).rename_axis("sample").reset_index(), arguments.output),
        (result.features.reset_index(names="sample", allow_duplicates=True), arguments.features),
    )
    print(result)
    write_plots(result, arguments.plot, sample=sample)


def _covariates(study: Study) -> Any:
    """Return --adjust's columns if the outcome's file has them, and otherwise their names."""
    names = study.arguments.adjust or []
    beside = [name for name in names if name in study.outcome_table]
    in_views = {*study.views, *(name for view in study.views.values() for name in view)}
    if in_views.issuperset(names) or not beside:
        return names or None
    columns = [study.outcome_table[beside]]
    for name in (name for name in names if name not in beside):
        holders = [view[[name]] for view in study.views.values() if name in view]
        if name not in study.views and not holders:
            raise InputError(f"--adjust {name} is no view, and no column of a view or the outcome.")
        columns.append(study.views[name] if name in study.views else holders[0])
    return pd.concat(columns, axis=1)


def biomarkers(arguments: Namespace) -> None:
    study = load_study(arguments)
    settings = study.settings()
    if arguments.times and "concordance" not in OUTCOME_KINDS[settings["task"]].metrics:
        raise InputError(f"--times is for survival, not for {settings['task']}; leave it out.")
    result = explanation.biomarkers(
        study.views,
        study.y,
        adjust=_covariates(study),
        by=study.by,
        fdr=arguments.fdr,
        panel_size=arguments.panel_size,
        **settings,
    )
    write_tables(
        (result.table, arguments.output),
        (result.by_level, arguments.by_level),
        (result.panel, arguments.panel),
        (result.panel_scores, arguments.panel_scores),
    )
    print(result)
    write_plots(result, arguments.plot)
    if result.panel_model is not None:
        _write_panel(result.panel_model, study)
    elif arguments.panel_model or arguments.spreadsheet:
        raise InputError(
            "Nothing was found, and there are no covariates: no panel model is written."
        )


def _write_panel(model: Any, study: Study) -> None:
    arguments = study.arguments
    if arguments.panel_model:
        model.layers_ = {view: one for view, one in study.layers.items() if view in model.views_}
        save(model, arguments.panel_model.path)
        say(f"Saved {arguments.panel_model.path}.")
    print(f"\nThe panel model:\n{model.formula(arguments.times)}")
    if arguments.spreadsheet:
        write_as_it_is(model.spreadsheet(arguments.times), arguments.spreadsheet)


def view_value(arguments: Namespace) -> None:
    study = load_study(arguments)
    settings = study.settings()
    if arguments.curves is None and all(one.plot != "learning_curves" for one in arguments.plot):
        settings["n_points"] = 0  # The curves cost most of the time.
    result = explanation.view_value(
        study.views,
        study.y,
        metric=arguments.metric,
        cv=arguments.folds,
        repeats=arguments.repeats,
        **settings,
    )
    write_tables((result.table, arguments.output), (result.curves, arguments.curves))
    print(result)
    write_plots(result, arguments.plot)


def report(arguments: Namespace) -> None:
    study = load_study(arguments)
    path = reporting.report(
        study.views,
        study.y,
        arguments.output.path,
        adjust=_covariates(study),
        by=study.by,
        baseline=arguments.baseline,
        horizon=arguments.horizon,
        title=arguments.title,
        learning_curves=arguments.learning_curves,
        list_samples=arguments.list_samples,
        cv=arguments.folds,
        repeats=arguments.repeats,
        **study.settings(),
    )
    say(f"Saved {path}.")
