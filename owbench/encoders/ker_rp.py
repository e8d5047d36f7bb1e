"""Kernel matrices between a sequence's features."""

from typing import Any, ClassVar, Literal

import numpy as np
from scipy.spatial.distance import pdist, squareform

from owbench.encoders.base import Encoder
from owbench.encoders.limits import check_matrix_features
from owbench.encoders.symmetric import log_vector
from owbench.parameters import Count, Positive, check_number
from owbench.registry import register


@register(
    "encoder",
    "ker_rp_pol",
    kernel="polynomial",
    summary="The logarithm of the polynomial kernel matrix between the features; use it with rbf_svm.",
)
@register("encoder", "ker_rp_rbf")
class KerRP(Encoder):
    """The logarithm of the RBF kernel matrix between the features; use it with rbf_svm.

    A feature is the vector f of its values over the frames. It takes at most 1,500 features, and tells
    nothing about sequences with only one.

    Parameters
    ----------
    kernel : "rbf" or "polynomial"
        `exp(-|f - g|² / (2 s²))`, or `(1 + f·g / m) ** degree` with m the features' mean of `f·f`.
    width : float
        s is this many times the mean distance between two features.
    degree : int
        The polynomial's degree.
    ridge : float
        Added to the diagonal before the logarithm.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    Wang, Zhang, Zhou, Tang and Li, "Beyond Covariance: Feature Representation with Nonlinear Kernel
    Matrices", ICCV 2015.

    Examples
    --------
    >>> import numpy as np
    >>> from owbench.encoders import KerRP
    >>> X = np.random.default_rng(0).normal(size=(4, 20, 3))
    >>> KerRP().fit_transform(X).shape
    (4, 6)
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"ridge": [1e-6, 1e-4, 1e-2]}

    def __init__(
        self,
        *,
        kernel: Literal["rbf", "polynomial"] = "rbf",
        width: Positive = 2.6,
        degree: Count = 2,
        ridge: Positive = 1e-6,
    ) -> None:
        self.kernel = kernel
        self.width = width
        self.degree = degree
        self.ridge = ridge

    def check_parameters(self) -> None:
        """Raise a ValueError for an invalid parameter."""
        super().check_parameters()
        check_number("degree", self.degree, low=1, high=10)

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
        eigenvalues, axes = np.linalg.eigh(self._kernel_matrix(x))
        kept = eigenvalues > len(axes) * np.finfo(float).eps * eigenvalues[-1]
        return log_vector(axes[:, kept], np.log(eigenvalues[kept]), self.ridge)

    def _check_features(self, n_features: int) -> None:
        check_matrix_features(n_features, type(self).__name__)

    def _kernel_matrix(self, x: np.ndarray) -> np.ndarray:
        if self.kernel == "polynomial":
            products = x.T @ x
            return (1 + products / (np.diag(products).mean() or 1.0)) ** self.degree
        distances = pdist(np.ascontiguousarray(x.T))
        width = self.width * distances.mean() if distances.any() else 1.0
        return np.exp(-((squareform(distances) / width) ** 2) / 2)
