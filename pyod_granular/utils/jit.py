"""How hot loops are compiled, and when the compiled code is thrown away."""

import re
from collections.abc import Callable
from functools import cache
from hashlib import blake2b
from pathlib import Path
from typing import Any, TypeVar

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])

_RELATIVE_IMPORT = re.compile(rb"^from (\.+)([\w.]*) import (\([^)]*|.*)", re.MULTILINE)


def _compile(function: Function, **options: Any) -> Function:
    # No kernel is passed around as a value, which is all that the wrapper for C is for.
    options |= {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}
    try:
        compiled = njit(cache=True, **options)(function)
        # numba watches only the function's own file, though it compiles in the functions and
        # constants of others. It has no public way to watch more.
        index = compiled._cache._cache_file
        index._source_stamp = index._source_stamp, _digest(Path(function.__code__.co_filename))
    except (RuntimeError, OSError, AttributeError):  # no folder, no source, or another numba
        return njit(**options)(function)
    return compiled


@cache
def _digest(path: Path) -> bytes:
    """Of this file and of all that it imports from the package, directly or not."""
    digests, waiting = {}, [path]
    while waiting:
        if (file := waiting.pop()) not in digests:
            digests[file], imported = _read_module(file)
            waiting += imported
    return blake2b(b"".join(sorted(digests.values()))).digest()


@cache
def _read_module(path: Path) -> tuple[bytes, list[Path]]:
    """A file's digest, and the files that it imports. Parsing would slow every start."""
    source, stems = path.read_bytes(), []
    for dots, module, names in _RELATIVE_IMPORT.findall(source):
        stem = path.parents[len(dots) - 1].joinpath(*module.decode().split("."))
        stems += [stem, *(stem / name for name in re.findall(r"\w+", names.decode()))]
    files = (file for stem in stems for file in (stem.with_suffix(".py"), stem / "__init__.py"))
    return blake2b(source).digest(), [file for file in files if file.is_file()]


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
