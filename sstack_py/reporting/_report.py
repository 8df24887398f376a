"""Running a study's analyses, and writing them to one page."""

from __future__ import annotations

import numbers
from collections.abc import Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np

from .._errors import InputError, Option, some
from .._extras import import_extra
from .._paths import FilePath, as_path, replacing
from .._tasks import Seed, draw_seed, generator
from ..data import Views
from ..evaluation import (
    WIDEST_NARROW_VIEW,
    Predictions,
    compare,
    make_splits,
    read_study,
    scoring_outcome,
)
from ..explanation import ViewFolds, biomarkers
from ..outcomes import Labelled, holds_many_outcomes
from ._page import MODEL, PAGE_METRICS, Results, render


def report(
    X: Any,
    y: Any,
    path: FilePath,
    groups: Any = None,
    *,
    adjust: Any = None,
    by: Any = None,
    baseline: str | Sequence[str] | None = None,
    horizon: float | None = None,
    title: str | None = None,
    learning_curves: bool = False,
    list_samples: bool = False,
    cv: Any = 5,
    repeats: int = 3,
    task: str | None = None,
    pos_label: Any = None,
    views: Views = None,
    transform: Any = None,
    random_state: Seed = None,
    n_jobs: int | None = None,
    verbose: bool | None = None,
) -> Path:
    """Write the whole study as one HTML file, to send to a collaborator.

    It holds the cohort, the main findings in words, `compare` with its curves, `view_value`,
    `biomarkers` with the panel's formula, and the methods. It runs no script and makes no network
    request.

    Parameters
    ----------
    X : dict of views, list of databases, or table
        The features.
    y : array-like or DataFrame
        One outcome: numbers, classes, or the columns `time` and `event`.
    path : str or Path
        The file to write. One that exists is replaced once the new one is whole.
    adjust : str, list of str, Series or DataFrame, optional
        Covariates that the biomarkers are adjusted for, as in `biomarkers`.
    by : array-like or str, optional
        A possible confounder, such as country or batch, as in `compare` and `biomarkers`.
    baseline : str or list of str, optional
        The views that the others must add to. By default it is the one view of up to 50 features,
        as clinical tables are, if there is just one; for survival, the best of such views.
    horizon : float, optional
        For survival, the time of the ROC curve, the calibration and the decision curve.
    title : str, optional
        The page's heading.
    learning_curves : bool
        Whether to show what more samples would buy, for one view. It takes longer.
    list_samples : bool
        Whether to list each sample's id, outcome and prediction. Otherwise no sample is named.
    groups, cv, repeats, task, pos_label, views, transform, n_jobs, verbose
        As in `compare`.
    random_state : int, optional
        The seed. Without one, a seed is drawn; the page states it.

    Returns
    -------
    Path
        The file.

    Examples
    --------
    >>> import tempfile
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     ss.report(views, y, f"{folder}/study.html", cv=2, repeats=1).name
    'study.html'
    """
    # Check the arguments before the long work.
    path = as_path(path)
    if path.is_dir() or not path.parent.is_dir():
        raise InputError(Option("path"), f" must name a file in an existing folder; got '{path}'.")
    if holds_many_outcomes(y):
        raise InputError(
            "A report is about one outcome, and ",
            Option("y"),
            " is a table of several. Give one column; compare and biomarkers take them all.",
        )
    import_extra("jinja2", "report")
    import_extra("matplotlib", "report")
    is_number = isinstance(random_state, numbers.Real)
    seed = int(random_state) if is_number else draw_seed(generator(random_state))  # type: ignore[arg-type]

    reading: dict[str, Any] = {"task": task, "views": views, "transform": transform}
    common: dict[str, Any] = {"groups": groups, "pos_label": pos_label, **reading}
    common |= {"n_jobs": n_jobs, "verbose": verbose}
    data, rng = read_study(X, y, groups, **reading), generator(seed)
    models = _models(data, baseline)
    splits = make_splits(data, cv, repeats, rng, grouped=groups is not None)
    scoring_outcome(data, splits, pos_label, horizon)  # Refuses a bad class or horizon.
    markers = biomarkers(X, y, adjust=adjust, by=by, random_state=seed, **common)

    # The folds and seeds are drawn as `compare` draws them, so one set of fits serves for both.
    metric = PAGE_METRICS[data.outcome.task][0]
    folds = ViewFolds.fit(data, splits, deepcopy(rng), metric, pos_label, n_jobs, verbose, horizon)
    fitted = [
        split._replace(known={MODEL: Predictions(outputs, outputs)})
        for split, outputs in zip(splits, folds.outputs, strict=True)
    ]
    comparison = compare(
        X, y, models, cv=fitted, by=by, horizon=horizon, random_state=rng, **common
    )
    # Curves for every view would take several times as long as the rest. Among the views that
    # some samples lack, only the one with the largest gain gets them.
    gains = folds.gains.sort_values("n_samples", key=lambda n: n == len(data.y), kind="stable")
    costly = gains["view"][gains["n_samples"] > 0].head(1 if learning_curves else 0).tolist()
    value = folds.with_curves(costly, 3, n_jobs, verbose)
    results = Results(data, comparison, value, markers, seed, transform)
    page = render(results, title or "Study report", list_samples)
    with replacing(path) as file:
        file.write(page.encode())
    return path


def _models(data: Labelled, baseline: str | Sequence[str] | None) -> dict[str, Any] | None:
    """Return the models to compare, leaving out any that equals another on these data."""
    views = data.table.schema.views
    if baseline is not None:
        chosen = _baseline_views(baseline, list(views))
    elif "concordance" in data.outcome.metrics:
        return None  # `compare` then takes the view with the best Cox model as the baseline.
    else:
        chosen = [view for view, columns in views.items() if len(columns) <= WIDEST_NARROW_VIEW]
        chosen = chosen if len(chosen) == 1 else []
    models: dict[str, Any] = {MODEL: MODEL}
    if 0 < len(chosen) < len(views):
        models[f"{MODEL}: {'+'.join(chosen)}"] = chosen
    differs = {
        "forest": True,
        "knn + forest": np.isnan(data.table.values).any(),
        "linear": True,
        "best view": len(views) > 1,
    }
    return models | {name: name for name, is_own in differs.items() if is_own}


def _baseline_views(given: str | Sequence[str], views: list[str]) -> list[str]:
    names = [given] if isinstance(given, str) else list(given)
    parts = {part for name in names for part in ([name] if name in views else str(name).split("+"))}
    if not parts or not parts < set(views):
        raise InputError(
            Option("baseline"),
            f" must name some of the views {some(views, 20)}, but not all; got {some(names)}.",
        )
    return [view for view in views if view in parts]
