"""Growing trees. One grower serves both tasks: Gini is squared error on one-hot outcomes."""

from __future__ import annotations

import numpy as np

from .._compile import kernel, step
from ._candidates import longest_filtered
from ._lanes import where
from ._memory import bits, raw
from ._node import summarise, to_fixed_point
from ._ordering import order_levels
from ._random import below
from ._ranks import RankedTable, cell
from ._scratch import OUT_OF_BAG, Bag, Sample, Scratch, Work
from ._split import best_cut
from ._trees import GAPS_RIGHT, IS_CATEGORY, RULE_BITS, Trees


@kernel
def grow_trees(work: Work, trees: Trees, gains: np.ndarray) -> tuple[int, int, int]:
    """Fill `trees`, add to each feature's gain, and return how many nodes, leaves and subsets."""
    table, sample, columns, limits, bag, scratch = raw(work)
    n_nodes, n_leaves, n_subsets, waiting = 0, 0, 0, bag.waiting
    for tree in range(len(trees.roots)):
        trees.roots[tree] = n_nodes
        waiting[0], waiting[1], waiting[3] = n_nodes, 0, 0
        waiting[2] = _draw_bag(sample, bag, tree)
        n_nodes, top, min_weight = n_nodes + 1, 4, 0.0
        while top:
            top -= 4
            node, start, size = waiting[top], waiting[top + 1], waiting[top + 2]
            depth = waiting[top + 3]
            leaf = n_leaves * trees.leaves.shape[1]
            weight, draws = summarise(sample, bag, scratch, start, size, raw(trees.leaves), leaf)
            gain, feature, flip, last_rank, channel = -1.0, 0, 0, 0, 0
            large = (draws >= limits.min_split or depth == 0) and size >= 2 * limits.min_leaf
            if depth == 0:
                min_weight = limits.min_leaf_share * weight
            if large and depth < limits.max_depth and weight >= 2 * min_weight:
                total, unit, channel = to_fixed_point(sample, scratch, size, weight)
                longest_list = longest_filtered(table, size)
                if total:
                    gain, feature, flip, last_rank = best_cut(
                        table,
                        columns,
                        bag,
                        scratch,
                        start,
                        size,
                        total,
                        limits,
                        min_weight / weight,
                        channel,
                        longest_list,
                    )
            if gain < 0:
                raw(trees.children)[node], raw(trees.rules)[node] = 0, n_leaves
                raw(trees.thresholds)[node] = 0.0
                n_leaves += 1
                continue
            raw(gains)[feature] += gain * unit
            if table.n_levels[feature]:
                order_levels(table, bag, scratch, start, size, feature, channel)
            n_right, gaps_right, threshold = _divide(
                table, bag, scratch, start, size, total, feature, flip, last_rank
            )
            for slot in range(size if longest_list >= columns.shortest_list else 0):
                bag.place[bag.rows[start + slot]] = start + slot
            rule = feature << RULE_BITS | GAPS_RIGHT * gaps_right
            if table.n_levels[feature]:
                _record_subset(
                    table, bag, start, size, n_right, feature, gaps_right, trees.subsets[n_subsets]
                )
                rule, threshold, n_subsets = rule | IS_CATEGORY, n_subsets, n_subsets + 1
            raw(trees.children)[node], raw(trees.rules)[node] = n_nodes, rule
            raw(trees.thresholds)[node] = threshold
            waiting[top], waiting[top + 2], waiting[top + 3] = n_nodes + 1, n_right, depth + 1
            waiting[top + 4], waiting[top + 5] = n_nodes, start + n_right
            waiting[top + 6], waiting[top + 7] = size - n_right, depth + 1
            n_nodes, top = n_nodes + 2, top + 8
    return n_nodes, n_leaves, n_subsets


@step
def _draw_bag(sample: Sample, bag: Bag, tree: int) -> int:
    """Draw a bootstrap into `bag.rows` and return how many distinct rows it has."""
    unit_draws, draws, weights = bag.unit_draws, bag.draws, bag.weights
    rows, entries, place = bag.rows, sample.rows, bag.place
    first, state = tree * sample.n_units, bag.state[0]
    for _ in range(sample.n_draws):
        state, unit = below(state, sample.n_units)
        unit_draws[first + unit] += 1
    bag.state[0] = state
    for entry in range(sample.n_entries):
        draws[entries[entry]], place[entries[entry]] = 0, OUT_OF_BAG
    size = 0
    for entry in range(sample.n_entries):
        row, count = entries[entry], unit_draws[first + sample.units[entry]]
        rows[size] = row
        size += (count > 0) & (draws[row] == 0)
        draws[row] += count
    for slot in range(size):
        row = rows[slot]
        place[row], weights[row] = slot, draws[row] * sample.weights[row]
    n_outputs, outcomes = sample.n_outputs, sample.outcomes
    for output in range(n_outputs if sample.balanced else 0):
        in_class = 0.0
        for slot in range(size):
            in_class += draws[rows[slot]] * outcomes[rows[slot] * n_outputs + output]
        for slot in range(size):
            if outcomes[rows[slot] * n_outputs + output]:
                weights[rows[slot]] /= in_class
    return size


@step
def _divide(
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
def _record_subset(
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
