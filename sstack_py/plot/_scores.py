"""Models' scores side by side."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._errors import InputError, number_within, one_of, some
from ..evaluation import Comparison, Validation
from ._canvas import (
    BLUE,
    GUIDE,
    RED,
    canvas,
    describe,
    expect,
    legend,
    line_style,
    metric_name,
    name_rows,
    rows_height,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_N_BOOTSTRAP, _MARKERS = 2000, "osD^v"


def comparison(
    result: Comparison | Validation, metric: str | None = None, *, ax: Axes | None = None
) -> Axes:
    """Plot scores with their 95% intervals: of each model, or of each part of a new cohort.

    Parameters
    ----------
    result : Comparison or Validation
        The result of `compare`, drawn best first, or of `validate`, drawn for all samples, each
        pattern of views and each level; or, if it has several models, for each of those.
    metric : str, optional
        Any of the result's; by default "mse", "average_precision" or "concordance".
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> ax = ss.plot.comparison(ss.compare(views, y, ["linear"], repeats=1), "r")
    """
    expect(result, Comparison | Validation, "the result of validate, or the result of compare")
    metric, rows = _of_metric(result.table, metric)
    scored, is_comparison = result.outcome.metrics[metric], isinstance(result, Comparison)
    if isinstance(result, Validation) and len(rows) == 1:
        rows, of = _parts_of_cohort(result, metric), "samples"
    else:
        rows, of = (
            rows.sort_values("value", ascending=scored.lower_is_better, kind="stable"),
            "model",
        )
    with canvas(ax, 4.5, rows_height(rows["model"], 0.3)) as ax:
        ax.hlines(range(len(rows)), rows["low"], rows["high"], color=BLUE)
        ax.plot(rows["value"].to_numpy(), range(len(rows)), "o", color=BLUE)
        ax.grid(axis="x", color="0.9")
        ax.set_axisbelow(True)
        ax.locator_params(axis="x", nbins=6)
        name_rows(ax, rows["model"])
        best = "lower is better" if scored.lower_is_better else "higher is better"
        if scored.ideal is not None:
            ax.axvline(scored.ideal, **GUIDE)
            best = f"{scored.ideal:g} is best"
        title = f"{'Out of fold' if is_comparison else 'New cohort'}, with 95% intervals; {best}"
        describe(ax, metric_name(metric, result), of, title)
    return ax


def _parts_of_cohort(result: Validation, metric: str) -> pd.DataFrame:
    """Return the scores of all samples, each pattern and each level, named in place of a model."""
    tables = [result.table.assign(model=f"all ({len(result.predictions)})")]
    for name, table in (("pattern", result.by_pattern), ("level", result.by_level)):
        if table[name].nunique() > 1:
            tables.append(table.assign(model=table[name] + table["n_samples"].map(" ({})".format)))
    return _of_metric(pd.concat(tables), metric)[1]


def training_validation(source: Any, metric: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot each fold's training and validation scores, and their medians: the gap is overfit.

    Parameters
    ----------
    source : object
        The result of `compare`, or a table like its `fold_scores`, with the columns `model`,
        `metric`, `training` and `validation`.
    metric : str, optional
        Any of the result's; by default "mse", "average_precision" or "concordance".
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> ax = ss.plot.training_validation(ss.compare(views, y, ["linear"], repeats=1))
    """
    result = source if isinstance(source, Comparison) else None
    table = source if result is None else result.fold_scores
    _require_columns(table, ["model", "metric", "training", "validation"], "a Comparison")
    metric, table = _of_metric(table, metric)
    rows, models = pd.factorize(table["model"])
    with canvas(ax, 4.5, rows_height(models, 0.34)) as ax:
        entries: list[tuple[Any, str]] = []
        for part, shift, colour, marker in (
            ("training", -0.17, RED, "^"),
            ("validation", 0.17, BLUE, "o"),
        ):
            folds = ax.scatter(table[part], rows + shift, 16, colour, marker=marker, alpha=0.6)
            medians = table[part].groupby(rows).median()
            marks = ax.scatter(medians, medians.index + shift, 110, "black", marker="|")
            entries.append((folds, f"{part} fold"))
        ax.set_yticks(np.arange(len(models) - 1) + 0.5, minor=True)
        ax.tick_params(axis="y", which="minor", length=0)
        ax.grid(axis="y", which="minor", color="0.9")
        ax.locator_params(axis="x", nbins=6)
        name_rows(ax, models)
        legend(ax, [*entries, (marks, "median")])
        describe(ax, metric_name(metric, result), "model")
    return ax


def error_by_size(
    source: Any, metric: str | None = None, *, coverage: float = 0.9, ax: Axes | None = None
) -> Axes:
    """Plot each model's error against the number of samples.

    Parameters
    ----------
    source : object
        A table with the columns `model`, `n_samples` and `metric`, and a row for each repeat; or a
        dict of number of samples to result of `compare`, whose 95% intervals are drawn.
    metric : str, optional
        The table's column, by default "mse"; for comparisons, as for `comparison`.
    coverage : float
        Of the bootstrap interval for the mean of a table's repeats.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> results = {n: ss.compare(views, y[:n], ["linear"], repeats=1) for n in (100, 400)}
    >>> ax = ss.plot.error_by_size(results)
    """
    result = None
    if isinstance(source, Mapping) and source:
        for result in source.values():
            expect(result, Comparison, "a table, or a dict of results of compare")
        tables = [result.table.assign(n_samples=size) for size, result in source.items()]
        metric, points = _of_metric(pd.concat(tables), metric)
        title = "Out of fold, with 95% intervals"
    else:
        metric, coverage = metric or "mse", number_within(coverage, "coverage", 0, 1)
        _require_columns(source, ["model", "n_samples", metric], "a dict of comparisons")
        points = _mean_and_interval(source, metric, coverage)
        title = f"Means, with {100 * coverage:g}% bootstrap intervals"
    sizes, models = np.unique(points["n_samples"]), points.groupby("model", sort=False)
    # Models stand a little apart, so that their intervals do not hide each other.
    step = min(np.diff(sizes), default=1) * min(0.04, 0.4 / len(models))
    with canvas(ax, 5, 3.5) as ax:
        entries: list[tuple[Any, str]] = []
        for number, (model, unsorted) in enumerate(models):
            rows, style = unsorted.sort_values("n_samples"), line_style(number)
            x = rows["n_samples"].to_numpy() + step * (number - (len(models) - 1) / 2)
            marker = _MARKERS[number % len(_MARKERS)]
            (line,) = ax.plot(x, rows["value"].to_numpy(), marker=marker, markersize=4, **style)
            ax.vlines(x, rows["low"], rows["high"], color=style["color"], linewidth=1)
            entries.append((line, model))
        legend(ax, entries)
        describe(ax, "samples", metric_name(metric, result), title)
    return ax


def _mean_and_interval(table: pd.DataFrame, metric: str, coverage: float) -> pd.DataFrame:
    rng, rows = np.random.default_rng(0), []
    for key, errors in table.dropna(subset=metric).groupby(["model", "n_samples"], sort=False):
        values = errors[metric].to_numpy(float)
        means = rng.choice(values, (_N_BOOTSTRAP, len(values))).mean(axis=1)
        bounds = np.quantile(means, [(1 - coverage) / 2, (1 + coverage) / 2])
        rows.append((*key, values.mean(), *bounds))
    return pd.DataFrame(rows, columns=["model", "n_samples", "value", "low", "high"])


def _of_metric(table: pd.DataFrame, metric: str | None) -> tuple[str, pd.DataFrame]:
    known = tuple(table["metric"].unique())
    metric = metric or next(name for name in ("mse", "average_precision", *known) if name in known)
    one_of(metric, "metric", known)
    return metric, table[table["metric"] == metric]


def _require_columns(table: Any, columns: list[str], alternative: str) -> None:
    expect(table, pd.DataFrame, f"{alternative}, or a table with the columns {some(columns)}")
    if table.empty or not set(columns) <= set(table.columns):
        raise InputError(
            f"The table needs rows, and the columns {some(columns)}; got {len(table)} row(s) "
            f"and {some(table.columns, 10)}."
        )
