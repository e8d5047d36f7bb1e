"""Our time beside a peer's on the same pairs, on one thread, with the largest difference in value."""

import subprocess
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.base import clone

from benchmarks import workloads
from benchmarks.timing import best_seconds, packed
from owbench.distances import DTW, OPW
from owbench.reducers import OWDA

ROOT = Path(__file__).parents[1]
PEER_PYTHON = ["uv", "run", "-q", "--isolated", "--no-project", "--with-requirements", "benchmarks/peers.txt"]

MATRICES = [
    ("DTW, digits", DTW(), ["dtaidistance", "aeon", "tslearn"], workloads.digits, 50, 400),
    ("DTW, 315 features", DTW(), ["dtaidistance", "aeon", "tslearn"], workloads.wide, 20, 96),
    ("DTW, all lengths differ", DTW(), ["dtaidistance", "aeon", "tslearn"], workloads.ragged, 20, 150),
    ("OPW, digits", OPW(), ["solve_batch"], workloads.digits, 6, 2200),
    ("OPW, 315 features", OPW(), ["solve_batch"], workloads.wide, 20, 284),
    ("OPW, all lengths differ", OPW(), ["solve_batch"], workloads.ragged, 10, 150),
    ("OPW optimum, digits", OPW(n_sweeps=None), ["sinkhorn"], workloads.digits, 6, 10),
]


def run_peer(name: str, queries: list, references: list, **given: Any) -> tuple[float, np.ndarray]:
    with tempfile.TemporaryDirectory() as folder:
        source, target = Path(folder, "input.npz"), Path(folder, "output.npz")
        np.savez(source, **packed("queries", queries), **packed("references", references), **given)
        command = [
            *PEER_PYTHON,
            "python",
            "-Wignore",
            "-m",
            "benchmarks.peers",
            name,
            str(source),
            str(target),
        ]
        subprocess.run(command, cwd=ROOT, check=True)
        with np.load(target) as answer:
            return float(answer["seconds"]), answer["values"]


def compare(title: str, distance: Any, peers: list[str], queries: list, references: list) -> Iterator[str]:
    distance = clone(distance).set_params(n_jobs=1).fit(references)
    values = distance.pairwise(queries, references)
    ours = best_seconds(lambda: distance.pairwise(queries, references))
    for peer in peers:
        seconds, expected = run_peer(
            peer, queries, references, cost_scale=getattr(distance, "cost_scale_", 1)
        )
        yield (
            f"| {title} | {len(queries)} × {len(references)} | {1e6 * ours / values.size:,.1f} | {peer} | "
            f"{1e6 * seconds / values.size:,.0f} | {seconds / ours:,.1f}× | "
            f"{np.abs(values / expected - 1).max():.0e} |"
        )


def peers() -> Iterator[str]:
    yield "| Work | Pairs | Ours, µs a pair | Peer | Peer, µs a pair | Faster by | Values differ by |"
    yield "|---|---|---|---|---|---|---|"
    for title, distance, names, workload, *sizes in MATRICES:
        yield from compare(title, distance, names, *workload(*sizes))


def owda() -> Iterator[str]:
    X, y, _ = workloads.with_recipe("msr_daily_activity3d")
    ours = best_seconds(lambda: OWDA(n_components=25).fit(X, y))
    seconds, _ = run_peer("lda", X, X[:1], labels=np.unique(y, return_inverse=True)[1])
    yield f"OWDA fit, Daily Activity: {ours:.2f} s; LDA: {seconds:.2f} s; {ours / seconds:.2f}× its time"
