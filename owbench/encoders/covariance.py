"""Encoders by the covariance of a sequence's frames."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from owbench.distances.automatic import PositiveOrAuto, auto_factor
from owbench.distances.frame_costs import auto_scale
from owbench.encoders.base import Encoder
from owbench.encoders.limits import check_matrix_features
from owbench.encoders.symmetric import log_vector
from owbench.parameters import Positive
from owbench.registry import register
from owbench.sequences import Sequences

AUTO_RIDGE = 1e-6


@register("encoder", "log_cov")
class LogCovariance(Encoder):
    """The matrix logarithm of the covariance of the frames; use it with rbf_svm.

    It takes at most 1,500 features.

    Parameters
    ----------
    ridge : float or str
        Added to the diagonal before the logarithm. A number is in the data's squared units. With "auto", the
        frames are divided by `scale_` and the ridge is 1e-6. "auto*100" is 100 times that ridge.

    Attributes
    ----------
    scale_ : float
        The root of the training features' mean variance. Without `fit`, 1 is used.
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    Arsigny, Fillard, Pennec and Ayache, "Log-Euclidean Metrics for Fast and Simple Calculus on Diffusion
    Tensors", Magnetic Resonance in Medicine, 2006.

    Examples
    --------
    >>> import numpy as np
    >>> from owbench.encoders import LogCovariance
    >>> X = np.random.default_rng(0).normal(size=(4, 20, 3))
    >>> LogCovariance().fit_transform(X).shape
    (4, 6)
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"ridge": ["auto", "auto*100", "auto*10000"]}

    def __init__(self, *, ridge: PositiveOrAuto = "auto") -> None:
        self.ridge = ridge

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        """Measure the scale of the frames.

        Parameters
        ----------
        X : Sequences
            The checked training sequences.
        y : array-like or None
            Ignored.
        """
        self.scale_ = (2 * auto_scale(X, "sqeuclidean") / X.n_features) ** 0.5

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        """Encode one sequence.

        Parameters
        ----------
        x : ndarray of shape (n_frames, n_features)
            A checked sequence.

        Returns
        -------
        ndarray of shape (n_features * (n_features + 1) / 2,)
            The upper triangle of the logarithm, scaled so that distances are log-Euclidean.
        """
        if not isinstance(self.ridge, str):
            return _log_covariance(x, self.ridge)
        scale = getattr(self, "scale_", 1.0)
        return _log_covariance(x, AUTO_RIDGE * auto_factor(self.ridge), log_factor=-np.log(scale))

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _check_features(self, n_features: int) -> None:
        check_matrix_features(n_features, type(self).__name__)


@register("encoder", "kernelized_cov")
class KernelizedCovariance(Encoder):
    """The log-covariance of the frames after an exponential map; use it with rbf_svm.

    Each value becomes `exp(value / s²)`. It takes at most 1,500 features.

    Parameters
    ----------
    width : float
        s is this many times the sequence's mean of `sqrt(abs(value))`.
    ridge : float
        Added to the diagonal before the logarithm.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    Cavazza, Zunino, San Biagio and Murino, "Kernelized Covariance for Action Recognition", ICPR 2016.

    Examples
    --------
    >>> import numpy as np
    >>> from owbench.encoders import KernelizedCovariance
    >>> X = np.random.default_rng(0).normal(size=(4, 20, 3))
    >>> KernelizedCovariance().fit_transform(X).shape
    (4, 6)
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"ridge": [1e-6, 1e-4, 1e-2]}

    def __init__(self, *, width: Positive = 5.0, ridge: Positive = 1e-6) -> None:
        self.width = width
        self.ridge = ridge

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        """Encode one sequence.

        Parameters
        ----------
        x : ndarray of shape (n_frames, n_features)
            A checked sequence.

        Returns
        -------
        ndarray of shape (n_features * (n_features + 1) / 2,)
            The upper triangle of the logarithm, scaled so that distances are log-Euclidean.
        """
        exponents = x / ((self.width * np.sqrt(np.abs(x)).mean()) ** 2 or 1.0)
        # A spike among zeros would overflow, so the largest factor stays a logarithm.
        largest = exponents.max()
        return _log_covariance(np.exp(exponents - largest), self.ridge, log_factor=largest)

    def _check_features(self, n_features: int) -> None:
        check_matrix_features(n_features, type(self).__name__)


def _log_covariance(x: np.ndarray, ridge: float, log_factor: float = 0.0) -> np.ndarray:
    """The encoded covariance of `x · exp(log_factor)`."""
    shifted = x - x[0]  # so that a constant feature is exactly zero
    # Singular values are used because rounding errors in the covariance itself can exceed the ridge.
    _, singular_values, axes = np.linalg.svd(shifted - shifted.mean(axis=0), full_matrices=False)
    kept = singular_values > max(x.shape) * np.finfo(float).eps * singular_values[0]
    log_variances = 2 * (np.log(singular_values[kept]) + log_factor) - np.log(max(len(x) - 1, 1))
    return log_vector(axes[kept].T, log_variances, ridge)
