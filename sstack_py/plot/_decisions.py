"""Whether acting on a model beats treating all or none."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from .._errors import InputError, Option
from ..evaluation import TREAT_ALL, TREAT_NONE, net_benefit_table
from ._canvas import GREY, canvas, describe, legend, line_style
from ._predictions import at_horizon, event_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_DEFAULTS: dict[str, dict[str, Any]] = {
    TREAT_ALL: {"color": GREY, "linestyle": "--", "linewidth": 1.2},
    TREAT_NONE: {"color": "black", "linestyle": ":", "linewidth": 1.2},
}


def decision_curve(
    source: Any,
    X: Any = None,
    y: Any = None,
    *,
    horizon: float | None = None,
    pos_label: Any = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the net benefit of treating those whose predicted risk reaches a threshold.

    A model is of use at the thresholds where its curve is above both treating all and none.

    Parameters
    ----------
    source : object
        The result of `compare` or `validate`; or a fitted model, or a dict of them by name, with
        `X` and `y`.
    X, y : optional
        Samples that the models have not seen, and their outcomes.
    horizon : float, optional
        For fitted survival models, the time by which the event has come. A result has its own.
    pos_label : optional
        For fitted classifiers, the class that would be treated. A result has its own.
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
    >>> ax = ss.plot.decision_curve(ss.compare(views, y, ["linear"], repeats=1, horizon=5))
    """
    result = at_horizon(source, X, y, horizon, pos_label=pos_label)
    table = net_benefit_table(result.predictions, result.outcome).dropna()
    if table.empty or pos_label not in (None, result.pos_label):
        raise InputError(
            "A decision curve is for survival or for one class. Name that class with ",
            Option("pos_label"),
            " in compare or validate.",
        )
    with canvas(ax, 5, 3.5) as ax:
        entries: list[tuple[Any, str]] = []
        for number, (name, curve) in enumerate(table.groupby("model", sort=False)):
            points = curve[["threshold", "net_benefit"]].to_numpy().T
            entries.append((ax.plot(*points, **_DEFAULTS.get(name, line_style(number)))[0], name))
        # The curve of treating all falls without bound, and a negative net benefit is of no use.
        highest = max(table["net_benefit"].max(), 0.01)
        ax.set(xlim=(0, 1), ylim=(-0.15 * highest, 1.05 * highest))
        legend(ax, entries)
        describe(ax, "risk at which one would treat", "net benefit", event_name(result))
    return ax
