"""The blocks of scaled features that the kernel ridge members are fitted on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from .._tasks import generator
from ..data import Table
from ._coefficients import FourierFeatures
from ._scaling import Scaling, join_scalings, learn_scaling

# Among more features than this, all samples are about equally far apart and curves add nothing.
_MOST_CURVED_FEATURES = 32
_MOST_WAVES, _WAVES_PER_FEATURE = 128, 20
_MOST_FOCUSED_FEATURES = 300
_CELLS_PER_BATCH = 1 << 18
# A bend must pass this χ² before it counts, or it would double every noise feature's chance.
_BEND_THRESHOLD = 4


class Basis:
    """Numbers whose products make a kernel, as (numbers, table rows) in single precision."""

    def __init__(self, numbers: np.ndarray) -> None:
        self.numbers = numbers

    @cached_property
    def _whole_kernel(self) -> np.ndarray:
        return self.numbers.T @ self.numbers

    def times(self, coefficients: np.ndarray, rows: np.ndarray) -> np.ndarray:
        return self.numbers.take(rows, axis=1).T @ coefficients.astype(np.float32)

    def kernel(self, rows: np.ndarray) -> np.ndarray:
        """Return the kernel among `rows`. That of the whole table is kept if most are asked for."""
        if 3 * len(rows) > 2 * self.numbers.shape[1]:
            return self._whole_kernel.take(rows, axis=0).take(rows, axis=1)
        part = self.numbers.take(rows, axis=1)
        return part.T @ part


@dataclass(frozen=True, eq=False)
class Block:
    """Features whose variances add up to 1, with 0 for gaps."""

    scaling: Scaling
    straight: Basis
    variances: np.ndarray  # (features,)
    gaps: np.ndarray  # (features, table rows)
    lacking: np.ndarray  # (table rows,) the share of the variance that a sample lacks
    waves: FourierFeatures | None
    curved: Basis | None  # the waves, less `wave_means` and times `wave_factor`
    wave_means: np.ndarray
    wave_factor: float

    @property
    def bases(self) -> list[Basis]:
        return [self.straight] if self.curved is None else [self.straight, self.curved]

    def predict_showing(
        self, shown: np.ndarray, coefficients: Sequence[np.ndarray], rows: np.ndarray
    ) -> np.ndarray:
        """Return (choices, rows, outputs), with only the features in `shown` known."""
        points = self.straight.numbers.take(rows, axis=1)
        outputs = points.T @ (shown[:, :, None] * coefficients[0]).astype(np.float32)
        if self.waves is not None:
            chosen, heights = self.waves.features, coefficients[1] * self.wave_factor
            points = np.where(self.gaps[np.ix_(chosen, rows)], np.nan, points[chosen])
            for own, known in zip(outputs, shown[:, chosen], strict=True):
                waves = self.waves.at(np.where(known[:, None], points, np.nan))
                own += waves.T @ heights.astype(np.float32) - self.wave_means @ heights
        return outputs


def _block(scaling: Scaling, points: np.ndarray, n_curved: int, seed: int) -> Block:
    """Return the block of `points`, with waves over the `n_curved` that vary most."""
    gaps = np.isnan(points)
    np.copyto(points, 0, where=gaps)
    counts = np.maximum(points.shape[1] - gaps.sum(axis=1), 1)
    variances = np.einsum("jr,jr->j", points, points) / counts + 1e-30
    lacking = np.einsum("j,jr->r", (variances / variances.sum()).astype(np.float32), gaps)
    if not n_curved:
        return Block(scaling, Basis(points), variances, gaps, lacking, None, None, np.empty(0), 1.0)
    chosen = np.argsort(-variances, kind="stable")[:n_curved]
    n_waves = min(_MOST_WAVES, _WAVES_PER_FEATURE * len(chosen))
    waves = FourierFeatures(
        chosen, variances[chosen], generator(seed).normal(size=(n_waves, len(chosen)))
    )
    numbers = waves.at(np.where(gaps[chosen], np.nan, points[chosen]))
    measured = (1 - lacking) / (1 - lacking).sum()
    # With no feature known the waves are 0, so an absent view adds exactly nothing.
    means = waves.at(np.full((len(chosen), 1), np.nan))[:, 0]
    numbers -= means[:, None]
    factor = max(float(np.einsum("jr,jr->r", numbers, numbers) @ measured), 1e-3 * n_waves) ** -0.5
    numbers *= factor
    return Block(
        scaling, Basis(points), variances, gaps, lacking, waves, Basis(numbers), means, factor
    )


def view_block(table: Table, view: int, seed: int) -> Block | None:
    """Return a view as a block, or None if nothing in it varies."""
    rows, columns = np.flatnonzero(table.present[:, view]), table.schema.columns_of([view])
    if not len(rows) or not (width := len((scaling := learn_scaling(table, rows, columns)).knee)):
        return None
    points = scaling.transform(table.values, np.arange(len(table.values)), np.float32)
    return _block(scaling, points, width if width <= _MOST_CURVED_FEATURES else 0, seed)


def evidence(block: Block, targets: np.ndarray, weightings: np.ndarray) -> np.ndarray:
    """Return (weightings, features): the χ² for a line, plus that for a bend where it is clear.

    `weightings` is (weightings, table rows), with 0 for the rows that one leaves out.
    """
    weights = weightings * (block.lacking < 1 - 1e-4)
    totals = np.maximum(weights.sum(axis=1, keepdims=True), 1e-300)
    centred = targets.T[:, None] - (weights @ targets).T[:, :, None] / totals
    scores = weights * centred  # (outputs, weightings, rows)
    # The scores' own variance makes these χ² for any weights and any outcome.
    noise = np.sqrt((scores**2).sum(axis=(0, 2))[:, None] / totals)
    scores /= np.where(noise > 0, noise, np.inf)
    sides = np.concatenate([weights[None], scores]).reshape(-1, len(targets)).astype(np.float32)
    size, found = max(1, _CELLS_PER_BATCH // len(targets)), []
    for at in range(0, len(block.gaps), size):
        # A feature's spread is about 1 again, so that its fourth power does not underflow.
        x = block.straight.numbers[at : at + size] * np.float32(len(block.gaps) ** 0.5)
        known, squares = (~block.gaps[at : at + size]).astype(np.float32), x * x
        sums = [(sides @ power.T).astype(float) for power in (known, x, squares)]
        higher = [sides[: len(weights)] @ (squares * power).T for power in (x, squares)]
        found.append(_chi_squares(np.reshape(sums, (3, -1, len(weights), len(x))), *higher))
    return np.hstack(found)


def _chi_squares(sums: np.ndarray, cubes: np.ndarray, fourths: np.ndarray) -> np.ndarray:
    """`sums` is (powers 0 to 2, the weights then each output's scores, weightings, features)."""
    count = np.maximum(sums[0, 0], 1e-30)
    mean, square = sums[1, 0] / count, sums[2, 0] / count
    variance = square - mean**2
    variance = np.where(variance > 1e-5 * square, variance, np.inf)
    line = sums[1, 1:] - mean * sums[0, 1:]
    # The bend is the square, less its own regression on the feature.
    shared = cubes / count - mean * square
    bend = sums[2, 1:] - square * sums[0, 1:] - shared / variance * line
    bend_variance = fourths / count - square**2 - shared**2 / variance
    bend_variance = np.where(bend_variance > 1e-4 * fourths / count, bend_variance, np.inf)
    bent = (bend**2).sum(axis=0) / bend_variance / count
    return (line**2).sum(axis=0) / variance / count + np.maximum(bent - _BEND_THRESHOLD, 0)


def focused_block(blocks: Sequence[Block], chi_squares: Sequence[np.ndarray], seed: int) -> Block:
    """Return one block of the features that bear on the outcome, each sized by its evidence."""
    masses, variances = [], []
    n_features = sum(len(block.gaps) for block in blocks)
    for block, chi_square in zip(blocks, chi_squares, strict=True):
        variance, width = block.variances, len(block.gaps)
        # The largest of p null statistics is about 2 log p; masses level off beyond it.
        threshold = 3 * np.log(n_features + 1)
        strength = (chi_square * np.sqrt(variance * width) / threshold) ** 3
        masses.append((strength / (1 + strength) + 1e-12) * variance * width)
        variances.append(variance)
    mass = np.concatenate(masses)
    kept = np.sort(np.argsort(-mass, kind="stable")[:_MOST_FOCUSED_FEATURES])
    factors = np.sqrt(mass[kept] / mass[kept].sum() / np.concatenate(variances)[kept])
    starts = np.cumsum([0, *map(len, masses)])
    owns = [
        own - start
        for own, start in zip(
            np.split(kept, np.searchsorted(kept, starts[1:-1])), starts, strict=False
        )
    ]
    parts = list(zip(blocks, owns, strict=True))
    points = np.vstack([block.straight.numbers[own] for block, own in parts])
    np.copyto(points, np.nan, where=np.vstack([block.gaps[own] for block, own in parts]))
    points *= factors[:, None].astype(np.float32)
    scaling = join_scalings([block.scaling.only(own) for block, own in parts])
    return _block(scaling.only(np.arange(len(kept)), factors), points, _MOST_CURVED_FEATURES, seed)
