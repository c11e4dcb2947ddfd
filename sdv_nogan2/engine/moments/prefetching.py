"""Ask the processor for memory before it is needed.

Swaps pick rows at random, so in a block that outgrows the cache they would spend half their time waiting.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic, overload

_CACHE_LINE = 64


def prefetch(address: int, n_bytes: int) -> None:
    """Start to load these bytes. It changes nothing, and outside a kernel it does nothing."""


@overload(prefetch)
def _compiled_prefetch(address, n_bytes):  # type: ignore[no-untyped-def]
    def load(address, n_bytes):  # type: ignore[no-untyped-def]
        for line in range(address // _CACHE_LINE, (address + n_bytes - 1) // _CACHE_LINE + 1):
            _hint(line * _CACHE_LINE)

    return load


@intrinsic
def _hint(_: Any, address: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        pointer = ir.IntType(8).as_pointer()
        flag = ir.IntType(32)
        kind = ir.FunctionType(ir.VoidType(), [pointer, flag, flag, flag])
        function = builder.module.declare_intrinsic("llvm.prefetch", [pointer], kind)
        # For reading, into every level of the cache, as data.
        builder.call(function, [builder.inttoptr(arguments[0], pointer), flag(0), flag(3), flag(1)])

    return types.void(types.intp), generate
