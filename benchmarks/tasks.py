"""The data sets and splits on which accuracy is measured."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from itertools import combinations, islice
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from sklearn.datasets import make_friedman1
from sklearn.model_selection import GroupKFold, KFold, StratifiedGroupKFold, StratifiedKFold

import sstack_py as ss
from sstack_py.outcomes import Classes, Numbers

SHARED = Path(os.environ.get("SSTACK_SHARED", Path(__file__).parents[2] / "shared"))
SEED = 0  # The defaults were chosen on splits with other seeds.
N_SEEDS = 3
Views = dict[str, pd.DataFrame]


class Split(NamedTuple):
    X_train: pd.DataFrame
    y_train: pd.Series
    X_test: pd.DataFrame
    y_test: pd.Series
    groups: Any = None

    @property
    def classify(self) -> bool:
        return self.y_train.dtype.kind != "f"


Task = Callable[[int], Iterator[Split]]


@cache
def load(name: str, within: str = "data") -> tuple[Views, pd.DataFrame]:
    def read(path: Path) -> pd.DataFrame:
        return pd.read_csv(path, index_col=0, dtype={"sample_id": str})

    paths = sorted((SHARED / within / name).glob("*.csv*"))
    views = {path.name.split(".")[0]: read(path) for path in paths}
    return views, views.pop("target")


def folds(name: str, outcome: str, seed: int, groups: str | None = None) -> Iterator[Split]:
    """Yield 5-fold cross-validation over and over, with views missing as they fall."""
    views, target = load(name)
    X, y = ss.join_views(views, target[outcome])
    patients = target.loc[y.index, groups] if groups else None
    y = y.astype(float) if outcome in _NUMBERS_WRITTEN_WHOLE else y
    if y.dtype.kind == "f":
        splitter = GroupKFold if groups else KFold
    else:
        splitter = StratifiedGroupKFold if groups else StratifiedKFold
    while True:
        for train, test in splitter(5, shuffle=True, random_state=seed).split(X, y, patients):
            in_train = None if patients is None else patients.iloc[train]
            yield Split(X.iloc[train], y.iloc[train], X.iloc[test], y.iloc[test], in_train)
        seed += 1


def _staircase_split(views: Views, y: pd.Series, n_train: int, rng: np.random.Generator) -> Split:
    ids = y.index[rng.permutation(len(y))]
    train = {name: view.loc[ids[:n_train]] for name, view in views.items()}
    test = {name: view.loc[ids[n_train:]] for name, view in views.items()}
    train = ss.datasets.make_staircase(train, random_state=rng)
    return Split(*ss.join_views(train, y), *ss.join_views(test, y))


def random_blocks(X: pd.DataFrame, n_blocks: int, rng: np.random.Generator) -> Views:
    parts = np.array_split(rng.permutation(X.shape[1]), n_blocks)
    return {f"block{number}": X.iloc[:, part] for number, part in enumerate(parts, 1)}


def gene_blocks(n_train: int, seed: int) -> Iterator[Split]:
    views, target = load("ccle")
    genes, rng = views["gene_expression"], np.random.default_rng(seed)
    while True:
        y = target["AUC"][genes.index]
        yield _staircase_split(random_blocks(genes, 4, rng), y, n_train, rng)


def genes_with_proteins(seed: int) -> Iterator[Split]:
    views, target = load("ccle")
    X, y = ss.join_views(views, target["AUC"])
    rng = np.random.default_rng(seed)
    while True:
        test = rng.choice(X.dropna().index, 50, replace=False)
        yield Split(X.drop(test), y.drop(test), X.loc[test], y[test])


def diabetes(seed: int) -> Iterator[Split]:
    rng = np.random.default_rng(seed)
    while True:
        yield _staircase_split(*ss.datasets.load_diabetes(complete=True), 300, rng)


def friedman(seed: int) -> Iterator[Split]:
    rng = np.random.default_rng(seed)
    while True:
        X, y = make_friedman1(750, 21, noise=1, random_state=rng.integers(2**31))
        ids = [f"S{number}" for number in range(len(y))]
        views = random_blocks(pd.DataFrame(X, ids).add_prefix("x"), 3, rng)
        yield _staircase_split(views, pd.Series(y, ids), 450, rng)


CROSS_VALIDATED: dict[str, Task] = {
    f"{name} {outcome}": partial(folds, name, outcome)
    for name, outcome in [
        ("cll_drug", "ibrutinib"),
        ("cll_drug", "fludarabine"),
        ("cll_drug", "nutlin-3"),
        ("mini_acc", "purity"),
        ("mini_acc", "vital_status"),
        ("breast_tcga", "subtype"),
        ("franzosa_ibd", "diagnosis"),
    ]
}
STAIRCASES: dict[str, Task] = {
    "ccle gene blocks, 160": partial(gene_blocks, 160),
    "ccle gene blocks, 390": partial(gene_blocks, 390),
    "ccle genes with rppa": genes_with_proteins,
    "diabetes": diabetes,
    "friedman": friedman,
}
MICROBIOME: dict[str, Task] = {
    "baxter_crc": partial(folds, "baxter_crc", "diagnosis"),
    "risk_ibd by patient": partial(folds, "risk_ibd", "diagnosis", groups="patient_id"),
    "asd": partial(folds, "asd", "label"),
}
MORE_OUTCOMES: dict[str, Task] = {
    f"{name} {outcome}": partial(folds, name, outcome, groups=groups)
    for name, outcome, groups in [
        ("labor_onset", "days_to_labor", "group_id"),
        ("gdsc", "Methotrexate", None),
        ("gdsc", "PD-0325901", None),
        ("gdsc", "Nilotinib", None),
        ("infant_age", "age_months", "group_id"),
        ("mars_ibs", "diagnosis", "group_id"),
        ("sinha_crc", "cancer", None),
        ("mice_weight", "body_weight", "group_id"),
        ("gut_cohorts", "disease", "subject_id"),
    ]
}
REAL_TASKS = (
    CROSS_VALIDATED | {"ccle AUC": partial(folds, "ccle", "AUC")} | MICROBIOME | MORE_OUTCOMES
)
_NUMBERS_WRITTEN_WHOLE = ("days_to_labor", "age_months")


def columns_of(X: pd.DataFrame, views: Sequence[str]) -> list[str]:
    return [column for column in X if column.split("::")[0] in views]


def view_subsets(X: pd.DataFrame, n_larger: int, rng: np.random.Generator) -> list[tuple[str, ...]]:
    """Return each single view, and then a sample of the larger subsets short of all views."""
    views = list(dict.fromkeys(column.split("::")[0] for column in X))
    larger = [part for size in range(2, len(views)) for part in combinations(views, size)]
    return [(view,) for view in views] + [
        larger[at] for at in rng.permutation(len(larger))[:n_larger]
    ]


def over_splits(
    measure: Callable[[Split, int], dict[Any, float]], task: Task, n_splits: int, step: int = 1
) -> pd.DataFrame:
    """Return a row of measurements for each split. Processes keep scikit-learn off one GIL."""
    splits = enumerate(islice(task(SEED), 0, n_splits, step))
    return pd.DataFrame(Parallel(-1)(delayed(measure)(split, seed) for seed, split in splits))


def scored(metric: str, split: Split, outputs: Any) -> float:
    """Score predictions, or probabilities; of two classes, the rarer is positive but for F1."""
    outputs, y, positive = (
        np.reshape(outputs, (len(split.y_test), -1)),
        split.y_test.to_numpy(),
        None,
    )
    if split.classify:
        classes, counts = np.unique(split.y_train, return_counts=True)
        y = np.searchsorted(classes, y)
        positive = int(counts.argmin()) if len(classes) == 2 and metric != "f1" else None
        return float(Classes(classes, positive).score(metric, y, outputs))
    return float(Numbers().score(metric, y, outputs))


def fitted_autostack(split: Split, seed: int) -> Any:
    kind = ss.AutoStackClassifier if split.classify else ss.AutoStackRegressor
    return kind(random_state=seed, n_jobs=1).fit(split.X_train, split.y_train, split.groups)


def error_of(model: Any, split: Split, metric: str | None = None) -> float:
    """Score a model on the test samples; by default with the MSE or the Brier score."""
    outputs = model.predict_proba(split.X_test) if split.classify else model.predict(split.X_test)
    return scored(metric, split, outputs) if metric else loss_of(split, outputs)


def loss_of(split: Split, outputs: Any) -> float:
    return scored("brier" if split.classify else "mse", split, outputs)
