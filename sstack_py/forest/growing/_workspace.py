"""What the steps of growing a tree share: the settings and the working memory.

Kernels allocate nothing, so all their arrays are made here. Inside a kernel each array is a flat
pointer, which has no shape: that is why sizes are fields of their own.

A tree's rows are kept in one list, in which each node owns the range from `start`, `size` long.
A *slot* is a place in that range, from 0.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._ranks import RankedTable
from ..simd import aligned

# Passes over a node take four rows at a time. The search for a cut takes eight features, as its
# numbers are half as wide. Both are fixed, so that a seed grows the same trees on any processor.
ROW_LANES, FEATURE_LANES = 4, 8
OUT_OF_BAG = 2**31 - 1
WAITING_FIELDS = 6  # node, start, size, depth, first wanted row, number of wanted rows


class Sample(NamedTuple):
    """The training rows, and the units in which the bootstrap draws them."""

    rows: np.ndarray  # (entries,) rows of the table, heaviest first; a resample repeats some
    units: np.ndarray  # (entries,) the entry's group, numbered from 0
    n_entries: int
    n_units: int
    n_draws: int  # 0 takes every unit once
    outcomes: np.ndarray  # (table rows, outputs), under 2 in size
    n_outputs: int
    n_channels: int  # how many outputs, from the first, guide the cuts
    weights: np.ndarray  # (table rows,)
    balanced: bool  # whether each tree gives its classes equal weight
    precise: bool  # whether the weights differ so much that sums need 64 bits


class Limits(NamedTuple):
    max_features: int
    redraw: bool  # whether to draw more features while none can divide the node
    min_split: int  # in draws
    min_leaf: int  # in distinct rows
    min_leaf_share: float  # of the tree's weight
    max_depth: int


class Features(NamedTuple):
    """The features that a forest may cut on, as its own rows see them."""

    listed: np.ndarray  # those to draw from; one that is listed twice is drawn twice as often
    has_gaps: np.ndarray  # (table features,) 1 or 0
    list_lengths: np.ndarray  # (table features,) how many keys of its presorted list count
    shortest_list: int
    sparse: bool  # whether small nodes often lack a feature altogether
    any_gaps: bool


class Bag(NamedTuple):
    """One tree's bootstrap, and the nodes that it is divided into."""

    state: np.ndarray  # (1,) the random stream
    unit_draws: np.ndarray  # (trees, units): kept, because they say what is out of bag
    draws: np.ndarray  # (table rows,) how often the tree drew each
    weights: np.ndarray  # (table rows,) draws times sample weight
    rows: np.ndarray  # the distinct rows
    place: np.ndarray  # (table rows,) where each is in `rows`, for nodes large enough to filter
    moved: np.ndarray  # (rows,) room to divide a node in
    waiting: np.ndarray  # (rows, WAITING_FIELDS) a stack of the nodes yet to grow
    wanted: np.ndarray  # the only rows that the trees will predict, or none for any
    n_wanted: int


class Sums(NamedTuple):
    """A node's terms in fixed point, in either 32 or 64 bits.

    They lie two by two, so that one read fetches both. Plane 0 pairs the weight with channel 0,
    plane 1 has channels 1 and 2, and so on.
    """

    pairs: np.ndarray  # (planes, slots, 2) integers
    squares: np.ndarray  # (slots, lanes) floats: what planes 2 and up add to each cut's gain


class Scratch(NamedTuple):
    """The search of one node."""

    n_planes: int
    n_slots: int
    n_features: int
    n_levels: int  # the most that a category has
    terms: np.ndarray  # (2 * planes, slots): the weight, then each channel's centred outcome
    shifts: np.ndarray  # (outputs,) each mean, less the first row's outcome
    sums_32: Sums  # One of these two is empty. Choosing between them while the kernel runs
    sums_64: Sums  # spares compiling all of it twice.
    features: np.ndarray  # those to draw from, in shuffled order
    to_sort: np.ndarray  # a stack of the candidates whose rows will be sorted
    to_filter: np.ndarray  # and one of those whose presorted lists will be filtered
    candidates: np.ndarray  # (lanes,) those being searched
    wide_keys: np.ndarray  # (slots, lanes) sort keys, where they do not fit in `ranks`
    ranks: np.ndarray  # (slots, lanes) each lane's ranks, in order
    slots: np.ndarray  # (slots, lanes) and their slots
    lane_ends: np.ndarray  # (lanes,) how many rows each filtered lane has
    level_sums: np.ndarray  # (levels + 1, 2) a category's weights and outcomes; gaps are first
    level_rank: np.ndarray  # (levels + 1,) their order


class Work(NamedTuple):
    table: RankedTable
    sample: Sample
    features: Features
    limits: Limits
    bag: Bag
    scratch: Scratch


def new_bag(sample: Sample, wanted: np.ndarray, n_trees: int, state: np.uint64) -> Bag:
    # Lists have room for a vector more, so that the last lanes can be read and written whole.
    n_table_rows, n_rows = len(sample.outcomes), sample.n_entries
    return Bag(
        state=np.array([state]),
        unit_draws=np.full((n_trees, sample.n_units), sample.n_draws == 0, np.int32),
        draws=np.empty(n_table_rows, np.int32),
        weights=np.empty(n_table_rows),
        rows=np.empty(n_rows + FEATURE_LANES, np.uint32),
        place=np.full(n_table_rows, OUT_OF_BAG, np.uint32),
        moved=np.empty(max(n_rows, len(wanted)) + FEATURE_LANES, np.uint32),
        waiting=np.empty((n_rows + 1, WAITING_FIELDS), np.int64),
        wanted=wanted.astype(np.uint32),
        n_wanted=len(wanted),
    )


def new_scratch(table: RankedTable, sample: Sample, limits: Limits, listed: np.ndarray) -> Scratch:
    n_slots, n_planes = sample.n_entries + FEATURE_LANES, sample.n_channels // 2 + 1
    # `sort_lanes` pads to a power of two, and eight rows more.
    n_keys = FEATURE_LANES * (max(8, 1 << sample.n_entries.bit_length()) + 8)
    n_levels = int(table.n_levels[listed].max())

    def sums(integer: type, real: type, used: bool) -> Sums:
        pairs: np.ndarray = np.zeros((max(n_planes, 2), n_slots * used, 2), integer)
        return Sums(pairs, np.zeros(n_slots * FEATURE_LANES * used, real))

    return Scratch(
        n_planes,
        n_slots,
        len(listed),
        n_levels,
        terms=np.zeros((2 * n_planes, n_slots)),
        shifts=np.empty(sample.n_outputs),
        sums_32=sums(np.int32, np.float32, not sample.precise),
        sums_64=sums(np.int64, np.float64, sample.precise),
        features=listed.astype(np.uint32),
        to_sort=np.zeros(limits.max_features + FEATURE_LANES, np.uint32),
        to_filter=np.zeros(limits.max_features + FEATURE_LANES, np.uint32),
        candidates=np.zeros(FEATURE_LANES, np.uint32),
        wide_keys=aligned(n_keys, table.listed.dtype),
        ranks=aligned(n_keys, table.ranks.flat.dtype),
        slots=aligned(n_keys, table.ranks.flat.dtype),
        lane_ends=np.zeros(FEATURE_LANES, np.int32),
        level_sums=np.empty((n_levels + 1, 2)),
        level_rank=np.zeros(n_levels + 1, np.int64),
    )
