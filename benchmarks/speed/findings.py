"""Biomarkers beside loops of regressions, explanations beside shap, and a report's cost."""

from __future__ import annotations

from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import shap

import sstack_py as ss

from ..findings import OUTCOMES, outcome_of
from ..tasks import load
from .forests import TABLES, ours, scikit_learns
from .timing import CORES, scratch, seconds, timed


def _one_regression(kind: str, design: pd.DataFrame, y: Any) -> Any:
    """Return the effects with their intervals and p-values, as a user's loop would."""
    import statsmodels.api as sm
    from lifelines import CoxPHFitter

    if kind == "survival":
        return CoxPHFitter().fit(design.join(y), "time", "event").summary
    design = sm.add_constant(design.to_numpy())
    fit = sm.OLS(y, design).fit() if kind == "numbers" else sm.Logit(y, design).fit(disp=0)
    return fit.params, fit.conf_int(), fit.pvalues


def biomarkers_against_loops(
    n: int = 500, width: int = 20_000, n_looped: int = 300
) -> pd.DataFrame:
    """With two covariates and five markers. The loop's time is scaled up from `n_looped`."""
    rng, rows = np.random.default_rng(0), []
    X = pd.DataFrame(rng.normal(size=(n, width))).add_prefix("x")
    adjust = pd.DataFrame({"age": rng.normal(size=n), "sex": rng.integers(2, size=n)})
    for kind in OUTCOMES:
        y = outcome_of((X.iloc[:, :5].sum(axis=1) + adjust["age"]).to_numpy() / 2, kind, rng)
        scan = partial(ss.biomarkers, X, y, adjust=adjust, random_state=0, n_jobs=CORES)
        table, whole = seconds(partial(scan, panel_size=0), warm_up=True), seconds(scan)
        designs = [adjust.assign(x=X[name]) for name in X.columns[:n_looped]]
        _one_regression(kind, designs[0], y)
        loop = width * np.mean([timed(_one_regression, kind, one, y)[0] for one in designs])
        rows.append((kind, table, whole, loop, loop / table))
    return pd.DataFrame(rows, columns=["outcome", "table s", "with a panel s", "loop s", "×"])


def against_shap(n_trees: int = 100, n_rows: int = 200) -> pd.DataFrame:
    rows = []
    for name in ("study: ccle genes", "study: IBD metabolome", "sparse: asd 16S"):
        X, y = TABLES[name][0]()
        model, peer = ours(y, n_trees).fit(X, y), scikit_learns(y, n_trees).fit(X, y)
        time = seconds(partial(ss.explain, model, X[:n_rows], n_jobs=1), warm_up=True)
        theirs = seconds(partial(shap.TreeExplainer(peer).shap_values, X[:n_rows]))
        rows.append((name, time, theirs, theirs / time))
    return pd.DataFrame(rows, columns=["table", "explain s", "TreeExplainer s", "×"])


def report_against_compare(name: str = "tcga_kirc") -> pd.DataFrame:
    views, target = load(name)
    y, path = target[["time", "event"]], Path(scratch().name) / "report.html"
    ss.report(*ss.datasets.make_survival(100), path, cv=2, repeats=1)
    compare, _ = timed(ss.compare, views, y, random_state=0, n_jobs=CORES)
    report, _ = timed(ss.report, views, y, path, random_state=0, n_jobs=CORES)
    columns = ["data", "compare s", "report s", "report ÷ compare"]
    return pd.DataFrame([(name, compare, report, report / compare)], columns=columns)
