"""How our own time changes with length, threads and the CPU, and how near it is to the CPU's arithmetic."""

import os
import subprocess
import sys
import tracemalloc
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from numba import njit

from benchmarks import workloads
from benchmarks.timing import best_seconds
from owbench.distances import DTW, OPW
from owbench.kernels.simd import EIGHT_VECTORS_FIT, LANES, fma, lane_sum, splat

# For each cell of OPW: the prior, the exponential, 20 sweeps of two multiply-adds, and the value.
OPW_OPERATIONS = 9 + 16 + 40 + 4
DTW_OPERATIONS = 3


def length() -> Iterator[str]:
    opw = OPW(n_jobs=1).fit(workloads.digits(1, 6600)[1])
    figures = []
    for frames in (2_000, 20_000):
        pair = partial(opw, workloads.joined(frames, 0), workloads.joined(frames, 100_000))
        seconds = best_seconds(pair)
        tracemalloc.start()
        pair()
        figures.append(np.array([1e3 * seconds, tracemalloc.get_traced_memory()[1] / 2**20]))
        tracemalloc.stop()
        yield "One OPW pair of {:,} frames: {:.1f} ms, {:.1f} MiB".format(frames, *figures[-1])
    yield "Ten times the frames: {:.1f}× the time, {:.1f}× the memory".format(*figures[1] / figures[0])


def _seconds(kind: Any, workload: Any, n_queries: int, n_references: int, n_jobs: int = 1) -> float:
    queries, references = workload(n_queries, n_references)
    return best_seconds(partial(kind(n_jobs=n_jobs).fit(references).pairwise, queries, references))


def threads() -> Iterator[str]:
    for kind in (DTW, OPW):
        one, two = (_seconds(kind, workloads.digits, 100, 2200, n_jobs) for n_jobs in (1, 2))
        yield f"{kind.__name__}, two threads: {one / two:.2f}× as fast as one"


def digits_seconds() -> list[float]:
    return [_seconds(kind, workloads.digits, 50, 400) for kind in (DTW, OPW)]


def generic() -> Iterator[str]:
    script = "from benchmarks.scaling import digits_seconds; print(*digits_seconds())"
    output = subprocess.check_output(
        [sys.executable, "-c", script], env=os.environ | {"NUMBA_CPU_NAME": "generic"}
    )
    dtw, opw = np.array(output.split(), float) / digits_seconds()
    yield f"NUMBA_CPU_NAME=generic: DTW takes {dtw:.1f}× the time, OPW {opw:.1f}×"


@njit
def _multiply_adds(rounds: int, x: float) -> float:
    """As many independent chains as the registers hold keep every vector unit busy."""
    a, b, c, d, e = splat(0.0), splat(1.0), splat(2.0), splat(3.0), splat(4.0)
    f, g, h, i, j = splat(5.0), splat(6.0), splat(7.0), splat(8.0), splat(9.0)
    for _ in range(rounds):
        a, b, c, d, e = fma(a, x, x), fma(b, x, x), fma(c, x, x), fma(d, x, x), fma(e, x, x)
        if EIGHT_VECTORS_FIT:
            f, g, h, i, j = fma(f, x, x), fma(g, x, x), fma(h, x, x), fma(i, x, x), fma(j, x, x)
    return lane_sum(a + b + c + d + e + f + g + h + i + j)


def limit() -> Iterator[str]:
    peak = (10 if EIGHT_VECTORS_FIT else 5) * LANES * 10**7 / best_seconds(lambda: _multiply_adds(10**7, 0.5))
    yield f"One core's limit: {peak / 1e9:.1f} billion float64 multiply-adds a second"
    for title, workload in (("digits", workloads.digits), ("315 features", workloads.wide)):
        queries, references = workload(50, 280)
        cells = sum(map(len, queries)) * sum(map(len, references))
        for kind, operations in ((DTW, DTW_OPERATIONS), (OPW, OPW_OPERATIONS)):
            rate = cells * (queries[0].shape[1] + operations) / _seconds(kind, workload, 50, 280)
            yield f"{kind.__name__}, {title}: {rate / peak:.0%} of it, counting every cell of every pair"
