"""How an AutoStack of format 1 predicts, once it is migrated. Nothing fits these."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.stats import norm

from ._format2_blend import Uncalibrated


@dataclass(frozen=True, eq=False)
class RecordedBlend:
    """The weights of each pattern that training had. It has the methods of a `Blend`."""

    patterns: np.ndarray  # (patterns, views)
    weights: np.ndarray  # (patterns, members)
    intercepts: np.ndarray  # (patterns, outputs)
    variances: np.ndarray  # (patterns,)
    otherwise: Any  # the blend for other patterns
    calibration: Any = None  # Format 2 kept it beside the blend.

    def _recorded(self, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Return the samples whose patterns are recorded, and those patterns' places."""
        places = {pattern.tobytes(): at for at, pattern in enumerate(self.patterns)}
        patterns = (measured > 0) & self.patterns.any(axis=0)
        found = np.array([places.get(pattern.tobytes(), -1) for pattern in patterns])
        return np.flatnonzero(found >= 0), found[found >= 0]

    def member_weights(self, measured: np.ndarray) -> np.ndarray:
        weights, (rows, at) = self.otherwise.member_weights(measured), self._recorded(measured)
        weights[rows] = self.weights[at]
        return weights

    def weighing(self, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray, None]:
        (weights, offsets, _), (rows, at) = (
            self.otherwise.weighing(measured),
            self._recorded(measured),
        )
        slopes, shifts = self.calibration.line(self.variances[at])
        weights[rows] = slopes[:, None] * self.weights[at]
        offsets[rows] = slopes[:, None] * self.intercepts[at] + shifts
        return weights, offsets, None

    def half_widths(self, measured: np.ndarray, outputs: np.ndarray, coverage: float) -> np.ndarray:
        found, (rows, at) = (
            self.otherwise.half_widths(measured, outputs, coverage),
            self._recorded(measured),
        )
        found[rows] = np.sqrt(self.variances[at]) * self.calibration.at(coverage)
        return found


@dataclass(frozen=True, eq=False)
class RecordedReach(Uncalibrated):
    misses: np.ndarray  # sorted, in units of the expected error
    count: int  # of independent samples

    def at(self, coverage: float) -> float:
        level = min(coverage * (1 + 1 / self.count), 1.0)
        shown = min(coverage, self.count / (self.count + 1))
        stretch = norm.ppf((1 + coverage) / 2) / norm.ppf((1 + shown) / 2)
        return float(self.misses[math.ceil(level * len(self.misses)) - 1] * stretch)


@dataclass(frozen=True, eq=False)
class RecordedSharpness:
    shares: np.ndarray
    sharpness: float

    def line(self, variances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        offsets = np.log(np.maximum(self.shares, 1e-6)) - self.sharpness * self.shares
        return np.full(len(variances), self.sharpness), np.tile(offsets, (len(variances), 1))
