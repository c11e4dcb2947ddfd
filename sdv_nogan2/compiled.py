"""How every numba kernel is compiled."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import numba


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile on first call, and cache on disk.

    Kernels release the GIL, so plain threads run them side by side. Fast-math stays off, because it
    would let rows differ between processors.
    """
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(**options)(function)
    if not numba.config.DISABLE_JIT:  # type: ignore[attr-defined]
        # Where neither the install nor the user's cache folder is writable, each process compiles afresh.
        with suppress(RuntimeError):
            compiled.enable_caching()
    return compiled
