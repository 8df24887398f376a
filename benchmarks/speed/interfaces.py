"""What users wait for around a fit: starting up, R, the command line, and files."""

from __future__ import annotations

import pickle
import subprocess
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import sstack_py as ss

from ..tasks import SHARED, load
from .forests import LONG, WIDE, gaussian
from .timing import ROOT, in_new_python, in_r, run, scratch, seconds

# Each call adds what those before it have not compiled. numba reports the time that it spends.
_COMPILING = """
import numpy as np, sstack_py as ss
from numba.core.event import install_timer
numbers, classes = ss.datasets.load_diabetes(), ss.datasets.load_breast_cancer()
survival, long = ss.datasets.make_survival(), np.random.default_rng(0).random((2**16, 2))
for call in {calls}:
    spent = [0]
    with install_timer("numba:compile", spent.append):
        eval(call)
    print(sum(spent))
"""
_CALLS = {
    "AutoStack": "ss.AutoStackRegressor(n_jobs=1).fit(*numbers).predict(numbers[0])",
    "classes": "ss.AutoStackClassifier(n_jobs=1).fit(*classes).predict(classes[0])",
    "survival": "ss.compare(*survival, cv=2, repeats=1, n_jobs=1)",
    "boosting": "ss.IRBoostSHClassifier(n_jobs=1).fit(*classes)",
    "multi-view": "ss.MultiViewStackClassifier(n_jobs=1).fit(*classes).predict(classes[0])",
    "explain": "ss.explain(ss.ForestRegressor(5).fit(*numbers), numbers[0], n_jobs=1)",
    "importance": "ss.importance(ss.ForestRegressor(5).fit(*numbers), *numbers, n_jobs=1)",
    "a table of 65,536 rows or more": "ss.ForestRegressor(1, n_jobs=1).fit(long, long.sum(1))",
}


def compiling() -> pd.DataFrame:
    code, cache = _COMPILING.format(calls=list(_CALLS.values())), Path(scratch().name) / "compiled"
    spent = in_new_python(code, NUMBA_CACHE_DIR=str(cache))
    return pd.DataFrame({"first call of": _CALLS.keys(), "s": spent, "total s": np.cumsum(spent)})


def startup() -> pd.DataFrame:
    def start(*words: str) -> float:
        command = [sys.executable, *words]
        return seconds(partial(subprocess.run, command, cwd=ROOT, capture_output=True), True)

    fit = "import sstack_py as ss; ss.AutoStackRegressor().fit(*ss.datasets.load_diabetes())"
    times = {
        "import pandas, sklearn": start("-c", "import pandas, sklearn"),
        "sstack --help": start("-m", "sstack_py", "--help"),
        "an unknown option": start("-m", "sstack_py", "fit", "--unknown"),
        "import and fit AutoStack, once compiled": start("-c", fit),
    }
    table = pd.DataFrame({"new process": times.keys(), "s": times.values()})
    return table.assign(**{"÷ the import": table["s"] / table["s"][0]})


# The estimator, its name on the command line and in R, and the data set with its outcome.
_MODELS = [
    (ss.ForestRegressor(), "forest", None, "ccle", "AUC"),
    (
        ss.BootstrapStackRegressor("horizontal", n_estimators=50),
        "horizontal",
        "BSstack",
        "ccle",
        "AUC",
    ),
    (ss.BootstrapStackRegressor("vertical", n_estimators=50), "vertical", None, "ccle", "AUC"),
    (ss.BootstrapStackRegressor("L", n_estimators=50), "L", "BSLStack", "ccle", "AUC"),
    (ss.IRBoostSHClassifier(), "irboost", "irBoostSH", "asd", "label"),
    (ss.MultiViewStackClassifier(), "multiview", "MultiViewStack", "baxter_crc", "diagnosis"),
    (ss.AutoStackRegressor(), "auto", "AutoStack", "ccle", "AUC"),
]


def _command(*words: Any) -> float:
    return seconds(partial(run, sys.executable, "-m", "sstack_py", *words))


def _study(name: str, outcome: str) -> list[Any]:
    folder = SHARED / "data" / name
    return [folder, "--outcome", folder / "target.csv", "--column", outcome]


def three_interfaces() -> pd.DataFrame:
    saved, new_file = Path(scratch().name) / "model", Path(scratch().name) / "new.csv"
    rows = [("start", np.nan, np.nan, _command("--version"))]
    for model, flag, r_name, name, outcome in _MODELS:
        views, target = load(name)
        python = seconds(partial(model.fit, views, target[outcome]), warm_up=True)
        r = in_r("fit", r_name, name, outcome)[0] if r_name else np.nan
        command = _command("fit", *_study(name, outcome), "--model", flag, "-o", saved)
        rows.append((f"fit {flag}, {name}", python, r, command))

    # The last model, AutoStack on ccle, serves the rest.
    model, y, genes = ss.load(saved), target[outcome], views["gene_expression"]
    for n_rows in (1, 10_000):
        new = genes.iloc[np.arange(n_rows) % len(genes)].reset_index(drop=True)
        new = new.add_prefix("S", axis=0)
        new.to_csv(new_file, index_label="sample_id")
        python = seconds(partial(model.predict, {"gene_expression": new}))
        command = _command("predict", saved, f"gene_expression={new_file}")
        r = in_r("predict_rows", saved, n_rows)[0]
        rows.append((f"predict {n_rows:,} row(s)", python, r, command))
    compare = partial(ss.compare, views, y, repeats=1)
    command = _command("compare", *_study(name, outcome), "--repeats", 1)
    rows.append(("compare, one repeat", seconds(compare), in_r("compare")[0], command))
    python = seconds(partial(ss.importance, model, views, y))
    rows.append(("importance", python, in_r("importance", saved)[0], np.nan))
    python = seconds(lambda: ss.save(ss.load(saved), saved))
    rows.append(("load and save", python, in_r("load_and_save", saved)[0], np.nan))
    python = seconds(partial(ss.Staircase, {"x": _named_frame(WIDE)}))
    rows.append(("staircase of a 500 × 20,000 data frame", python, in_r("wide_frame")[0], np.nan))
    return pd.DataFrame(rows, columns=["work", "Python s", "R s", "command s"])


def short_waits() -> pd.DataFrame:
    """The two rows of `three_interfaces` where the front costs more than the work."""
    saved, new_file = Path(scratch().name) / "model", Path(scratch().name) / "new.csv"
    views, target = load("ccle")
    ss.save(ss.AutoStackRegressor().fit(views, target["AUC"]), saved)
    views["gene_expression"].head(1).to_csv(new_file, index_label="sample_id")
    predict = partial(_command, "predict", saved, f"gene_expression={new_file}")
    rows = [
        ("sstack predict, one patient", min(predict() for _ in range(3))),
        ("staircase of a 500 × 20,000 data frame, from R", in_r("wide_frame")[0]),
    ]
    return pd.DataFrame(rows, columns=["work", "s"])


def _named_frame(shape: tuple[int, int]) -> pd.DataFrame:
    frame = pd.DataFrame(gaussian(shape, False)[0].round(4))
    return frame.add_prefix("x").add_prefix("S", axis=0)


def files() -> pd.DataFrame:
    rows, path = [], Path(scratch().name) / "table.csv"
    for shape in (WIDE, LONG):
        _named_frame(shape).to_csv(path, index_label="sample_id")
        times = (
            seconds(partial(ss.read_table, path)),
            seconds(partial(pd.read_csv, path, index_col=0)),
        )
        rows.append((f"read {shape[0]} × {shape[1]} CSV", "pandas.read_csv", *times))
    views, target = load("ccle")
    model, pickled = ss.AutoStackRegressor().fit(views, target["AUC"]), path.with_suffix(".pickle")
    times = (
        seconds(partial(ss.save, model, path)),
        seconds(lambda: pickled.write_bytes(pickle.dumps(model))),
    )
    rows.append(("save AutoStack, ccle", "pickle", *times))
    times = seconds(partial(ss.load, path)), seconds(lambda: pickle.loads(pickled.read_bytes()))
    rows.append(("load it", "pickle", *times))
    return pd.DataFrame(rows, columns=["work", "peer", "ours s", "peer s"])
