"""The forest plot and the volcano plot of `biomarkers`."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from .._errors import InputError, whole_number
from ..explanation import Biomarkers
from ._canvas import (
    BLUE,
    COLOURS,
    GREY,
    GUIDE,
    RED,
    canvas,
    describe,
    expect,
    legend,
    name_rows,
    rows_height,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MARKERS = "osD^v<>Ph"
_MOST_LETTERS_ON_A_POINT = 28


def biomarkers(result: Biomarkers, *, top: int = 20, ax: Axes | None = None) -> Axes:
    """Draw a forest plot: the strongest features' effects, with their 95% intervals.

    The leader of each cluster comes first. With `by`, each level's effect is drawn below.

    Parameters
    ----------
    result : Biomarkers
        The result of `biomarkers`.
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
    >>> ax = ss.plot.biomarkers(ss.biomarkers(*ss.datasets.make_survival(), panel_size=0))
    """
    rows = _tested(result).head(whole_number(top, "top")).reset_index(drop=True)
    names = _names(result, rows) + (", " + rows["contrast"]).replace(", per SD", "")
    levels = (
        rows.filter(["outcome", "view", "feature"])
        .reset_index()
        .merge(result.by_level)
        .groupby("level")
    )
    with canvas(ax, 4, rows_height(names, 0.24 + 0.07 * min(len(levels), 6))) as ax:
        is_found, heights = rows["q_value"] < result.fdr, rows.index - 0.3 * bool(len(levels))
        colours = np.where(is_found, "black" if len(levels) else BLUE, GREY).tolist()
        ax.hlines(heights, rows["low"], rows["high"], colours)
        ax.scatter(rows["effect"], heights, 25, colours, marker="s", zorder=3)
        entries = []
        for number, (level, own) in enumerate(levels):
            colour, below = (
                COLOURS[number % len(COLOURS)],
                own["index"] + 0.45 * number / len(levels),
            )
            ax.hlines(below, own["low"], own["high"], colour, linewidth=0.8)
            marker = _MARKERS[number % len(_MARKERS)]
            entries.append((ax.scatter(own["effect"], below, 9, colour, marker=marker), level))
        _effect_axis(ax, result)
        name_rows(ax, names)
        for height, row in zip(rows.index, rows.itertuples(), strict=True):
            text = f"{row.effect:.3g} [{row.low:.3g}, {row.high:.3g}], q = {row.q_value:.1g}"
            place = ax.get_yaxis_transform()
            ax.text(1.02, height, text, transform=place, va="center", fontsize="small")
        if entries:
            legend(ax, entries)
            ax.get_legend().set_bbox_to_anchor((1.02, 0))  # type: ignore[union-attr]
        title = f"To the right goes with {result.meaning}" + "; grey may be chance" * (
            not is_found.all()
        )
        describe(ax, f"{result.effect_name} per SD, or as named, with 95% interval", "", title)
    return ax


def volcano(result: Biomarkers, *, top: int = 8, ax: Axes | None = None) -> Axes:
    """Plot every feature's p-value against its effect.

    Parameters
    ----------
    result : Biomarkers
        The result of `biomarkers`.
    top : int
        The most findings to name, of those that lead a cluster.
    ax : Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    Axes

    Examples
    --------
    >>> import sstack_py as ss
    >>> ax = ss.plot.volcano(ss.biomarkers(*ss.datasets.make_survival(), panel_size=0))
    """
    rows = _tested(result)
    rows = rows.assign(height=-np.log10(np.maximum(rows["p_value"], np.finfo(float).tiny)))
    is_found = rows["q_value"] < result.fdr
    kinds = [
        (is_found & (rows["direction"] > 0), RED, f"goes with {result.meaning}"),
        (is_found & (rows["direction"] <= 0), BLUE, "goes the other way"),
        (~is_found, "0.7", f"q of {result.fdr:g} or more"),
    ]
    named = rows[is_found].head(min(whole_number(top, "top", 0), rows["cluster"].nunique()))
    with canvas(ax, 4.5, 3.5) as ax:
        entries = [
            (ax.scatter(own["effect"], own["height"], 10, colour, rasterized=len(own) > 2000), name)
            for shown, colour, name in kinds
            if len(own := rows[shown])
        ]
        _effect_axis(ax, result)
        ax.set_ylim(0, 1.08 * max(rows["height"].max(), 1))
        # Names stand in a column beside the axes, where they cannot hide each other or a point.
        named = named.sort_values("height", ascending=False, kind="stable")
        for number, (name, row) in enumerate(
            zip(_names(result, named), named.itertuples(), strict=True)
        ):
            ax.annotate(
                name
                if len(name) <= _MOST_LETTERS_ON_A_POINT
                else "…" + name[-_MOST_LETTERS_ON_A_POINT:],
                (row.effect, row.height),
                (1.03, 0.97 - 0.7 * number / max(len(named), 8)),
                textcoords="axes fraction",
                arrowprops={
                    "arrowstyle": "-",
                    "color": "0.8",
                    "linewidth": 0.6,
                    "relpos": (0, 0.5),
                },
                va="center",
                fontsize="small",
                parse_math=False,
            )
        legend(ax, entries)
        ax.get_legend().set_bbox_to_anchor((1.01, 0.22))  # type: ignore[union-attr]
        title = f"{is_found.sum()} of {len(rows)} found at q < {result.fdr:g}"
        describe(ax, f"{result.effect_name}, per SD or against a level", "−log₁₀ p", title)
    return ax


def _tested(result: Biomarkers) -> pd.DataFrame:
    expect(result, Biomarkers, "the result of biomarkers")
    if (rows := result.strongest).empty:
        raise InputError("No feature could be tested, so there is nothing to draw.")
    return rows


def _names(result: Biomarkers, rows: pd.DataFrame) -> pd.Series:
    names = rows["feature"].astype(str)
    if result.table["view"].nunique() > 1:
        names += " (" + rows["view"].astype(str) + ")"
    if result.table["label"].nunique() > 1:
        names += " in " + rows["label"].map(str).astype(str)
    return names + " for " + rows["outcome"].astype(str) if "outcome" in rows else names


def _effect_axis(ax: Axes, result: Biomarkers) -> None:
    ax.axvline(result.no_effect, **GUIDE)
    if not result.no_effect:
        ax.locator_params(axis="x", nbins=5)
        return
    from matplotlib import ticker

    ax.set_xscale("log")
    decades = np.ptp(np.log10(ax.get_xlim()))
    steps = (1,) if decades > 2.5 else (1, 2, 5) if decades > 0.8 else (1, 1.2, 1.5, 2, 3, 5, 7)
    ax.xaxis.set_major_locator(ticker.LogLocator(subs=steps))
    ax.xaxis.set_major_formatter("{x:g}")
    ax.xaxis.set_minor_formatter(ticker.NullFormatter())
