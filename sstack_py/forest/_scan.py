"""Scoring every cut of four lanes whose rows are in order."""

from __future__ import annotations

import numpy as np

from .._compile import step
from ._lanes import KEY_WIDTH, WIDTH, Lanes, all_ones_where, converted, counting, filled, where
from ._memory import Pointer, advanced, gather_pairs, load, store
from ._scratch import Scratch


@step
def scan(
    scratch: Scratch, lane: int, cuts: tuple[int, int], total: int, floor: float
) -> tuple[Lanes, Lanes]:
    """Return the best gain in the range of `cuts`, and the rank before it, for four lanes.

    They start at `lane`. A cut needs `w · (W − w) ≥ floor`.
    """
    pairs, slots, squares = scratch.pairs, advanced(scratch.slots, lane), scratch.squares
    for plane in range(2, scratch.n_planes):
        one, two = filled(pairs, 0), filled(pairs, 0)
        for cut in range(cuts[1]):
            more = gather_pairs(pairs, 2 * plane * scratch.n_slots, slots, cut * KEY_WIDTH)
            one, two = one + more[0], two + more[1]
            sum_of_squares = _square(one, squares) + _square(two, squares)
            if plane > 2:
                sum_of_squares = sum_of_squares + load(squares, cut * WIDTH)
            store(squares, cut * WIDTH, sum_of_squares)
    # Two calls give two loops, and the common one has no work that it does not need.
    if scratch.n_planes > 1 or floor > 0:
        return _best(scratch, lane, cuts, total, floor, np.bool_(True))
    return _best(scratch, lane, cuts, total, floor, np.bool_(False))


@step
def _best(
    scratch: Scratch, lane: int, cuts: tuple[int, int], total: int, floor: float, general: bool
) -> tuple[Lanes, Lanes]:
    pairs, squares, second_plane = scratch.pairs, scratch.squares, 2 * scratch.n_slots
    slots, ranks = advanced(scratch.slots, lane), advanced(scratch.ranks, lane)
    best_gain, best_rank = filled(squares, -1), filled(counting(), 0)
    weight = first = second = third = filled(pairs, 0)
    for cut in range(min(cuts)):
        more = gather_pairs(pairs, 0, slots, cut * KEY_WIDTH)
        further = gather_pairs(pairs, second_plane, slots, cut * KEY_WIDTH)
        weight, first = weight + more[0], first + more[1]
        second, third = second + further[0], third + further[1]
    rank = converted(load(ranks, cuts[0] * KEY_WIDTH), best_rank)
    for cut in range(cuts[0], cuts[1]):
        more = gather_pairs(pairs, 0, slots, cut * KEY_WIDTH)
        weight, first = weight + more[0], first + more[1]
        gain = _square(first, squares)
        balance = converted(weight, squares) * converted(filled(pairs, total) - weight, squares)
        if general:
            further = gather_pairs(pairs, second_plane, slots, cut * KEY_WIDTH)
            second, third = second + further[0], third + further[1]
            gain = gain + (_square(second, squares) + _square(third, squares))
            if scratch.n_planes > 2 or floor > 0:
                gain = all_ones_where(balance < floor, gain + load(squares, cut * WIDTH))
        following = converted(load(ranks, (cut + 1) * KEY_WIDTH), best_rank)
        gain = all_ones_where(rank == following, gain / balance)
        better = gain > best_gain
        best_gain, best_rank = where(better, gain, best_gain), where(better, rank, best_rank)
        rank = following
    return best_gain, best_rank


@step
def _square(sums: Lanes, like: Pointer) -> Lanes:
    return converted(sums, like) * converted(sums, like)
