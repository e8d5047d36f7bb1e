"""Averages under warping distances, soft-DTW and plugins."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.optimize import approx_fprime

from owbench.barycenters import Barycenter
from owbench.barycenters.mean import barycenter
from owbench.classifiers import NearestMean
from owbench.distances import (
    ADTW,
    DDTW,
    DTW,
    EDR,
    ERP,
    LCSS,
    MSM,
    OPW,
    TWE,
    WDTW,
    Alignment,
    Distance,
    Euclidean,
    ShapeDTW,
    SoftDTW,
    TransportDistance,
)
from owbench.distances.matching import matcher_for
from owbench.sequences import check_sequences
from tests.distances.test_warping import sequences


class Unaligned(Distance):
    def between(self, x, y):
        return abs(x.mean() - y.mean())


class Lockstep(Distance):
    def align(self, x, y):
        x, y = np.asarray(x), np.asarray(y)
        plan = np.eye(len(y))[np.arange(len(x)) * len(y) // len(x)]
        return Alignment(float(np.sum((x - plan @ y) ** 2)), lambda: plan)


class Reversed(DTW):
    def align(self, x, y):
        found = super().align(x, y[::-1])
        return Alignment(found.value, lambda: found.plan[:, ::-1])


class Lagging(TransportDistance):
    """The query's frames favour the reference's that are a quarter of a cycle earlier."""

    def __init__(self, mass=1.0):
        self.mass = mass

    def log_prior(self, n, m):
        return 300 * np.cos(2 * np.pi * (self.time_offsets(n, m) - 0.25))


class LaggingByAlign(Distance):
    def align(self, x, y):
        plan = np.roll(np.eye(len(x)), len(x) // 4, axis=0)
        return Alignment(float(np.sum((x - plan @ y) ** 2)), lambda: plan)


@pytest.mark.parametrize("distance", [Lagging(), Lagging(mass=0.95), LaggingByAlign()], ids=repr)
def test_under_an_asymmetric_distance_the_average_is_the_nearest_reference(distance):
    x = np.sin(2 * np.pi * np.arange(8) / 8)
    assert_allclose(Barycenter(distance=distance).fit([x, x]).supports_.ravel(), np.roll(x, -2), atol=0.05)
    model = NearestMean(distance, prototype="barycenter").fit([x, x, -x, -x], [0, 0, 1, 1])
    assert model.predict([x, -x]).tolist() == [0, 1]


@pytest.mark.slow
@pytest.mark.parametrize("weights", [None, np.array([1, 3, 0.5, 2, 1])])
def test_dba_is_tslearns(weights):
    from tslearn.barycenters import dtw_barycenter_averaging

    X = np.array(sequences(0, [20] * 5)).cumsum(axis=1)
    start = np.average(X, axis=0, weights=weights)
    expected = dtw_barycenter_averaging(X, init_barycenter=start, weights=weights, max_iter=100, tol=1e-12)
    assert_allclose(Barycenter(distance=DTW()).fit(X, sample_weight=weights).supports_, expected, atol=1e-10)


@pytest.mark.slow
def test_the_expected_alignment_is_tslearns():
    from tslearn.metrics import soft_dtw_alignment

    x, y = sequences(0, [9, 14])
    assert_allclose(
        SoftDTW(gamma=0.5, cost_scale=1).align(x, y).plan, soft_dtw_alignment(x, y, 0.5)[0], atol=1e-9
    )


@pytest.mark.parametrize(
    "distance",
    [
        DTW(),
        DTW(window=0.1),
        DTW(normalize="steps"),
        ADTW(),
        WDTW(),
        DDTW(),
        ShapeDTW(reach=2),
        EDR(),
        ERP(),
        LCSS(),
        TWE(),
        MSM(independent=False),
    ],
    ids=repr,
)
@pytest.mark.parametrize("features", [1, 3])
def test_paths_in_lanes_equal_those_of_align(distance, features):
    centre, *X = sequences(0, [12, 3, 20, 7, 7, 12, 15, 4, 9, 30, 11, 12], features)
    X, members, stop = check_sequences(X), np.arange(len(X))[::-1].copy(), np.zeros(1, np.uint8)
    values = distance.fit(X).pairwise(X, [centre])[members, 0]
    pull = matcher_for(distance, X).pull(centre, members, members + 1.0, values, stop)
    plans = [(member + 1) * distance.align(centre, x).plan for member, x in enumerate(X)]
    assert_allclose(pull.sums, np.hstack(plans) @ X.frames, atol=1e-12)
    assert_allclose(pull.masses[:, 0], np.hstack(plans).sum(axis=1), atol=1e-12)


def test_independent_features_follow_their_own_paths():
    X = np.array([[[0, 0], [4, 0], [0, 2], [0, 0]], [[0, 0], [0, 4], [6, 0], [0, 0]]])
    assert Barycenter(distance=DTW(independent=True)).fit(X).supports_.max(axis=0).tolist() == [5, 3]


@pytest.mark.parametrize("independent", [False, True])
@pytest.mark.parametrize("unit", [1, 1e-4])
def test_the_soft_average_is_a_minimum_of_the_divergence(independent, unit):
    X, weights = [unit * x for x in sequences(0, [6, 9, 7])], np.array([0.5, 0.2, 0.3])
    mean = Barycenter(distance=SoftDTW(independent=independent)).fit(X, sample_weight=weights)

    def loss(values):
        return weights @ mean.distance_.pairwise(X, [unit * values.reshape(-1, 2)])[:, 0] / unit**2

    assert np.abs(approx_fprime(mean.supports_.ravel() / unit, loss, 1e-5)).max() < 5e-3


@pytest.mark.parametrize(
    "distance", [DTW(), MSM(c=1), OPW(cost_scale=2), SoftDTW(cost_scale=1), Lockstep()], ids=repr
)
def test_a_weight_counts_like_copies(distance):
    X = sequences(0, [8, 12, 10, 30])
    by_weight = Barycenter(distance=distance).fit(X, sample_weight=[1, 3, 1, 0])
    by_copies = Barycenter(distance=distance).fit([*X[:3], X[1], X[1]])
    assert_allclose(by_weight.supports_, by_copies.supports_, atol=1e-6)
    assert_allclose(by_weight.weights_, by_copies.weights_, atol=1e-9)


def test_without_warping_it_is_the_mean():
    X = np.array(sequences(0, [7] * 4))
    assert_allclose(Barycenter(distance=Euclidean()).fit(X).supports_, X.mean(axis=0))


def test_an_overridden_align_drives_the_average():
    X = [np.arange(6.0)] * 2
    assert_allclose(Barycenter(distance=Reversed()).fit(X).supports_.ravel(), X[0][::-1], atol=1)


def test_nearest_mean_uses_the_distances_own_average():
    X = sequences(0, [8, 12, 10, 9, 9, 14])
    model = NearestMean(DTW(), prototype="barycenter").fit(X, [0, 0, 0, 1, 1, 1])
    assert_allclose(model.prototypes_[0], Barycenter(distance=DTW()).fit(X[:3]).supports_)


def test_the_plans_for_scatters_each_have_a_mass_of_1():
    mean = barycenter(sequences(0, [8, 12, 10]), DTW(), 4)
    assert_allclose([plan.sum() for plan in mean.plans], 1)
    assert_allclose(mean.shares.sum(axis=1), 3)


@pytest.mark.parametrize("weights", [[1], [0, 0], [-1, 2], [np.nan, 1]])
def test_bad_weights_are_refused(weights):
    with pytest.raises(ValueError, match="sample_weight"):
        Barycenter().fit([[1, 2], [3]], sample_weight=weights)


def test_a_distance_without_align_is_refused():
    with pytest.raises(ValueError, match="Unaligned does not"):
        Barycenter(distance=Unaligned()).fit([[1, 2]])
