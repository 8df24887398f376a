"""What a model keeps of the scale of its features, and how far new samples have moved from it."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from ._memory import as_block, evenly, pieces
from ._schema import Scale, Sizes, Watched
from ._table import Table
from ._unchecked import is_checking

# Evenly spaced rows and columns tell as much as all would, at a cost that does not grow.
_ROWS_FOR_MEANS, _ROWS_FOR_SIZES, _ROWS_FOR_TIES, _MOST_COLUMNS = 128, 512, 2048, 8192
# A summary of a feature that fewer samples have would give away their values.
FEWEST_VALUES = 5
# With fewer features, a sample's spread is only that of its largest.
FEWEST_FOR_SPREAD = 8
_MOST_WATCHED = 128
# A model is taken to rely on a feature whose correlation with the outcome has a z-score of 3. If
# no feature is strong, the limit is a third of the best z-score, but at least 1.5.
_CLEAR_TIE, _SHARE_OF_THE_BEST, _FAINT_TIE = 3.0, 1 / 3, 1.5
# Logs are rounded outward to this step, so that they reveal no sample's value.
_LOG_STEP = 0.05
# A feature has shifted if its mean moved by a quarter of a standard deviation beyond what three
# standard errors allow, and a view if 3% of its features have, as between most pairs of the
# gut cohorts.
_LEAST_SHIFT, _STANDARD_ERRORS, _LEAST_SHARE_SHIFTED = 0.25, 3.0, 0.03


class Shift(NamedTuple):
    """How far a view of new samples has moved from training."""

    view: str
    n_shifted: int  # features whose mean has moved
    n_features: int  # features that could be compared
    ratio: float  # the size of the values, as their root mean square, over training's
    note: str


def learn_scales(
    table: Table, targets: np.ndarray | None = None, weights: np.ndarray | None = None
) -> dict[str, Scale]:
    """Summarise each view that has enough numbers to be compared.

    `targets` is the outcome as (samples, outputs). Without it no single feature is watched.
    """
    if not is_checking():
        return {}
    watched = {} if targets is None else _watched_features(table, targets, weights)
    scales = {}
    for view in table.schema.views:
        columns = evenly(table.schema.numeric_columns(view), _MOST_COLUMNS)
        cells = cells_of(table, view, columns, _ROWS_FOR_MEANS)
        mean, sd = moments(cells)
        kept = ((abs(cells) > 0).sum(axis=0) >= FEWEST_VALUES) & (sd > 1e-9 * abs(mean))
        kept &= np.isfinite(sd)
        if kept.any() or view in watched:
            mean, sd = mean[kept], sd[kept]
            spread = log_spreads(cells[:, kept], mean, sd)
            sizes = _sizes(spread) if (spread == spread).sum() >= FEWEST_VALUES else None
            below = float(negative_shares(cells.reshape(1, -1))[0])
            scales[view] = Scale(
                columns[kept], mean, sd, below, len(cells), sizes, watched.get(view)
            )
    return scales


def shifted_views(table: Table) -> list[Shift]:
    """Return the views of new samples that have moved from training, short of being refused."""
    shifts = []
    for view, scale in table.schema.scales.items():
        cells = cells_of(table, view, scale.columns, 8 * _ROWS_FOR_MEANS)
        counts = (cells == cells).sum(axis=0)
        if not (compared := counts >= FEWEST_VALUES).any():
            continue
        (new_mean, new_sd), mean, sd = (
            moments(cells[:, compared]),
            scale.mean[compared],
            scale.sd[compared],
        )
        error = np.sqrt(np.maximum(new_sd, sd) ** 2 / counts[compared] + sd**2 / scale.n_samples)
        n_shifted = int((abs(new_mean - mean) > _LEAST_SHIFT * sd + _STANDARD_ERRORS * error).sum())
        if n_shifted >= _LEAST_SHARE_SHIFTED * len(sd):
            ratio = float(np.linalg.norm([new_mean, new_sd]) / np.linalg.norm([mean, sd]))
            note = (
                f"View {view!r} has shifted since training: the mean of {n_shifted} of the "
                f"{len(sd)} features compared has moved by more than chance allows."
            )
            shifts.append(Shift(view, n_shifted, len(sd), ratio, note))
    return shifts


def rows_of(table: Table, view: str) -> np.ndarray:
    return np.flatnonzero(table.present[:, list(table.schema.views).index(view)])


def cells_of(table: Table, view: str, columns: np.ndarray, most_rows: int) -> np.ndarray:
    """Return some of the rows that have the view, in the unit that the user gave them in."""
    cells = table.values[as_block(evenly(rows_of(table, view), most_rows), columns)]
    return as_given(table, view, cells)


def as_given(table: Table, view: str, cells: np.ndarray) -> np.ndarray:
    return np.expm1(cells) if table.schema.transforms.get(view) == "log" else cells


def moments(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each column's mean and standard deviation; 0 for one that has only gaps."""
    with np.errstate(over="ignore", invalid="ignore"):
        mean, deviations, counts = _centred(cells)
        return mean, np.sqrt(np.einsum("ij,ij->j", deviations, deviations) / counts)


def _centred(cells: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Return the columns' means, the deviations from them with 0 for a gap, and the counts."""
    measured = cells == cells
    if measured.all() and len(cells):
        mean = cells.mean(axis=0)
        return mean, cells - mean, np.full(len(mean), len(cells))
    filled, counts = np.where(measured, cells, 0), np.maximum(measured.sum(axis=0), 1)
    mean = filled.sum(axis=0) / counts
    return mean, (filled - mean) * measured, counts


def log_sizes(cells: np.ndarray) -> np.ndarray:
    """Return logs of the absolute values, with NaN for 0, which is the same in every unit."""
    return np.log(np.where(cells == 0, np.nan, abs(cells)))


def share_of_zeros(cells: np.ndarray) -> np.ndarray:
    return np.asarray((cells == 0).sum(axis=0) / np.maximum((cells == cells).sum(axis=0), 1))


def negative_shares(cells: np.ndarray) -> np.ndarray:
    """Return the share of each row's sum of absolute values that comes from negative values."""
    if not (cells < 0).any():
        return np.zeros(len(cells))
    with np.errstate(over="ignore", invalid="ignore"):
        return np.nan_to_num(-np.fmin(cells, 0).sum(axis=1) / np.nansum(abs(cells), axis=1))


def log_spreads(cells: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Return (samples, 1): the log of a sample's SD across the features, over the one expected.

    It moves with the unit and the base of a log, but not with a constant added to every feature.
    """
    if len(mean) < FEWEST_FOR_SPREAD:
        return np.full((len(cells), 1), np.nan)
    measured = cells == cells
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        counts, squares = measured.sum(axis=1), (mean - mean.mean()) ** 2 + sd**2
        expected = measured @ squares / counts - (measured @ (mean - mean.mean()) / counts) ** 2
        ratios = moments(cells.T)[1] / np.sqrt(expected)
        # Without the features that are usually large, a small spread means nothing.
        tells = (2 * (measured @ squares) > squares.sum()) & (counts >= FEWEST_FOR_SPREAD)
    return log_sizes(np.where(tells & np.isfinite(ratios), ratios, 0))[:, None]


def _sizes(logs: np.ndarray) -> Sizes:
    mean, sd = moments(logs)
    return Sizes(
        low=np.floor(np.fmin.reduce(logs) / _LOG_STEP - 1e-6) * _LOG_STEP,
        mean=mean,
        high=np.ceil(np.fmax.reduce(logs) / _LOG_STEP + 1e-6) * _LOG_STEP,
        sd=sd,
        count=(logs == logs).sum(axis=0),
    )


def _watched_features(
    table: Table, targets: np.ndarray, weights: np.ndarray | None
) -> dict[str, Watched]:
    ties = {view: _most_correlated(table, view, targets, weights) for view in table.schema.views}
    best = max(z.max(initial=0) for _, z in ties.values())
    least = min(np.clip(_SHARE_OF_THE_BEST * best, _FAINT_TIE, _CLEAR_TIE), best)
    watched = {}
    for view, (columns, z) in ties.items():
        cells = cells_of(table, view, columns, _ROWS_FOR_SIZES)
        if (kept := (abs(cells) > 0).sum(axis=0) >= FEWEST_VALUES).any():
            watched[view] = Watched(
                columns[kept],
                *_round_ranges(table, view, columns[kept]),
                _sizes(log_sizes(cells[:, kept])),
                share_of_zeros(cells[:, kept]),
                z[kept] >= least,
            )
    return watched


def _most_correlated(
    table: Table, view: str, targets: np.ndarray, weights: np.ndarray | None
) -> tuple[np.ndarray, np.ndarray]:
    """Return the view's features that are most correlated with the outcome, and their z-scores."""
    columns, rows = table.schema.numeric_columns(view), evenly(rows_of(table, view), _ROWS_FOR_TIES)
    if len(rows) < FEWEST_VALUES:
        return columns[:0], np.empty(0)
    z = np.zeros(len(columns))
    with np.errstate(over="ignore", invalid="ignore", divide="ignore"):
        own = np.ones((len(rows), 1)) if weights is None else weights[rows, None]
        mean = np.nansum(targets[rows] * own, axis=0) / (np.isfinite(targets[rows]) * own).sum(0)
        residuals = np.nan_to_num((targets[rows] - mean) * own)
        residuals = np.nan_to_num(residuals / residuals.std(axis=0))
        for piece in pieces(len(columns), len(rows)):
            deviations = _centred(table.values[as_block(rows, columns[piece])])[1]
            # The distance from the mean finds a feature that matters at both its ends.
            for term in (deviations, abs(deviations)):
                norms = np.sqrt(np.einsum("ij,ij->j", term, term))
                if term is not deviations:
                    norms = np.sqrt(norms**2 - term.sum(axis=0) ** 2 / len(rows) + 1e-9 * norms**2)
                z[piece] = np.fmax(z[piece], abs(residuals.T @ term).max(axis=0) / norms)
    closest = np.argsort(-z, kind="stable")[: min(_MOST_WATCHED, np.count_nonzero(z))]
    return columns[closest], z[closest]


def _round_ranges(table: Table, view: str, columns: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = np.full((2, len(columns)), np.nan)
    for piece in pieces(len(table.values), len(columns)):
        cells = as_given(table, view, table.values[piece, columns])
        low, high = np.fmin(low, np.fmin.reduce(cells)), np.fmax(high, np.fmax.reduce(cells))
    step = 10 ** np.floor(np.log10(np.maximum(high - low, 1e-300))) / 2
    return np.floor(low / step + 1e-9) * step, np.ceil(high / step - 1e-9) * step
