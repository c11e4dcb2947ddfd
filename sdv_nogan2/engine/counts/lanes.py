"""Sixteen float32 values as one number, for use inside kernels.

The hot loops add short vectors, too short for numba to vectorise unaided. Each operation is written twice:
in NumPy, which runs uncompiled, and as the LLVM vector instructions that numba puts in its place. Indexes
count from the start of a C-contiguous array of 4-byte items and any shape, and are not checked.
"""

import functools
import math
import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import lower_builtin, models, register_model, type_callable

WIDTH = 16
_VECTOR = ir.VectorType(ir.FloatType(), WIDTH)
_INDEXES = ir.VectorType(ir.IntType(32), WIDTH)


def padded(length: int) -> int:
    """`length` rounded up to whole vectors."""
    return -(-length // WIDTH) * WIDTH


def empty(*shape: int) -> np.ndarray:
    """A float32 array that starts on a cache line. NumPy's own may not, and every vector then straddles two."""
    size = math.prod(shape)
    spare = np.empty(size + WIDTH, np.float32)
    first = -spare.ctypes.data // 4 % WIDTH
    return spare[first : first + size].reshape(shape)


def zeros(*shape: int) -> np.ndarray:
    """As `empty`, filled with zeros."""
    array = empty(*shape)
    array.fill(0)
    return array


class _LanesType(types.Type):
    pass


_LANES = _LanesType("Lanes")


@register_model(_LanesType)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes_type: Any) -> None:
        super().__init__(manager, lanes_type, _VECTOR)


def _compiled_as(generate: Callable[..., Any], result: Any, *parameters: Any) -> Callable[..., Any]:
    """Have numba emit `generate(builder, *arguments)` for a function. An array arrives as its address."""

    def register(function: Callable[..., Any]) -> Callable[..., Any]:
        @functools.wraps(function)
        def infer(*given: Any) -> Any:
            pairs = zip(given, parameters, strict=True)
            return result(*(found if wanted is types.Array else wanted for found, wanted in pairs))

        @lower_builtin(function, *parameters)
        def lower(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            first, *rest = arguments
            if parameters[0] is types.Array:
                first = context.make_array(signature.args[0])(context, builder, first).data
            return generate(builder, first, *rest)

        type_callable(function)(lambda context: infer)
        return function

    return register


def _address(builder: Any, array: Any, index: Any) -> Any:
    return builder.bitcast(builder.gep(array, [index]), _VECTOR.as_pointer())


def _shuffle(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.Constant(_INDEXES, order))


@_compiled_as(
    lambda builder, *at: builder.load(_address(builder, *at), align=4), _LANES, types.Array, types.intp
)
def load(array: np.ndarray, index: int) -> np.ndarray:
    """The lanes that start at `index`."""
    return array.reshape(-1).view(np.float32)[index : index + WIDTH].copy()


def _store(builder: Any, array: Any, index: Any, lanes: Any) -> None:
    builder.store(lanes, _address(builder, array, index), align=4)


@_compiled_as(_store, types.void, types.Array, types.intp, _LANES)
def store(array: np.ndarray, index: int, lanes: np.ndarray) -> None:
    """Write the lanes from `index` on."""
    array.reshape(-1).view(np.float32)[index : index + WIDTH] = lanes


def _splat(builder: Any, number: Any) -> Any:
    first = builder.insert_element(ir.Constant(_VECTOR, None), number, cgutils.int32_t(0))
    return _shuffle(builder, first, [0] * WIDTH)


@_compiled_as(_splat, _LANES, types.float32)
def splat(number: float) -> np.ndarray:
    """The same number in every lane."""
    return np.full(WIDTH, number, np.float32)


def _total(builder: Any, lanes: Any) -> Any:
    for step in (8, 4, 2, 1):
        lanes = builder.fadd(lanes, _shuffle(builder, lanes, [lane ^ step for lane in range(WIDTH)]))
    return builder.extract_element(lanes, cgutils.int32_t(0))


@_compiled_as(_total, types.float32, _LANES)
def total(lanes: np.ndarray) -> np.float32:
    """The sum of the lanes, added in a fixed order."""
    for step in (8, 4, 2, 1):
        lanes = lanes[:step] + lanes[step:]
    return lanes[0]


@_compiled_as(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b), *[_LANES] * 3)
def larger(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    return np.where(left > right, left, right)


def _root(builder: Any, lanes: Any) -> Any:
    signature = ir.FunctionType(_VECTOR, [_VECTOR])
    return builder.call(
        cgutils.get_or_insert_function(builder.module, signature, "llvm.sqrt.v16f32"), [lanes]
    )


@_compiled_as(_root, _LANES, _LANES)
def root(lanes: np.ndarray) -> np.ndarray:
    return np.sqrt(lanes)


def _power_of_two(builder: Any, lanes: Any) -> Any:
    biased = builder.add(builder.fptosi(lanes, _INDEXES), ir.Constant(_INDEXES, [127] * WIDTH))
    return builder.bitcast(builder.shl(biased, ir.Constant(_INDEXES, [23] * WIDTH)), _VECTOR)


@_compiled_as(_power_of_two, _LANES, _LANES)
def power_of_two(lanes: np.ndarray) -> np.ndarray:
    """For whole numbers from -127, which gives 0, to 127."""
    return np.where(lanes > -127, np.exp2(lanes), np.float32(0))


def _last_reached(builder: Any, parts: Any, level: Any) -> Any:
    zero = ir.Constant(_VECTOR, None)

    def shifted(lanes: Any, step: int) -> Any:
        order = [lane - step if lane >= step else WIDTH for lane in range(WIDTH)]
        return builder.shuffle_vector(lanes, zero, ir.Constant(_INDEXES, order))

    starts = shifted(parts, 1)
    for step in (1, 2, 4, 8):
        starts = builder.fadd(starts, shifted(starts, step))
    is_reached = builder.fcmp_ordered("<=", starts, _splat(builder, level))
    marks = builder.bitcast(
        builder.and_(is_reached, builder.fcmp_ordered(">", parts, zero)), ir.IntType(WIDTH)
    )
    marks = builder.or_(builder.zext(marks, ir.IntType(32)), cgutils.int32_t(1))
    return builder.sub(cgutils.int32_t(31), builder.ctlz(marks, cgutils.true_bit))


@_compiled_as(_last_reached, types.uint32, _LANES, types.float32)
def last_reached(parts: np.ndarray, level: float) -> int:
    """The last positive part that starts at or below `level`, when they are laid end to end. Failing that, 0."""
    starts = np.append(np.float32(0), np.cumsum(parts[:-1]))
    return int(np.flatnonzero((starts <= level) & (parts > 0)).max(initial=0))


def _interpolate(builder: Any, table: Any, places: Any) -> Any:
    whole = builder.fptosi(places, _INDEXES)
    below = above = ir.Constant(_VECTOR, None)
    for lane in map(cgutils.int32_t, range(WIDTH)):
        address = builder.gep(table, [builder.extract_element(whole, lane)])
        below = builder.insert_element(below, builder.load(address), lane)
        above = builder.insert_element(above, builder.load(builder.gep(address, [cgutils.int32_t(1)])), lane)
    fraction = builder.fsub(places, builder.sitofp(whole, _VECTOR))
    return builder.fadd(below, builder.fmul(fraction, builder.fsub(above, below)))


@_compiled_as(_interpolate, _LANES, types.Array, _LANES)
def interpolate(table: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`table` read between its entries, at `places` in [0, len(table) - 1)."""
    whole = places.astype(np.intp)
    return table[whole] + places % 1 * (table[whole + 1] - table[whole])


def _common_bits(builder: Any, *both: Any) -> Any:
    return builder.bitcast(builder.and_(*(builder.bitcast(one, _INDEXES) for one in both)), _VECTOR)


@_compiled_as(_common_bits, _LANES, _LANES, _LANES)
def common_bits(left: np.ndarray, right: np.ndarray) -> np.ndarray:
    """Bitwise AND, for lanes loaded from an array of uint32."""
    return (left.view(np.uint32) & right.view(np.uint32)).view(np.float32)


@_compiled_as(lambda builder, word: builder.cttz(word, cgutils.true_bit), types.uint32, types.uint32)
def trailing_zeros(word: np.uint32) -> int:
    """The place of the lowest set bit."""
    return (int(word) & -int(word)).bit_length() - 1


def _define(operation: Callable[..., Any], instruction: str) -> None:
    """Let an arithmetic operator act on lanes, as this LLVM instruction."""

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
