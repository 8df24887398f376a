"""Columns that come beside `X`, such as outcomes, groups and weights, put in its order."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ._cells import distinct_cells, encode
from ._matching import match_samples, require_shared_ids
from ._sources import Shape, Source


def match_with_vectors(
    shape: Shape, sources: Sequence[Source], vectors: Sequence[Source], are_partial: bool = False
) -> tuple[pd.Index, list[np.ndarray]]:
    """As `match_samples`, refusing a vector whose ids do not fit a table's.

    Vectors that `are_partial` are for a few samples, so it is enough that one table has any.
    """
    matched = match_samples(sources, vectors)
    for vector in vectors:
        with_ids = [one for one in sources if are_partial and one.has_ids and vector.has_ids]
        if any(source.ids.isin(vector.ids).any() for source in with_ids):
            continue
        for source in sources:
            require_shared_ids(source, vector, sliced_by_position=shape == "table")
    return matched


def align(values: np.ndarray, places: np.ndarray, n_samples: int) -> np.ndarray:
    """Move each row to its place, if it has one, and leave NaN elsewhere."""
    aligned = np.full((n_samples, *values.shape[1:]), np.nan, dtype=values.dtype)
    aligned[places[places >= 0]] = values[places >= 0]
    return aligned


def read_numbers(source: Source, position: int = 0) -> np.ndarray:
    return encode(source, np.array([position]), {}, {})[0][:, 0]


def read_labels(source: Source, position: int = 0) -> np.ndarray:
    codes, values = distinct_cells(source, position)
    return np.array([*values, np.nan], dtype=object)[codes]
