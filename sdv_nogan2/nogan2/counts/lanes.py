"""Sixteen float32 values as one number, for use inside kernels.

The hot loops add short vectors, too short for numba to vectorise unaided. LLVM maps this type to
whatever vector registers the processor has. Indexes count from the start of a C-contiguous array
of 4-byte items and any shape, and are not checked.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDEXES = ir.VectorType(ir.IntType(32), WIDTH)


# numba passes each instruction a first argument of its own, which type checkers would ask callers for.
_instruction: Any = intrinsic


def padded(length: int) -> int:
    """`length` rounded up to whole vectors."""
    return -(-length // WIDTH) * WIDTH


class _LanesType(types.Type):
    def __init__(self) -> None:
        super().__init__(name="Lanes")


_LANES = _LanesType()


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def _address(context: Any, builder: Any, array_type: Any, array: Any, index: Any) -> Any:
    return builder.gep(context.make_array(array_type)(context, builder, array).data, [index])


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_INDEXES, order))


@_instruction
def load(_: Any, array: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        address = _address(context, builder, array, *arguments)
        return builder.load(builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return _LANES(array, types.intp), generate


@_instruction
def store(_: Any, array: Any, index: Any, lanes: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        address = _address(context, builder, array, *arguments[:2])
        builder.store(arguments[2], builder.bitcast(address, _VECTOR.as_pointer()), align=4)

    return types.void(array, types.intp, _LANES), generate


@_instruction
def splat(_: Any, number: Any) -> Any:
    """`number` in every lane."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        first = builder.insert_element(ir.Constant(_VECTOR, None), arguments[0], cgutils.int32_t(0))
        return _shuffle(builder, first, [0] * WIDTH)

    return _LANES(types.float32), generate


@_instruction
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, added in a fixed order."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        (vector,) = arguments
        for step in (8, 4, 2, 1):
            vector = builder.fadd(vector, _shuffle(builder, vector, [lane ^ step for lane in range(WIDTH)]))
        return builder.extract_element(vector, cgutils.int32_t(0))

    return types.float32(_LANES), generate


@_instruction
def larger(_: Any, left: Any, right: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", *arguments), *arguments)

    return _LANES(_LANES, _LANES), generate


@_instruction
def interpolate(_: Any, table: Any, places: Any) -> Any:
    """`table` read between its entries, at `places` in [0, len(table) - 1)."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        whole = builder.fptosi(arguments[1], _INDEXES)
        below = above = ir.Constant(_VECTOR, None)
        for lane in map(cgutils.int32_t, range(WIDTH)):
            address = _address(context, builder, table, arguments[0], builder.extract_element(whole, lane))
            below = builder.insert_element(below, builder.load(address), lane)
            next_address = builder.gep(address, [cgutils.int32_t(1)])
            above = builder.insert_element(above, builder.load(next_address), lane)
        fraction = builder.fsub(arguments[1], builder.sitofp(whole, _VECTOR))
        return builder.fadd(below, builder.fmul(fraction, builder.fsub(above, below)))

    return _LANES(table, _LANES), generate


@_instruction
def common_bits(_: Any, left: Any, right: Any) -> Any:
    """Bitwise AND, for lanes loaded from an array of uint32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.bitcast(builder.and_(*(builder.bitcast(one, _INDEXES) for one in arguments)), _VECTOR)

    return _LANES(_LANES, _LANES), generate


@_instruction
def trailing_zeros(_: Any, word: Any) -> Any:
    """The place of the lowest set bit of a uint32."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.uint32(types.uint32), generate


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def infer(context: Any) -> Any:
        return lambda left, right: _LANES if left == right == _LANES else None

    @lower_builtin(operation, _LanesType, _LanesType)
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return getattr(builder, instruction)(*arguments)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
