"""Our time beside a peer's on the same pairs, on one thread, with the largest difference in value."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from sklearn.base import clone

from benchmarks import workloads
from benchmarks.peer_process import run_peer
from benchmarks.timing import best_seconds, timed
from owbench import registry
from owbench.datasets import load
from owbench.distances import DTW, OPW
from owbench.reducers import OWDA

# These have the same names here and in aeon.
ELASTIC = ["msm", "twe", "erp", "lcss", "edr", "wdtw", "adtw", "ddtw", "shape_dtw", "euclidean"]
MATRICES = [
    ("DTW, digits", DTW(), ["dtaidistance", "aeon", "tslearn"], workloads.digits, 50, 400),
    ("DTW, 315 features", DTW(), ["dtaidistance", "aeon", "tslearn"], workloads.wide, 20, 96),
    ("DTW, all lengths differ", DTW(), ["dtaidistance", "aeon", "tslearn"], workloads.ragged, 20, 150),
    ("OPW, digits", OPW(), ["solve_batch"], workloads.digits, 6, 2200),
    ("OPW, 315 features", OPW(), ["solve_batch"], workloads.wide, 20, 284),
    ("OPW, all lengths differ", OPW(), ["solve_batch"], workloads.ragged, 10, 150),
    ("OPW optimum, digits", OPW(n_sweeps=None), ["sinkhorn"], workloads.digits, 6, 10),
]


def compare(title: str, distance: Any, peers: list[str], queries: list, references: list) -> Iterator[str]:
    distance = clone(distance).set_params(n_jobs=1).fit(references)
    ours, values = timed(lambda: distance.pairwise(queries, references))
    for peer in peers:
        seconds, expected = run_peer(
            peer, queries, references, cost_scale=getattr(distance, "cost_scale_", 1)
        )
        yield (
            f"| {title} | {len(queries)} × {len(references)} | {1e6 * ours / values.size:,.2f} | {peer} | "
            f"{1e6 * seconds / values.size:,.1f} | {seconds / ours:,.1f}× | "
            f"{np.abs(values / expected - 1).max():.0e} |"
        )


def peers() -> Iterator[str]:
    yield "| Work | Pairs | Ours, µs a pair | Peer | Peer, µs a pair | Faster by | Values differ by |"
    yield "|---|---|---|---|---|---|---|"
    for title, distance, names, workload, *sizes in MATRICES:
        yield from compare(title, distance, names, *workload(*sizes))


def elastic() -> Iterator[str]:
    yield "| Distance | Data | Pairs | Ours, µs a pair | aeon, µs a pair | Faster by | Values that agree |"
    yield "|---|---|---|---|---|---|---|"
    for name in ELASTIC:
        distance = registry.get("distance", name).build(n_jobs=1)
        # The sizes keep each of aeon's runs to about a second.
        n_queries, n_references = {"shape_dtw": (20, 100), "msm": (25, 160), "euclidean": (1000, 1000)}.get(
            name, (50, 400)
        )
        for title, (queries, references) in (
            ("RacketSports", workloads.archive("RacketSports", 3 * n_queries, n_references)),
            ("digits", workloads.digits(n_queries, n_references)),
        ):
            ours, values = timed(partial(distance.pairwise, queries, references))
            seconds, expected = run_peer("aeon", queries, references, method=name)
            yield (
                f"| {name} | {title} | {len(queries)} × {len(references)} | {1e6 * ours / values.size:.3g} | "
                f"{1e6 * seconds / values.size:.3g} | {seconds / ours:.1f}× | "
                f"{np.isclose(values, expected, rtol=1e-9, atol=1e-12).mean():.1%} |"
            )


def one_channel() -> Iterator[str]:
    data = load("ucr", problem="Adiac")
    queries, references = data.X_test[::13], data.X_train
    yield "| Distance | Pairs | Ours, µs a pair | tsdistances, µs a pair | Faster by | Values differ by |"
    yield "|---|---|---|---|---|---|"
    for name in ("dtw", "msm", "twe", "erp"):
        ours, values = timed(
            partial(registry.get("distance", name).build(n_jobs=1).pairwise, queries, references)
        )
        seconds, expected = run_peer("tsdistances", queries, references, method=name)
        yield (
            f"| {name} | {len(queries)} × {len(references)} | {1e6 * ours / values.size:.3g} | "
            f"{1e6 * seconds / values.size:.3g} | {seconds / ours:.1f}× | "
            f"{np.abs(values / expected - 1).max():.0e} |"
        )


def owda() -> Iterator[str]:
    X, y, _ = workloads.with_recipe("msr_daily_activity3d")
    ours = best_seconds(lambda: OWDA(n_components=25).fit(X, y))
    seconds, _ = run_peer("lda", X, X[:1], labels=np.unique(y, return_inverse=True)[1])
    yield f"OWDA fit, Daily Activity: {ours:.2f} s; LDA: {seconds:.2f} s; {ours / seconds:.2f}× its time"
