"""Calls into R through rpy2."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from rpy2 import robjects
from sklearn.base import BaseEstimator, RegressorMixin

from .cases import CV_FIELDS, Case


@cache
def _r() -> Any:
    robjects.r.source(str(Path(__file__).with_name("reference.R")))
    robjects.r("set.seed(0)")
    return robjects.r


def has_package(name: str) -> bool:
    return bool(_r()["requireNamespace"](name, quietly=True)[0])


def to_r(value: Any) -> Any:
    if isinstance(value, pd.Series):
        value = value.to_frame()
    if isinstance(value, pd.DataFrame):
        columns = {str(name): robjects.FloatVector(column) for name, column in value.items()}
        frame = _r()["as.data.frame"](robjects.ListVector(columns))
        return _r()["rownames<-"](frame, robjects.StrVector(value.index.astype(str)))
    if isinstance(value, list):
        is_text = isinstance(value[0], str)
        return robjects.StrVector(value) if is_text else _r()["list"](*map(to_r, value))
    return value


def run_cran(case: Case, seed: int, learner: str | None = None) -> dict[str, Any]:
    """Return CRAN's numbers for a case, with its own forest or a learner of `reference.R`."""
    arguments = _r()["list"](**{name: to_r(value) for name, value in case.arguments.items()})
    chosen = robjects.NULL if learner is None else _r()[learner]
    fit = _r()["run_sstack"](case.function, arguments, seed, chosen)
    if case.function != "BSstack":
        return {"w": np.asarray(fit).tolist()}
    predicted = _r()("Sstack::BSstack_predict")(fit.rx2("BSmodel"), to_r(case.new))
    found = {"w": fit.rx2("BSmodel").rx2("w"), "predictions": predicted}
    found |= {name: fit.rx2(name) for name in CV_FIELDS if name in list(fit.names)}
    return {name: np.asarray(numbers).tolist() for name, numbers in found.items()}


def draws(case: Case, seed: int) -> dict[str, Any]:
    """Return the folds and resamples that CRAN draws after `set.seed(seed)`, the latter from 0."""
    r, n, k = _r(), case.n_common, case.arguments.get("CV")
    r["set.seed"](seed)
    folds = list(r(f"cut(sample(1:{n}), {k}, labels = FALSE)")) if k and k >= 2 else None
    sizes = [n] if k is None else (n - np.bincount(folds or range(1, n + 1))[1:]).tolist()
    resamples = [
        [drawn - 1 for drawn in r["sample"](size, size, True)]
        for size in sizes
        for _ in range(case.arguments["iter"])
    ]
    return {"folds": folds, "resamples": resamples}


def tree_leaves(X: np.ndarray, y: np.ndarray, nodesize: int) -> list[int]:
    return list(_r()["tree_leaves"](to_r(pd.DataFrame(X)), robjects.FloatVector(y), nodesize))


class FixedForest(RegressorMixin, BaseEstimator):
    """R's `fixed_forest` as a scikit-learn regressor."""

    def fit(self, X: np.ndarray, y: np.ndarray) -> FixedForest:
        self.forest_ = _r()["fixed_forest"](to_r(pd.DataFrame(X)), robjects.FloatVector(y))
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.array(_r()["predict"](self.forest_, to_r(pd.DataFrame(X))))
