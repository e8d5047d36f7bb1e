from contextlib import contextmanager

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import expit
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.metrics import average_precision_score

from owbench.classifiers import KNN, SVM, KernelBlend, NearestMean, Ranking, ScoringClassifier, classify
from owbench.classifiers.classification import PARTS
from owbench.distances import DTW, Distance
from owbench.metrics import evaluate, log_loss

Y = np.arange(30) % 3
X = np.random.default_rng(0).normal(size=(30, 4, 2)) + 4 * Y[:, None, None]


def on_distance(distance):
    return [KNN(distance, n_neighbors=3), NearestMean(distance), KernelBlend(distance, views=["distance"])]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("model", [*on_distance(DTW()), SVM(C=1)], ids=type)
def test_the_record_holds_what_the_public_methods_give(model, n_classes):
    inputs, y = X[:, 0] if isinstance(model, SVM) else X, np.array(["a", "b", "c"])[Y % n_classes]
    record = classify(model.fit(inputs[:20], y[:20]), inputs[20:], PARTS)
    assert_array_equal(record.labels, model.predict(inputs[20:]))
    assert_allclose(record.probabilities, model.predict_proba(inputs[20:]))
    assert_allclose(record.probabilities.sum(axis=1), 1)
    for columns in (record.scores, record.probabilities):
        assert_array_equal(model.classes_[columns.argmax(axis=1)], record.labels)


class Counted(Distance):
    pairs = 0

    def between(self, x, y):
        Counted.pairs += 1
        return float(np.sum((x - y) ** 2))


@pytest.mark.parametrize(
    ("model", "n_references"), list(zip(on_distance(Counted()), [20, 3, 20], strict=True))
)
def test_all_parts_come_from_one_distance_matrix(model, n_references):
    model.fit(X[:20], Y[:20])
    Counted.pairs = 0
    evaluate(model, X[20:], Y[20:], [log_loss])
    assert Counted.pairs == 10 * n_references


@pytest.mark.parametrize("base", [KNN, NearestMean, KernelBlend, SVM])
def test_an_overridden_predict_is_honoured(base):
    class Stubborn(base):
        def predict(self, X):
            return np.full(len(X), self.classes_[0])

    inputs = X[:, 0] if base is SVM else X
    model = Stubborn(views=["distance"]) if base is KernelBlend else Stubborn()
    metrics = evaluate(model.fit(inputs, Y), inputs, Y).metrics
    assert metrics["accuracy"] == pytest.approx(1 / 3)


@pytest.mark.parametrize(
    ("base", "method", "change"),
    [
        (KNN, "predict_proba", lambda shares: np.roll(shares, 1, axis=1)),
        (KNN, "kneighbors", lambda found: (found[0], (found[1] + 1) % 30)),
        (NearestMean, "class_distances", lambda distances: np.roll(distances, 1, axis=1)),
    ],
)
def test_an_overridden_method_that_predict_calls_is_honoured(base, method, change):
    shifted = type("Shifted", (base,), {method: lambda *args: change(getattr(base, method)(*args))})
    found = evaluate(shifted(DTW()).fit(X, Y), X, Y)
    assert_array_equal(found.predictions, (Y + 1) % 3)
    # Changing the votes does not change the order of the neighbours, which k-NN's MAP measures.
    assert (found.metrics.get("map", 0) < 0.6) == (method != "predict_proba")


def test_an_overridden_decision_function_gives_the_scores():
    class Backwards(NearestMean):
        def decision_function(self, X):
            return -super().decision_function(X)

    model = Backwards(DTW()).fit(X, Y)
    assert_allclose(classify(model, X, ["scores"]).scores, model.class_distances(X))


@pytest.mark.parametrize(
    ("parts", "expected"),
    [([], []), (["ranking"], ["decision_function"]), (["probabilities"], ["predict_proba"])],
)
def test_only_the_parts_that_are_needed_are_computed(parts, expected):
    fitted, calls = LogisticRegression().fit(X[:, 0], Y), []

    class Spy:
        classes_, predict = fitted.classes_, fitted.predict

        def __getattr__(self, name):
            method = getattr(fitted, name)
            return lambda X: calls.append(name) or method(X)

    classify(Spy(), X[:, 0], parts)
    assert calls == expected


def test_a_classifier_without_probabilities_gets_them_from_its_scores():
    ridge = RidgeClassifier().fit(X[:, 0], Y > 0)
    found = classify(ridge, X[:, 0], ["probabilities"]).probabilities
    assert_allclose(found[:, 1], expit(2 * ridge.decision_function(X[:, 0])))


def test_the_nearest_mean_gives_the_same_probabilities_in_any_unit_and_at_no_distance():
    found = [NearestMean(DTW()).fit(unit * X, Y).predict_proba(unit * X) for unit in (1, 1e-6)]
    assert_allclose(*found, atol=1e-9)
    assert np.sum(found[0] == 1) >= 3


@given(st.integers(0, 999), st.sampled_from([2, 5, 300]))
def test_a_ranking_has_the_average_precision_of_every_class(seed, n_classes):
    rng = np.random.default_rng(seed)
    codes, distances = rng.permutation(np.arange(310) % n_classes), rng.random((2, 310)).round(1 + seed % 8)
    code = rng.integers(n_classes)
    expected = average_precision_score(codes == code, -distances[1])
    assert Ranking.of_matrix(distances, codes, 3).precisions[1, code] == pytest.approx(expected)


def test_an_unknown_part_is_refused():
    with pytest.raises(ValueError, match="'probabilities'"):
        classify(KNN(DTW()).fit(X, Y), X, ["probability"])


def test_only_the_search_for_the_voting_neighbours_is_timed(monkeypatch):
    events, rank_matrix = [], Ranking.of_matrix

    @contextmanager
    def timed():
        yield
        events.append("stopped")

    monkeypatch.setattr(Ranking, "of_matrix", lambda *given: events.append("ranked") or rank_matrix(*given))
    record = classify(KNN(DTW()).fit(X, Y), X, ["ranking"], timed=timed())
    assert events == ["stopped", "ranked"]
    assert record.ranking.precisions.shape == (30, 3)


@pytest.mark.parametrize("hook", ["class_scores", "_scores"])
def test_a_plugin_writes_one_method(hook):
    methods = {hook: lambda self, X: np.log([[0.2, 0.8]]), "classes_": np.array(["a", "b"])}
    model = type("Fixed", (ScoringClassifier,), methods)()
    assert model.predict([0]).tolist() == ["b"]
    assert_allclose(model.predict_log_proba([0]), np.log([[0.2, 0.8]]))


def test_a_plugin_may_reuse_a_buffer_for_a_classifier_inside_it():
    inner, buffer = KNN(DTW()).fit(X, Y), np.empty((1, 4, 2))

    class OneByOne:
        classes_ = inner.classes_

        def predict(self, X):
            return np.concatenate([inner.predict(np.add(x, 0, out=buffer)) for x in X])

    assert_array_equal(classify(OneByOne(), X).labels, Y)
