"""Finding the views of one table from the pattern of its gaps.

A view shows as a rectangle of gaps: some rows that lack all of some columns. The columns are
divided along such rectangles by minimum description length: a rectangle counts only if it gives a
shorter description of the gaps than scattering does. Chance gaps do not.
"""

from __future__ import annotations

import numpy as np
from scipy.special import entr

from ._memory import as_block, as_run

_STARTS, _STEPS = 8, 24
_LEAST_NATS_SAVED = 8.0
_LEAST_ROWS = 3
_LEAST_SHARE_EXPLAINED = 1 / 3
_LEAST_SHARE_FOR_LONE_COLUMN = 0.15


def find_blocks(gaps: np.ndarray) -> list[np.ndarray]:
    """Return the columns of each block, those with the most samples first."""
    empty = gaps.all(axis=0)
    blocks, waiting = [], [np.flatnonzero(~empty)]
    while waiting:
        columns = waiting.pop()
        rows = np.flatnonzero(~lacks_all(gaps, columns))
        is_whole = (len(rows), len(columns)) == gaps.shape
        inside = _dividing_rectangle(gaps if is_whole else gaps[as_block(rows, columns)])
        if inside is None:
            blocks.append(columns)
        else:
            waiting += [columns[inside], columns[~inside]]
    blocks.sort(key=lambda columns: (lacks_all(gaps, columns).sum(), columns[:1].tolist()))
    blocks[0] = np.union1d(blocks[0], np.flatnonzero(empty))
    return blocks


def lacks_all(gaps: np.ndarray, columns: np.ndarray) -> np.ndarray:
    return gaps[:, as_run(columns)].all(axis=1)


def _dividing_rectangle(gaps: np.ndarray) -> np.ndarray | None:
    """Return which columns the best rectangle covers, or None if the gaps are scattered."""
    per_column, per_row = gaps.sum(axis=0), gaps.sum(axis=1)
    if np.count_nonzero(per_column) < 2:
        least = max(_LEAST_ROWS, _LEAST_SHARE_FOR_LONE_COLUMN * len(gaps))
        return per_column > 0 if per_column.sum() >= least else None
    packed = np.packbits(gaps, axis=1)
    by_gaps = np.argsort(-per_row, kind="stable")[: np.count_nonzero(per_row)]
    best, most_saved = None, _LEAST_NATS_SAVED
    for start in np.unique(by_gaps[np.linspace(0, len(by_gaps) - 1, _STARTS).astype(int)]):
        columns = packed[start]
        for _ in range(_STEPS):
            shared = np.bitwise_count(packed & columns).sum(axis=1, dtype=np.int64)
            lacking = shared == shared[start]
            columns = np.bitwise_and.reduce(packed[lacking])
            inside = np.unpackbits(columns, count=gaps.shape[1]).astype(bool)
            saved = _nats_saved(per_column[inside], int(lacking.sum()), *gaps.shape)
            if saved > most_saved:
                best, most_saved = inside, saved
            shared[lacking] = 0
            if shared.max() < 2:
                break
            columns = columns & packed[shared.argmax()]
    return best


def _nats_saved(column_gaps: np.ndarray, n_lacking: int, n_rows: int, n_columns: int) -> float:
    if n_lacking < _LEAST_ROWS or n_lacking < _LEAST_SHARE_EXPLAINED * column_gaps.mean():
        return 0.0
    scattered = _nats(column_gaps, n_rows).sum()
    remaining = _nats(column_gaps - n_lacking, n_rows - n_lacking).sum()
    return scattered - remaining - _nats(n_lacking, n_rows) - _nats(len(column_gaps), n_columns)


def _nats(chosen: np.ndarray | int, among: int) -> np.ndarray:
    """Return the length of a message that says which ones were chosen."""
    share = chosen / max(among, 1)
    return among * (entr(share) + entr(1 - share))
