"""AutoStackSurvival on the recorded folds of eleven cohorts."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed

import sstack_py as ss
from sstack_py.outcomes import Survival, cox_slope, kaplan_meier
from sstack_py.outcomes._survival_metrics import brier_by_time

from .tasks import N_SEEDS, SHARED, columns_of, load, view_subsets

_NO_RIVALS = "metabric"
_RIVALS = ["clinical_cox", "priority_lasso", "block_forest", "ranger"]


def _recorded() -> pd.DataFrame:
    return pd.read_csv(SHARED / "data" / "survival_rivals.csv", index_col=["metric", "cohort"])


def _cohort(name: str) -> tuple[pd.DataFrame, pd.DataFrame, np.ndarray]:
    views, target = load(name)
    X, table = ss.join_views(views, target[["time", "event", "fold"]])
    return X, table[["time", "event"]].astype(float), table["fold"].to_numpy()


def _fitted(X: pd.DataFrame, y: pd.DataFrame, seed: int) -> Any:
    with ss.unchecked():
        return ss.AutoStackSurvival(random_state=seed, n_jobs=1).fit(X, y)


def cross_validated(name: str, seed: int, shuffled: bool = False) -> dict[str, float]:
    """Score as the rivals were: concordance within folds, and Brier scores on the pooled curves."""
    X, y, folds = _cohort(name)
    if shuffled:
        y = y.sample(frac=1, random_state=seed).set_axis(y.index)
    observed, ones = y.to_numpy(), np.ones(len(y))
    outcome = Survival().for_scoring(observed)
    outputs, concordances = np.empty((len(y), 1 + len(outcome.times))), []
    for test in (folds == fold for fold in np.unique(folds)):
        outputs[test] = outcome.outputs_of(_fitted(X[~test], y[~test], seed), X[test])
        concordances.append(outcome.score("concordance", observed[test], outputs[test]))
    uninformed = np.tile(outcome.uninformed(observed), (len(y), 1))
    ours, chance = (
        brier_by_time(outcome, observed, one, ones).mean() for one in (outputs, uninformed)
    )
    return {
        "concordance": float(np.mean(concordances)),
        "Brier ratio": ours / chance,
        "calibration slope": cox_slope(observed, outputs[:, 0], ones),
    }


def subset_losses(name: str, seed: int) -> dict[str, float]:
    """Return the concordance that a model loses, on some views, to one fitted on just those."""
    X, y, folds = _cohort(name)
    losses = []
    for fold in np.unique(folds):
        test, rng = folds == fold, np.random.default_rng([seed, int(fold)])
        model, subsets = _fitted(X[~test], y[~test], seed), view_subsets(X, 2, rng)
        for views in (subsets[rng.integers(len(subsets) - 2)], subsets[-1]):
            part = X[columns_of(X, views)].dropna(how="all")
            train, new = (part[part.index.isin(X.index[rows])] for rows in (~test, test))
            refitted = _fitted(train, y.loc[train.index], seed + 1)
            losses.append(
                refitted.score(new, y.loc[new.index]) - model.score(new, y.loc[new.index])
            )
    return {"lost on a subset": float(np.mean(losses))}


def _over_cohorts(
    measure: Callable[..., dict[str, float]], n_seeds: int = N_SEEDS, **options: Any
) -> pd.DataFrame:
    names = _recorded().loc["concordance"].index.union([_NO_RIVALS], sort=False).rename("cohort")
    jobs = [(name, seed) for name in names for seed in range(n_seeds)]
    found = Parallel(-1)(delayed(measure)(*job, **options) for job in jobs)
    return pd.DataFrame(found, names.repeat(n_seeds)).groupby(level=0, sort=False).mean()


def cohorts() -> pd.DataFrame:
    recorded, table = _recorded()[_RIVALS], _over_cohorts(cross_validated)
    table.insert(1, "priority-Lasso's", recorded.loc["concordance", "priority_lasso"])
    table.insert(2, "blockForest's", recorded.loc["concordance", "block_forest"])
    table.insert(3, "clinical Cox's", recorded.loc["concordance", "clinical_cox"])
    table.insert(5, "priority-Lasso's ratio", recorded.loc["brier_ratio", "priority_lasso"])
    eleven = table.drop(_NO_RIVALS)
    eleven.loc["**mean**"] = eleven.mean()
    return pd.concat([eleven, table.loc[[_NO_RIVALS]]])


def controls() -> pd.DataFrame:
    table = _over_cohorts(subset_losses)
    table["shuffled concordance"] = _over_cohorts(cross_validated, shuffled=True)["concordance"]
    return table.agg(["mean", "min", "max"]).rename_axis("over the cohorts")


def single_view_misses(name: str, seed: int) -> dict[str, float]:
    """Return how far mean held-out survival from each view alone is from Kaplan-Meier's."""
    X, y, folds = _cohort(name)
    times = y.query("event == 1")["time"].quantile([0.25, 0.5, 0.75]).to_numpy()
    parts = {
        view: X[columns_of(X, view)].dropna(how="all")
        for view in view_subsets(X, 0, np.random.default_rng(0))
    }
    curves: dict[Any, list[np.ndarray]] = {view: [] for view in parts}
    for test in (folds == fold for fold in np.unique(folds)):
        model = _fitted(X[~test], y[~test], seed)
        for view, part in parts.items():
            curves[view].append(model.predict_survival(part[part.index.isin(X.index[test])], times))
    misses = [
        np.vstack(curves[view]).mean(axis=0) - kaplan_meier(y.loc[part.index].to_numpy())(times)
        for view, part in parts.items()
    ]
    return {
        "samples": len(y),
        "largest miss": np.abs(misses).max(),
        "mean miss": np.abs(misses).mean(),
    }


def single_views() -> pd.DataFrame:
    return _over_cohorts(single_view_misses, 1).query("samples >= 400")
