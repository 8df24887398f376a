"""Many outcomes of a sample, such as its responses to a screen of drugs."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .._errors import whole_number
from ..evaluation import ranked_outcomes
from ._canvas import GUIDE, canvas, describe, name_rows, rows_height, wrapped

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_SCALE = "percentile among the training samples"
_SHADES: dict[str, Any] = {"cmap": "RdBu_r", "vmin": 0, "vmax": 100, "aspect": "auto"}
_MOST_SAMPLES_WITH_NUMBERS, _MOST_SAMPLES_NAMED = 8, 60


def outcomes(
    model: Any,
    X: Any,
    known: Any = None,
    *,
    samples: Any = None,
    coverage: float = 0.9,
    top: int = 30,
    ax: Axes | None = None,
) -> Axes:
    """Plot each predicted outcome as a percentile of the training samples' values, lowest first.

    That ranks drugs by how unusual a sample's response is, whatever their units. One sample is
    drawn with its intervals, and several as a heat map.

    Parameters
    ----------
    model : AutoStackRegressor
        Fitted on a table of outcomes.
    X, known, samples
        As for its `predict`.
    coverage : float
        Of the intervals.
    top : int
        The most outcomes to show: those that lie farthest from the middle.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.make_drug_screen()
    >>> model = ss.AutoStackRegressor(n_estimators=20).fit(views, y[1:])
    >>> ax = ss.plot.outcomes(model, views, samples="L000")
    """
    table = ranked_outcomes(model, X, known, samples, coverage)
    percentiles = table.groupby("outcome")["percentile"]
    distances = percentiles.agg(lambda own: (own - 50).abs().mean())
    shown = (
        percentiles.mean()[distances.nlargest(whole_number(top, "top")).index].sort_values().index
    )
    title = f"{100 * coverage:g}% intervals"
    title += f"; the {top} most unusual of {len(distances)}" if len(distances) > top else ""
    if table["sample"].nunique() == 1:
        rows = table.set_index("outcome").loc[shown]
        return _one_sample(rows, f"{rows['sample'].iloc[0]}, with {title}", ax)
    return _several_samples(table, shown, title, ax)


def _one_sample(rows: pd.DataFrame, title: str, ax: Axes | None) -> Axes:
    names = [
        f"{row.Index} ({'measured ' if row.is_known else ''}{row.prediction:.3g})"
        for row in rows.itertuples()
    ]
    with canvas(ax, 4.5, rows_height(names)) as ax:
        extent = (0, 100, len(rows) - 0.5, -0.5)
        ax.imshow(
            rows[["percentile"]], extent=extent, alpha=0.6, interpolation="nearest", **_SHADES
        )
        ax.hlines(range(len(rows)), rows["low"], rows["high"], color="black", linewidth=1)
        faces = np.where(rows["is_known"], "white", "black")
        ax.scatter(
            rows["percentile"],
            range(len(rows)),
            24,
            faces,
            edgecolors="black",
            zorder=3,
            clip_on=False,
        )
        ax.axvline(50, **GUIDE)
        name_rows(ax, names)
        describe(ax, _SCALE, "outcome (prediction)", title)
    return ax


def _several_samples(table: pd.DataFrame, shown: pd.Index, title: str, ax: Axes | None) -> Axes:
    ids = pd.Index(table["sample"].unique())
    values = table.pivot(index="outcome", columns="sample", values="percentile").loc[shown, ids]
    cells, has_numbers = table[table["outcome"].isin(shown)], len(ids) <= _MOST_SAMPLES_WITH_NUMBERS
    width = 0.9 * len(ids) if has_numbers else min(3 + 0.1 * len(ids), 10)
    with canvas(ax, width, rows_height(shown)) as ax:
        image = ax.imshow(values, interpolation="nearest", **_SHADES)
        ax.figure.colorbar(
            image, cax=ax.inset_axes((1 + 0.1 / width, 0, 0.15 / width, 1)), label=_SCALE
        )
        x, y = ids.get_indexer(cells["sample"]), shown.get_indexer(cells["outcome"])
        if has_numbers:
            for column, row, cell in zip(x, y, cells.itertuples(), strict=True):
                bounds = "measured" if cell.is_known else f"{cell.low:.0f}–{cell.high:.0f}"
                ink = "white" if abs(cell.percentile - 50) > 30 else "black"
                text = f"{cell.percentile:.0f} ({bounds})"
                ax.text(column, row, text, color=ink, ha="center", va="center", size=7)
        else:
            is_clear = ((cells["low"] > 50) | (cells["high"] < 50)).to_numpy()
            is_known = cells["is_known"].to_numpy()
            is_clear = is_clear & ~is_known
            ax.scatter(x[is_known], y[is_known], 9, "black", marker="x", linewidths=0.6)
            ax.scatter(x[is_clear], y[is_clear], 4, "white", linewidths=0)
            title += "; a dot is clearly off the median, and a cross is measured"
        name_rows(ax, shown)
        named = ids if len(ids) <= _MOST_SAMPLES_NAMED else ids[:0]
        ax.set_xticks(
            range(len(named)), [wrapped(one) for one in named], rotation=90, parse_math=False
        )
        describe(ax, "sample", "outcome", title)
    return ax
