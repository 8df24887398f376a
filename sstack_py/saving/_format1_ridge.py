"""Kernel ridge as format 1 holds it: a sum over training samples, called landmarks.

Nothing fits this form; it is here so that those files keep predicting.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ..learners import Repredict, Scaling, repredict_if_used

_CELLS_PER_BATCH = 1 << 21


@dataclass(frozen=True, eq=False)
class LandmarkTerm:
    scaling: Scaling
    landmarks: np.ndarray  # (landmarks, features): scaled training samples
    slopes: np.ndarray  # (features, outputs)
    heights: np.ndarray  # (landmarks, outputs)
    offset: np.ndarray  # (outputs,)
    is_view: bool  # whether a sample that has none of the features gets nothing

    def predict(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        points = self.scaling.transform(values, rows).T
        absent = np.isnan(points).all(axis=1) & self.is_view
        points, marks = np.nan_to_num(points), self.landmarks
        distances = (points**2).sum(axis=1)[:, None] + (marks**2).sum(axis=1) - 2 * points @ marks.T
        outputs = points @ self.slopes + np.exp(-distances / 2) @ self.heights + self.offset
        return outputs * ~absent[:, None]


@dataclass(frozen=True, eq=False)
class LandmarkPredictor:
    terms: list[LandmarkTerm]
    intercept: np.ndarray

    def predict(self, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        outputs = np.tile(self.intercept, (len(rows), 1))
        for term in self.terms:
            size = max(64, _CELLS_PER_BATCH // max(term.landmarks.shape))
            for at in range(0, len(rows), size):
                outputs[at : at + size] += term.predict(values, rows[at : at + size])
        return outputs

    def repredictor(self, values: np.ndarray) -> Repredict:
        used = [term.scaling.design.columns for term in self.terms]
        return repredict_if_used(self, np.concatenate([np.empty(0, int), *used]), values)
