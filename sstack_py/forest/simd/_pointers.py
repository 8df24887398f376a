"""Pointers, and moving lanes to and from them. Positions count elements."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from ..._compile import intrinsic
from ._lanes import LanesType, items_of, shuffle, vector

Pointer = Any
_I64 = ir.IntType(64)


def aligned(shape: int | tuple[int, ...], dtype: Any = float) -> np.ndarray:
    """Return zeros that start on a 64-byte cache line, so that no vector straddles two."""
    length = shape if isinstance(shape, int) else math.prod(shape)
    room = np.zeros(length + 64, dtype)
    skip = -room.__array_interface__["data"][0] % 64 // room.itemsize
    return room[skip : skip + length].reshape(shape)


@intrinsic
def raw(typing: Any, given: Any) -> Any:
    """Return a contiguous array as a flat pointer, or a named tuple with all its arrays so.

    Indexing a pointer has no test for negative indices, and passing one compiles far faster.
    """

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        def lower(kind: Any, value: Any) -> Any:
            if hasattr(kind, "instance_class"):
                parts = map(lower, kind, cgutils.unpack_tuple(builder, value))
                return context.make_tuple(builder, _as_pointers(kind), list(parts))
            if isinstance(kind, types.Array):
                return context.make_array(kind)(context, builder, value).data
            return value

        return lower(given, values[0])

    return _as_pointers(given)(given), code


def _as_pointers(kind: Any) -> Any:
    if hasattr(kind, "instance_class"):
        return types.BaseTuple.from_types(list(map(_as_pointers, kind)), kind.instance_class)
    if isinstance(kind, types.Array) and kind.layout != "C":
        raise TypeError(f"Only a contiguous array can be a pointer; got {kind}.")
    return types.CPointer(kind.dtype) if isinstance(kind, types.Array) else kind


@intrinsic
def advanced(typing: Any, pointer: Any, by: Any) -> Any:
    """Return a pointer to the element `by` further on."""
    return pointer(pointer, types.int64), lambda _, builder, __, values: builder.gep(
        values[0], values[1:]
    )


@intrinsic
def bits(typing: Any, pointer: Any) -> Any:
    """Return the size of an element in bits, as a constant."""
    return types.int64(pointer), lambda *_: _I64(pointer.dtype.bitwidth)


def read(builder: Any, pointer: Any, at: Any, width: int, dtype: Any) -> Any:
    element = pointer.type.pointee
    address = builder.bitcast(
        builder.gep(pointer, [at]), ir.VectorType(element, width).as_pointer()
    )
    return builder.load(address, align=dtype.bitwidth // 8)


def write(builder: Any, pointer: Any, at: Any, lanes: Any, dtype: Any) -> None:
    address = builder.bitcast(builder.gep(pointer, [at]), lanes.type.as_pointer())
    builder.store(lanes, address, align=dtype.bitwidth // 8)


def _loader(width: int) -> Any:
    def loader(typing: Any, pointer: Any, at: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return read(builder, values[0], values[1], width, pointer.dtype)

        return LanesType(pointer.dtype, width)(pointer, types.int64), code

    return intrinsic(loader)


# `load_4(pointer, at)` gives the four elements from `at` on as lanes.
load_4, load_8 = _loader(4), _loader(8)


@intrinsic
def load_like(typing: Any, like: Any, pointer: Any, at: Any) -> Any:
    """Return as many elements from `at` on as `like` has lanes."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return read(builder, values[1], values[2], like.width, pointer.dtype)

    return LanesType(pointer.dtype, like.width)(like, pointer, types.int64), code


@intrinsic
def store(typing: Any, pointer: Any, at: Any, lanes: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        write(builder, values[0], values[1], values[2], pointer.dtype)

    return types.none(pointer, types.int64, LanesType(pointer.dtype, lanes.width)), code


@intrinsic
def store_pairs(typing: Any, pairs: Any, at: Any, first: Any, second: Any) -> Any:
    """Write two sets of lanes in turn: one of the first, then one of the second."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        order = [lane + side * first.width for lane in range(first.width) for side in (0, 1)]
        write(
            builder,
            values[0],
            values[1],
            shuffle(builder, values[2], values[3], order),
            pairs.dtype,
        )

    return types.none(pairs, types.int64, first, second), code


@intrinsic
def gather(typing: Any, pointer: Any, start: Any, indices: Any, stride: Any) -> Any:
    """Return `pointer[start + indices * stride]`, for indices that are not negative."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        base = builder.gep(values[0], [values[1]])
        steps = [
            builder.mul(builder.zext(i, _I64), values[3]) for i in items_of(builder, values[2])
        ]
        return vector(builder, [builder.load(builder.gep(base, [step])) for step in steps])

    return LanesType(pointer.dtype, indices.width)(pointer, types.int64, indices, types.int64), code


@intrinsic
def gather_pairs(typing: Any, pairs: Any, start: Any, slots: Any, at: Any) -> Any:
    """Return both members of the pairs, counted from `start`, that eight `slots` name."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        base, first = builder.gep(values[0], [values[1]]), builder.gep(values[2], [values[3]])
        found = []
        for lane in range(8):
            slot = builder.zext(builder.load(builder.gep(first, [_I64(lane)])), _I64)
            found.append(read(builder, base, builder.add(slot, slot), 2, pairs.dtype))
        # Processors shuffle fastest within 128 bits, so each half gets the pairs of its own lanes.
        quads = [shuffle(builder, found[i], found[i + 1], range(4)) for i in (0, 4, 2, 6)]
        low, high = (shuffle(builder, quads[i], quads[i + 1], range(8)) for i in (0, 2))
        firsts = (0, 2, 8, 10, 4, 6, 12, 14)
        members = [shuffle(builder, low, high, [at + side for at in firsts]) for side in (0, 1)]
        return context.make_tuple(builder, signature.return_type, members)

    return types.UniTuple(LanesType(pairs.dtype, 8), 2)(
        pairs, types.int64, slots, types.int64
    ), code
