"""Predictions against outcomes: the scatter for numbers, and the curves for classes."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pandas as pd
from sklearn.metrics import precision_recall_curve, roc_curve

from .._errors import InputError, some
from ..cran import is_stack_result
from ..evaluation import Predicted, events_by_model
from ..outcomes import Classes, Numbers, read_outcomes
from ._canvas import BLUE, GUIDE, RED, canvas, describe, legend, line_style
from ._predictions import (
    Paired,
    at_horizon,
    event_name,
    from_result,
    one_column,
    paired,
    require_task,
)

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def predicted(
    source: Any,
    X: Any = None,
    y: Any = None,
    *,
    intervals: Any = None,
    coverage: float | None = 0.9,
    model: str | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot predicted against observed values, with intervals where there are any.

    Parameters
    ----------
    source : object
        A fitted regressor or `BSstack` result with `X` and `y`; predictions with `y=`; the result
        of `compare` or `validate`; or a `BSstack` result with `CV`.
    X, y : optional
        Samples that the model has not seen, and their outcomes.
    intervals : array-like, optional
        (samples, 2) lower and upper bounds for predictions that are given as values.
    coverage : float or None
        Of the intervals of a model that has `predict_interval`; None draws none.
    model : str, optional
        Which of a comparison's models; by default the first.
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
    >>> ax = ss.plot.predicted(ss.compare(views, y, ["linear"], repeats=1))
    """
    title, bounds, kind = "", None, "intervals"
    if isinstance(source, Predicted):
        title, pair = from_result(source, model, Numbers)
    elif is_stack_result(source) and "Pred" in source and X is None:
        title = "stack, out of fold"
        pair = Paired(source["Act"][:, -1], pd.DataFrame(source["Pred"][:, -1]))
    else:
        pair = paired(source, X, y, "predict", classify=False)
    observed, values = pair.observed.astype(float), one_column(pair).astype(float)
    if intervals is not None:
        bounds = _given_bounds(intervals, source, pair)
    elif coverage is not None and hasattr(source, "predict_interval"):
        bounds = pd.DataFrame(source.predict_interval(X, coverage)).loc[pair.outputs.index]
        kind = f"{100 * coverage:g}% intervals"

    r, mae = (Numbers().score(metric, observed, values[:, None]) for metric in ("r", "mae"))
    notes = [title, f"n = {len(values)}, r = {r:.2f}, MAE = {mae:.3g}"]
    with canvas(ax, 4, 4) as ax:
        colours = np.full(len(values), BLUE)
        if bounds is not None:
            low, high = bounds.to_numpy(float).T
            missed = (observed < low) | (observed > high)
            colours[missed] = RED
            ax.vlines(observed, low, high, colors=colours.tolist(), linewidth=0.7, alpha=0.4)
            held = 1 - missed[~np.isnan(low + high)].mean()
            notes.append(f"{kind} hold {held:.0%} (misses in orange)")
        ax.scatter(observed, values, s=14, c=colours.tolist(), linewidths=0, zorder=3)
        ends = [*ax.get_xlim(), *ax.get_ylim()]
        limits = (min(ends), max(ends))
        ax.plot(limits, limits, **GUIDE)
        ax.set(xlim=limits, ylim=limits)
        name = getattr(y, "name", None)
        outcome = "" if name is None else f" {name}"
        describe(ax, f"observed{outcome}", f"predicted{outcome}", "; ".join(filter(None, notes)))
    return ax


def _given_bounds(intervals: Any, source: Any, pair: Paired) -> pd.DataFrame:
    if isinstance(source, Predicted) or is_stack_result(source) or hasattr(source, "fit"):
        raise InputError(f"intervals go with predictions as values; got {type(source).__name__}.")
    given, table = pd.DataFrame(source), pd.DataFrame(intervals)
    if table.shape[1] != 2:
        raise InputError(f"intervals must have 2 columns, lower and upper; got {table.shape[1]}.")
    sides = [
        read_outcomes({"predictions": given}, side, Numbers, "intervals")
        for _, side in table.items()
    ]
    return pd.DataFrame(np.column_stack(sides), given.index).loc[pair.outputs.index]


class _Ranking(NamedTuple):
    name: str
    is_case: np.ndarray
    scores: np.ndarray
    is_member: bool
    weights: np.ndarray | None = None


def precision_recall(
    source: Any,
    X: Any = None,
    y: Any = None,
    *,
    pos_label: Any = None,
    members: bool = False,
    ax: Axes | None = None,
) -> Axes:
    """Plot precision against recall, for one class against the rest.

    Parameters
    ----------
    source : object
        A fitted classifier with `X` and `y`; scores with `y=`; a dict of either by name; or the
        result of `validate` or `compare`, whose repeats are pooled. Scores have a column for each
        class, or are those of the positive class alone.
    X, y : optional
        Samples that the model has not seen, and their outcomes.
    pos_label : optional
        By default the result's or the model's, or else chosen as in `compare`.
    members : bool
        Whether to add a thin curve for each member of a model.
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
    >>> ax = ss.plot.precision_recall(ss.compare(views, y, ["linear"], repeats=1))
    """
    label, rankings = rankings_of(source, X, y, pos_label, members)
    with canvas(ax, 4, 4) as ax:
        curves = [precision_recall_curve(one.is_case, one.scores)[1::-1] for one in rankings]
        # As steps, the area under a curve is its average precision.
        entries = _draw(ax, rankings, curves, "average_precision", "steps-post")
        share = max((one.is_case for one in rankings), key=len).mean()
        entries.append((ax.axhline(share, **GUIDE), f"chance ({share:.2f})"))
        legend(ax, entries, "average precision")
        describe(ax, "recall", "precision", f"Positive class: {label}")
    return ax


def roc(
    source: Any,
    X: Any = None,
    y: Any = None,
    *,
    pos_label: Any = None,
    members: bool = False,
    horizon: float | None = None,
    ax: Axes | None = None,
) -> Axes:
    """Plot the ROC curve of one class against the rest, or of the event by a horizon.

    Parameters
    ----------
    source, X, y, pos_label, members
        As in `precision_recall`.
    horizon : float, optional
        For fitted survival models, the time by which the event has come. A result has its own.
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
    >>> ax = ss.plot.roc(ss.compare(views, y, ["linear"], repeats=1))
    """
    if horizon is not None or (isinstance(source, Predicted) and "event" in source.predictions):
        result = at_horizon(source, X, y, horizon)
        title, rankings = event_name(result), list(_rankings_at_horizon(result))
    else:
        label, rankings = rankings_of(source, X, y, pos_label, members)
        title = f"Positive class: {label}"
    with canvas(ax, 4, 4) as ax:
        curves = [
            roc_curve(one.is_case, one.scores, sample_weight=one.weights)[:2] for one in rankings
        ]
        entries = _draw(ax, rankings, curves, "auc", "default")
        entries.append((ax.plot([0, 1], [0, 1], **GUIDE)[0], "chance (0.50)"))
        legend(ax, entries, "AUC")
        describe(ax, "false positive rate", "true positive rate", title)
    return ax


def _rankings_at_horizon(result: Predicted) -> Iterator[_Ranking]:
    for name, (chances, is_case, weights) in events_by_model(
        result.levelled, result.outcome
    ).items():
        # A model that has no curves still ranks by its risks.
        risks = result.levelled["predicted"][result.levelled["model"] == name]
        yield _Ranking(name, is_case, np.where(np.isnan(chances), risks, chances), False, weights)


def _draw(
    ax: Axes, rankings: list[_Ranking], curves: list[Any], metric: str, steps: str
) -> list[tuple[Any, str]]:
    entries = []
    for number, (one, curve) in enumerate(zip(rankings, curves, strict=True)):
        width, layer = (0.9, 2) if one.is_member else (2, 3)
        (line,) = ax.plot(
            *curve, drawstyle=steps, linewidth=width, zorder=layer, **line_style(number)
        )
        value = Classes(np.arange(2), 0).score(
            metric, (~one.is_case).astype(int), one.scores[:, None], one.weights
        )
        entries.append((line, f"{one.name} ({value:.2f})"))
    ax.set(xlim=(-0.02, 1.02), ylim=(-0.02, 1.02))
    return entries


def rankings_of(
    source: Any, X: Any, y: Any, pos_label: Any, members: bool
) -> tuple[Any, list[_Ranking]]:
    found = list(_scores(source, X, y, members))
    if not found:
        raise InputError("There is nothing to plot: the dict of models or scores is empty.")
    observed = max((pair.observed for _, pair, _ in found), key=len)
    classes = np.unique(observed)
    if pos_label is None:
        pos_label = getattr(source, "pos_label", getattr(source, "pos_label_", None))
    # A column taken from `predict_proba` says by its name which class it is for.
    if pos_label is None and isinstance(source, pd.Series) and source.name in classes.tolist():
        pos_label = source.name
    outcome = getattr(source, "outcome_", None)  # A model of ours knows its classes' order.
    outcome = outcome if isinstance(outcome, Classes) else Classes(classes)
    label = outcome.labels[outcome.positive_class(outcome.encode(observed), pos_label)]
    rankings = []
    for name, pair, is_member in found:
        is_case = pair.observed == label
        if is_case.any() and not is_case.all():
            rankings.append(_Ranking(name, is_case, _column_for(label, pair, classes), is_member))
        elif not is_member:
            raise InputError(f"A curve needs samples of {label!r} and of another class ({name}).")
    return label, rankings


def _scores(source: Any, X: Any, y: Any, members: bool) -> Iterator[tuple[str, Paired, bool]]:
    if isinstance(source, Predicted):
        require_task(source, Classes)
        for name, rows in source.levelled.groupby("model", sort=False):
            outputs = pd.DataFrame({k: rows[f"proba_{k}"] for k in np.asarray(source.classes)})
            yield name, Paired(rows["observed"].to_numpy(object), outputs), False
        return
    alone = type(source).__name__ if hasattr(source, "fit") else "scores"
    named = source if isinstance(source, Mapping) else {alone: source}
    for name, one in named.items():
        yield name, paired(one, X, y, "predict_proba", classify=True), False
    for one in named.values():
        if members and hasattr(one, "predict_members"):
            observed, outputs = paired(one, X, y, "predict_members", classify=True)
            # By position, as the rounds of boosting share their view's name.
            for at in range(0, outputs.shape[1], len(one.classes_)):
                own = outputs.iloc[:, at : at + len(one.classes_)]
                has = own.notna().any(axis=1).to_numpy()
                yield own.columns[0][0], Paired(observed[has], own.droplevel(0, axis=1)[has]), True


def _column_for(label: Any, pair: Paired, classes: np.ndarray) -> np.ndarray:
    columns = pair.outputs.columns
    if len(columns) == 1 and (isinstance(columns, pd.RangeIndex) or columns[0] not in classes):
        at = 0
    elif not isinstance(columns, pd.RangeIndex):
        at = Classes(columns.to_numpy()).position(label, "The positive class")
    elif len(columns) == len(classes):
        at = Classes(classes).position(label, "pos_label")
    else:
        raise InputError(
            f"The scores have {len(columns)} unnamed columns, but y has the classes "
            f"{some(classes)}. Give a DataFrame with the classes as its columns."
        )
    scores = pair.outputs.iloc[:, at]
    if not pd.api.types.is_numeric_dtype(scores):
        raise InputError(f"A curve needs scores, as from predict_proba; got {some(scores, 3)}.")
    return scores.to_numpy(float)
