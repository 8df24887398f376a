"""What a careful user would otherwise fit, and baselines that see no measurements at all."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from .._tasks import generator
from ..data import Table
from ..learners import ForestLearner, learn_design, learn_scaling
from ..models import MARKS_FOREST, telling_gaps
from ..outcomes import Outcome
from ._folds import Fold, Predictions
from ._linear import ridge
from ._neighbours import choose_donors, filled_from_neighbours
from ._task_rules import TASK_RULES


class _Fit(NamedTuple):
    outputs: np.ndarray  # for all samples
    held_out: np.ndarray  # for the training samples; NaN where there is none


class Rivals:
    """The rivals of one fold. Any that need the same fit share it."""

    def __init__(self, fold: Fold, outcome: Outcome, seed: int) -> None:
        self.fold, self.outcome, self.seed = fold, outcome, seed
        self.rules = TASK_RULES[outcome.task]

    def predict(self, rival: Callable[[Rivals], _Fit | None]) -> Predictions:
        """Return the predictions of one of the methods below, which gives None if it has no use."""
        # The baselines' forest is small, and takes a whole table of outcomes at once.
        if self.rules.is_table and rival in RIVALS.values() and rival is not Rivals.presence:
            return self.fold.each_outcome(lambda *one: Rivals(*one).predict(rival), self.seed)
        y = self.fold.labelled.y
        if not self.outcome.can_fit(y) or (fit := rival(self)) is None:
            return self.fold.uninformed(self.outcome)
        scored = self.rules.scored
        values = scored(self.outcome, y, fit.held_out, fit.outputs) if scored else fit.outputs
        return Predictions(values, values)

    def forest(self) -> _Fit:
        return self._whole_forest

    def imputed_forest(self) -> _Fit:
        table, rows = self.fold.table, self.fold.rows
        if not np.isnan(table.values).any():
            return self._whole_forest
        design = learn_design(table, rows, np.arange(table.values.shape[1]), fill_gaps=False)
        numbers = design.transform(table.values, np.arange(len(table.values)))
        donors = choose_donors(table.present, rows, generator(self.seed))
        filled = Table.of_numbers(filled_from_neighbours(numbers, donors))
        return self._grow(self.fold.with_table(filled))

    def linear(self) -> _Fit | None:
        """Skewed views are logged, wild values clipped, and gaps filled with the mean."""
        table, training = self.fold.table, self.fold.training
        parts = [np.empty((len(table.values), 0))]
        for view in range(table.present.shape[1]):
            if len(rows := training.rows_with([view])):
                scaling = learn_scaling(training.table, rows, training.schema.columns_of([view]))
                scaled = scaling.transform(table.values, np.arange(len(table.values)))
                parts.append(scaled.T * np.sqrt(len(scaled)))  # Each has a variance near 1.
        features = np.hstack(parts)
        features[np.isnan(features)] = 0
        if not features.size:
            return None
        return _Fit(*ridge(training, features, self.fold.rows, self.seed))

    def best_view(self) -> _Fit:
        """Use the forest of the view with the least out-of-bag error among those a sample has."""
        table, training = self.fold.table, self.fold.training
        if table.present.shape[1] == 1:
            return self._whole_forest
        ranked = []
        for view in range(table.present.shape[1]):
            rows = training.rows_with([view])
            if len(set(training.units[rows])) > 1 and self.outcome.can_fit(training.y[rows]):
                fit = self._grow(self.fold, view)
                ranked.append((self._error(fit.held_out), fit))
        usual = training.outcome.uninformed(training.y)
        best = _Fit(*(np.tile(usual, (n, 1)) for n in (len(table.values), len(training.y))))
        for _, fit in sorted(ranked, key=lambda found: -found[0]):
            for chosen, offered in zip(best, fit, strict=True):
                np.copyto(chosen, offered, where=~np.isnan(offered))
        return best

    def on_marks(self, marks: np.ndarray) -> _Fit | None:
        """A forest on a few columns that describe the samples but are no measurements."""
        if (marks == marks[0]).all():
            return None
        return self._grow(self.fold.with_table(Table.of_numbers(marks)), learner=MARKS_FOREST)

    def presence(self) -> _Fit | None:
        return self.on_marks(telling_gaps(self.fold.training).marks(self.fold.table))

    @cached_property
    def _whole_forest(self) -> _Fit:
        return self._grow(self.fold)

    def _grow(
        self, fold: Fold, view: int | None = None, learner: ForestLearner | None = None
    ) -> _Fit:
        """Grow a forest on one view or on all. Samples without the view get NaN."""
        training, table, needed = fold.training, fold.table, [] if view is None else [view]
        columns = training.schema.columns_of(needed or range(table.present.shape[1]))
        rows = training.rows_with(needed)
        learner = learner or self.rules.forest
        fit = learner.fit(
            training, rows, columns, self.seed, held_out=bool(needed or self.rules.scored)
        )
        width, able = training.outcome.n_outputs, table.present[:, needed].all(axis=1)
        found = _Fit(*(np.full((n, width), np.nan) for n in (len(able), len(training.y))))
        found.outputs[able] = fit.predictor.predict(table.values, np.flatnonzero(able))
        if fit.held_out is not None:
            found.held_out[rows] = fit.held_out
        return found

    def _error(self, held_out: np.ndarray) -> float:
        training, known = self.fold.training, ~np.isnan(held_out[:, 0])
        if not known.any():
            return np.inf
        outcome = training.outcome
        loss = float(outcome.score(outcome.loss, training.y[known], held_out[known]))
        return loss if outcome.metrics[outcome.loss].lower_is_better else -loss


RIVALS: dict[str, Callable[[Rivals], _Fit | None]] = {
    "forest": Rivals.forest,
    "knn + forest": Rivals.imputed_forest,
    "linear": Rivals.linear,
    "best view": Rivals.best_view,
    "presence": Rivals.presence,
}


def no_features(_: Rivals) -> None:
    """The training samples' mean, or their Kaplan-Meier curve."""


def fit_rival(name: str, fold: Fold, outcome: Outcome, seed: int) -> Predictions:
    """Return what one of `RIVALS` predicts for all samples; `outcome` is from `for_scoring`."""
    return Rivals(fold, outcome, seed).predict(RIVALS[name])
