"""A forest over a ranked table: arrays in, arrays out."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from .._tasks import run_tasks
from ._candidates import columns_among
from ._grow import grow_trees
from ._lanes import KEY_WIDTH
from ._ranks import RankedTable, flatten
from ._scratch import Columns, Limits, Sample, Work, new_bag, new_scratch
from ._trees import Trees, add_leaves, join_trees

# A task lasts some ten milliseconds, so that Ctrl-C and progress bars get their turn.
_CELLS_PER_TASK = 1_500_000
_ROWS_IN_CACHE, _NODES_IN_SMALL_TREE = 64, 4000
_ROWS_PER_TASK, _WALKS_PER_TASK = 2048, 50_000
# 32-bit sums resolve the lightest row to a part in a million or so; past that they get 64 bits.
_WIDEST_WEIGHTS_IN_32_BITS = 32
_NO_DRAWS, _NONE = np.empty((0, 0), bool), np.empty(0, np.int64)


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
        sums, counts = _walk(self.trees, values, rows, self.drawn, self.units[places], n_jobs)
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
    only_for: np.ndarray | None = None,
    n_jobs: int | None = 1,
    verbose: bool | None = False,
) -> Forest:
    """Grow a forest on some rows, which may repeat, and some columns of a table.

    `outcomes` (one column, or one-hot classes), positive `weights` and `groups` have an entry
    for each row of the table. The result does not depend on `n_jobs`. Given some rows
    `only_for`, it grows just the branches that they reach, and can predict no others.
    """
    units = np.arange(len(rows))
    if groups is not None:
        units = np.unique(groups[rows], return_inverse=True)[1]
    sample, scale = _sample(outcomes, rows, units, settings, weights)
    max_features = min(settings.max_features, len(columns))
    limits = Limits(
        max_features,
        settings.redraw,
        settings.min_split,
        settings.min_leaf,
        settings.min_leaf_share,
        settings.max_depth or 2**62,
    )
    used, wanted = sample.weights[rows], _NONE if only_for is None else only_for
    precise = used.max() > _WIDEST_WEIGHTS_IN_32_BITS * used.min()

    n_tasks = math.ceil(settings.n_trees * len(rows) * (max_features + KEY_WIDTH) / _CELLS_PER_TASK)
    n_tasks = min(settings.n_trees, n_tasks + (n_tasks % 2 if n_tasks > 1 else 0))
    sizes = np.diff(np.arange(n_tasks + 1) * settings.n_trees // n_tasks).tolist()
    states = np.random.SeedSequence(seed).generate_state(n_tasks, np.uint64)
    batches = run_tasks(
        _grow_batch,
        list(zip(sizes, states, strict=True)),
        n_jobs,
        shared=(
            table,
            sample,
            columns_among(table, rows, columns.astype(np.int64)),
            limits,
            precise,
            wanted,
        ),
        label="trees",
        verbose=verbose,
        local=True,
    )
    parts, bags, gains = [], [], np.zeros(len(table.n_levels))
    for trees, more_gains, drawn in batches:
        trees.leaves[:] *= scale
        parts.append(trees)
        bags.append(drawn)
        gains += more_gains
    return Forest(join_trees(parts), gains / (gains.sum() or 1.0), np.vstack(bags), units)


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
    sample = Sample(
        rows=rows.astype(np.int64),
        units=units.astype(np.int64),
        n_entries=len(rows),
        n_units=n_units,
        n_draws=0 if share is None else max(1, round(share * n_units)),
        outcomes=np.ascontiguousarray(outcomes / scale),
        n_outputs=n_outputs,
        n_channels=1 if n_outputs <= 2 else n_outputs,
        weights=np.ones(len(outcomes)) if weights is None else weights / weights[rows].max(),
        balanced=settings.balanced,
    )
    return sample, scale


def _grow_batch(
    table: RankedTable,
    sample: Sample,
    columns: Columns,
    limits: Limits,
    precise: bool,
    wanted: np.ndarray,
    n_trees: int,
    state: np.uint64,
) -> tuple[Trees, np.ndarray, np.ndarray]:
    bag = new_bag(sample, wanted, n_trees, state)
    scratch = new_scratch(table, sample, limits, columns.features, precise)
    most_leaves = n_trees * sample.n_entries + 1
    room = Trees(
        roots=np.empty(n_trees, np.int64),
        children=np.empty(2 * most_leaves, np.int32),
        rules=np.empty(2 * most_leaves, np.int32),
        thresholds=np.empty(2 * most_leaves),
        leaves=np.empty((most_leaves, sample.n_outputs)),
        subsets=np.empty((most_leaves, (scratch.n_levels + 7) // 8), np.uint8),
    )
    gains = np.zeros(len(table.n_levels))
    n_nodes, n_leaves, n_subsets = grow_trees(
        Work(table, sample, columns, limits, bag, scratch), room, gains
    )
    lengths = (n_trees, n_nodes, n_nodes, n_nodes, n_leaves, n_subsets)
    trees = Trees(*(array[:length].copy() for array, length in zip(room, lengths, strict=True)))
    return trees, gains, bag.unit_draws > 0


def sum_trees(
    trees: Trees, values: np.ndarray, rows: np.ndarray, n_jobs: int | None = 1
) -> np.ndarray:
    """Return the sum over the trees, (rows, outputs), for some rows of `values`."""
    return _walk(trees, values, rows, _NO_DRAWS, _NONE, n_jobs)[0]


def _walk(
    trees: Trees,
    values: np.ndarray,
    rows: np.ndarray,
    drawn: np.ndarray,
    units: np.ndarray,
    n_jobs: int | None,
) -> tuple[np.ndarray, np.ndarray]:
    sums, counts = np.zeros((len(rows), trees.leaves.shape[1])), np.zeros(len(rows), np.int64)
    cells = flatten(values)
    starts = rows.astype(np.int64) * cells.row_stride

    # Few rows stay in the cache, but a large tree is worth fetching only for many.
    is_small = len(trees.children) < _NODES_IN_SMALL_TREE * len(trees.roots)
    together = _ROWS_IN_CACHE if is_small else _ROWS_PER_TASK

    def walk_block(block: slice) -> None:
        room = np.empty(4 * together + 4, np.uint32)
        add_leaves(
            trees, cells, starts[block], drawn, units[block], room, sums[block], counts[block]
        )

    if len(rows) * len(trees.roots) <= _WALKS_PER_TASK:
        walk_block(slice(None))
    else:
        size = math.ceil(len(rows) / (2 * math.ceil(len(rows) / _ROWS_PER_TASK / 2)))
        blocks = [(slice(at, at + size),) for at in range(0, len(rows), size)]
        list(run_tasks(walk_block, blocks, n_jobs, local=True))
    return sums, counts
