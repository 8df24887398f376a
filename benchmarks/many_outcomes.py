"""One fit of many outcomes on the shared screens, beside one model for each outcome."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy.stats import gmean
from sklearn.model_selection import GroupKFold

import sstack_py as ss

from .tasks import columns_of, load

PANELS = ("gdsc", "ccle", "beataml", "cll", "kim_metabolites")
_N_SAMPLED, _N_THIN_LABELS = 12, 40


def screen(name: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.Series]:
    """Return the views as one table, the outcomes, and each sample's patient."""
    views, target = load(name, "panels")
    X = ss.join_views(views)
    X = X[X.index.isin(target.index)]
    target = target.loc[X.index]
    groups = target.pop("group_id") if "group_id" in target else X.index.to_series()
    return X, target.select_dtypes("number"), groups


def _fitted(X: pd.DataFrame, y: Any, groups: pd.Series, kind: Any = ss.AutoStackRegressor) -> Any:
    with ss.unchecked():
        return kind(random_state=0, n_jobs=1).fit(X, y, groups[X.index])


def _one_fold(name: str, fold: int) -> Iterator[tuple[str, str, float]]:
    """Yield a quantity, an outcome, and its summed squared error or its coverage."""
    X, Y, groups = screen(name)
    train, test = list(GroupKFold(5, shuffle=True, random_state=0).split(X, groups=groups))[fold]
    (X, new), (Y, truth) = ((one.iloc[train], one.iloc[test]) for one in (X, Y))
    model, rng = _fitted(X, Y, groups), np.random.default_rng(fold)
    sampled = Y.columns[np.random.default_rng(0).permutation(Y.shape[1])[:_N_SAMPLED]]

    def errors(label: str, predicted: Any, columns: pd.Index) -> Iterator[tuple[str, str, float]]:
        return ((label, one, ((predicted[one] - truth[one]) ** 2).sum()) for one in columns)

    def each(Y: pd.DataFrame, columns: pd.Index, **kind: Any) -> dict[str, np.ndarray]:
        return {one: _fitted(X, Y[one], groups, **kind).predict(new) for one in columns}

    yield from errors("together", predicted := model.predict(new), sampled)
    yield from errors("own AutoStack", each(Y, sampled), sampled)
    yield from errors(
        "own forest", each(Y, sampled, kind=partial(ss.ForestRegressor, 100)), sampled
    )
    cut = sampled[: min(_N_SAMPLED // 2, Y.shape[1] // 6)]
    thin = Y.assign(
        **{one: Y[one].dropna().sample(_N_THIN_LABELS, random_state=rng) for one in cut}
    )
    yield from errors("thin together", _fitted(X, thin, groups).predict(new), cut)
    yield from errors("thin own", each(thin, cut), cut)

    known = truth[model.outcomes_to_measure(10).index]
    rest = Y.columns.drop(known.columns)
    yield from errors("none known", predicted, rest)
    yield from errors("ten known", model.predict(new, known=known), rest)
    views = model.view_table()["n_samples"].nlargest(1).index
    one_view = new[columns_of(new, views)].dropna(how="all")
    for label, some, given in [
        ("coverage", new, None),
        ("with ten known", new, known),
        ("with one view", one_view, None),
    ]:
        bounds, real = model.predict_interval(some, known=given), truth.loc[some.index, rest]
        inside = (bounds["lower"][rest] <= real) & (real <= bounds["upper"][rest])
        yield label, "", inside.sum().sum() / real.count().sum()
    shuffled = _fitted(X, Y.sample(frac=1, random_state=rng).set_axis(Y.index), groups)
    yield "shuffled R²", "", shuffled.outcome_table()["r2"].mean()


def _listed(name: str, fold: int) -> list[tuple[str, str, float]]:
    with ss.unchecked():
        return list(_one_fold(name, fold))


def screens(n_folds: int = 5, names: tuple[str, ...] = PANELS, n_jobs: int = -1) -> pd.DataFrame:
    rows = {}
    for name in names:
        folds = Parallel(n_jobs)(delayed(_listed)(name, fold) for fold in range(n_folds))
        table = pd.DataFrame(
            [row for fold in folds for row in fold], columns=["of", "outcome", "value"]
        )
        found = table.groupby(["of", "outcome"])["value"].mean()
        beside_own = found["together"] / found["own AutoStack"]
        rows[name] = {
            "÷ own AutoStack": gmean(beside_own),
            "worst": beside_own.max(),
            "÷ own forest": gmean(found["together"] / found["own forest"]),
            "40 labels ÷ own": gmean(found["thin together"] / found["thin own"]),
            "ten known ÷ none": gmean(found["ten known"] / found["none known"]),
        } | {
            one: found[one, ""]
            for one in ("coverage", "with ten known", "with one view", "shuffled R²")
        }
    table = pd.DataFrame(rows).T.rename_axis("screen")
    table.loc["**mean**"] = table.mean()
    return table


def unrelated(n_seeds: int = 5) -> pd.DataFrame:
    """Twelve outcomes, each of features of its own, half of them through a bend."""
    ratios = []
    for seed in range(n_seeds):
        rng = np.random.default_rng(seed)
        X = pd.DataFrame(rng.normal(size=(2300, 100))).add_prefix("x")
        first, second = X.iloc[:, :12].to_numpy(), X.iloc[:, 12:24].to_numpy()
        Y = pd.DataFrame(first + np.where(np.arange(12) % 2, second, 2 * abs(second)))
        Y, groups = (Y + rng.normal(size=Y.shape)).add_prefix("y"), X.index.to_series()
        training = Y[:300].mask(rng.random((300, 12)) < 0.2)
        together = _fitted(X[:300], training, groups).predict(X[300:]).set_axis(Y.index[300:])
        loop = {one: _fitted(X[:300], training[one], groups).predict(X[300:]) for one in Y}
        own = pd.DataFrame(loop, together.index)
        ratios.append(((together - Y) ** 2).mean() / ((own - Y) ** 2).mean())
    return pd.DataFrame({"unrelated outcomes: error ÷ the loop's": [gmean(ratios, axis=None)]})
