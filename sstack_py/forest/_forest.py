"""A forest over a ranked table: arrays in, arrays out."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._tasks import run_tasks
from ._gaps import limit_gaps
from ._prediction import sum_trees
from ._ranks import RankedTable
from ._rows import Skipped
from ._trees import Trees, join_trees, share_pure_leaves
from .growing import Limits, Sample, describe_features, grow_batch

# A task lasts some ten milliseconds, so that Ctrl-C and progress bars get their turn.
# A node's own work counts as much as that of eight features.
_CELLS_PER_TASK, _FEATURES_PER_NODE = 1_500_000, 8
# 32-bit sums resolve the lightest row to a part in a million or so; past that they get 64 bits.
_WIDEST_WEIGHTS_IN_32_BITS = 32
# Keeps the list that weighted features are drawn from within a few times the table's width.
_MOST_MEAN_REPEATS = 16
# With more, the leaves would take more room than the nodes.
_FEW_CLASSES = 5


@dataclass(frozen=True)
class ForestSettings:
    n_trees: int
    max_features: int
    min_split: int = 2
    min_leaf: int = 1
    min_leaf_share: float = 0.0
    max_depth: int | None = None
    redraw: bool = True
    draw_share: float | None = 1.0  # None grows every tree on all the rows
    balanced: bool = False


class Forest(NamedTuple):
    trees: Trees
    gains: np.ndarray  # (table features,) each feature's share of the error removed
    drawn: np.ndarray  # (trees, units) whether the bootstrap drew it
    units: np.ndarray  # each training row's unit

    def out_of_bag(
        self, values: np.ndarray, rows: np.ndarray, places: np.ndarray, n_jobs: int | None = 1
    ) -> np.ndarray:
        """Predict `rows`, the training rows at `places`, by the trees that did not draw them."""
        units = self.units[places]
        sums = sum_trees(self.trees, values, rows, n_jobs, Skipped(self.drawn, units))
        counts = len(self.drawn) - self.drawn.sum(axis=0)[units]
        with np.errstate(invalid="ignore"):
            return sums / counts[:, None]


def grow_forest(
    table: RankedTable,
    outcomes: np.ndarray,
    rows: np.ndarray,
    columns: np.ndarray,
    settings: ForestSettings,
    seed: int,
    *,
    weights: np.ndarray | None = None,
    groups: np.ndarray | None = None,
    views: Sequence[np.ndarray] | None = None,
    feature_weights: np.ndarray | None = None,
    only_for: np.ndarray | None = None,
    n_jobs: int | None = 1,
    verbose: bool | None = False,
) -> Forest:
    """Grow a forest on some rows, which may repeat, and some columns of a table.

    `outcomes` (one column, or one-hot classes), positive `weights` and `groups` have an entry
    for each row of the table. `views` lists the columns of each block that can be absent as a
    whole; by default there is one. Features are drawn in proportion to `feature_weights`, one for
    each column of the table. The result does not depend on `n_jobs`. Given distinct rows
    `only_for`, it grows just the branches that they reach, and can predict no others.
    """
    units = np.arange(len(rows))
    if groups is not None:
        units = np.unique(groups[rows], return_inverse=True)[1]
    sample, scale = _sample(outcomes, rows, units, settings, weights)
    if feature_weights is not None:
        columns = columns[feature_weights[columns] > 0]
    max_features = min(settings.max_features, len(columns))
    limits = Limits(
        max_features,
        settings.redraw,
        settings.min_split,
        settings.min_leaf,
        settings.min_leaf_share,
        settings.max_depth or 2**62,
    )
    features = describe_features(table, rows, _draw_list(columns, feature_weights))
    wanted = rows[:0] if only_for is None else only_for
    batches = run_tasks(
        grow_batch,
        _batches(settings.n_trees, len(rows) * (max_features + _FEATURES_PER_NODE), seed),
        n_jobs,
        shared=(table, sample, features, limits, wanted),
        label="trees",
        verbose=verbose,
        local=True,
    )
    parts, bags, gains = [], [], np.zeros(len(table.n_levels))
    for trees, more_gains, drawn in batches:
        trees.leaves[:] *= scale
        parts.append(share_pure_leaves(trees) if outcomes.shape[1] > _FEW_CLASSES else trees)
        bags.append(drawn)
        gains += more_gains
    trees = join_trees(parts)
    if features.any_gaps:
        own = [columns] if views is None else [view[np.isin(view, columns)] for view in views]
        values = table.values.matrix(len(gains))
        trees = limit_gaps(trees, values, rows, own, features.has_gaps > 0)
    return Forest(trees, gains / (gains.sum() or 1.0), np.vstack(bags), units)


def _batches(n_trees: int, cells_per_tree: int, seed: int) -> list[tuple[int, np.uint64]]:
    """Return each task's number of trees and its seed. An even number keeps two cores busy."""
    n_tasks = math.ceil(n_trees * cells_per_tree / _CELLS_PER_TASK)
    n_tasks = min(n_trees, n_tasks + (n_tasks % 2 if n_tasks > 1 else 0))
    states = np.random.SeedSequence(seed).generate_state(n_tasks, np.uint64)
    return [((n_trees + task) // n_tasks, state) for task, state in enumerate(states)]


def _draw_list(columns: np.ndarray, feature_weights: np.ndarray | None) -> np.ndarray:
    """List each column as often as its weight says."""
    if feature_weights is None:
        return columns.astype(np.int64)
    weights = feature_weights[columns]
    once = max(weights.min(), weights.mean() / _MOST_MEAN_REPEATS)
    return np.repeat(columns, np.maximum(np.rint(weights / once), 1).astype(np.int64))


def _sample(
    outcomes: np.ndarray,
    rows: np.ndarray,
    units: np.ndarray,
    settings: ForestSettings,
    weights: np.ndarray | None,
) -> tuple[Sample, float]:
    """Return the sample, and the power of two by which its outcomes were divided."""
    if weights is not None:
        heaviest_first = np.argsort(-weights[rows], kind="stable")
        rows, units = rows[heaviest_first], units[heaviest_first]
    n_units, n_outputs = int(units.max()) + 1, outcomes.shape[1]
    share = settings.draw_share
    scale = math.ldexp(1.0, math.frexp(np.abs(outcomes[rows]).max())[1] - 1)
    # Two outputs with a constant sum, as two classes have, give every cut the same gain.
    mirrored = n_outputs == 2 and not np.ptp(outcomes[rows].sum(axis=1))
    relative = np.ones(len(outcomes)) if weights is None else weights / weights[rows].max()
    sample = Sample(
        rows=rows.astype(np.int64),
        units=units.astype(np.int64),
        n_entries=len(rows),
        n_units=n_units,
        n_draws=0 if share is None else max(1, round(share * n_units)),
        outcomes=np.ascontiguousarray(outcomes / scale),
        n_outputs=n_outputs,
        n_channels=1 if mirrored else n_outputs,
        weights=relative,
        balanced=settings.balanced,
        precise=bool(_WIDEST_WEIGHTS_IN_32_BITS * relative[rows].min() < 1),
    )
    return sample, scale
