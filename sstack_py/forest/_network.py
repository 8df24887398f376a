"""Sorting eight lanes at once."""

from __future__ import annotations

from .._compile import step
from ._lanes import Lanes, Pointer, filled, load, ordered, sortable, store


@step
def sort_lanes(keys: Pointer, length: int) -> None:
    """Sort the first `length` keys of each lane, with a bitonic network, which has no branches.

    `keys` needs room up to the next power of two, eight at least, and three more.
    """
    padded = 8
    while padded < length:
        padded *= 2
    for position in range(length, padded, 4):
        last = sortable(filled(keys, -1))
        _store_four(keys, position, 1, last, last, last, last)
    for at in range(0, length, 8):
        a, b = ordered(sortable(load(keys, at)), sortable(load(keys, at + 2)))
        c, d = ordered(sortable(load(keys, at + 1)), sortable(load(keys, at + 3)))
        e, f = ordered(sortable(load(keys, at + 4)), sortable(load(keys, at + 6)))
        g, h = ordered(sortable(load(keys, at + 5)), sortable(load(keys, at + 7)))
        (a, e), (c, g), (b, f), (d, h) = ordered(a, e), ordered(c, g), ordered(b, f), ordered(d, h)
        (a, c), (b, d), (e, g), (f, h) = ordered(a, c), ordered(b, d), ordered(e, g), ordered(f, h)
        (b, e), (d, g) = ordered(b, e), ordered(d, g)
        (c, e), (d, f) = ordered(c, e), ordered(d, f)
        (c, b), (d, e), (f, g) = ordered(c, b), ordered(d, e), ordered(f, g)
        _store_four(keys, at, 1, a, c, b, d)
        _store_four(keys, at + 4, 1, e, f, g, h)
    merged = 16
    while merged <= padded:
        # Three rounds of the merge for each trip through memory. Only the first mirrors its
        # upper half, and only it can skip a block whose upper half is all padding.
        stride, mirrored = merged // 8, True
        while stride:
            block = 0
            while block + (4 * stride if mirrored else 0) < length:
                _merge_rounds(keys, block, stride, mirrored)
                block += 8 * stride
            stride, mirrored = (stride + 7) // 8 if stride > 1 else 0, False
        merged *= 2


@step
def _merge_rounds(keys: Pointer, block: int, stride: int, mirrored: bool) -> None:
    for offset in range(stride):
        low = block + offset
        high = block + 5 * stride - 1 - offset if mirrored else low + 4 * stride
        far, back = (high + 3 * stride, -stride) if mirrored else (high, stride)
        a, e = ordered(load(keys, low), load(keys, far))
        b, f = ordered(load(keys, low + stride), load(keys, far + back))
        c, g = ordered(load(keys, low + 2 * stride), load(keys, far + 2 * back))
        d, h = ordered(load(keys, low + 3 * stride), load(keys, far + 3 * back))
        (a, c), (b, d), (e, g), (f, h) = ordered(a, c), ordered(b, d), ordered(e, g), ordered(f, h)
        (a, b), (c, d), (e, f), (g, h) = ordered(a, b), ordered(c, d), ordered(e, f), ordered(g, h)
        _store_four(keys, low, stride, a, b, c, d)
        _store_four(keys, high, stride, e, f, g, h)


@step
def _store_four(
    keys: Pointer, at: int, stride: int, a: Lanes, b: Lanes, c: Lanes, d: Lanes
) -> None:
    store(keys, at, a)
    store(keys, at + stride, b)
    store(keys, at + 2 * stride, c)
    store(keys, at + 3 * stride, d)
