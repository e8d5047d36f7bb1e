"""Pruned search, shortlists, float32, periodic OPW and subsequence DTW, on one thread."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from benchmarks import workloads
from benchmarks.peer_process import run_peer
from benchmarks.timing import best_seconds, timed
from owbench.classifiers import KNN
from owbench.distances import ADTW, DDTW, DTW, ERP, MSM, OPW, TWE, subsequence_dtw
from owbench.sequences import check_sequences

SHORTLIST = 128
PEER_SEARCHES = ["dtaidistance_search", "dtaidistance_loop", "aeon_search", "tslearn_search"]


def search() -> Iterator[str]:
    """All test digits among all training digits. The full matrix is timed on a sample of its rows."""
    data = workloads.dataset("spoken_arabic_digits")
    queries, references = check_sequences(data.X_test), check_sequences(data.X_train)
    labels, truth = np.asarray(data.y_train), np.asarray(data.y_test)
    yield "| Distance | Search | ms a query | Faster by | Accuracy | Nearest found |"
    yield "|---|---|---|---|---|---|"
    for kind, step in ((DTW, 11), (OPW, 44)):
        distance, sample = kind(n_jobs=1).fit(references), queries[::step]
        seconds, matrix = timed(partial(distance.pairwise, sample, references))
        full = seconds / len(sample)
        yield f"| {kind.__name__} | full matrix | {1e3 * full:.3g} | | | |"
        for title, shortlist in (("exact", None), (f"shortlist={SHORTLIST}", SHORTLIST)):
            seconds, (_, found) = timed(partial(distance.nearest, queries, references, 1, shortlist))
            if shortlist is None:
                exact = found
                np.testing.assert_array_equal(exact[::step, 0], matrix.argmin(axis=1))
            yield (
                f"| {kind.__name__} | {title} | {1e3 * seconds / len(queries):.3g} | "
                f"{full * len(queries) / seconds:.1f}× | {np.mean(labels[found[:, 0]] == truth):.2%} | "
                f"{np.mean(found == exact):.1%} |"
            )


def peer_search() -> Iterator[str]:
    """Exact DTW 1-NN. A peer is timed on the first of our queries; those that prune get more of them."""
    yield "| Data | Queries | Ours, ms a query | Peer | Peer, ms a query | Faster by | Same neighbours |"
    yield "|---|---|---|---|---|---|---|"
    for title, (queries, references), counts in (
        ("digits", workloads.digits(200, 6600), (15, 30, 4, 1)),
        ("SelfRegulationSCP1", workloads.archive("SelfRegulationSCP1", 8, 268), (8, 8, 1, 1)),
    ):
        seconds, (_, found) = timed(partial(DTW(n_jobs=1).nearest, queries, references))
        ours = seconds / len(queries)
        for peer, count in zip(PEER_SEARCHES, counts, strict=True):
            seconds, expected = run_peer(peer, queries[:count], references)
            yield (
                f"| {title} | {len(queries)}, peer {count} | {1e3 * ours:.3g} | {peer} | "
                f"{1e3 * seconds / count:,.0f} | {seconds / count / ours:.1f}× | "
                f"{np.array_equal(found[:count, 0], expected)} |"
            )


def growth() -> Iterator[str]:
    """A query's time with a shortlist, as the references grow tenfold. `fit` builds the index."""
    queries, references = workloads.digits(500, 1)[0], workloads.many_digits(100_000)
    for kind in (DTW, OPW):
        times = []
        for count in (10_000, 100_000):
            model = KNN(kind(n_jobs=1), shortlist=SHORTLIST).fit(references[:count], np.arange(count) % 2)
            times.append(1e3 * best_seconds(partial(model.kneighbors, queries)) / len(queries))
        yield (
            f"{kind.__name__}, shortlist={SHORTLIST}: {times[0]:.3f} ms a query among 10,000 and "
            f"{times[1]:.3f} ms among 100,000: {times[1] / times[0]:.2f}× the time"
        )


def float32() -> Iterator[str]:
    queries, references = workloads.digits(100, 1000)
    yield "| Distance | Faster by | Median relative error | Largest |\n|---|---|---|---|"
    for kind in (DTW, DDTW, ADTW, ERP, TWE, MSM):
        matrix = partial(kind(n_jobs=1).pairwise, queries, references)
        (double, exact), (single, rounded) = timed(matrix), timed(partial(matrix, dtype="float32"))
        errors = np.abs(rounded / exact - 1)
        yield f"| {kind.__name__} | {double / single:.2f}× | {np.median(errors):.0e} | {errors.max():.0e} |"


def periodic() -> Iterator[str]:
    data, rng = workloads.dataset("Libras"), np.random.default_rng(0)
    rotated = [np.roll(x, rng.integers(len(x)), axis=0) for x in data.X_test]
    labels, truth = np.asarray(data.y_train), np.asarray(data.y_test)
    yield "| OPW 1-NN on Libras | As recorded | Rotated | µs a pair |\n|---|---|---|---|"
    for is_periodic in (False, True):
        model = KNN(OPW(n_jobs=1, periodic=is_periodic)).fit(data.X_train, labels)
        seconds, matrix = timed(partial(model.distance_.pairwise, rotated, data.X_train))
        scores = " | ".join(f"{model.score(X, truth):.1%}" for X in (data.X_test, rotated))
        yield f"| periodic={is_periodic} | {scores} | {1e6 * seconds / matrix.size:.1f} |"
    shifted = [np.roll(x, shift, axis=0) for x in rotated[:10] for shift in range(len(x))]
    seconds = best_seconds(partial(OPW(n_jobs=1).fit(data.X_train).pairwise, shifted, data.X_train))
    yield f"| every rotation | | | {1e6 * seconds / 10 / len(data.X_train):.0f} |"


def subsequence() -> Iterator[str]:
    query, recording = workloads.digits(1, 1)[0][0], workloads.joined(250_000, 0)
    for k in (1, 100):
        seconds = best_seconds(partial(subsequence_dtw, query, recording, k=k))
        yield f"Subsequence DTW, k={k}, {len(query)} frames in {len(recording):,}: {1e3 * seconds:.0f} ms"
