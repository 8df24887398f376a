"""Filling lanes with a node's ranks and slots in each candidate's order."""

from __future__ import annotations

import numpy as np

from .._compile import step
from ._lanes import KEY_WIDTH, WIDTH, all_ones_where, converted, filled, lowest_bit
from ._memory import Pointer, bits, gather, load, load_keys, store
from ._ranks import AS_FLOAT, RankedTable, cell
from ._scratch import Bag, Scratch, channel_start

# Leaves room for `AS_FLOAT` in a 64-bit key; narrower keys have neither's top bits.
_BELOW_EXPONENT = 2**60 - 1


@step
def make_keys(
    table: RankedTable,
    bag: Bag,
    scratch: Scratch,
    start: int,
    size: int,
    queued: int,
    channel: int,
    keys: Pointer,
    shift: int,
) -> None:
    """Write `rank << shift | slot` for eight candidates of the queue to sort."""
    rows, candidates = bag.rows, load_keys(scratch.queues, queued)
    features = gather(scratch.features, 0, candidates >> 1, 1)
    flips = converted(candidates & 1, keys)
    low = filled(flips, 0) - (flips << shift)
    for slot in range(size):
        row_start = rows[start + slot] * table.ranks.row_stride
        ranks = gather(table.ranks.flat, row_start, features, table.ranks.feature_stride)
        key = (converted(ranks, keys) << shift) + low
        if bits(keys) == 64:
            key = key & _BELOW_EXPONENT | AS_FLOAT
        store(keys, slot * KEY_WIDTH, key)
        low = low + 1
    for lane in range(KEY_WIDTH if scratch.n_levels else 0):
        feature = np.int64(scratch.features[scratch.queues[queued + lane] >> 1])
        if table.n_levels[feature]:
            order_levels(table, bag, scratch, start, size, feature, channel)
            for slot in range(size):
                rank = scratch.level_rank[cell(table.ranks, rows[start + slot], feature)]
                keys[slot * KEY_WIDTH + lane] = rank << shift | slot | AS_FLOAT


@step
def unpack_keys(scratch: Scratch, size: int, keys: Pointer, shift: int) -> None:
    ranks, slots = scratch.ranks, scratch.slots
    for at in range(0, size * KEY_WIDTH, KEY_WIDTH):
        key = load_keys(keys, at) & _BELOW_EXPONENT
        store(slots, at, converted(key & ((1 << shift) - 1), slots))
        store(ranks, at, converted(key >> shift, ranks))


@step
def order_levels(
    table: RankedTable,
    bag: Bag,
    scratch: Scratch,
    start: int,
    size: int,
    feature: int,
    channel: int,
) -> None:
    """Rank a category's levels, and its gaps as one more, by their mean outcome in the node."""
    sums, pairs, rows = scratch.level_sums, scratch.pairs, bag.rows
    n_ranks = table.n_levels[feature] + 1
    outcome = channel_start(scratch, channel)
    for rank in range(2 * n_ranks):
        sums[rank] = 0.0
    for slot in range(size):
        rank = cell(table.ranks, rows[start + slot], feature)
        sums[2 * rank] += pairs[2 * slot]
        sums[2 * rank + 1] += pairs[outcome + 2 * slot]
    for rank in range(n_ranks):
        sums[2 * rank + 1] /= sums[2 * rank]  # NaN for a level that the node lacks.
    for rank in range(n_ranks):
        mean, before = sums[2 * rank + 1], 0
        for other in range(n_ranks if mean == mean else 0):
            rival = sums[2 * other + 1]
            before += (rival > mean) | ((rival == mean) & (other < rank))
        scratch.level_rank[rank] = before


@step
def filter_lists(
    table: RankedTable,
    list_lengths: Pointer,
    bag: Bag,
    scratch: Scratch,
    start: int,
    size: int,
    queued: int,
) -> tuple[int, int]:
    """Fill four lanes from the table's lists; return what stays queued and the longest lane.

    The lanes' candidates go to the head of the queue to sort, which must be done with.
    """
    ranks, slots, queues = scratch.ranks, scratch.slots, scratch.queues
    listed, place, ends = table.listed, bag.place, scratch.lane_ends
    shift = bits(ranks)
    row_mask, lane, longest = (1 << shift) - 1, 0, 0
    store(ends, 0, filled(ends, 0))
    while queued > 0 and lane < WIDTH:
        queued -= 1
        candidate = queues[scratch.n_candidates + queued]
        feature, flip, count = scratch.features[candidate >> 1], candidate & 1, 0
        stop = table.list_start[feature + 1]
        first = stop - (list_lengths[feature] >> 1)
        if flip:
            first += table.n_gaps[feature]
        for word in range(first, stop, 64):
            # Marking before copying keeps the loads from waiting on the stores' addresses.
            in_node = np.uint64(0)
            for back in range(min(64, stop - word)):
                slot = place[listed[min(word + 64, stop) - 1 - back] & row_mask] - start
                in_node += in_node + np.uint64(np.uint64(slot) < np.uint64(size))
            while in_node:
                key, at = np.int64(listed[word + lowest_bit(in_node)]), count * KEY_WIDTH + lane
                ranks[at], slots[at] = (key >> shift) - flip, place[key & row_mask] - start
                in_node, count = in_node & (in_node - np.uint64(1)), count + 1
        ends[lane], queues[lane] = count, candidate
        longest = max(longest, count)
        lane += count > 0
    # The rows that are not listed share the last rank, so no cut falls among them.
    lengths = load(ends, 0)
    for slot in range(longest + 1):
        at = slot * KEY_WIDTH
        store(ranks, at, all_ones_where(lengths < slot + 1, load(ranks, at)))
    return queued, longest
