"""Perturbations of the frames' values."""

import numpy as np
from numpy.typing import ArrayLike

from owbench.parameters import Fraction, Positive, Seed
from owbench.perturbations.base import Perturbation
from owbench.registry import register
from owbench.sequences import Sequences


@register("perturbation", "noise")
class Noise(Perturbation):
    """Add Gaussian noise to every value.

    Parameters
    ----------
    level : float, default=0.1
        The noise's standard deviation, as a multiple of each feature's in the training frames.
    random_state : int or None, default=0
        The seed.

    Attributes
    ----------
    spread_ : ndarray of shape (n_features,)
        The standard deviation of each feature in the training frames.

    Examples
    --------
    >>> noisy = Noise(level=0.5).fit([[-4, 4]]).transform([np.zeros(10_000)])
    >>> round(float(noisy[0].std()), 1)
    2.0
    """

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        self.spread_ = X.frames.std(axis=0)

    def perturb(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        return x + self.level * self.spread_ * rng.standard_normal(x.shape)


@register("perturbation", "outliers")
class Outliers(Noise):
    """Add strong Gaussian noise to a share of the frames.

    Parameters
    ----------
    level : float, default=0.1
        The share of each sequence's frames. Their number is rounded up or down at random, so that the share
        is right on average in short sequences too.
    size : float, default=5.0
        The noise's standard deviation, as a multiple of each feature's in the training frames.
    random_state : int or None, default=0
        The seed.

    Attributes
    ----------
    spread_ : ndarray of shape (n_features,)
        The standard deviation of each feature in the training frames.

    Examples
    --------
    >>> spoiled = Outliers(level=0.2).fit([[-1, 1]]).transform([np.zeros(50)])
    >>> int(np.count_nonzero(spoiled[0]))
    10
    """

    def __init__(self, *, level: Fraction = 0.1, size: Positive = 5.0, random_state: Seed | None = 0) -> None:
        super().__init__(level=level, random_state=random_state)
        self.size = size

    def perturb(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        is_hit = rng.permutation(len(x)) + rng.random() < self.level * len(x)
        return x + is_hit[:, None] * self.size * self.spread_ * rng.standard_normal(x.shape)
