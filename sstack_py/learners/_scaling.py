"""Putting a view's features on the scale at which distances between samples mean most."""

from __future__ import annotations

import math
from dataclasses import dataclass, fields

import numpy as np

from .._compile import kernel, step
from .._errors import InputError
from ..data import Table
from ._design import Design, learn_design

_CELLS_PER_BATCH = 1 << 21
# A feature is skewed beyond this third moment. Its log bends at a low quantile of what is not 0.
_SKEWED, _KNEE_QUANTILE = 1.0, 0.1
# Standardising a rare level fully would make its few samples outliers.
_LEAST_LEVEL_SPREAD = 0.25


@dataclass(frozen=True, eq=False)
class Scaling:
    design: Design
    knee: np.ndarray  # a value becomes log1p(log1p(value / knee)); 0 leaves it as it is
    low: np.ndarray  # then it is clipped, so that one wild value cannot swamp the rest
    high: np.ndarray
    centre: np.ndarray
    factor: np.ndarray

    def transform(self, values: np.ndarray, rows: np.ndarray, dtype: type = float) -> np.ndarray:
        """Return the centred, scaled numbers as (features, rows), with NaN for gaps."""
        if dtype is float:
            return _numbers(self, values, rows)
        scaled: np.ndarray = np.empty((len(self.knee), len(rows)), dtype)
        for batch in _batches(len(self.knee), len(rows)):
            scaled[batch] = _numbers(self.only(batch), values, rows)
        return scaled

    def only(self, kept: np.ndarray | slice, factor: np.ndarray | float = 1.0) -> Scaling:
        knee, low, high, centre = (a[kept] for a in (self.knee, self.low, self.high, self.centre))
        return Scaling(self.design.only(kept), knee, low, high, centre, self.factor[kept] * factor)


def join_scalings(parts: list[Scaling]) -> Scaling:
    def joined(items: list[Scaling] | list[Design], skip: int) -> list[np.ndarray]:
        names = [field.name for field in fields(items[0])[skip:]]
        return [np.concatenate([getattr(item, name) for item in items]) for name in names]

    return Scaling(Design(*joined([part.design for part in parts], 0)), *joined(parts, 1))


def learn_scaling(table: Table, rows: np.ndarray, columns: np.ndarray) -> Scaling:
    """Return a view's scaling, under which the variances of its features add up to 1.

    A view of counts or intensities, known by its skew, is logged and not standardised: scaling
    would lift each rare feature to the size of the common ones. Any other view is standardised.
    """
    design = learn_design(table, rows, columns, fill_gaps=False)
    knee = np.zeros(len(design.columns))
    low, high, centre, spread, skew = _describe(design, knee, table.values, rows)
    varies = np.flatnonzero(high > low)
    if len(varies) and ((low >= 0) & (skew > _SKEWED))[varies].mean() > 0.5:
        knee = np.where(low >= 0, _knees(design, table.values, rows), 0)
        low, high, centre, spread, _ = _describe(design, knee, table.values, rows)
    least = np.where(design.level >= 0, _LEAST_LEVEL_SPREAD, 0)
    with np.errstate(invalid="ignore", divide="ignore"):
        factor = np.where(knee > 0, 1, 1 / np.maximum(spread, least))
        factor /= np.linalg.norm((spread * factor)[varies])
    return Scaling(design, knee, low - 2 * spread, high + 2 * spread, centre, factor).only(varies)


def _only_logs(design: Design, knee: np.ndarray) -> Scaling:
    return Scaling(design, knee, *(np.full(len(knee), same) for same in (-np.inf, np.inf, 0, 1)))


def _batches(n_features: int, n_rows: int) -> list[slice]:
    size = max(1, _CELLS_PER_BATCH // max(n_rows, 1))
    return [slice(at, at + size) for at in range(0, n_features, size)]


def _knees(design: Design, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    knees = np.zeros(len(design.columns))
    for batch in _batches(len(knees), len(rows)):
        ordered = _numbers(_only_logs(design.only(batch), knees[batch]), values, rows)
        ordered.sort(axis=1)
        n_zero, n_positive = (ordered <= 0).sum(axis=1), (ordered > 0).sum(axis=1)
        at = np.minimum(n_zero + (_KNEE_QUANTILE * n_positive).astype(int), len(rows) - 1)
        knees[batch] = np.where(n_positive > 0, ordered[np.arange(len(at)), at], 0)
    return knees


def _describe(design: Design, knee: np.ndarray, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    """Return each feature's least and largest value, mean, standard deviation and skewness."""
    found = np.empty((len(knee), 5))
    for batch in _batches(len(knee), len(rows)):
        _summarise(
            _numbers(_only_logs(design.only(batch), knee[batch]), values, rows), found[batch]
        )
    return found.T


def _numbers(scaling: Scaling, values: np.ndarray, rows: np.ndarray) -> np.ndarray:
    design, knee = scaling.design, scaling.knee
    settings = np.array(
        [design.level, knee, scaling.low, scaling.high, scaling.centre, scaling.factor], float
    )
    inside = (design.columns >= 0) & (design.columns < values.shape[1])
    if not (inside.all() and settings.shape == (6, len(design.columns))):
        raise InputError("The model is damaged: a member's columns do not fit its table.")
    by_feature = values.flags.f_contiguous
    flat = values.ravel(order="F" if by_feature else "C")
    flat.flags.writeable = False  # One compiled form serves every table.
    row_stride, feature_stride = (1, len(values)) if by_feature else (values.shape[1], 1)
    starts = rows.astype(np.int64) * row_stride, design.columns.astype(np.int64) * feature_stride
    numbers = np.empty((len(knee), len(rows)))
    _gather(flat, *starts, settings, numbers)
    return numbers


@kernel
def _gather(
    flat: np.ndarray,
    row_starts: np.ndarray,
    feature_starts: np.ndarray,
    settings: np.ndarray,
    numbers: np.ndarray,
) -> None:
    """Fill `numbers` from a table's `flat` cells. A gap fails every comparison, and stays NaN."""
    for feature in range(len(feature_starts)):
        start, level, knee = feature_starts[feature], settings[0, feature], settings[1, feature]
        low, high = settings[2, feature], settings[3, feature]
        centre, factor = settings[4, feature], settings[5, feature]
        own = numbers[feature]
        # Each step has a loop of its own, so that the plain ones use vectors.
        for row in range(len(own)):
            own[row] = flat[np.uint64(start + row_starts[row])]
        for row in range(len(own) if level >= 0 or knee else 0):
            value = own[row]
            if level >= 0 and value == value:
                value = 1.0 if value == level else 0.0
            own[row] = _logged(value, knee) if knee else value
        for row in range(len(own)):
            value = low if own[row] < low else own[row]
            own[row] = ((high if value > high else value) - centre) * factor


@step
def _logged(value: float, knee: float) -> float:
    """Twice the log gives nearly the ranks, with nothing to store."""
    return 0.0 if value <= 0 else math.log(1 + math.log(1 + value / knee))


@kernel
def _summarise(numbers: np.ndarray, found: np.ndarray) -> None:
    for feature in range(len(numbers)):
        low, high = np.inf, -np.inf
        for row in range(numbers.shape[1]):
            value = numbers[feature, row]
            low, high = value if value < low else low, value if value > high else high
        count, first, second, third, per_range = 0.0, 0.0, 0.0, 0.0, 1 / (high - low)
        for row in range(numbers.shape[1]):
            unit = (numbers[feature, row] - low) * per_range  # Powers of raw values may overflow.
            if unit == unit:
                count, first = count + 1, first + unit
                second, third = second + unit * unit, third + unit * unit * unit
        mean = first / count
        spread = math.sqrt(second / count - mean * mean)
        found[feature, 0], found[feature, 1] = low, high
        found[feature, 2], found[feature, 3] = low + mean * (high - low), spread * (high - low)
        found[feature, 4] = (third / count - mean * (3 * spread**2 + mean**2)) / spread**3
