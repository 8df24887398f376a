"""Refusing new samples whose values cannot mean what those of training did.

Another unit, or another base of a log, multiplies every value by one factor. One test looks for
such a factor, both in each feature that the model relies on and in the spread of each sample's
values across a view. A subgroup, such as the cases alone, also has larger or smaller values, but
stays within training's range; a few odd patients leave the range, but do not move the others.

Z-scores and logs of amounts also move the origin, which shows in the view as a whole.
"""

from __future__ import annotations

import warnings
from typing import Any, NoReturn

import numpy as np
from scipy.special import bdtrc

from .._errors import InputError, InputWarning, Option, Part, some
from ._codes import is_code
from ._memory import pieces
from ._scale import (
    FEWEST_FOR_SPREAD,
    FEWEST_VALUES,
    as_given,
    cells_of,
    log_sizes,
    log_spreads,
    moments,
    negative_shares,
    share_of_zeros,
)
from ._schema import Scale, Sizes, Watched
from ._table import Table
from ._unchecked import UNCHECKED, is_checking
from ._wording import GAP

_ROWS_FOR_A_VIEW, _ROWS_FOR_A_FEATURE = 32, 256
# A wider view is taken to be one assay with one unit. A narrower one may have a unit for each test.
_WIDEST_PANEL = 32
# The smallest factors that count. Bases of logs differ by 1.44 or more, and a feature's units by 2
# or more. Below a factor of 4, it must also exceed 3 standard deviations of the feature's logs.
_LEAST_FOR_A_VIEW, _LEAST_FOR_A_FEATURE, _ALWAYS_ENOUGH, _LEAST_IF_CENTRED = np.log([1.3, 2, 4, 5])
_DEVIATIONS_FOR_A_FEATURE = 3
# Amounts may differ severalfold with the depth of a run.
_LEAST_FOR_AMOUNTS = np.log(3)
# A cohort like the highest or lowest tenth of training is a subgroup, not a mistake.
_SMALLEST_SUBGROUP, _CHANCE = 0.1, 1e-3
# A marker may fall to nearly nothing in a handful of treated patients.
_FEWEST_SAMPLES, _FEWEST_IF_LOWER = 3, 8
# With too few samples for the test, they must be this many standard deviations out of range.
_DEVIATIONS_IF_FEW = 5.0
# A shift counts if it is this many times what chance or a new batch would give.
_BEYOND_NOISE = 5.0
# log |x| has an SD of 1.1 for a standard normal x. A larger SD means many values near 0.
_SD_IF_CENTRED = 1.5
# The coefficient of variation that separates logs (below) from amounts (above).
_VARIATION_OF_AMOUNTS = 0.4
# Centred values have half their mass below 0. Noise added to amounts gives them less.
_NEGATIVE_SHARE_IF_CENTRED, _FEWEST_SIGNS = 0.47, 200


def require_same_scale(table: Table) -> None:
    """Refuse a view or a feature on another scale than in training, and codes for gaps."""
    for view, scale in table.schema.scales.items() if is_checking() else ():
        if not len(cells := cells_of(table, view, scale.columns, _ROWS_FOR_A_VIEW)):
            continue
        _check_origin(table, view, cells)
        _check_spread(table, view, cells)
        if scale.watched is not None:
            _check_features(table, view, scale.watched)


def _factors(
    logs: np.ndarray, sizes: Sizes, least: np.ndarray, is_centred: np.ndarray | bool = False
) -> np.ndarray:
    """Return the log of the factor by which each column was multiplied, or 0 if it was not."""
    shift = moments(logs)[0] - sizes.mean
    is_large = abs(shift) > np.minimum(least, _ALWAYS_ENOUGH)
    if not is_large.any():
        return np.zeros(len(shift))
    counts = (logs == logs).sum(axis=0)
    n_outside = np.where(shift > 0, logs > sizes.high, logs < sizes.low).sum(axis=0)
    honest_rate = np.minimum(1 / (_SMALLEST_SUBGROUP * sizes.count), 0.5)
    is_outside = bdtrc(n_outside - 1, counts, honest_rate) < _CHANCE
    # Values around 0 that shrink never leave the range.
    errors = sizes.sd / np.sqrt(np.maximum(counts, 1))
    is_outside |= is_centred & (-shift > np.maximum(_LEAST_IF_CENTRED, _BEYOND_NOISE * errors))
    restored = logs - shift
    fit = (restored > sizes.low - sizes.sd) & (restored < sizes.high + sizes.sd)
    moved_together = np.maximum(fit.sum(axis=0), n_outside) >= 0.8 * counts
    return np.where(is_large & is_outside & moved_together, shift, 0)


def _check_spread(table: Table, view: str, cells: np.ndarray) -> None:
    scale = table.schema.scales[view]
    if scale.spread is not None:
        logs, sizes = log_spreads(cells, scale.mean, scale.sd), scale.spread
    elif len(scale.peaks) and len(scale.mean) >= FEWEST_FOR_SPREAD:
        logs, sizes = _peaks_of_format_2(cells, scale.peaks, scale.n_samples)
    else:
        return
    is_signed, varies = bool(scale.mean.min() < 0), _varies_widely(scale)
    least = (
        _LEAST_FOR_AMOUNTS if (varies and not is_signed) or _are_whole(cells) else _LEAST_FOR_A_VIEW
    )
    outside = np.fmax(np.fmin.reduce(logs) - sizes.high, sizes.low - np.fmax.reduce(logs))
    is_far = outside[0] > _DEVIATIONS_IF_FEW * max(sizes.sd[0], least / 3)
    if (logs == logs).sum() >= _FEWEST_SAMPLES:
        # Format 2 has only the largest values, which vary too much to show a small factor.
        enough = _ALWAYS_ENOUGH if scale.spread is None else least
        factor = _factors(logs, sizes, np.array([enough]))[0]
        is_wrong = is_far or factor != 0
    else:  # One sample of counts may have any depth, and one of log ratios may be flat.
        is_wrong = is_far and not (_are_whole(cells) or (varies and is_signed))
    if not (is_wrong or is_far):
        return
    shift = np.nanmean(logs) - sizes.mean[0]
    may_be_one_value = len(cells) < _FEWEST_SAMPLES or not _is_assay(table, view)
    if may_be_one_value and not _moved_most_features(table, view, shift):
        return
    found = f"a sample's values spread {_times(shift)} as then, and are {_span(cells)} here"
    if is_wrong:
        _refuse_view(table, view, found)
    _warn(view, found)


def _moved_most_features(table: Table, view: str, shift: float) -> bool:
    """Tell whether most features moved. One huge value can change the spread just as much."""
    if (watched := table.schema.scales[view].watched) is None:
        return True
    cells = cells_of(table, view, watched.columns, _ROWS_FOR_A_VIEW)
    moves = (log_sizes(cells) - watched.sizes.mean) * np.sign(shift)
    return bool(2 * (moves > min(abs(shift) / 4, 1)).sum() >= (moves == moves).sum())


def _varies_widely(scale: Scale) -> bool:
    """Tell whether both the largest features and the watched ones vary as amounts do."""
    largest = np.argpartition(scale.mean, -FEWEST_FOR_SPREAD)[-FEWEST_FOR_SPREAD:]
    of_largest = scale.sd[largest].sum() > _VARIATION_OF_AMOUNTS * scale.mean[largest].sum()
    if scale.watched is None:
        return bool(of_largest)
    return bool(of_largest and np.median(scale.watched.sizes.sd) > _VARIATION_OF_AMOUNTS)


def _peaks_of_format_2(cells: np.ndarray, peaks: np.ndarray, n: int) -> tuple[np.ndarray, Sizes]:
    """Such a model knows the samples' largest values, and not their spreads."""
    low, median, high = np.log(np.maximum(peaks, 1e-300))[:, None]
    largest = np.where(np.isnan(cells).mean(axis=1) < 0.1, np.fmax.reduce(abs(cells), axis=1), 0)
    sizes = Sizes(low, median, high, np.array([_ALWAYS_ENOUGH / 2]), np.array([n]))
    return log_sizes(largest)[:, None], sizes


def _check_origin(table: Table, view: str, cells: np.ndarray) -> None:
    scale = table.schema.scales[view]
    if not scale.negative_share and (cells < 0).any():
        # Rare features, which have no summary, hold most of the negative logs.
        every = cells_of(table, view, table.schema.numeric_columns(view), _ROWS_FOR_A_VIEW)
    else:
        every = cells
    if _changed_sign(every, scale):
        then = "often" if scale.negative_share else "never"
        usual = f"with means of {_span(scale.mean)}"
        found = f"its features were {then} negative, {usual}, and are {_span(every)} here"
        _refuse_view(table, view, found)
    if _are_z_scores(cells, scale):
        _refuse_view(table, view, "its features look like z-scores here, and did not then")
    if (watched := scale.watched) is None or len(cells) < _FEWEST_SAMPLES:
        return
    cells = cells_of(table, view, watched.columns, _ROWS_FOR_A_VIEW)
    margin = (watched.high - watched.low) / 4
    is_outside = (cells < watched.low - margin) | (cells > watched.high + margin)
    has_left = 2 * is_outside.sum(axis=0) > (cells == cells).sum(axis=0)
    if has_left.sum() >= max(len(has_left) / 2, FEWEST_VALUES):
        at = np.argmax(has_left)
        found = _both_ranges(table, watched, at, cells[:, at])
        _refuse_view(table, view, f"most features are out of range. For one, {found}")


def _changed_sign(cells: np.ndarray, scale: Scale) -> bool:
    """Tell whether amounts have become centred values or logs of shares, or the reverse."""
    if (n_negative := (cells < 0).any(axis=0).sum()) and not scale.negative_share:
        is_centred = np.median(negative_shares(cells)) >= _NEGATIVE_SHARE_IF_CENTRED
        return bool(is_centred and n_negative >= FEWEST_FOR_SPREAD)
    if n_negative or scale.negative_share < _NEGATIVE_SHARE_IF_CENTRED / 2:
        return False
    # A subgroup that is high on every feature has no negatives either, but stays clear of 0.
    is_complete = len(cells) >= _FEWEST_SAMPLES and not np.isnan(cells).all(axis=0).any()
    if not is_complete or cells.shape[1] < FEWEST_FOR_SPREAD or (cells > 0).sum() < _FEWEST_SIGNS:
        return False
    return bool(np.nanquantile(cells, 0.1) < np.nanmax(cells) / 10)


def _are_z_scores(cells: np.ndarray, scale: Scale) -> bool:
    """Tell whether the features are far more like a mean of 0 and an SD of 1 than like training."""
    if len(cells) < FEWEST_VALUES or not (cells < 0).any():
        return False
    mean, sd = moments(cells)
    if not (varies := (sd > 1e-9 * abs(mean)) & np.isfinite(sd)).any():
        return False

    def distance(other_mean: np.ndarray, other_sd: np.ndarray) -> float:
        gaps = abs(mean - other_mean) / np.maximum(sd, other_sd), abs(np.log(sd / other_sd))
        return float(np.median(np.add(*gaps)[varies]))

    with np.errstate(divide="ignore", over="ignore", invalid="ignore"):
        from_standard = distance(np.zeros(1), np.ones(1))
        from_training = distance(scale.mean, scale.sd)
    noise = (1 + 6 / np.sqrt(varies.sum())) / np.sqrt(len(cells))
    return bool(from_standard < 0.2 + 2 * noise and from_training > from_standard + 0.25 + noise)


def _check_features(table: Table, view: str, watched: Watched) -> None:
    cells = cells_of(table, view, watched.columns, _ROWS_FOR_A_FEATURE)
    if len(cells) >= _FEWEST_SAMPLES:
        _refuse_other_units(table, view, watched, cells)
    _refuse_codes(table, view, watched)
    _warn_of_far_values(table, view, watched, cells)


def _refuse_other_units(table: Table, view: str, watched: Watched, cells: np.ndarray) -> None:
    logs, sizes = log_sizes(cells), watched.sizes
    counts = (logs == logs).sum(axis=0)
    is_centred = (watched.low < 0) & (watched.high > 0) & (sizes.sd < _SD_IF_CENTRED)
    is_centred &= counts >= 2 * _FEWEST_IF_LOWER
    is_centred &= ((cells < 0).sum(axis=0) > counts / 10) & ((cells > 0).sum(axis=0) > counts / 10)
    least = np.maximum(_DEVIATIONS_FOR_A_FEATURE * sizes.sd, _LEAST_FOR_A_FEATURE)
    factors = _factors(logs, sizes, least, is_centred)
    is_wrong = (factors != 0) & (counts >= np.where(factors > 0, _FEWEST_SAMPLES, _FEWEST_IF_LOWER))
    if not is_wrong.any():
        return
    # A factor leaves the logs as scattered as they were; later batch numbers are less so.
    mean, sd = moments(logs)
    is_as_scattered = (sd > sizes.sd / 3 - 1e-9) & (sd < 3 * sizes.sd + 1e-9)
    is_wrong &= is_as_scattered | (counts < _FEWEST_IF_LOWER)
    # Values that took the place of zeros, as after imputation, were not multiplied.
    is_wrong &= (factors > 0) | (share_of_zeros(cells) > watched.share_of_zeros / 2 - 0.1)
    if _is_assay(table, view):
        # In another cohort, all the features of an assay move. A unit moves one alone.
        shifts = abs(mean - sizes.mean)[counts > 0]
        is_wrong &= abs(factors) > _BEYOND_NOISE * np.median(shifts)
    for at in np.flatnonzero(is_wrong & watched.is_relied_on)[:1]:
        found = f"{_both_ranges(table, watched, at, cells[:, at])}, typically {_times(factors[at])}"
        others = [table.schema.features[one] for one in watched.columns[is_wrong]]
        others.remove(table.schema.features[watched.columns[at]])
        found += f"; {some(others)} moved too" if others else ""
        if others and is_wrong.mean() > 0.5:  # The whole view has moved, as abundances do.
            _refuse_view(table, view, found)
        _refuse(view, found)


def _warn_of_far_values(table: Table, view: str, watched: Watched, cells: np.ndarray) -> None:
    """Only warn: values far above training's may be one site's unit, but may also be real."""
    beyond = log_sizes(cells) - watched.sizes.high
    is_far = beyond > np.maximum(_DEVIATIONS_IF_FEW * watched.sizes.sd, _ALWAYS_ENOUGH)
    are_many = is_far.sum(axis=0) > _SMALLEST_SUBGROUP * len(cells)
    for at in np.flatnonzero(are_many & watched.is_relied_on)[:1]:
        _warn(view, _both_ranges(table, watched, at, cells[:, at]))


def _both_ranges(table: Table, watched: Watched, at: Any, values: np.ndarray) -> str:
    return (
        f"{table.schema.features[watched.columns[at]]!r} was within "
        f"{_span(watched.low[at], watched.high[at])} then, and is {_span(values)} here"
    )


def _refuse_codes(table: Table, view: str, watched: Watched) -> None:
    scale, signed = table.schema.scales[view], watched.low < 0
    is_skewed = scale.sd > np.maximum(scale.mean, np.sqrt(abs(scale.mean)))
    if len(is_skewed) >= FEWEST_FOR_SPREAD and np.mean(is_skewed & (scale.mean > 0)) > 0.5:
        return  # In a table of counts, 9 and 99 are counts.
    if _is_assay(table, view):
        signed |= signed.any()  # The features of an assay share one scale.
    for piece in pieces(len(table.values), len(watched.columns)):
        cells = as_given(table, view, table.values[piece, watched.columns])
        if (coded := is_code(cells, watched.low, watched.high, signed)).any():
            row, at = np.argwhere(coded)[0]
            raise InputError(
                f"Feature {table.schema.features[watched.columns[at]]!r} of view {view!r} is "
                f"{cells[row, at]:g} for sample(s) "
                f"{some(table.samples[piece][cells[:, at] == cells[row, at]])}, but was within "
                f"{_span(watched.low[at], watched.high[at])} in training. If that is a code for "
                "'unknown', make it ",
                *(GAP, ". If it was measured, ", UNCHECKED, "."),
            )


def _is_assay(table: Table, view: str) -> bool:
    return len(table.schema.views[view]) > _WIDEST_PANEL


def _are_whole(cells: np.ndarray) -> bool:
    return not (abs(cells - cells.round()) > 1e-6).any()


def _times(log_factor: float) -> str:
    size = f"{float(f'{np.exp(abs(log_factor)):.2g}'):g}"
    return f"{size} times as large" if log_factor > 0 else f"1/{size} as large"


def _span(*values: np.ndarray) -> str:
    return " to ".join(dict.fromkeys(f"{end(values):.3g}" for end in (np.nanmin, np.nanmax)))


def _warn(view: str, found: str) -> None:
    message = f"View {view!r} is not as in training: {found}. Check its unit."
    warnings.warn(InputWarning(message), stacklevel=2)


def _refuse_view(table: Table, view: str, found: str) -> NoReturn:
    relative: tuple[Part, ...] = (
        "For abundances, a model fitted with ",
        Option("transform", {view: "relative"}),
        " takes counts, percentages and proportions alike. ",
    )
    has_unit = table.schema.transforms.get(view) in (None, "log")
    _refuse(view, found, *(relative if has_unit else ()))


def _refuse(view: str, found: str, *advice: Part) -> NoReturn:
    raise InputError(
        f"View {view!r} is on another scale than in training: {found}. Give it in the unit of "
        "training, and as logs or z-scores only if that was. ",
        *advice,
        *("If the values are right as they are, ", UNCHECKED, "."),
    )
