"""The command `predict`, which imports no more than it needs."""

from __future__ import annotations

from argparse import Namespace
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from .._errors import InputError
from ..cran import BSstack_predict
from ..data import as_text
from ._messages import say
from ._new_cohort import load_cohort
from ._output import write_plots, write_table
from ._saved import SavedModel, load_model

# For each flag: the ability that it needs, and what has it.
_NEEDS = {
    "probabilities": ("probabilities", "is for classes"),
    "interval": ("intervals", "needs a regression model that was fitted with --model AutoStack"),
    "times": ("curves", "is for survival"),
}


def predict(arguments: Namespace) -> None:
    saved = load_model(arguments.model, arguments)
    for flag, (ability, use) in _NEEDS.items():
        if getattr(arguments, flag) and ability not in saved.abilities:
            noun = saved.estimators[0].outcome_kind.noun
            raise InputError(f"--{flag} {use}; {arguments.model} predicts {noun}.")
    if (arguments.ranking or arguments.plot) and not saved.outcomes:
        flag = "--ranking" if arguments.ranking else "--plot"
        raise InputError(f"{flag} is for a model of several outcomes; this one has one.")
    X, study = load_cohort(arguments, saved)
    if isinstance(saved.model, Mapping):
        table = BSstack_predict(saved.model, X).iloc[:, [-1]].set_axis(["prediction"], axis=1)
    elif saved.outcomes:
        table = _of_several_outcomes(saved.model, X, study.known, arguments.interval)
    else:
        table = _predictions(saved, X, arguments)
    write_table(table.reset_index(names="sample", allow_duplicates=True), arguments.output)
    ranked = {"X": X, "known": study.known, "coverage": arguments.interval or 0.9}
    if arguments.ranking:
        from ..evaluation import ranked_outcomes

        write_table(ranked_outcomes(saved.model, **ranked), arguments.ranking)
    write_plots(saved.model, arguments.plot, **ranked)


def _of_several_outcomes(model: Any, X: Any, known: Any, coverage: float | None) -> pd.DataFrame:
    parts = [model.predict(X, known=known)]
    if coverage:
        bounds = model.predict_interval(X, coverage, known=known)
        parts.append(bounds.set_axis(map("_".join, bounds.columns), axis=1))
    return pd.concat(parts, axis=1)


def _predictions(saved: SavedModel, X: Any, arguments: Namespace) -> pd.DataFrame:
    model: Any = saved.estimators[0]
    parts = [model.predict(X)]
    if "probabilities" in saved.abilities:
        probabilities = model.predict_proba(X)
        if saved.calls is not None:  # The wrapper's threshold makes the calls.
            calls = saved.calls(probabilities.to_numpy())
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
    if "risk_cutoffs_" in vars(model):
        parts.append(model.predict_group(X))
    return pd.concat(parts, axis=1)
