"""The stacking and boosting methods beside the same methods in scikit-learn, on two cores."""

from __future__ import annotations

import time
import warnings
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.discriminant_analysis import QuadraticDiscriminantAnalysis
from sklearn.ensemble import (
    HistGradientBoostingClassifier,
    RandomForestClassifier,
    RandomForestRegressor,
    StackingClassifier,
)
from sklearn.feature_selection import SelectFpr, VarianceThreshold
from sklearn.linear_model import LogisticRegressionCV, SGDClassifier
from sklearn.model_selection import cross_val_predict
from sklearn.neighbors import KNeighborsClassifier
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import PowerTransformer

import sstack_py as ss

from ..tasks import MICROBIOME, STAIRCASES, load
from .cran import cran_seconds
from .forests import gaussian, peak_megabytes
from .timing import in_new_python, scratch, seconds


def _plain_stack(shared_transform: bool) -> StackingClassifier:
    """Return the paper's pipeline for colorectal cancer, in scikit-learn alone."""
    boosting = partial(
        HistGradientBoostingClassifier, early_stopping=True, scoring="average_precision"
    )
    linear = partial(
        SGDClassifier, penalty="elasticnet", alpha=0.1, l1_ratio=0.5, class_weight="balanced"
    )
    learners = [
        boosting(max_leaf_nodes=10, max_depth=5, min_samples_leaf=5, l2_regularization=1),
        linear("log_loss", early_stopping=True, n_iter_no_change=100),
        linear("modified_huber", early_stopping=True, n_iter_no_change=100),
        MLPClassifier(
            (30,), "tanh", alpha=1, max_iter=100, early_stopping=True, n_iter_no_change=20
        ),
        QuadraticDiscriminantAnalysis(solver="eigen", shrinkage=0.5),
        KNeighborsClassifier(10),
        RandomForestClassifier(20, max_depth=5, max_features=1, max_samples=0.6),
    ]

    def view(name: str) -> Any:
        return make_column_transformer(("passthrough", make_column_selector(f"^{name}::")))

    def prepared(learner: Any) -> Any:
        steps = (view("otu"), VarianceThreshold(1), PowerTransformer(), SelectFpr(), learner)
        return make_pipeline(*steps, memory=scratch().name if shared_transform else None)

    clinical = make_pipeline(
        view("clinical").set_output(transform="pandas"), boosting(l2_regularization=0.1)
    )
    meta = LogisticRegressionCV(
        l1_ratios=np.linspace(0.1, 0.9, 9),
        solver="saga",
        class_weight="balanced",
        scoring="average_precision",
    )
    members = [(f"m{k}", member) for k, member in enumerate([clinical, *map(prepared, learners)])]
    return StackingClassifier(members, meta, n_jobs=2)


def _fit_seconds(model: Any, X: Any, y: Any) -> float:
    with warnings.catch_warnings(action="ignore"):
        return seconds(partial(model.fit, X, y))


def beside_peers() -> pd.DataFrame:
    rows = []
    X, y, *_ = next(STAIRCASES["ccle gene blocks, 390"](0))
    forest = RandomForestRegressor(25, max_features=1 / 3, min_samples_split=5)
    for layout in ("horizontal", "vertical", "L"):
        stack = partial(ss.BootstrapStackRegressor, layout, n_estimators=25, n_jobs=2)
        times = _fit_seconds(stack(), X, y), _fit_seconds(stack(estimator=forest), X, y)
        rows.append((f"{layout} stack, ccle", "scikit-learn's forest as member", *times))

    views, target = load("ccle")
    auto = _fit_seconds(ss.AutoStackRegressor(n_jobs=2), views, target["AUC"])
    rows.append(
        ("AutoStack, ccle", "CRAN BSstack", auto, cran_seconds("expression with proteins", 2))
    )

    X, y = ss.join_views(views, target["AUC"])
    forest = RandomForestRegressor(500, max_features=1 / 3, min_samples_split=5)
    quick = seconds(partial(ss.compare, X, y, ["forest"], repeats=1, n_jobs=2))
    slow = seconds(partial(cross_val_predict, forest, X, y, cv=5, n_jobs=2))
    rows.append(("compare, a forest on ccle", "cross_val_predict", quick, slow))

    views, target = load("asd")
    forty = {f"part {k}": views["16s"].iloc[:, k::40] for k in range(40)}
    for name, X in {"asd": views, "asd as 40 views": forty}.items():
        theirs = RandomForestClassifier(50)
        models = (
            ss.IRBoostSHClassifier(edge="training", estimator=e, n_jobs=2) for e in (None, theirs)
        )
        quick, slow = (_fit_seconds(model, X, target["label"]) for model in models)
        rows.append((f"irBoost.SH, {name}", "scikit-learn's forest as learner", quick, slow))

    X, y, *_ = next(MICROBIOME["baxter_crc"](0))
    stack_time = _fit_seconds(ss.MultiViewStackClassifier("crc", n_jobs=2), X, y)
    for peer, shares in {"StackingClassifier": False, "the same, transform cached": True}.items():
        rows.append(
            (
                "multi-view stack, baxter_crc",
                peer,
                stack_time,
                _fit_seconds(_plain_stack(shares), X, y),
            )
        )

    X, y, X_test, y_test, _ = next(MICROBIOME["risk_ibd by patient"](0))
    for model in (ss.MultiViewStackClassifier("ibd"), ss.AutoStackClassifier()):
        quick = seconds(partial(ss.importance, model.fit(X, y), X_test, y_test, n_jobs=2))
        brute = seconds(partial(model.predict_proba, X_test)) * 10 * X.shape[1]
        rows.append(
            (
                f"importance, risk_ibd, {type(model).__name__}",
                "67,440 × one prediction",
                quick,
                brute,
            )
        )
    table = pd.DataFrame(rows, columns=["work", "peer", "ours s", "peer s"])
    return table.assign(**{"×": table["peer s"] / table["ours s"]})


def print_scaling(n_samples: int) -> None:
    X, y = gaussian((n_samples, 300), False)
    X[n_samples // 3 :, 200:], X[2 * n_samples // 3 :, 100:] = np.nan, np.nan
    ss.AutoStackRegressor().fit(X[:50, :5], y[:50])
    start = time.perf_counter()
    ss.AutoStackRegressor(n_estimators=100).fit(X, y)
    print(time.perf_counter() - start, peak_megabytes())


def autostack_scaling() -> pd.DataFrame:
    sizes = pd.Index([12_500, 50_000], name="samples")
    code = "from benchmarks.speed.methods import print_scaling; print_scaling({})"
    table = pd.DataFrame([in_new_python(code.format(n)) for n in sizes], sizes, ["s", "peak MB"])
    return table.assign(**{"µs ÷ n log₂ n": table["s"] * 1e6 / (sizes * np.log2(sizes))})
