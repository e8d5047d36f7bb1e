"""Covariance encoders. The kernelized one is from Cavazza et al., ICPR 2016."""

from typing import Any, ClassVar

import numpy as np

from owbench.encoders.base import Encoder
from owbench.encoders.symmetric import log_vector
from owbench.parameters import check_number
from owbench.registry import register


@register("encoder", "log_cov")
class LogCovariance(Encoder):
    """The matrix logarithm of the covariance of the frames; pair it with rbf_svm.

    Parameters
    ----------
    ridge : float
        Added to the diagonal before the logarithm, in the data's squared units.
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"ridge": [1e-6, 1e-4, 1e-2]}

    def __init__(self, ridge: float = 1e-6) -> None:
        self.ridge = ridge

    def check_parameters(self) -> None:
        check_number("ridge", self.ridge, above=True)

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        return _log_covariance(x, self.ridge)


@register("encoder", "kernelized_cov")
class KernelizedCovariance(Encoder):
    """The log-covariance of the frames after an exponential map; pair it with rbf_svm.

    Each value becomes `exp(value / s²)`.

    Parameters
    ----------
    width : float
        s is this many times the sequence's mean of `sqrt(abs(value))`.
    ridge : float
        Added to the diagonal before the logarithm.
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"ridge": [1e-6, 1e-4, 1e-2]}

    def __init__(self, width: float = 5.0, ridge: float = 1e-6) -> None:
        self.width = width
        self.ridge = ridge

    def check_parameters(self) -> None:
        check_number("width", self.width, above=True)
        check_number("ridge", self.ridge, above=True)

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        exponents = x / ((self.width * np.sqrt(np.abs(x)).mean()) ** 2 or 1.0)
        # A spike among zeros would overflow, so the largest factor stays a logarithm.
        largest = exponents.max()
        return _log_covariance(np.exp(exponents - largest), self.ridge, log_factor=largest)


def _log_covariance(x: np.ndarray, ridge: float, log_factor: float = 0.0) -> np.ndarray:
    """The encoded covariance of `x · exp(log_factor)`."""
    shifted = x - x[0]  # so that a constant feature is exactly zero
    # From singular values: in the covariance itself, rounding errors can be larger than the ridge.
    _, singular_values, axes = np.linalg.svd(shifted - shifted.mean(axis=0), full_matrices=False)
    kept = singular_values > max(x.shape) * np.finfo(float).eps * singular_values[0]
    log_variances = 2 * (np.log(singular_values[kept]) + log_factor) - np.log(max(len(x) - 1, 1))
    return log_vector(axes[kept].T, log_variances, ridge)
