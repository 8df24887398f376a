"""What the plots share: the figure's size, colours, and showing users' names as plain text."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from .._errors import InputError
from .._extras import import_extra
from ..evaluation import Predicted
from ..explanation import Importance, ViewValue
from ..outcomes import HORIZON_METRICS, METRICS

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Okabe and Ito's colour-blind-safe palette, with grey for its yellow, which is faint on white.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#E69F00", "#CC79A7", "#56B4E9", "#000000", "#888888")
BLUE, RED, GREY = COLOURS[0], COLOURS[1], COLOURS[-1]
GUIDE: dict[str, Any] = {"color": GREY, "linewidth": 0.8, "linestyle": "--", "zorder": 1}
_DASHES = ("-", "--", ":", "-.", (0, (6, 1, 1, 1, 1, 1)))
_LETTERS_PER_LINE, _MOST_LETTERS, _LINES_PER_LEGEND_COLUMN = 50, 130, 26


@contextmanager
def canvas(ax: Axes | None, width: float, height: float) -> Iterator[Axes]:
    """Yield `ax`, or new axes of this many inches whose figure then grows to hold the labels."""
    if ax is not None:
        yield ax
        return
    pyplot = import_extra("matplotlib.pyplot", "plot")
    figure, new = pyplot.subplots(figsize=(width, height), layout="none")
    figure.subplots_adjust(0, 0, 1, 1)
    new.spines[["top", "right"]].set_visible(False)
    yield new
    needed = figure.get_tightbbox().padded(0.2)
    figure.set_size_inches(needed.size)
    figure.subplots_adjust(
        -needed.x0 / needed.width,
        -needed.y0 / needed.height,
        (width - needed.x0) / needed.width,
        (height - needed.y0) / needed.height,
    )


def expect(value: Any, kind: Any, wanted: str) -> None:
    if not isinstance(value, kind):
        raise InputError(f"This plot takes {wanted}; got {type(value).__name__}.")


def wrapped(name: Any) -> str:
    text = str(name)
    if len(text) > _MOST_LETTERS:
        # Lineages, and the names of steps, differ at their ends.
        text = f"{text[: _MOST_LETTERS // 3]} … {text[-_MOST_LETTERS // 2 :]}"
    return textwrap.fill(text, _LETTERS_PER_LINE)


def rows_height(names: Collection[Any], least: float = 0.24) -> float:
    """Return the inches that a row for each name needs."""
    n_lines = max(wrapped(name).count("\n") + 1 for name in names)
    return max(1.2, len(names) * max(least, 0.17 * n_lines + 0.06))


def name_rows(ax: Axes, names: Collection[Any]) -> None:
    """Put the names at y = 0, 1, ..., from the top down."""
    ax.set_yticks(range(len(names)), [wrapped(name) for name in names], parse_math=False)
    ax.set_ylim(len(names) - 0.5, -0.5)


def describe(ax: Axes, x: str, y: str, title: str = "") -> None:
    ax.set_xlabel(textwrap.fill(x, 60), parse_math=False)
    ax.set_ylabel(textwrap.fill(y, 60), parse_math=False)
    ax.set_title(textwrap.fill(title, 60), loc="left", fontsize="medium", parse_math=False)


def legend(ax: Axes, entries: Sequence[tuple[Any, str]], title: str | None = None) -> None:
    """List (artist, name) pairs beside the axes, where they can hide no data."""
    artists, names = [artist for artist, _ in entries], [wrapped(name) for _, name in entries]
    n_lines = sum(name.count("\n") + 1 for name in names)
    # The names go in afterwards, as matplotlib may drop those that start with an underscore.
    box = ax.legend(
        artists,
        [""] * len(names),
        title=title,
        loc="upper left",
        bbox_to_anchor=(1.01, 1),
        borderaxespad=0,
        frameon=False,
        alignment="left",
        fontsize="small",
        ncols=math.ceil(n_lines / _LINES_PER_LEGEND_COLUMN),
    )
    for text, name in zip(box.get_texts(), names, strict=True):
        text.set(text=name, parse_math=False)


def line_style(number: int) -> dict[str, Any]:
    turn, colour = divmod(number, len(COLOURS))
    return {"color": COLOURS[colour], "linestyle": _DASHES[turn % len(_DASHES)]}


def metric_name(metric: str, result: Predicted | Importance | ViewValue | None = None) -> str:
    """Spell out a metric and, given the result that holds it, the classes that it is for."""
    metrics = result.outcome.metrics if isinstance(result, Predicted) else METRICS
    name = metrics[metric].title if metric in metrics else metric
    if isinstance(result, Predicted) and result.horizon is not None and metric in HORIZON_METRICS:
        return f"{name} at time {result.horizon:g}"
    if result is None or not metrics[metric].of_one_class:
        return name
    if result.pos_label is not None:
        return f"{name} for {result.pos_label}"
    return f"{name} over all classes"
