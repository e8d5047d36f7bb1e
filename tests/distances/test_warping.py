import importlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owbench.distances import DTW, SoftDTW
from tests.distances import oracles

lengths, seeds = st.lists(st.integers(1, 30), min_size=1, max_size=11), st.integers(0, 2**16)


@pytest.fixture(scope="module")
def metrics():
    """tslearn's distances, which take seconds to import and compile."""
    return importlib.import_module("tslearn.metrics")


def sequences(seed, lengths, features=2):
    rng = np.random.default_rng(seed)
    return [rng.normal(size=(length, features)) for length in lengths]


@pytest.mark.slow
@given(lengths, lengths, seeds, st.sampled_from([1, 5, 40]))
def test_dtw_is_tslearns_squared(metrics, query_lengths, reference_lengths, seed, features):
    X, Y = sequences(seed, query_lengths[:3], features), sequences(seed + 1, reference_lengths, features)
    expected = np.array([[metrics.dtw(x, y) ** 2 for y in Y] for x in X])
    np.testing.assert_allclose(DTW().pairwise(X, Y), expected, rtol=1e-10)
    np.testing.assert_allclose(
        DTW(normalize="length").pairwise(X, Y), expected / reference_lengths, rtol=1e-10
    )


@pytest.mark.slow
@pytest.mark.parametrize("radius", [0, 1, 7, 29])
def test_the_window_on_equal_lengths_is_tslearns(metrics, radius):
    x, y = sequences(0, [100, 100])
    expected = metrics.dtw(x, y, global_constraint="sakoe_chiba", sakoe_chiba_radius=radius) ** 2
    assert DTW(window=radius / 100)(x, y) == pytest.approx(expected)


@given(st.integers(1, 40), lengths, seeds, st.sampled_from([None, 0, 0.1, 0.3, 0.99]))
def test_windows_steps_and_paths_with_ties(n, reference_lengths, seed, window):
    x, *Y = (np.round(z) for z in sequences(seed, [n, *reference_lengths], features=1))
    totals, means = (
        DTW(normalize=normalize, window=window).pairwise([x], Y)[0] for normalize in (None, "steps")
    )
    for y, total, mean in zip(Y, totals, means, strict=True):
        expected, cells = oracles.dtw(x, y, oracles.in_window(n, len(y), window))
        assert (total, mean) == (expected, expected / cells)
        plan = DTW(window=window).align(x, y).plan
        assert (plan.sum(), (plan * oracles.squared_distances(x, y)).sum()) == (cells, expected)


@pytest.mark.parametrize("offset", [0, 10, 1e8])
def test_wide_frames_lose_nothing_to_an_offset_or_to_their_batch(offset):
    X = [x + offset for x in sequences(1, [5, 9, 12, 20], features=64)]
    X.append(X[2] + 1e-5)
    matrix = DTW().pairwise(X)
    np.testing.assert_allclose(matrix, [[oracles.dtw(x, y)[0] for y in X] for x in X], rtol=1e-10)
    assert matrix.tolist() == [[DTW()(x, y) for y in X] for x in X]


@pytest.mark.slow
@given(lengths, seeds, st.sampled_from([1e-3, 1.0, 50.0]))
def test_the_soft_divergence_is_tslearns(metrics, lengths, seed, gamma):
    X = sequences(seed, lengths)
    expected = metrics.cdist_soft_dtw_normalized(X[:2], X, gamma=gamma)
    np.testing.assert_allclose(SoftDTW(gamma=gamma / 2, cost_scale=2).pairwise(X[:2], X), expected, atol=1e-9)


@pytest.mark.parametrize("distance", [DTW(window=5), DTW(normalize="path"), SoftDTW(gamma=0)], ids=repr)
def test_a_bad_parameter_is_refused(distance):
    with pytest.raises(ValueError, match="must be"):
        distance([1, 2], [3])
