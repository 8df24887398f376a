"""The value of a view that only echoes another.

python -m benchmarks.findings [parts] [--write]
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

import sstack_py as ss

from .report import run_parts

OUTCOMES = ("numbers", "classes", "survival")
Rng = np.random.Generator


class Study(NamedTuple):
    X: Any
    y: Any
    groups: Any = None
    adjust: Any = None


def outcome_of(signal: np.ndarray, kind: str, rng: Rng, prevalence: float = 0.5) -> Any:
    """Add unit noise to the signal, or take it as the log hazard."""
    noisy = signal + rng.normal(size=len(signal))
    if kind == "survival":
        deaths = rng.exponential(np.exp(-signal))
        follow_up = rng.exponential(np.quantile(deaths, prevalence) * 4, len(signal))
        return pd.DataFrame({"time": np.minimum(deaths, follow_up), "event": deaths < follow_up})
    return noisy if kind == "numbers" else noisy > np.quantile(noisy, 1 - prevalence)


def in_blocks(noise: np.ndarray, rng: Rng, r: float) -> np.ndarray:
    shared = np.repeat(rng.normal(size=(len(noise), noise.shape[1] // 20)), 20, axis=1)
    return np.sqrt(1 - r) * noise + np.sqrt(r) * shared


def with_echo(kind: str, seed: int) -> Study:
    """`source` and `other` each hold signal; `echo` is `source` with noise, for 70%."""
    rng = np.random.default_rng(seed)
    source, other = rng.normal(size=(2, 200, 10))
    echo = source + rng.normal(scale=0.5, size=source.shape)
    echo[rng.random(200) < 0.3] = np.nan
    y = outcome_of(source[:, :2].sum(axis=1) + 1.5 * other[:, 0], kind, rng)
    return Study({"source": source, "echo": echo, "other": other}, y)


def echoes(n_runs: int = 20) -> pd.DataFrame:
    def bounds(kind: str, seed: int) -> pd.DataFrame:
        return ss.view_value(*with_echo(kind, seed)[:2], n_points=0, random_state=seed).views

    rows = {}
    for kind in OUTCOMES:
        runs = pd.concat(bounds(kind, seed) for seed in range(n_runs))
        gains = (runs["low"] > 0).groupby(runs["view"]).mean()
        rows[kind] = {"the echo": f"{gains['echo']:.0%}", "an own signal": f"{gains['other']:.0%}"}
    return pd.DataFrame(rows).rename_axis("interval above 0 for")


if __name__ == "__main__":
    run_parts({"echoes": echoes}, __doc__)
