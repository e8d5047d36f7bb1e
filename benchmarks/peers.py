"""Times the peers, in their own environment. It answers the pickled requests of `peer_process`."""

import pickle
import sys
from collections import defaultdict
from collections.abc import Callable
from functools import cache, partial
from typing import Any

import numpy as np

from benchmarks.timing import timed, timed_once

Work = Callable[[], np.ndarray]
Arrays = list[np.ndarray]


def dtaidistance(queries: Arrays, references: Arrays, given: Any) -> Work:
    from dtaidistance.dtw_ndim import distance_matrix_fast

    series, count = queries + references, len(queries)
    options = {"block": ((0, count), (count, len(series))), "compact": True, "parallel": False}
    return lambda: np.reshape(distance_matrix_fast(series, **options), (count, -1)) ** 2


def _channels_first(sequences: Arrays) -> Any:
    """aeon's layout. It is faster on one 3-D array, where the lengths allow that."""
    arrays = [np.ascontiguousarray(x.T) for x in sequences]
    return np.stack(arrays) if len({x.shape for x in arrays}) == 1 else arrays


def aeon(queries: Arrays, references: Arrays, given: Any) -> Work:
    from aeon.distances import pairwise_distance

    left, right = _channels_first(queries), _channels_first(references)
    return lambda: pairwise_distance(left, right, method=given.get("method", "dtw"))


def tslearn(queries: Arrays, references: Arrays, given: Any) -> Work:
    from tslearn.metrics import cdist_dtw
    from tslearn.utils import to_time_series_dataset

    left, right = to_time_series_dataset(queries), to_time_series_dataset(references)
    return lambda: cdist_dtw(left, right) ** 2


def tsdistances(queries: Arrays, references: Arrays, given: Any) -> Work:
    import tsdistances

    function, left, right = (
        getattr(tsdistances, f"{given['method']}_distance"),
        np.array(queries),
        np.array(references),
    )
    options = {"gap_penalty": 0.0} if given["method"] == "erp" else {}
    return lambda: np.array(function(left[..., 0], right[..., 0], par=False, **options))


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


def dtaidistance_search(queries: Arrays, references: Arrays, given: Any) -> Work:
    """Its own k-NN search, which abandons a pair at the best distance so far."""
    from dtaidistance.subsequence.dtw import subsequence_search

    def nearest(x: np.ndarray) -> int:
        return subsequence_search(x, references, use_lb=False, use_c=True).kbest_matches(1)[0].idx

    return lambda: np.array([nearest(x) for x in queries])


def dtaidistance_loop(queries: Arrays, references: Arrays, given: Any) -> Work:
    """The same search as a bare loop over its C function, without the checks around each call."""
    from dtaidistance.dtw_cc import distance_ndim

    def nearest(x: np.ndarray) -> int:
        least, best = distance_ndim(x, references[0]), 0
        for index, y in enumerate(references):
            if (distance := distance_ndim(x, y, max_dist=least)) < least:
                least, best = distance, index
        return best

    return lambda: np.array([nearest(x) for x in queries])


def aeon_search(queries: Arrays, references: Arrays, given: Any) -> Work:
    from aeon.classification.distance_based import KNeighborsTimeSeriesClassifier

    model = KNeighborsTimeSeriesClassifier(distance="dtw")
    model.fit(_channels_first(references), np.arange(len(references)) % 2)
    left = _channels_first(queries)
    return lambda: model.kneighbors(left, return_distance=False)[:, 0]


def tslearn_search(queries: Arrays, references: Arrays, given: Any) -> Work:
    from tslearn.neighbors import KNeighborsTimeSeries
    from tslearn.utils import to_time_series_dataset

    model = KNeighborsTimeSeries(n_neighbors=1, metric="dtw").fit(to_time_series_dataset(references))
    left = to_time_series_dataset(queries)
    return lambda: model.kneighbors(left, return_distance=False)[:, 0]


def _clustered(make: Any, train: np.ndarray, test: np.ndarray, n_clusters: int) -> tuple[float, np.ndarray]:
    """The time of one fit, after a small one that compiles, and the clusters of the test series."""
    make(n_clusters=2, random_state=0, max_iter=2).fit(train[:6])
    seconds, model = timed_once(partial(make(n_clusters=n_clusters, random_state=0).fit, train))
    return seconds, model.predict(test)


def kasba(test: Arrays, train: Arrays, given: Any) -> tuple[float, np.ndarray]:
    from aeon.clustering import KASBA

    return _clustered(KASBA, _channels_first(train), _channels_first(test), given["n_clusters"])


def tslearn_kmeans(test: Arrays, train: Arrays, given: Any) -> tuple[float, np.ndarray]:
    from tslearn.clustering import TimeSeriesKMeans

    return _clustered(
        partial(TimeSeriesKMeans, metric="dtw"), np.array(train), np.array(test), given["n_clusters"]
    )


# These time themselves, as they are too slow to repeat.
CLUSTERERS = {peer.__name__: peer for peer in (kasba, tslearn_kmeans)}
MATRICES = dtaidistance, aeon, tslearn, tsdistances, solve_batch, sinkhorn
SEARCHES = dtaidistance_search, dtaidistance_loop, aeon_search, tslearn_search
PEERS = {peer.__name__: peer for peer in (*MATRICES, *SEARCHES, lda)}

if __name__ == "__main__":
    # What a peer prints must not mix with the answers.
    answers, sys.stdout = sys.stdout.buffer, sys.stderr
    while request := pickle.load(sys.stdin.buffer):
        name, *arguments = request
        answer = CLUSTERERS[name](*arguments) if name in CLUSTERERS else timed(PEERS[name](*arguments))
        pickle.dump(answer, answers)
        answers.flush()
