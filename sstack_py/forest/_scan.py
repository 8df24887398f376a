"""Scoring every cut of four lanes whose rows are in order."""

from __future__ import annotations

import numpy as np

from .._compile import step
from ._lanes import KEY_WIDTH, WIDTH, Lanes, all_ones_where, converted, counting, filled, where
from ._memory import Pointer, gather_pairs, load, store


@step
def scan(
    pairs: Pointer,
    slots: Pointer,
    ranks: Pointer,
    squares: Pointer,
    cuts: tuple[int, int],
    total: int,
    planes: tuple[int, int],
    floor: float,
) -> tuple[Lanes, Lanes]:
    """Return each lane's best gain in the range of `cuts`, and the rank before that cut.

    `planes` holds their number and their stride in `pairs`. A cut needs `w · (W − w) ≥ floor`.
    """
    for plane in range(2, planes[0]):
        one, two = filled(pairs, 0), filled(pairs, 0)
        for cut in range(cuts[1]):
            more = gather_pairs(pairs, plane * planes[1], slots, cut * KEY_WIDTH)
            one, two = one + more[0], two + more[1]
            sum_of_squares = _square(one, squares) + _square(two, squares)
            if plane > 2:
                sum_of_squares = sum_of_squares + load(squares, cut * WIDTH)
            store(squares, cut * WIDTH, sum_of_squares)
    # Two calls give two loops, and the common one has no work that it does not need.
    if planes[0] > 1 or floor > 0:
        return _best(pairs, slots, ranks, squares, cuts, total, planes, floor, np.bool_(True))
    return _best(pairs, slots, ranks, squares, cuts, total, planes, floor, np.bool_(False))


@step
def _best(
    pairs: Pointer,
    slots: Pointer,
    ranks: Pointer,
    squares: Pointer,
    cuts: tuple[int, int],
    total: int,
    planes: tuple[int, int],
    floor: float,
    general: bool,
) -> tuple[Lanes, Lanes]:
    best_gain, best_rank = filled(squares, -1), filled(counting(), 0)
    weight = first = second = third = filled(pairs, 0)
    for cut in range(min(cuts)):
        more = gather_pairs(pairs, 0, slots, cut * KEY_WIDTH)
        further = gather_pairs(pairs, planes[1], slots, cut * KEY_WIDTH)
        weight, first = weight + more[0], first + more[1]
        second, third = second + further[0], third + further[1]
    rank = converted(load(ranks, cuts[0] * KEY_WIDTH), best_rank)
    for cut in range(cuts[0], cuts[1]):
        more = gather_pairs(pairs, 0, slots, cut * KEY_WIDTH)
        weight, first = weight + more[0], first + more[1]
        gain = _square(first, squares)
        balance = converted(weight, squares) * converted(filled(pairs, total) - weight, squares)
        if general:
            further = gather_pairs(pairs, planes[1], slots, cut * KEY_WIDTH)
            second, third = second + further[0], third + further[1]
            gain = gain + (_square(second, squares) + _square(third, squares))
            if planes[0] > 2 or floor > 0:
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
