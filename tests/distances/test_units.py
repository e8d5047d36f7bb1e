"""Fitted defaults do not depend on the data's units. Numbers and stored models do not change."""

from pathlib import Path

import pytest
from numpy.testing import assert_allclose
from sklearn.base import clone
from sklearn.pipeline import make_pipeline

from owbench import encoders
from owbench.classifiers import KNN, SVM
from owbench.datasets import load
from owbench.distances import ADTW, DDTW, DTW, EDR, ERP, LCSS, MSM, TWE, WDTW, Euclidean, ShapeDTW, SoftDTW
from owbench.model.archive.file import read_archive
from tests.distances.test_warping import sequences

PENALISED = [ADTW(), EDR(), ERP(), LCSS(), MSM(), TWE()]
VARIANTS = [MSM(independent=False), ADTW(frame_cost="cityblock"), ERP(independent=True), TWE(nu="auto*100")]


@pytest.mark.parametrize(
    "distance", [*PENALISED, *VARIANTS, DTW(), DDTW(), WDTW(), ShapeDTW(), SoftDTW(), Euclidean()], ids=repr
)
@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_a_change_of_units_multiplies_all_distances_by_one_number(distance, unit):
    X = [x + 2 for x in sequences(0, [9, 14, 11, 20, 8])]
    plain, scaled = (clone(distance).fit(Z).pairwise(Z) for Z in (X, [unit * x for x in X]))
    assert_allclose(scaled / scaled.max(), plain / plain.max(), atol=1e-9)


@pytest.mark.parametrize("distance", PENALISED, ids=repr)
def test_the_defaults_classify_the_vowels(distance):
    data = load("japanese_vowels")
    assert KNN(distance).fit(data.X_train, data.y_train).score(data.X_test, data.y_test) > 0.85


@pytest.mark.parametrize(
    "distance",
    [
        ADTW(warp_penalty=2),
        EDR(epsilon=2),
        EDR(epsilon=None),
        ERP(g=2),
        LCSS(epsilon=2),
        MSM(c=2),
        TWE(nu=0.1, lmbda=2),
    ],
    ids=repr,
)
def test_fit_leaves_a_given_value_in_the_datas_units(distance):
    X = [5 * x for x in sequences(0, [9, 14, 11])]
    assert clone(distance).fit(X).pairwise(X).tolist() == distance.pairwise(X).tolist()


def test_auto_is_the_spread_and_takes_multiples():
    X = [[[0, 0], [6, 8]]]
    assert MSM().fit(X).c_ == pytest.approx(3.5)
    assert MSM(c="auto/5", independent=False).fit(X).c_ == pytest.approx(5)
    assert ADTW(warp_penalty="auto*2").fit(X).warp_penalty_ == pytest.approx(50)
    assert (TWE().fit(X).lmbda_, TWE().fit(X).nu_) == pytest.approx((5, 0.005))
    assert LCSS().fit(X).epsilon_ == EDR().fit(X).epsilon_ == pytest.approx(2)
    assert ERP().fit(X)([[3, 4], [6, 8]], [[6, 8]]) == 0


@pytest.mark.parametrize(
    "encoder",
    [
        encoders.LogCovariance(),
        encoders.KernelizedCovariance(),
        encoders.KerRP(),
        encoders.KerRP(kernel="polynomial"),
        encoders.MotionCovariance(),
        encoders.RandomConvolutions(n_filters=20),
        encoders.RankPooling(),
    ],
    ids=repr,
)
@pytest.mark.parametrize("unit", [1e-4, 1e4])
def test_a_change_of_units_leaves_an_encoders_scores(encoder, unit):
    X, y = sequences(0, [9, 14, 2, 20, 8, 7], 3), [0, 1] * 3
    plain, scaled = (
        make_pipeline(clone(encoder), SVM(C=1)).fit(Z, y).decision_function(Z)
        for Z in (X, [unit * x for x in X])
    )
    assert_allclose(scaled, plain, atol=1e-5)


def test_estimators_that_were_stored_with_fixed_defaults_give_the_same_values():
    stored = read_archive(Path(__file__).parent / "stored" / "fixed-defaults.skops", ())[1]
    queries = stored["queries"]
    for distance, expected in zip(stored["distances"], stored["matrices"], strict=True):
        assert_allclose(distance.pairwise(queries, stored["references"]), expected, rtol=1e-12)
    assert_allclose(stored["encoder"].transform(queries), stored["vectors"], rtol=1e-12)
    assert_allclose(stored["nearest_mean"].class_distances(queries), stored["class_distances"], rtol=1e-12)
