"""How the reducers' time grows with the length, the classes and the features.

`python -m benchmarks.reducers` prints CPU seconds on one thread, on random walks. To compare two versions,
run it in each with `--save FILE` and then `--compare FILE`, which also reports how far the directions differ.
"""

import argparse
import time
from collections.abc import Iterator
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from owbench.reducers import LTLDA, OWDA

# The reducer, then the classes, the sequences in each, their frames and their features.
CASES: dict[str, tuple[Any, int, int, int, int]] = {
    "LT-LDA, 800 frames": (LTLDA(3), 4, 5, 800, 6),
    "LT-LDA, 8,000 frames": (LTLDA(3), 4, 5, 8000, 6),
    "OWDA, 30 classes": (OWDA(5), 30, 3, 20, 12),
    "OWDA, 300 classes": (OWDA(5), 300, 3, 20, 12),
    "OWDA, 2,048 features, 1,200 frames in all": (OWDA(5), 10, 6, 20, 2048),
    "OWDA, 2,048 features, 6,000 frames in all": (OWDA(5), 10, 20, 30, 2048),
}


def fits() -> Iterator[tuple[str, float, np.ndarray]]:
    """Each case's name, the CPU seconds of its fit, and its directions."""
    for name, (reducer, n_classes, n_each, n_frames, n_features) in CASES.items():
        rng, y = np.random.default_rng(0), np.repeat(np.arange(n_classes), n_each)
        paths = rng.normal(size=(n_classes, n_frames, n_features)).cumsum(axis=1) / np.sqrt(n_frames)
        X = paths[y] + rng.normal(size=(len(y), n_frames, n_features))
        reducer.fit(X[[0, -1], :20, :6], [0, 1])  # compiles the kernels
        start = time.process_time()
        reducer.fit(X, y)
        yield name, time.process_time() - start, reducer.components_


def reducers() -> Iterator[str]:
    yield "| Fit | Seconds |\n|---|---|"
    yield from (f"| {name} | {seconds:.2f} |" for name, seconds, _ in fits())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--save", metavar="FILE", help="write the times and directions to this .npz file")
    parser.add_argument("--compare", metavar="FILE", help="compare with those in this .npz file")
    arguments = parser.parse_args()
    other = np.load(arguments.compare) if arguments.compare else None
    results: dict[str, Any] = {}
    with threadpool_limits(1):
        for name, seconds, directions in fits():
            results |= {name: directions, f"{name}, seconds": seconds}
            line = f"{name}: {seconds:.2f} s"
            if other is not None:
                gap = np.abs(directions - other[name]).max()
                line += f" against {other[f'{name}, seconds']:.2f} s; the directions differ by {gap:.0e}"
            print(line, flush=True)
    if arguments.save:
        np.savez(arguments.save, **results)


if __name__ == "__main__":
    main()
