"""Growing trees. One grower serves both tasks: Gini is squared error on one-hot outcomes."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from .._compile import kernel, step
from ._lanes import bits, raw, where
from ._random import below
from ._ranks import RankedTable, cell
from ._split import Limits, Scratch, best_cut, channel_start, order_levels
from ._trees import GAPS_RIGHT, IS_CATEGORY, RULE_BITS, Trees

_OUT_OF_BAG = 2**31 - 1


class Sample(NamedTuple):
    """The training rows, and the units in which the bootstrap draws them."""

    rows: np.ndarray  # (entries,) rows of the table; a resample repeats some
    units: np.ndarray  # (entries,) the entry's group, numbered from 0
    n_units: int
    n_draws: int  # 0 takes every unit once
    outcomes: np.ndarray  # (table rows, outputs), under 2 in size
    n_channels: int  # how many outputs guide the cuts; one of two classes says it all
    weights: np.ndarray  # (table rows,)
    balanced: bool  # whether each tree gives its classes equal weight


class Bag(NamedTuple):
    """One tree's bootstrap, and the nodes that wait to be grown."""

    unit_draws: np.ndarray  # (trees, units): kept, because they say what is out of bag
    draws: np.ndarray  # (table rows,)
    weights: np.ndarray  # (table rows,)
    moved: np.ndarray  # (rows,) room to divide a node in
    waiting: np.ndarray  # (rows, 4): node, start, size, depth


@kernel
def grow_trees(
    table: RankedTable,
    sample: Sample,
    limits: Limits,
    bag: Bag,
    scratch: Scratch,
    trees: Trees,
    gains: np.ndarray,
) -> tuple[int, int, int]:
    """Fill `trees`, add to each feature's gain, and return how many nodes, leaves and subsets."""
    n_nodes, n_leaves, n_subsets, waiting = 0, 0, 0, raw(bag.waiting)
    for tree in range(len(trees.roots)):
        trees.roots[tree] = n_nodes
        waiting[0], waiting[1], waiting[3] = n_nodes, 0, 0
        waiting[2] = _draw_bag(sample, bag, scratch, tree)
        n_nodes, top, min_weight = n_nodes + 1, 4, 0.0
        while top:
            top -= 4
            node, start, size = waiting[top], waiting[top + 1], waiting[top + 2]
            depth = waiting[top + 3]
            weight, draws, heaviest = _summarise(sample, bag, scratch, start, size, trees, n_leaves)
            gain, feature, flip, last_rank, channel = -1.0, 0, 0, 0, 0
            large = (draws >= limits.min_split or depth == 0) and size >= 2 * limits.min_leaf
            if depth == 0:
                min_weight = limits.min_leaf_share * weight
            if large and depth < limits.max_depth and weight >= 2 * min_weight:
                total, unit, channel = _to_fixed_point(
                    sample, bag, scratch, start, size, weight, heaviest, trees, n_leaves
                )
                if total:
                    gain, feature, flip, last_rank = best_cut(
                        table,
                        scratch,
                        start,
                        size,
                        total,
                        limits,
                        min_weight / weight,
                        channel,
                    )
            if gain < 0:
                raw(trees.children)[node], raw(trees.rules)[node] = 0, n_leaves
                raw(trees.thresholds)[node] = 0.0
                n_leaves += 1
                continue
            raw(gains)[feature] += gain * unit
            if table.n_levels[feature]:
                order_levels(table, scratch, start, size, feature, channel)
            n_right, gaps_right, threshold = _divide(
                table, bag, scratch, start, size, total, feature, flip, last_rank
            )
            rule = feature << RULE_BITS | GAPS_RIGHT * gaps_right
            if table.n_levels[feature]:
                _record_subset(
                    table, scratch, start, size, n_right, feature, gaps_right, trees, n_subsets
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
def _draw_bag(sample: Sample, bag: Bag, scratch: Scratch, tree: int) -> int:
    """Draw a bootstrap into `scratch.rows` and return how many distinct rows it has."""
    unit_draws, draws, weights = raw(bag.unit_draws), raw(bag.draws), raw(bag.weights)
    rows, entries, place = raw(scratch.rows), raw(sample.rows), raw(scratch.place)
    first, state = tree * sample.n_units, scratch.state[0]
    for _ in range(sample.n_draws):
        state, unit = below(state, sample.n_units)
        unit_draws[first + unit] += 1
    scratch.state[0] = state
    for entry in range(len(sample.rows)):
        draws[entries[entry]], place[entries[entry]] = 0, _OUT_OF_BAG
    size = 0
    for entry in range(len(sample.rows)):
        row, count = entries[entry], unit_draws[first + raw(sample.units)[entry]]
        rows[size] = row
        size += (count > 0) & (draws[row] == 0)
        draws[row] += count
    for slot in range(size):
        row = rows[slot]
        place[row], weights[row] = slot, draws[row] * raw(sample.weights)[row]
    n_outputs, outcomes = sample.outcomes.shape[1], raw(sample.outcomes)
    for output in range(n_outputs if sample.balanced else 0):
        in_class = 0.0
        for slot in range(size):
            in_class += draws[rows[slot]] * outcomes[rows[slot] * n_outputs + output]
        for slot in range(size):
            if outcomes[rows[slot] * n_outputs + output]:
                weights[rows[slot]] /= in_class
    return size


@step
def _summarise(
    sample: Sample, bag: Bag, scratch: Scratch, start: int, size: int, trees: Trees, leaf: int
) -> tuple[float, int, int]:
    """Write the node's means as the next leaf; return its weight, draws and heaviest slot."""
    rows, weights, outcomes = raw(scratch.rows), raw(bag.weights), raw(sample.outcomes)
    weight, draws, heaviest, most = 0.0, 0, 0, 0.0
    for slot in range(size):
        row = rows[start + slot]
        weight, draws = weight + weights[row], draws + raw(bag.draws)[row]
        heaviest, most = where(weights[row] > most, slot, heaviest), max(most, weights[row])
    n_outputs = trees.leaves.shape[1]
    for output in range(n_outputs):
        # Summing differences keeps a pure node's mean exact, and a large offset harmless.
        pivot, total = outcomes[rows[start + heaviest] * n_outputs + output], 0.0
        for slot in range(size):
            row = rows[start + slot]
            total += weights[row] * (outcomes[row * n_outputs + output] - pivot)
        raw(trees.leaves)[leaf * n_outputs + output] = pivot + total / weight
    return weight, draws, heaviest


@step
def _to_fixed_point(
    sample: Sample,
    bag: Bag,
    scratch: Scratch,
    start: int,
    size: int,
    weight: float,
    heaviest: int,
    trees: Trees,
    leaf: int,
) -> tuple[int, float, int]:
    """Fill `scratch.pairs` with the node's weights and centred outcomes.

    Returns their total weight (0 if the node is pure), the squared error that one unit of gain
    removes, and the channel that varies most, by which categories are ordered.
    """
    rows, weights, outcomes = raw(scratch.rows), raw(bag.weights), raw(sample.outcomes)
    pairs, n_outputs, means = raw(scratch.pairs), trees.leaves.shape[1], raw(trees.leaves)
    spread, widest = 0.0, 0
    for channel in range(sample.n_channels):
        mean = means[leaf * n_outputs + channel]
        # A class's deviation follows from its share, unless that rounds to 1.
        deviation = 2 * weight * mean * (1 - mean) if n_outputs > 1 and mean < 0.999 else 0.0
        for slot in range(size if n_outputs == 1 or mean >= 0.999 else 0):
            row = rows[start + slot]
            deviation += weights[row] * abs(outcomes[row * n_outputs + channel] - mean)
        if deviation > spread:
            spread, widest = deviation, channel
    if spread < 1e-280:
        return 0, 0.0, 0
    full = np.float64(1 << (bits(pairs) - 2))
    # A whole scale keeps whole weights exact.
    weight_scale, scale, total = np.floor(full / weight), full / spread, 0
    weight_scale = weight_scale if weight_scale >= 1024 else full / weight
    for slot in range(size):
        fixed = max(np.int64(weights[rows[start + slot]] * weight_scale), 1)
        pairs[2 * slot], total = fixed, total + fixed
    for channel in range(sample.n_channels):
        mean, at, excess = means[leaf * n_outputs + channel], channel_start(scratch, channel), 0
        for slot in range(size):
            row = rows[start + slot]
            centred = weights[row] * (outcomes[row * n_outputs + channel] - mean)
            fixed = np.int64(np.rint(centred * scale))
            pairs[at + 2 * slot], excess = fixed, excess + fixed
        # The sums must cancel exactly, and the mean's rounding error lies most on this row.
        pairs[at + 2 * heaviest] -= excess
    return total, weight * (weight_scale / scale) ** 2, widest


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
    rows, moved = raw(scratch.rows), raw(bag.moved)
    shift = bits(raw(scratch.keys)) // 2
    low_half, is_category = (1 << shift) - 1, table.n_levels[feature] > 0
    n_right, n_left, right_weight, gaps = 0, 0, 0, 0
    lowest_right, highest_left = np.uint64(0), np.uint64(2**64 - 1)
    for slot in range(size):
        row = rows[start + slot]
        rank = np.int64(cell(table.ranks, row, feature))
        gaps |= rank == 0
        rank = raw(scratch.level_rank)[rank] if is_category else (rank - flip) & low_half
        right, key = rank <= last_rank, np.uint64(rank << shift | row)
        lowest_right = max(lowest_right, where(right, key, np.uint64(0)))
        highest_left = min(highest_left, where(right, np.uint64(2**64 - 1), key))
        rows[start + n_right], moved[n_left] = row, row
        n_right, n_left = n_right + right, n_left + 1 - right
        right_weight += raw(scratch.pairs)[2 * slot] * right
    for slot in range(n_left):
        rows[start + n_right + slot] = moved[slot]
    for slot in range(start, start + size):
        raw(scratch.place)[rows[slot]] = slot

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
    scratch: Scratch,
    start: int,
    size: int,
    n_right: int,
    feature: int,
    gaps_right: bool,
    trees: Trees,
    subset: int,
) -> None:
    """Mark the levels that go right. Those that the node lacks go with the gaps."""
    for byte in range(trees.subsets.shape[1]):
        trees.subsets[subset, byte] = 255 * gaps_right
    for slot in range(size):
        code = cell(table.values, raw(scratch.rows)[start + slot], feature)
        if code == code:
            byte, bit = np.int64(code) >> 3, np.int64(code) & 7
            others = trees.subsets[subset, byte] & ~(1 << bit)
            trees.subsets[subset, byte] = others | (slot < n_right) << bit
