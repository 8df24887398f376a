"""AutoStack on real data, with views left out or partly measured."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

from .tasks import (
    N_SEEDS,
    REAL_TASKS,
    Split,
    columns_of,
    error_of,
    fitted_autostack,
    over_splits,
    view_subsets,
)


def _only(split: Split, views: tuple[str, ...]) -> Split:
    train, test = (X[columns_of(X, views)].dropna(how="all") for X in (split.X_train, split.X_test))
    groups = None if split.groups is None else split.groups[train.index]
    return Split(train, split.y_train[train.index], test, split.y_test[test.index], groups)


def _beside_refitted(split: Split, seed: int) -> dict[Any, float]:
    model, found = fitted_autostack(split, seed), {}
    for views in view_subsets(split.X_train, 4, np.random.default_rng(0)):
        part = _only(split, views)
        for name, one in {"one": model, "refitted": fitted_autostack(part, seed + 1000)}.items():
            found[name, "+".join(views)] = error_of(one, part) * len(part.y_test)
    return found


def subsets() -> pd.DataFrame:
    """One model's error on some of the views, over that of a model fitted on just those."""
    rows, every = {}, []
    for name, task in REAL_TASKS.items():
        if len(view_subsets(next(task(0)).X_train, 0, np.random.default_rng(0))) > 1:
            sums = over_splits(_beside_refitted, task, 10).sum()
            sums.index = pd.MultiIndex.from_tuples(sums.index)
            every.append(sums["one"] / sums["refitted"])
            rows[name] = _ratios(every[-1])
    rows["**all**"] = _ratios(pd.concat(every))
    return pd.DataFrame(rows).T.rename_axis("task")


def _ratios(ratios: pd.Series) -> dict[str, float]:
    several = ratios.index.str.contains("+", regex=False)
    return {
        "single views": gmean(ratios[~several]),
        "larger subsets": gmean(ratios[several]) if several.any() else np.nan,
        "all": gmean(ratios),
        "worst": ratios.max(),
    }


def _partly_measured(split: Split, seed: int, view: str, counts: list[int]) -> dict[Any, float]:
    model, rng, found = fitted_autostack(split, seed), np.random.default_rng(seed), {}
    for count in counts:
        X = split.X_test.copy()
        X[rng.permutation(columns_of(X, [view]))[count:]] = np.nan
        X = X.dropna(how="all")
        y = split.y_test[X.index]
        found["MSE", count] = error_of(model, split._replace(X_test=X, y_test=y))
        found["coverage", count] = y.between(*model.predict_interval(X).T).mean()
    return found


def partly_measured() -> pd.DataFrame:
    """Errors and coverage when only some features of one view are measured at prediction."""
    tables = {}
    for task, view, counts in [
        ("infant_age age_months", "metabolites", [119, 100, 60, 20, 2, 0]),
        ("labor_onset days_to_labor", "proteomics", [1317, 600, 100, 0]),
        ("gdsc PD-0325901", "mrna", [300, 150, 30, 0]),
    ]:
        measure = partial(_partly_measured, view=view, counts=counts)
        means = over_splits(measure, REAL_TASKS[task], 5 * N_SEEDS).mean()
        table = means.set_axis(pd.MultiIndex.from_tuples(means.index)).unstack(0).loc[counts]
        tables[f"{task.split()[0]} {view}"] = table.assign(MSE=table["MSE"] / table.loc[0, "MSE"])
    table = pd.concat(tables, names=["view", "features measured"])
    return table.rename(columns={"MSE": "MSE ÷ that without the view"})
