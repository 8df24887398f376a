"""The level of `compare`'s tests and intervals: `python -m benchmarks.evaluation`."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin

import sstack_py as ss
from sstack_py._tasks import generator
from sstack_py.evaluation import Comparison, Predictions, Scorer, make_splits, read_study
from sstack_py.evaluation._significance import fold_test, wilcoxon_p_value

from .report import run_parts

_WIDTH, _N_DATA_SETS = 10, 200
_METRICS = {"regression": ["mse", "r"], "classification": ["brier", "auc", "accuracy"]}
# The two views' effects: the models are equally good by symmetry, or one has all the signal.
EQUAL, UNEQUAL = (0.7, 0.7), (1.5, 0.0)


class _Ridge(RegressorMixin, BaseEstimator):
    """Ridge regression on one view, with none of the checks that would take most of the time."""

    def __init__(self, view: int) -> None:
        self.view = view

    def _columns(self, X: Any) -> np.ndarray:
        own = np.nan_to_num(np.asarray(X)[:, self.view * _WIDTH :][:, :_WIDTH])
        return np.column_stack([own, np.full(len(own), 100)])  # An all but free intercept.

    def fit(self, X: Any, y: Any) -> _Ridge:
        own = self._columns(X)
        self.slopes_ = np.linalg.solve(own.T @ own + 10 * np.eye(_WIDTH + 1), own.T @ y)
        return self

    def predict(self, X: Any) -> np.ndarray:
        return self._columns(X) @ self.slopes_


class _RidgeClassifier(ClassifierMixin, _Ridge):
    classes_ = np.arange(2)

    def predict_proba(self, X: Any) -> np.ndarray:
        chances = expit(4 * (super().predict(X) - 0.5))
        return np.column_stack([1 - chances, chances])

    def predict(self, X: Any) -> np.ndarray:
        return self.predict_proba(X).argmax(axis=1)


_MODELS: dict[str, Callable[[int], _Ridge]] = {
    "regression": _Ridge,
    "classification": _RidgeClassifier,
}


def simulate(
    task: str, effects: tuple[float, float], n: int, seed: int, messy: bool = False
) -> tuple[pd.DataFrame, np.ndarray, np.ndarray | None]:
    """Return two views with these effects; if `messy`, with repeat visits and absent views."""
    rng, patient = np.random.default_rng(seed), np.repeat(np.arange(n), 3 if messy else 1)
    X = rng.normal(size=(n, 2 * _WIDTH))
    y = X @ np.repeat(effects, _WIDTH) / np.sqrt(_WIDTH) + rng.normal(size=n)
    X, y = X[patient], (y if task == "regression" else 1 * (y > 0))[patient]
    if messy:
        X += rng.normal(0, 0.3, X.shape)
        absent = rng.integers(5, size=n)[patient]
        X[absent == 0, :_WIDTH], X[absent == 1, _WIDTH:] = np.nan, np.nan
    names = [f"{view}::x{at}" for view in "ab" for at in range(_WIDTH)]
    return pd.DataFrame(X, columns=names), y, patient if messy else None


def compared(task: str, repeats: int, seed: int, *study: Any) -> Comparison:
    X, y, groups = study
    models = {"a": _MODELS[task](0), "b": _MODELS[task](1)}
    return ss.compare(X, y, models, groups, repeats=repeats, random_state=seed, n_jobs=1)


def p_values(task: str, repeats: int, seed: int, *study: Any) -> pd.DataFrame:
    """Return the p-values of `compared`, by metric and test, without the rest of its work."""
    data = read_study(*study, task=task)
    splits, outcome = (
        make_splits(data, 5, repeats, generator(seed)),
        data.outcome.for_scoring(data.y),
    )
    X, y, fits = data.table.values, data.y, {}
    for view, name in enumerate("ab"):
        models = (_MODELS[task](view).fit(X[split.train], y[split.train]) for split in splits)
        fits[name] = [Predictions(*[outcome.outputs_of(model, X)] * 2) for model in models]
    corrected, found = fold_test(Scorer.of_folds(data, splits, fits, outcome)), {}
    for metric in _METRICS[task]:
        of_a, of_b = (
            np.array(
                [
                    outcome.score(metric, y[s.test], fit.values[s.test])
                    for s, fit in zip(splits, own, strict=True)
                ]
            )
            for own in fits.values()
        )
        found[metric] = corrected(metric, "a", "b").p_value, wilcoxon_p_value(of_a - of_b)
    return pd.DataFrame(found, ["corrected", "wilcoxon"]).T


def share_found(
    task: str, repeats: int, effects: tuple[float, float], n_data_sets: int, messy: bool = False
) -> pd.DataFrame:
    """Return the share of studies with p < 0.05, by metric and test."""
    found = [
        p_values(task, repeats, seed, *simulate(task, effects, 100, seed, messy)) < 0.05
        for seed in range(n_data_sets)
    ]
    return pd.concat(found).groupby(level=0, sort=False).mean()


def significance() -> pd.DataFrame:
    rows = []
    for task in _MODELS:
        for repeats, messy in ((3, False), (10, False), (3, True)):
            null, better = (
                share_found(task, repeats, one, _N_DATA_SETS, messy) for one in (EQUAL, UNEQUAL)
            )
            design = f"{repeats} repeats" + (", repeat visits, absent views" if messy else "")
            rows += [(m, design, *null.loc[m], better.loc[m, "corrected"]) for m in null.index]
    columns = ["equal models", "equal models, Wilcoxon", "one is clearly better"]
    return pd.DataFrame(rows, columns=["metric", "design", *columns])


def coverage() -> pd.DataFrame:
    """How often the interval holds the model's mean score on new patients."""
    rows = []
    for task, metric in (("regression", "r"), ("regression", "mse"), ("classification", "auc")):
        for seed in range(_N_DATA_SETS):
            result = compared(task, 3, seed, *simulate(task, (1, 0), 100, seed))
            X, y, _ = simulate(task, (1, 0), 4080, _N_DATA_SETS + seed)
            own = result.table[result.table["metric"] == metric]
            for view in range(2):
                outputs = result.outcome.outputs_of(_MODELS[task](view).fit(X[:80], y[:80]), X[80:])
                rows.append(
                    (
                        metric,
                        view,
                        result.outcome.score(metric, y[80:], outputs),
                        *own.iloc[view][["low", "high"]],
                    )
                )
    table = pd.DataFrame(rows, columns=["metric", "view", "truth", "low", "high"])
    truth = table.groupby(["metric", "view"])["truth"].transform(lambda own: np.mean(own.tolist()))
    table["held"] = truth.between(table["low"], table["high"])
    held = table.pivot_table("held", "metric", "view", sort=False)
    return held.set_axis(["a view with signal", "a view of noise"], axis=1)


if __name__ == "__main__":
    parts = {"significance": significance, "interval-coverage": coverage}
    run_parts(parts, __doc__)
