"""A fitted blend: the regression for any pattern of views, and its calibration."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from ._regression import PatternWeights, ViewRegression
from ._trials import Trials


@dataclass(frozen=True, eq=False)
class Calibration:
    """Takes the regression's outputs to the scale on which the members add up.

    That is `offsets + (slopes × outputs) @ mixing`. This base leaves them as they are.
    """

    @property
    def mixing(self) -> np.ndarray | None:
        return None

    def line(self, blending: PatternWeights) -> tuple[np.ndarray, np.ndarray]:
        """Return (samples,) slopes and (samples, outputs) offsets."""
        return np.ones(len(blending.errors)), np.zeros(blending.expected.shape)

    def of_trials(self, trials: Trials) -> np.ndarray:
        slopes, offsets = self.line(trials.blending)
        return offsets + mixed(slopes[:, None] * trials.outputs, self.mixing)


def mixed(outputs: np.ndarray, mixing: np.ndarray | None) -> np.ndarray:
    """Multiply by a symmetric matrix. BLAS would round each row by its place among the others."""
    return outputs if mixing is None else np.einsum("...o,op->...p", outputs, mixing)


@dataclass(frozen=True, eq=False)
class Blend:
    """The blends of earlier formats, in `saving`, have the same methods."""

    regression: ViewRegression
    calibration: Any

    def weighing(self, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """Return the members' weights, the offsets and the mixing, as `Weighing` holds them."""
        blending, mixing = self.regression.blending(measured), self.calibration.mixing
        slopes, offsets = self.calibration.line(blending)
        offsets = offsets + mixed(slopes[:, None] * blending.intercepts, mixing)
        return slopes[:, None] * blending.weights, offsets, mixing

    def member_weights(self, measured: np.ndarray) -> np.ndarray:
        """Return the weights before calibration, which add up to about 1."""
        return self.regression.blending(measured).weights

    def half_widths(self, measured: np.ndarray, outputs: np.ndarray, coverage: float) -> np.ndarray:
        return self.calibration.half_widths(self.regression.blending(measured), outputs, coverage)
