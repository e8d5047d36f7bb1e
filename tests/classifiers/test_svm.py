import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.datasets import make_classification
from sklearn.model_selection import GridSearchCV
from sklearn.multiclass import OneVsRestClassifier
from sklearn.svm import SVC, LinearSVC

from owbench.classifiers import SVM, machines
from owbench.classifiers.hinge import solve_squared_hinge
from owbench.model_selection.folds import deal_folds


def problem(n_features=8, n_classes=3, n_samples=90):
    """Training vectors that are centred and of mean squared length 1, their labels, and test vectors."""
    X, y = make_classification(
        n_samples + 20, n_features, n_informative=5, n_classes=n_classes, random_state=1
    )
    X -= X[20:].mean(axis=0)
    X /= np.sqrt(np.mean(np.sum(X[20:] ** 2, axis=1)))
    return X[20:], y[20:], X[:20]


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("n_features", [8, 200])
@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (SVM(C=10), LinearSVC(C=10, dual=False, tol=1e-8)),
        (SVM(kernel="rbf", C=10, gamma=2), OneVsRestClassifier(SVC(C=10, gamma=2))),
    ],
)
def test_equals_scikit_learn_in_any_units(ours, theirs, n_features, n_classes):
    train, y, test = problem(n_features, n_classes)
    ours.fit(1e-6 * train + 3, y)
    assert_allclose(
        ours.decision_function(1e-6 * test + 3), theirs.fit(train, y).decision_function(test), atol=0.01
    )
    assert_array_equal(ours.predict(1e-6 * test + 3), theirs.predict(test))


@given(st.integers(0, 999), st.sampled_from([1e-3, 1, 1e3, 1e6]), st.integers(1, 40), st.sampled_from([0, 5]))
def test_the_linear_solver_ends_where_the_gradient_is_zero(seed, C, n_features, start):
    rng = np.random.default_rng(seed)
    rows = np.repeat(rng.normal(0.3, 1, size=(30, n_features)), rng.integers(1, 3, 30), axis=0)
    w = solve_squared_hinge(rows, C, np.full(n_features, float(start)))
    assert_allclose(w, 2 * C * np.maximum(1 - rows @ w, 0) @ rows, atol=1e-7 * max(1, C))


def test_the_solver_for_large_problems_agrees(monkeypatch):
    train, y, test = problem(200)
    exact = SVM(C=10).fit(train, y).decision_function(test)
    monkeypatch.setattr(machines, "MAX_FACTORISATION", 10)
    assert_allclose(SVM(C=10).fit(train, y).decision_function(test), exact, atol=0.01)


def test_the_choice_is_that_of_a_grid_search_on_the_same_folds():
    train, y, _ = problem(n_samples=100)
    train[:, :7] *= 0.03
    train /= np.sqrt(np.mean(np.sum(train**2, axis=1)))
    grid = {"C": [1, 10, 100, 500, 1000]}
    search = GridSearchCV(LinearSVC(dual=False), grid, cv=deal_folds(y, np.arange(len(y)), 100, 0)).fit(
        train, y
    )
    assert SVM().fit(train, y).C_ == search.best_params_["C"] > 1


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
@pytest.mark.parametrize("y", [[0, 1], [0, 1, 2], [0, 0, 1], [0.5, 0.5, 0.5, 1.5, 1.5, 2.5]])
def test_tiny_classes(kernel, y):
    X = np.column_stack([np.cos(np.multiply(2, y)), np.sin(np.multiply(2, y))])
    assert SVM(kernel=kernel).fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_equal_vectors_give_the_largest_class(kernel):
    assert SVM(kernel=kernel).fit(np.ones((4, 9)), [0, 1, 1, 1]).predict(np.ones((1, 9))) == [1]


def test_folds_are_stratified_and_keep_groups_whole():
    codes, groups = np.repeat([0, 1, 2], 20), np.arange(60) % 7
    for _, held_out in deal_folds(codes, np.arange(60), 60, 0):
        assert np.bincount(codes[held_out]).tolist() == [4, 4, 4]
    folds = deal_folds(codes, groups, 50, 0)
    assert len(np.unique(np.concatenate([held_out for _, held_out in folds]))) == 50
    assert not any(set(groups[train]) & set(groups[held_out]) for train, held_out in folds)


@pytest.mark.parametrize(
    ("model", "X", "message"),
    [
        (SVM(), [np.ones((2, 3)), np.ones((4, 3))], "Put an encoder"),
        (SVM(), np.ones((2, 2, 3)), "Put an encoder"),
        (SVM(), [[0.0], [np.nan]], "NaN"),
        (SVM(kernel="poly"), np.eye(2), "kernel must be"),
        (SVM(C=0), np.eye(2), "C must be"),
    ],
)
def test_mistakes_are_named(model, X, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X, [0, 1])
