"""Refusing a feature that is the outcome itself, under any name, coding, unit or rounding.

A feature is the outcome if it sorts the samples as the outcome does, and chance cannot explain
that. Numbers are sorted into one order, and classes into the same groups. Samples whose cell holds
a code for "unknown" are not counted against it.
"""

from __future__ import annotations

from bisect import bisect_right

import numpy as np
import pandas as pd
from scipy.special import gammaln

from .._errors import InputError, Phrase
from ..data import UNCHECKED, Source, Table, as_block, evenly, is_checking, pieces

# Samples that are looked at first; few features of even a wide table follow the outcome on them.
_FIRST_ROWS = (32, 512)
# A match that is less likely than e**-12 in the whole table is no accident.
_MARGIN_IN_NATS = 12.0
# Unnamed columns are mostly toy data, which scikit-learn's own checks make of up to 20 rows.
_MOST_TOY_ROWS = 20
# A copy of a number may have a few corrected cells, and one of a class a share of unknowns.
_SHARE_CORRECTED, _SHARE_UNKNOWN = 0.02, 0.25
# A coarser feature is a flag or a grade, and a real marker may separate a few doses exactly.
_FEWEST_STEPS = 5


def refuse_outcome_as_feature(table: Table, y: np.ndarray, given: Source, are_labels: bool) -> None:
    """Refuse a column that repeats `y`, or one of its columns."""
    if not is_checking() or (not table.schema.named and len(y) <= _MOST_TOY_ROWS):
        return
    for values, name in zip(y.reshape(len(y), -1).T, given.names, strict=False):
        order = np.argsort(values)[: np.count_nonzero(values == values)]
        is_event = y.ndim > 1 and np.isin(values[order], (0, 1)).all()
        is_coded = are_labels or bool(is_event)
        for view, columns in enumerate(table.schema.views.values()):
            rows = order[table.present[order, view]]
            for column in _suspects(table.values, values, rows, columns, is_coded):
                if _repeats(table, column, values, rows, is_coded, name if given.has_names else ""):
                    raise InputError(
                        f"Column {table.schema.columns[column]!r} is the outcome: it matches ",
                        f"{name!r} of " if y.ndim > 1 else "",
                        given.where,
                        " wherever it is known, but for its coding or rounding, so any model "
                        "would seem perfect. ",
                        Phrase("Drop it from the features", cli="List it in --annotations"),
                        ". If it really is measured beforehand, ",
                        UNCHECKED,
                        ".",
                    )


def _suspects(
    cells: np.ndarray, y: np.ndarray, rows: np.ndarray, columns: np.ndarray, is_coded: bool
) -> np.ndarray:
    """Return the columns that a few samples do not rule out; the `rows` are in the order of `y`."""
    if len(rows) < 2 or y[rows[0]] == y[rows[-1]]:
        return columns[:0]
    if is_coded:
        labels, counts = np.unique(y[rows], return_counts=True)
        first, second = (rows[y[rows] == label] for label in labels[np.argsort(-counts)[:2]])
    for most in _FIRST_ROWS:
        follows = np.empty(len(columns), bool)
        for piece in pieces(len(columns), min(most, len(rows))):
            if is_coded:
                follows[piece] = _may_part(
                    *(
                        cells[as_block(evenly(of, most // 2), columns[piece])]
                        for of in (first, second)
                    )
                )
            else:
                tried = evenly(rows, most)
                follows[piece] = _may_sort(cells[as_block(tried, columns[piece])], y[tried])
        columns = columns[follows]
    return columns


def _may_part(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Tell whether each of two classes has a usual value that the other never has."""

    def has_own_value(own: np.ndarray, other: np.ndarray) -> np.ndarray:
        counts = (own == own).sum(axis=0)
        median = np.take_along_axis(np.sort(own, axis=0), counts[None] // 2, axis=0)
        return np.asarray((2 * (own == median).sum(axis=0) >= counts) & (other != median).all(0))

    return np.asarray(has_own_value(first, second) & has_own_value(second, first))


def _may_sort(cells: np.ndarray, y: np.ndarray) -> np.ndarray:
    """Tell whether the columns are nearly monotone in `y`, ignoring their extreme values."""
    is_inner = (cells > np.fmin.reduce(cells)) & (cells < np.fmax.reduce(cells))
    last_inner = np.maximum.accumulate(is_inner * np.arange(len(y))[:, None], axis=0)
    steps = np.diff(np.take_along_axis(cells, last_inner, axis=0), axis=0)
    counted = is_inner[1:] & (y[1:, None] > y[last_inner[:-1]])
    counted &= np.take_along_axis(is_inner, last_inner[:-1], axis=0)
    rises, falls = ((counted & part).sum(axis=0) for part in (steps > 0, steps < 0))
    # A flag has no inner values, and a genotype has one, though a first few rows may show no more
    # of any feature. They match only an outcome as coarse, unless gaps hide the rest.
    has_steps = rises + falls > 0 if len(y) > _FIRST_ROWS[0] else is_inner.any(axis=0)
    may_vary = has_steps | (2 * np.isnan(cells).sum(axis=0) > len(y))
    if len(np.unique(y)) < _FEWEST_STEPS:
        changes = abs(np.diff(cells, axis=0)) > 0
        may_vary = changes[np.diff(y) == 0].sum(axis=0) <= len(y) * _SHARE_UNKNOWN
        may_vary &= ~(cells == cells[0]).all(axis=0)
    return np.asarray(may_vary & (np.minimum(rises, falls) <= 0.5 + is_inner.sum(axis=0) / 12))


def _repeats(
    table: Table, column: int, y: np.ndarray, rows: np.ndarray, is_coded: bool, name: str
) -> bool:
    """Tell whether one column is `y`."""
    rows = rows[~np.isnan(table.values[rows, column])]
    feature, y, schema = table.values[rows, column], y[rows], table.schema
    if len(y) < 2 or y[0] == y[-1]:
        return False
    has_its_name = schema.features[column].strip().casefold() == name.strip().casefold()
    enough = 0.0 if has_its_name else np.log(len(schema.columns)) + _MARGIN_IN_NATS
    if is_coded:
        return _same_groups(feature, y) > enough
    above, below = feature > feature.min(), feature < feature.max()
    # Bands such as "40-49" sort as numbers do, while a lone pair of sites is no copy of a number.
    if schema.is_category[column] and len(np.unique(feature)) < _FEWEST_STEPS:
        return False
    for known in (np.ones(len(y), bool), above, below, above & below):
        if _same_order(feature[known], y[known]) > enough:
            # Toy data in unnamed columns are often an exact function of one of them.
            step = np.diff(np.unique(feature[known])).min()
            return schema.named or bool(np.median(abs(feature - y)[known]) <= step)
    return False


def _same_groups(feature: np.ndarray, y: np.ndarray) -> float:
    """Return minus the log of the chance of the match, or -1 if the groups are not the same."""
    classes, values = pd.factorize(y)[0], pd.factorize(feature)[0]
    usual = np.array(
        [np.bincount(values[classes == at]).argmax() for at in range(classes.max() + 1)]
    )
    known = np.isin(values, usual)
    sizes = np.bincount(classes[known], minlength=len(usual))
    if (
        len(set(usual)) < len(usual)
        or (values != usual[classes])[known].any()
        or (sizes < (1 - _SHARE_UNKNOWN) * np.bincount(classes)).any()
        or len(set(values[~known])) > 2  # More are the measurements of a marker.
    ):
        return -1.0
    return max(_log_arrangements(sizes) - gammaln(len(sizes) + 1), 1e-9)


def _same_order(feature: np.ndarray, y: np.ndarray) -> float:
    """As `_same_groups`, for numbers. Ties on either side, as rounding makes, fit any order."""
    sizes, y_sizes = (np.unique(values, return_counts=True)[1] for values in (feature, y))
    # The coarser of the two decides how many orders would have fitted.
    coarser = min(sizes, y_sizes, key=len)
    if len(coarser) < _FEWEST_STEPS and not (len(coarser) > 1 and _is_one_to_one(feature, y)):
        return -1.0
    in_order = max(_longest_rise(way[np.lexsort((way, y))]) for way in (feature, -feature))
    n_corrected = len(y) - in_order
    # Where most samples share a value, those are in order whatever the rest are.
    if n_corrected > _SHARE_CORRECTED * (len(y) - max(sizes.max(), y_sizes.max())):
        return -1.0
    return max(_log_arrangements(coarser) - np.log(2) - 2 * n_corrected * np.log(len(y)), 1e-9)


def _is_one_to_one(feature: np.ndarray, y: np.ndarray) -> bool:
    return np.array_equal(pd.factorize(feature)[0], pd.factorize(y)[0])


def _longest_rise(values: np.ndarray) -> int:
    """Return the length of the longest subsequence that never falls, by patience sorting."""
    ends: list[float] = []
    for value in values.tolist():
        at = bisect_right(ends, value)
        ends[at : at + 1] = [value]
    return len(ends)


def _log_arrangements(sizes: np.ndarray) -> float:
    return float(gammaln(sizes.sum() + 1) - gammaln(sizes + 1).sum())
