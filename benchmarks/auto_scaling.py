"""How AutoClassifier's CPU time and memory grow: `python -m benchmarks.auto_scaling`. It needs Linux."""

import resource
import time
from concurrent.futures import ProcessPoolExecutor

import numpy as np

from owbench.classifiers import AutoClassifier

# Sequences, frames, channels and classes.
SHAPES = (
    (200, 100, 6, 10),
    (2000, 100, 6, 10),
    (20_000, 100, 6, 10),
    (200, 1000, 6, 10),
    (200, 10_000, 6, 10),
    (200, 100, 600, 10),
    (2000, 100, 6, 200),
    (30, 5000, 6, 3),
)


def measure(n_sequences: int, length: int, n_channels: int, n_classes: int) -> tuple[float, float]:
    """Fit on noisy random curves and predict them. Return the CPU seconds and the peak memory in MiB."""
    rng, y = np.random.default_rng(0), np.arange(n_sequences) % n_classes
    X = rng.normal(size=(n_sequences, length, n_channels))
    X += rng.normal(size=(n_classes, length, n_channels)).cumsum(axis=1)[y] / np.sqrt(length)
    AutoClassifier(n_jobs=1).fit(X[:8, :20, :2], np.arange(8) % 2).predict(X[:8, :20, :2])  # compiles
    start = time.process_time()
    AutoClassifier(n_jobs=1).fit(X, y).predict(X)
    return time.process_time() - start, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


if __name__ == "__main__":
    print("| Sequences | Frames | Channels | Classes | Seconds | MiB |\n" + "|---" * 6 + "|")
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        for shape in SHAPES:
            seconds, memory = pool.submit(measure, *shape).result()
            print("|", *(f"{size:,} |" for size in shape), f"{seconds:.1f} | {memory:,.0f} |", flush=True)
