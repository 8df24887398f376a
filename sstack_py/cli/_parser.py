"""The arguments and their help."""

from __future__ import annotations

import argparse
import math
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from .._errors import InputError
from .._paths import as_path
from .._version import __version__
from ._destinations import model_file, page_file, plot_file, table_file
from ._reading_flags import READING_FLAGS, listed

MODEL_NAMES = ("auto", "forest", "horizontal", "vertical", "L", "irboost", "boost", "multiview")
BASELINE_NAMES = ("knn-forest", "linear", "best-view", "cox", "kaplan-meier")
TRANSFORM_NAMES = ("relative", "clr", "log", "rank")


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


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


def _at_least(least: int) -> Callable[[str], Any]:
    return _number(int, f"a whole number of at least {least}", lambda number: number >= least)


def _share(example: float) -> Callable[[str], Any]:
    return _number(float, f"a share such as {example}", lambda share: 0.001 <= share <= 0.999999)


def _times(text: str) -> list[float]:
    time = _number(float, "times of 0 or more, such as 365,730", lambda t: 0 <= t < math.inf)
    return list(dict.fromkeys(map(time, text.split(","))))


def _transform(text: str) -> tuple[str, str]:
    view, _, transform = text.rpartition("=")
    if not view or transform not in TRANSFORM_NAMES:
        wanted = f"VIEW={'|'.join(TRANSFORM_NAMES)}"
        raise argparse.ArgumentTypeError(f"must be {wanted}; got {text!r}")
    return view, transform


# Arguments that several commands share


def _outcome(parser: ArgumentParser, required: bool = True) -> None:
    add = parser.add_argument_group("the outcome").add_argument
    add("-y", "--outcome", type=as_path, required=required, metavar="FILE", help="ids and outcomes")
    add("--column", help="the outcome's column, if its file has several")
    add("--time", metavar="COLUMN", help="for survival: the time to the event, or to censoring")
    add("--event", metavar="COLUMN", help="for survival: 1 for an event, 0 for censoring")
    add(
        "--event-value",
        metavar="VALUE",
        help="the value of --event that marks an event, if unclear",
    )
    add("--groups", metavar="COLUMN", help="patient ids, in the outcome's file or in a view")


def _task(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--task",
        choices=["regression", "classification", "survival"],
        help="by default, words and codes such as 0, 1, 2 are classes",
    )


def _jobs(parser: ArgumentParser) -> None:
    count = _number(int, "a whole number other than 0", bool)
    parser.add_argument(
        "-j", "--jobs", type=count, metavar="N", help="threads (default: all cores)"
    )


def _seed(parser: ArgumentParser) -> None:
    parser.add_argument("--seed", type=_at_least(0), default=0, metavar="N", help="default: 0")


def _training(parser: ArgumentParser) -> None:
    for add_arguments in (_outcome, _task, _seed, _jobs):
        add_arguments(parser)
    parser.add_argument(
        "--transform",
        type=_transform,
        action="append",
        default=[],
        metavar="VIEW=HOW",
        help=f"{', '.join(TRANSFORM_NAMES)}, within each sample; may be repeated",
    )


def _saved_model(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=as_path, metavar="MODEL", help="a file from `sstack fit` or sstack_py.save")
    add(
        "--absent-features",
        choices=["zero", "missing"],
        help="what a feature that its view's file lacks becomes (default: an error)",
    )
    _jobs(parser)


def _folds(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("--folds", type=_at_least(2), default=5, metavar="N", help="default: 5")
    add("--repeats", type=_at_least(1), default=3, metavar="N", help="default: 3")


def _pos_label(parser: ArgumentParser) -> None:
    parser.add_argument("--pos-label", metavar="CLASS", help="the class of interest, such as case")


def _by(parser: ArgumentParser) -> None:
    parser.add_argument("--by", metavar="COLUMN", help="also score within each level, such as site")


def _adjust(parser: ArgumentParser) -> None:
    purpose = "covariates, such as age or batch, that a biomarker must add to"
    parser.add_argument("--adjust", type=listed, metavar="A,B", help=purpose)


def _results(parser: ArgumentParser, plot: str, output: str, **others: str) -> None:
    """Add the files that a command may write: its plot, its main table and further ones."""
    add = parser.add_argument_group(
        "files to write", "Tables end in .csv, .tsv or .rds, and the plot in .png, .pdf or .svg."
    ).add_argument
    add("-o", "--output", type=table_file, metavar="FILE", help=output)
    for name, purpose in others.items():
        add(f"--{name.replace('_', '-')}", type=table_file, metavar="FILE", help=purpose)
    add("--plot", type=plot_file, metavar="FILE", help=plot)


def _views(parser: ArgumentParser) -> None:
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


# The commands


def _inspect(parser: ArgumentParser) -> None:
    _outcome(parser, required=False)
    _task(parser)


def _fit(parser: ArgumentParser) -> None:
    _training(parser)
    add = parser.add_argument
    add("-o", "--output", type=model_file, required=True, metavar="FILE", help="the model to write")
    add(
        "--model",
        choices=MODEL_NAMES,
        default="auto",
        metavar="MODEL",
        help=f"{', '.join(MODEL_NAMES)} (default: auto, which is AutoStack)",
    )
    add(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of the model, such as n_estimators=100; may be repeated",
    )
    add(
        "--training-data",
        action="store_true",
        help="also save the training samples' ids, outcomes and held-out predictions",
    )


def _predict(parser: ArgumentParser) -> None:
    _saved_model(parser)
    add = parser.add_argument
    where = ".csv, .tsv or .rds (default: standard output)"
    add("-o", "--output", type=table_file, metavar="FILE", help=where)
    add("--probabilities", action="store_true", help="add each class's probability")
    bounds = "add lower and upper bounds (AutoStack regression)"
    add("--interval", type=_share(0.9), metavar="COVERAGE", help=bounds)
    add("--times", type=_times, metavar="T,T", help="add the chance of no event by each time")


def _compare(parser: ArgumentParser) -> None:
    for add_arguments in (_training, _folds, _pos_label, _by):
        add_arguments(parser)
    parser.add_argument(
        "--models",
        type=listed,
        metavar="A,B",
        help=f"any of {', '.join(MODEL_NAMES + BASELINE_NAMES)}, or a view's name for AutoStack "
        "on that view alone (default: auto, forest and the baselines)",
    )
    parser.add_argument(
        "--test",
        choices=["corrected", "wilcoxon"],
        default="corrected",
        help="the corrected t-test (default), or the irBoost.SH paper's Wilcoxon test",
    )
    _results(
        parser,
        "the models' scores",
        "every score",
        by_level="the scores within each level of --by",
        tests="the differences between models, with p-values",
        predictions="the out-of-fold predictions",
    )


def _validate(parser: ArgumentParser) -> None:
    for add_arguments in (_saved_model, _outcome, _seed, _pos_label, _by):
        add_arguments(parser)
    _results(
        parser,
        "the calibration",
        "every score",
        by_pattern="the scores for each pattern of views",
        by_level="the scores within each level of --by",
        predictions="the predictions beside the outcomes",
    )


def _explain(parser: ArgumentParser) -> None:
    _saved_model(parser)
    _pos_label(parser)
    parser.add_argument("--sample", metavar="ID", help="the sample to plot (default: all)")
    _results(
        parser,
        "the largest contributions",
        "each sample's prediction, baseline and views' contributions",
        features="each feature's contribution",
    )


def _biomarkers(parser: ArgumentParser) -> None:
    for add_arguments in (_training, _pos_label, _adjust):
        add_arguments(parser)
    add = parser.add_argument
    rate = "the false discovery rate (default: 0.1)"
    add("--fdr", type=_share(0.1), default=0.1, metavar="RATE", help=rate)
    add("--panel-size", type=_at_least(0), default=10, metavar="N", help="default: 10")
    _results(parser, "the top features", "every feature, best first", panel="a small panel")


def _view_value(parser: ArgumentParser) -> None:
    for add_arguments in (_training, _folds, _pos_label):
        add_arguments(parser)
    parser.add_argument("--metric", help="the score that is compared, such as auc")
    _results(parser, "each view's gain", "each view's value", curves="the learning curves")


def _report(parser: ArgumentParser) -> None:
    for add_arguments in (_training, _folds, _pos_label, _by, _adjust):
        add_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", type=page_file, required=True, metavar="FILE", help="the .html to write")
    add("--title", help="the page's heading")
    add("--list-samples", action="store_true", help="list the samples, which by default none is")


class _Command(NamedTuple):
    purpose: str
    add_arguments: Callable[[ArgumentParser], None]
    examples: Sequence[str]
    takes_model: bool = False


_STUDY = "study/ --outcome study/target.csv"
_COMMANDS = {
    "inspect": _Command(
        "show the views, their overlap and unmatched ids, or describe a saved model",
        _inspect,
        [_STUDY, "model.sstack"],
    ),
    "fit": _Command(
        "fit a model and save it",
        _fit,
        [
            f"{_STUDY} -o model.sstack",
            "rna=counts.tsv clinic.csv --outcome clinic.csv --column response -o model.sstack",
            "study/ --outcome follow_up.csv --time months --event died -o model.sstack",
        ],
    ),
    "predict": _Command(
        "predict new samples with a saved model",
        _predict,
        [
            "model.sstack new_study/ -o predictions.csv",
            "model.sstack rna=new_counts.tsv --interval 0.9",
        ],
        takes_model=True,
    ),
    "compare": _Command(
        "cross-validate models on the same folds",
        _compare,
        [f"{_STUDY} --models auto,forest -o scores.csv"],
    ),
    "validate": _Command(
        "score a saved model on a new cohort",
        _validate,
        ["model.sstack new_study/ --outcome new_study/target.csv --by site"],
        takes_model=True,
    ),
    "explain": _Command(
        "say why each sample got its prediction",
        _explain,
        ["model.sstack new_study/ --sample S01 --plot why.png"],
        takes_model=True,
    ),
    "biomarkers": _Command(
        "find the features that matter, with few false discoveries",
        _biomarkers,
        [f"{_STUDY} --adjust age,batch -o biomarkers.csv"],
    ),
    "view-value": _Command(
        "estimate what each view, and more samples of it, would buy",
        _view_value,
        [f"{_STUDY} --plot value.png"],
    ),
    "report": _Command(
        "write the whole study as one HTML file", _report, [f"{_STUDY} -o report.html"]
    ),
}


def _help_with_examples(*names: str) -> dict[str, Any]:
    lines = [f"  sstack {name} {rest}" for name in names for rest in _COMMANDS[name].examples]
    return {
        "epilog": "\n".join(["examples:", *lines]),
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,
    }


def parse_arguments(argv: Sequence[str] | None) -> Namespace:
    """Return the arguments. One that the command does not take is None."""
    about = "Predict an outcome when whole blocks of features (views) are missing."
    parser = _Parser("sstack", description=about, **_help_with_examples(*_COMMANDS))
    parser.add_argument("--version", action="version", version=f"sstack {__version__}")
    parser.set_defaults(outcome=None, groups=None, by=None, adjust=None, by_level=None, task=None)
    parser.set_defaults(column=None, time=None, event=None, event_value=None, pos_label=None)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in _COMMANDS.items():
        own = commands.add_parser(
            name,
            help=command.purpose,
            description=f"{command.purpose[0].upper()}{command.purpose[1:]}.",
            usage=f"sstack {name} {'MODEL ' * command.takes_model}VIEW [VIEW ...] [options]",
            **_help_with_examples(name),
        )
        command.add_arguments(own)
        _views(own)
    arguments = parser.parse_args(argv)
    _refuse_contradictions(arguments)
    return arguments


def _refuse_contradictions(arguments: Namespace) -> None:
    time, event = arguments.time, arguments.event
    if (time is None) != (event is None) or (time is not None and time == event):
        raise InputError("Survival needs both --time and --event, as two columns.")
    if time is not None and (arguments.column or arguments.task not in (None, "survival")):
        raise InputError("--time and --event give a survival outcome; drop --column and --task.")
    if arguments.outcome is None and (arguments.column or time) is not None:
        flag = "--column" if time is None else "--time"
        raise InputError(f"{flag} names a column of the file that --outcome gives; add that.")
    if arguments.by_level and arguments.by is None:
        raise InputError("--by-level writes the scores within the levels of --by; add that.")
