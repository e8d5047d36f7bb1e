import numpy as np
import pytest
from sklearn.kernel_ridge import KernelRidge
from sklearn.linear_model import Ridge, RidgeCV
from sklearn.model_selection import LeaveOneGroupOut, cross_val_predict
from sklearn.preprocessing import KernelCenterer

from owbench.classifiers import KernelBlend, blend
from owbench.classifiers.ridge import fit_ridge
from owbench.distances import DTW
from owbench.model_selection.folds import class_sample

rng = np.random.default_rng(0)
y = np.arange(45) % 3
X = [rng.normal(size=(1, 4)) + np.eye(4)[label] for label in y]


def test_on_one_frame_sequences_the_distance_view_is_rbf_kernel_ridge(monkeypatch):
    monkeypatch.setattr("owbench.classifiers.landmarks.EIGENVALUE_FLOOR", 0.0)
    model = KernelBlend(DTW(), views=["distance"]).fit(X[:30], y[:30])
    points = np.vstack(X)
    gaps = np.sum((points[:, None] - points[:30]) ** 2, axis=2)
    kernel = np.exp(-gaps / gaps[:30].mean())
    kernel = KernelCenterer().fit(kernel[:30]).transform(kernel)
    kernel /= np.trace(kernel[:30]) / 30
    ridge = KernelRidge(alpha=model.penalty_, kernel="precomputed").fit(
        kernel[:30], np.eye(3)[y[:30]] - 1 / 3
    )
    np.testing.assert_allclose(model.decision_function(X[30:]), ridge.predict(kernel[30:]) + 1 / 3, atol=1e-7)


@pytest.mark.parametrize("view", blend.VIEWS)
def test_each_view_tells_rising_from_falling_in_long_sequences(view):
    labels = np.arange(24) % 2
    ramps = [
        np.linspace(-1, 1, 200 + k) * (2 * label - 1) + rng.normal(0, 0.3, 200 + k)
        for k, label in enumerate(labels)
    ]
    model = KernelBlend(views=[view], n_filters=100, n_landmarks=8).fit(ramps[:16], labels[:16])
    assert model.score(ramps[16:], labels[16:]) == 1
    assert np.diff(model.offsets_).tolist() == [64] * 8


def test_too_many_sequences_are_sampled_with_a_warning(monkeypatch):
    monkeypatch.setattr(blend, "MAX_SEQUENCES", 12)
    with pytest.warns(UserWarning, match="12 of 45"):
        model = KernelBlend(DTW(), n_filters=20).fit(X, y)
    assert len(model.offsets_) == 13


@pytest.mark.parametrize("n_features", [12, 40, 90])
@pytest.mark.parametrize("noise", [0.3, 10])
def test_the_ridge_is_scikit_learns(n_features, noise):
    rng, penalties = np.random.default_rng(0), np.geomspace(0.1, 1000, 15)
    vectors = rng.normal(size=(40, n_features)) + 3
    targets = vectors @ rng.normal(size=(n_features, 3)) + noise * rng.normal(size=(40, 3))
    expected = RidgeCV(penalties).fit(vectors, targets)
    coefficients, intercepts, penalty = fit_ridge(vectors, targets, penalties)
    assert penalty == expected.alpha_
    np.testing.assert_allclose(coefficients, expected.coef_, atol=1e-9)
    np.testing.assert_allclose(intercepts, expected.intercept_, atol=1e-9)


@pytest.mark.parametrize("n_features", [12, 90])
def test_with_groups_the_penalty_is_that_of_leaving_each_out(n_features):
    rng, penalties, groups = np.random.default_rng(0), np.geomspace(0.1, 1000, 15), np.arange(40) % 8
    vectors = rng.normal(size=(8, n_features))[groups] + 0.3 * rng.normal(size=(40, n_features))
    targets = vectors[:, :3] + rng.normal(size=(8, 3))[groups]

    def error(penalty):
        guesses = cross_val_predict(Ridge(penalty), vectors, targets, groups=groups, cv=LeaveOneGroupOut())
        return np.sum((guesses - targets) ** 2)

    assert fit_ridge(vectors.copy(), targets, penalties, groups)[2] == min(penalties, key=error)
    assert fit_ridge(vectors.copy(), targets, penalties)[2] != min(penalties, key=error)


def test_a_sample_keeps_rare_classes_and_the_others_shares():
    codes = np.repeat([0, 1, 2], [600, 300, 1])
    np.testing.assert_allclose(np.bincount(codes[class_sample(codes, 91, rng)]), [60, 30, 1], atol=0.5)


@pytest.mark.parametrize("views", ["distance", [], ["colour"]])
def test_wrong_views_list_the_known_ones(views):
    with pytest.raises(ValueError, match="covariance"):
        KernelBlend(views=views).fit(X, y)


def test_the_penalty_is_chosen_without_the_windows_that_cross_a_cut(monkeypatch):
    frames, searched = np.random.default_rng(0).normal(size=(2, 200, 2)), []
    X = [frames[index, start : start + 20] for index in range(2) for start in range(0, 181, 10)]

    def spy(vectors, targets, penalties, units):
        searched.append((len(vectors), len(penalties) > 1))
        return fit_ridge(vectors, targets, penalties, units)

    monkeypatch.setattr("owbench.classifiers.blend.fit_ridge", spy)
    KernelBlend("dtw", views=["distance"]).fit(X, np.arange(38) // 19)
    assert searched == [(34, True), (38, False)]
