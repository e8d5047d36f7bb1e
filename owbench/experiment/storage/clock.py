"""The clock by which methods are timed."""

import time

from numba.core import event

_compiling = event.TimingListener()
event.register("numba:compiler_lock", _compiling)


def work_seconds() -> float:
    """Read a clock that stops while numba compiles or loads a kernel, which only a first run pays for."""
    return time.perf_counter() - (_compiling.duration if _compiling.done else 0.0)
