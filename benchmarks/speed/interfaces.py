"""What users wait for around a fit: starting up, R, the command line, and files."""

from __future__ import annotations

import pickle
import sys
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

import sstack_py as ss

from ..tasks import SHARED, load
from .forests import LONG, WIDE, gaussian
from .timing import in_new_python, in_r, run, scratch, seconds

_FIRST_FIT = """
import time
clock = [time.perf_counter()]
import sstack_py as ss
clock.append(time.perf_counter())
for _ in range(2):
    ss.AutoStackRegressor().fit(*ss.datasets.load_diabetes())
    clock.append(time.perf_counter())
print(*(after - before for before, after in zip(clock, clock[1:])))
"""
_PEER_IMPORT = """
import time
start = time.perf_counter()
import pandas, sklearn.ensemble
print(time.perf_counter() - start)
"""


def startup() -> pd.DataFrame:
    cache = str(Path(scratch().name) / "compiled")
    names = pd.Index(["first after installing", "a later one"], name="process")
    found = [in_new_python(_FIRST_FIT, NUMBA_CACHE_DIR=cache) for _ in names]
    table = pd.DataFrame(found, names, ["import s", "first AutoStack fit s", "second fit s"])
    table.insert(0, "import pandas, sklearn.ensemble s", in_new_python(_PEER_IMPORT)[0])
    return table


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
    for n_rows in (1, 100_000):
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
