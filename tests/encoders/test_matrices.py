import numpy as np
import pytest
import scipy.linalg
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from sklearn.metrics.pairwise import euclidean_distances, polynomial_kernel, rbf_kernel

from owbench.encoders import Encoder, KernelizedCovariance, KerRP, LogCovariance


def kernelized(x):
    return np.cov(np.exp(x / (5 * np.mean(np.sqrt(np.abs(x)))) ** 2).T)


def between_features_rbf(x):
    width = 2.6 * euclidean_distances(x.T)[np.triu_indices(x.shape[1], 1)].mean()
    return rbf_kernel(x.T, gamma=0.5 / width**2)


def between_features_polynomial(x):
    return polynomial_kernel(x.T, degree=2, gamma=x.shape[1] / np.sum(x**2), coef0=1)


@pytest.mark.filterwarnings("ignore:logm result may be inaccurate")
@pytest.mark.parametrize(
    ("encoder", "matrix"),
    [
        (LogCovariance(), lambda x: np.cov(x.T)),
        (KernelizedCovariance(), kernelized),
        (KerRP(), between_features_rbf),
        (KerRP(kernel="polynomial"), between_features_polynomial),
    ],
)
@given(seed=st.integers(0, 999), length=st.integers(2, 12))
def test_gives_the_matrix_logarithm_with_its_frobenius_norm(encoder, matrix, seed, length):
    x = np.random.default_rng(seed).normal(size=(length, 5))
    logarithm = scipy.linalg.logm(matrix(x) + 1e-6 * np.eye(5)).real
    rows, columns = np.triu_indices(5)
    expected = logarithm[rows, columns] * np.where(rows == columns, 1, np.sqrt(2))
    assert_allclose(encoder.transform([x])[0], expected, atol=1e-6)


def test_large_values_leave_the_null_directions_at_the_ridge():
    vector = LogCovariance().transform([1e9 * np.array([[1.0, 1, 1], [-1, -1, -1]])])[0]
    assert np.sum(vector**2) == pytest.approx(np.log(6e18) ** 2 + 2 * np.log(1e-6) ** 2)


def test_a_spike_among_zeros_does_not_overflow():
    x = np.zeros((200, 2))
    x[7, 0] = 1
    exponent = 400**2 / 25
    assert_allclose(KernelizedCovariance().transform([x])[0], [2 * exponent - np.log(200), 0, np.log(1e-6)])


def test_an_encoder_whose_size_varies_is_told_so():
    class Flatten(Encoder):
        def transform_one(self, x):
            return x.ravel()

    with pytest.raises(ValueError, match="6 values for sequence 1 and 4 for sequence 0"):
        Flatten().transform([np.ones((2, 2)), np.ones((3, 2))])
