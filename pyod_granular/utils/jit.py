"""How hot loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def _compile(function: Function, **options: Any) -> Function:
    options |= {"nogil": True, "error_model": "numpy"}
    try:
        return njit(cache=True, **options)(function)
    except RuntimeError:  # numba found no writable folder: a read-only install with no home
        return njit(**options)(function)


def kernel(function: Function) -> Function:
    """Compile with strict arithmetic: NaN is honoured and sums keep their order."""
    return _compile(function)


def fused_kernel(function: Function) -> Function:
    """Like `kernel`, but a multiplication and an addition may share one rounding."""
    return _compile(function, fastmath={"contract"})


def loose_kernel(function: Function) -> Function:
    """Compile with free reordering. Only for loops that never see NaN or infinity."""
    return _compile(function, fastmath=True)


def inlined(function: Function) -> Function:
    """Paste into each compiled caller, where constant arguments remove its branches."""
    return _compile(function, inline="always")
