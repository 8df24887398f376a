"""How a fitted model of many outcomes predicts, with or without some of them known."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from ...blending import ConformalQuantiles, ViewRegression
from ...learners import Repredict
from ._factors import FactorModel
from ._widths import ErrorSizes

# What the views leave unexplained of this many components is treated as shared by the outcomes.
N_LEADING = 8


@dataclass(frozen=True, eq=False)
class Rotated:
    """A predictor of some components, as one of the outcomes."""

    inner: Any
    loadings: np.ndarray  # (its outputs, outcomes), in the outcomes' units

    def _rotated(self, outputs: np.ndarray) -> np.ndarray:
        return np.einsum("...c,co->...o", outputs, self.loadings)

    def predict(self, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        return self._rotated(self.inner.predict(values, rows, n_jobs))

    def contributions(
        self, values: np.ndarray, rows: np.ndarray, contrasts: np.ndarray, n_jobs: int | None = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        of_components = np.einsum("so,co->sc", contrasts, self.loadings)
        baseline, parts = self.inner.contributions(values, rows, of_components, n_jobs)
        return self._rotated(baseline), parts

    def repredictor(self, values: np.ndarray) -> Repredict:
        repredict = self.inner.repredictor(values)

        def rotated(*change: np.ndarray) -> np.ndarray | None:
            return None if (found := repredict(*change)) is None else self._rotated(found)

        return rotated


@dataclass(frozen=True, eq=False)
class Component:
    """The regression of one stack, which predicts one or several components of the outcomes."""

    regression: ViewRegression
    loadings: np.ndarray  # (its outputs, outcomes), in the outcomes' units
    usual_error: float  # that it expects of the training samples, on average


@dataclass(frozen=True, eq=False)
class ManyBlend:
    """The members are those of each component in turn and, last, the sparse effects."""

    means: np.ndarray  # (outcomes,)
    components: list[Component]
    # (views, outcomes) the variance that the sparse effects explain, and how much of each view the
    # training samples had
    sparse_variances: np.ndarray
    usual_measured: np.ndarray
    errors: np.ndarray  # (outcomes,) held-out mean squares
    residuals: FactorModel  # of the held-out errors, each over the root of its mean square
    sizes: ErrorSizes  # in those units
    known_counts: np.ndarray  # rising from 0
    quantiles: list[ConformalQuantiles]  # of the standardised errors, with so many outcomes known

    def weighing(self, measured: np.ndarray) -> tuple[np.ndarray, np.ndarray, None]:
        weights, offsets = [], np.tile(self.means, (len(measured), 1))
        for component in self.components:
            blending = component.regression.blending(measured)
            weights.append(blending.weights)
            offsets += np.einsum("sc,co->so", blending.intercepts, component.loadings)
        return np.column_stack([*weights, np.ones(len(measured))]), offsets, None

    def updated(
        self, measured: np.ndarray, outputs: np.ndarray, known: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the predictions given the `known` cells, and their errors' standard deviations."""
        outputs, sds = outputs.copy(), np.empty(outputs.shape)
        patterns, which = np.unique(measured, axis=0, return_inverse=True)
        extra = np.column_stack(
            [one.regression.blending(patterns).errors - one.usual_error for one in self.components]
        )
        for number, pattern in enumerate(patterns):
            rows = np.flatnonzero(which == number)
            model, units = self._errors_with(pattern, extra[number])
            sds[rows] = units * np.sqrt(model.variances)
            if len(rows := rows[(known[rows] == known[rows]).any(axis=1)]):
                misses = (known[rows] - outputs[rows]) / np.where(units > 0, units, np.inf)
                shifts, variances = model.conditional(misses)
                outputs[rows] += units * shifts
                sds[rows] = units * np.sqrt(variances)
        return np.where(known == known, known, outputs), sds

    def _errors_with(
        self, pattern: np.ndarray, extra: np.ndarray
    ) -> tuple[FactorModel, np.ndarray]:
        """Return the model of the errors of samples with these views, and the outcomes' units.

        `extra` is how much more error than usual each component has.
        """
        loadings = np.vstack([one.loadings for one in self.components])
        widths = [len(one.loadings) for one in self.components]
        extra = np.repeat(extra / widths, widths)
        lacking = self.usual_measured - np.maximum(pattern, 0)
        wanted = self.errors + extra @ loadings**2 + lacking @ self.sparse_variances

        roots = np.sqrt(np.where(self.errors > 0, self.errors, np.inf))
        added = np.sqrt(np.maximum(extra, 0))[:, None] * loadings / roots
        model = FactorModel(
            0 * self.means,
            np.vstack([self.residuals.loadings, added[:N_LEADING]]),
            self.residuals.noise + (added[N_LEADING:] ** 2).sum(axis=0),
        )
        # More views than usual lower the error, but not to 0.
        return model, np.sqrt(np.maximum(wanted, self.errors / 10) / model.variances)

    def interval_factors(
        self, outputs: np.ndarray, known: np.ndarray, coverage: float
    ) -> np.ndarray:
        """Return (samples, outcomes): the half-width of an interval, in standard deviations."""
        counts = np.log1p((known == known).sum(axis=1, keepdims=True))
        quantiles = [one.at(coverage) for one in self.quantiles]
        return self.sizes.at(outputs) * np.interp(counts, np.log1p(self.known_counts), quantiles)

    def only(self, outcome: int) -> ManyBlend:
        """Return the blend that `weighing` needs for one outcome."""
        components = [replace(one, loadings=one.loadings[:, [outcome]]) for one in self.components]
        return replace(self, means=self.means[[outcome]], components=components)
