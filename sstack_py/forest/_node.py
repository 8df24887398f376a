"""A node's rows as sums: their means, and the terms that the split search adds up.

Outcomes are centred in the node, so a cut's gain is `s² / (w · (W − w))`, with `s` and `w` the
sum and the weight on one side. Both are fixed point: sums are exact in any order, and cuts that
divide the rows alike tie exactly.
"""

from __future__ import annotations

import numpy as np

from .._compile import step
from ._lanes import WIDTH, converted, counting, filled, magnitude, total_of, where
from ._memory import Pointer, bits, gather, load, store, store_pairs
from ._scratch import Bag, Sample, Scratch


@step
def summarise(
    sample: Sample, bag: Bag, scratch: Scratch, start: int, size: int, means: Pointer
) -> float:
    """Write the node's means, start its `terms`, and return its weight."""
    rows, terms, outcomes = bag.rows, scratch.terms, sample.outcomes
    n_outputs, first = sample.n_outputs, filled(rows, rows[start])
    weights = filled(terms, 0)
    for slot in range(0, size, WIDTH):
        inside = counting() < size - slot
        some = where(inside, load(rows, start + slot), first)
        store(bag.moved, slot, some)
        weight = where(inside, gather(bag.weights, 0, some, 1), filled(terms, 0))
        store(terms, slot, weight)
        weights = weights + weight
    for output in range(n_outputs):
        # Differences from the heaviest row keep a pure node's mean exact, and an offset harmless.
        pivot, total = outcomes[rows[start] * n_outputs + output], filled(terms, 0)
        into = (output + 1) * scratch.n_slots
        for slot in range(0, size, WIDTH):
            difference = gather(outcomes, output, load(bag.moved, slot), n_outputs) - pivot
            if output < sample.n_channels:
                store(terms, into + slot, difference)
            total = total + difference * load(terms, slot)
        shift = total_of(total) / total_of(weights)
        means[output] = pivot + shift
        scratch.shifts[output] = shift
    return total_of(weights)


@step
def to_fixed_point(
    sample: Sample, scratch: Scratch, size: int, weight: float
) -> tuple[int, float, int]:
    """Centre the `terms` and fill `pairs` with them.

    Returns their total weight (0 if the node is pure), the squared error that one unit of gain
    removes, and the channel that varies most, by which categories are ordered.
    """
    terms, pairs, n_slots = scratch.terms, scratch.pairs, scratch.n_slots
    spread, widest = 0.0, 0
    for channel in range(sample.n_channels):
        at, deviations = (channel + 1) * n_slots, filled(terms, 0)
        shift = scratch.shifts[channel]
        for slot in range(0, size, WIDTH):
            centred = (load(terms, at + slot) - shift) * load(terms, slot)
            store(terms, at + slot, centred)
            deviations = deviations + magnitude(centred)
        deviation = total_of(deviations)
        spread, widest = max(deviation, spread), where(deviation > spread, channel, widest)
    if spread < 1e-280:
        return 0, 0.0, 0
    full, total = np.float64(1 << (bits(pairs) - 2)), 0
    # A whole scale keeps whole weights exact.
    weight_scale, scale = np.floor(full / weight), full / spread
    weight_scale = weight_scale if weight_scale >= 1024 else full / weight
    for plane in range(scratch.n_planes):
        at, ones, twos = 2 * plane * n_slots, filled(pairs, 0), filled(pairs, 0)
        for slot in range(0, size, WIDTH):
            first = load(terms, at + slot) * (scale if plane else weight_scale)
            if plane == 0:
                first = where((first > 0) & (first < 1), filled(terms, 1), first)
            one = converted(first, pairs)
            two = converted(load(terms, at + n_slots + slot) * scale, pairs)
            store_pairs(pairs, at + 2 * slot, one, two)
            ones, twos = ones + one, twos + two
        # The outcomes must cancel exactly, and rounding matters least on the heaviest row.
        pairs[at + 1] -= total_of(twos)
        if plane:
            pairs[at] -= total_of(ones)
        else:
            total = total_of(ones)
    return total, weight * (weight_scale / scale) ** 2, widest
