"""Times one peer, in the peers' environment: `python -m benchmarks.peers NAME INPUT.npz OUTPUT.npz`."""

import sys
from collections import defaultdict
from collections.abc import Callable
from functools import cache
from typing import Any

import numpy as np

from benchmarks.timing import best_seconds, unpacked

Work = Callable[[], np.ndarray]
Arrays = list[np.ndarray]


def dtaidistance(queries: Arrays, references: Arrays, given: Any) -> Work:
    from dtaidistance.dtw_ndim import distance_matrix_fast

    series, count = queries + references, len(queries)
    options = {"block": ((0, count), (count, len(series))), "compact": True, "parallel": False}
    return lambda: np.reshape(distance_matrix_fast(series, **options), (count, -1)) ** 2


def aeon(queries: Arrays, references: Arrays, given: Any) -> Work:
    from aeon.distances import dtw_pairwise_distance

    left, right = ([np.ascontiguousarray(x.T) for x in side] for side in (queries, references))
    return lambda: dtw_pairwise_distance(left, right)


def tslearn(queries: Arrays, references: Arrays, given: Any) -> Work:
    from tslearn.metrics import cdist_dtw
    from tslearn.utils import to_time_series_dataset

    left, right = to_time_series_dataset(queries), to_time_series_dataset(references)
    return lambda: cdist_dtw(left, right) ** 2


@cache
def _prior(n: int, m: int) -> np.ndarray:
    t = np.arange(1, n + 1)[:, None] / n - np.arange(1, m + 1) / m
    return 500 / (t**2 + 1) - t**2 / (2 * (1 / n**2 + 1 / m**2))


def _losses(costs: np.ndarray, cost_scale: float) -> np.ndarray:
    """-log K at OPW's defaults, shifted and capped so that POT's fast plain solver meets no underflow."""
    losses = costs * (10 / cost_scale) - _prior(*costs.shape[-2:])
    losses -= losses.min(axis=-1, keepdims=True)
    return np.minimum(losses, 460, out=losses)


def solve_batch(queries: Arrays, references: Arrays, given: Any) -> Work:
    import ot

    groups, cost_scale = defaultdict(list), float(given["cost_scale"])
    for index, y in enumerate(references):
        groups[len(y)].append(index)
    stacks = [
        (np.array(group), np.stack([references[index] for index in group])) for group in groups.values()
    ]

    def work() -> np.ndarray:
        values = np.empty((len(queries), len(references)))
        for indices, stack in stacks:
            norms = np.einsum("bjf,bjf->bj", stack, stack)[:, None]
            for row, x in zip(values, queries, strict=True):
                costs = np.sum(x**2, axis=1)[:, None] + norms - 2 * x @ stack.mT
                options = {"max_iter": 20, "tol": 0, "method": "sinkhorn"}
                plans = ot.solve_batch(_losses(costs, cost_scale), reg=1, **options).plan
                row[indices] = np.einsum("bij,bij->b", plans, costs)
        return values

    return work


def sinkhorn(queries: Arrays, references: Arrays, given: Any) -> Work:
    import ot

    def value(x: np.ndarray, y: np.ndarray) -> float:
        costs = ot.dist(x, y)
        # POT measures the error in L2, which is never above our L1: it may stop sooner.
        plan = ot.sinkhorn(
            [], [], _losses(costs, float(given["cost_scale"])), 1, numItermax=10**6, stopThr=1e-6
        )
        return np.sum(plan * costs)

    return lambda: np.array([[value(x, y) for y in references] for x in queries])


def lda(queries: Arrays, references: Arrays, given: Any) -> Work:
    from sklearn.discriminant_analysis import LinearDiscriminantAnalysis

    frames, labels = np.vstack(queries), np.repeat(given["labels"], [len(x) for x in queries])
    # Without shrinkage, it fails on collinear features.
    return lambda: LinearDiscriminantAnalysis(solver="eigen", shrinkage=0.1).fit(frames, labels).scalings_


PEERS = {peer.__name__: peer for peer in (dtaidistance, aeon, tslearn, solve_batch, sinkhorn, lda)}

if __name__ == "__main__":
    name, source, target = sys.argv[1:]
    given = dict(np.load(source))
    work = PEERS[name](unpacked("queries", given), unpacked("references", given), given)
    results: Arrays = []
    seconds = best_seconds(lambda: results.append(work()))
    np.savez(target, seconds=seconds, values=results[-1])
