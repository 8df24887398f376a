"""The members' held-out predictions, from which a blend is fitted. No model keeps them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from ..learners import Training

JOINT = -1  # in place of a view's number, for a member on the whole table


class Choices(NamedTuple):
    """The choices of views under which the joint members are tried, and where each one is."""

    shown: np.ndarray  # (choices, views)
    every: int
    none: int
    alone: np.ndarray  # (views,)
    without: np.ndarray  # (views,)

    @classmethod
    def of(cls, n_views: int) -> Choices:
        alone = np.eye(n_views, dtype=bool)
        listed = np.vstack([np.ones(n_views, bool), np.zeros(n_views, bool), alone, ~alone])
        shown, places = np.unique(listed, axis=0, return_inverse=True)
        return cls(shown, places[0], places[1], *places[2:].reshape(2, -1))


class MemberPredictions(NamedTuple):
    """One member's held-out predictions."""

    owner: int  # its view, or JOINT
    prior: float  # its weight before the data, among the members of that owner
    # (choices, judged samples that it takes, outputs); there is one choice for a view's own member.
    outputs: np.ndarray


@dataclass(frozen=True, eq=False)
class HeldOut:
    outputs: np.ndarray  # (members, samples, outputs), 0 where a sample lacks the member's view
    by_choice: np.ndarray  # (joint members, choices, samples, outputs)
    choices: Choices
    owners: np.ndarray  # (members,)
    priors: np.ndarray  # (members,)
    measured: np.ndarray  # (samples, views) from 0 for absent to 1 for whole
    targets: np.ndarray  # (samples, outputs)
    weights: np.ndarray
    units: np.ndarray  # (samples,) the group of each
    redundancy: float  # as in `Training`

    @classmethod
    def of(
        cls,
        training: Training,
        members: Sequence[MemberPredictions],
        measured: np.ndarray,
        weights: np.ndarray,
    ) -> HeldOut:
        """Gather the judged samples. `measured` and `weights` are for all of `training`."""
        rows, choices = np.flatnonzero(training.is_judged), Choices.of(measured.shape[1])
        owners, priors = (np.array(field) for field in list(zip(*members, strict=True))[:2])
        by_choice = np.array([member.outputs for member in members if member.owner == JOINT])
        outputs = np.zeros((len(members), *by_choice.shape[2:]))
        outputs[owners == JOINT] = by_choice[:, choices.every]
        for own, member in zip(outputs, members, strict=True):
            if member.owner != JOINT:
                own[training.table.present[rows, member.owner]] = member.outputs[0]
        # Where all of a member's samples are one group, none can be held out.
        for found in (outputs, by_choice):
            np.copyto(found, training.outcome.uninformed(training.y), where=np.isnan(found))
        joint = np.average(outputs[owners == JOINT], 0, priors[owners == JOINT])
        return cls(
            outputs,
            by_choice,
            choices,
            owners,
            priors,
            measured[rows],
            training.pseudo_outcomes(rows, joint, weights),
            weights[rows],
            training.units[rows],
            training.redundancy,
        )

    def take(self, rows: np.ndarray) -> HeldOut:
        return replace(
            self,
            outputs=self.outputs[:, rows],
            by_choice=self.by_choice[:, :, rows],
            measured=self.measured[rows],
            targets=self.targets[rows],
            weights=self.weights[rows],
            units=self.units[rows],
        )

    def count(self, rows: np.ndarray | slice = slice(None)) -> float:
        """Return how many independent samples of equal weight `rows` are worth (Kish 1965)."""
        weights = self.weights[rows]
        by_unit, alike = np.bincount(self.units[rows], weights), self.redundancy
        squares = alike * (by_unit @ by_unit) + (1 - alike) * (weights @ weights)
        return float(weights.sum() ** 2 / squares) if squares else 0.0
