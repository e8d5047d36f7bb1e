import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import softmax
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import log_loss
from sklearn.pipeline import make_pipeline

from owbench.classifiers import KNN, SVM, Calibrated, Classification, NearestMean, Ranking
from owbench.classifiers.calibration import calibrate, enough_folds
from owbench.distances import DTW
from owbench.reducers import LDA


def blobs(seed, n):
    """One-frame sequences of three overlapping classes, their labels and the true probabilities."""
    y = np.arange(n) % 3
    X = np.random.default_rng(seed).normal(size=(n, 3)) + 1.5 * np.eye(3)[y]
    return X[:, None], y, softmax(1.5 * X, axis=1)


@pytest.mark.parametrize(
    ("model", "slack"),
    [
        (KNN(DTW()), 0.2),
        (KNN(DTW(), n_neighbors=7), 0.12),
        (NearestMean(DTW()), 0.12),
        (SVM(C=1), 0.04),
        (RidgeClassifier(), 0.04),
    ],
    ids=str,
)
def test_probabilities_come_near_the_true_ones_and_predictions_stay(model, slack):
    (train, y, _), (test, truth, ideal) = blobs(2, 600), blobs(1, 900)
    if not hasattr(model, "distance"):
        train, test = train[:, 0], test[:, 0]
    calibrated = Calibrated(model).fit(train, y)
    probabilities, predictions = calibrated.predict_proba(test), model.fit(train, y).predict(test)
    assert log_loss(truth, probabilities) < log_loss(truth, ideal) + slack
    assert probabilities.max(axis=1).mean() == pytest.approx(np.mean(predictions == truth), abs=0.05)
    assert_array_equal(calibrated.predict(test), predictions)
    assert_array_equal(probabilities.argmax(axis=1), predictions)


def test_groups_are_held_out_whole():
    rng, groups = np.random.default_rng(0), np.arange(200) // 5
    X = rng.normal(size=(40, 1, 6))[groups] + rng.normal(0, 0.01, size=(200, 1, 6))
    y, new = groups % 2, rng.normal(size=(100, 1, 6))
    model = Calibrated(KNN(DTW()))
    assert model.fit(X, y, groups).predict_proba(new).max(axis=1).mean() < 0.65
    assert model.fit(X, y).predict_proba(new).max(axis=1).mean() > 0.7


def test_a_supervised_reducer_does_not_see_the_held_out_sequences():
    X, y = np.random.default_rng(0).normal(size=(160, 1, 50)), np.arange(160) % 2
    model = Calibrated(make_pipeline(LDA(1), KNN(DTW()))).fit(X[:60], y[:60])
    assert model.predict_proba(X[60:]).max(axis=1).mean() < 0.65


def test_a_few_right_answers_do_not_give_certainty():
    X, y = np.array([0, 0.1, 0.2, 9, 9.1, 9.2]).reshape(-1, 1, 1), [0, 0, 0, 1, 1, 1]
    assert Calibrated(KNN(DTW())).fit(X, y).predict_proba(X[:1])[0, 0] == pytest.approx(7 / 8, abs=0.03)


def test_classes_of_one_sequence_cannot_be_calibrated():
    with pytest.raises(ValueError, match="at least two training sequences"):
        Calibrated(KNN(DTW())).fit(np.eye(3)[:, None], [0, 1, 2])


def test_stored_weights_keep_their_meaning():
    ranking = Ranking(np.array([[1.0, 3.0, 4.0, 9.0]]), np.arange(4)[None], np.array([[0, 1, 1, 0]]))
    record = Classification(np.arange(3), np.array([0]), None, np.array([[1.0, 0, 0]]), ranking)
    logs = np.log([1 + 1e-6, 1e-6, 1e-6])
    logits = np.array([1, 0, 0]) + 0.1 * logs + 2 * np.array([0.25, 0, 0]) + 3 * np.array([0, -0.5, -0.8])
    assert_allclose(calibrate(record, [1, 0.1, 2, 3]).probabilities, [softmax(logits)])


def test_a_large_training_set_needs_one_fold():
    ((train, held_out),) = enough_folds([(np.arange(4000), np.arange(4000, 5000))] * 5, 0)
    assert (len(train), len(set(held_out))) == (4000, 500)


def test_rounded_copies_give_no_confidence_in_noise():
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(60, 8, 3)), np.arange(60) % 2
    model = Calibrated(KNN(DTW())).fit(np.concatenate([X, X.round(4)]), np.tile(y, 2))
    assert model.predict_proba(rng.normal(size=(100, 8, 3))).max(axis=1).mean() < 0.65


def test_groups_that_are_the_classes_are_set_aside():
    X, y, _ = blobs(0, 90)
    assert_allclose(*(Calibrated(KNN(DTW())).fit(X, y, groups).weights_ for groups in (y, None)))
    # The class lies in a direction of little spread, which only a large C finds.
    vectors = np.column_stack([X[:, 0, 0], 0.01 * (y == 1)])
    assert SVM().fit(vectors, y == 1, groups=y == 1).C_ == SVM().fit(vectors, y == 1).C_ > 1
