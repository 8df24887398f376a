"""What a model remembers of its features."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from .._errors import InputError, Option

MOST_LEVELS = 1024


@dataclass(frozen=True, eq=False)
class Sizes:
    """How large some quantities were in training: logs of their absolute values, without zeros."""

    low: np.ndarray
    mean: np.ndarray
    high: np.ndarray
    sd: np.ndarray
    count: np.ndarray


@dataclass(frozen=True, eq=False)
class Watched:
    """The features of a view that are most correlated with the outcome."""

    columns: np.ndarray
    low: np.ndarray  # their ranges, widened to round numbers
    high: np.ndarray
    sizes: Sizes
    share_of_zeros: np.ndarray
    is_relied_on: np.ndarray  # whether it is strong enough that a model will use it


@dataclass(frozen=True, eq=False)
class Scale:
    """Summaries of a view's training values, none of which is a sample's own."""

    columns: np.ndarray  # the features that have a mean and a standard deviation here
    mean: np.ndarray
    sd: np.ndarray
    negative_share: float  # of the sum of the absolute values
    n_samples: int
    spread: Sizes | None = None  # of a sample's values across those features, if they are many
    watched: Watched | None = None
    # Only in format 2: the low, median and high of the samples' largest absolute values.
    peaks: np.ndarray = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True, eq=False)
class Schema:
    """The features that a model was fitted on."""

    columns: list[str]  # each feature's name in one table
    features: list[str]  # its name within its view
    views: dict[str, np.ndarray]  # each view's columns
    levels: dict[int, list[str]]  # the levels of each column that is a category without order
    received: list[str]  # the columns as they came, with any that are no features
    named: bool  # whether the columns had names, or only positions
    # The levels of each ordered category. Its value is its place, a number like any other.
    ordered: dict[int, list[str]] = field(default_factory=dict)
    transforms: dict[str, str] = field(default_factory=dict)  # by view
    scales: dict[str, Scale] = field(default_factory=dict)  # by view

    @cached_property
    def column_index(self) -> pd.Index:
        return pd.Index(self.columns, dtype=object)

    @cached_property
    def feature_index(self) -> pd.Index:
        return pd.Index(self.features, dtype=object)

    @cached_property
    def n_levels(self) -> np.ndarray:
        counts = np.zeros(len(self.columns), np.int64)
        counts[list(self.levels)] = [len(levels) for levels in self.levels.values()]
        return counts

    @cached_property
    def is_category(self) -> np.ndarray:
        """Whether each column is a category, ordered or not."""
        marked = np.zeros(len(self.columns), bool)
        marked[[*self.levels, *self.ordered]] = True
        return marked

    def require_few_levels(self) -> None:
        """Refuse a category whose levels would cost more than the rest of the fit."""
        for column in np.flatnonzero(self.n_levels > MOST_LEVELS):
            raise InputError(
                f"Column {self.columns[column]!r} has {self.n_levels[column]} categories; the "
                f"limit is {MOST_LEVELS}. Merge or drop them or, for patients, name it with ",
                Option("groups"),
                ".",
            )

    def columns_of(self, views: Sequence[int]) -> np.ndarray:
        listed = list(self.views.values())
        return np.concatenate([listed[view] for view in views])

    def numeric_columns(self, view: str) -> np.ndarray:
        return self.views[view][~self.is_category[self.views[view]]]

    def levels_of(self, columns: np.ndarray) -> dict[int, list[str]]:
        """Return the levels of some columns, keyed by their place in `columns`."""
        return self._by_place(self.levels, columns)

    def ordered_of(self, columns: np.ndarray) -> dict[int, list[str]]:
        """As `levels_of`, for the ordered categories."""
        return self._by_place(self.ordered, columns)

    def _by_place(self, levels: dict[int, list[str]], columns: np.ndarray) -> dict[int, list[str]]:
        places = np.flatnonzero(self.is_category[columns]).tolist() if levels else ()
        return {place: levels[columns[place]] for place in places if columns[place] in levels}

    def only(self, columns: np.ndarray, view: str) -> Schema:
        """Return the schema of a table that has just these columns, as one view."""
        names, features = ([all_[at] for at in columns] for all_ in (self.columns, self.features))
        views, levels = {view: np.arange(len(columns))}, self.levels_of(columns)
        return Schema(names, features, views, levels, names, self.named, self.ordered_of(columns))
