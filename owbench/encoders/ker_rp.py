"""Kernel matrices between a sequence's features (Wang et al., "Beyond Covariance", ICCV 2015)."""

from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import pdist, squareform

from owbench.encoders.base import Encoder
from owbench.encoders.symmetric import log_vector
from owbench.parameters import check_choice, check_count, check_number
from owbench.registry import register


@register(
    "encoder",
    "ker_rp_pol",
    kernel="polynomial",
    summary="The logarithm of the polynomial kernel matrix between the features; pair it with rbf_svm.",
)
@register("encoder", "ker_rp_rbf")
class KerRP(Encoder):
    """The logarithm of the RBF kernel matrix between the features; pair it with rbf_svm.

    A feature is the vector f of its values over the frames.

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
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"ridge": [1e-6, 1e-4, 1e-2]}

    def __init__(self, kernel: str = "rbf", width: float = 2.6, degree: int = 2, ridge: float = 1e-6) -> None:
        self.kernel = kernel
        self.width = width
        self.degree = degree
        self.ridge = ridge

    def check_parameters(self) -> None:
        check_choice("kernel", self.kernel, ("rbf", "polynomial"))
        check_number("width", self.width, above=True)
        check_number("degree", check_count("degree", self.degree), low=1, high=10)
        check_number("ridge", self.ridge, above=True)

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        eigenvalues, axes = np.linalg.eigh(self._kernel_matrix(x))
        kept = eigenvalues > len(axes) * np.finfo(float).eps * eigenvalues[-1]
        return log_vector(axes[:, kept], np.log(eigenvalues[kept]), self.ridge)

    def _kernel_matrix(self, x: np.ndarray) -> np.ndarray:
        if self.kernel == "polynomial":
            products = x.T @ x
            return (1 + products / (np.diag(products).mean() or 1.0)) ** self.degree
        distances = pdist(np.ascontiguousarray(x.T))
        width = self.width * distances.mean() if distances.any() else 1.0
        return np.exp(-((squareform(distances) / width) ** 2) / 2)
