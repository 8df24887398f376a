"""The features as numbers to test. Nothing here depends on the outcome."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
from scipy import special, stats

from ..data import Schema, Table, as_text
from ..learners import learn_design
from ._likelihoods import dot, ratio

# Working arrays stay near 2 MB, which a processor's cache holds.
_CELLS_PER_BATCH = 1 << 18
# Values that correlate less with their normal scores are dominated by outliers. Exponential ones
# have 0.9, and a taxon that a fifth of the samples hold has about 0.5.
_LEAST_LIKENESS_TO_RANKS = 0.8
# Rows with a lower kurtosis pass that check, and are spared the sorting.
_ORDINARY_KURTOSIS = 5


def batches(n_rows: int, cells_per_row: int) -> Iterator[slice]:
    size = max(1, _CELLS_PER_BATCH // max(cells_per_row, 1))
    return (slice(start, start + size) for start in range(0, n_rows, size))


def normal_scores(values: np.ndarray) -> np.ndarray:
    """Replace each row by the normal quantiles of its ranks."""
    gaps = np.isnan(values)
    ranks = stats.rankdata(np.where(gaps, np.inf, values), axis=1)
    ranks[gaps] = np.nan
    return special.ndtri(ranks / (1 + (~gaps).sum(axis=1, keepdims=True)))


def standardised(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return the rows with mean 0 and standard deviation 1, gaps as 0, and the deviations."""
    gaps = np.isnan(values)
    n_known = values.shape[1] - np.count_nonzero(gaps, axis=1)
    centred = np.where(gaps, 0, values)
    centred -= ratio(centred.sum(axis=1), n_known)[:, None]
    centred[gaps] = 0
    spread = np.sqrt(ratio(dot(centred, centred), n_known - 1))
    centred *= ratio(np.ones(len(spread)), spread)[:, None]
    return centred, spread


def standardised_or_ranked(values: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Standardise the rows, or the normal scores of those that a few outliers would dominate.

    Returns them with their gaps, the standard deviations, and which were ranked.
    """
    standard, spread = standardised(values)
    gaps, squares = np.isnan(values), standard**2
    sizes = squares.sum(axis=1)
    suspects = np.flatnonzero(dot(squares, squares) > _ORDINARY_KURTOSIS * sizes)
    scores = standardised(normal_scores(values[suspects]))[0]
    is_wild = dot(scores, standard[suspects]) < _LEAST_LIKENESS_TO_RANKS * sizes[suspects]
    standard[suspects[is_wild]] = scores[is_wild]
    standard[gaps] = np.nan
    return standard, spread, np.isin(np.arange(len(values)), suspects[is_wild])


def count_ends(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Return each row's least and greatest value, and how many samples have each."""
    ends = np.stack([end.reduce(values, axis=1) for end in (np.fmin, np.fmax)])
    return ends, np.count_nonzero(values == ends[..., None], axis=2)


@dataclass(frozen=True, eq=False)
class Terms:
    """A term for each number, and for each level of a category. Its effect is for a rise of 1."""

    values: np.ndarray  # (terms, samples), NaN for gaps
    columns: np.ndarray  # each term's column of the table
    levels: np.ndarray  # the name of the level that it marks, or None
    contrasts: np.ndarray  # what a rise of 1 is, in words
    spreads: np.ndarray  # and in the feature's units, where it is a standard deviation

    @classmethod
    def of(cls, table: Table, columns: np.ndarray) -> Terms:
        rows, schema = np.arange(len(table.values)), table.schema
        design = learn_design(table, rows, columns, fill_gaps=False)
        # Of two levels, the first says nothing that the second does not.
        design = design.only((design.level != 0) | (schema.n_levels[design.columns] != 2))
        n = len(design.columns)
        values, spreads = np.empty((n, len(rows)), np.float32), np.empty(n)
        levels, contrasts = np.full(n, None), np.full(n, "per SD", object)
        for part in batches(n, len(rows)):
            raw = np.ascontiguousarray(design.only(part).transform(table.values, rows).T)
            values[part], spreads[part], is_ranked = standardised_or_ranked(raw)
            contrasts[part][is_ranked], spreads[part][is_ranked] = "per SD of ranks", np.nan
            ends, counts = count_ends(raw)
            is_pair = counts.sum(axis=0) == np.count_nonzero(raw == raw, axis=1)
            for at in np.flatnonzero(is_pair & (ends[0] < ends[1])):
                term = part.start + at
                values[term] = (raw[at] - ends[0, at]) / (ends[1, at] - ends[0, at])
                levels[term], contrasts[term] = _pair_in_words(
                    schema, design.columns[term], design.level[term], ends[:, at]
                )
                spreads[term] = np.nan
        return cls(values, design.columns, levels, contrasts, spreads)


def _pair_in_words(
    schema: Schema, column: int, level: int, ends: np.ndarray
) -> tuple[str | None, str]:
    """Return the level and the contrast of a term with two values."""
    if level >= 0:
        names = schema.levels[column]
        return names[level], f"{names[level]} vs {names[0] if len(names) == 2 else 'the rest'}"
    if column in schema.ordered:
        low, high = (schema.ordered[column][round(end)] for end in ends)
        return high, f"{high} vs {low}"
    low, high = (as_text(float(f"{end:.6g}")) for end in ends)
    return None, f"{high} vs {low}"
