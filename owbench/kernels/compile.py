"""How kernels are compiled and cached."""

import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numba

njit: Any = numba.njit  # its annotations lack some of its options

# numba watches only a function's own file, so an edit to a routine that it calls would leave stale code.
_SOURCES = zlib.crc32(b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))))


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first call, release the GIL, and keep the machine code on disk where possible."""
    function.__qualname__ += f"_{_SOURCES:08x}"
    try:
        return njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # no writable folder for the cache
        return njit(function, nogil=True, error_model="numpy")


def routine(function: Callable[..., Any]) -> Any:
    """A part of a kernel, which Python cannot call."""
    return njit(function, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True)


def inlined(function: Callable[..., Any]) -> Any:
    """A routine that is always merged into its caller."""
    return njit(
        function, error_model="numpy", no_cpython_wrapper=True, no_cfunc_wrapper=True, forceinline=True
    )
