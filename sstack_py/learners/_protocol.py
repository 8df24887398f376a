"""A *learner* says how to fit; a *predictor* is what fitting gives, and is plain data."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from ._training import Training

INNER_FOLDS = 5

# Takes the columns that changed, a table of whole copies of the samples one below another, and
# the rows of it that changed. Returns their predictions, or None if they cannot have changed.
Repredict = Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray | None]


class Predictor(Protocol):
    def predict(self, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        """Return (rows, outputs) for some rows of a table laid out as in training."""

    def repredictor(self, values: np.ndarray) -> Repredict:
        """Return a function that predicts these samples again after a few columns have changed."""


class Fit(NamedTuple):
    predictor: Predictor
    # (rows, outputs): each row as predicted by parts of the fit that did not see it, or NaN.
    # From `cross_validate` it is (choices of views, judged rows, outputs).
    held_out: np.ndarray | None = None


class Learner(ABC):
    """A subclass writes `train`. It overrides the rest only where it knows a shorter way."""

    @abstractmethod
    def train(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        weights: np.ndarray | None = None,
    ) -> Predictor:
        """Fit on `rows`, which may repeat; `weights` has an entry for each row of the table."""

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
        """Train, and on request get held-out predictions from inner folds."""

        def refit(part: np.ndarray) -> Predictor:
            return self.train(training, part, columns, seed, weights)

        return Fit(refit(rows), cross_fit(refit, training, rows, seed) if held_out else None)

    def cross_validate(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        weights: np.ndarray | None,
        shown: np.ndarray,
    ) -> Fit:
        """Train, and predict the judged rows held out, under each choice of views to show.

        `shown` is (choices, views). This is what a blend needs of its members.
        """
        names = np.array(list(training.schema.views), object)
        held_out = np.full((len(shown), len(rows), training.outcome.n_outputs), np.nan)
        for inside in training.inner_folds(rows, INNER_FOLDS, seed):
            predictor = self.train(training, rows[~inside], columns, seed, weights)
            table = training.table.take(rows[inside])
            for outputs, views in zip(held_out, shown, strict=True):
                values = table.without_views(names[~views]).values
                outputs[inside] = predictor.predict(values, np.arange(len(values)))
        predictor = self.train(training, rows, columns, seed, weights)
        return Fit(predictor, held_out[:, training.is_judged[rows]])

    def fit_and_predict(
        self,
        training: Training,
        rows: np.ndarray,
        columns: np.ndarray,
        seed: int,
        wanted: np.ndarray,
    ) -> np.ndarray:
        """Return the outputs for the distinct rows `wanted`, by a fit that is not kept."""
        return self.train(training, rows, columns, seed).predict(training.table.values, wanted)


def cross_fit(
    refit: Callable[[np.ndarray], Predictor], training: Training, rows: np.ndarray, seed: int
) -> np.ndarray:
    """Get held-out predictions from inner folds, for a learner that has none of its own."""
    outputs = np.full((len(rows), training.outcome.n_outputs), np.nan)
    for inside in training.inner_folds(rows, INNER_FOLDS, seed):
        outputs[inside] = refit(rows[~inside]).predict(training.table.values, rows[inside])
    return outputs


def repredict_if_used(predictor: Predictor, used: np.ndarray, values: np.ndarray) -> Repredict:
    """The plainest `repredictor`: predict afresh, unless no changed column is among `used`."""
    is_used = np.zeros(values.shape[1], bool)
    is_used[used] = True

    def repredict(columns: np.ndarray, copies: np.ndarray, rows: np.ndarray) -> np.ndarray | None:
        return predictor.predict(copies, rows) if is_used[columns].any() else None

    return repredict


@dataclass(frozen=True, eq=False)
class ConstantPredictor:
    """Stands in for a learner that has nothing to learn from, such as a single class."""

    outputs: np.ndarray

    def predict(self, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        return np.tile(self.outputs, (len(rows), 1))

    def contributions(
        self, values: np.ndarray, rows: np.ndarray, contrasts: np.ndarray, n_jobs: int | None = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        return self.outputs, np.zeros((len(rows), values.shape[1]))

    def repredictor(self, values: np.ndarray) -> Repredict:
        return lambda columns, copies, rows: None
