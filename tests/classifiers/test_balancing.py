import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.tree import DecisionTreeClassifier

from owbench.classifiers import KNN, SVM, Balanced, Calibrated, Commonest, KernelBlend
from owbench.metrics import evaluate
from owbench.model_selection.folds import is_uneven


def rare_events(seed, n):
    """One sequence in twenty is an event. The best possible balanced accuracy is 0.82."""
    y = np.where(np.arange(n) % 20 == 0, "event", "rest")
    return np.random.default_rng(seed).normal(size=(n, 2, 1)) + 1.3 * (y == "event")[:, None, None], y


@pytest.mark.parametrize(
    "plain",
    [
        KNN("dtw"),
        KNN("dtw", n_neighbors=5),
        SVM(C=1),
        SVM(kernel="rbf", C=1, gamma=1),
        KernelBlend("dtw", views=["distance"], n_landmarks=50),
        LogisticRegression(),
        DecisionTreeClassifier(random_state=0),
    ],
    ids=str,
)
def test_weights_lift_the_balanced_accuracy_and_calibration_keeps_them(plain):
    (X, y), (test, truth) = rare_events(0, 600), rare_events(1, 2000)
    if not hasattr(plain, "distance"):
        X, test = X[..., 0], test[..., 0]
    is_ours = type(plain).__module__.startswith("owbench")
    weighted = clone(plain).set_params(class_weight="balanced") if is_ours else Balanced(plain)
    calibrated = Calibrated(weighted).fit(X, y)
    predictions, probabilities = calibrated.predict(test), calibrated.predict_proba(test)
    before = balanced_accuracy_score(truth, plain.fit(X, y).predict(test))
    assert balanced_accuracy_score(truth, predictions) > max(before + 0.07, 0.72)
    for found in (probabilities, calibrated.estimator_.predict_proba(test)):
        assert_array_equal(calibrated.classes_[found.argmax(axis=1)], predictions)
    assert probabilities[predictions == "event", 0].mean() > 0.6


def test_calibrated_probabilities_are_divided_by_the_shares():
    X, y = rare_events(0, 200)
    model = Balanced(Calibrated(KNN("dtw"))).fit(X, y)
    expected = model.estimator_.predict_proba(X) / [0.05, 0.95]
    assert_allclose(model.predict_proba(X), expected / expected.sum(axis=1, keepdims=True))


def test_even_classes_need_no_weights_and_a_refit_forgets_them():
    X, y = rare_events(0, 100)
    model = KNN("dtw", class_weight="balanced")
    assert model.fit(X, np.arange(100) % 2).balance_ is None
    assert model.fit(X, y).balance_ is not None
    assert model.set_params(class_weight=None).fit(X, y).score(X, y) == 1
    with pytest.raises(ValueError, match="class_weight must be 'balanced' or a dictionary or None"):
        KNN(class_weight="even").fit(X, y)


def test_the_commonest_class_scores_its_share_and_has_no_map():
    X, y = rare_events(0, 100)
    metrics = evaluate(Commonest().fit(X, y), X, y).metrics
    assert (metrics["accuracy"], metrics["balanced_accuracy"], "map" in metrics) == (0.95, 0.5, False)
    assert is_uneven(y)
    assert not is_uneven([0, 0, 0, 1])


def test_a_dictionary_of_inverse_shares_is_the_same_as_balanced():
    X, y = rare_events(0, 200)
    models = [KNN("dtw", class_weight=weights).fit(X, y) for weights in ("balanced", {"event": 19})]
    assert_allclose(*(model.predict_proba(X + 0.1) for model in models))
    with pytest.raises(ValueError, match="names 'fall'; the classes are 'event', 'rest'"):
        KNN("dtw", class_weight={"fall": 19}).fit(X, y)
