"""The commands `compare` and `validate`."""

from __future__ import annotations

from argparse import Namespace

import pandas as pd

from .. import evaluation
from .._errors import InputError
from ..evaluation import Comparison, Validation
from ..outcomes import OUTCOME_KINDS, ManyNumbers, Outcome
from ._models import models_to_compare
from ._new_cohort import load_cohort
from ._output import write_plots, write_table, write_tables
from ._saved import load_models
from ._study import load_study

# The tables and plots that suit only some tasks. Those of one event need a horizon for survival.
_OF_ONE_EVENT = ("net_benefit", "decision_curve", "roc")
_ONLY_FOR = {
    **dict.fromkeys(_OF_ONE_EVENT, ("classification", "survival")),
    **dict.fromkeys(["precision_recall", "confusion"], ("classification",)),
    "predicted": ("regression",),
    "calibration": tuple(OUTCOME_KINDS),
    "by_outcome": (ManyNumbers.task,),
    "risk_groups": ("survival",),
}


def compare(arguments: Namespace) -> None:
    study = load_study(arguments)
    settings = study.settings()
    _refuse_unsuited(
        arguments, ManyNumbers if study.has_several_outcomes else OUTCOME_KINDS[settings["task"]]
    )
    result = evaluation.compare(
        study.views,
        study.y,
        models_to_compare(arguments.models, settings["task"], study.views),
        cv=arguments.folds,
        repeats=arguments.repeats,
        by=study.by,
        horizon=arguments.horizon,
        test=arguments.test,
        **settings,
    )
    write_tables((result.gain, arguments.gain))
    _write(result, arguments)


def validate(arguments: Namespace) -> None:
    saved = load_models(arguments)
    models, first = {name: one.model for name, one in saved.items()}, next(iter(saved.values()))
    _refuse_unsuited(arguments, type(first.estimators[0].outcome_))
    X, study = load_cohort(arguments, *saved.values())
    result = evaluation.validate(
        models if len(models) > 1 else first.model,
        X,
        study.y,
        study.groups,
        study.by,
        horizon=arguments.horizon,
        known=study.known,
        pos_label=arguments.pos_label,
        random_state=arguments.seed,
    )
    write_tables((result.by_pattern, arguments.by_pattern))
    _write(result, arguments)


def _refuse_unsuited(arguments: Namespace, kind: type[Outcome]) -> None:
    """Refuse, before the work, any table or plot that does not suit this outcome."""
    flags = {one.plot: f"--plot {one.plot}" for one in arguments.plot}
    flags |= {
        name: f"--{name.replace('_', '-')}" for name in _ONLY_FOR if vars(arguments).get(name)
    }
    for name, flag in flags.items():
        if kind.task not in (tasks := _ONLY_FOR.get(name, (kind.task,))):
            raise InputError(f"{flag} is for {' or '.join(tasks)}, not for {kind.task}.")
        if name in _OF_ONE_EVENT and "auc" not in kind.metrics and arguments.horizon is None:
            raise InputError(f"For survival, {flag} needs a time; add --horizon.")


def _write(result: Comparison | Validation, arguments: Namespace) -> None:
    write_tables(
        (result.table, arguments.output),
        (result.by_level, arguments.by_level),
        (result.by_outcome, arguments.by_outcome),
        (result.tests, arguments.tests),
        (result.predictions, arguments.predictions),
    )
    print(result)
    if arguments.risk_groups:
        write_table(_risk_groups(result), arguments.risk_groups)
    if arguments.net_benefit and result.net_benefit.empty:
        raise InputError("--net-benefit is for one class against the rest; add --pos-label.")
    write_tables((result.net_benefit, arguments.net_benefit))
    write_plots(result, arguments.plot)


def _risk_groups(result: Comparison | Validation) -> pd.DataFrame:
    """Return every model's groups, with its log-rank test and where its cut-offs came from."""
    tables = {}
    for name in result.table["model"].unique():
        groups = result.risk_groups(name)
        tables[name] = groups.table.assign(p_log_rank=groups.p_value, cutoffs=groups.cutoffs)
    return pd.concat(tables, names=["model"]).reset_index("model")
