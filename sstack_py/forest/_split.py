"""The search for a node's best cut.

Each lane is filled with one candidate's rows in order, by sorting them or by filtering the
table's list, and one scan then scores every cut between distinct ranks. A sort key is a rank
and a slot; where both fit in the width of a rank, the sort has half the bits to move.
"""

from __future__ import annotations

import numpy as np

from .._compile import outer_step, step
from ._candidates import draw_candidates
from ._lanes import KEY_WIDTH, WIDTH, Lanes, counting, filled, lane_of, turned, where
from ._memory import bits, load
from ._network import sort_lanes
from ._ordering import filter_lists, make_keys, unpack_keys
from ._scan import scan
from ._scratch import Work

Cuts = tuple[Lanes, Lanes, Lanes]  # gains, candidates and last ranks


@outer_step
def best_cut(
    work: Work, start: int, size: int, total: int, min_share: float, channel: int, longest_list: int
) -> tuple[float, int, int, int]:
    """Return the gain, feature, flip and last rank of the best cut; the gain is -1 without one.

    Each side must get `min_share` of the node's `total` weight.
    """
    table, _, columns, limits, bag, scratch = work
    queues, narrow, wide = scratch.queues, scratch.ranks, scratch.wide_keys
    best = filled(scratch.squares, -1), filled(queues, 0), filled(counting(), 0)
    # numba would compile each step once more for a plain 0, which it types as a literal.
    gain, drawn, min_leaf, slot_bits = (
        -1.0,
        np.int64(0),
        limits.min_leaf,
        bits(narrow) - table.rank_bits,
    )
    floor = min_share * (1 - min_share) * total * total
    while gain < 0 and drawn < (scratch.n_features if limits.redraw else 1):
        stop = min(drawn + limits.max_features, scratch.n_features)
        to_sort, to_filter = draw_candidates(work, start, size, drawn, stop, longest_list)
        drawn, queued = stop, np.int64(0)
        while queued < to_sort or to_filter > 0:
            at, length = queued, size
            if queued >= to_sort:
                at, lengths = 0, columns.list_lengths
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
            cuts, queued = (min_leaf - 1, min(length, size - min_leaf)), queued + WIDTH
            gains, lasts = scan(scratch, at % KEY_WIDTH, cuts, total, floor)
            best = _better(best, (gains, load(queues, at), lasts))
        for _ in range(WIDTH - 1):
            best = _better(best, (turned(best[0]), turned(best[1]), turned(best[2])))
        gain = np.float64(lane_of(best[0], 0))
    candidate, last_rank = np.int64(lane_of(best[1], 0)), np.int64(lane_of(best[2], 0))
    return gain, np.int64(scratch.features[candidate >> 1]), candidate & 1, last_rank


@step
def _better(cuts: Cuts, others: Cuts) -> Cuts:
    # Ties go to the candidate drawn first, so that no feature is favoured.
    wins = (others[0] > cuts[0]) | ((others[0] == cuts[0]) & (others[1] < cuts[1]))
    gains, candidates = where(wins, others[0], cuts[0]), where(wins, others[1], cuts[1])
    return gains, candidates, where(wins, others[2], cuts[2])
