"""Filling gaps from the nearest training samples, as scikit-learn's `KNNImputer` does.

That one searches again for every column, and among all samples. Here columns with the same gaps
share a search, and the donors are limited, so that the time grows with the table and no faster.
"""

from __future__ import annotations

import numpy as np
import pandas as pd

_NEIGHBOURS, _MOST_DONORS_PER_VIEW, _RECEIVERS_PER_BATCH = 5, 1000, 2000


def choose_donors(present: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Return enough of `rows` that each view has its donors."""
    rows = rng.permutation(rows)
    needed = present[rows] & (present[rows].cumsum(axis=0) <= _MOST_DONORS_PER_VIEW)
    return np.sort(rows[needed.any(axis=1)])


def filled_from_neighbours(values: np.ndarray, donors: np.ndarray) -> np.ndarray:
    """Return `values` with each gap as the mean of the nearest `donors` that have the column."""
    gaps = np.isnan(values)
    patterns = [column.tobytes() for column in np.packbits(gaps, axis=0).T]
    blocks = list(pd.Series(patterns).groupby(patterns).indices.values())
    has = ~gaps[:, [columns[0] for columns in blocks]]
    # Shift each column toward 0, so that large values do not lose their differences to rounding.
    points = np.where(gaps, 0, values - values[gaps.argmin(axis=0), np.arange(gaps.shape[1])])
    squares = np.column_stack(
        [np.einsum("ij,ij->i", points[:, at], points[:, at]) for at in blocks]
    )
    widths, pool = has[donors] * [float(len(columns)) for columns in blocks], points[donors]

    filled, receivers = values.copy(order="K"), np.flatnonzero(~has.all(axis=1))
    for batch in np.array_split(receivers, 1 + len(receivers) // _RECEIVERS_PER_BATCH):
        # The mean squared difference over the features that both samples have.
        sums = squares[batch] @ has[donors].T + has[batch] @ squares[donors].T
        n_shared = has[batch] @ widths.T
        distances = (sums - 2 * points[batch] @ pool.T) / np.where(n_shared > 0, n_shared, np.nan)
        for block in np.flatnonzero(~has[batch].all(axis=0)):
            lacks, offers = ~has[batch, block], has[donors, block]
            offered = values[np.ix_(donors[offers], blocks[block])]
            means = _neighbours_mean(distances[lacks][:, offers], offered)
            filled[np.ix_(batch[lacks], blocks[block])] = means
    return filled


def _neighbours_mean(distances: np.ndarray, offered: np.ndarray) -> np.ndarray | float:
    """A sample that shares no feature with any donor gets the mean of all."""
    if not (k := min(_NEIGHBOURS, len(offered))):
        return 0.0
    nearest = np.argpartition(distances, k - 1, axis=1)[:, :k]
    known = ~np.isnan(np.take_along_axis(distances, nearest, axis=1))
    chosen = np.zeros(distances.shape)
    np.put_along_axis(chosen, nearest, known, axis=1)
    chosen[~known.any(axis=1)] = 1
    return chosen / chosen.sum(axis=1, keepdims=True) @ offered
