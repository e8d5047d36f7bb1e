"""LSDA, LT-LDA and RVSML, which model the order of the frames."""

from itertools import combinations

import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.linear_model import Ridge

from owbench.classifiers import KNN
from owbench.distances import DTW
from owbench.kernels.segmentation import cut_into_runs
from owbench.reducers import LSDA, LTLDA, RVSML
from tests.reducers.test_scatter import assert_same_lines


@pytest.fixture(scope="module")
def staged():
    """Sequences that dwell for uneven times in three far-apart states; their labels; each frame's state."""
    rng, y = np.random.default_rng(0), np.arange(24) % 3
    centres = 10 * rng.normal(size=(9, 5))
    states = [3 * label + np.repeat([0, 1, 2], rng.integers(5, 10, 3)) for label in y]
    return [centres[path] + rng.normal(size=(len(path), 5)) for path in states], y, np.concatenate(states)


def paths(i, j):
    """Every monotone path from (0, 0) to (i, j)."""
    if min(i, j) < 0 or (i, j) == (0, 0):
        return [[(0, 0)]] if min(i, j) == 0 else []
    return [[*path, (i, j)] for path in paths(i - 1, j) + paths(i, j - 1) + paths(i - 1, j - 1)]


def test_lsda_finds_the_true_states_and_solves_their_eigenproblem(staged):
    X, y, states = staged
    frames = np.concatenate(X)
    means = np.array([frames[states == state].mean(axis=0) for state in range(9)])
    within, between = np.cov((frames - means[states]).T, bias=True), 0
    for A, B in combinations(means.reshape(3, 3, 5), 2):
        path = min(paths(2, 2), key=lambda path: sum(np.sum((A[i] - B[j]) ** 2) for i, j in path))
        between += sum(np.outer(A[i] - B[j], A[i] - B[j]) for i, j in path) / len(path) / 9
    values, vectors = scipy.linalg.eigh(between, within + 0.1 * np.trace(within) / 5 * np.eye(5))
    model = LSDA(3, n_states=3).fit(X, y)
    assert_allclose(model.state_means_.reshape(9, 5), means, atol=1e-3)
    assert_allclose(model.eigenvalues_, values[:-4:-1], rtol=1e-3)
    assert_same_lines(model.components_, vectors.T[:-4:-1], 1e-3)


def test_lsda_is_quiet_on_few_frames(staged, caplog):
    LSDA(2).fit([x[:2] for x in staged[0][:3]], [0, 1, 2])
    assert not caplog.records


@given(st.integers(0, 999), st.integers(1, 4), st.integers(0, 6), st.integers(0, 3))
def test_the_cut_is_the_best_of_all_cuts(seed, n_slots, extra_frames, slack):
    n = n_slots + extra_frames
    longest, costs = -(-n // n_slots) + slack, np.random.default_rng(seed).random((n, n_slots))
    runs = [np.diff([0, *cuts, n]) for cuts in combinations(range(1, n), n_slots - 1)]
    allowed = [np.repeat(range(n_slots), lengths) for lengths in runs if lengths.max() <= longest]
    slots = np.empty(2 * n, dtype=np.int64)
    cut_into_runs(np.vstack([costs, costs]), np.array([0, n, 2 * n]), np.array([longest, longest]), slots)
    assert slots.tolist() == 2 * min(allowed, key=lambda cut: costs[range(n), cut].sum()).tolist()


def test_lt_lda_is_lda_of_the_true_states(staged):
    X, y, states = staged
    model = LTLDA(3, n_slots=3, shrinkage=0).fit(X, y)
    theirs = LinearDiscriminantAnalysis().fit(np.concatenate(X), states)
    assert_same_lines(model.components_, theirs.scalings_.T[:3])
    assert_allclose(model.templates_.reshape(9, 5), theirs.means_)
    with pytest.raises(ValueError, match="fit it again"):
        model.truncated(2)


def test_rvsml_is_the_ridge_regression_of_its_own_alignment(staged):
    X, y, _ = staged
    model = RVSML(n_rounds=50).fit(X, y)
    targets = (np.eye(12) - 1 / 12).reshape(3, 4, 12)
    rows, wanted, weights = [], [], []
    for x, projected, label in zip(X, model.transform(X), y, strict=True):
        rows.append(np.tile(x - np.concatenate(X).mean(axis=0), (4, 1)))
        wanted.append(np.repeat(targets[label], len(x), axis=0))
        weights.append(model.distance_.align(targets[label], projected).plan.ravel())
    rows, wanted, weights = map(np.concatenate, (rows, wanted, weights))
    alpha = 0.1 * weights @ np.sum(rows**2, axis=1) / 5
    expected = Ridge(alpha, fit_intercept=False).fit(rows, wanted, weights).coef_
    assert_allclose(model.components_, expected, atol=2e-3 * np.abs(expected).max())


@pytest.mark.parametrize("reducer", [LSDA(1, n_states=2), LTLDA(1, n_slots=2), RVSML()])
def test_classes_that_differ_only_in_order_are_parted(reducer):
    y = np.arange(60) % 2
    X = np.random.default_rng(0).normal(size=(60, 12, 4)) * [0.3, 2, 2, 2]
    X[:, :, 0] += np.outer(2 * y - 1, np.linspace(-1, 1, 12))
    reduced = reducer.fit(X[:40], y[:40]).transform(X)
    assert KNN(DTW()).fit(reduced[:40], y[:40]).score(reduced[40:], y[40:]) >= 0.9
