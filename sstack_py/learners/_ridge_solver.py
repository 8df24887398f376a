"""Weighted ridge regression on several bases, each with a variance of its own.

It is a Gaussian process: the kernel is the bases' kernels times their variances, plus a constant
for the intercept. It is solved in the dual or the primal form, whichever has fewer unknowns
(Rasmussen and Williams 2006, equations 2.11 and 2.12).
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

import numpy as np
from scipy.linalg import cho_solve, lapack

from ._blocks import Basis

_ROWS_PER_BATCH = 2048


class Solver(Protocol):
    def solve(self, targets: np.ndarray, noise: np.ndarray) -> np.ndarray:
        """Fit, given each row's noise variance, and return the fitted values."""

    def coefficients(self) -> list[np.ndarray]:
        """Return the last fit's coefficients for each basis, and then its intercept."""

    def without_each(self, folds: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Return `coefficients` as they would be without each fold, the folds on a first axis."""


def solver(bases: Sequence[Basis], variances: np.ndarray, rows: np.ndarray) -> Solver:
    kind = _Dual if len(rows) <= sum(len(one.numbers) for one in bases) else _Primal
    return kind(bases, variances, rows)


class _Dual:
    def __init__(self, bases: Sequence[Basis], variances: np.ndarray, rows: np.ndarray) -> None:
        self._bases, self._variances, self._rows = bases, variances, rows
        self._kernel = np.ones((len(rows), len(rows)), np.float32)
        for basis, variance in zip(bases, variances, strict=True):
            self._kernel += np.float32(variance) * basis.kernel(rows)

    def solve(self, targets: np.ndarray, noise: np.ndarray) -> np.ndarray:
        covariance = self._kernel.astype(float)
        np.einsum("ii->i", covariance)[:] += noise
        self._targets, self._lower = targets, np.linalg.cholesky(covariance)
        self._dual = cho_solve((self._lower.T, False), targets, check_finite=False)
        return targets - noise[:, None] * self._dual

    def coefficients(self) -> list[np.ndarray]:
        return self._from_dual(self._dual)

    def _from_dual(self, dual: np.ndarray) -> list[np.ndarray]:
        by_row = np.zeros((self._bases[0].numbers.shape[1], dual.shape[1]), np.float32)
        np.add.at(by_row, self._rows, dual.astype(np.float32))
        pairs = zip(self._bases, self._variances, strict=True)
        return [*(variance * (one.numbers @ by_row) for one, variance in pairs), dual.sum(axis=0)]

    def without_each(self, folds: Sequence[np.ndarray]) -> list[np.ndarray]:
        """Leaving rows out is the same as giving each an intercept of its own."""
        root, duals = lapack.dtrtri(self._lower.T, lower=False)[0], []
        for inside in folds:
            part = root[inside]
            own_intercepts = np.linalg.solve(part @ part.T, self._dual[inside])
            duals.append(self._dual - root @ (part.T @ own_intercepts))
        return [
            np.array(np.split(found, len(folds), -1)) for found in self._from_dual(np.hstack(duals))
        ]


class _Primal:
    def __init__(self, bases: Sequence[Basis], variances: np.ndarray, rows: np.ndarray) -> None:
        widths = [len(basis.numbers) for basis in bases]
        constant = np.ones((1, len(rows)), np.float32)
        self._numbers = np.vstack([*(one.numbers.take(rows, axis=1) for one in bases), constant])
        self._penalties = np.r_[np.repeat(1 / variances, widths), 1.0]
        self._ends = np.cumsum(widths)

    def _normal_equations(self, rows: np.ndarray) -> np.ndarray:
        """Return the weighted products of the numbers with themselves, and with the targets."""
        width = len(self._numbers)
        products = np.zeros((width, width + self._targets.shape[1]))
        for batch in np.array_split(rows, 1 + len(rows) // _ROWS_PER_BATCH):
            part = self._numbers.take(batch, axis=1) * self._roots[batch]
            products[:, :width] += part @ part.T
            products[:, width:] += part @ (self._targets[batch] * self._roots[batch, None])
        return products

    def _solution(self, products: np.ndarray) -> np.ndarray:
        square, sides = np.hsplit(products, [len(products)])
        # The products have single precision, and must not outweigh the penalty by rounding.
        diagonal = self._penalties + 1e-6 * self._products.diagonal()
        lower = np.linalg.cholesky(square + np.diag(diagonal))
        return cho_solve((lower.T, False), sides, check_finite=False)

    def solve(self, targets: np.ndarray, noise: np.ndarray) -> np.ndarray:
        self._targets, self._roots = targets.astype(np.float32), (noise**-0.5).astype(np.float32)
        self._products = self._normal_equations(np.arange(len(noise)))
        self._found = self._solution(self._products)
        return (self._numbers.T @ self._found.astype(np.float32)).astype(float)

    def coefficients(self) -> list[np.ndarray]:
        *slopes, intercept = np.split(self._found, self._ends)
        return [*slopes, intercept[0]]

    def without_each(self, folds: Sequence[np.ndarray]) -> list[np.ndarray]:
        found = [self._solution(self._products - self._normal_equations(one)) for one in folds]
        *slopes, intercepts = np.split(np.array(found), self._ends, axis=1)
        return [*slopes, intercepts[:, 0]]
