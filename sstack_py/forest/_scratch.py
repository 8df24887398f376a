"""What the steps of growing a tree share: the settings and the working memory."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._compile import step
from ._lanes import KEY_WIDTH
from ._ranks import RankedTable

OUT_OF_BAG, WAITING_FIELDS = 2**31 - 1, 6


class Sample(NamedTuple):
    """The training rows, and the units in which the bootstrap draws them."""

    rows: np.ndarray  # (entries,) rows of the table, heaviest first; a resample repeats some
    units: np.ndarray  # (entries,) the entry's group, numbered from 0
    n_entries: int
    n_units: int
    n_draws: int  # 0 takes every unit once
    outcomes: np.ndarray  # (table rows, outputs), under 2 in size
    n_outputs: int
    n_channels: int  # how many outputs guide the cuts; one of two classes says it all
    weights: np.ndarray  # (table rows,)
    balanced: bool  # whether each tree gives its classes equal weight


class Limits(NamedTuple):
    max_features: int
    redraw: bool  # whether to draw more features while none can divide the node
    min_split: int  # in draws
    min_leaf: int  # in distinct rows
    min_leaf_share: float  # of the tree's weight
    max_depth: int


class Columns(NamedTuple):
    """The features that a forest may cut on, as its own rows see them."""

    features: np.ndarray
    list_lengths: np.ndarray  # (table features,) twice the keys to filter, plus 1 if it has gaps
    shortest_list: int
    sparse: bool  # whether small nodes often lack a feature altogether
    plain: bool  # neither sparse nor with gaps


class Bag(NamedTuple):
    """One tree's bootstrap. A node is a range of `rows`, and a *slot* a place in that range."""

    state: np.ndarray  # (1,) the random stream
    unit_draws: np.ndarray  # (trees, units): kept, because they say what is out of bag
    draws: np.ndarray  # (table rows,)
    weights: np.ndarray  # (table rows,)
    rows: np.ndarray  # the distinct rows
    place: np.ndarray  # (table rows,) where each is in `rows`, for nodes large enough to filter
    moved: np.ndarray  # (rows,) room to divide a node in
    waiting: np.ndarray  # (rows, fields) the nodes yet to grow
    wanted: np.ndarray  # the only rows that the trees will predict, or none for any
    n_wanted: int
    sums: np.ndarray  # (table rows,) what the trees predict for those


class Scratch(NamedTuple):
    """The search of one node."""

    n_planes: int
    n_slots: int
    n_features: int
    n_candidates: int
    n_levels: int  # the most that a category has
    terms: np.ndarray  # (2 * planes, slots): the weight, then each channel's centred outcome
    shifts: np.ndarray  # (outputs,) each mean, less the first row's outcome
    pairs: np.ndarray  # (planes, slots, 2): the terms in fixed point, two by two
    features: np.ndarray  # those to draw from, in shuffled order
    queues: np.ndarray  # (2, candidates): those to sort, and those to filter
    wide_keys: np.ndarray  # (slots, lanes), flat, as are the next three
    ranks: np.ndarray  # each lane's ranks, in order
    slots: np.ndarray  # and their slots
    squares: np.ndarray  # the further planes' share of each cut's gain
    lane_ends: np.ndarray  # (lanes,) how many rows each filtered lane has
    level_sums: np.ndarray  # (levels + 1, 2)
    level_rank: np.ndarray  # (levels + 1,)


class Work(NamedTuple):
    table: RankedTable
    sample: Sample
    columns: Columns
    limits: Limits
    bag: Bag
    scratch: Scratch


def new_bag(sample: Sample, wanted: np.ndarray, n_trees: int, state: np.uint64) -> Bag:
    n_table_rows, n_rows = len(sample.outcomes), sample.n_entries
    return Bag(
        state=np.array([state]),
        unit_draws=np.full((n_trees, sample.n_units), sample.n_draws == 0, np.int32),
        draws=np.empty(n_table_rows, np.int32),
        weights=np.empty(n_table_rows),
        rows=np.empty(n_rows + KEY_WIDTH, np.uint32),
        place=np.full(n_table_rows, OUT_OF_BAG, np.uint32),
        moved=np.empty(max(n_rows, len(wanted)) + KEY_WIDTH, np.uint32),
        waiting=np.empty((n_rows + 1, WAITING_FIELDS), np.int64),
        wanted=wanted.astype(np.uint32),
        n_wanted=len(wanted),
        sums=np.zeros(n_table_rows),
    )


def new_scratch(
    table: RankedTable, sample: Sample, limits: Limits, features: np.ndarray, precise: bool
) -> Scratch:
    n_slots, n_planes = sample.n_entries + KEY_WIDTH, sample.n_channels // 2 + 1
    n_keys = KEY_WIDTH * (max(8, 1 << sample.n_entries.bit_length()) + 8)
    n_levels, n_candidates = (
        int(table.n_levels[features].max()),
        2 * limits.max_features + KEY_WIDTH,
    )
    return Scratch(
        n_planes,
        n_slots,
        len(features),
        n_candidates,
        n_levels,
        terms=np.zeros((2 * n_planes, n_slots)),
        shifts=np.empty(sample.n_outputs),
        pairs=np.zeros((max(n_planes, 2), n_slots, 2), np.int64 if precise else np.int32),
        features=features.astype(np.uint32),
        queues=np.zeros((2, n_candidates), np.uint32),
        wide_keys=_aligned(n_keys, table.listed.dtype),
        ranks=_aligned(n_keys, table.ranks.flat.dtype),
        slots=_aligned(n_keys, table.ranks.flat.dtype),
        squares=_aligned(n_keys // 2, np.dtype(np.float64 if precise else np.float32)),
        lane_ends=np.zeros(KEY_WIDTH, np.int32),
        level_sums=np.empty((n_levels + 1, 2)),
        level_rank=np.zeros(n_levels + 1, np.int64),
    )


def _aligned(length: int, dtype: np.dtype) -> np.ndarray:
    """Return zeros that start on a cache line, so that no vector straddles two."""
    room = np.zeros(length + 32, dtype)
    skip = -room.__array_interface__["data"][0] % 64 // dtype.itemsize
    return room[skip : skip + length]


@step
def channel_start(scratch: Scratch, channel: int) -> int:
    """Return where in the flat `pairs` an outcome's sum for slot 0 is."""
    return ((channel + 1) >> 1) * 2 * scratch.n_slots + ((channel + 1) & 1)
