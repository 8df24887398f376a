"""A vector of eight numbers as a numba type.

The split search works on eight features at once, one to a lane. Saying so outright keeps the
sums in registers, which the loop vectoriser does not manage for loops this short. LLVM lowers
the vectors to whatever the processor has.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import extending, types
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH, RANK_MASK = 8, 2**28 - 1
Lanes = Any
Pointer = Any
# numba supplies the first argument of an intrinsic, which a type checker cannot know.
intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = extending.intrinsic
_I32, _I64 = ir.IntType(32), ir.IntType(64)


class LanesType(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Lanes({dtype})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, WIDTH))


def _vector(builder: Any, items: list[Any]) -> Any:
    vector = ir.Constant(ir.VectorType(items[0].type, len(items)), ir.Undefined)
    for lane, item in enumerate(items):
        vector = builder.insert_element(vector, item, _I32(lane))
    return vector


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: LanesType) -> Any:
    if isinstance(given, LanesType):
        return value
    return _vector(builder, [context.cast(builder, value, given, lanes.dtype)] * WIDTH)


def _pick(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    chosen = [_I32(lane) for lane in lanes]
    return builder.shuffle_vector(first, second, ir.Constant(ir.VectorType(_I32, WIDTH), chosen))


def _compare(builder: Any, symbol: str, dtype: Any, left: Any, right: Any) -> Any:
    if isinstance(dtype, types.Float):
        return builder.fcmp_ordered(symbol, left, right)
    return (builder.icmp_signed if dtype.signed else builder.icmp_unsigned)(symbol, left, right)


def _define(operation: Callable[..., Any], name: str) -> None:
    """Give lanes an operator, with lanes or a scalar on the right; `name` is LLVM's."""
    compares = not name[0].isalpha()

    @type_callable(operation)
    def typing(context: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            if isinstance(left, LanesType) and (right == left or isinstance(right, types.Number)):
                return LanesType(types.boolean) if compares else left
            return None

        return typer

    @lower_builtin(operation, LanesType, LanesType)
    @lower_builtin(operation, LanesType, types.Number)
    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes, given = signature.args
        left, right = values[0], _spread(context, builder, values[1], given, lanes)
        if compares:
            return _compare(builder, name, lanes.dtype, left, right)
        prefix = "f" if isinstance(lanes.dtype, types.Float) else ""
        return getattr(builder, prefix + name)(left, right)


for _operation, _name in {
    operator.add: "add",
    operator.sub: "sub",
    operator.mul: "mul",
    operator.truediv: "div",
    operator.and_: "and_",
    operator.or_: "or_",
    operator.lshift: "shl",
    operator.rshift: "lshr",
    operator.gt: ">",
    operator.eq: "==",
}.items():
    _define(_operation, _name)


@intrinsic
def raw(typing: Any, array: Any) -> Any:
    """Return a contiguous array as a pointer, whose indexing has no test for negative indices."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return context.make_array(array)(context, builder, values[0]).data

    return (types.CPointer(array.dtype)(array), code) if array.layout == "C" else None


@intrinsic
def bits(typing: Any, pointer: Any) -> Any:
    """Return the size of an element in bits, as a constant."""
    return types.int64(pointer), lambda *_: _I64(pointer.dtype.bitwidth)


@intrinsic
def filled(typing: Any, like: Any, value: Any) -> Any:
    """Return lanes that all hold `value`, with the element type of a pointer or of other lanes."""
    lanes = LanesType(like.dtype)

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return _spread(context, builder, values[1], value, lanes)

    return lanes(like, value), code


def _address(builder: Any, pointer: Any, element: Any, index: Any) -> Any:
    start = builder.gep(pointer, [builder.mul(index, _I64(WIDTH))], inbounds=True)
    return builder.bitcast(start, ir.VectorType(element, WIDTH).as_pointer())


@intrinsic
def load(typing: Any, pointer: Any, index: Any) -> Any:
    """Return the `index`-th group of eight elements."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(builder, values[0], context.get_data_type(pointer.dtype), values[1])
        return builder.load(address, align=pointer.dtype.bitwidth // 8)

    return LanesType(pointer.dtype)(pointer, types.int64), code


@intrinsic
def store(typing: Any, pointer: Any, index: Any, lanes: Any) -> Any:
    """Overwrite the `index`-th group of eight elements."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        address = _address(builder, values[0], context.get_data_type(pointer.dtype), values[1])
        builder.store(values[2], address, align=pointer.dtype.bitwidth // 8)

    return types.none(pointer, types.int64, LanesType(pointer.dtype)), code


@intrinsic
def gather(typing: Any, pointer: Any, start: Any, offsets: Any, like: Any) -> Any:
    """Return `pointer[start + offsets]`, widened to the unsigned element type of `like`."""
    lanes = LanesType(like.dtype)

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        base = builder.gep(values[0], [values[1]])
        indices = [builder.extract_element(values[2], _I32(lane)) for lane in range(WIDTH)]
        found = _vector(builder, [builder.load(builder.gep(base, [at])) for at in indices])
        return builder.zext(found, context.get_value_type(lanes))

    return lanes(pointer, types.int64, offsets, like), code


@intrinsic
def gather_pairs(typing: Any, pairs: Any, start: Any, keys: Any, index: Any) -> Any:
    """Return both members of the pairs at `start` plus the low halves of the `index`-th keys."""
    lanes = LanesType(pairs.dtype)

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        element, half = context.get_data_type(pairs.dtype), ir.IntType(keys.dtype.bitwidth // 2)
        whole = ir.IntType(2 * pairs.dtype.bitwidth)
        source = builder.gep(builder.bitcast(values[0], whole.as_pointer()), [values[1]])
        first = builder.gep(values[2], [builder.mul(values[3], _I64(WIDTH))])
        found = []
        for lane in range(WIDTH):
            slot = builder.trunc(builder.load(builder.gep(first, [_I64(lane)])), half)
            address = builder.gep(source, [builder.zext(slot, _I64)])
            found.append(builder.load(address, align=pairs.dtype.bitwidth // 8))
        # In this order the two shuffles stay within 128-bit halves: one instruction each.
        low, high = (
            builder.bitcast(_vector(builder, [found[i] for i in part]), ir.VectorType(element, 8))
            for part in ((0, 1, 4, 5), (2, 3, 6, 7))
        )
        members = [
            _pick(builder, low, high, [i + member for i in (0, 2, 8, 10, 4, 6, 12, 14)])
            for member in (0, 1)
        ]
        return context.make_tuple(builder, signature.return_type, members)

    return types.UniTuple(lanes, 2)(pairs, types.int64, keys, types.int64), code


@intrinsic
def resized(typing: Any, integers: Any, like: Any) -> Any:
    """Convert integers that are not negative to the element type of `like`."""
    lanes = LanesType(like.dtype)

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        resize = builder.zext if like.dtype.bitwidth > integers.dtype.bitwidth else builder.trunc
        return resize(values[0], context.get_value_type(lanes))

    return lanes(integers, like), code


@intrinsic
def to_float(typing: Any, integers: Any) -> Any:
    """Convert signed integers to floats of the same size."""
    lanes = LanesType(types.float32 if integers.dtype.bitwidth == 32 else types.float64)

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sitofp(values[0], context.get_value_type(lanes))

    return lanes(integers), code


@intrinsic
def where(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Choose without a branch, lane by lane or between two scalars."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.select(*values)

    common = typing.unify_types(types.unliteral(chosen), types.unliteral(otherwise))
    return common(condition, common, common), code


@intrinsic
def ordered(typing: Any, first: Any, second: Any) -> Any:
    """Return the smaller and the larger of each lane; the keys must be `sortable`."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        dtype, (a, b) = first.dtype, values
        if dtype.bitwidth == 64:
            dtype = types.float64
            a, b = (builder.bitcast(key, ir.VectorType(ir.DoubleType(), WIDTH)) for key in values)
        pair = [builder.select(_compare(builder, sign, dtype, a, b), a, b) for sign in "<>"]
        pair = [builder.bitcast(key, values[0].type) for key in pair]
        return context.make_tuple(builder, signature.return_type, pair)

    return types.UniTuple(first, 2)(first, first), code


@intrinsic
def sortable(typing: Any, keys: Any) -> Any:
    """Make 64-bit keys read as ordinary floats, for which processors have a minimum and maximum.

    It overwrites their top four bits, which leaves `RANK_MASK` of the rank.
    """

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        if keys.dtype.bitwidth < 64:
            return values[0]
        kept, mark = (_vector(builder, [_I64(bits)] * WIDTH) for bits in (2**60 - 1, 2**61))
        return builder.or_(builder.and_(values[0], kept), mark)

    return keys(keys), code


@intrinsic
def lane_of(typing: Any, lanes: Any, lane: Any) -> Any:
    """Return the number in one lane."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return lanes.dtype(lanes, types.int64), code


@intrinsic
def nan_where(typing: Any, condition: Any, floats: Any) -> Any:
    """Put NaN in the chosen lanes by setting all their bits, which is cheaper than `where`."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers = ir.VectorType(ir.IntType(floats.dtype.bitwidth), WIDTH)
        marked = builder.or_(
            builder.sext(values[0], integers), builder.bitcast(values[1], integers)
        )
        return builder.bitcast(marked, values[1].type)

    return floats(condition, floats), code


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """Return the position of the lowest set bit of a word that has one."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.uint64), code
