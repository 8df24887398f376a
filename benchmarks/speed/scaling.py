"""How time and memory grow with the table. Each run is a process of its own, on Linux."""

from __future__ import annotations

import ctypes
import multiprocessing
import warnings
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import sstack_py as ss

from ..tasks import load
from .forests import LONG, gaussian, ours
from .timing import CORES, scratch, timed

SHAPES = {"base": (500, 2000), "samples": (5000, 2000), "features": (500, 20_000)}
_WARM_UP = (90, 30)
# Few trees and folds keep the whole table within minutes; they are the same at every size.
_SETTINGS: dict[str, Any] = {"random_state": 0, "n_jobs": CORES}
_TREES: dict[str, Any] = {**_SETTINGS, "n_estimators": 30}
_FOLDS: dict[str, Any] = {**_SETTINGS, "cv": 2, "repeats": 1}


class Study(NamedTuple):
    """Three views in a staircase, with each kind of outcome."""

    X: pd.DataFrame
    numbers: pd.Series
    classes: pd.Series
    survival: pd.DataFrame


def simulated(shape: tuple[int, int]) -> Study:
    (n, p), (X, y), rng = shape, gaussian(shape, False), np.random.default_rng(1)
    X[n // 2 :, 2 * p // 3 :], X[3 * n // 4 :, p // 3 :] = np.nan, np.nan
    table = pd.DataFrame(X, columns=[f"view{3 * j // p}::x{j}" for j in range(p)], copy=False)
    times = {"time": rng.exponential(np.exp(-y / 3)), "event": 1 * (rng.random(n) < 0.6)}
    return Study(table, pd.Series(y), pd.Series(y > 0), pd.DataFrame(times))


# Given a study, does whatever comes before the work, and returns the work.
Work = Callable[[Study], Callable[[], Any]]


def _fit(kind: str, outcome: str, settings: dict[str, Any] = _TREES) -> Work:
    return lambda study: partial(
        getattr(ss, kind)(**settings).fit, study.X, getattr(study, outcome)
    )


def _of_model(analyse: Callable[[Any, Study], Any], kind: str = "AutoStackRegressor") -> Work:
    return lambda study: partial(analyse, _fit(kind, "numbers")(study)(), study)


def _explain(model: Any, study: Study) -> Any:
    return ss.explain(model, study.X, n_jobs=CORES)


def _importance(model: Any, study: Study) -> Any:
    return ss.importance(model, study.X, study.numbers, n_repeats=1, **_SETTINGS)


def _report(study: Study) -> Any:
    return ss.report(study.X, study.numbers, Path(scratch().name) / "report.html", **_FOLDS)


_ROUNDS = _SETTINGS | {"n_estimators": 10, "n_trees": 20}
ESTIMATORS: dict[str, Work] = {
    kind: _fit(kind, outcome, settings)
    for kind, outcome, settings in [
        ("ForestRegressor", "numbers", _TREES),
        ("ForestClassifier", "classes", _TREES),
        ("ForestSurvival", "survival", _TREES),
        ("BootstrapStackRegressor", "numbers", _SETTINGS | {"n_estimators": 2}),
        ("AutoStackRegressor", "numbers", _TREES),
        ("AutoStackClassifier", "classes", _TREES),
        ("AutoStackSurvival", "survival", _TREES),
        ("BoostSHClassifier", "classes", _ROUNDS),
        ("IRBoostSHClassifier", "classes", _ROUNDS),
        ("MultiViewStackClassifier", "classes", _SETTINGS | {"cv": 2}),
    ]
}
ANALYSES: dict[str, Work] = {
    "validate": _of_model(lambda model, study: ss.validate(model, study.X, study.numbers)),
    "explain": _of_model(_explain),
    "explain, a forest": _of_model(_explain, "ForestRegressor"),
    "importance": _of_model(_importance),
    "importance, a forest": _of_model(_importance, "ForestRegressor"),
    "compare": lambda study: partial(ss.compare, study.X, study.numbers, **_FOLDS),
    "biomarkers": lambda study: partial(ss.biomarkers, study.X, study.numbers, **_SETTINGS),
    "view_value": lambda study: partial(
        ss.view_value, study.X, study.numbers, n_points=0, **_FOLDS
    ),
    "report": lambda study: partial(_report, study),
}


def _megabytes(field: str) -> float:
    return int(Path("/proc/self/status").read_text().split(f"{field}:")[1].split()[0]) * 1024 / 1e6


def measured(
    prepare: Callable[[], Callable[[], Any]], most_seconds: int = 60
) -> tuple[float, float]:
    """Return the work's seconds and the megabytes that it adds; NaN if it takes too long."""
    context = multiprocessing.get_context("fork")
    answer, sent = context.Pipe(duplex=False)

    def measure() -> None:
        warnings.simplefilter("ignore")
        work = prepare()
        ctypes.CDLL(None).malloc_trim(0)  # Freed memory would be used again unseen.
        Path("/proc/self/clear_refs").write_text("5")  # Resets the peak.
        before = _megabytes("VmRSS")
        sent.send((timed(work)[0], _megabytes("VmHWM") - before))

    child = context.Process(target=measure)
    child.start()
    sent.close()  # So that a child that fails raises EOFError here.
    try:
        return answer.recv() if answer.poll(most_seconds) else (np.nan, np.nan)
    finally:
        child.kill()
        child.join()


def growth(
    works: Mapping[str, Work], more: tuple[str, ...] = ("samples", "features")
) -> pd.DataFrame:
    """Memory is the table's own and the peak above it."""
    rows, studies = {}, {name: simulated(SHAPES[name]) for name in ("base", *more)}
    for name, work in works.items():
        with warnings.catch_warnings(action="ignore"):
            work(simulated(_WARM_UP))()
        found = np.array([measured(partial(work, study)) for study in studies.values()])
        found[:, 1] += [study.X.size * 8 / 1e6 for study in studies.values()]
        rows[name] = *found[0], *(found[1:] / found[0]).ravel()
    ratios = [f"10× {name}: {cost} ×" for name in more for cost in ("time", "memory")]
    return pd.DataFrame.from_dict(rows, "index", columns=["s", "MB", *ratios]).rename_axis("work")


def growth_with_samples() -> pd.DataFrame:
    """The analyses that cost most for each further sample."""
    slowest = ("explain", "importance", "compare")
    works = {name: work for name, work in ANALYSES.items() if name.startswith(slowest)}
    return growth(works, ("samples",))


def memory(widest: tuple[int, int] = (600, 100_000)) -> pd.DataFrame:
    rows, saved = [], Path(scratch().name) / "model"

    def add(name: str, model: Any, X: Any, y: Any) -> None:
        time, added = measured(lambda: lambda: ss.save(model.fit(X, y), saved))
        table, file = X.size * 8 / 1e6, np.nan if np.isnan(time) else saved.stat().st_size / 1e6
        rows.append((name, f"{X.shape[0]} × {X.shape[1]}", time, table, added, file))

    for kind, outcome in (("AutoStackClassifier", "classes"), ("AutoStackSurvival", "survival")):
        _fit(kind, outcome)(simulated(_WARM_UP))()
    study = simulated(widest)
    add("AutoStackClassifier", ss.AutoStackClassifier(**_SETTINGS), study.X, study.classes)
    views, target = load("support2")
    X = ss.join_views(views)
    for kind in ("ForestSurvival", "AutoStackSurvival"):
        add(f"{kind}, support2", getattr(ss, kind)(**_SETTINGS), X, target[["time", "event"]])
    X, y = gaussian(LONG, False)
    ours(y, 1).fit(X[:, :1], y)
    add("ForestRegressor, 10 trees", ours(y, 10, CORES), X, y)
    columns = ["fit", "size", "s", "table MB", "peak above it MB", "file MB"]
    return pd.DataFrame(rows, columns=columns)
