"""Keeping sequencing depth out of the findings.

A deeper sample detects more, and a transform gives the zeros of each sample a value of their own.
Left alone, every rare feature would go with whatever the depth goes with.
"""

from __future__ import annotations

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from ..data import Table
from ._likelihoods import dot
from ._terms import standardised

_COMPOSITIONAL = ("relative", "clr", "rank")
# If depth follows the outcome more closely, adjusting for it would hide the real markers too.
_MOST_CORRELATION = 0.5
# Reads are then thinned to the least depth. A sample below half of this quantile has failed, and
# does not set it.
_SHALLOW = 0.1
_MOST_READS = 1e9  # NumPy's limit for drawing without replacement


class Evened(NamedTuple):
    table: Table  # transformed
    covariates: dict[str, np.ndarray]  # by view, (samples, 2): log depth, and what a zero became
    notes: list[str]


def even_out_depth(raw: Table, table: Table, transform: Any, residuals: np.ndarray) -> Evened:
    """Treat each view of amounts with zeros that has a compositional transform.

    `table` is `raw` after `transform`, and `residuals` is the outcome, as (responses, samples).
    """
    depths, notes, values = {}, [], raw.values
    for view, name in table.schema.transforms.items():
        columns = raw.schema.numeric_columns(view)
        reads = raw.values[:, columns]
        if name not in _COMPOSITIONAL or np.fmin.reduce(reads, axis=None) != 0:
            continue
        if (reads % 1 > 0).any():  # Of shares, the smallest stands for one read.
            reads = reads / np.min(reads, axis=1, where=reads > 0, initial=np.inf, keepdims=True)
        depth = np.nansum(reads, axis=1).round()
        are_counts = not (np.abs(reads - reads.round()) > 0.1).any() and depth.max() < _MOST_READS
        if are_counts and _correlation(depth, residuals) > _MOST_CORRELATION:
            most = int(depth[depth >= np.quantile(depth[depth > 0], _SHALLOW) / 2].min())
            values = values.copy() if values is raw.values else values
            values[:, columns], depth = _rarefied(reads, most), np.minimum(depth, most)
            notes.append(
                f"In view {view!r} the depth goes closely with the outcome, so samples were "
                f"rarefied to at most {most:,} reads."
            )
        depths[view] = np.log1p(depth)
        notes.append(f"View {view!r} has zeros, so it is adjusted for each sample's depth.")
    if values is not raw.values:
        table = replace(raw, values=values).transformed(transform)
    covariates = {
        view: np.column_stack([depth, _least(table, view)]) for view, depth in depths.items()
    }
    return Evened(table, covariates, notes)


def _least(table: Table, view: str) -> np.ndarray:
    return np.fmin.reduce(table.values[:, table.schema.numeric_columns(view)], axis=1)


def _correlation(depth: np.ndarray, residuals: np.ndarray) -> float:
    has = depth > 0
    logs, outcome = standardised(np.log(depth[None, has]))[0], standardised(residuals[:, has])[0]
    return float(np.abs(dot(logs, outcome)).max() / has.sum())


def _rarefied(reads: np.ndarray, most: int) -> np.ndarray:
    rng = np.random.default_rng(0)  # The same table always gives the same q-values.
    counts = np.nan_to_num(reads).round().astype(np.int64)
    drawn = [rng.multivariate_hypergeometric(row, min(most, row.sum())) for row in counts]
    return np.where(np.isnan(reads), np.nan, drawn)
