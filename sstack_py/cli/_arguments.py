"""The arguments that several commands share, and the kinds of value that they take."""

from __future__ import annotations

import argparse
import math
from argparse import ArgumentParser
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from .._paths import as_path
from ._destinations import plot_file, table_file
from ._reading_flags import READING_FLAGS, listed

TASK_NAMES = ("regression", "classification", "survival")
TRANSFORM_NAMES = ("relative", "clr", "log", "rank")


def _number(kind: type, wanted: str, fits: Callable[[Any], bool]) -> Callable[[str], Any]:
    def parse(text: str) -> Any:
        try:
            number = kind(text)
        except ValueError:
            number = math.nan
        if number != number or not fits(number):
            raise argparse.ArgumentTypeError(f"must be {wanted}; got {text!r}")
        return number

    return parse


def at_least(least: int) -> Callable[[str], Any]:
    return _number(int, f"a whole number of at least {least}", lambda number: number >= least)


def share(example: float) -> Callable[[str], Any]:
    return _number(float, f"a share such as {example}", lambda part: 0.001 <= part <= 0.999999)


def times(text: str) -> list[float]:
    time = _number(float, "times of 0 or more, such as 365,730", lambda t: 0 <= t < math.inf)
    return list(dict.fromkeys(map(time, text.split(","))))


def quantiles(text: str) -> list[float]:
    quantile = _number(float, "shares such as 0.5,0.9", lambda part: 0 < part < 1)
    return list(map(quantile, text.split(",")))


def _transform(text: str) -> tuple[str, str]:
    view, _, transform = text.rpartition("=")
    if not view or transform not in TRANSFORM_NAMES:
        wanted = f"VIEW={'|'.join(TRANSFORM_NAMES)}"
        raise argparse.ArgumentTypeError(f"must be {wanted}; got {text!r}")
    return view, transform


def add_outcome(parser: ArgumentParser, required: bool = True) -> None:
    add = parser.add_argument_group("the outcome").add_argument
    add("-y", "--outcome", type=as_path, required=required, metavar="FILE", help="ids and outcomes")
    add("--column", metavar="NAME[,NAME]", help="the outcome's column, or several of numbers")
    add("--time", metavar="COLUMN", help="for survival: the time to the event, or to censoring")
    add("--event", metavar="COLUMN", help="for survival: 1 for an event, 0 for censoring")
    add(
        "--event-value",
        metavar="VALUE",
        help="the value of --event that marks an event, if unclear",
    )
    add("--groups", metavar="COLUMN", help="patient ids, in the outcome's file or in a view")


def add_task(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--task",
        choices=TASK_NAMES,
        help="by default, words and codes such as 0, 1, 2 are classes",
    )


def add_jobs(parser: ArgumentParser) -> None:
    count = _number(int, "a whole number other than 0", bool)
    parser.add_argument(
        "-j", "--jobs", type=count, metavar="N", help="threads (default: all cores)"
    )


def add_seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=at_least(0), default=0, metavar="N", help="default: 0")


def add_training(parser: ArgumentParser) -> None:
    for add_arguments in (add_outcome, add_task, add_seed, add_jobs):
        add_arguments(parser)
    parser.add_argument(
        "--transform",
        type=_transform,
        action="append",
        default=[],
        metavar="VIEW=HOW",
        help=f"{', '.join(TRANSFORM_NAMES)}, within each sample; may be repeated",
    )


def add_saved_model(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=as_path, metavar="MODEL", help="a file from `sstack fit` or sstack_py.save")
    add(
        "--absent-features",
        choices=["zero", "missing"],
        help="what a feature that its view's file lacks becomes (default: an error)",
    )
    add_jobs(parser)


def add_folds(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--folds", type=at_least(2), default=5, metavar="N", help="default: 5")
    add("--repeats", type=at_least(1), default=3, metavar="N", help="default: 3")


def add_pos_label(parser: ArgumentParser) -> None:
    parser.add_argument("--pos-label", metavar="CLASS", help="the class of interest, such as case")


def add_by(parser: ArgumentParser) -> None:
    parser.add_argument("--by", metavar="COLUMN", help="also score within each level, such as site")


def add_adjust(parser: ArgumentParser) -> None:
    purpose = "covariates, such as age or batch, that a biomarker must add to"
    parser.add_argument("--adjust", type=listed, metavar="A,B", help=purpose)


def add_horizon(parser: ArgumentParser) -> None:
    time = _number(float, "a time above 0, such as 365", lambda t: 0 < t < math.inf)
    purpose = "for survival: also score at this time, in the unit of --time"
    parser.add_argument("--horizon", type=time, metavar="T", help=purpose)


def add_known(parser: ArgumentParser) -> None:
    purpose = "for a model of several outcomes: those that these samples already have"
    parser.add_argument("--known", type=as_path, metavar="FILE", help=purpose)


def add_metric(parser: ArgumentParser) -> None:
    parser.add_argument("--metric", help="the score that is compared, such as auc")


def add_results(
    parser: ArgumentParser, plots: Sequence[str], output: str, **others: str
) -> Callable[..., Any]:
    """Add the files that a command may write, and return the function that adds more of them."""
    add = parser.add_argument_group(
        "files to write", "Tables end in .csv, .tsv or .rds, and plots in .png, .pdf or .svg."
    ).add_argument
    add("-o", "--output", type=table_file, metavar="FILE", help=output)
    for name, purpose in others.items():
        add(f"--{name.replace('_', '-')}", type=table_file, metavar="FILE", help=purpose)
    choices = f"{plots[0]} (the default), {', '.join(plots[1:])}; may be repeated"
    add(
        "--plot",
        type=partial(plot_file, plots),
        action="append",
        default=[],
        metavar="[PLOT=]FILE" if plots[1:] else "FILE",
        help=choices if plots[1:] else f"the plot of the {plots[0]}",
    )
    return add


def add_views(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("views", nargs="+", metavar="VIEW", help="NAME=PATH, a file, or a folder of files")
    add(
        "--unchecked",
        action="store_true",
        help="accept what looks like a mistake: another scale, or the outcome among the features",
    )
    group = parser.add_argument_group(
        "reading ambiguous files",
        "VALUE applies to every view, VIEW=VALUE to one, and outcome=VALUE to the outcome's file.\n"
        "A plain VALUE from --missing on applies to that file too. Each may be repeated.",
    )
    for name, flag in READING_FLAGS.items():
        group.add_argument(
            f"--{name.replace('_', '-')}",
            type=flag.scoped,
            action="append",
            default=[],
            metavar=flag.metavar,
            help=flag.help,
        )
