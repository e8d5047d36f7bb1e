import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline

from owbench.classifiers import KNN, classify
from owbench.classifiers.ranking import stable_order
from owbench.datasets import load
from owbench.distances import DTW, OPW, Euclidean
from owbench.metrics import evaluate
from owbench.reducers import PCA
from tests.classifiers.toys import FirstValueGap, points


@given(st.integers(0, 999), st.sampled_from([1, 3, 1000, 10**9]), st.sampled_from([1, 5, 700]))
def test_the_order_is_the_stable_one(seed, n_values, n_columns):
    distances = np.random.default_rng(seed).integers(n_values, size=(4, n_columns)).astype(float)
    assert_array_equal(stable_order(distances), np.argsort(distances, axis=1, kind="stable"))


@pytest.mark.parametrize("k", [1, 4])
def test_equals_scikit_learn_across_blocks(k, monkeypatch):
    monkeypatch.setattr("owbench.distances.search.BLOCK_ENTRIES", 100)
    rng = np.random.default_rng(0)
    train, test, y = rng.normal(size=(30, 1, 3)), rng.normal(size=(11, 1, 3)), rng.choice(["a", "b", "c"], 30)
    ours = KNN(DTW(), n_neighbors=k).fit(train, y)
    theirs = KNeighborsClassifier(k).fit(train[:, 0], y)
    assert_array_equal(ours.predict(test), theirs.predict(test[:, 0]))
    assert_allclose(ours.predict_proba(test), theirs.predict_proba(test[:, 0]))
    (distances, indices), (roots, expected) = ours.kneighbors(test, 6), theirs.kneighbors(test[:, 0], 6)
    assert_array_equal(indices, expected)
    assert_allclose(distances, roots**2)


def test_weighted_votes_equal_scikit_learns_even_at_distance_zero():
    rng = np.random.default_rng(0)
    train, y = rng.normal(size=(30, 1, 3)), rng.integers(3, size=30)
    train[1] = train[0]
    test = np.concatenate([rng.normal(size=(9, 1, 3)), train[:3]])
    theirs = KNeighborsClassifier(5, weights="distance", algorithm="kd_tree").fit(train[:, 0], y)
    ours = KNN(Euclidean(), n_neighbors=5, weights="distance").fit(train, y)
    assert_allclose(ours.predict_proba(test), theirs.predict_proba(test[:, 0]))
    assert_allclose(
        classify(ours, test, ["ranking", "probabilities"]).probabilities, ours.predict_proba(test)
    )


def test_weighted_votes_refuse_negative_distances():
    class Negative(FirstValueGap):
        def between(self, x, y):
            return -super().between(x, y)

    with pytest.raises(ValueError, match="at least 0; got -3"):
        KNN(Negative(), n_neighbors=2, weights="distance").fit(points(1, 3), [0, 1]).predict(points(0))


def test_a_shortlist_decides_the_labels_with_or_without_the_whole_ranking():
    rng = np.random.default_rng(0)
    X, test, y = rng.normal(size=(90, 20, 2)), rng.normal(size=(20, 20, 2)), np.arange(90) % 5
    exact, quick = (KNN(DTW(), shortlist=size).fit(X, y) for size in (None, 3))
    assert (quick.predict(test) != exact.predict(test)).any()
    for parts in ([], ["neighbors"], ["ranking"]):
        assert_array_equal(classify(quick, test, parts).labels, quick.predict(test))
    assert_array_equal(*(classify(model, test, ["ranking"]).ranking.precisions for model in (exact, quick)))
    assert_array_equal(pickle.loads(pickle.dumps(quick)).kneighbors(test), quick.kneighbors(test))


def test_the_index_follows_a_refit_and_a_changed_distance():
    rng = np.random.default_rng(0)
    model = KNN(DTW())
    for X in rng.normal(size=(2, 90, 6, 2)):
        model.fit(X, np.arange(90) % 2)
        for frame_cost in ("sqeuclidean", "cosine"):
            expected = model.distance_.set_params(frame_cost=frame_cost).pairwise(X[:3] + 1, X).min(axis=1)
            assert_array_equal(model.kneighbors(X[:3] + 1)[0][:, 0], expected)


def test_a_distances_own_search_is_used():
    class Last(FirstValueGap):
        def nearest(self, queries, references, k):
            return np.zeros((len(queries), k)), np.full((len(queries), k), len(references) - 1)

    assert KNN(Last()).fit(points(0, 9), ["near", "last"]).predict(points(0)) == ["last"]


def test_the_earlier_neighbour_and_the_lower_class_win_ties():
    train, y = points(1, -1), ["b", "a"]
    assert KNN(FirstValueGap(), n_neighbors=1).fit(train, y).predict(points(0)) == ["b"]
    assert KNN(FirstValueGap(), n_neighbors=2).fit(train, y).predict(points(0.9)) == ["a"]


def test_the_new_sequence_is_the_query():
    assert KNN(FirstValueGap(upwards=10)).fit(points(-2, 1), ["below", "above"]).predict(points(0)) == [
        "below"
    ]


def test_a_nan_distance_is_never_ranked():
    class Gap(FirstValueGap):
        def pairwise(self, queries, references=None):
            return np.array([[0.0, np.nan]])

    with pytest.raises(ValueError, match="Gap gave NaN for query 0 and reference 1"):
        KNN(Gap()).fit(points(0, 1), [0, 1]).predict(points(0))


def test_a_python_distance_serves_thousands_of_sequences():
    model = KNN(FirstValueGap()).fit(points(*range(3000)), np.arange(3000) // 1000)
    assert model.score(points(10, 1500, 2999), [0, 1, 2]) == 1


def test_the_distance_is_cloned_and_fitted():
    distance = OPW()
    model = KNN(distance).fit(points(0, 4), [0, 1])
    assert vars(distance) == vars(OPW())
    assert model.distance_(*points(0, 4)) == pytest.approx(16)


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (KNN(DTW(), n_neighbors=3), "more than the 2 training"),
        (KNN(DTW(), n_neighbors=0), "n_neighbors"),
        (KNN(DTW(), weights="inverse"), "weights must be"),
        (KNN(DTW(), shortlist=0.5), "shortlist"),
        (KNN(DTW(), n_neighbors=2, shortlist=1), "too short for 2 neighbours"),
        (KNN(3), "such as DTW"),
    ],
)
def test_bad_parameters(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(points(0, 1), [0, 1])


def test_score_warns_of_an_unseen_label():
    with pytest.warns(UserWarning, match=r"unseen in training \(2.5\)"):
        assert KNN(DTW()).fit(points(0, 1), [0.5, 1.5]).score(points(0, 1), [0.5, 2.5]) == 0.5


def test_grid_search_over_a_pipeline():
    data = load("japanese_vowels")
    grid = {"pca__n_components": [1, 8], "knn__distance__window": [None, 0.2]}
    search = GridSearchCV(make_pipeline(PCA(), KNN(DTW())), grid, cv=2).fit(data.X_train, data.y_train)
    assert search.best_params_["pca__n_components"] == 8


@pytest.mark.parametrize("shortlist", [None, 1])
def test_a_distances_own_search_decides_in_every_score(shortlist):
    class AlwaysFirst(DTW):
        def nearest(self, queries, references, k=1, shortlist=None):
            return np.zeros((len(queries), k)), np.tile(np.arange(k), (len(queries), 1))

    X, y = [[0, 0], [9, 9]], ["low", "high"]
    model = KNN(AlwaysFirst(), shortlist=shortlist).fit(X, y)
    assert model.score(X, y) == evaluate(model, X, y).metrics["accuracy"] == 0.5


@pytest.mark.parametrize("distance", ["dtw", lambda x, y: np.sum((x - y) ** 2)])
def test_a_name_or_a_function_is_a_distance_and_training_sequences_find_each_other(distance):
    X, y = np.random.default_rng(0).normal(size=(20, 3)), np.arange(20) % 2
    distances, indices = KNN(distance, n_neighbors=3).fit(X[:, None], y).kneighbors()
    expected = KNeighborsClassifier(3).fit(X, y).kneighbors()
    np.testing.assert_array_equal(indices, expected[1])
    np.testing.assert_allclose(distances, expected[0] ** 2)


def test_a_named_distance_takes_nested_parameters():
    assert KNN("dtw").set_params(distance__window=0.2).distance.get_params() == DTW(window=0.2).get_params()
