"""Exact pruned search, shortlists, and float32."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist
from sklearn.base import clone

from owbench.distances import (
    ADTW,
    DDTW,
    DTW,
    EDR,
    ERP,
    LCSS,
    MSM,
    OPW,
    TCOT,
    TWE,
    WDTW,
    Distance,
    Euclidean,
    ShapeDTW,
    Sinkhorn,
    SoftDTW,
)
from owbench.distances.embedding import EmbeddingIndex
from owbench.distances.tasks import Block
from owbench.sequences import check_sequences

IN_FLOAT32 = [
    DTW(),
    DTW(normalize="length", window=0.2, frame_cost="cosine"),
    DTW(frame_cost="euclidean", independent=True),
    DDTW(frame_cost="cityblock"),
]
EDITS_IN_FLOAT32 = [ADTW(), ERP(window=0.3), TWE(), MSM()]
OTHERS = [
    *(
        DTW(normalize="steps"),
        WDTW(),
        EDR(epsilon=2),
        LCSS(window=0.2),
        LCSS(independent=True),
        MSM(independent=False),
    ),
    *(SoftDTW(), ShapeDTW(reach=1), Euclidean(), OPW(n_sweeps=None, tol=0.01, frame_cost="cityblock")),
    *(TCOT(frame_cost="cosine"), Sinkhorn(backend="numba")),
]


class Plugin(Distance):
    def between(self, x, y):
        return abs(x.mean() - y.mean())


def clustered(seed, count, features=6):
    """Noisy copies of a few shapes, in unequal lengths."""
    rng, shapes = np.random.default_rng(seed), np.random.default_rng(0).normal(0, 2, (5, 4, features))
    lengths = rng.integers(1, 20, count)
    return [
        shapes[k % 5][np.arange(n) * 4 // n] + rng.normal(0, 0.4, (n, features))
        for k, n in enumerate(lengths)
    ]


def assert_exact(distance, queries, references, k):
    distance = clone(distance).fit(references)
    matrix = distance.pairwise(queries, references)
    values, indices = distance.nearest(queries, references, k)
    assert_array_equal(indices, np.argsort(matrix, axis=1, kind="stable")[:, :k])
    assert_array_equal(values, np.sort(matrix)[:, :k])


def slow(*distances):
    """Mark those whose search compiles a kernel that no quick test needs."""
    return [pytest.param(distance, marks=pytest.mark.slow) for distance in distances]


@pytest.mark.parametrize(
    "distance", [*IN_FLOAT32, OPW(), *slow(*EDITS_IN_FLOAT32, *OTHERS), Plugin()], ids=repr
)
def test_the_neighbours_are_those_of_the_full_matrix(distance, monkeypatch):
    monkeypatch.setattr("owbench.distances.pruning.REFERENCE_BATCH", 48)
    references = [np.round(x) for x in clustered(1, 40)] * 3
    for k in (1, 5):
        assert_exact(distance, [*clustered(2, 3), references[7]], references, k)


@pytest.mark.parametrize(
    "distance", [*IN_FLOAT32, OPW(), OPW(frame_cost="euclidean"), *slow(*EDITS_IN_FLOAT32)], ids=repr
)
@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([1e-20, 1e-10, 1, 1e10, 1e30]), st.sampled_from([0, 30, 1e7]))
def test_a_first_pass_in_float32_loses_no_neighbour(distance, seed, unit, offset):
    # The copies differ by less than float32 can tell apart.
    rng = np.random.default_rng(seed)
    references = [unit * (x + offset + rng.normal(0, 1e-7, x.shape)) for x in clustered(seed, 20) * 4]
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("owbench.distances.float32.MIN_SCREENED_FRAMES", 0)
        assert_exact(
            distance, [unit * (x + offset) for x in clustered(seed, 2) + clustered(0, 2)], references, 2
        )


@pytest.mark.parametrize("distance", [DTW(), ERP(), MSM(), OPW()], ids=repr)
def test_distant_pairs_are_given_up(distance):
    X = check_sequences(clustered(1, 40))
    matrix, side = distance.fit(X).pairwise(X), distance._prepare(X, np.float64)
    limits = np.sort(matrix)[:, 2].copy()
    values = distance._compare(
        side, side, Block(np.arange(40), np.arange(40)[None], np.zeros(1, np.uint8), limits)
    )
    assert np.isinf(values).mean() > 0.7


@pytest.mark.parametrize(
    "distance", [DTW(), DDTW(), SoftDTW(), Euclidean(), OPW(), Sinkhorn(backend="numba"), Plugin()], ids=repr
)
def test_a_shortlist_gives_true_distances_and_finds_copies(distance):
    references = [x for x in clustered(1, 130) if len(x) > 3]
    queries = references[:6]
    matrix = distance.fit(references).pairwise(queries, references)
    values, indices = distance.nearest(queries, references, 20, shortlist=20)
    assert_array_equal(values, np.take_along_axis(matrix, indices, axis=1))
    assert all(row in found and len(set(found)) == 20 for row, found in enumerate(indices))
    assert_array_equal(distance.nearest(queries, references, 2, shortlist=20)[1], indices[:, :2])
    assert_array_equal(
        distance.nearest(queries, references, 2, 10**30), distance.nearest(queries, references, 2)
    )


def test_a_shortlist_calls_a_plugin_only_for_its_candidates():
    calls = []

    class Counting(DTW):
        def between(self, x, y):
            calls.append(1)
            return 7.0

    assert Counting().nearest(clustered(2, 3), clustered(1, 90), shortlist=4)[0].tolist() == [[7]] * 3
    assert len(calls) == 12


@pytest.mark.parametrize(("scanned", "min_recall"), [(8192, 1), (512, 0.9)])
def test_the_index_finds_the_nearest_points(scanned, min_recall, monkeypatch):
    monkeypatch.setattr("owbench.distances.embedding.MIN_SCANNED", scanned)
    rng = np.random.default_rng(0)
    points, queries = (1e100 * rng.normal(50, 1, (count, 3)) for count in (3000, 20))
    expected = np.argsort(cdist(queries, points))[:, :5]
    assert np.mean(EmbeddingIndex(points).nearest(queries, 5) == expected) >= min_recall


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((0,), "k must be"),
        ((4,), "more than the 3 references"),
        ((2, 1), "at least 2"),
        ((1, True), "shortlist"),
    ],
)
def test_a_bad_count_is_refused(arguments, message):
    with pytest.raises(ValueError, match=message):
        DTW().nearest([[1]], [[1], [2], [3]], *arguments)


@pytest.mark.parametrize("distance", [*IN_FLOAT32, *slow(*EDITS_IN_FLOAT32)], ids=repr)
@pytest.mark.parametrize(("features", "offset"), [(2, 0), (13, 0), (13, 10), (60, 100)])
def test_float32_stays_within_its_stated_error(distance, features, offset):
    X = [np.float32(x + offset) for x in clustered(1, 21, features)]
    matrix = distance.pairwise(X[:3], X[3:], dtype="float32")
    assert matrix.dtype == np.float32
    assert_allclose(matrix, distance.pairwise(X[:3], X[3:]), rtol=1e-4)


@pytest.mark.parametrize(
    ("distance", "value", "dtype", "message"),
    [
        (OPW(cost_scale=1), 1, "float32", "no float32 mode"),
        (DTW(normalize="steps"), 1, "float32", "no float32 mode"),
        (DTW(), 1e20, "float32", "Rescale"),
        (DTW(), 1e-30, "float32", "Rescale"),
        (DTW(), 1, "float16", "float64 or float32"),
    ],
)
def test_float32_is_refused_where_it_could_mislead(distance, value, dtype, message):
    with pytest.raises(ValueError, match=message):
        distance.pairwise([[value], [0]], dtype=dtype)
