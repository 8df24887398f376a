"""AutoStack and `compare` beside LightGBM, scikit-learn's forest and release 0.2.0."""

from __future__ import annotations

import pickle
import sys
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.stats import gmean

import sstack_py as ss

from ..many_outcomes import screen
from ..tasks import REAL_TASKS, Split, load, scored
from .forests import scikit_learns
from .rivals import fit_lightgbm
from .scaling import measured
from .timing import CORES, ROOT, release, run, scratch, seconds, timed

# To keep the part short, further drugs are left out, and so is LightGBM's slowest task.
_LEFT_OUT = ("fludarabine", "nutlin-3", "PD-0325901", "Nilotinib", "gut_cohorts disease")
TASKS = {name: task for name, task in REAL_TASKS.items() if not name.endswith(_LEFT_OUT)}


def _fit_autostack(split: Split) -> np.ndarray:
    kind = ss.AutoStackClassifier if split.classify else ss.AutoStackRegressor
    model = kind(random_state=0, n_jobs=CORES).fit(split.X_train, split.y_train, split.groups)
    return np.asarray(getattr(model, "predict_proba", model.predict)(split.X_test))


def _long_split(signal: str, n: int, classify: bool, n_new: int = 10_000) -> Split:
    """Forty features in four views. The signal's features lie in different views, and interact."""
    rng = np.random.default_rng(0)
    X = rng.random((n + n_new, 40))
    a, b, c, d, e = X[:, [0, 10, 20, 30, 1]].T
    if signal == "Friedman":
        y = 10 * np.sin(np.pi * a * b) + 20 * (c - 0.5) ** 2 + 10 * d + 5 * e
    else:
        y = 30 * (a - 0.5) * (b - 0.5) + 5 * (c > 0.5) * (d > 0.3) + 4 * (e > 0.7) * b
    y = y + rng.normal(size=len(y))
    outcome = pd.Series(y > np.median(y) if classify else y)
    table = pd.DataFrame(X, columns=[f"view{j // 10}::x{j}" for j in range(40)])
    return Split(table[:n], outcome[:n], table[n:], outcome[n:])


def against_lightgbm() -> pd.DataFrame:
    return _beside_lightgbm((name, next(task(0))) for name, task in TASKS.items())


def against_lightgbm_on_long_tables(sizes: tuple[int, ...] = (20_000, 100_000)) -> pd.DataFrame:
    return _beside_lightgbm(
        (f"{signal}, {n:,}, {outcome}", _long_split(signal, n, outcome == "two classes"))
        for n, signal, outcome in product(
            sizes, ("Friedman", "products"), ("numbers", "two classes")
        )
    )


def _beside_lightgbm(splits: Iterable[tuple[str, Split]]) -> pd.DataFrame:
    rows, compiled_for = {}, set()
    for name, split in splits:
        # Long tables have kernels of their own.
        if (size := np.searchsorted([2000, 65_536], len(split.y_train))) not in compiled_for:
            _fit_autostack(split)
            compiled_for.add(size)
        ours, found = timed(_fit_autostack, split)
        theirs, rivals = timed(fit_lightgbm, split, CORES)
        error = partial(scored, "brier" if split.classify else "mse", split)
        rows[name] = ours, theirs, theirs / ours, error(found) / error(rivals)
    columns = ["AutoStack s", "LightGBM s", "×", "error ÷ LightGBM's"]
    table = pd.DataFrame.from_dict(rows, "index", columns=columns).rename_axis("task")
    table.loc["**geometric mean**"] = gmean(table)
    return table


def _studies_to_predict(n_long: int) -> Iterator[tuple[str, pd.DataFrame, pd.Series]]:
    for name, outcome in (("ccle", "AUC"), ("breast_tcga", "subtype")):
        views, target = load(name)
        X, y = ss.join_views(views, target[outcome])
        yield name, X, y
    X, y, *_ = _long_split("Friedman", n_long, classify=True)
    is_absent = np.random.default_rng(1).random((n_long, 4)) < [0, 0.3, 0.3, 0.3]
    yield f"{n_long:,} × 40, two classes", X.mask(np.repeat(is_absent, 10, axis=1)), y


def batch_prediction(n_rows: int = 20_000, n_long: int = 20_000) -> pd.DataFrame:
    rows, rng = [], np.random.default_rng(0)
    for name, X, y in _studies_to_predict(n_long):
        kind = ss.AutoStackRegressor if y.dtype.kind == "f" else ss.AutoStackClassifier
        ours = kind(n_jobs=CORES).fit(X, y)
        theirs = scikit_learns(y.to_numpy(), 300).set_params(n_jobs=CORES).fit(X, y)
        for samples, source in {"as in training": X, "all": X.dropna()}.items():
            new = source.iloc[rng.integers(len(source), size=n_rows)].reset_index(drop=True)
            new *= rng.normal(1, 0.05, new.shape)
            time, peer = (seconds(partial(one.predict, new), True) for one in (ours, theirs))
            rows.append((name, samples, n_rows, time, peer, peer / time))
    return pd.DataFrame(rows, columns=["data", "views", "rows", "ours s", "scikit-learn s", "×"])


def many_classes(n_classes: int = 50, n: int = 1000, n_explained: int = 100) -> pd.DataFrame:
    rng, path, rows = np.random.default_rng(0), Path(scratch().name) / "model", []
    y = rng.integers(n_classes, size=n)
    X = pd.DataFrame(rng.normal(size=(n_classes, 60))[y] / 2 + rng.normal(size=(n, 60)))
    X.columns = [f"view{j // 30}::x{j}" for j in range(60)]
    for kind in (ss.AutoStackClassifier, ss.ForestClassifier):
        ss.save(model := kind(random_state=0, n_jobs=CORES).fit(X, y), path)
        time = seconds(partial(ss.explain, model, X[:n_explained], n_jobs=CORES), warm_up=True)
        rows.append((kind.__name__, path.stat().st_size / 1e6, time))
    return pd.DataFrame(rows, columns=["model", "file MB", f"explain {n_explained} rows s"])


def whole_screen(name: str = "gdsc", n_looped: int = 6) -> pd.DataFrame:
    """One fit of every drug, beside a fit for each; the loop is scaled up from `n_looped`."""
    X, Y, groups = screen(name)

    def fit(y: pd.DataFrame | pd.Series, rows: slice = slice(None)) -> None:
        with ss.unchecked():
            model = ss.AutoStackRegressor(random_state=0, n_jobs=CORES)
            model.fit(X[rows], y[rows], groups[rows])

    fit(Y.iloc[:, :5], slice(200))
    together, peak = measured(lambda: partial(fit, Y), most_seconds=300)
    drugs = np.random.default_rng(0).choice(Y.columns, n_looped, replace=False)
    loop = Y.shape[1] * np.mean([timed(fit, Y[drug])[0] for drug in drugs])
    row = {
        "screen": name,
        "size": f"{X.shape[0]} × {X.shape[1]}, {Y.shape[1]} outcomes",
        "together s": together,
        "loop s": loop,
        "×": loop / together,
        "table MB": X.size * 8 / 1e6,
        "peak above it MB": peak,
    }
    return pd.DataFrame([row])


# Both versions run this. The small comparison before it does the compiling.
_COMPARE = """
import pickle, sys, time
import sstack_py as ss
ss.compare(*ss.datasets.load_diabetes(), cv=2, repeats=1)
for views, y in pickle.load(open(sys.argv[1], "rb")):
    start = time.perf_counter()
    ss.compare(views, y, random_state=0, n_jobs=int(sys.argv[2]))
    print(time.perf_counter() - start)
"""
COMPARED = {"ccle": "AUC", "breast_tcga": "subtype", "cll_drug": "ibrutinib"}


def compare_against_release() -> pd.DataFrame:
    studies = Path(scratch().name) / "studies"
    data = [(load(name)[0], load(name)[1][outcome]) for name, outcome in COMPARED.items()]
    studies.write_bytes(pickle.dumps(data))
    call = partial(run, sys.executable, "-P", "-W", "ignore", "-c", _COMPARE, studies, CORES)
    versions = {"now s": ROOT, "0.2.0 s": release()}
    found = {name: call(PYTHONPATH=str(path)).split() for name, path in versions.items()}
    table = pd.DataFrame(found, pd.Index(COMPARED, name="data"), dtype=float)
    return table.assign(**{"×": table["0.2.0 s"] / table["now s"]})
