"""Clusters of correlated findings, each led by its strongest, as in the clumping of variants."""

from __future__ import annotations

import numpy as np

from ._likelihoods import ratio
from ._terms import batches

_ALIKE = 0.5
# Among fewer shared samples, chance alone reaches that correlation more than one time in twenty.
_FEWEST_SHARED = 16


def clusters(values: np.ndarray) -> np.ndarray:
    """Number the rows' clusters from 1. Rows come strongest first, centred, with NaN for gaps.

    The strongest row that has no cluster leads the next, which takes all others that are like it.
    """
    known = (values == values).astype(np.float32)
    values = np.nan_to_num(values).astype(np.float32)
    squares, numbers, count = values**2, np.zeros(len(values), int), 0
    for part in batches(len(values), len(values) // 8):
        rows = np.arange(len(values))[part]
        rows = rows[numbers[rows] == 0]
        sizes = (squares[rows] @ known.T) * (known[rows] @ squares.T)
        is_alike = np.abs(ratio(values[rows] @ values.T, np.sqrt(sizes))) >= _ALIKE
        is_alike &= known[rows] @ known.T >= np.minimum(_FEWEST_SHARED, known.shape[1])
        for row, alike in zip(rows, is_alike, strict=True):
            if not numbers[row]:
                numbers[row] = count = count + 1
                numbers[alike & (numbers == 0)] = count
    return numbers
