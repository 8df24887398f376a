"""Refusing an outcome that is no measurement, such as 999 for "unknown".

One such value decides a least-squares fit. It lies farther out than the tail of the other values
could reach, and the heavier that tail is, the farther it must lie.
"""

from __future__ import annotations

import numpy as np

from .._errors import InputError, Phrase, some
from ..data import UNCHECKED, Source, is_checking, is_code, spelt_as_code

_FEWEST_OTHERS, _LARGEST_SHARE, _MOST_CODES = 10, 0.5, 3
# A value is refused if the tail gives it less than e**-12, or e**-3 if it is spelt as a code.
_NATS, _NATS_IF_SPELT = 12.0, 3.0
# Whatever the tail, a value that is not so spelt must be this many times as far out as any other,
# and more if the others are skewed.
_TIMES_AS_FAR = 30.0


def refuse_codes_as_outcome(values: np.ndarray, source: Source) -> None:
    """Refuse numbers, one for each row of `source`, of which a few stand far apart."""
    known = values[values == values]
    if not is_checking() or len(known) <= _FEWEST_OTHERS:
        return
    distances = abs(known - np.median(known))
    farthest = np.unique(distances)[::-1][:_MOST_CODES]
    for suspected in (spelt_as_code(known), *(distances >= least for least in farthest)):
        if (~suspected).sum() < max(_FEWEST_OTHERS, (1 - _LARGEST_SHARE) * len(known)):
            continue
        # A suspect that is cleared joins the other values, and may clear further suspects.
        while suspected.any():
            if (is_far := _beyond_reach(known[suspected], known[~suspected])).all():
                break
            suspected[suspected] = is_far
        if suspected.any():
            codes, others = known[suspected], known[~suspected]
            spelt = " or ".join(f"{code:g}" for code in np.unique(codes)[:_MOST_CODES])
            raise InputError(
                source.where,
                f" is {spelt} for sample(s) "
                f"{some(source.labels[np.isin(values, codes)])}, while the others are "
                f"{others.min():.3g} to {others.max():.3g}. That is probably a code for 'unknown', "
                "or a slip, and would decide the fit. Correct it or ",
                Phrase("make it NaN", "make it NA", "pass it to --missing"),
                *(". If it was measured, ", UNCHECKED, "."),
            )


def _beyond_reach(suspects: np.ndarray, others: np.ndarray) -> np.ndarray:
    centre, low, high = np.median(others), others.min(), others.max()
    distances = np.sort(abs(others - centre)[others != centre])
    if not len(distances):
        return np.zeros(len(suspects), bool)
    # Hill's estimator. With this tail, the next record is e**(index * t) times the last with
    # chance e**-t.
    tail = distances[-1 - int(np.clip(len(distances) // 5, 5, 20)) :]
    index = np.log(tail[1:] / tail[0]).mean() if len(tail) > 1 else 0.0
    farther = abs(suspects - centre) / distances[-1]
    # How much longer one side is than the other, where there are two.
    shorter = min(high - centre, centre - low)
    skew = distances[-1] / shorter if shorter else 1.0
    is_far = farther > np.exp(min(_NATS * index, 700))
    is_far &= (farther > _TIMES_AS_FAR * skew) & (len(distances) >= _FEWEST_OTHERS)
    is_far &= suspects == suspects.round(2)  # Nobody types a code with many decimals.
    # Amounts have no tail below 0, though -1 may be the next step of a scale.
    is_negative = (low >= 0) & (suspects < min(low - 1, 0))
    is_past_tail = (farther > np.exp(_NATS_IF_SPELT * index)) & (suspects != -1)
    is_far |= is_code(suspects, low, high, low < 0) & (is_negative | is_past_tail)
    return np.asarray(is_far)
