"""k-means beside aeon's KASBA, tslearn's k-means and published results, on one thread.

As in the published results, each series is z-normalised, one cluster for each class is fitted on the
training part, and the test part is scored.
"""

import os
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.peer_process import run_peer
from benchmarks.timing import timed_once
from owbench.clustering import KMeans
from owbench.datasets import load
from owbench.distances import DTW, MSM, Distance

# The adjusted Rand index of eight clusterers, from tsml-eval (BSD-3-Clause), publications/clustering/kasba.
PUBLISHED = Path(__file__).with_name("ucr_clustering_ari.csv")
# Sets on which the peers finish in seconds.
KASBA_SETS = [
    "ArrowHead",
    "Beef",
    "CBF",
    "Car",
    "Coffee",
    "FaceFour",
    "FacesUCR",
    "GunPoint",
    "Lightning7",
    "MedicalImages",
    "PowerCons",
    "Trace",
]
TSLEARN_SETS = ["ArrowHead", "CBF", "Coffee", "FaceFour", "GunPoint", "Lightning7"]


def _normalised(sequences: list) -> list[np.ndarray]:
    return [(x - x.mean()) / (x.std() or 1) for x in sequences]


def _cluster(name: str, distance: Distance, peer: str | None = None) -> list[float]:
    """Our seconds to fit and our adjusted Rand index, and then the peer's."""
    data = load("ucr", problem=name)
    train, test, n_clusters = (
        _normalised(data.X_train),
        _normalised(data.X_test),
        len(np.unique(np.asarray(data.y_train))),
    )
    KMeans(2, distance=distance).fit(train[:6])  # loads the kernels
    seconds, model = timed_once(partial(KMeans(n_clusters, distance=distance, n_jobs=1).fit, train))
    found = [(seconds, model.predict(test))]
    if peer is not None:
        found.append(run_peer(peer, test, train, n_clusters=n_clusters))
    return [figure for time, labels in found for figure in (time, adjusted_rand_score(data.y_test, labels))]


def _beside(peer: str, distance: Distance, names: list[str]) -> Iterator[str]:
    yield f"| Set | Ours, s | ARI | {peer}, s | ARI | Faster by |\n|---|---|---|---|---|---|"
    line, rows = "| {} | {:.3f} | {:.3f} | {:.2f} | {:.3f} | {:.1f}× |", []
    for name in names:
        rows.append(_cluster(name, distance, peer))
        yield line.format(name, *rows[-1], rows[-1][2] / rows[-1][0])
    means = np.mean(rows, axis=0)
    yield line.format("Mean", *means, means[2] / means[0])


def kasba() -> Iterator[str]:
    return _beside("kasba", MSM(), KASBA_SETS)


def kmeans_dtw() -> Iterator[str]:
    return _beside("tslearn_kmeans", DTW(), TSLEARN_SETS)


def kmeans_ari() -> Iterator[str]:
    """All the published sets that are in the folder `ucr` under OWBENCH_DATA."""
    table = pd.read_csv(PUBLISHED, index_col=0)
    table = table[[Path(os.environ["OWBENCH_DATA"], "ucr", name).exists() for name in table.index]].copy()
    yield "| Set | Ours, s | ARI | KASBA's published ARI |\n|---|---|---|---|"
    for name in table.index:
        seconds, table.loc[name, "ours"] = _cluster(name, MSM())
        yield f"| {name} | {seconds:.2f} | {table.loc[name, 'ours']:.3f} | {table.loc[name, 'KASBA']:.3f} |"
    means = table.mean().sort_values(ascending=False)
    yield f"Mean ARI on {len(table)} sets: " + ", ".join(f"{name} {mean:.3f}" for name, mean in means.items())
