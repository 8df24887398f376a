"""The calibration plot."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd

from ..evaluation import binned_calibration, calibration_table
from ._canvas import GUIDE, canvas, describe, legend, line_style
from ._curves import rankings_of
from ._predictions import is_predicted, predicted_by, title_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def calibration(
    source: Any,
    X: Any = None,
    y: Any = None,
    *,
    model: str | None = None,
    time: float | None = None,
    pos_label: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot what was observed against what was predicted, in bands of similar predictions.

    Parameters
    ----------
    source : object
        The result of `compare` or `validate`; a fitted model with `X` and `y`; or a class's
        probabilities with `y=`.
    X, y : optional
        Samples that the model has not seen, and their outcomes.
    model : str, optional
        Which of a result's models; by default the first.
    time : float, optional
        For survival, the time by which the event has come; by default the result's horizon, or
        else the median of the events'.
    pos_label : optional
        The class to draw, as for `roc`. A result or model of ours with more than two draws each.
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
    >>> ax = ss.plot.calibration(ss.compare(views, y, ["linear"], repeats=1))
    """
    if is_predicted(source):
        result = predicted_by(source, X, y, pos_label=pos_label, horizon=time)
        table, title = calibration_table(result, model, time, pos_label), title_of(result, model)
        is_number = result.outcome.task == "regression"
    else:
        label, found = rankings_of(source, X, y, pos_label, members=False)
        parts = [binned_calibration(one.is_case, one.scores).assign(of=one.name) for one in found]
        table, title, is_number = pd.concat(parts), f"Positive class: {label}", False
    with canvas(ax, 4, 4) as ax:
        entries: list[tuple[Any, str]] = []
        for number, (name, bands) in enumerate(table.groupby("of", sort=False)):
            x, style = bands["predicted"].to_numpy(), line_style(number)
            (line,) = ax.plot(x, bands["observed"].to_numpy(), marker="o", markersize=4, **style)
            ax.vlines(x, bands["low"], bands["high"], color=style["color"], linewidth=1, alpha=0.6)
            entries.append((line, name))
        ends = [*ax.get_xlim(), *ax.get_ylim()] if is_number else [-0.02, 1.02]
        limits = (min(ends), max(ends))
        entries.append((ax.plot(limits, limits, **GUIDE)[0], "perfect calibration"))
        ax.set(xlim=limits, ylim=limits)
        legend(ax, entries)
        names = ("mean", "mean") if is_number else ("probability", "share")
        describe(ax, f"predicted {names[0]}", f"observed {names[1]} (95% interval)", title)
    return ax
