"""Clocks for Python, for a fresh process, and for R."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from ..tasks import SHARED

ROOT = Path(__file__).parents[2]
CORES = 2
_RELEASE = "528d21b"  # 0.2.0
_MOST_RUNS, _SECONDS_OF_REPEATS = 5, 0.5


def timed(work: Callable[..., Any], *arguments: Any, **keywords: Any) -> tuple[float, Any]:
    """Run once, and return the seconds and the result."""
    start = time.perf_counter()
    result = work(*arguments, **keywords)
    return time.perf_counter() - start, result


def seconds(work: Callable[[], Any], warm_up: bool = False) -> float:
    """Return the best of up to five runs; slow work runs once."""
    if warm_up:
        work()
    times: list[float] = []
    while len(times) < _MOST_RUNS and sum(times) < _SECONDS_OF_REPEATS:
        times.append(timed(work)[0])
    return min(times)


def run(*command: Any, **variables: str) -> str:
    environment = os.environ | {"PYTHONPATH": str(ROOT), "SSTACK_SHARED": str(SHARED)} | variables
    words = [str(word) for word in command]
    return subprocess.run(
        words, env=environment, check=True, text=True, stdout=subprocess.PIPE
    ).stdout


def in_new_python(code: str, **variables: str) -> list[float]:
    return [float(word) for word in run(sys.executable, "-c", code, **variables).split()]


@cache
def scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory()


@cache
def release() -> Path:
    """Unpack release 0.2.0 from git, and return the folder to give `python -P` as PYTHONPATH."""
    folder = Path(scratch().name) / "release"
    archive = folder.with_suffix(".tar")
    run("git", "-C", ROOT, "archive", "--prefix=release/", "-o", archive, _RELEASE, "sstack_py")
    run("tar", "-xf", archive, "-C", folder.parent)
    return folder


def matrix_file(matrix: np.ndarray) -> Path:
    """Write a matrix for `read_matrix` in `timing.R`."""
    path = Path(scratch().name) / "matrix"
    matrix.astype(float).T.tofile(path)
    return path


@cache
def _r_library() -> str:
    run("R", "CMD", "INSTALL", "--no-docs", "-l", scratch().name, ROOT / "r_package")
    return os.pathsep.join([scratch().name, os.environ.get("R_LIBS", "")])


def in_r(function: str, *arguments: Any) -> list[float]:
    """Call a function of `timing.R`; it prints NaN if R lacks the package that it times."""
    script = Path(__file__).with_name("timing.R")
    settings = {"R_LIBS": _r_library(), "RETICULATE_PYTHON": sys.executable}
    printed = run("Rscript", script, function, *arguments, **settings)
    return [float(word) for word in printed.splitlines()[-1].split()]
