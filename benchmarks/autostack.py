"""AutoStack beside its rivals, and beside release 0.2.0."""

from __future__ import annotations

import pickle
import sys
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from scipy.stats import gmean

from sstack_py import evaluation

from .speed.rivals import fit_lightgbm
from .speed.timing import release, run, scratch
from .tasks import (
    MICROBIOME,
    N_SEEDS,
    REAL_TASKS,
    SEED,
    STAIRCASES,
    Split,
    error_of,
    fitted_autostack,
    folds,
    loss_of,
    over_splits,
)

_RIVALS = ["forest", "knn + forest", "linear", "best view"]
_N_SPLITS = 5 * N_SEEDS
_TASKS = (
    REAL_TASKS | {"baxter_crc3 diagnosis": partial(folds, "baxter_crc3", "diagnosis")} | STAIRCASES
)
_SIMULATED = "friedman"

# Release 0.2.0 runs this, on splits that were written for it.
_IN_RELEASE = """
import pickle, sys
from joblib import Parallel, delayed
import sstack_py as ss
def outputs(seed, X, y, new, groups):
    kind = ss.AutoStackRegressor if y.dtype.kind == "f" else ss.AutoStackClassifier
    model = kind(random_state=seed, n_jobs=1).fit(X, y, groups)
    return getattr(model, "predict_proba", model.predict)(new)
jobs = pickle.load(open(sys.argv[1], "rb"))
found = Parallel(-1, prefer="threads")(delayed(outputs)(*job) for job in jobs)
pickle.dump(found, open(sys.argv[1], "wb"))
"""


def _covered(model: Any, X: pd.DataFrame, y: pd.Series) -> pd.Series:
    return y.between(*model.predict_interval(X).T)


def _rivals_outputs(split: Split, seed: int) -> dict[str, np.ndarray]:
    X, y = pd.concat([split.X_train, split.X_test]), pd.concat([split.y_train, split.y_test])
    groups = (
        None
        if split.groups is None
        else split.groups.astype(str).reindex(y.index, fill_value="test")
    )
    data = evaluation.read_study(
        X, y, groups, task="classification" if split.classify else "regression"
    )
    train, test = np.split(np.arange(len(y)), [len(split.y_train)])
    fold = evaluation.Fold.of(data, evaluation.Split(0, train, test))
    found = {
        name: evaluation.fit_rival(name, fold, data.outcome, seed).values[test] for name in _RIVALS
    }
    return found | {"LightGBM": fit_lightgbm(split)}


def _beside_rivals(split: Split, seed: int) -> dict[str, float]:
    auto = fitted_autostack(split, seed)
    found = {
        name: loss_of(split, outputs) for name, outputs in _rivals_outputs(split, seed).items()
    }
    coverage = np.nan if split.classify else _covered(auto, split.X_test, split.y_test).mean()
    return found | {"AutoStack": error_of(auto, split), "coverage": coverage}


def _with_mean_of_real(table: pd.DataFrame) -> pd.DataFrame:
    real = table.drop(_SIMULATED)
    means = pd.DataFrame(
        [gmean(real, nan_policy="omit")], ["**mean of the real tasks**"], real.columns
    )
    return pd.concat([real, means, table.loc[[_SIMULATED]]]).rename_axis("task")


def against_rivals() -> pd.DataFrame:
    rows, rivals = {}, [*_RIVALS, "LightGBM"]
    for name, task in _TASKS.items():
        means = over_splits(_beside_rivals, task, _N_SPLITS, step=2).mean()
        ratios = means["AutoStack"] / means[rivals]
        rows[name] = {**ratios, "the best of them": ratios.max(), "coverage": means["coverage"]}
    return _with_mean_of_real(pd.DataFrame(rows).T)


def _own_error(split: Split, seed: int) -> dict[str, float]:
    return {"error": error_of(fitted_autostack(split, seed), split)}


def against_release() -> pd.DataFrame:
    ratios, exchange = {}, Path(scratch().name) / "splits"
    for name, task in _TASKS.items():
        splits = list(islice(task(SEED), _N_SPLITS))
        jobs = [(seed, *split[:3], split.groups) for seed, split in enumerate(splits)]
        exchange.write_bytes(pickle.dumps(jobs))
        run(sys.executable, "-P", "-c", _IN_RELEASE, exchange, PYTHONPATH=str(release()))
        before = np.mean(list(map(loss_of, splits, pickle.loads(exchange.read_bytes()))))
        ratios[name] = over_splits(_own_error, task, _N_SPLITS)["error"].mean() / before
    found = pd.Series(ratios)
    real, spread = (
        found.drop(_SIMULATED),
        {"best": found.drop(_SIMULATED).idxmin(), "worst": found.idxmax()},
    )
    rows = {"mean of the real tasks": gmean(real)} | {
        f"{word}: {name}": found[name] for word, name in spread.items()
    }
    return (
        pd.Series(rows | {_SIMULATED: found[_SIMULATED]})
        .rename_axis("task")
        .to_frame("error ÷ 0.2.0's")
    )


def _one_score(metric: str, split: Split, seed: int) -> dict[str, float]:
    return {"score": error_of(fitted_autostack(split, seed), split, metric)}


def microbiome() -> pd.DataFrame:
    rows = []
    for name, task in MICROBIOME.items():
        metric = "f1" if name == "asd" else "average_precision"
        scores = over_splits(partial(_one_score, metric), task, 30)["score"]
        rows.append((name, metric, scores.mean(), scores.std()))
    return pd.DataFrame(rows, columns=["task", "metric", "mean", "sd over splits"])


def _controls(split: Split, seed: int) -> dict[str, float]:
    rng, (X, y, X_test, y_test, _) = np.random.default_rng(seed), split

    def with_noise(table: pd.DataFrame) -> pd.DataFrame:
        noise = pd.DataFrame(rng.normal(size=(len(table), 100)), table.index)
        return pd.concat([table, noise.add_prefix("noise::x")], axis=1)

    noisy = Split(with_noise(X), y, with_noise(X_test), y_test)
    shuffled = Split(X, pd.Series(rng.permutation(y), y.index), X_test, y_test)
    patient = np.repeat(np.arange(len(y)), 3)
    X_thrice, y_thrice = (part.iloc[patient].reset_index(drop=True) for part in (X, y))
    thrice = Split(X_thrice, y_thrice, X_test, y_test, patient)
    grouped = fitted_autostack(thrice, seed)
    return {
        "plain": error_of(fitted_autostack(split, seed), split),
        "noise": error_of(fitted_autostack(noisy, seed), noisy),
        "shuffled": error_of(fitted_autostack(shuffled, seed), shuffled),
        "chance": ((y_test - y.mean()) ** 2).mean(),
        "claimed": grouped.member_table().loc["stack", "held_out_mse"],
        "real": error_of(grouped, thrice),
        "coverage": _covered(grouped, X_test, y_test).mean(),
    }


def controls() -> pd.DataFrame:
    rows = {}
    for name in ("cll_drug nutlin-3", "ccle gene blocks, 160", "diabetes"):
        means = over_splits(_controls, _TASKS[name], 10).mean()
        rows[name] = {
            "shuffled ÷ chance": means["shuffled"] / means["chance"],
            "with noise view ÷ without": means["noise"] / means["plain"],
            "thrice: claimed ÷ real": means["claimed"] / means["real"],
            "thrice: coverage": means["coverage"],
        }
    return pd.DataFrame(rows).T.rename_axis("task")
