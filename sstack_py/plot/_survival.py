"""Survival curves: observed ones of risk groups, and predicted ones of patients."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from .. import evaluation
from .._errors import InputError, Option, some, whole_number
from ..data import as_text
from ._canvas import BLUE, GREY, RED, canvas, describe, legend, line_style
from ._predictions import predicted_by, title_of

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_POINTS_PER_CURVE, _POINTS_PER_ROW = 200, 13


def risk_groups(
    source: Any,
    X: Any = None,
    y: Any = None,
    *,
    n_groups: int | None = None,
    model: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot Kaplan-Meier curves of risk groups, with numbers at risk, hazard ratios and a test.

    A fitted model's groups have the cut-offs that were fixed in training, and its own training
    samples are placed by their held-out risks. `result.risk_groups()` has the numbers.

    Parameters
    ----------
    source : object
        The result of `compare` or `validate`, or a fitted survival model with `X` and `y`.
    X, y : optional
        The samples, and their outcomes.
    n_groups : int, optional
        By default the model's own groups, or thirds of a comparison's out-of-fold risks.
    model : str, optional
        Which of a result's models; by default the first.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.make_survival()
    >>> ax = ss.plot.risk_groups(ss.compare(views, y, ["linear"], repeats=1))
    """
    result = predicted_by(source, X, y, n_groups=n_groups)
    groups = result.risk_groups(model, n_groups)
    table = groups.curves
    curves = {f"{name} risk": curve for name, curve in table.groupby("group", sort=False)}
    usual = {2: [BLUE, RED], 3: [BLUE, GREY, RED]}.get(len(curves))
    styles = [{"color": usual[k]} if usual else line_style(k) for k in range(len(curves))]
    with canvas(ax, 5, 3.5) as ax:
        entries: list[tuple[Any, str]] = []
        for (name, curve), style in zip(curves.items(), styles, strict=True):
            time, colour = curve["time"].to_numpy(), style["color"]
            (line,) = ax.step(time, curve["survival"].to_numpy(), where="post", **style)
            band = (curve["low"], curve["high"])
            ax.fill_between(time, *band, step="post", color=colour, alpha=0.12, linewidth=0)
            censored = curve[curve["n_censored"] > 0]
            ax.scatter(censored["time"], censored["survival"], 18, colour, marker="|", lw=0.7)
            entries.append((line, name + _hazard_ratio(groups.table.iloc[len(entries)])))
        ax.set(xlim=(0, table["time"].max() or 1), ylim=(0, 1.02))
        ax.locator_params(axis="x", nbins=6)
        _numbers_at_risk(ax, curves, [style["color"] for style in styles])
        legend(ax, entries, None if np.isnan(groups.p_value) else _log_rank(groups.p_value))
        title = f"{title_of(result, model)}; cut-offs from {groups.cutoffs}"
        describe(ax, "time", "share without the event (95% band)", title)
    return ax


def _hazard_ratio(group: pd.Series) -> str:
    if np.isnan(group["low"]):
        return ""
    return ": hazard ratio {hazard_ratio:.2f} ({low:.2f} to {high:.2f})".format(**group)


def _log_rank(p_value: float) -> str:
    return "log-rank p < 0.0001" if p_value < 1e-4 else f"log-rank p = {p_value:.2g}"


def _numbers_at_risk(ax: Axes, curves: dict[Any, pd.DataFrame], colours: list[str]) -> None:
    """Write a row for each group under the ticks of the time axis."""
    ticks = [tick for tick in ax.get_xticks() if tick <= ax.get_xlim()[1]]

    def write(text: str, time: float, row: int, shift: int = 0, **style: Any) -> None:
        offset, place = (shift, -46 - _POINTS_PER_ROW * row), ("data", "axes fraction")
        ax.annotate(text, (time, 0), offset, place, "offset points", size="small", **style)

    write("at risk", 0, 0, -20, ha="right")
    for row, ((name, curve), colour) in enumerate(zip(curves.items(), colours, strict=True), 1):
        write(name, 0, row, -20, ha="right", color=colour)
        counts = np.r_[curve["n_at_risk"], 0][np.searchsorted(curve["time"], ticks)]
        for tick, count in zip(ticks, counts, strict=True):
            write(str(count), tick, row, ha="center", color=colour)


def survival_curves(
    model: Any, X: Any, samples: Any = None, *, top: int = 8, ax: Axes | None = None
) -> Axes:
    """Plot patients' predicted survival curves, up to the last follow-up in training.

    Parameters
    ----------
    model : estimator
        A fitted survival model of this package.
    X : dict of tables, list of tables, or table
        The patients' features.
    samples : id or list of ids, optional
        Whose curves to draw; by default the first `top` patients'.
    top : int
        The most curves to draw when none are named.
    ax : matplotlib.axes.Axes, optional
        Where to draw; by default on a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    Examples
    --------
    >>> import sstack_py as ss
    >>> views, y = ss.datasets.make_survival()
    >>> ax = ss.plot.survival_curves(ss.ForestSurvival(50).fit(views, y), views, "P007")
    """
    parts = evaluation.unwrap(model)
    if "curves" not in parts.core.abilities:
        raise InputError(f"This plot takes a survival model; got {type(parts.core).__name__}.")
    X, times = parts.prepare(X), np.linspace(0, parts.core.last_follow_up_, _POINTS_PER_CURVE)
    ids = [as_text(sample) for sample in parts.core.read_new(X).samples]
    curves = pd.DataFrame(np.asarray(parts.core.predict_survival(X, times)), ids)
    wanted = ids[: whole_number(top, "top")]
    if samples is not None:
        wanted = [as_text(sample) for sample in np.atleast_1d(samples)]
    if unknown := [sample for sample in wanted if sample not in curves.index]:
        raise InputError(Option("samples"), f" has {some(unknown)}; X has {some(ids)}.")
    with canvas(ax, 5, 3.5) as ax:
        lines = [
            (ax.plot(times, curves.loc[sample].to_numpy(), **line_style(number))[0], sample)
            for number, sample in enumerate(wanted)
        ]
        ax.set(xlim=(0, times[-1]), ylim=(0, 1.02))
        legend(ax, lines)
        title = f"First {top} of {len(ids)}" if samples is None and len(ids) > top else ""
        describe(ax, "time", "predicted chance of no event", title)
    return ax
