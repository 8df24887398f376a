"""What data and models are made of: views, members, and how much each matters."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._errors import InputError, one_of, whole_number
from ..boosting import BoostSHClassifier, IRBoostSHClassifier
from ..cran import is_stack_result
from ..data import Staircase, Views
from ..explanation import Importance
from ._canvas import (
    BLUE,
    GREY,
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


def staircase(X: Any, *, views: Views = None, ax: Axes | None = None) -> Axes:
    """Plot which samples have each view, with the samples sorted into steps.

    Parameters
    ----------
    X : Staircase, dict of tables, list of tables, or table
        The views, the databases, or one table with gaps.
    views : dict, optional
        The views of one table, as `{name: columns}`.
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
    >>> ax = ss.plot.staircase(views)
    """
    stairs = X if isinstance(X, Staircase) else Staircase(X, views)
    present = stairs.presence.to_numpy()
    names = [
        f"{name} ({n} × {len(features)})"
        for (name, features), n in zip(stairs.blocks.items(), present.sum(axis=0), strict=True)
    ]
    present = present[np.lexsort(~present.T[::-1])]
    with canvas(ax, 5, rows_height(names)) as ax:
        for row, has in enumerate(present.T):
            starts, stops = (
                np.flatnonzero(np.diff(has, prepend=False, append=False)).reshape(-1, 2).T
            )
            ax.barh(row, stops - starts, left=starts, color=BLUE, linewidth=0)
        name_rows(ax, names)
        ax.set_xlim(0, len(present))
        ax.locator_params(axis="x", integer=True)
        title = f"{present.all(axis=1).sum()} of {len(present)} samples have every view"
        describe(ax, "samples, sorted by their views", "view (samples × features)", title)
    return ax


def weights(source: Any, of: str | None = None, *, top: int = 40, ax: Axes | None = None) -> Axes:
    """Plot the members' weights or, for AutoStack, what each view contributes.

    Parameters
    ----------
    source : object
        A fitted stack or boosting model; a `BSstack` result; a Series of weights; or a DataFrame
        with a column for each member and a row for each resample. Where there are resamples, one
        standard deviation is drawn each way.
    of : {"views", "members"}, optional
        For AutoStack, by default "views": its members each use several views, so their weights do
        not say which view matters.
    top : int
        The most rows to show: the largest in size.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import sstack_py as ss
    >>> ax = ss.plot.weights({"rna": 0.7, "protein": 0.3})
    """
    one_of(of, "of", (None, "views", "members"))
    if hasattr(source, "outcome_table_"):
        raise InputError(
            "This plot is for a model of one outcome. For several, view_table() says how well each "
            "view predicts them, and plot.outcomes ranks a sample's predictions."
        )
    has_shares = hasattr(source, "view_table")
    if of == "views" and not has_shares:
        raise InputError(f"Only AutoStack has a share for each view; got {type(source).__name__}.")
    if has_shares and of != "members":
        shares = source.view_table()["share"]
        return _bars(ax, shares, None, shares, top, "share of what the predictions draw on", "view")
    label, over, spread = "weight", "resamples", None
    label += " (not how much a view contributes)" if has_shares else ""
    if is_stack_result(source):
        model, over = source.get("BSmodel", source), "folds"
        names = [forest.members_[0].name for forest in model["RFn"]]
        values = pd.Series(model["w"][1:], names)
        spread = pd.DataFrame(source["wl"][:, 1:]).std() if "wl" in source else None
    elif hasattr(source, "view_relevance_"):
        values, label = source.member_table()["share_of_alpha"], "share of the vote"
    elif hasattr(source, "member_table"):
        table = source.member_table().dropna(subset="weight")
        values, spread = table["weight"], table.get("weight_std")
    elif isinstance(source, pd.DataFrame):
        values, spread = source.mean(), source.std()
    else:
        expect(source, pd.Series | np.ndarray | list | dict, "a fitted stack, or its weights")
        values = pd.Series(source, dtype=float)
    label += "" if spread is None else f" (±SD over {over})"
    return _bars(ax, values, spread, values.abs(), top, label, "member")


def importance(
    result: Importance, of: str = "views", *, top: int = 20, ax: Axes | None = None
) -> Axes:
    """Plot the most important views or features, with their spread.

    Parameters
    ----------
    result : Importance
        The result of `importance`.
    of : {"views", "features"}
        Which of its tables to draw.
    top : int
        The most rows to show.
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
    >>> model = ss.ForestRegressor(20).fit(views, y[:300])
    >>> ax = ss.plot.importance(ss.importance(model, views, y[300:], n_repeats=2))
    """
    expect(result, Importance, "the result of importance")
    one_of(of, "of", ("views", "features"))
    table = getattr(result, of)
    if table.empty:
        raise InputError("This result scores only views. Call importance with features=True.")
    names = table["view"] if of == "views" else table["feature"] + " (" + table["view"] + ")"
    values = table["importance"].set_axis(names)
    worsening = f"worsening of {metric_name(result.metric, result)}"
    label = f"{worsening} when shuffled (±SD)"
    return _bars(ax, values, table["std"], values, top, label, of.removesuffix("s"))


def _bars(
    ax: Axes | None, values: pd.Series, spread: Any, rank: pd.Series, top: int, x: str, y: str
) -> Axes:
    kept = np.sort(np.argsort(-rank.to_numpy(), kind="stable")[: whole_number(top, "top")])
    shown = values.iloc[kept]
    with canvas(ax, 4.5, rows_height(shown.index)) as ax:
        ax.barh(
            range(len(shown)),
            shown.to_numpy(),
            0.7,
            xerr=None if spread is None else spread.to_numpy()[kept],
            color=np.where(shown < 0, RED, BLUE),
            error_kw={"linewidth": 1},
        )
        ax.axvline(0, color="black", linewidth=0.8)
        ax.locator_params(axis="x", nbins=5)
        name_rows(ax, shown.index)
        describe(ax, x, y, f"Largest {top} of {len(values)}" if len(values) > top else "")
    return ax


def view_choices(model: Any, *, ax: Axes | None = None) -> Axes:
    """Plot the view that each round of boosting chose; a dot's area is that round's alpha.

    Parameters
    ----------
    model : IRBoostSHClassifier or BoostSHClassifier
        A fitted model.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.load_breast_cancer()
    >>> ax = ss.plot.view_choices(ss.IRBoostSHClassifier(5, n_trees=5).fit(views, y))
    """
    expect(model, IRBoostSHClassifier | BoostSHClassifier, "a fitted boosting model")
    shares = model.member_table()["share_of_rounds"].sort_values(ascending=False, kind="stable")
    names = [f"{view} ({share:.0%})" for view, share in shares.items()]
    rounds, alphas = model.history_.index.to_numpy(), model.history_["alpha"].to_numpy()
    rows, heard = shares.index.get_indexer(model.history_["view"]), alphas > 0
    with canvas(ax, 6, rows_height(names)) as ax:
        entries: list[tuple[Any, str]] = []
        if heard.any():
            areas = 70 * alphas[heard] / alphas.max()
            dots = ax.scatter(rounds[heard], rows[heard], areas, BLUE, linewidths=0.5, zorder=3)
            entries.append((dots, f"area: α, up to {alphas.max():.2f}"))
        if not heard.all():
            crosses = ax.scatter(rounds[~heard], rows[~heard], 16, GREY, marker="x", zorder=3)
            entries.append((crosses, "no say (α = 0)"))
        ax.grid(axis="y", color="0.9")
        ax.locator_params(axis="x", integer=True)
        ax.set_xlim(0, len(rounds) + 1)
        name_rows(ax, names)
        legend(ax, entries)
        describe(ax, "round", "view (share of rounds)")
    return ax
