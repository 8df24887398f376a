"""Short vectors of numbers as a numba type.

The split search works on several features at once, one to a lane. Saying so outright keeps the
sums in registers, which the loop vectoriser does not manage for loops this short. LLVM lowers
the vectors to whatever the processor has.

Each function here is a numba *intrinsic*: called with the types of its arguments, it returns its
signature and a function that writes LLVM's instructions for it. Callers leave out `typing`.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, models, register_model, type_callable

from ..._compile import intrinsic

Lanes = Any
_I32 = ir.IntType(32)


class LanesType(types.Type):
    def __init__(self, dtype: Any, width: int) -> None:
        self.dtype, self.width = dtype, width
        super().__init__(f"Lanes({dtype}, {width})")


@register_model(LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: LanesType) -> None:
        element = manager.lookup(lanes.dtype).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def vector(builder: Any, items: list[Any]) -> Any:
    whole = ir.Constant(ir.VectorType(items[0].type, len(items)), ir.Undefined)
    for lane, item in enumerate(items):
        whole = builder.insert_element(whole, item, _I32(lane))
    return whole


def items_of(builder: Any, whole: Any) -> list[Any]:
    return [builder.extract_element(whole, _I32(lane)) for lane in range(whole.type.count)]


def shuffle(builder: Any, first: Any, second: Any, lanes: Any) -> Any:
    chosen = [_I32(lane) for lane in lanes]
    return builder.shuffle_vector(first, second, ir.VectorType(_I32, len(chosen))(chosen))


def _spread(context: Any, builder: Any, value: Any, given: Any, lanes: LanesType) -> Any:
    if isinstance(given, LanesType):
        return value
    one = vector(builder, [context.cast(builder, value, given, lanes.dtype)])
    return shuffle(builder, one, one, [0] * lanes.width)


def _compare(builder: Any, sign: str, lanes: LanesType, left: Any, right: Any) -> Any:
    if isinstance(lanes.dtype, types.Float):
        return builder.fcmp_ordered(sign, left, right)
    return (builder.icmp_signed if lanes.dtype.signed else builder.icmp_unsigned)(sign, left, right)


def _define(operation: Callable[..., Any], name: str) -> None:
    """Give lanes an operator, with lanes or a scalar on the right; `name` is LLVM's."""
    compares = not name[0].isalpha()

    @type_callable(operation)
    def typing(context: Any) -> Any:
        def typer(left: Any, right: Any) -> Any:
            if isinstance(left, LanesType) and (right == left or isinstance(right, types.Number)):
                return LanesType(types.boolean, left.width) if compares else left
            return None

        return typer

    @lower_builtin(operation, LanesType, LanesType)
    @lower_builtin(operation, LanesType, types.Number)
    def lowering(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        lanes, given = signature.args
        left, right = values[0], _spread(context, builder, values[1], given, lanes)
        if compares:
            return _compare(builder, name, lanes, left, right)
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
    operator.lt: "<",
    operator.eq: "==",
}.items():
    _define(_operation, _name)


def _filler(width: int) -> Any:
    def filler(typing: Any, like: Any, value: Any) -> Any:
        lanes = like if isinstance(like, LanesType) else LanesType(like.dtype, width)

        def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            return _spread(context, builder, values[1], value, lanes)

        return lanes(like, value), code

    return intrinsic(filler)


def _counter(width: int) -> Any:
    def counter(typing: Any) -> Any:
        numbers = ir.VectorType(_I32, width)(list(range(width)))
        return LanesType(types.int32, width)(), lambda *_: numbers

    return intrinsic(counter)


# `filled(like, value)` gives lanes that all hold `value`. They are like other lanes, or else four
# of a pointer's elements, or as many as the name says.
filled, filled_8, filled_16, filled_64 = map(_filler, (4, 8, 16, 64))
# The lanes' own numbers, from 0.
counting_4, counting_8 = _counter(4), _counter(8)


@intrinsic
def converted(typing: Any, lanes: Any, like: Any) -> Any:
    """Convert to the element type of `like`. Floats round; an integer that widens has no sign."""
    result = LanesType(like.dtype, lanes.width)

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        value, target = values[0], context.get_value_type(result)
        if isinstance(lanes.dtype, types.Float) and isinstance(like.dtype, types.Float):
            return builder.fpext(value, target)
        if isinstance(lanes.dtype, types.Float):
            name = f"llvm.rint.v{lanes.width}f{lanes.dtype.bitwidth}"
            return builder.fptosi(call_llvm(builder, name, value), target)
        if isinstance(like.dtype, types.Float):
            return builder.sitofp(value, target)
        widens = like.dtype.bitwidth > lanes.dtype.bitwidth
        return (builder.zext if widens else builder.trunc)(value, target)

    return result(lanes, like), code


def call_llvm(builder: Any, name: str, *values: Any) -> Any:
    """Call one of LLVM's own functions, whose result is of its arguments' type."""
    kind = ir.FunctionType(values[0].type, [value.type for value in values])
    return builder.call(builder.module.declare_intrinsic(name, fnty=kind), values)


@intrinsic
def magnitude(typing: Any, floats: Any) -> Any:
    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return call_llvm(builder, f"llvm.fabs.v{floats.width}f{floats.dtype.bitwidth}", values[0])

    return floats(floats), code


@intrinsic
def where(typing: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    """Choose without a branch, lane by lane or between two scalars."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        choice = builder.select(*values)
        # Without this hint LLVM may turn the choice back into a branch.
        choice.set_metadata("unpredictable", builder.module.add_metadata([]))
        return choice

    common = typing.unify_types(types.unliteral(chosen), types.unliteral(otherwise))
    return common(condition, common, common), code


@intrinsic
def all_ones_where(typing: Any, condition: Any, lanes: Any) -> Any:
    """Set every bit of the chosen lanes, which for floats is NaN. It is cheaper than `where`."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        integers = ir.VectorType(ir.IntType(lanes.dtype.bitwidth), lanes.width)
        mask, pattern = builder.sext(values[0], integers), builder.bitcast(values[1], integers)
        return builder.bitcast(builder.or_(mask, pattern), values[1].type)

    return lanes(condition, lanes), code


def _extreme(sign: str) -> Any:
    def extreme(typing: Any, lanes: Any) -> Any:
        def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            # Each round compares every lane with one half as far away as in the round before.
            kept, distance = values[0], lanes.width
            while distance := distance // 2:
                others = shuffle(builder, kept, kept, [at ^ distance for at in range(lanes.width)])
                kept = builder.select(_compare(builder, sign, lanes, others, kept), others, kept)
            return builder.extract_element(kept, _I32(0))

        return lanes.dtype(lanes), code

    return intrinsic(extreme)


largest, smallest = _extreme(">"), _extreme("<")


@intrinsic
def lane_of(typing: Any, lanes: Any, lane: Any) -> Any:
    """Return the number in one lane."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.extract_element(*values)

    return lanes.dtype(lanes, types.int64), code


@intrinsic
def total_of(typing: Any, lanes: Any) -> Any:
    """Add up four lanes, in the same order on any processor."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        add = builder.fadd if isinstance(lanes.dtype, types.Float) else builder.add
        a, b, c, d = items_of(builder, values[0])
        return add(add(a, c), add(b, d))

    return lanes.dtype(lanes), code


@intrinsic
def any_bit(typing: Any, lanes: Any) -> Any:
    """Tell whether any lane of integers is not 0, or any lane of a comparison is true."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        whole = ir.IntType(lanes.width * values[0].type.element.width)
        return builder.icmp_unsigned("!=", builder.bitcast(values[0], whole), whole(0))

    return types.boolean(lanes), code


@intrinsic
def bit_length(typing: Any, number: Any) -> Any:
    """Return how many bits a positive number needs."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.sub(values[0].type(64), builder.ctlz(values[0], ir.IntType(1)(0)))

    return types.int64(types.int64), code


@intrinsic
def lowest_bit(typing: Any, word: Any) -> Any:
    """Return the position of the lowest set bit of a word that has one."""

    def code(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return builder.cttz(values[0], ir.IntType(1)(1))

    return types.int64(types.uint64), code
