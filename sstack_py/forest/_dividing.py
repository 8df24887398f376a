"""Carrying out a cut: dividing a node's rows, and finding the rule that divides new ones."""

from __future__ import annotations

import numpy as np

from .._compile import step
from ._lanes import where
from ._memory import Pointer, bits
from ._ranks import RankedTable, cell
from ._scratch import Bag, Scratch
from ._trees import RULE_BITS, Trees, goes_right


@step
def divide(
    table: RankedTable,
    bag: Bag,
    scratch: Scratch,
    start: int,
    size: int,
    total: int,
    feature: int,
    flip: int,
    last_rank: int,
) -> tuple[int, bool, float]:
    """Move the right child's rows first; return their number, the gaps' side and the threshold."""
    rows, moved = bag.rows, bag.moved
    shift = bits(scratch.ranks)
    low_half, is_category = (1 << shift) - 1, table.n_levels[feature] > 0
    n_right, n_left, right_weight, gaps = 0, 0, 0, 0
    lowest_right, highest_left = np.uint64(0), np.uint64(2**64 - 1)
    for slot in range(size):
        row = rows[start + slot]
        rank = np.int64(cell(table.ranks, row, feature))
        gaps |= rank == 0
        rank = scratch.level_rank[rank] if is_category else (rank - flip) & low_half
        right, key = rank <= last_rank, np.uint64(rank << shift | row)
        lowest_right = max(lowest_right, where(right, key, np.uint64(0)))
        highest_left = min(highest_left, where(right, np.uint64(2**64 - 1), key))
        rows[start + n_right], moved[n_left] = row, row
        n_right, n_left = n_right + right, n_left + 1 - right
        right_weight += scratch.pairs[2 * slot] * right
    for slot in range(n_left):
        rows[start + n_right + slot] = moved[slot]

    if not gaps:
        gaps_right = right_weight > total - right_weight
    else:
        gaps_right = scratch.level_rank[0] <= last_rank if is_category else flip == 0
    high = cell(table.values, np.int64(lowest_right) & low_half, feature)
    low = cell(table.values, np.int64(highest_left) & low_half, feature)
    middle = low / 2 + high / 2
    threshold = np.inf if high != high else -np.inf if low != low else middle
    return n_right, gaps_right, low if threshold >= high else threshold


@step
def record_subset(
    table: RankedTable,
    bag: Bag,
    start: int,
    size: int,
    n_right: int,
    feature: int,
    gaps_right: bool,
    subset: np.ndarray,
) -> None:
    """Mark the levels that go right. Those that the node lacks go with the gaps."""
    for byte in range(len(subset)):
        subset[byte] = 255 * gaps_right
    for slot in range(size):
        code = cell(table.values, bag.rows[start + slot], feature)
        if code == code:
            byte, bit = np.int64(code) >> 3, np.int64(code) & 7
            others = subset[byte] & ~(1 << bit)
            subset[byte] = others | (slot < n_right) << bit


@step
def divide_wanted(
    table: RankedTable, bag: Bag, wanted: Pointer, count: int, trees: Trees, node: int, n_bytes: int
) -> int:
    """Move first those rows to predict that go right at `node`, and return their number."""
    rule, threshold, n_right = trees.rules[node], trees.thresholds[node], 0
    for at in range(count):
        row = wanted[at]
        wanted[n_right], bag.moved[at - n_right] = row, row
        n_right += goes_right(
            trees, rule, threshold, cell(table.values, row, rule >> RULE_BITS), n_bytes
        )
    for at in range(n_right, count):
        wanted[at] = bag.moved[at - n_right]
    return n_right
