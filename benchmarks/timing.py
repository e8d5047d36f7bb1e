"""How both sides are timed."""

import time
from collections.abc import Callable
from typing import Any

MIN_SECONDS = 1.5


def best_seconds(work: Callable[[], Any]) -> float:
    """The least wall time over at least three runs and 1.5 seconds. A first run's warm-up drops out."""
    times: list[float] = []
    while len(times) < 3 or sum(times[1:]) < MIN_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def timed(work: Callable[[], Any]) -> tuple[float, Any]:
    """`best_seconds`, and the work's result."""
    last: dict[str, Any] = {}
    return best_seconds(lambda: last.update(result=work())), last["result"]
