"""The same few promises, checked on every kind of generated study."""

from __future__ import annotations

from dataclasses import asdict
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import sstack_py as ss
from sstack_py.autostack import AUTOSTACKS

from .studies import CLASSES, NUMBERS, SURVIVAL, Cohort, Study, Views

N_NEW = 2000
_COMMON_PATTERN = 0.1  # of the samples
_STUDY_SIZES = (300, 300, 300, 500, 500, 500, 1000, 1000, 2000, 5000)
_WAYS = ("outcome", "signal", "absence", "n_samples", "n_views", "repeated")


def fitted(study: Study, names: list[str] | None = None, kind: Any = None) -> Any:
    """Fit on the study's training samples, with all their views or only those of `names`."""
    cohort, kind = study.training(), kind or AUTOSTACKS[study.task]
    views = {name: cohort.views[name] for name in names or study.view_names}
    with ss.unchecked():  # Telling absence is planted, so its warning is no news.
        return kind(random_state=study.seed, n_jobs=1).fit(views, cohort.y, cohort.groups)


def offers(study: Study, new: Cohort) -> dict[str, Views]:
    """Return the ways in which new samples come: as they fall, with all views, and with some."""
    rng, names = np.random.default_rng(study.seed), study.view_names
    # Where absence tells, only those for whom every view was ordered have them all.
    has_all = new.y.index[np.all([new.y.index.isin(view.index) for view in new.views.values()], 0)]
    tells = study.absence.startswith("tied")
    subsets = {"one view": [names[rng.integers(2)]]}
    if study.n_views > 2:
        subsets["some views"] = sorted(rng.permutation(names)[: rng.integers(2, len(names))])
        subsets["no noise view"] = names[:-1]
    return {
        "as they fall": new.views,
        "all views": {
            name: view.loc[has_all] if tells else view for name, view in new.complete.items()
        },
    } | {way: {name: new.views[name] for name in subset} for way, subset in subsets.items()}


def loss(study: Study, model: Any, X: Views, new: Cohort) -> float:
    """Return the MSE, or the Brier score: of the classes, or of survival to the quartiles."""
    predicted, observed = _predicted_and_observed(study, model, X, new)
    return float(((predicted - observed) ** 2).sum(axis=1).mean())


def _predicted_and_observed(
    study: Study, model: Any, X: Views, new: Cohort
) -> tuple[pd.DataFrame, pd.DataFrame]:
    if study.outcome in SURVIVAL:
        times = new.y.query("event == 1")["time"].quantile([0.25, 0.5, 0.75], "lower").unique()
        predicted = model.predict_survival(X, times)
        observed = pd.DataFrame({time: new.truth > time for time in predicted})
    elif study.outcome in CLASSES:
        predicted, observed = model.predict_proba(X), pd.get_dummies(new.y)
    else:
        predicted, observed = model.predict(X).to_frame("y"), new.y.to_frame("y")
    return predicted, observed.loc[predicted.index, predicted.columns].astype(float)


def check(study: Study, kind: Any = None, refit: bool = True) -> list[tuple[str, str, str, float]]:
    """Return rows of (views, promise, part, value), where a part is a tenth or a pattern, say."""
    model, new, rows = fitted(study, kind=kind), study.new(N_NEW), []
    for way, X in offers(study, new).items():
        found = _of_any(study, model, X, new, way)
        if study.outcome in NUMBERS:
            found += _of_intervals(model, X, new)
        if refit and len(X) < study.n_views:
            own = loss(study, fitted(study, list(X), kind), X, new)
            found.append(("error ÷ refit's", "", loss(study, model, X, new) / own))
            if way == "no noise view":
                found.append(
                    ("error with noise ÷ without", "", loss(study, model, new.views, new) / own)
                )
        rows += [(way, *row) for row in found]
    return rows


def _of_any(
    study: Study, model: Any, X: Views, new: Cohort, way: str
) -> list[tuple[str, str, float]]:
    predicted, observed = _predicted_and_observed(study, model, X, new)
    unit = new.y.std() if study.outcome in NUMBERS else 1
    misses, found = (predicted - observed) / unit, []
    marks = [np.where(view.index.get_indexer(predicted.index) < 0, "0", "1") for view in X.values()]
    patterns = reduce(np.char.add, marks)
    for pattern, own in misses.groupby(patterns):
        if len(own) >= _COMMON_PATTERN * len(misses):
            # Patterns are named by their ends, which mean the same for any number of views.
            part = "whole" if "0" not in str(pattern) else f"{str(pattern)[:2]}.."
            found += [("bias", f"{part} {at}", mean) for at, mean in enumerate(own.mean())]
    if study.outcome not in NUMBERS:
        for at, column in enumerate(predicted):
            by_fifth = misses[column].groupby(_parts(predicted[column], 5)).mean()
            found += [("bias in a fifth", f"{fifth} {at}", one) for fifth, one in by_fifth.items()]
    if study.outcome not in SURVIVAL and way in ("as they fall", "one view"):
        table, row = model.member_table(), "stack"
        if way == "one view":
            table, row = model.view_table(), next(iter(X))
        claimed = table.filter(like="held_out").loc[row].item()
        real = loss(study, model, X, new) / (2 if predicted.shape[1] == 2 else 1)
        found.append(("claimed ÷ real error", "", claimed / real))
    return found


def _of_intervals(model: Any, X: Views, new: Cohort) -> list[tuple[str, str, float]]:
    bounds = model.predict_interval(X)
    covered = new.y[bounds.index].between(bounds["lower"], bounds["upper"])
    by_tenth = covered.groupby(_parts(bounds.mean(axis=1), 10)).mean()
    tenths = [("coverage in a tenth", str(tenth), one) for tenth, one in by_tenth.items()]
    return [("coverage", "", covered.mean()), *tenths]


def _parts(predicted: pd.Series, n_parts: int) -> pd.Series:
    return pd.qcut(predicted.rank(method="first"), n_parts, labels=False)


def checked(studies: list[Study], n_jobs: int = -1, **options: Any) -> pd.DataFrame:
    found = Parallel(n_jobs)(delayed(check)(study, **options) for study in studies)
    columns = ["views", "promise", "part", "value"]
    tables = (
        pd.DataFrame(rows, columns=columns).assign(**asdict(study), task=study.task)
        for study, rows in zip(studies, found, strict=True)
    )
    return pd.concat(tables, ignore_index=True)


def worst_kinds(table: pd.DataFrame, fewest_studies: int = 10) -> pd.DataFrame:
    """For each promise, the lowest and highest mean over the studies of any one kind.

    A kind is a task, a way of offering views and one more trait, such as a staircase.
    """
    traits = table.melt(
        ["seed", "task", "views", "promise", "part", "value"], list(_WAYS), "trait", "level"
    )
    traits["kind"] = traits["views"] + ", " + traits["trait"] + " " + traits["level"].astype(str)
    grouped = traits.groupby(["task", "promise", "kind", "part"])
    means = grouped["value"].mean()[grouped["seed"].nunique() >= fewest_studies]
    rows = {
        key: {
            "mean": table.query("task == @key[0] and promise == @key[1]")["value"].mean(),
            "lowest": own.min(),
            "lowest kind": own.idxmin()[2],
            "highest": own.max(),
            "highest kind": own.idxmax()[2],
        }
        for key, own in means.groupby(["task", "promise"])
    }
    return pd.DataFrame(rows).T.rename_axis(["task", "promise"])


def numbers_and_classes(n_studies: int = 240) -> pd.DataFrame:
    fixed: dict[str, Any] = {"outcome": NUMBERS + CLASSES, "n_samples": _STUDY_SIZES}
    return worst_kinds(checked([Study.random(seed, **fixed) for seed in range(n_studies)]))


def survival_curves(n_studies: int = 60) -> pd.DataFrame:
    studies = [Study.random(seed, outcome=SURVIVAL, n_samples=1000) for seed in range(n_studies)]
    kinds = {"AutoStackSurvival": ss.AutoStackSurvival, "ForestSurvival": ss.ForestSurvival}
    tables = (
        checked(studies, kind=kind, refit=False).assign(task=name) for name, kind in kinds.items()
    )
    return worst_kinds(pd.concat(tables))
