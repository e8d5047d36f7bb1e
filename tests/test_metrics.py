import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as theirs
from sklearn.base import BaseEstimator
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import GaussianNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

from owbench.classifiers import KNN, Calibrated, Classification, NearestMean, Ranking, by_distance
from owbench.distances import DTW, OPW, Distance
from owbench.metrics import ari, evaluate, log_loss, nmi, roc_auc
from owbench.metrics.evaluation import evaluate_record
from owbench.metrics.pooling import summarise
from owbench.reducers import PCA
from tests.classifiers.toys import FirstValueGap, points


def blobs(seed, n, n_classes=3):
    y = np.arange(n) % n_classes
    return np.random.default_rng(seed).normal(size=(n, 2)) + y[:, None], y


def class_map(y, scores):
    return np.mean([theirs.average_precision_score(y == label, scores[:, label]) for label in np.unique(y)])


@given(st.integers(0, 999))
def test_knn_equals_scikit_learn(seed):
    (train, y), (test, truth) = blobs(seed, 30), blobs(seed + 1, 10)
    found = evaluate(KNN(DTW(), n_neighbors=3).fit(train[:, None], y), test[:, None], truth)
    predictions = {k: KNeighborsClassifier(k).fit(train, y).predict(test) for k in (1, 3, 5, 15)}
    nearness = -theirs.pairwise_distances(test, train)
    precisions = [
        theirs.average_precision_score(y == label, row) for label, row in zip(truth, nearness, strict=True)
    ]
    macro = theirs.precision_recall_fscore_support(truth, predictions[3], average="macro", zero_division=0)
    expected = {f"accuracy_k{k}": np.mean(predicted == truth) for k, predicted in predictions.items()}
    expected |= dict(zip(("precision", "recall", "f1"), macro, strict=False))
    expected |= {"accuracy": expected["accuracy_k3"], "map": np.mean(precisions)}
    expected["balanced_accuracy"] = theirs.balanced_accuracy_score(truth, predictions[3])
    assert found.metrics == pytest.approx(expected)
    assert found.average_precisions == pytest.approx(precisions)
    assert found.predictions.tolist() == predictions[3].tolist()


def test_tied_distances_are_retrieved_together_and_unseen_labels_count_as_wrong():
    model = KNN(FirstValueGap()).fit(points(1, 1, 1, 1), list("abab"))
    with pytest.warns(UserWarning, match=r"\('z'\) are counted as wrong: 1 of 3"):
        found = evaluate(model, points(0, 0, 0), list("abz"))
    assert found.average_precisions == pytest.approx([0.5, 0.5, 0])
    assert found.metrics["accuracy"] == pytest.approx(1 / 3)
    assert "accuracy_k5" not in found.metrics


def test_knn_makes_one_pass_and_never_holds_the_matrix(monkeypatch):
    monkeypatch.setattr(by_distance, "BLOCK_ENTRIES", 20_000)
    rows = []

    class Counted(Distance):
        def pairwise(self, queries, references=None):
            rows.append(len(queries))
            return np.abs(queries.frames - references.frames.T)

    X, y = np.arange(2000.0).reshape(-1, 1, 1), np.arange(2000) // 500
    model = KNN(Counted()).fit(X, y)
    tracemalloc.start()
    accuracy = evaluate(model, X, y).metrics["accuracy"]
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (accuracy, sum(rows)) == (1, 2000)
    assert peak < 8 * 2000**2 / 3  # each sequence keeps its hundred nearest neighbours


@pytest.mark.parametrize("n_classes", [2, 3])
def test_each_class_ranks_the_test_sequences_by_its_own_medoid(n_classes):
    (train, y), (test, truth) = blobs(0, 30, n_classes), blobs(1, 20, n_classes)
    model = NearestMean(DTW()).fit(train[:, None], y)
    expected = class_map(truth, -theirs.pairwise_distances(test, np.concatenate(model.prototypes_)))
    assert evaluate(model, test[:, None], truth).metrics["map"] == pytest.approx(expected)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_scores_come_from_the_decision_function_or_else_the_probabilities(n_classes):
    (train, y), (test, truth) = blobs(0, 30, n_classes), blobs(1, 20, n_classes)
    logistic, bayes = LogisticRegression().fit(train, y), GaussianNB().fit(train, y)
    scores = logistic.predict_proba(test) if n_classes == 2 else logistic.decision_function(test)
    assert evaluate(logistic, test, truth).metrics["map"] == pytest.approx(class_map(truth, scores))
    assert evaluate(bayes, test, truth).metrics["map"] == pytest.approx(
        class_map(truth, bayes.predict_proba(test))
    )


def test_a_classifier_that_gives_only_labels_or_zero_and_one_has_no_map():
    class Sign(BaseEstimator):
        classes_ = np.array([-1, 1])

        def predict(self, X):
            return np.sign(X)

    assert "map" not in evaluate(Sign(), np.array([-1, 1, 1]), [-1, -1, 1]).metrics
    X, y = blobs(0, 30)
    assert "map" not in evaluate(KNeighborsClassifier(1).fit(X, y), X, y).metrics


def test_scores_of_the_wrong_shape_are_refused():
    X, y = blobs(0, 20, 4)
    with pytest.raises(ValueError, match=r"SVC.decision_function gave the shape \(20, 6\)"):
        evaluate(SVC(decision_function_shape="ovo").fit(X, y), X, y)


def test_the_marginal_error_is_that_of_the_plans_to_the_nearest_neighbours():
    X = np.random.default_rng(0).normal(size=(7, 12, 2))
    model = make_pipeline(PCA(), KNN(OPW(n_sweeps=2))).fit(X[:4], [0, 0, 1, 1])
    distance, reduced = model[-1].distance_, model[0].transform(X)
    plans = [distance.align(x, min(reduced[:4], key=lambda y, x=x: distance(x, y))).plan for x in reduced[4:]]
    expected = np.mean([np.abs(plan.sum(axis=1) - 1 / 12).sum() for plan in plans])
    assert evaluate(model, X[4:], [0, 1, 1]).metrics["marginal_error"] == pytest.approx(expected)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("n_classes", [2, 3])
def test_log_loss_and_roc_auc_equal_scikit_learn(n_classes):
    (train, y), (test, truth) = blobs(0, 30, n_classes), blobs(1, 20, n_classes)
    for model in (GaussianNB().fit(train, y), KNeighborsClassifier(1).fit(train, y)):
        found, probabilities = evaluate(model, test, truth, [log_loss, roc_auc]), model.predict_proba(test)
        columns = probabilities[:, 1] if n_classes == 2 else probabilities
        assert found.metrics["log_loss"] == pytest.approx(theirs.log_loss(truth, probabilities))
        assert found.metrics["roc_auc"] == pytest.approx(
            theirs.roc_auc_score(truth, columns, multi_class="ovr")
        )
        assert found.probabilities.tolist() == probabilities.tolist()


def test_roc_auc_of_one_class_is_refused():
    X, y = blobs(0, 30)
    with pytest.raises(ValueError, match="needs two classes"):
        evaluate(GaussianNB().fit(X, y), X[::3], y[::3], [roc_auc])


def test_without_map_knn_does_not_rank_every_training_sequence(monkeypatch):
    (train, y), (test, truth) = blobs(0, 30), blobs(1, 10)
    model = KNN(DTW(), n_neighbors=3).fit(train[:, None], y)
    whole = evaluate(model, test[:, None], truth).metrics
    monkeypatch.delattr(Ranking, "of_matrix")
    found = evaluate(model, test[:, None], truth, with_map=False).metrics
    assert found == {k: v for k, v in whole.items() if k not in ("map", "accuracy_k5", "accuracy_k15")}


def fold(truth, of_event, metrics):
    probabilities = np.column_stack([1 - np.array(of_event), of_event])
    record = Classification(np.arange(2), probabilities.argmax(axis=1), probabilities, probabilities)
    return evaluate_record(record, np.array(truth), metrics, True)


def test_scores_that_depend_on_classes_are_pooled_over_a_repeat():
    truths = [[0, 0, 0, 0], [0, 0, 0, 1], [0, 0]]
    chances = [[0.4, 0.3, 0.2, 0.1], [0.1, 0.3, 0.4, 0.35], [0.1, 0.45]]
    metrics = {
        "roc_auc": roc_auc,
        "recall_of_events": lambda y, found: theirs.recall_score(y, found, zero_division=1),
    }
    folds = [fold(*pair, metrics) for pair in zip(truths, chances, strict=True)]
    truth, chance, found = np.concatenate(truths), np.concatenate(chances), summarise(folds)
    assert found["f1"] == pytest.approx(theirs.f1_score(truth, 0 * truth, average="macro"))
    assert (found["balanced_accuracy"], found["recall_of_events"]) == (0.5, 0)
    assert found["roc_auc"] == pytest.approx(theirs.roc_auc_score(truth, chance))
    assert found["map"] == pytest.approx(class_map(truth, np.column_stack([1 - chance, chance])))
    assert found["accuracy"] == pytest.approx(np.mean([1, 0.75, 1]))
    assert [name for name in found if name.endswith("_std")] == ["accuracy_std"]
    assert summarise([*folds, folds[1]], [0, 0, 0, 1])["f1_std"] == pytest.approx(
        abs(9 / 19 - 3 / 7) / 2**0.5
    )
    with pytest.raises(ValueError, match="needs two classes"):
        summarise(folds[::2])


@pytest.mark.parametrize(("spread", "signal", "expected"), [(0, 0, 0.5), (1e-3, 0, 0.5), (1e-3, 1, 1)])
def test_the_base_rates_of_the_folds_do_not_decide_the_auc(spread, signal, expected):
    rng, folds = np.random.default_rng(0), []
    for n_events in (100, 100, 0, 0, 0, 0):
        truth, base_rate = np.arange(400) < n_events, (200 - n_events) / 2000
        chances = base_rate + spread * rng.normal(size=400) + signal * truth / 2
        folds.append(fold(truth.astype(int), chances, {"roc_auc": roc_auc}))
    assert summarise(folds)["roc_auc"] == pytest.approx(expected, abs=0.04)


def test_ari_and_nmi_score_the_clusters_if_there_are_any():
    class Clustered(GaussianNB):
        def predict_clusters(self, X):
            return np.floor(X[:, 0]).astype(int)

    X, y = blobs(0, 60)
    plain = GaussianNB().fit(X, y)
    for model, clusters in [
        (plain, plain.predict(X)),
        (Calibrated(Clustered()).fit(X, y), np.floor(X[:, 0])),
    ]:
        found = evaluate(model, X, y, [ari, nmi]).metrics
        assert found["ari"] == pytest.approx(theirs.adjusted_rand_score(y, clusters))
        assert found["nmi"] == pytest.approx(theirs.normalized_mutual_info_score(y, clusters))
