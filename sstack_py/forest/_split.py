"""The search for a node's best cut, eight candidates at a time.

A *candidate* is a feature with the side that its gaps go to, so a feature with gaps gives two:
with *flip* 1 the ranks are lowered by one, which wraps the gaps from first to last.
Each lane is filled with one candidate's keys in order, by sorting them or by filtering the
table's list, and one scan then scores every cut between distinct ranks. A key's low half is
here the row's slot in the node.

Outcomes are centred in the node, so a cut's gain is `s² / (w · (W − w))`, with `s` and `w` the
sum and the weight on one side. Both are fixed point: sums are exact in any order, and cuts that
divide the rows alike tie exactly.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._compile import step
from ._lanes import (
    RANK_MASK,
    WIDTH,
    Lanes,
    bits,
    filled,
    gather,
    gather_pairs,
    lane_of,
    load,
    lowest_bit,
    nan_where,
    raw,
    resized,
    store,
    to_float,
    where,
)
from ._network import sort_lanes
from ._random import below
from ._ranks import RankedTable, cell


class Limits(NamedTuple):
    max_features: int
    redraw: bool  # whether to draw more features while none can divide the node
    min_split: int  # in draws
    min_leaf: int  # in distinct rows
    min_leaf_share: float  # of the tree's weight
    max_depth: int


class Scratch(NamedTuple):
    """The working memory of one task."""

    state: np.ndarray  # (1,) the random stream
    features: np.ndarray  # the features to draw from, in shuffled order
    has_gaps: np.ndarray  # (table features,) among the forest's rows
    rows: np.ndarray  # the tree's distinct rows; a node is a range of them
    place: np.ndarray  # where each row of the table is in `rows`
    pairs: np.ndarray  # (planes, slots, 2): weight and first sum, then further sums two by two
    keys: np.ndarray  # (slots, lanes), flat
    squares: np.ndarray  # (slots, lanes), flat: the further sums' share of each cut's gain
    queues: np.ndarray  # (2, candidates): those to sort, and those to filter
    lane_offset: np.ndarray  # (lanes,) where the feature's ranks start
    lane_candidate: np.ndarray  # (lanes,)
    level_sums: np.ndarray  # (levels + 1, 2)
    level_rank: np.ndarray  # (levels + 1,)


@step
def best_cut(
    table: RankedTable,
    scratch: Scratch,
    start: int,
    size: int,
    total: int,
    limits: Limits,
    min_share: float,
    channel: int,
) -> tuple[float, int, int, int]:
    """Return the gain, feature, flip and last rank of the best cut; the gain is -1 without one.

    Each side must get `min_share` of the node's `total` weight.
    """
    candidates, keys = raw(scratch.lane_candidate), raw(scratch.keys)
    best_gain, best_key = filled(raw(scratch.squares), -1), filled(keys, 0)
    best_candidate = filled(candidates, 0)
    gain, lane, drawn, min_leaf = -1.0, 0, 0, limits.min_leaf
    floor = min_share * (1 - min_share) * total * total
    while gain < 0 and drawn < (len(scratch.features) if limits.redraw else 1):
        stop = min(drawn + limits.max_features, len(scratch.features))
        to_sort, to_filter = _draw_candidates(table, scratch, drawn, stop, size)
        drawn = stop
        while to_sort > 0 or to_filter > 0:
            if to_sort > 0:
                _fill_by_sorting(table, scratch, start, size, to_sort, channel)
                to_sort, length = to_sort - WIDTH, size
            else:
                to_filter, length = _fill_by_filtering(table, scratch, start, size, to_filter)
            gains, cuts = _scan(scratch, min_leaf - 1, min(length, size - min_leaf), total, floor)
            # Ties go to the candidate drawn first, so that no feature is favoured.
            earlier = best_candidate > load(candidates, 0)
            better = (gains > best_gain) | ((gains == best_gain) & earlier)
            best_gain, best_key = where(better, gains, best_gain), where(better, cuts, best_key)
            best_candidate = where(better, load(candidates, 0), best_candidate)
        first = 0
        for other in range(WIDTH):
            rival, order = np.float64(lane_of(best_gain, other)), lane_of(best_candidate, other)
            wins = (rival > gain) | ((rival == gain) & (order < first))
            gain, first = where(wins, rival, gain), where(wins, order, first)
            lane = where(wins, other, lane)
    candidate = lane_of(best_candidate, lane)
    last_rank = np.int64(lane_of(best_key, lane) >> (bits(keys) // 2)) & RANK_MASK
    return gain, np.int64(raw(scratch.features)[candidate >> 1]), candidate & 1, last_rank


@step
def _draw_candidates(
    table: RankedTable, scratch: Scratch, first: int, stop: int, size: int
) -> tuple[int, int]:
    """Draw features and queue each candidate, `2 * draw + flip`, where it is cheaper."""
    features, queues, starts = raw(scratch.features), raw(scratch.queues), raw(table.list_start)
    capacity, state = scratch.queues.shape[1], scratch.state[0]
    to_sort, to_filter = 0, 0
    longest_list = size * (2 if size < 512 else 4 if size < 4096 else 8)
    for draw in range(first, stop):
        state, other = below(state, len(scratch.features) - draw)
        feature = features[draw + other]
        features[draw + other] = features[draw]
        features[draw] = feature
    scratch.state[0] = state
    for draw in range(first, stop):
        feature = features[draw]
        gaps = raw(scratch.has_gaps)[feature]
        skipped = raw(table.n_gaps)[feature] * (1 - gaps)
        is_short = starts[feature + 1] - starts[feature] - skipped <= longest_list
        filters = is_short & (raw(table.n_levels)[feature] == 0)
        count = 1 + (gaps & (raw(table.n_levels)[feature] == 0))
        at = where(filters, capacity + to_filter, to_sort)
        queues[at], queues[at + 1] = 2 * draw, 2 * draw + 1
        to_filter += count * filters
        to_sort += count - count * filters
    return to_sort, to_filter


@step
def _fill_by_sorting(
    table: RankedTable, scratch: Scratch, start: int, size: int, queued: int, channel: int
) -> None:
    keys, rows, features = raw(scratch.keys), raw(scratch.rows), raw(scratch.features)
    shift, levels = bits(keys) // 2, 0
    for lane in range(WIDTH):
        candidate = raw(scratch.queues)[max(queued - 1 - lane, 0)]
        feature = features[candidate >> 1]
        raw(scratch.lane_candidate)[lane] = candidate
        raw(scratch.lane_offset)[lane] = feature * table.ranks.feature_stride
        levels |= raw(table.n_levels)[feature]
    flips = resized(load(raw(scratch.lane_candidate), 0) & 1, keys)
    offsets, low = load(raw(scratch.lane_offset), 0), filled(keys, 0) - (flips << shift)
    for slot in range(size):
        row_start = rows[start + slot] * table.ranks.row_stride
        ranks = gather(raw(table.ranks.flat), row_start, offsets, keys)
        store(keys, slot, (ranks << shift) + low)
        low = low + 1
    for lane in range(WIDTH if levels else 0):
        feature = features[raw(scratch.lane_candidate)[lane] >> 1]
        if raw(table.n_levels)[feature]:
            order_levels(table, scratch, start, size, np.int64(feature), channel)
            for slot in range(size):
                rank = raw(scratch.level_rank)[keys[slot * WIDTH + lane] >> shift]
                keys[slot * WIDTH + lane] = (rank << shift) | slot
    sort_lanes(keys, size)


@step
def order_levels(
    table: RankedTable, scratch: Scratch, start: int, size: int, feature: int, channel: int
) -> None:
    """Rank a category's levels, and its gaps as one more, by their mean outcome in the node."""
    sums, pairs, rows = raw(scratch.level_sums), raw(scratch.pairs), raw(scratch.rows)
    n_ranks = raw(table.n_levels)[feature] + 1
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
        raw(scratch.level_rank)[rank] = before


@step
def channel_start(scratch: Scratch, channel: int) -> int:
    """Return where in the flat `pairs` an outcome's sum for slot 0 is."""
    return ((channel + 1) >> 1) * 2 * scratch.pairs.shape[1] + ((channel + 1) & 1)


@step
def _fill_by_filtering(
    table: RankedTable, scratch: Scratch, start: int, size: int, queued: int
) -> tuple[int, int]:
    """Fill lanes from the table's lists; return what stays queued and the longest lane's length."""
    keys, listed, place = raw(scratch.keys), raw(table.listed), raw(scratch.place)
    shift = bits(keys) // 2
    row_mask, ends = (1 << shift) - 1, raw(scratch.lane_offset)
    store(ends, 0, filled(ends, 0))
    lane, longest = 0, 0
    while queued > 0 and lane < WIDTH:
        queued -= 1
        candidate = raw(scratch.queues)[scratch.queues.shape[1] + queued]
        feature, flip = raw(scratch.features)[candidate >> 1], candidate & 1
        skips_gaps = flip | (1 - raw(scratch.has_gaps)[feature])
        first = raw(table.list_start)[feature] + skips_gaps * raw(table.n_gaps)[feature]
        stop, count = raw(table.list_start)[feature + 1], 0
        for word in range(first, stop, 64):
            # Marking before copying keeps the loads from waiting on the stores' addresses.
            in_node = np.uint64(0)
            for back in range(min(64, stop - word)):
                slot = place[listed[min(word + 64, stop) - 1 - back] & row_mask] - start
                in_node += in_node + np.uint64(np.uint64(slot) < np.uint64(size))
            while in_node:
                key = np.int64(listed[word + lowest_bit(in_node)])
                slot = place[key & row_mask] - start
                keys[count * WIDTH + lane] = (key & ~row_mask) + slot - (flip << shift)
                in_node, count = in_node & (in_node - np.uint64(1)), count + 1
        ends[lane], raw(scratch.lane_candidate)[lane] = count, candidate
        longest = max(longest, count)
        lane += count > 0
    # The rows that are not listed share the last rank, so no cut falls among them.
    lengths = resized(load(ends, 0), keys)
    for slot in range(longest + 1):
        store(keys, slot, where(lengths > slot, load(keys, slot), filled(keys, ~row_mask)))
    return queued, longest


@step
def _scan(scratch: Scratch, first: int, stop: int, total: int, floor: float) -> tuple[Lanes, Lanes]:
    """Return each lane's best gain, and the key before that cut, among slots `first` to `stop`."""
    keys, squares, pairs = raw(scratch.keys), raw(scratch.squares), raw(scratch.pairs)
    for plane in range(1, len(scratch.pairs)):
        one, two = filled(pairs, 0), filled(pairs, 0)
        for slot in range(stop):
            more = gather_pairs(pairs, plane * scratch.pairs.shape[1], keys, slot)
            one, two = one + more[0], two + more[1]
            sum_of_squares = to_float(one) * to_float(one) + to_float(two) * to_float(two)
            if plane > 1:
                sum_of_squares = sum_of_squares + load(squares, slot)
            store(squares, slot, sum_of_squares)
    # Two calls give two loops, and the common one has no work that it does not need.
    if len(scratch.pairs) > 1 or floor > 0:
        return _scan_first_plane(scratch, first, stop, total, floor, np.bool_(True))
    return _scan_first_plane(scratch, first, stop, total, floor, np.bool_(False))


@step
def _scan_first_plane(
    scratch: Scratch, first: int, stop: int, total: int, floor: float, general: bool
) -> tuple[Lanes, Lanes]:
    keys, squares, pairs = raw(scratch.keys), raw(scratch.squares), raw(scratch.pairs)
    best_gain, best_key = filled(squares, -1), filled(keys, 0)
    weight, outcome, shift = filled(pairs, 0), filled(pairs, 0), bits(keys) // 2
    for slot in range(min(first, stop)):
        more = gather_pairs(pairs, 0, keys, slot)
        weight, outcome = weight + more[0], outcome + more[1]
    rank = load(keys, first) >> shift
    for slot in range(first, stop):
        more = gather_pairs(pairs, 0, keys, slot)
        weight, outcome = weight + more[0], outcome + more[1]
        gain = to_float(outcome) * to_float(outcome)
        balance = to_float(weight) * to_float(filled(pairs, total) - weight)
        if general:
            gain = nan_where(filled(squares, floor) > balance, gain + load(squares, slot))
        gain = gain / balance
        following = load(keys, slot + 1) >> shift
        gain, rank = nan_where(rank == following, gain), following
        better = gain > best_gain
        best_gain = where(better, gain, best_gain)
        best_key = where(better, load(keys, slot), best_key)
    return best_gain, best_key
