"""PCA, LDA and kernel LDA, which treat frames as independent samples."""

import pickle

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose
from sklearn import decomposition
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.exceptions import NotFittedError
from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel

from owbench.datasets import load
from owbench.reducers import LDA, LSDA, LTLDA, PCA, RVSML, DimensionError, KernelLDA, NoReduction, kernel_lda
from tests.reducers.test_scatter import assert_same_lines


@pytest.fixture(scope="module")
def vowels():
    data = load("japanese_vowels")
    return data.X_train, data.y_train


def frames_and_labels(X, y):
    return np.concatenate(X), np.repeat(y, [len(x) for x in X])


def test_pca_equals_scikit_learns(vowels):
    X, _ = vowels
    ours, theirs = PCA(5).fit(X), decomposition.PCA(5).fit(np.concatenate(X))
    assert_allclose(ours.eigenvalues_, theirs.explained_variance_)
    assert_allclose(ours.transform(X)[3], theirs.transform(X[3]), atol=1e-10)


def test_lda_equals_scikit_learns(vowels):
    ours, theirs = LDA().fit(*vowels), LinearDiscriminantAnalysis().fit(*frames_and_labels(*vowels))
    assert_same_lines(ours.components_, theirs.scalings_.T)
    assert_allclose(ours.eigenvalues_ / ours.eigenvalues_.sum(), theirs.explained_variance_ratio_)


def test_lda_with_collinear_features_projects_as_scikit_learns(vowels):
    X, y = vowels
    X = [np.column_stack([x, x[:, :4] - x[:, 4:8], np.full(len(x), 0.1)]) + 1e4 for x in X]
    frames, labels = frames_and_labels(X, y)
    theirs = LinearDiscriminantAnalysis().fit(*frames_and_labels(*vowels)).transform(frames[:, :12] - 1e4).T
    ours = np.concatenate(LDA().fit_transform(X, y)).T
    assert ours.shape == (8, len(labels))
    assert_same_lines(ours / np.linalg.norm(ours, axis=1, keepdims=True), theirs)


def test_kernel_lda_equals_the_dual_eigenproblem(monkeypatch):
    monkeypatch.setattr(kernel_lda, "BLOCK_FRAMES", 7)
    rng, y = np.random.default_rng(0), np.arange(9) % 3
    X = [rng.normal(size=(8, 5)) + label for label in y]
    frames, labels = frames_and_labels([x[1::2] for x in X], y)
    gamma = 1 / euclidean_distances(frames, squared=True).mean()
    K = rbf_kernel(frames, gamma=gamma)
    means = np.array([K[labels == label].mean(axis=0) for label in labels])
    within, between = (K - means).T @ (K - means), (means - K.mean(axis=0)).T @ (means - K.mean(axis=0))
    mean_eigenvalue = np.trace(np.linalg.solve(K, within)) / (len(frames) - 3)
    alphas = scipy.linalg.eigh(between, within + 0.5 * mean_eigenvalue * K)[1][:, :-3:-1]
    alphas /= np.sqrt(np.diag(alphas.T @ K @ alphas))
    expected = (rbf_kernel(X[0], frames, gamma=gamma) - K.mean(axis=0)) @ alphas
    assert_allclose(np.abs(KernelLDA(shrinkage=0.5).fit(X, y).transform(X)[0]), np.abs(expected), atol=1e-7)


def test_kernel_lda_parts_rings_with_few_landmarks():
    angles, y = np.random.default_rng(0).uniform(0, 7, (40, 6)), np.arange(40) % 2
    X = np.stack([np.cos(angles), np.sin(angles)], axis=2) * (1 + y)[:, None, None]
    model = KernelLDA(n_landmarks=30).fit(X, y)
    inner, outer = (np.concatenate(model.transform(X[y == label])) for label in (0, 1))
    assert len(model.landmarks_) == 30
    assert inner.max() < outer.min() or outer.max() < inner.min()


@pytest.mark.parametrize(("reducer", "limit"), [(PCA, 12), (LDA, 8), (KernelLDA, 8), (LSDA, 12), (LTLDA, 12)])
def test_the_limit_is_named_and_survives_pickling(vowels, reducer, limit):
    with pytest.raises(DimensionError, match=f"at most {limit} ") as caught:
        reducer(limit + 1).fit(*vowels)
    assert pickle.loads(pickle.dumps(caught.value)).limit == limit


def test_truncating_leaves_the_full_fit_whole(vowels):
    full = LDA().fit(*vowels)
    assert full.truncated(3).get_params()["n_components"] == 3
    assert full.components_.shape == (8, 12)
    with pytest.raises(DimensionError, match="at most 8 "):
        full.truncated(9)
    with pytest.raises(NotFittedError):
        LDA().truncated(1)


@pytest.mark.parametrize("reducer", [PCA, LDA, KernelLDA, LSDA, LTLDA, RVSML])
def test_equal_frames_have_no_direction(reducer):
    with pytest.raises(DimensionError, match="all equal"):
        reducer().fit(np.full((4, 5, 3), 0.1), [0, 0, 1, 1])


def test_no_reduction_keeps_the_frames(vowels):
    model = NoReduction().fit(*vowels)
    assert model.n_components_ == 12
    assert np.array_equal(model.transform(vowels[0])[5], vowels[0][5])
