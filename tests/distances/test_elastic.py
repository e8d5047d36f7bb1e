"""The elastic distances, against plain recurrences and against aeon."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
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
    Euclidean,
    ShapeDTW,
    Sinkhorn,
    SoftDTW,
)
from tests.distances import oracles
from tests.distances.test_warping import sequences

CASES = [
    (DTW, oracles.plain_dtw, {"frame_cost": "cityblock"}),
    (ADTW, oracles.adtw, {"warp_penalty": 0.7, "frame_cost": "euclidean"}),
    (WDTW, oracles.wdtw, {"g": 0.3}),
    (DDTW, oracles.ddtw, {}),
    (ShapeDTW, oracles.shape_dtw, {"reach": 2}),
    (ERP, oracles.erp, {"g": -0.5}),
    (EDR, oracles.edr, {}),
    (EDR, oracles.edr, {"epsilon": 3}),
    (LCSS, oracles.lcss, {"epsilon": 3}),
    (TWE, oracles.twe, {"nu": 0.2, "lmbda": 0.3}),
    (MSM, oracles.msm, {"c": 0.3}),
    (MSM, oracles.msm, {"independent": False}),
]
cases = pytest.mark.parametrize(
    ("kind", "oracle", "parameters"), CASES, ids=[f"{k.__name__}{p}" for k, _, p in CASES]
)
lengths, seeds = st.lists(st.integers(1, 14), min_size=3, max_size=12), st.integers(0, 2**16)
FRAME_COSTS = ["sqeuclidean", "euclidean", "cityblock", "cosine"]


@cases
@settings(max_examples=10)
@given(
    lengths=lengths, seed=seeds, features=st.sampled_from([1, 2, 6]), window=st.sampled_from([None, 0, 0.3])
)
def test_a_matrix_equals_the_plain_recurrence(kind, oracle, parameters, lengths, seed, features, window):
    X, distance = sequences(seed, lengths, features), kind(window=window, **parameters)
    matrix = distance.pairwise(X[:2], X[1:])
    expected = [[oracle(x, y, window, **parameters) for y in X[1:]] for x in X[:2]]
    np.testing.assert_allclose(matrix, expected, rtol=1e-10, atol=1e-14)
    assert matrix[0].tolist() == [distance(X[0], y) for y in X[1:]]


@pytest.mark.parametrize("features", [1, 3, 13])
def test_euclidean_resamples_the_shorter_sequence(features):
    X = sequences(0, [1, 2, 7, 7, 16, 33, 5, 1], features)
    expected = [[oracles.euclidean(x, y) for y in X] for x in X[:6]]
    np.testing.assert_allclose(Euclidean().pairwise(X[:6], X), expected, rtol=1e-12)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("kind", "name", "parameters"),
    [
        (MSM, "msm", {}),
        (MSM, "msm", {"independent": False, "window": 0.2}),
        (TWE, "twe", {}),
        (LCSS, "lcss", {}),
        (WDTW, "wdtw", {"window": 0.2}),
        (ADTW, "adtw", {}),
        (DDTW, "ddtw", {}),
        (ShapeDTW, "shape_dtw", {"window": 0.2}),
        (Euclidean, "euclidean", {}),
    ],
)
def test_values_and_defaults_are_aeons(kind, name, parameters):
    theirs = getattr(pytest.importorskip("aeon.distances"), f"{name}_distance")
    X = sequences(0, [30] * 4 if "window" in parameters or kind is Euclidean else [30, 17, 22, 9], 3)
    expected = [[theirs(x.T.copy(), y.T.copy(), **parameters) for y in X] for x in X]
    np.testing.assert_allclose(kind(**parameters).pairwise(X), expected, rtol=1e-10)


def test_erp_and_edr_charge_for_leading_gaps_as_their_papers_do():
    assert ERP()([1, 5, 6], [5, 6]) == 1
    assert EDR(epsilon=0.5)([9, 9, 1, 2], [1, 2]) == 0.5


@pytest.mark.parametrize("epsilon", [0.1, 0.3, 1, 2**0.5, 7.7, 1e-100])
def test_a_distance_of_exactly_epsilon_matches_in_lcss_but_not_in_edr(epsilon):
    values = [[np.nextafter(epsilon, 0)], [epsilon], [np.nextafter(epsilon, 9)]]
    assert LCSS(epsilon=epsilon).pairwise([[0]], values).tolist() == [[0, 0, 1]]
    assert EDR(epsilon=epsilon).pairwise([[0]], values).tolist() == [[0, 1, 1]]


def test_equal_frames_always_match():
    assert EDR()([2, 2], [2, 2]) == LCSS(epsilon=0)([1, 2], [1, 2]) == 0


@cases
@pytest.mark.parametrize(("n", "m", "window"), [(9, 14, None), (14, 9, 0.2), (1, 4, None), (5, 2, 0)])
def test_a_plan_is_a_monotone_path(kind, oracle, parameters, n, m, window):
    x, y = sequences(n, [n, m], 1)
    distance = kind(window=window, **parameters)
    alignment = distance.align(x, y)
    cells = np.argwhere(alignment.plan == 1)
    assert (alignment.value, alignment.plan.sum()) == (distance(x, y), len(cells))
    if kind is LCSS:
        assert (np.diff(cells, axis=0) > 0).all()
        assert len(cells) == round((1 - alignment.value) * min(n, m))
    else:
        assert cells[[0, -1]].tolist() == [[0, 0], [n - 1, m - 1]]
        assert np.isin(np.diff(cells, axis=0), [0, 1]).all()


@pytest.mark.parametrize("kind", [ADTW, ShapeDTW, TWE, LCSS])
def test_the_path_is_the_one_that_has_the_value(kind):
    x, y = sequences(3, [15, 11])
    alignment = kind().align(x, y)
    i, j = np.nonzero(alignment.plan)
    is_diagonal = (np.diff(i, prepend=-1) == 1) & (np.diff(j, prepend=-1) == 1)
    u, v = np.vstack([[0, 0], x]), np.vstack([[0, 0], y])
    D, norm = cdist(u, v), np.linalg.norm
    deletions = np.where(np.diff(i, prepend=-1), norm(u[i + 1] - u[i], axis=1), norm(v[j + 1] - v[j], axis=1))
    expected = {
        ADTW: np.sum(D[i + 1, j + 1] ** 2 + ~is_diagonal),
        ShapeDTW: np.sum(D[i + 1, j + 1] ** 2),
        TWE: np.where(is_diagonal, D[i + 1, j + 1] + D[i, j] + 0.002 * abs(i - j), deletions + 1.001).sum(),
        LCSS: 1 - np.sum(D[i + 1, j + 1] <= 1) / 11,
    }
    assert alignment.value == pytest.approx(expected[kind])


@pytest.mark.slow
@pytest.mark.parametrize(
    "distance",
    [DTW(normalize="steps", window=0.3), SoftDTW(cost_scale=1), DDTW(), ShapeDTW(reach=1), EDR(), TWE()],
    ids=repr,
)
def test_independent_adds_up_the_features_own_distances(distance):
    X = sequences(0, [8, 13, 10], 3)
    expected = sum(distance.pairwise([x[:, feature] for x in X]) for feature in range(3))
    np.testing.assert_allclose(clone(distance).set_params(independent=True).pairwise(X), expected, atol=1e-12)


def test_an_independent_plan_is_the_mean_of_the_paths():
    x, y = sequences(0, [8, 13])
    paths = [DTW().align(x[:, feature], y[:, feature]).plan for feature in range(2)]
    np.testing.assert_array_equal(DTW(independent=True).align(x, y).plan, np.mean(paths, axis=0))


@pytest.mark.parametrize("frame_cost", FRAME_COSTS)
@pytest.mark.parametrize("features", [2, 9])
def test_frame_costs_are_scipys(frame_cost, features):
    x, y = sequences(0, [19, 12], features)
    costs = cdist(x, y, frame_cost)
    assert DTW(frame_cost=frame_cost)(x, y) == pytest.approx(oracles.plain_dtw(x, y, None, frame_cost))
    assert SoftDTW(gamma=1e-9, cost_scale=1, frame_cost=frame_cost)(x, y) == pytest.approx(
        DTW(frame_cost=frame_cost)(x, y)
    )
    tilted = costs * (1 + np.abs(oracles.offsets(19, 12)))
    for backend in ("numba", "pot"):
        for kind, paid, log in [
            (OPW, costs, oracles.opw_log_kernel(costs)),
            (Sinkhorn, costs, -10 * costs),
            (TCOT, tilted, -10 * tilted),
        ]:
            value = kind(cost_scale=1, backend=backend, frame_cost=frame_cost)(x, y)
            assert value == pytest.approx(float(np.sum(oracles.swept_plan(log) * paid)), rel=1e-8)


@pytest.mark.parametrize("frame_cost", FRAME_COSTS)
def test_the_auto_scale_follows_the_frame_cost(frame_cost):
    X = sequences(0, [20, 30], 3)
    expected = cdist(np.vstack(X), np.vstack(X), frame_cost).mean() / 4
    assert OPW(frame_cost=frame_cost).fit(X).cost_scale_ == pytest.approx(expected)


def test_the_cosine_cost_takes_zeros_and_extreme_sizes():
    frames = [[[0, 0]], [[1e-200, 0]], [[1e150, 0]], [[-3, 0]]]
    expected = [[0, 1, 1, 1], [1, 0, 0, 2], [1, 0, 0, 2], [1, 2, 2, 0]]
    np.testing.assert_allclose(DTW(frame_cost="cosine").pairwise(frames), expected, atol=1e-15)


@pytest.mark.parametrize(
    ("distance", "message"),
    [
        (DTW(frame_cost="manhattan"), "frame_cost must be one of"),
        (OPW(frame_cost=None), "frame_cost must be one of"),
        (DTW(independent="yes"), "independent must be"),
        (MSM(c=-1), "c must be"),
        (TWE(lmbda=-1), "lmbda must be"),
        (EDR(epsilon=-1), "epsilon"),
        (LCSS(window=3), "window"),
        (ShapeDTW(descriptor="paa"), "descriptor must be"),
        (ShapeDTW(reach=10**9), "smaller reach"),
        (WDTW(g=1000), "underflow"),
    ],
    ids=repr,
)
def test_a_bad_parameter_is_refused(distance, message):
    with pytest.raises(ValueError, match=message):
        distance([1, 2], [3])


@cases
@pytest.mark.parametrize("lengths", [[100] * 4, [131, 100, 117, 104]])
def test_skipping_cells_of_long_series_changes_no_value_or_path(
    kind, oracle, parameters, lengths, monkeypatch
):
    X = [x.cumsum(axis=0) for x in sequences(0, lengths, 1)]
    X.append(np.roll(X[0], 5) + 0.01)
    distance = kind(**parameters)
    pruned = distance.pairwise(X), distance.align(X[0], X[-1]).plan
    monkeypatch.setattr("owbench.distances.warping.MIN_BOUNDED_FRAMES", 1000)
    np.testing.assert_array_equal(pruned[0], distance.pairwise(X))
    np.testing.assert_array_equal(pruned[1], distance.align(X[0], X[-1]).plan)
