"""The member: a learner with its rows and its columns.

Every method chooses members, gets predictions for samples that each did not see, and combines
them. A *learner* says how to fit; a *predictor* is what fitting gives, and is plain data.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np

from .._tasks import generator
from ..data import Labelled, Schema, Table
from ..forest import RankedTable, rank_table

_INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class Training:
    """The checked samples of one fit, which all its members share."""

    table: Table
    y: np.ndarray  # floats, or positions in `classes`
    classes: np.ndarray | None = None
    groups: np.ndarray | None = None

    @classmethod
    def of(cls, data: Labelled) -> Training:
        data.table.schema.require_few_levels()
        return cls(data.table, data.y, data.classes, data.groups)

    @property
    def schema(self) -> Schema:
        return self.table.schema

    @cached_property
    def outcomes(self) -> np.ndarray:
        """The outcome as one column, or the classes one-hot."""
        return self.y[:, None] if self.classes is None else np.eye(len(self.classes))[self.y]

    def ranked(self, n_jobs: int | None = 1) -> RankedTable:
        """Return the table's ranks. Call it before tasks start, or each thread makes its own."""
        if "_ranked" not in vars(self):
            vars(self)["_ranked"] = rank_table(self.table.values, self.schema.n_levels, n_jobs)
        return vars(self)["_ranked"]

    def __getstate__(self) -> dict[str, Any]:
        # A worker ranks the table sooner than the ranks would reach it.
        return {name: value for name, value in vars(self).items() if name != "_ranked"}

    def rows_with(self, views: Sequence[int]) -> np.ndarray:
        return np.flatnonzero(self.table.present[:, list(views)].all(axis=1))

    def folds(self, rows: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
        """Return a fold for each of `rows`, keeping groups whole and classes even."""
        strata = np.zeros(len(rows), int) if self.classes is None else self.y[rows]
        groups = None if self.groups is None else self.groups[rows]
        return deal_folds(strata, groups, n_folds, seed)


def deal_folds(
    strata: np.ndarray, groups: np.ndarray | None, n_folds: int, seed: int
) -> np.ndarray:
    """Deal the groups to the folds in turn, stratum after stratum, so that no stratum is too small.

    A group counts in the stratum of its first sample.
    """
    groups = np.arange(len(strata)) if groups is None else groups
    _, first, which, sizes = np.unique(
        groups, return_index=True, return_inverse=True, return_counts=True
    )
    order = np.lexsort((generator(seed).random(len(first)), sizes, strata[first]))
    folds = np.empty(len(first), int)
    folds[order] = np.arange(len(first)) % n_folds
    return folds[which]


# Takes the columns that changed, a table of whole copies of the samples one below another, and
# the rows of it that changed. Returns their predictions, or None if they cannot have changed.
Repredict = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray | None]


class Predictor(Protocol):
    def predict(self, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        """Return (rows, outputs) for some rows of a table laid out as in training."""

    def repredictor(self, values: np.ndarray) -> Repredict:
        """Return a function that predicts these samples again after a few columns have changed."""


# Takes a table, some of its rows, and which of a fit's training rows each of them is, by place.
# Returns what the parts of the fit that did not see those samples predict; NaN if all parts did.
HeldOut = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]


class Fit(NamedTuple):
    predictor: Predictor
    held_out: HeldOut | None = None


class Learner(Protocol):
    def fit(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        *,
        weights: np.ndarray | None = None,
        held_out: bool = False,
    ) -> Fit:
        """Fit on `rows`, which may repeat; `weights` has an entry for each row of the table."""


@dataclass(frozen=True, eq=False)
class Member:
    name: str
    views: tuple[int, ...]  # those that a sample needs; none for a member that takes any sample
    rows: np.ndarray
    columns: np.ndarray
    learner: Learner

    def fitted(self, predictor: Predictor) -> FittedMember:
        return FittedMember(self.name, self.views, len(self.rows), predictor)


def member_on_views(
    training: Training,
    views: Sequence[int],
    learner: Learner,
    rows: np.ndarray | None = None,
) -> Member:
    """Return a member on the features of `views` and, by default, every sample that has them."""
    views, names = tuple(map(int, views)), list(training.schema.views)
    rows = training.rows_with(views) if rows is None else rows
    name = "+".join(names[view] for view in views)
    return Member(name, views, rows, training.schema.columns_of(views), learner)


@dataclass(frozen=True, eq=False)
class FittedMember:
    name: str
    views: tuple[int, ...]
    n_samples: int
    predictor: Predictor


def availability(members: Sequence[Member | FittedMember], present: np.ndarray) -> np.ndarray:
    """Return (samples, members): whether the sample has the views that the member needs."""
    by_views = {views: present[:, list(views)].all(axis=1) for views in {m.views for m in members}}
    return np.column_stack([by_views[member.views] for member in members])


def cross_fit(
    refit: Callable[[np.ndarray], Predictor], training: Training, rows: np.ndarray, seed: int
) -> HeldOut:
    """Get held-out predictions from inner folds, for a learner that has none of its own."""
    folds = training.folds(rows, _INNER_FOLDS, seed)
    predictors = {fold: refit(rows[folds != fold]) for fold in np.unique(folds) if folds.any()}

    def held_out(values: np.ndarray, wanted: np.ndarray, places: np.ndarray) -> np.ndarray:
        outputs = np.full((len(wanted), training.outcomes.shape[1]), np.nan)
        for fold, predictor in predictors.items():
            if (inside := folds[places] == fold).any():
                outputs[inside] = predictor.predict(values, wanted[inside])
        return outputs

    return held_out


def repredict_if_used(predictor: Predictor, used: np.ndarray, values: np.ndarray) -> Repredict:
    """The plainest `repredictor`: predict afresh, unless no changed column is among `used`."""
    is_used = np.zeros(values.shape[1], bool)
    is_used[used] = True

    def repredict(columns: np.ndarray, copies: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
        return predictor.predict(copies, rows) if is_used[columns].any() else None

    return repredict
