"""Dividing the samples for cross-validation, and what a model says in one fold."""

from __future__ import annotations

import numbers
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.model_selection import PredefinedSplit, check_cv

from .._errors import InputError, Option, Phrase, whole_number
from .._tasks import draw_seed
from ..data import Table, find_patterns
from ..learners import Training, deal_folds
from ..outcomes import Labelled, Numbers, Outcome

FEWEST_TO_FIT = 5  # AutoStack refuses fewer.


class Split(NamedTuple):
    repeat: int
    train: np.ndarray
    test: np.ndarray
    # Predictions that are known already, by model, so that those models are not fitted again.
    known: Mapping[str, Predictions] | None = None


def makes_calls(outcome: Outcome) -> bool:
    return any(metric.judges == "calls" for metric in outcome.metrics.values())


class Predictions(NamedTuple):
    """What a model says of some samples, as (samples, outputs)."""

    values: np.ndarray
    calls: np.ndarray  # one-hot where a threshold of its own decides, and otherwise the values

    @classmethod
    def out_of_fold(cls, fits: Sequence[Predictions], splits: Sequence[Split]) -> Predictions:
        """Return each fold's predictions for its test samples, one fold below another."""
        parts = [fit.take(split.test) for fit, split in zip(fits, splits, strict=True)]
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def take(self, rows: np.ndarray) -> Predictions:
        return Predictions(self.values[rows], self.calls[rows])

    def columns(self, outcome: Outcome) -> dict[str, np.ndarray]:
        """Return them as columns of a tidy table."""
        columns = outcome.predicted_columns(self.values)
        if makes_calls(outcome):
            columns["predicted"] = outcome.predicted_columns(self.calls)["predicted"]
        return columns


@dataclass(frozen=True, eq=False)
class Fold:
    """The samples that a model may learn from, and the table of all that it then predicts."""

    labelled: Labelled
    table: Table
    rows: np.ndarray  # the training samples' rows in the whole table

    @classmethod
    def of(cls, data: Labelled, split: Split) -> Fold:
        return cls(
            _part_of(data, split.train, data.table.take(split.train)), data.table, split.train
        )

    @cached_property
    def training(self) -> Training:
        """Cached, so that the fold's forests rank its table only once."""
        return Training.of(self.labelled)

    def with_table(self, table: Table) -> Fold:
        """Return the same fold with other features."""
        return Fold(replace(self.labelled, table=table.take(self.rows)), table, self.rows)

    def on_views(self, views: Sequence[str], has: np.ndarray) -> Fold:
        """Return the fold with only those views, and the samples that `has` marks as having any."""
        whole, own = self.table, np.flatnonzero(has[self.rows])
        parts = [whole.schema.views[view] for view in views]
        columns, ends = np.concatenate(parts), np.cumsum([len(part) for part in parts])
        places = dict(zip(views, np.split(np.arange(len(columns)), ends[:-1]), strict=True))
        schema = replace(whole.schema.only(columns, views[0]), views=places)
        present = presence_of(whole, views)[has]
        table = Table(whole.values[np.ix_(has, columns)], present, whole.samples[has], schema)
        rows = (np.cumsum(has) - 1)[self.rows[own]]
        return Fold(_part_of(self.labelled, own, table.take(rows)), table, rows)

    def each_outcome(
        self, fit: Callable[[Fold, Outcome, int], Predictions], seed: int
    ) -> Predictions:
        """Fit each column of a table of outcomes on the samples that have it."""
        data, values = self.labelled, self.uninformed(self.labelled.outcome).values
        for at, y in enumerate(data.y.T):
            if len(own := np.flatnonzero(~np.isnan(y))) >= FEWEST_TO_FIT:
                one = _part_of(replace(data, y=y, outcome=Numbers()), own, data.table.take(own))
                values[:, at] = fit(
                    Fold(one, self.table, self.rows[own]), one.outcome, seed
                ).values[:, 0]
        return Predictions(values, values)

    def uninformed(self, outcome: Outcome) -> Predictions:
        values = np.tile(outcome.uninformed(self.labelled.y), (len(self.table.values), 1))
        return Predictions(values, values)


def presence_of(table: Table, views: Sequence[str]) -> np.ndarray:
    """Return (samples, views): who has each of these views."""
    return table.present[:, [list(table.schema.views).index(view) for view in views]]


def _part_of(data: Labelled, rows: np.ndarray, table: Table) -> Labelled:
    groups = None
    # With one study to learn from, a model's inner folds must divide its samples.
    if data.groups is not None and np.ptp(data.groups[rows]):
        groups = np.unique(data.groups[rows], return_inverse=True)[1]
    return replace(data, table=table, y=data.y[rows], groups=groups, y_rows=data.y_rows[rows])


def make_splits(
    data: Labelled, cv: Any, repeats: int, rng: np.random.Generator, *, grouped: bool = True
) -> list[Split]:
    """Return `repeats` times `cv` folds, or the splits that `cv` gives. Groups stay whole.

    `grouped` is false if the user gave no groups, so that any in `data` are copies of a sample.
    """
    cv, repeats = 5 if cv is None else cv, whole_number(repeats, "repeats")
    if isinstance(cv, list) and cv and isinstance(cv[0], Split):
        return cv
    if not isinstance(cv, numbers.Real):
        splits = [
            _checked(data, train, test, grouped) for train, test in _given_pairs(data, cv, grouped)
        ]
        if not splits:
            raise InputError(Option("cv"), " gave no splits. A generator can be used only once.")
        return splits
    n_folds = whole_number(cv, "cv", 2)
    n_units = len(data.y if data.groups is None else set(data.groups))
    if n_folds > n_units:
        raise InputError(
            Option("cv", n_folds),
            f" is more folds than the {n_units} samples or groups. The most is ",
            Option("cv", n_units),
            ".",
        )
    patterns, strata = find_patterns(data.table.present)
    strata = strata + data.outcome.strata(data.y) * len(patterns)
    splits = []
    # There is only one way to leave out one at a time.
    for repeat in range(repeats if n_folds < n_units else 1):
        folds = deal_folds(strata, data.groups, n_folds, draw_seed(rng))
        splits += [
            Split(repeat, np.flatnonzero(folds != fold), np.flatnonzero(folds == fold))
            for fold in range(n_folds)
        ]
    return splits


def _given_pairs(data: Labelled, cv: Any, grouped: bool) -> list[list[np.ndarray]]:
    """Return the rows of each of the user's splits, whose positions refer to `y` as given."""
    if hasattr(cv, "split") and not isinstance(cv, PredefinedSplit | str):
        order = np.argsort(data.y_rows)
        groups = data.groups[order] if grouped and data.groups is not None else None
        # A stratifying splitter takes one column; of times with events, that is the events.
        y = data.y if data.y.ndim == 1 else data.outcome.strata(data.y)
        pairs = cv.split(data.table.take(order).values, y[order], groups)
        return [[order[part] for part in pair] for pair in pairs]
    row_of = np.full(data.n_y, -1)
    row_of[data.y_rows] = np.arange(len(data.y))
    try:
        found = [[row_of[np.asarray(part)] for part in pair] for pair in check_cv(cv).split()]
    except (IndexError, ValueError) as error:
        raise InputError(
            Option("cv"),
            " must be a number of folds, a splitter, or (training, test) pairs of positions among "
            f"the {data.n_y} rows of y: {error}",
        ) from error
    return [[part[part >= 0] for part in pair] for pair in found]


def _checked(data: Labelled, train: np.ndarray, test: np.ndarray, grouped: bool) -> Split:
    units = np.arange(len(data.y)) if data.groups is None else data.groups
    leaks = np.isin(units[train], units[test])
    if np.isin(train, test).any() or (grouped and leaks.any()):
        raise InputError(
            Option("cv"),
            " puts a sample or group on both sides of a split. Give a number of folds",
            Phrase(", or a splitter such as GroupKFold.", ".", "."),
        )
    if (~leaks).sum() < 2 or not len(test):
        raise InputError(
            Option("cv"),
            f" has a split with {(~leaks).sum()} sample(s) to train on and {len(test)} to test, "
            "counting those with a view and an outcome; at least 2 and 1 are needed.",
        )
    return Split(0, train[~leaks], test)  # Nobody is trained on a copy of a test sample.
