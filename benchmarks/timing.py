"""How both sides are timed, and how sequences travel between them."""

import time
from collections.abc import Callable
from typing import Any

import numpy as np

LEAST_SECONDS = 3.0


def best_seconds(work: Callable[[], Any]) -> float:
    """The least wall time over at least three runs and three seconds. A first run's warm-up drops out."""
    times: list[float] = []
    while len(times) < 3 or sum(times[1:]) < LEAST_SECONDS:
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def packed(name: str, sequences: list[np.ndarray]) -> dict[str, Any]:
    return {name: np.vstack(sequences), f"{name}_ends": np.cumsum([len(x) for x in sequences])}


def unpacked(name: str, arrays: Any) -> list[np.ndarray]:
    return np.split(arrays[name], arrays[f"{name}_ends"][:-1])
