import numpy as np
import pytest
from numpy.testing import assert_allclose

from owbench.barycenters import Barycenter
from owbench.classifiers import NearestMean, by_distance
from owbench.datasets import load
from owbench.distances import DTW, OPW
from owbench.metrics import evaluate
from tests.classifiers.toys import FirstValueGap, points


@pytest.mark.parametrize("distance", [FirstValueGap(upwards=5), FirstValueGap(floor=0.9)])
def test_the_medoid_has_the_least_summed_distance_from_its_classmates(distance, monkeypatch):
    monkeypatch.setattr(by_distance, "BLOCK_ENTRIES", 20)
    X = points(*np.random.default_rng(0).random(18))
    model = NearestMean(distance).fit(X, np.arange(18) % 2)
    for members, medoid in zip((X[::2], X[1::2]), model.prototypes_, strict=True):
        assert medoid == min(members, key=lambda x: sum(distance(y, x) for y in members if y is not x))


def test_the_first_medoid_and_the_lower_class_win_ties():
    model = NearestMean(FirstValueGap()).fit(points(1, 2, -1, -2), ["b", "b", "a", "a"])
    assert np.ravel(model.prototypes_).tolist() == [-1, 1]
    assert model.predict(points(0)) == ["a"]
    assert_allclose(model.decision_function(points(0.5, -3)), [1, -2])


def test_barycenters_are_compared_with_their_weights():
    data, distance = load("japanese_vowels"), OPW(cost_scale=1.0)
    X, y, x = data.X_train[:60], data.y_train[:60], data.X_test[0]
    means = [Barycenter(4, distance=distance).fit(members) for members in (X[:30], X[30:])]
    expected = [distance.align(x, mean.supports_, y_weights=mean.weights_).value for mean in means]
    assert_allclose(
        NearestMean(distance, prototype="barycenter", n_supports=4).fit(X, y).class_distances([x]), [expected]
    )


@pytest.mark.parametrize("distance", [OPW(), DTW()])
def test_barycenters_classify_the_vowels(distance):
    data = load("japanese_vowels")
    model = NearestMean(distance, prototype="barycenter").fit(data.X_train, data.y_train)
    assert evaluate(model, data.X_test[::3], data.y_test[::3]).metrics["accuracy"] > 0.9


@pytest.mark.slow
@pytest.mark.parametrize(("normalize", "published"), [(None, [82.55, 73.23]), ("length", [80.18, 76.29])])
def test_the_published_figures_on_the_spoken_digits(real_data, normalize, published):
    real_data("spoken_arabic_digits")
    data = load("spoken_arabic_digits")
    metrics = evaluate(
        NearestMean(DTW(normalize=normalize)).fit(data.X_train, data.y_train), data.X_test, data.y_test
    ).metrics
    assert [round(100 * metrics[name], 2) for name in ("accuracy", "map")] == published
