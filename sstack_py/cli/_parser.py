"""The arguments and their help."""

from __future__ import annotations

import argparse
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, NoReturn

from .._errors import InputError
from .._paths import as_path
from .._version import __version__
from ._arguments import (
    add_adjust,
    add_by,
    add_folds,
    add_horizon,
    add_known,
    add_metric,
    add_outcome,
    add_pos_label,
    add_results,
    add_saved_model,
    add_seed,
    add_task,
    add_training,
    add_views,
    at_least,
    quantiles,
    share,
    times,
)
from ._destinations import model_file, page_file, sheet_file, table_file
from ._reading_flags import listed

METHOD_NAMES = (
    "AutoStack",
    "forest",
    "horizontal",
    "vertical",
    "L",
    "irboost",
    "boost",
    "multiview",
)
RIVAL_NAMES = ("knn + forest", "linear", "best view", "Cox", "Kaplan-Meier", "mean")
# Plots of predictions beside outcomes, by their names in `sstack_py.plot`.
_SCORE_PLOTS = (
    "roc",
    "precision_recall",
    "confusion",
    "predicted",
    "decision_curve",
    "risk_groups",
)
_TABLE_OR_OUTPUT = "the table (default: standard output)"
_SCORE_TABLES = {
    "by_level": "the scores within each level of --by",
    "by_outcome": "for several outcomes: the scores of each",
    "tests": "the differences between models, with p-values",
    "net_benefit": "the decision curves, for a positive class or at --horizon",
    "risk_groups": "for survival: each risk group's events and hazard ratio",
}


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See `{self.prog} --help`.")


def _inspect(parser: ArgumentParser) -> None:
    add_outcome(parser, required=False)
    add_task(parser)


def _fit(parser: ArgumentParser) -> None:
    add_training(parser)
    add = parser.add_argument
    add("-o", "--output", type=model_file, required=True, metavar="FILE", help="the model to write")
    add(
        "--model",
        default="AutoStack",
        help=f"{', '.join(METHOD_NAMES)}, or an estimator's name in Python (default: AutoStack)",
    )
    add(
        "--set",
        action="append",
        default=[],
        metavar="NAME=VALUE",
        help="a parameter of the model, such as n_estimators=100; may be repeated",
    )
    add(
        "--risk-quantiles",
        type=quantiles,
        metavar="Q,Q",
        help="where risk groups are cut, for survival or two classes (default: thirds)",
    )
    add(
        "--training-data",
        action="store_true",
        help="also save the training samples' ids, outcomes and held-out predictions",
    )


def _predict(parser: ArgumentParser) -> None:
    add_saved_model(parser)
    add = parser.add_argument
    add("--probabilities", action="store_true", help="add each class's probability")
    bounds = "add lower and upper bounds (AutoStack regression)"
    add("--interval", type=share(0.9), metavar="COVERAGE", help=bounds)
    add("--times", type=times, metavar="T,T", help="add the chance of no event by each time")
    add_known(parser)
    ranking = "for several outcomes: each sample's, ranked against the training samples'"
    add_results(parser, ("outcomes",), _TABLE_OR_OUTPUT, ranking=ranking)


def _outcomes(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("model", type=as_path, metavar="MODEL", help="a model that was fitted on several outcomes")
    chosen = "instead, list the K outcomes that, once measured, say most about the rest"
    add("--to-measure", type=at_least(1), metavar="K", help=chosen)
    add("-o", "--output", type=table_file, metavar="FILE", help=_TABLE_OR_OUTPUT)


def _compare(parser: ArgumentParser) -> None:
    for add_arguments in (add_training, add_folds, add_pos_label, add_by, add_horizon):
        add_arguments(parser)
    parser.add_argument(
        "--models",
        type=listed,
        metavar="A,B",
        help=f"any of {', '.join(METHOD_NAMES + RIVAL_NAMES)}, or views such as clinic+lab "
        "for AutoStack on those alone (default: AutoStack, forest and the baselines)",
    )
    parser.add_argument(
        "--test",
        choices=["corrected", "wilcoxon"],
        default="corrected",
        help="the corrected t-test (default), or the irBoost.SH paper's Wilcoxon test",
    )
    add_results(
        parser,
        ("comparison", "calibration", *_SCORE_PLOTS),
        "every score",
        **_SCORE_TABLES,
        gain="what the other views add to a baseline's",
        predictions="the out-of-fold predictions",
    )


def _validate(parser: ArgumentParser) -> None:
    for add_arguments in (
        add_saved_model,
        add_outcome,
        add_seed,
        add_pos_label,
        add_by,
        add_horizon,
    ):
        add_arguments(parser)
    add_known(parser)
    add_results(
        parser,
        ("calibration", "comparison", *_SCORE_PLOTS),
        "every score",
        by_pattern="the scores for each pattern of views",
        **_SCORE_TABLES,
        predictions="the predictions beside the outcomes",
    )


def _importance(parser: ArgumentParser) -> None:
    for add_arguments in (add_saved_model, add_outcome, add_seed, add_pos_label, add_metric):
        add_arguments(parser)
    shuffles = "the number of shuffles (default: 10)"
    parser.add_argument("--repeats", type=at_least(1), default=10, metavar="N", help=shuffles)
    add_results(parser, ("importance",), "each feature's importance", by_view="each view's")


def _explain(parser: ArgumentParser) -> None:
    add_saved_model(parser)
    add_pos_label(parser)
    parser.add_argument("--sample", metavar="ID", help="the sample to plot (default: all)")
    which = "for a model of several outcomes: the one to explain"
    parser.add_argument("--column", "--outcome", dest="explained", metavar="NAME", help=which)
    add_results(
        parser,
        ("explanation",),
        "each sample's prediction, baseline and views' contributions",
        features="each feature's contribution",
    )


def _biomarkers(parser: ArgumentParser) -> None:
    for add_arguments in (add_training, add_pos_label, add_adjust):
        add_arguments(parser)
    add = parser.add_argument
    add("--by", metavar="COLUMN", help="adjust for it, such as site, and give each level's effect")
    rate = "the false discovery rate (default: 0.1)"
    add("--fdr", type=share(0.1), default=0.1, metavar="RATE", help=rate)
    add("--panel-size", type=at_least(0), default=10, metavar="N", help="default: 10")
    add("--times", type=times, metavar="T,T", help="for survival: the times in the panel's formula")
    add = add_results(
        parser,
        ("biomarkers", "volcano"),
        "every feature's effect, interval and q-value, best first",
        by_level="the effects within each level of --by",
        panel="the features of a small panel",
        panel_scores="the panel's held-out scores, beside the covariates'",
    )
    add("--panel-model", type=model_file, metavar="FILE", help="the panel, as a saved model")
    add("--spreadsheet", type=sheet_file, metavar="FILE", help="its formula, as a .csv to fill in")


def _view_value(parser: ArgumentParser) -> None:
    for add_arguments in (add_training, add_folds, add_pos_label, add_metric):
        add_arguments(parser)
    plots = ("view_value", "learning_curves")
    add_results(parser, plots, "each view's value", curves="the learning curves")


def _report(parser: ArgumentParser) -> None:
    for add_arguments in (add_training, add_folds, add_pos_label, add_by, add_adjust, add_horizon):
        add_arguments(parser)
    add = parser.add_argument
    add("-o", "--output", type=page_file, required=True, metavar="FILE", help="the .html to write")
    add("--baseline", type=listed, metavar="A,B", help="the views to beat, such as the clinical")
    add("--title", help="the page's heading")
    add("--learning-curves", action="store_true", help="add learning curves, which takes longer")
    add("--list-samples", action="store_true", help="list the samples, which by default none is")


_VIEWS = "VIEW [VIEW ...]"


class _Command(NamedTuple):
    purpose: str
    add_arguments: Callable[[ArgumentParser], None]
    examples: Sequence[str]
    inputs: str = _VIEWS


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
            "drugs.sstack biopsy/ --known ten_drugs.csv",
        ],
        inputs=f"MODEL {_VIEWS}",
    ),
    "outcomes": _Command(
        "say which of a model's several outcomes can be predicted, or which to measure",
        _outcomes,
        ["drugs.sstack -o predictable.csv", "drugs.sstack --to-measure 10"],
        inputs="MODEL",
    ),
    "compare": _Command(
        "cross-validate models on the same folds",
        _compare,
        [
            f"{_STUDY} --models AutoStack,forest -o scores.csv",
            f"{_STUDY} --models AutoStack,clinic+lab --horizon 5 --plot decision_curve=benefit.png",
        ],
    ),
    "validate": _Command(
        "score a saved model, or several against each other, on a new cohort",
        _validate,
        [
            "model.sstack new_study/ --outcome new_study/target.csv --by site",
            "panel.sstack clinic.sstack new_study/ --outcome new_study/target.csv --horizon 5",
        ],
        inputs=f"MODEL [MODEL ...] {_VIEWS}",
    ),
    "importance": _Command(
        "measure how much a saved model relies on each view and feature",
        _importance,
        ["model.sstack new_study/ --outcome new_study/target.csv --plot importance.png"],
        inputs=f"MODEL {_VIEWS}",
    ),
    "explain": _Command(
        "say why each sample got its prediction",
        _explain,
        ["model.sstack new_study/ --sample S01 --plot why.png"],
        inputs=f"MODEL {_VIEWS}",
    ),
    "biomarkers": _Command(
        "find the features that go with the outcome, and a small panel of them",
        _biomarkers,
        [f"{_STUDY} --adjust age,batch -o biomarkers.csv --panel-model panel.sstack"],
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
    parser.set_defaults(horizon=None, known=None, jobs=None, unchecked=False)
    parser.set_defaults(panel_model=None, spreadsheet=None)
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in _COMMANDS.items():
        own = commands.add_parser(
            name,
            help=command.purpose,
            description=f"{command.purpose[0].upper()}{command.purpose[1:]}.",
            usage=f"sstack {name} {command.inputs} [options]",
            **_help_with_examples(name),
        )
        command.add_arguments(own)
        if _VIEWS in command.inputs:
            add_views(own)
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
        raise InputError("--by-level writes a table for the levels of --by; add that.")
    if (arguments.panel_model or arguments.spreadsheet) and not arguments.panel_size:
        raise InputError("--panel-size 0 leaves no panel to write; give it 1 or more.")
