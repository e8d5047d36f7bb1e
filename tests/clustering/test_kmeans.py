import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn import cluster
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from owbench.clustering import KMeans, KMeansClassifier
from owbench.datasets import load
from owbench.distances import DDTW, DTW, EDR, ERP, LCSS, MSM, OPW, TWE, Euclidean, SoftDTW
from owbench.experiment import run
from tests.barycenters.test_aligned import Lagging, Lockstep, Unaligned
from tests.distances.test_warping import sequences

DISTANCES = [MSM(), DTW(), DTW(normalize="length", window=0.2), TWE(), ERP(), SoftDTW(), OPW(), Euclidean()]


def waves(features=2, per_class=8):
    """Three classes of noisy waves, of unequal lengths."""
    rng, y = np.random.default_rng(0), np.arange(3 * per_class) % 3
    times = [np.linspace(0, 1, rng.integers(24, 33))[:, None] for _ in y]
    X = [np.sin(np.pi * t + 2 * label + np.arange(features)) for label, t in zip(y, times, strict=True)]
    return [x + 0.05 * rng.normal(size=x.shape) for x in X], y


@pytest.mark.parametrize("distance", [*DISTANCES, OPW(mass=0.9), Lockstep()], ids=repr)
@pytest.mark.parametrize("features", [1, 3])
def test_it_finds_classes_of_unequal_lengths(distance, features):
    X, y = waves(features)
    assert adjusted_rand_score(y, KMeans(3, distance=distance).fit_predict(X)) == 1


@pytest.mark.parametrize("distance", [*DISTANCES, DDTW(), EDR(), LCSS(), Lagging()], ids=repr)
@pytest.mark.filterwarnings("ignore:Only")
@settings(max_examples=5)
@given(st.lists(st.integers(1, 20), min_size=6, max_size=25), st.integers(0, 999), st.integers(1, 5))
def test_pruned_assignment_equals_the_full_matrix(distance, lengths, seed, max_iter):
    X = [np.round(x) for x in sequences(seed, lengths, 1 + seed % 2)]
    model = KMeans(4, distance=distance, random_state=seed, max_iter=max_iter).fit(X)
    matrix = model.distance_.pairwise(X, model.cluster_centers_)
    for labels in (model.labels_, model.predict(X)):
        assert_allclose(matrix[range(len(X)), labels], matrix.min(axis=1), rtol=1e-12, atol=1e-12)
    assert_array_equal(model.labels_, model.predict(X))
    assert model.inertia_ == pytest.approx(matrix.min(axis=1).sum()) == -model.score(X)


def test_on_single_frames_it_ends_where_scikit_learn_would_stay():
    rng = np.random.default_rng(0)
    points, weights = rng.normal(size=(60, 3)), rng.integers(0, 4, 60)
    ours = KMeans(5, distance=DTW()).fit(points[:, None], sample_weight=weights)
    centres = np.vstack(ours.cluster_centers_)
    theirs = cluster.KMeans(5, init=centres, n_init=1).fit(points, sample_weight=weights)
    assert_allclose(centres, theirs.cluster_centers_)
    assert_array_equal(ours.labels_, theirs.labels_)
    assert ours.inertia_ == pytest.approx(theirs.inertia_)


def test_more_rounds_and_more_runs_lower_the_inertia():
    X = sequences(0, [12] * 40)
    by_rounds = [KMeans(4, distance=DTW(), max_iter=rounds).fit(X).inertia_ for rounds in (1, 2, 9)]
    assert by_rounds[0] > by_rounds[1] > by_rounds[2] > KMeans(4, distance=DTW(), n_init=10).fit(X).inertia_


def test_threads_and_units_change_nothing(monkeypatch):
    monkeypatch.setattr("owbench.distances.matching.QUICK_CELLS", 0)
    X = [x.cumsum(axis=0) for x in sequences(0, range(100, 130), 1)]
    one, three = (KMeans(4, n_jobs=n_jobs).fit(X) for n_jobs in (1, 3))
    assert_array_equal(np.vstack(one.cluster_centers_), np.vstack(three.cluster_centers_))
    assert_array_equal(one.labels_, KMeans(4).fit_predict([x / 2**14 for x in X]))


def test_n_jobs_reaches_a_prior_whose_constructor_lacks_it():
    assert KMeans(1, distance=Lagging(), n_jobs=1).fit([[0, 1], [1, 2]]).distance_.n_jobs == 1


def test_long_work_reports_its_progress(monkeypatch, capsys):
    monkeypatch.setattr("owbench.progress.LINE_SECONDS", 0)
    KMeans(3).fit(waves()[0])
    lines = capsys.readouterr().err
    assert "k-means++: 3 of 3 centres" in lines
    assert "k-means: 1 of 50 rounds" in lines


def test_too_few_different_sequences_give_a_warning():
    with pytest.warns(ConvergenceWarning, match="Only 2 of the 3"):
        KMeans(3).fit([[1, 2], [1, 2], [5, 0], [5, 0]])


@pytest.mark.parametrize(
    ("model", "message"),
    [(KMeans(3), "more than the 2"), (KMeans(0), "n_clusters"), (KMeans(1, distance=Unaligned()), "aligns")],
)
def test_bad_settings_are_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit([[1, 2], [3]])


@pytest.mark.parametrize("n_clusters", [None, 2, 5])
def test_the_labels_only_name_the_clusters(n_clusters):
    X, y = waves()
    named, shuffled = (KMeansClassifier(n_clusters=n_clusters).fit(X, z) for z in (y, np.sort(y)))
    assert_array_equal(named.predict_clusters(X), shuffled.predict_clusters(X))
    assert named.score(X, y) == pytest.approx(2 / 3 if n_clusters == 2 else 1)


@pytest.mark.slow
def test_a_run_scores_the_clusters_of_the_test_sequences(tmp_path):
    keys = {"classifier": "kmeans", "classifier.n_clusters": 12, "distance": "dtw", "metric": "ari"}
    result = run(keys | {"features": "none", "pictures": False, "output_dir": str(tmp_path)})
    data = load("japanese_vowels")
    clusters = KMeans(12, distance=DTW()).fit(data.X_train).predict(data.X_test)
    assert result.metrics["ari"] == pytest.approx(adjusted_rand_score(data.y_test, clusters))
