"""Whether scores and verdicts can be believed: `python -m benchmarks.scores`."""

from __future__ import annotations

from copy import deepcopy
from itertools import cycle, product
from typing import Any

import numpy as np
import pandas as pd
from scipy.special import expit

import sstack_py as ss
from sstack_py._tasks import generator
from sstack_py.evaluation import Predictions, Scorer, make_splits, read_study
from sstack_py.explanation import ViewFolds
from sstack_py.outcomes import AtHorizon, Classes, Numbers, Outcome, Survival

from .report import run_parts
from .studies import Study

_HORIZON, _N_FOR_TRUTH = 2.0, 200_000
USELESS_VIEWS = ("noise", "noisy copy")
_ABSENCES = ("none", "tied to the outcome")


def cohort(task: str, n: int, n_cases: int, strength: float, rng: Any) -> tuple[Any, Any, Outcome]:
    """Return `y`, a right model's outputs and the outcome. Survival has about `n_cases` events."""
    if task == "regression":
        predicted = strength * rng.normal(size=n)
        return predicted + rng.normal(size=n), predicted[:, None], Numbers()
    if task == "classification":
        y = 1 * (np.arange(n) < n_cases)
        odds = strength * rng.normal(strength * (y - 0.5)) + np.log(n_cases / (n - n_cases))
        return y, expit(np.column_stack([-odds, odds])), Classes(np.arange(2), 1)
    risks = strength / 2 * rng.normal(size=n)
    hazards = np.exp(risks) * n_cases / n / _HORIZON
    times, followed = rng.exponential(1 / hazards), rng.uniform(0.5, 4, n)
    outcome = AtHorizon.of(Survival(np.array([0.5, 1, 1.5])), _HORIZON)
    outputs = np.column_stack([risks, np.exp(-np.outer(hazards, outcome.times))])
    return np.column_stack([np.minimum(times, followed), times <= followed]), outputs, outcome


def coverage(task: str, n: int, n_cases: int, strength: float, n_cohorts: int) -> pd.DataFrame:
    """Return each metric's share of cohorts with an interval, and of those that hold the truth."""
    rng, times = np.random.default_rng(0), _N_FOR_TRUTH // n
    y, outputs, outcome = cohort(task, n * times, n_cases * times, strength, rng)
    truth, tables = {name: outcome.score(name, y, outputs) for name in outcome.metrics}, []
    for _ in range(n_cohorts):
        y, outputs, _ = cohort(task, n, n_cases, strength, rng)
        scorer = Scorer.of_cohort({"model": Predictions(outputs, outputs)}, y, None, outcome)
        tables.append(scorer.table(rng))
    table = pd.concat(tables)
    table["given"] = table["low"].notna()
    held = table["metric"].map(truth).astype(float).between(table["low"], table["high"])
    table["held"] = (1.0 * held).where(table["given"])
    return table.groupby("metric", sort=False)[["given", "held"]].mean()


def small_cohorts(n_cohorts: int = 300) -> pd.DataFrame:
    """How often `validate`'s intervals hold the truth: the lower of a weak and a strong model's."""
    found = {
        (task, f"{n} ({n_cases})", strength): coverage(task, n, n_cases, strength, n_cohorts)[
            "held"
        ]
        for task in ("regression", "classification", "survival")
        for n, n_cases in ((8, 3), (40, 3), (40, 10), (300, 100))
        for strength in (1, 2.5)
    }
    held = pd.concat(found, names=["outcome", "samples (cases)", "strength"]).rename("held")
    return held.reset_index().pivot_table(
        "held", ["outcome", "metric"], "samples (cases)", "min", sort=False
    )


def with_useless_view(seed: int, kind: str, **fixed: Any) -> tuple[dict[str, Any], Any, Any]:
    """Return a study whose `clinical` view holds all that bears on the outcome, in products too.

    The view `extra` is noise or a noisy copy, measured in those who had the study's second view.
    """
    options = {"signal": "interacting", "n_samples": (150, 300), "n_views": 2} | fixed
    study, rng = Study.random(seed, **options).training(), np.random.default_rng([seed, 9])
    first, second = study.complete.values()
    clinical = pd.concat([first, second.iloc[:, :4].add_prefix("lab_")], axis=1)
    noise = rng.normal(size=(len(clinical), 30 if kind == "noise" else clinical.shape[1]))
    extra = pd.DataFrame(noise, clinical.index) + (0 if kind == "noise" else clinical.to_numpy())
    views = {"clinical": clinical, "extra": extra.add_prefix("z").loc[study.views["view1"].index]}
    return views, study.y, study.groups


def verdicts(views: dict[str, Any], y: Any, groups: Any, seed: int) -> dict[str, bool]:
    """Tell whether the second of two views is said to add, by each analysis."""
    (baseline, extra), data, rng = views, read_study(views, y, groups), generator(seed)
    # As in the report, the two share their fits on all views, which are half of the work.
    splits = make_splits(data, 5, 3, rng)
    folds = ViewFolds.fit(data, splits, deepcopy(rng), None, None, 1, False)
    fitted = [
        split._replace(known={"AutoStack": Predictions(outputs, outputs)})
        for split, outputs in zip(splits, folds.outputs, strict=True)
    ]
    gain = ss.compare(
        views, y, ["AutoStack", baseline], groups, fitted, random_state=rng, n_jobs=1
    ).gain
    value = folds.gains.set_index("view")
    return {"compare": gain["low"].item() > 0, "view_value": value["low"][extra] > 0}


def false_gains(n_studies: int = 100) -> pd.DataFrame:
    """In how many studies a useless view is said to add."""
    designs = cycle(product(USELESS_VIEWS, _ABSENCES))
    rows = [
        {"view": kind, "absence": absence, "studies": 1}
        | verdicts(*with_useless_view(seed, kind, absence=absence), seed)
        for seed, (kind, absence) in zip(range(n_studies), designs, strict=False)
    ]
    return pd.DataFrame(rows).groupby(["view", "absence"], sort=False).sum().reset_index()


def true_gains(n_studies: int = 20) -> pd.DataFrame:
    """The same for a view that has half of the signal, in studies of 300."""
    rows, fixed = [], {"signal": "added", "n_samples": 300, "n_views": 2, "repeated": False}
    for seed, absence in zip(range(n_studies), cycle(_ABSENCES)):
        study = Study.random(seed, absence=absence, **fixed).training()
        rows.append({"absence": absence, "studies": 1} | verdicts(study.views, study.y, None, seed))
    return pd.DataFrame(rows).groupby("absence", sort=False).sum().reset_index()


if __name__ == "__main__":
    parts = {"small-cohorts": small_cohorts, "false-gains": false_gains, "true-gains": true_gains}
    run_parts(parts, __doc__)
