import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.kernel_approximation import AdditiveChi2Sampler
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import normalize
from sklearn.svm import LinearSVR

from owbench.encoders import RankPooling
from owbench.encoders.svr import solve_svr

MAPS = {
    "none": lambda x: x,
    "sqrt": lambda x: np.sign(x) * np.sqrt(np.abs(x)),
    "chi2": lambda x: np.tile(np.sign(x), 5) * AdditiveChi2Sampler(sample_steps=3).fit_transform(np.abs(x)),
}


def by_liblinear(x, feature_map):
    weights = []
    for frames in (x, x[::-1]):
        means = np.array([frames[: stop + 1].mean(axis=0) for stop in range(1, len(x))] or x)
        svr = LinearSVR(
            C=1,
            epsilon=0.1,
            loss="squared_epsilon_insensitive",
            fit_intercept=False,
            tol=1e-11,
            max_iter=10**6,
        )
        svr.set_params(dual=True, random_state=0)
        weights.append(svr.fit(normalize(MAPS[feature_map](means)), np.arange(1, len(means) + 1)).coef_)
    return normalize([np.concatenate(weights)])[0]


@given(st.integers(0, 999), st.sampled_from(sorted(MAPS)), st.integers(1, 40), st.integers(2, 6))
def test_equals_scikit_learns_svr(seed, feature_map, length, n_features):
    rng = np.random.default_rng(seed)
    X = [rng.normal(size=(n, n_features)).cumsum(axis=0) for n in (length, 2, length, 1)]
    X[0][:, 0] = 0
    expected = [by_liblinear(x, feature_map) for x in X]
    assert_allclose(RankPooling(feature_map=feature_map).transform(X), expected, atol=1e-7)


@given(
    st.integers(0, 999), st.sampled_from([1e-3, 1, 1e4]), st.sampled_from([0, 0.1, 3, 50]), st.integers(1, 30)
)
def test_the_regression_ends_where_the_gradient_is_zero(seed, C, epsilon, n_features):
    rows, targets = np.random.default_rng(seed).normal(size=(8, 12, n_features)), np.arange(1.0, 13)
    for X, w in zip(rows, solve_svr(rows, targets, C, epsilon), strict=True):
        residuals = targets - X @ w
        excess = np.sign(residuals) * np.maximum(np.abs(residuals) - epsilon, 0)
        assert_allclose(w, 2 * C * X.T @ excess, atol=1e-6 * max(1, C))


def test_many_batches_give_each_sequences_own_vector():
    X = np.random.default_rng(0).normal(size=(70, 30, 20))
    assert_allclose(RankPooling().transform(X), [RankPooling().transform_one(x) for x in X], atol=1e-12)


def test_silence_gives_zeros():
    assert not RankPooling().transform([np.zeros((5, 2))]).any()


def test_may_end_a_pipeline():
    X = [np.eye(3), np.ones((4, 3))]
    assert make_pipeline(RankPooling()).fit(X).transform(X).shape == (2, 30)


@pytest.mark.parametrize("bad", [{"feature_map": "log"}, {"C": 0}, {"epsilon": -1}])
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        RankPooling(**bad).transform([np.eye(2)])
