"""A row of numbers that a Numba kernel keeps in vector registers, and treats as one.

LLVM vectorizes long loops by itself, but not the short ones of an alignment. These functions
write its portable vector instructions directly, and can be called only from compiled code.
`+`, `*`, `maximum`, `minimum` and `at_least` take lanes, and then lanes or one number for all.
"""

import operator
from collections.abc import Callable
from typing import Any, TypeAlias

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.cpython.unsafe.numbers import trailing_zeros
from numba.extending import intrinsic, models, overload, register_jitable, register_model

LANES = 32
Lanes: TypeAlias = Any

# Callers leave out the first argument, which is Numba's.
_intrinsic: Callable[[Callable[..., Any]], Callable[..., Any]] = intrinsic
_lowest_bit: Callable[..., int] = trailing_zeros


class _LanesType(types.Type):
    def __init__(self, dtype: types.Number) -> None:
        self.dtype = dtype
        super().__init__(f"lanes({dtype})")


@register_model(_LanesType)
class _Model(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: _LanesType) -> None:
        element = manager.lookup(kind.dtype).get_value_type()
        models.PrimitiveModel.__init__(self, manager, kind, ir.VectorType(element, LANES))


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    kind, array = (
        signature.args[0],
        context.make_array(signature.args[0])(context, builder, args[0]),
    )
    given = zip(cgutils.unpack_tuple(builder, args[1]), signature.args[1], strict=True)
    index = [context.cast(builder, value, its, types.intp) for value, its in given]
    first = cgutils.get_item_pointer(context, builder, kind, array, [*index, cgutils.intp_t(0)])
    return builder.bitcast(first, context.get_value_type(_LanesType(kind.dtype)).as_pointer())


@_intrinsic
def load(_: Any, array: Any, index: Any) -> Any:
    """`array[index]`. The array is contiguous, and its last axis is the lanes."""

    def write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, signature, args), align=1)

    return _LanesType(array.dtype)(array, index), write


@_intrinsic
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, args: Any) -> None:
        builder.store(args[2], _address(context, builder, signature, args), align=1)

    return types.void(array, index, _LanesType(array.dtype)), write


@_intrinsic
def as_floats(_: Any, lanes: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        floats = context.get_value_type(signature.return_type)
        return args[0] if _is_float(args[0]) else builder.sitofp(args[0], floats)

    return _LanesType(types.float32)(lanes), write


@_intrinsic
def repeated(_: Any, number: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _repeated(builder, args[0])

    return _LanesType(number)(number), write


@_intrinsic
def in_lane(_: Any, lanes: Any, lane: Any) -> Any:
    def write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.extract_element(*args)

    return lanes.dtype(lanes, lane), write


def _repeated(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.VectorType(number.type, 1)(None), number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, LANES)(None))


def _lanewise(instruction: Callable[[Any, Any, Any], Any], result: Any = None) -> Any:
    def typed(_: Any, left: Any, right: Any) -> Any:
        def write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            one, other = args
            if right != left:
                other = _repeated(builder, context.cast(builder, other, right, left.dtype))
            return instruction(builder, one, other)

        return (result or left)(left, right), write

    return _intrinsic(typed)


def _is_float(lanes: Any) -> bool:
    return isinstance(lanes.type.element, ir.FloatType)


def _compare(builder: Any, sign: str, one: Any, other: Any) -> Any:
    return (builder.fcmp_ordered if _is_float(one) else builder.icmp_signed)(sign, one, other)


def _as_bits(builder: Any, truths: Any) -> Any:
    return builder.zext(builder.bitcast(truths, ir.IntType(LANES)), cgutils.intp_t)


maximum = _lanewise(lambda b, one, other: b.select(_compare(b, ">", one, other), one, other))
minimum = _lanewise(lambda b, one, other: b.select(_compare(b, "<", one, other), one, other))
at_least = _lanewise(lambda b, one, other: _as_bits(b, _compare(b, ">=", one, other)), types.intp)
"""A bit for each lane in which it is so."""


def _define(sign: Any, instruction: Callable[[Any, Any, Any], Any]) -> None:
    function = _lanewise(instruction)

    @overload(sign, strict=False)
    def on_lanes(one: Any, other: Any) -> Any:
        return (lambda one, other: function(one, other)) if isinstance(one, _LanesType) else None


_define(operator.add, lambda b, one, other: (b.fadd if _is_float(one) else b.add)(one, other))
_define(operator.mul, lambda b, one, other: b.fmul(one, other))


@register_jitable(forceinline=True)
def highest(lanes: Lanes) -> Any:
    best = in_lane(lanes, 0)
    for lane in range(LANES):
        best = max(best, in_lane(lanes, lane))
    return best


@register_jitable(forceinline=True)
def take_lane(bits: int) -> tuple[Any, int]:
    """The first lane of an `at_least`, and the bits of the rest."""
    return types.uint64(_lowest_bit(bits)), bits & (bits - 1)
