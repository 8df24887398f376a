"""Predicting the same samples many times, with a few columns shuffled each time."""

from __future__ import annotations

from collections.abc import Callable, Sequence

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
    ) -> None:
        self.table, self.baseline = table, combine(predictions, available, table.present)
        self._predictions, self._available, self._combine = predictions, available, combine
        self._repredictors = [
            (number, member.predictor.repredictor(table.values, np.flatnonzero(can)))
            for number, (member, can) in enumerate(zip(members, available.T, strict=True))
            if can.any()
        ]

    def shuffled(
        self, shuffles: Sequence[tuple[np.ndarray, np.ndarray]]
    ) -> list[tuple[int, np.ndarray]]:
        """Predict under each shuffle, given as columns and (repeats, samples) donors.

        In each repeat, a sample takes those columns from its donor, which must have the same
        view. Returns the number of each shuffle that can matter, with (repeats, samples, outputs).
        """
        values, n_repeats = self.table.values, len(shuffles[0][1])
        at_once = max(size for size in range(1, n_repeats + 1) if self._fits(size, n_repeats))
        copies = np.asfortranarray(np.tile(values, (at_once, 1)))
        available = np.tile(self._available, (at_once, 1))
        results = []
        for number, (columns, donors) in enumerate(shuffles):
            original, outputs = values[:, columns], []
            for batch in donors.reshape(-1, len(copies)):
                copies[:, columns] = original[batch]
                outputs.append(self._predict(columns, copies, available))
            copies[:, columns] = np.tile(original, (at_once, 1))
            if outputs[0] is not None:
                results.append((number, np.array(outputs).reshape(-1, *self.baseline.shape)))
        return results

    def _fits(self, size: int, n_repeats: int) -> bool:
        return size == 1 or (n_repeats % size == 0 and size * self.table.values.size <= _MOST_CELLS)

    def _predict(
        self, columns: np.ndarray, copies: np.ndarray, available: np.ndarray
    ) -> np.ndarray | None:
        predictions = None
        for number, repredict in self._repredictors:
            if (changed := repredict(columns, copies)) is not None:
                if predictions is None:
                    predictions = np.tile(
                        self._predictions, (1, len(copies) // len(self.baseline), 1)
                    )
                predictions[number, available[:, number]] = changed
        if predictions is None:
            return None
        present = np.tile(self.table.present, (len(copies) // len(self.baseline), 1))
        return self._combine(predictions, available, present)
