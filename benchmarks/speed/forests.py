"""The forests beside scikit-learn's and ranger's."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

import sstack_py as ss

from ..tasks import load
from .timing import in_new_python, in_r, scratch, seconds

WIDE, LONG = (500, 20_000), (100_000, 100)


def real(name: str, view: str, outcome: str) -> tuple[np.ndarray, np.ndarray]:
    views, target = load(name)
    y = target.loc[views[view].index, outcome]
    return views[view].to_numpy(float), y.to_numpy() if y.dtype.kind == "f" else pd.factorize(y)[0]


def gaussian(shape: tuple[int, int], classify: bool) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    X = rng.normal(size=shape)
    y = X[:, :5].sum(axis=1) + rng.normal(size=len(X))
    return X, (y > 0).astype(int) if classify else y


def _counts_and_age() -> tuple[np.ndarray, np.ndarray]:
    views, _ = load("baxter_crc")
    return views["otu"].to_numpy(float), views["clinical"]["Age"].to_numpy(float)


def ours(y: np.ndarray, n_trees: int, n_jobs: int = 1) -> Any:
    kind = ss.ForestRegressor if y.dtype.kind == "f" else ss.ForestClassifier
    return kind(n_trees, random_state=0, n_jobs=n_jobs)


def scikit_learns(y: np.ndarray, n_trees: int) -> Any:
    if y.dtype.kind == "f":
        return RandomForestRegressor(n_trees, max_features=1 / 3, min_samples_split=5)
    return RandomForestClassifier(n_trees)


TABLES: dict[str, tuple[Callable[[], tuple[np.ndarray, np.ndarray]], int]] = {
    "study: ccle genes": (partial(real, "ccle", "gene_expression", "AUC"), 500),
    "study: ccle proteins": (partial(real, "ccle", "rppa", "AUC"), 500),
    "study: CLL mutations": (partial(real, "cll_drug", "exome", "ibrutinib"), 500),
    "study: breast mRNA": (partial(real, "breast_tcga", "mrna", "subtype"), 500),
    "study: IBD metabolome": (partial(real, "franzosa_ibd", "metabolome", "diagnosis"), 500),
    "sparse: asd 16S": (partial(real, "asd", "16s", "label"), 500),
    "sparse: RISK OTUs": (partial(real, "risk_ibd", "otu", "diagnosis"), 500),
    "sparse: Baxter OTUs": (_counts_and_age, 100),
    "wide, regression": (partial(gaussian, WIDE, False), 10),
    "wide, classes": (partial(gaussian, WIDE, True), 300),
    "long, regression": (partial(gaussian, LONG, False), 4),
    "long, classes": (partial(gaussian, LONG, True), 6),
}


def fitting() -> pd.DataFrame:
    rows, path = [], Path(scratch().name) / "table"
    for name, (make, n_trees) in TABLES.items():
        X, y = make()
        classify, forest = y.dtype.kind != "f", ours(y, n_trees)
        ours(y, 1).fit(X, y)
        time = seconds(partial(forest.fit, X, y))
        sklearn = seconds(partial(scikit_learns(y, n_trees).fit, X, y))
        np.column_stack([X, y]).T.tofile(path)
        ranger, ranger_error = in_r("ranger", path, len(y), n_trees, int(classify))
        error = (1 - forest.oob_score_) * (1 if classify else y.var())
        shape = f"{X.shape[0]} × {X.shape[1]}"
        task = f"{len(set(y))} classes" if classify else "regression"
        times = (time, sklearn, ranger, min(sklearn, ranger) / time)
        rows.append((name, shape, task, n_trees, *times, error, ranger_error))
    columns = ["table", "size", "task", "trees", "ours s", "scikit-learn s", "ranger s", "×"]
    return pd.DataFrame(rows, columns=[*columns, "our error", "ranger's"])


def prediction() -> pd.DataFrame:
    rows = []
    for name in ("study: ccle genes", "study: IBD metabolome"):
        X, y = TABLES[name][0]()
        models = ours(y, 100).fit(X, y), scikit_learns(y, 100).fit(X, y)
        rng = np.random.default_rng(0)
        many = X[rng.integers(len(X), size=100_000)] * rng.normal(1, 0.05, (100_000, X.shape[1]))
        for new in (many[:1], many):
            time, theirs = (seconds(partial(model.predict, new)) * 1000 for model in models)
            rows.append((name, len(new), time, theirs, theirs / time))
    return pd.DataFrame(rows, columns=["table", "rows", "ours ms", "scikit-learn ms", "×"])


def two_cores() -> pd.DataFrame:
    rows = []
    for name in ("study: ccle genes", "sparse: RISK OTUs", "wide, regression", "long, classes"):
        (X, y), n_trees = TABLES[name][0](), TABLES[name][1]
        ours(y, 1).fit(X, y)
        one, two = (seconds(partial(ours(y, n_trees, n).fit, X, y)) for n in (1, 2))
        rows.append((name, one, two, one / two))
    return pd.DataFrame(rows, columns=["table", "one core s", "two cores s", "×"])


def peak_megabytes() -> float:
    """Return this process's peak memory; `getrusage` would include the parent's."""
    return int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0]) * 1024 / 1e6


def print_memory(name: str) -> None:
    X, y = TABLES[name][0]()
    ours(y, 1).fit(X[:, :1], y)
    before, trees = peak_megabytes(), ours(y, 10, -1).fit(X, y).members_[0].predictor.trees
    print(X.nbytes / 1e6, sum(part.nbytes for part in trees) / 1e6, peak_megabytes() - before)


def memory() -> pd.DataFrame:
    names = pd.Index(["wide, regression", "long, regression"], name="table")
    code = "from benchmarks.speed.forests import print_memory; print_memory({!r})"
    found = [in_new_python(code.format(name)) for name in names]
    table = pd.DataFrame(found, names, ["input MB", "model MB", "peak above input MB"])
    return table.assign(
        **{"× input, less model": (table.iloc[:, 2] - table.iloc[:, 1]) / table.iloc[:, 0]}
    )
