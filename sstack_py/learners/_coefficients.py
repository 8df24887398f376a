"""A fitted kernel ridge model, as coefficients: it holds nothing of any training sample.

Each block of features has a straight part and, for a few of them, a smooth curved one. The
curved part is linear in random Fourier features (Rahimi and Recht 2007), which stand in for a
Gaussian kernel. Each is a *wave*: the cosine and the sine at one random frequency.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from .._compile import kernel
from .._errors import InputError
from .._tasks import run_tasks
from ._protocol import Repredict
from ._scaling import Scaling

# A batch stays in the cache, and is long enough that threads seldom wait for Python.
_CELLS_PER_BATCH, _FEWEST_ROWS_PER_BATCH = 1 << 19, 32


@dataclass(frozen=True, eq=False)
class FourierFeatures:
    features: np.ndarray  # those of the block that the waves run over
    variances: np.ndarray  # of those features
    frequencies: np.ndarray  # (waves, features)

    def at(self, points: np.ndarray) -> np.ndarray:
        """Return the cosines and then the sines, (2 × waves, rows), of (features, rows).

        A gap is averaged over, as if the feature were normal: that damps the waves.
        """
        gaps = np.isnan(points)
        angles = (self.frequencies @ np.where(gaps, 0.0, points)).astype(np.float32)
        waves = np.empty((2, *angles.shape), np.float32)
        np.cos(angles, out=waves[0])
        np.sin(angles, out=waves[1])
        if gaps.any():
            waves *= np.exp((self._damping @ gaps).astype(np.float32))
        return waves.reshape(-1, points.shape[1])

    @property
    def _damping(self) -> np.ndarray:
        return self.frequencies**2 * self.variances / -2

    def contributions(self, points: np.ndarray, heights: np.ndarray) -> np.ndarray:
        """Share out the change from knowing no feature to knowing these; (features, rows).

        `heights` has a column for each row.
        A wave is exp(z), where each known feature adds a complex number to z. Each gets its
        number's share of the change, which makes these integrated gradients.
        """
        known, n_waves = ~np.isnan(points), len(self.frequencies)
        points = np.where(known, points, 0.0)
        steps = -self._damping @ known + 1j * (self.frequencies @ points)
        start = self._damping.sum(axis=1)[:, None]
        rates = (np.exp(start + steps) - np.exp(start)) / np.where(steps == 0, 1, steps)
        pulls = rates * (heights[:n_waves] - 1j * heights[n_waves:])
        return -self._damping.T @ pulls.real * known - self.frequencies.T @ pulls.imag * points


@dataclass(frozen=True, eq=False)
class RidgeTerm:
    scaling: Scaling
    slopes: np.ndarray  # (features, outputs)
    waves: FourierFeatures | None
    heights: np.ndarray  # (2 × waves, outputs)

    def predict(self, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
        points = self.scaling.transform(values, rows)
        outputs = self.curved(points[self.waves.features]) if self.waves else 0.0
        return outputs + _sum_of_products(points, self.slopes)

    def curved(self, points: np.ndarray) -> np.ndarray:
        assert self.waves is not None
        return _sum_of_products(self.waves.at(points), self.heights)


def _sum_of_products(numbers: np.ndarray, coefficients: np.ndarray) -> np.ndarray:
    """Return (rows, outputs). BLAS would round each row by its position among the others."""
    if len(numbers) != len(coefficients):
        raise InputError("The model is damaged: a member's coefficients do not fit its features.")
    sums = np.zeros((coefficients.shape[1], numbers.shape[1]))
    _add_products(numbers, np.array(coefficients, float, order="C"), sums)
    return sums.T


@kernel
def _add_products(numbers: np.ndarray, coefficients: np.ndarray, sums: np.ndarray) -> None:
    """`numbers` is (features, rows) and `sums` is (outputs, rows). A gap adds nothing."""
    for feature in range(len(numbers)):
        for output in range(len(sums)):
            coefficient = coefficients[feature, output]
            for row in range(numbers.shape[1]):
                number = numbers[feature, row]
                sums[output, row] += (number if number == number else 0.0) * coefficient


@dataclass(frozen=True, eq=False)
class RidgePredictor:
    terms: list[RidgeTerm]
    intercept: np.ndarray

    def predict(self, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
        outputs = np.tile(self.intercept, (len(rows), 1))
        widest = max((len(term.slopes) + len(term.heights) for term in self.terms), default=1)
        size = max(_FEWEST_ROWS_PER_BATCH, _CELLS_PER_BATCH // widest)

        def add_terms(batch: slice) -> None:
            for term in self.terms:
                outputs[batch] += term.predict(values, rows[batch])

        batches = [(slice(at, at + size),) for at in range(0, len(rows), size)]
        list(run_tasks(add_terms, batches, n_jobs, local=True))
        return outputs

    def contributions(
        self, values: np.ndarray, rows: np.ndarray, contrasts: np.ndarray, n_jobs: int | None = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        """Return the outputs with no feature known, and what each column adds to their contrasts.

        `contrasts` is (rows, outputs), and the second is (rows, table columns). A gap adds nothing.
        """
        baseline = self.predict(np.full((1, values.shape[1]), np.nan), np.zeros(1, int))[0]
        by_column = np.zeros((values.shape[1], len(rows)))
        for term in self.terms:
            points = term.scaling.transform(values, rows)
            parts = np.where(np.isnan(points), 0.0, points) * (term.slopes @ contrasts.T)
            if waves := term.waves:
                parts[waves.features] += _exact(term, waves, points[waves.features], contrasts)
            np.add.at(by_column, term.scaling.design.columns, parts)
        return baseline, by_column.T

    def repredictor(self, values: np.ndarray) -> Repredict:
        """For one column, only its own slope, and any waves that run over it, count again."""
        every = np.arange(len(values))
        before, term_of = self.predict(values, every), np.full(values.shape[1], -1)
        for number, term in enumerate(self.terms):
            term_of[term.scaling.design.columns] = number

        def repredict(
            columns: np.ndarray, copies: np.ndarray, rows: np.ndarray
        ) -> np.ndarray | None:
            if (number := term_of[columns].max()) < 0:
                return None
            if len(columns) > 1:
                return self.predict(copies, rows)
            term, origin = self.terms[number], rows % len(values)
            used = np.flatnonzero(term.scaling.design.columns == columns[0])
            if term.waves and np.isin(used, term.waves.features).any():
                return self.predict(copies, rows)
            part = RidgeTerm(term.scaling.only(used), term.slopes[used], None, term.heights[:0])
            return (before - part.predict(values, every))[origin] + part.predict(copies, rows)

        return repredict


def _exact(
    term: RidgeTerm, waves: FourierFeatures, points: np.ndarray, contrasts: np.ndarray
) -> np.ndarray:
    """Return the waves' contributions, with what single precision rounded off spread evenly."""
    parts, known = waves.contributions(points, term.heights @ contrasts.T), ~np.isnan(points)
    change = term.curved(points) - term.curved(np.full((len(points), 1), np.nan))
    shares = known / np.maximum(known.sum(axis=0), 1)
    return parts + shares * ((change * contrasts).sum(axis=1) - parts.sum(axis=0))
