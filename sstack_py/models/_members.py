"""The member: a learner with its rows and its columns.

Every method chooses members, gets predictions for samples that each did not see, and combines
them.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ..data import Table, by_falling_count
from ..learners import Learner, Predictor, Training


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


def horizontal_members(training: Training, learner: Learner) -> list[Member]:
    """Return a member for each view that some sample has, from most samples to fewest."""
    present = training.table.present
    views = [view for view in by_falling_count(present) if present[:, view].any()]
    return [member_on_views(training, [view], learner) for view in views]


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


def member_outputs(
    members: Sequence[FittedMember],
    table: Table,
    needed: np.ndarray,
    n_outputs: int,
    n_jobs: int | None,
) -> np.ndarray:
    """Return (members, samples, outputs), with 0 where `needed`, (samples, members), is False."""
    predictions = np.zeros((len(members), len(needed), n_outputs))
    for outputs, member, wanted in zip(predictions, members, needed.T, strict=True):
        if len(rows := np.flatnonzero(wanted)):
            outputs[rows] = member.predictor.predict(table.values, rows, n_jobs)
    return predictions
