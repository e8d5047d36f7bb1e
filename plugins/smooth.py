"""A feature step: write `transform_one`. Try `owbench features=smooth features.sigma=2`."""

import numpy as np
from scipy.ndimage import gaussian_filter1d

from owbench import register
from owbench.base import SequenceTransformer


@register("features", "smooth")
class Smooth(SequenceTransformer):
    """Damp sensor noise with a Gaussian filter along time.

    Parameters
    ----------
    sigma : float
        The filter's standard deviation, in frames.
    """

    def __init__(self, sigma: float = 1.0) -> None:
        self.sigma = sigma

    def check_parameters(self) -> None:
        if not self.sigma > 0:
            raise ValueError(f"sigma must be above 0; got {self.sigma!r}.")

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        return gaussian_filter1d(x, self.sigma, axis=0, mode="nearest")
