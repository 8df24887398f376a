"""The value of views, and explanations."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._errors import InputError, Option, one_of, some, whole_number
from ..data import SEPARATOR, as_text, text_index
from ..explanation import Explanation, ViewValue
from ._canvas import (
    BLUE,
    GREY,
    GUIDE,
    RED,
    canvas,
    describe,
    expect,
    legend,
    metric_name,
    name_rows,
    rows_height,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# More dots than this in a row only hide each other, and slow the drawing.
_MOST_DOTS = 500


def view_value(result: ViewValue, *, ax: Axes | None = None) -> Axes:
    """Plot each view's gain over all the others, with its 95% interval.

    Parameters
    ----------
    result : ViewValue
        The result of `view_value`.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import sstack_py as ss
    >>> result = ss.view_value(*ss.datasets.load_diabetes(), repeats=1, n_points=0)
    >>> ax = ss.plot.view_value(result)
    """
    expect(result, ViewValue, "the result of view_value")
    rows = result.views
    names = [f"{row.view} ({row.n_samples})" for row in rows.itertuples()]
    with canvas(ax, 4.5, rows_height(names, 0.3)) as ax:
        colours = [BLUE if low > 0 else GREY for low in rows["low"]]
        ax.hlines(range(len(rows)), rows["low"], rows["high"], colours)
        ax.scatter(rows["gain"], range(len(rows)), c=colours, zorder=3)
        ax.axvline(0, **GUIDE)
        ax.locator_params(axis="x", nbins=5)
        name_rows(ax, names)
        gain = f"gain in {metric_name(result.metric, result)}"
        describe(ax, gain, "view (samples)", "What each view adds to the rest, with 95% intervals")
    return ax


def learning_curves(result: ViewValue, view: str | None = None, *, ax: Axes | None = None) -> Axes:
    """Plot what it buys to measure a view in more patients, against recruiting more without it.

    One curve counts the training samples that have the view, and the other those that lack it.
    The steeper curve buys more for each sample.

    Parameters
    ----------
    result : ViewValue
        The result of `view_value`.
    view : str, optional
        By default, of the views that have curves, the one with the largest gain.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import sstack_py as ss
    >>> result = ss.view_value(*ss.datasets.load_diabetes(), cv=2, repeats=1)
    >>> ax = ss.plot.learning_curves(result, "serum")
    """
    expect(result, ViewValue, "the result of view_value")
    if result.curves.empty:
        raise InputError(
            "This result has no curves. Ask for them with ", Option("n_points", 3), "."
        )
    drawn = tuple(result.views["view"][result.views["view"].isin(result.curves["view"])])
    view = drawn[0] if view is None else view
    one_of(view, "view", drawn)
    curves = result.curves[result.curves["view"] == view]
    with canvas(ax, 4.5, 3) as ax:
        entries: list[tuple[Any, str]] = []
        for more, rows in curves.groupby("more", sort=False):
            if more == "view":
                x, colour = rows["n_with_view"].to_numpy(), BLUE
                name = f"with {view}, among all {rows['n_samples'].max()}"
            else:
                x, colour = (rows["n_samples"] - rows["n_with_view"]).to_numpy(), RED
                name = f"without it, beside {rows['n_with_view'].max()} with it"
            (line,) = ax.plot(x, rows["value"].to_numpy(), "o-", color=colour)
            ax.fill_between(x, rows["low"], rows["high"], color=colour, alpha=0.12, linewidth=0)
            entries.append((line, name))
        legend(ax, entries)
        title = f"More of {view}, or more patients without it?"
        describe(ax, "training samples of that kind", metric_name(result.metric, result), title)
    return ax


def explanation(
    result: Explanation, sample: Any = None, *, top: int = 15, ax: Axes | None = None
) -> Axes:
    """Plot the steps from the average to one sample's prediction, or all samples' contributions.

    Parameters
    ----------
    result : Explanation
        The result of `explain`.
    sample : id, optional
        The sample to show. Without one, each sample is a dot, coloured by the feature's value.
    top : int
        The most features to show.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_diabetes()
    >>> why = ss.explain(ss.ForestRegressor(20).fit(views, y), views)
    >>> ax = ss.plot.explanation(why, "P001")
    """
    expect(result, Explanation, "the result of explain")
    top, ids = whole_number(top, "top"), text_index(result.features.index)
    if sample is None and len(ids) > 1:
        return _all_samples(result, top, ax)
    if sample is not None and as_text(sample) not in ids:
        raise InputError(Option("sample"), f" must be one of {some(ids)}; got {sample!r}.")
    return _one_sample(result, 0 if sample is None else ids.get_loc(as_text(sample)), top, ax)


def _feature_name(result: Explanation, column: str) -> str:
    view, _, feature = column.partition(SEPARATOR)
    return f"{feature} ({view})" if result.views.shape[1] > 1 else feature


def _one_sample(result: Explanation, row: int, top: int, ax: Axes | None) -> Axes:
    parts, values = result.features.iloc[row], result.values.iloc[row]
    parts = parts[parts != 0].sort_values(key=np.abs, ascending=False)
    absence = result.absence.iloc[row]
    steps = [(f"missing from {view}", step, GREY) for view, step in absence[absence != 0].items()]
    for column, step in parts.head(top).items():
        value = values[column]
        text = "gap" if pd.isna(value) else value if isinstance(value, str) else f"{value:.3g}"
        steps.append((f"{_feature_name(result, column)} = {text}", step, _colour(step)))
    if len(rest := parts.iloc[top:]):
        steps.append((f"{len(rest)} other feature(s)", rest.sum(), _colour(rest.sum())))
    names, sizes, colours = zip(*steps or [("nothing", 0.0, GREY)], strict=True)
    start, end = result.average.iloc[row], result.prediction.iloc[row]
    label = "" if result.label is None else f" of {result.label.iloc[row]}"
    with canvas(ax, 4.5, rows_height(names)) as ax:
        ax.use_sticky_edges = False
        ax.barh(range(len(names)), sizes, 0.7, start + np.cumsum(sizes) - sizes, color=colours)
        lines = ax.axvline(start, **GUIDE), ax.axvline(end, color="black", linewidth=0.8)
        ax.locator_params(axis="x", nbins=5)
        name_rows(ax, names)
        legend(ax, [(lines[0], f"average, {start:.3g}"), (lines[1], f"prediction, {end:.3g}")])
        describe(
            ax, result.scale + label, "", f"Why {result.features.index[row]} got its prediction"
        )
    return ax


def _colour(step: float) -> str:
    return RED if step > 0 else BLUE


def _all_samples(result: Explanation, top: int, ax: Axes | None) -> Axes:
    columns = result.features.abs().mean().nlargest(top).index
    names, rng = [_feature_name(result, column) for column in columns], np.random.default_rng(0)
    shown = rng.permutation(len(result.features))[:_MOST_DOTS]
    with canvas(ax, 4.5, rows_height(names, 0.3)) as ax:
        for row, column in enumerate(columns):
            values, parts = result.values[column].iloc[shown], result.features[column].iloc[shown]
            heights, known = row + rng.uniform(-0.3, 0.3, len(shown)), values.notna().to_numpy()
            if isinstance(values.dtype, pd.CategoricalDtype) and not values.dtype.ordered:
                ax.scatter(parts[known], heights[known], 6, GREY)
            else:
                ranks = values.rank(pct=True)[known]
                ax.scatter(parts[known], heights[known], 6, ranks, cmap="coolwarm", vmin=0, vmax=1)
        ax.axvline(0, **GUIDE)
        ax.locator_params(axis="x", nbins=5)
        name_rows(ax, names)
        title = "A dot is a sample: red for a high value, blue for a low one"
        describe(ax, f"contribution to the {result.subject}", "", title)
    return ax
