"""Noticing that new samples are on another scale than those of training.

A sample's largest value, its peak, moves with the unit and far more still between logs and raw
values, while it hardly moves with a batch or a cohort. So a view is refused when the peak of the
typical new sample is far from those of training, or when the values have gained or lost a sign.
"""

from __future__ import annotations

import warnings
from typing import NamedTuple, NoReturn

import numpy as np

from .._errors import InputError, InputWarning, Option
from ._memory import as_block, evenly
from ._schema import Scale
from ._table import Table
from ._unchecked import UNCHECKED, is_checking

# Evenly spaced rows and columns tell as much as all would, at a cost that does not grow.
_MOST_TRAINING_ROWS, _MOST_NEW_ROWS, _MOST_COLUMNS = 128, 32, 8192
# The mean of a feature that fewer samples have would give away their values.
_FEWEST_VALUES = 5
# The low and the high leave out the odd training sample, which would blind the check. In a
# view of few features odd peaks are common, so there they are all but the extremes.
_QUANTILES, _QUANTILES_IF_NARROW, _MOST_IN_A_NARROW_VIEW = (0.02, 0.5, 0.98), (0.002, 0.5, 0.998), 4
# A peak is far if it is so many times the median's size, or as much smaller, and beyond the low or
# the high as well. Logged and raw percentages, the closest of the mistakes, are about 6 times
# apart, and cohorts less than 3. The second factor spares views whose peaks vary widely.
_TIMES_THE_MEDIAN, _TIMES_THE_EDGE = 4.0, 2.0
_HIGHEST_CODE, _CLEAR_OF_ZERO = 10, 0.1
# One or two far samples may be odd patients. They get a warning if they are this much farther.
_FEWEST_TO_REFUSE, _FARTHER_IF_FEW = 3, 5.0
# Centred values and logs of shares have half their mass below 0, or more. Noise added to amounts
# gives them less, and a batch effect does not lift a quarter of the mass clear above 0.
_NEGATIVE_SHARE_GAINED, _NEGATIVE_SHARE_LOST = 0.47, 0.25
# With fewer features or values, a subgroup could lie on one side of 0 throughout.
_FEWEST_SIGNED_FEATURES, _FEWEST_SIGNED_VALUES = 5, 200
# A feature has shifted if its mean moved by a quarter of a standard deviation beyond what three
# standard errors allow, and a view if 3% of its features have, as between most pairs of the
# gut cohorts.
_LEAST_SHIFT, _STANDARD_ERRORS, _LEAST_SHARE_SHIFTED = 0.25, 3.0, 0.03


class Shift(NamedTuple):
    """How far a view of new samples has moved from training."""

    view: str
    n_shifted: int  # features whose mean has moved
    n_features: int  # features that could be compared
    ratio: float  # the typical peak, over training's
    note: str


def learn_scales(
    table: Table, targets: np.ndarray | None = None, weights: np.ndarray | None = None
) -> dict[str, Scale]:
    """Summarise each view that has enough numbers to be compared."""
    scales = {}
    for view in table.schema.views if is_checking() else ():
        columns = _some_numeric_columns(table, view)
        cells = _cells(table, view, columns, _MOST_TRAINING_ROWS)
        measured = cells == cells
        filled, counts = np.where(measured, cells, 0), np.maximum(measured.sum(axis=0), 1)
        with np.errstate(over="ignore", invalid="ignore"):
            mean = filled.sum(axis=0) / counts
            deviations = (filled - mean) * measured
            sd = np.sqrt(np.einsum("ij,ij->j", deviations, deviations) / counts)
        watched = (np.count_nonzero(filled, axis=0) >= _FEWEST_VALUES) & (sd > 1e-9 * abs(mean))
        watched &= np.isfinite(sd)
        mean, sd = mean[watched], sd[watched]
        if len(peaks := _peaks(cells[:, watched], mean, sd)) >= _FEWEST_VALUES:
            at = _QUANTILES if len(sd) > _MOST_IN_A_NARROW_VIEW else _QUANTILES_IF_NARROW
            rounded = np.array([_rounded(one) for one in np.quantile(peaks, at)])
            if rounded[2] <= _HIGHEST_CODE and (filled == filled.round()).all():
                rounded[0] = 0  # Flags and grades have no unit to lose.
            if (share := _negative_share(cells)) and len(sd) <= _MOST_IN_A_NARROW_VIEW:
                rounded[0] = 0  # An average patient is at 0 on a centred score.
            scales[view] = Scale(columns[watched], mean, sd, share, len(cells), peaks=rounded)
    return scales


def require_same_scale(table: Table) -> None:
    """Refuse a view on a grossly different scale; of one or two samples, only warn."""
    for view, scale in table.schema.scales.items() if is_checking() else ():
        cells = _cells(table, view, scale.columns, _MOST_NEW_ROWS)
        peaks = _peaks(cells, scale.mean, scale.sd)
        n_far = _count_far(peaks, scale)
        is_very_far = n_far and _count_far(peaks, scale, _FARTHER_IF_FEW)
        if n_far >= _FEWEST_TO_REFUSE or (is_very_far and _are_shares(table, view)):
            _refuse(table, view, _both_peaks(peaks, scale))
        if len(peaks) >= _FEWEST_TO_REFUSE and _changed_sign(table, view, cells):
            signs = "were often negative" if scale.negative_share else "were never negative"
            _refuse(
                table,
                view,
                f"in training its values {signs} and reached a size of {_span(scale.peaks[2])}, "
                f"and here they are {_span(np.nanmin(cells), np.nanmax(cells))}",
            )
        if is_very_far:
            odd = f"In view {view!r}, {_both_peaks(peaks, scale)}. Check its unit."
            warnings.warn(InputWarning(odd), stacklevel=2)


def shifted_views(table: Table) -> list[Shift]:
    """Return the views of new samples that have moved from training, short of being refused."""
    shifts = []
    for view, scale in table.schema.scales.items():
        cells = _cells(table, view, scale.columns, 8 * _MOST_TRAINING_ROWS)
        counts, peaks = (cells == cells).sum(axis=0), _peaks(cells, scale.mean, scale.sd)
        if not (compared := counts >= _FEWEST_VALUES).any():
            continue
        new, sd = cells[:, compared], scale.sd[compared]
        error = np.sqrt(
            np.maximum(np.nanvar(new, axis=0), sd**2) / counts[compared] + sd**2 / scale.n_samples
        )
        moved = abs(np.nanmean(new, axis=0) - scale.mean[compared])
        n_shifted = int((moved > _LEAST_SHIFT * sd + _STANDARD_ERRORS * error).sum())
        ratio = float(np.median(peaks) / scale.peaks[1]) if len(peaks) else np.nan
        if n_shifted >= _LEAST_SHARE_SHIFTED * len(sd):
            note = (
                f"View {view!r} has shifted since training: the mean of {n_shifted} of the "
                f"{len(sd)} features compared has moved by more than chance allows."
            )
            shifts.append(Shift(view, n_shifted, len(sd), ratio, note))
    return shifts


def _some_numeric_columns(table: Table, view: str) -> np.ndarray:
    return evenly(table.schema.numeric_columns(view), _MOST_COLUMNS)


def _cells(table: Table, view: str, columns: np.ndarray, most_rows: int) -> np.ndarray:
    """Return some of the rows that have the view, in the unit that the user gave them in."""
    rows = np.flatnonzero(table.present[:, list(table.schema.views).index(view)])
    cells = table.values[as_block(evenly(rows, most_rows), columns)]
    return np.expm1(cells) if table.schema.transforms.get(view) == "log" else cells


def _peaks(cells: np.ndarray, mean: np.ndarray, sd: np.ndarray) -> np.ndarray:
    """Return the largest absolute value of each sample that says something about the unit."""
    peaks = np.fmax.reduce(abs(cells), axis=1, initial=0)
    if (gaps := np.isnan(cells)).any():
        # Without the features that are usually large, a small peak means nothing.
        weights = np.hypot(mean, sd)
        weights = (weights / weights.max()) ** 2
        lacking = np.maximum(gaps @ weights / weights.sum(), gaps.mean(axis=1))
        peaks = peaks[lacking <= 0.5]
    return peaks[peaks > 0]


def _count_far(peaks: np.ndarray, scale: Scale, farther: float = 1) -> int:
    """Return how many peaks are far off on one side, or 0 unless most are."""
    low, median, high = scale.peaks.tolist()
    floor = min(median / _TIMES_THE_MEDIAN, low / _TIMES_THE_EDGE)
    ceiling = max(median * _TIMES_THE_MEDIAN, high * _TIMES_THE_EDGE)
    n_far = max((peaks < floor / farther).sum(), (peaks > ceiling * farther).sum())
    return int(n_far) if n_far > len(peaks) / 2 else 0


def _negative_share(cells: np.ndarray) -> float:
    if not (negative := cells < 0).any():
        return 0.0
    return float(-cells[negative].sum() / np.nansum(abs(cells)))


def _changed_sign(table: Table, view: str, watched: np.ndarray) -> bool:
    scale = table.schema.scales[view]
    if has_negatives := (watched < 0).any():
        is_suspect = not scale.negative_share and scale.peaks[0] > 0
    else:
        is_suspect = scale.negative_share >= _NEGATIVE_SHARE_LOST
    if not is_suspect:
        return False
    # Rare features, which are not watched, hold most of the negative logs.
    cells = _cells(table, view, _some_numeric_columns(table, view), _MOST_NEW_ROWS)
    nonzero = abs(cells) > 0
    if nonzero.sum() < _FEWEST_SIGNED_VALUES or nonzero.any(axis=0).sum() < _FEWEST_SIGNED_FEATURES:
        return False
    if has_negatives:  # The median, so that an odd sample counts for no more than another.
        return bool(np.median(list(map(_negative_share, cells))) >= _NEGATIVE_SHARE_GAINED)
    # A subgroup high on every feature stays clear of 0, and within the peaks of training.
    if (
        np.nanmin(cells) > _CLEAR_OF_ZERO * np.nanmax(cells)
        and np.nanmax(cells) <= _TIMES_THE_EDGE * scale.peaks[2]
    ):
        return False
    # A feature that nobody had measured may be the one that was negative.
    return not (cells < 0).any() and not np.isnan(cells).all(axis=0).any()


def _are_shares(table: Table, view: str) -> bool:
    """Tell whether the samples sum to 1 or to 100, which shows a unit and not an odd patient."""
    cells = _cells(table, view, table.schema.numeric_columns(view), _MOST_NEW_ROWS)
    if not _has_unit(table, view) or cells.shape[1] < _FEWEST_VALUES:
        return False
    # Rare features may have been dropped since the shares were taken.
    totals = np.nansum(cells, axis=1)
    is_whole = (cells == np.round(cells)).all()  # Counts that sum to 100 are a shallow sample.
    return not is_whole and any(
        ((totals > 0.95 * t) & (totals < 1.001 * t)).all() for t in (1, 100)
    )


def _both_peaks(peaks: np.ndarray, scale: Scale) -> str:
    return (
        f"a sample's largest value was {_span(*scale.peaks[::2])} in training, and is "
        f"{_span(*np.quantile(peaks, _QUANTILES[::2]))} here"
    )


def _rounded(value: float) -> float:
    return float(f"{value:.2g}")


def _span(*ends: float) -> str:
    return " to ".join(dict.fromkeys(f"{_rounded(end):g}" for end in ends))


def _refuse(table: Table, view: str, found: str) -> NoReturn:
    relative = (
        "For abundances, a model fitted with ",
        Option("transform", {view: "relative"}),
        " takes counts, percentages and proportions alike. ",
    )
    raise InputError(
        f"View {view!r} is on another scale than in training: {found}. Give it in the unit of "
        "training, and as logs only if that was. ",
        *(relative if _has_unit(table, view) else ()),
        "If the values are right as they are, ",
        UNCHECKED,
        ".",
    )


def _has_unit(table: Table, view: str) -> bool:
    return table.schema.transforms.get(view) in (None, "log")
