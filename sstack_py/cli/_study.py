"""The views, the outcome and the columns beside it, as read for fitting."""

from __future__ import annotations

import warnings
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import pandas as pd

from .._errors import InputError, some
from ..data import as_text
from ..files import NoSampleFound, Samples, SetAside, as_view, expected_samples, has_obs
from ..outcomes import (
    Classes,
    Numbers,
    Outcome,
    Survival,
    choose_kind,
)
from ._messages import about, say
from ._outcome_file import outcome_columns, read_outcome_file
from ._tables import FileTable, Reader, list_files

_R_FILES = (".rds", ".rda", ".rdata")  # Their categories are factors, whose order was chosen.


@dataclass(eq=False)
class Study:
    """What the files hold, filled in as they are read."""

    arguments: Namespace
    views: dict[str, pd.DataFrame] = field(default_factory=dict)
    y: Any = None  # a Series, or a table: the time and the event, or several numbers
    known: pd.DataFrame | None = None  # the outcomes that new samples already have
    outcome_table: pd.DataFrame = field(default_factory=pd.DataFrame)
    outcome_source: FileTable | None = None
    found: list[pd.Series] = field(default_factory=list)  # of the columns that flags name
    layers: dict[str, str] = field(default_factory=dict)  # of the views that --layer applied to

    @property
    def outcome_names(self) -> list[str]:
        return [] if self.y is None else list(pd.DataFrame(self.y).columns)

    @property
    def flagged_names(self) -> list[str]:
        """The columns that --groups and --by name."""
        return [name for name in (self.arguments.groups, self.arguments.by) if name is not None]

    @property
    def has_several_outcomes(self) -> bool:
        return bool(self.y.ndim == 2 and not self.y.attrs.get("is_in_order"))

    @property
    def has_one_risk(self) -> bool:
        """Whether the outcome is survival, or has two values."""
        return not self.has_several_outcomes and (self.y.ndim == 2 or self.y.nunique() == 2)

    @property
    def samples(self) -> Samples | None:
        has_ids = self.y is not None and not isinstance(self.y.index, pd.RangeIndex)
        return expected_samples(self.y.index) if has_ids else None

    @property
    def groups(self) -> pd.Series | None:
        return self._joined("--groups", self.arguments.groups)

    @property
    def by(self) -> pd.Series | None:
        return self._joined("--by", self.arguments.by)

    def read_outcome(self, reader: Reader, of_model: Sequence[str] = ()) -> None:
        """`of_model` are the outcomes of a saved model that has several."""
        if (path := self.arguments.outcome) is not None:
            wanted = self.arguments.column or self.arguments.time
            self.outcome_source, self.outcome_table = read_outcome_file(reader, path, wanted)
            self.y = outcome_columns(
                self.outcome_table, self.arguments, self.flagged_names, of_model
            )
            self.y.attrs["is_from_r"] = self.arguments.outcome.suffix.lower() in _R_FILES
            self.note_flagged_columns(self.outcome_table)

    def note_flagged_columns(self, table: pd.DataFrame) -> None:
        self.found += [table[name] for name in self.flagged_names if name in table]

    def holds_outcome(self, table: FileTable) -> bool:
        own = self.outcome_source
        return bool(own and own.table == table.table and own.file.path.samefile(table.file.path))

    def add_view(self, table: FileTable, view: pd.DataFrame) -> None:
        if table.name in self.views:
            raise InputError(
                f"{table.file.path} gives a second view named {table.name!r}. Name each file, as "
                "in NAME=PATH, and choose among a file's tables with --table NAME=TABLE."
            )
        if aside := view.attrs["set_aside"]:
            say(f"Not used from {table.name!r}: {some(aside, 10)}.")
        self.views[table.name] = view
        if table.options.layer is not None and has_obs(table.file.path):
            self.layers[table.name] = table.options.layer

    def _joined(self, flag: str, name: str | None) -> pd.Series | None:
        if name is None:
            return None
        if not (columns := [column for column in self.found if column.name == name]):
            raise InputError(f"{flag} {name} is no column of the outcome's file or of a view.")
        labels = pd.concat([column.dropna().astype(object).map(as_text) for column in columns])
        by_sample = labels.groupby(level=0, sort=False)
        if (differ := by_sample.nunique() > 1).any():
            raise InputError(
                f"The files disagree on the {name!r} of {some(differ.index[differ])}. Give each "
                "sample one value."
            )
        return by_sample.first()

    def choose_kind(self) -> type[Outcome]:
        """Return the kind of outcome, and say why."""
        if self.has_several_outcomes:
            say(f"Regression of {self.y.shape[1]} outcomes, {some(self.y, 3)}. --column chooses.")
            return Numbers
        task = self.arguments.task or ("survival" if self.arguments.time else None)
        kind = choose_kind(self.y, task)
        say(f"{kind.task.capitalize()}: {_DESCRIPTIONS[kind](self.y, is_guess=task is None)}")
        return kind

    def settings(self) -> dict[str, Any]:
        """Return the keyword arguments that every analysis takes."""
        arguments, kind = self.arguments, self.choose_kind()
        if arguments.pos_label is not None and not any(
            metric.of_one_class for metric in kind.metrics.values()
        ):
            raise InputError(f"--pos-label is for classes, not for {kind.noun}; leave it out.")
        return {
            "groups": self.groups,
            "task": kind.task,
            "pos_label": arguments.pos_label,
            "transform": dict(arguments.transform) or None,
            "random_state": arguments.seed,
            "n_jobs": arguments.jobs,
        }


def _or_else(y: pd.Series, task: str, is_guess: bool) -> str:
    could_be_either = y.dtype.kind in "iuf" and (y.dropna() % 1 == 0).all()
    return f" Pass --task {task} if that is wrong." if is_guess and could_be_either else ""


_DESCRIPTIONS: dict[type[Outcome], Any] = {
    Numbers: lambda y, is_guess: (
        f"{y.name!r} has {y.nunique()} values.{_or_else(y, 'classification', is_guess)}"
    ),
    Classes: lambda y, is_guess: (
        f"{y.name!r} has the classes {some(sorted(map(as_text, y.dropna().unique())))}."
        + _or_else(y, "regression", is_guess)
    ),
    Survival: lambda y, is_guess: f"the time is {y.columns[0]!r} and the event {y.columns[1]!r}.",
}


def load_study(arguments: Namespace) -> Study:
    files, reader, study = list_files(arguments), Reader(arguments), Study(arguments)
    study.read_outcome(reader)
    outcomes = {name.strip().casefold() for name in study.outcome_names}
    for table in (table for file in files for table in reader.tables(file)):
        if study.holds_outcome(table):
            if table.is_optional:
                say(
                    f"{table.name!r} holds the outcome, so it is no view. To use its other "
                    "columns, give it as NAME=PATH."
                )
                continue
            say(f"warning: the columns beside the outcome are features of {table.name!r}.")
        if (view := _view(table, study.samples, study.flagged_names)) is None:
            continue
        study.note_flagged_columns(view)
        withheld = [
            name
            for name in view
            if name in study.flagged_names or name.strip().casefold() in outcomes
        ]
        view.attrs["set_aside"] += tuple(withheld)
        if len(withheld) < view.shape[1]:
            study.add_view(table, view.drop(columns=withheld))
        else:
            say(f"{table.name!r} holds only {some(withheld)}, so it is no view.")
    reader.refuse_unused_flags()
    if not study.views:
        raise InputError("No view is left: give files of features for the outcome's samples.")
    return study


def _view(table: FileTable, samples: Samples | None, wanted: list[str]) -> pd.DataFrame | None:
    """Read a view, and keep the `wanted` columns even if they would be set aside."""
    try:
        with about(table.name), warnings.catch_warnings():
            warnings.simplefilter("ignore", SetAside)  # `add_view` reports it.
            stored = table.load()
            view = as_view(stored, samples, table.options)
            aside = [name for name in view.attrs["set_aside"] if name in stored.names]
            if set(wanted) & set(aside):
                others = [name for name in aside if name not in wanted]
                view = as_view(stored, samples, replace(table.options, annotations=others))
    except NoSampleFound as reason:
        if not table.is_optional:
            raise
        say(f"warning: {table.name!r} is left out of the views. {reason}")
        return None
    return view
