"""The checked samples of one fit, and their division into folds."""

from __future__ import annotations

import threading
from collections.abc import Sequence
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from .._tasks import generator
from ..data import Schema, Table
from ..forest import RankedTable, rank_table
from ..outcomes import Labelled, Outcome, Targets


@dataclass(frozen=True, eq=False)
class Training:
    """The checked samples of one fit, which all its members share."""

    table: Table
    y: np.ndarray
    outcome: Outcome
    groups: np.ndarray | None = None
    n_jobs: int | None = 1  # for work that the members share
    # Marks the one inner fold of a study so large that it needs no more.
    validation_set: np.ndarray | None = None

    @classmethod
    def of(cls, data: Labelled, n_jobs: int | None = 1) -> Training:
        data.table.schema.require_few_levels()
        return cls(data.table, data.y, data.outcome, data.groups, n_jobs)

    @property
    def schema(self) -> Schema:
        return self.table.schema

    @cached_property
    def targets(self) -> Targets:
        return self.outcome.targets(self.y)

    def for_outcome(self, y: np.ndarray, outcome: Outcome) -> Training:
        """Return the same samples with another outcome, sharing the ranks of their table."""
        other = replace(self, y=y, outcome=outcome)
        vars(other)["_ranked"] = self.ranked
        return other

    def without_weightless(self, weights: np.ndarray | None) -> tuple[Training, np.ndarray | None]:
        """Return the samples that count, and their weights with a mean of 1, or None if equal."""
        if weights is None or (weights == weights[0]).all():
            return self, None
        kept = np.flatnonzero(weights)
        return self.take(kept), weights[kept] / weights[kept].mean()

    def take(self, rows: np.ndarray) -> Training:
        groups = None if self.groups is None else self.groups[rows]
        return Training(self.table.take(rows), self.y[rows], self.outcome, groups, self.n_jobs)

    def filled(self, weights: np.ndarray | None) -> np.ndarray:
        return np.ones(len(self.y)) if weights is None else weights

    def pseudo_outcomes(
        self, rows: np.ndarray, outputs: np.ndarray, weights: np.ndarray
    ) -> np.ndarray:
        """Return the outcome of `rows` as plain numbers, whose regression improves on `outputs`.

        Numbers and classes are their own targets. For survival it is the outputs plus the
        martingale residuals over the mean information: one step of Fisher scoring.
        """
        if self.targets.weights is None:
            return self.targets.values[rows]
        targets, working = self.outcome.working_targets(self.y[rows], outputs, weights[rows])
        residuals = targets - outputs - np.average(targets - outputs, 0, working)
        information = working / weights[rows]
        return (
            outputs + residuals * (information / np.average(information, 0, weights[rows]))[:, None]
        )

    @cached_property
    def view_of(self) -> np.ndarray:
        """The number of each column's view."""
        numbers = np.empty(len(self.schema.columns), int)
        for view, columns in enumerate(self.schema.views.values()):
            numbers[columns] = view
        return numbers

    @property
    def is_judged(self) -> np.ndarray:
        """Which samples get held-out predictions."""
        return np.ones(len(self.y), bool) if self.validation_set is None else self.validation_set

    @property
    def units(self) -> np.ndarray:
        """What is independent: each sample's group, or else the sample itself."""
        return np.arange(len(self.y)) if self.groups is None else self.groups

    @cached_property
    def redundancy(self) -> float:
        """How far a group's samples repeat each other: 1 for copies, 0 for a mere label.

        A slope's variance grows with the product of two correlations within groups, the outcome's
        and the features' (Moulton 1986). The outcome's stands for both.
        """
        sizes, (values, weights, _) = np.bincount(self.units), self.targets
        residuals = values - np.average(values, 0, weights)
        residuals *= 1 if weights is None else weights[:, None]
        n_pairs, squares = sizes @ (sizes - 1), np.vdot(residuals, residuals)
        if not (n_pairs and squares):
            return 1.0
        sums = np.array([np.bincount(self.units, column) for column in residuals.T])
        correlation = (np.vdot(sums, sums) - squares) / n_pairs / (squares / len(residuals))
        return float(np.clip(correlation, 0, 1) ** 2)

    def design_effects(self, rows: np.ndarray) -> np.ndarray:
        """Return, for each of `rows`, how many samples like it are worth one independent one."""
        units = self.units[rows]
        return 1 + (np.bincount(units)[units] - 1) * self.redundancy

    @property
    def ranked(self) -> RankedTable:
        """The table's ranks. The first thread to need them makes them, and the others wait."""
        with vars(self).setdefault("_ranking", threading.Lock()):
            if "_ranked" not in vars(self):
                ranks = rank_table(self.table.values, self.schema.n_levels, self.n_jobs)
                vars(self)["_ranked"] = ranks
        return vars(self)["_ranked"]

    def __getstate__(self) -> dict[str, Any]:
        # A worker ranks the table sooner than the ranks would reach it, on its one thread.
        return {field.name: getattr(self, field.name) for field in fields(self)} | {"n_jobs": 1}

    def rows_with(self, views: Sequence[int]) -> np.ndarray:
        return np.flatnonzero(self.table.present[:, list(views)].all(axis=1))

    def folds(self, rows: np.ndarray, n_folds: int, seed: int) -> np.ndarray:
        """Return a fold for each of `rows`, keeping groups whole and strata even."""
        groups = None if self.groups is None else self.groups[rows]
        return deal_folds(self.outcome.strata(self.y[rows]), groups, n_folds, seed)

    def inner_folds(self, rows: np.ndarray, n_folds: int, seed: int) -> list[np.ndarray]:
        """Return which of `rows` each fold holds out; there is none if they are all one group."""
        if self.validation_set is not None:
            return [self.validation_set[rows]]
        folds = self.folds(rows, n_folds, seed)
        return [folds == fold for fold in np.unique(folds) if folds.any()]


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
