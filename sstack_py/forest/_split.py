"""The search for a node's best cut.

Each lane is filled with one candidate's rows in order, by sorting them or by filtering the
table's list, and one scan then scores every cut between distinct ranks.
"""

from __future__ import annotations

import numpy as np

from .._compile import step
from ._candidates import draw_candidates
from ._lanes import KEY_WIDTH, WIDTH, Lanes, all_ones_where, converted, filled, lane_of, where
from ._memory import bits, gather_pairs, load, raw, store
from ._network import sort_lanes
from ._ordering import filter_lists, make_keys, unpack_keys
from ._ranks import RankedTable
from ._scratch import Bag, Columns, Limits, Scratch


@step
def best_cut(
    table: RankedTable,
    columns: Columns,
    bag: Bag,
    scratch: Scratch,
    start: int,
    size: int,
    total: int,
    limits: Limits,
    min_share: float,
    channel: int,
    longest_list: int,
) -> tuple[float, int, int, int]:
    """Return the gain, feature, flip and last rank of the best cut; the gain is -1 without one.

    Each side must get `min_share` of the node's `total` weight.
    """
    queues, narrow, wide = raw(scratch.queues), raw(scratch.ranks), raw(scratch.wide_keys)
    best_gain, best_rank = filled(raw(scratch.squares), -1), filled(queues, 0)
    best_candidate, slot_bits = filled(queues, 0), bits(narrow) - table.rank_bits
    gain, lane, drawn, min_leaf = -1.0, 0, 0, limits.min_leaf
    floor = min_share * (1 - min_share) * total * total
    while gain < 0 and drawn < (len(scratch.features) if limits.redraw else 1):
        stop = min(drawn + limits.max_features, len(scratch.features))
        to_sort, to_filter = draw_candidates(
            table, columns, bag, scratch, start, size, drawn, stop, longest_list
        )
        drawn, queued = stop, 0
        while queued < to_sort or to_filter > 0:
            at, length = queued, size
            if queued >= to_sort:
                at, lengths = 0, raw(columns.list_lengths)
                to_filter, length = filter_lists(
                    table, lengths, bag, scratch, start, size, to_filter
                )
            elif queued % KEY_WIDTH:
                pass  # These lanes were sorted with the four before.
            elif size <= 1 << slot_bits:
                make_keys(table, bag, scratch, start, size, queued, channel, narrow, slot_bits)
                sort_lanes(narrow, size)
                unpack_keys(scratch, size, narrow, slot_bits)
            else:
                make_keys(table, bag, scratch, start, size, queued, channel, wide, bits(narrow))
                sort_lanes(wide, size)
                unpack_keys(scratch, size, wide, bits(narrow))
            last, queued = min(length, size - min_leaf), queued + WIDTH
            gains, ranks = _scan(scratch, at % KEY_WIDTH, min_leaf - 1, last, total, floor)
            # Ties go to the candidate drawn first, so that no feature is favoured.
            candidates = load(queues, at)
            better = (gains > best_gain) | ((gains == best_gain) & (candidates < best_candidate))
            best_gain, best_rank = where(better, gains, best_gain), where(better, ranks, best_rank)
            best_candidate = where(better, candidates, best_candidate)
        first = 0
        for other in range(WIDTH):
            rival, order = np.float64(lane_of(best_gain, other)), lane_of(best_candidate, other)
            wins = (rival > gain) | ((rival == gain) & (order < first))
            gain, first = where(wins, rival, gain), where(wins, order, first)
            lane = where(wins, other, lane)
    candidate, last_rank = np.int64(lane_of(best_candidate, lane)), lane_of(best_rank, lane)
    return gain, np.int64(raw(scratch.features)[candidate >> 1]), candidate & 1, np.int64(last_rank)


@step
def _scan(
    scratch: Scratch, lane: int, first: int, stop: int, total: int, floor: float
) -> tuple[Lanes, Lanes]:
    """Return four lanes' best gains among cuts `first` to `stop`, and the rank before each."""
    slots, squares, pairs = raw(scratch.slots), raw(scratch.squares), raw(scratch.pairs)
    for plane in range(1, len(scratch.pairs)):
        one, two = filled(pairs, 0), filled(pairs, 0)
        for cut in range(stop):
            more = gather_pairs(
                pairs, 2 * plane * scratch.pairs.shape[1], slots, cut * KEY_WIDTH + lane
            )
            one, two = one + more[0], two + more[1]
            x, y = converted(one, squares), converted(two, squares)
            sum_of_squares = x * x + y * y
            if plane > 1:
                sum_of_squares = sum_of_squares + load(squares, cut * WIDTH)
            store(squares, cut * WIDTH, sum_of_squares)
    # Two calls give two loops, and the common one has no work that it does not need.
    if len(scratch.pairs) > 1 or floor > 0:
        return _scan_first_plane(scratch, lane, first, stop, total, floor, np.bool_(True))
    return _scan_first_plane(scratch, lane, first, stop, total, floor, np.bool_(False))


@step
def _scan_first_plane(
    scratch: Scratch, lane: int, first: int, stop: int, total: int, floor: float, general: bool
) -> tuple[Lanes, Lanes]:
    slots, squares, pairs = raw(scratch.slots), raw(scratch.squares), raw(scratch.pairs)
    best_gain, best_rank = filled(squares, -1), filled(raw(scratch.queues), 0)
    weight, outcome = filled(pairs, 0), filled(pairs, 0)
    for cut in range(min(first, stop)):
        more = gather_pairs(pairs, 0, slots, cut * KEY_WIDTH + lane)
        weight, outcome = weight + more[0], outcome + more[1]
    rank = converted(load(raw(scratch.ranks), first * KEY_WIDTH + lane), best_rank)
    for cut in range(first, stop):
        at = cut * KEY_WIDTH + lane
        more = gather_pairs(pairs, 0, slots, at)
        weight, outcome = weight + more[0], outcome + more[1]
        gain = converted(outcome, squares) * converted(outcome, squares)
        balance = converted(weight, squares) * converted(filled(pairs, total) - weight, squares)
        if general:
            gain = all_ones_where(balance < floor, gain + load(squares, cut * WIDTH))
        following = converted(load(raw(scratch.ranks), at + KEY_WIDTH), best_rank)
        gain = all_ones_where(rank == following, gain / balance)
        better = gain > best_gain
        best_gain, best_rank = where(better, gain, best_gain), where(better, rank, best_rank)
        rank = following
    return best_gain, best_rank
