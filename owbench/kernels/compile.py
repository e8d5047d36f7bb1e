"""How kernels are compiled and cached."""

import ast
import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core.registry import cpu_target

njit: Any = numba.njit  # its annotations lack some of its options
_INNER_OPTIONS = {"error_model": "numpy", "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def kernel(function: Callable[..., Any]) -> Any:
    """Compile on first call, release the GIL, and keep the machine code on disk where possible."""
    # numba watches only a function's own file, so an edit to a routine that it calls would leave stale code.
    # It also numbers the cache files of all processors in one series, which two machines may extend at once.
    function.__qualname__ += f"_{_checksum(function.__module__):08x}_{_processor_checksum():08x}"
    try:
        return njit(function, nogil=True, error_model="numpy", cache=True)
    except RuntimeError:  # no writable folder for the cache
        return njit(function, nogil=True, error_model="numpy")


def routine(function: Callable[..., Any]) -> Any:
    """A part of a kernel, which Python cannot call."""
    return njit(function, forceinline=False, **_INNER_OPTIONS)


def inlined(function: Callable[..., Any]) -> Any:
    """A routine that is always merged into its caller."""
    return njit(function, forceinline=True, **_INNER_OPTIONS)


@cache
def _processor_checksum() -> int:
    """Checksum of the processor's model and instruction sets."""
    return zlib.crc32(repr(cpu_target.target_context.codegen().magic_tuple()).encode())


@cache
def _checksum(module: str) -> int:
    """Checksum of a module's source and of the owbench modules that it imports, directly or not."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    imports = [node for node in ast.parse(source).body if isinstance(node, ast.ImportFrom)]
    names = {f"{node.module}.{alias.name}" for node in imports for alias in node.names}
    # An imported name is a module itself, or something that a module defines.
    modules = {name if name in sys.modules else name.rpartition(".")[0] for name in names}
    parts = [_checksum(name) for name in sorted(modules) if name.startswith("owbench.")]
    return zlib.crc32(source + repr(parts).encode())
