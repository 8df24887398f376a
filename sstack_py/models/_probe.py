"""Predicting the same samples many times, with a few columns shuffled each time."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from ..data import Table
from ._members import FittedMember

_MOST_CELLS = 1 << 24


class Probe:
    """A fitted model bound to some samples; it recomputes only what a shuffle can change.

    Attributes
    ----------
    table : the samples, laid out as the model's features
    baseline : (samples, outputs) predictions or probabilities with nothing shuffled
    """

    def __init__(
        self,
        table: Table,
        members: Sequence[FittedMember],
        predictions: np.ndarray,
        available: np.ndarray,
        combine: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray],
        measure: Callable[[Table], np.ndarray],
    ) -> None:
        self._measure, self._measured = measure, measure(table)
        self.table, self.baseline = table, combine(predictions, available, self._measured)
        self._predictions, self._available, self._combine = predictions, available, combine
        self._repredictors = [
            (number, member.predictor.repredictor(table.values))
            for number, member in enumerate(members)
            if available[:, number].any()
        ]

    def shuffled(
        self, shuffles: Sequence[tuple[np.ndarray, np.ndarray]]
    ) -> Iterator[tuple[int, np.ndarray]]:
        """Predict under each shuffle, given as columns and (repeats, samples) donors.

        In each repeat, a sample takes those columns from its donor, which must have the same
        view. Yields the number of each shuffle that can matter, with (repeats, samples, outputs).
        """
        values, (n_repeats, n) = self.table.values, shuffles[0][1].shape
        at_once = int(np.clip(_MOST_CELLS // values.size, 1, n_repeats))
        copies = np.tile(values.T, (1, at_once)).T
        for number, (columns, donors) in enumerate(shuffles):
            original, outputs, matters = (
                values[:, columns],
                np.tile(self.baseline, (n_repeats, 1)),
                False,
            )
            for start in range(0, donors.size, len(copies)):
                new = original[donors.ravel()[start : start + len(copies)]]
                old = original[np.arange(len(new)) % n]
                rows = np.flatnonzero(((new != old) & ((new == new) | (old == old))).any(axis=1))
                copies[: len(new), columns] = new
                if (changed := self._predict(columns, copies, rows)) is not None:
                    outputs[start + rows], matters = changed, True
                copies[: len(new), columns] = old
            if matters:
                yield number, outputs.reshape(n_repeats, *self.baseline.shape)

    def _predict(
        self, columns: np.ndarray, copies: np.ndarray, rows: np.ndarray
    ) -> np.ndarray | None:
        origin, predictions = rows % len(self.baseline), None
        available = self._available[origin]
        for number, repredict in self._repredictors:
            own = rows[available[:, number]]
            if len(own) and (changed := repredict(columns, copies, own)) is not None:
                predictions = self._predictions[:, origin] if predictions is None else predictions
                predictions[number, available[:, number]] = changed
        measured = self._measured_after(columns, copies, rows)
        if predictions is None:
            if np.array_equal(measured, self._measured[origin]):
                return None
            predictions = self._predictions[:, origin]
        return self._combine(predictions, available, measured)

    def _measured_after(
        self, columns: np.ndarray, copies: np.ndarray, rows: np.ndarray
    ) -> np.ndarray:
        """Return how much of each view the rows have now, as a shuffle moves gaps too."""
        table, origin = self.table, rows % len(self.baseline)
        gaps = np.isnan(copies[:, columns])[rows] != np.isnan(table.values[:, columns])[origin]
        measured, moved = self._measured[origin], np.flatnonzero(gaps.any(axis=1))
        if len(moved):
            at = origin[moved]
            after = replace(
                table,
                values=copies[rows[moved]],
                present=table.present[at],
                samples=table.samples[at],
            )
            measured[moved] = self._measure(after)
        return measured
