"""The numbers that registries and statistics packages write for "unknown"."""

from __future__ import annotations

import numpy as np

# 9, 99, 999 and so on, with their neighbours for "refused" and "not applicable".
_CODES: list[float] = [int(digit * length) for digit in "789" for length in range(2, 10)]
_CODES += [10**length - less for length in range(2, 10) for less in (2, 3)]
_CODES += [9, 99.9, 99.99, 999.9, 999.99, 9999.9, 9999.99]
_ALL_CODES = np.array([*_CODES, *(-code for code in _CODES), -7, -3, -1], float)


def spelt_as_code(values: np.ndarray) -> np.ndarray:
    return np.isin(values, _ALL_CODES)


def is_code(
    values: np.ndarray, low: np.ndarray, high: np.ndarray, signed: np.ndarray | bool
) -> np.ndarray:
    """Mark the values that look like such a code, and lie far outside the others' range.

    Far means by more than the range's width, or below 0 if the values are not `signed`.
    """
    width = high - low
    apart = (values > high + width) | (values < np.where(signed, low - width, 0))
    if apart.any():
        apart[apart] = spelt_as_code(values[apart])
    return apart
