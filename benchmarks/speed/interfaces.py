"""What users wait for around a fit: starting up, R, the command line, and files."""

from __future__ import annotations

import pickle
import sys
from functools import partial
from pathlib import Path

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


def startup() -> pd.DataFrame:
    cache = str(Path(scratch().name) / "compiled")
    names = pd.Index(["first after installing", "a later one"], name="process")
    found = [in_new_python(_FIRST_FIT, NUMBA_CACHE_DIR=cache) for _ in names]
    return pd.DataFrame(found, names, ["import s", "first AutoStack fit s", "second fit s"])


def three_interfaces() -> pd.DataFrame:
    rows, path = [], Path(scratch().name) / "model"
    command = partial(run, sys.executable, "-m", "sstack_py")
    for r_name, flag, model, name, outcome in [
        ("AutoStack", "auto", ss.AutoStackRegressor(), "ccle", "AUC"),
        ("irBoostSH", "irboost", ss.IRBoostSHClassifier(), "asd", "label"),
        ("MultiViewStack", "multiview", ss.MultiViewStackClassifier(), "baxter_crc", "diagnosis"),
    ]:
        (views, target), folder = load(name), SHARED / "data" / name
        r_fit, r_predict = in_r("model", r_name, name, outcome)
        fit = partial(
            command, "fit", folder, "-y", folder / "target.csv", "--model", flag, "-o", path
        )
        python = seconds(partial(model.fit, views, target[outcome]))
        rows.append((f"{r_name} fit, {name}", python, r_fit, seconds(fit)))
        python, predict = (
            seconds(partial(model.predict, views)),
            partial(command, "predict", path, folder),
        )
        rows.append((f"{r_name} predict, {name}", python, r_predict, seconds(predict)))
    rows.append(
        ("Staircase of a 500 × 20,000 data frame", _wide_staircase(), in_r("wide_frame")[0], np.nan)
    )
    return pd.DataFrame(rows, columns=["work", "Python", "R", "command"])


def _wide_staircase() -> float:
    frame = pd.DataFrame(gaussian(WIDE, False)[0]).add_prefix("V")
    return seconds(partial(ss.Staircase, {"x": frame}))


def files() -> pd.DataFrame:
    rows, path = [], Path(scratch().name) / "table.csv"
    for shape in (WIDE, LONG):
        frame = pd.DataFrame(gaussian(shape, False)[0].round(4)).add_prefix("x")
        frame.add_prefix("S", axis=0).to_csv(path, index_label="sample_id")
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
