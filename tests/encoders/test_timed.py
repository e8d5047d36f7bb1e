import numpy as np
from scipy.linalg import logm
from scipy.ndimage import correlate1d

from owbench.encoders import MotionCovariance, RandomConvolutions

rng = np.random.default_rng(0)
X = [rng.normal(size=(length, 3)).cumsum(axis=0) for length in rng.integers(30, 50, 12)]


def test_convolutions_are_scipys_correlations_pooled_by_cosines():
    encoder, x = RandomConvolutions(n_filters=20, n_harmonics=2).fit(X), X[0]
    assert encoder.dilations_[0] == 1 < encoder.dilations_[-1]
    columns = []
    for dilation, filters, thresholds in zip(
        encoder.dilations_, encoder.filters_, encoder.thresholds_, strict=True
    ):
        for weights, threshold in zip(filters.T, thresholds, strict=True):
            spaced = np.zeros((8 * dilation + 1, 3))
            spaced[::dilation] = weights.reshape(9, 3)
            response = sum(
                correlate1d((x - encoder.mean_)[:, f], spaced[:, f], mode="nearest") for f in range(3)
            )
            on = np.clip(response - threshold, -1, 1)
            columns.append([on.mean(), np.mean(on * np.cos(np.pi * (np.arange(len(x)) + 0.5) / len(x)))])
    np.testing.assert_allclose(
        encoder.transform([x])[0], (np.transpose(columns) * encoder.scales_).ravel(), atol=1e-9
    )


def test_convolutions_do_not_depend_on_units_but_on_the_seed():
    plain = RandomConvolutions(n_filters=50).fit_transform(X)
    np.testing.assert_allclose(
        RandomConvolutions(n_filters=50).fit_transform([1e6 * x + 5e6 for x in X]), plain, atol=1e-7
    )
    assert not np.allclose(RandomConvolutions(n_filters=50, random_state=1).fit_transform(X), plain)


def test_motion_covariance_is_the_matrix_logarithm_of_its_formula():
    def slopes(x):
        return correlate1d(x, np.arange(-2, 3) / 10, axis=0, mode="nearest")

    def logarithm(x):
        waves = np.cos(np.pi * np.outer(np.arange(len(x)) + 0.5, [1, 2, 3]) / len(x))
        joined = np.hstack([x / frame_spread, slopes(x) / slope_spread, waves])
        return logm(np.cov(joined.T, bias=True) + 0.01 * np.eye(9))

    frame_spread, slope_spread = (np.sqrt(np.vstack(p).var(axis=0).mean()) for p in (X, [*map(slopes, X)]))
    vectors = MotionCovariance().fit_transform(X)
    expected = np.linalg.norm(logarithm(X[0]) - logarithm(X[1]))
    np.testing.assert_allclose(np.linalg.norm(vectors[0] - vectors[1]), expected)


def test_wide_frames_are_projected_without_loss_of_what_varies():
    axes = np.linalg.qr(rng.normal(size=(40, 3)))[0].T
    narrow, wide = (
        MotionCovariance().fit_transform(X),
        MotionCovariance(n_axes=3).fit_transform([x @ axes for x in X]),
    )
    np.testing.assert_allclose(wide @ wide.T, narrow @ narrow.T, rtol=1e-8)
