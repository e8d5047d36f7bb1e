"""How both sides are timed."""

import time
from collections.abc import Callable
from typing import Any

MIN_SECONDS = 1.5


def best_seconds(work: Callable[[], Any], clock: Callable[[], float] = time.perf_counter) -> float:
    """The least time over at least three runs and 1.5 seconds. A first run's warm-up drops out."""
    times: list[float] = []
    while len(times) < 3 or sum(times[1:]) < MIN_SECONDS:
        start = clock()
        work()
        times.append(clock() - start)
    return min(times)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """`best_seconds` in CPU time, for work on one thread, and the work's result."""
    last: dict[str, Any] = {}
    return best_seconds(lambda: last.update(result=work()), time.process_time), last["result"]


def timed_once(work: Callable[[], Any]) -> tuple[float, Any]:
    """The CPU time of one run, and its result."""
    start = time.process_time()
    result = work()
    return time.process_time() - start, result
