from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter
from scipy.spatial.distance import cdist
from scipy.stats import zscore
from sklearn import config_context
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from owbench import features

sequences = st.builds(
    lambda lengths, seed: [np.random.default_rng([seed, n]).normal(3, 2, (n, 12)) for n in lengths],
    st.lists(st.integers(1, 15), min_size=1, max_size=4),
    st.integers(0, 1000),
)
X = list(np.random.default_rng(0).normal(size=(3, 9, 12)))


def check(step, X, formula):
    for x, result in zip(X, step.fit_transform(X), strict=True):
        np.testing.assert_allclose(result, formula(x), atol=1e-9)


@given(sequences)
def test_standardise_is_fitted_on_training_frames(test):
    scaler = StandardScaler().fit(np.concatenate(X))
    for x, result in zip(test, features.Standardise().fit(X).transform(test), strict=True):
        np.testing.assert_allclose(result, scaler.transform(x))


@pytest.mark.parametrize("step", [features.Standardise(), features.Centre(scale=True)])
def test_a_constant_feature_becomes_zero_and_a_tiny_one_is_scaled(step):
    (result,) = step.fit_transform([np.c_[np.full(9, 0.1), X[0][:, 0] * 1e-20]])
    assert not result[:, 0].any()
    np.testing.assert_allclose(result[:, 1], zscore(X[0][:, 0]))


@given(sequences)
def test_steps_along_time_equal_their_formulas(X):
    def at(x, lag):
        return np.array([x[min(max(t + lag, 0), len(x) - 1)] for t in range(len(x))])

    def slope(x):
        return savgol_filter(x, 7, 1, deriv=1, axis=0, mode="nearest")

    def resampled(x):
        return np.transpose([np.interp(np.linspace(0, len(x) - 1, 7), range(len(x)), f) for f in x.T])

    check(features.NoFeatures(), X, lambda x: x)
    check(features.Centre(), X, lambda x: x - x.mean(0))
    check(features.Velocity(), X, lambda x: at(x, 1) - at(x, -1))
    check(
        features.VelocityAcceleration(),
        X,
        lambda x: np.c_[at(x, 1) - at(x, -1), at(x, 2) + at(x, -2) - 2 * x],
    )
    check(features.Deltas(width=3, order=2), X, lambda x: np.c_[x, slope(x), slope(slope(x))])
    check(features.Resample(7), X, resampled)


@given(sequences)
def test_steps_on_joints_equal_their_formulas(X):
    def differences(pairs, size=3):
        return lambda x: np.hstack(
            [np.hsplit(x, 12 // size)[a] - np.hsplit(x, 12 // size)[b] for a, b in pairs]
        )

    check(features.JointDifferences(), X, differences(list(combinations(range(4), 2))))
    check(
        features.JointDifferences(joints=[3, 1], references=[1, 0]), X, differences([(3, 1), (3, 0), (1, 0)])
    )
    check(features.JointDifferences(joints=[5, 0], n_coordinates=2), X, differences([(5, 0)], size=2))
    check(features.RelativeToJoint(joint=1), X, differences([(joint, 1) for joint in range(4)]))


def test_the_codebook_finds_clusters_and_counts_the_nearest_words():
    random = np.random.default_rng(0)
    centres = np.array([[0, 0, 0], [9, 0, 0], [0, 9, 0]])
    x = (centres[random.integers(3, size=(50, 4))] + random.normal(0, 0.1, (50, 4, 3))).reshape(50, 12)
    codebook = features.Codebook(n_words=3).fit([x[:40]])
    assert cdist(centres, codebook.words_).min(axis=1).max() < 0.1
    nearest = cdist(x[40:].reshape(-1, 3), codebook.words_).argmin(axis=1).reshape(10, 4)
    assert np.array_equal(codebook.transform([x[40:]])[0], np.eye(3)[nearest].mean(axis=1))


def test_the_codebook_keeps_its_size_on_little_data():
    (histograms,) = features.Codebook(n_words=4).fit_transform([[[1, 1], [1, 2]]])
    assert histograms.tolist() == [[1, 0, 0, 0], [0.5, 0.5, 0, 0]]


def test_steps_chain():
    chain = make_pipeline(features.JointDifferences(), features.Standardise(), features.Velocity())
    assert chain.fit(X).transform([X[0][:1]])[0].tolist() == [[0] * 18]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (features.JointDifferences(n_coordinates=5), "12 features cannot be divided into joints"),
        (features.JointDifferences(joints=[1, 4]), "from 0 to 3"),
        (features.JointDifferences(joints=[]), "from 0 to 3"),
        (features.JointDifferences(joints=[1]), "two different joints"),
        (features.RelativeToJoint(joint=4), "from 0 to 3"),
        (features.Codebook(n_words=0), "n_words"),
        (features.Codebook(n_coordinates=5), "cannot be divided into joints"),
        (features.Deltas(width=1.5), "width"),
        (features.Resample(1), "n_frames"),
        (features.Centre(scale="no"), "scale"),
    ],
)
def test_bad_parameters(step, message):
    with pytest.raises(ValueError, match=message):
        step.fit_transform(X)


@pytest.mark.parametrize("name", features.__all__)
def test_every_step_names_its_output_and_still_gives_sequences(name):
    with config_context(transform_output="pandas"):
        chain = make_pipeline(getattr(features, name)()).set_output(transform="pandas")
        first = chain.fit_transform(X)[0]
    assert len(set(chain.get_feature_names_out())) == first.shape[1]
    with pytest.raises(ValueError, match="12 names"):
        chain.get_feature_names_out(["a"])


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (features.BandPass(), "a b c d"),
        (features.JointDifferences(joints=[1], references=[0], n_coordinates=2), "c-a d-b"),
        (features.NormaliseStrokes(pen_up=2), "a b a_direction b_direction d"),
        (features.Spectrogram(width=2), "a_bin0 a_bin1 b_bin0 b_bin1 c_bin0 c_bin1 d_bin0 d_bin1"),
    ],
)
def test_names_follow_the_columns(step, expected):
    assert step.get_feature_names_out(list("abcd")).tolist() == expected.split()
