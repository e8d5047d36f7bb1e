"""The base class of perturbations."""

import numpy as np

from owbench.base import SequenceTransformer
from owbench.parameters import NonNegative, Seed
from owbench.sequences import Sequences


class Perturbation(SequenceTransformer):
    """A random change to sequences, whose strength is `level`.

    A subclass defines `perturb`, and also `learn` if it needs something from the training sequences.
    A run fits it on the training sequences, and applies it to the raw test sequences only.

    Parameters
    ----------
    level : float, default=0.1
        The strength. Level 0 changes nothing.
    random_state : int or None, default=0
        The seed. With one seed, every level and every method gets the same random numbers.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> class Gain(Perturbation):
    ...     def perturb(self, x, rng):
    ...         return x * (1 + self.level * rng.choice([-1, 1]))
    >>> abs(Gain(level=0.5).transform([[2.0]])[0] - 2)
    array([[1.]])
    """

    def __init__(self, *, level: NonNegative = 0.1, random_state: Seed | None = 0) -> None:
        self.level = level
        self.random_state = random_state

    def perturb(self, x: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Change one checked sequence, for a level above 0. `transform` calls this.

        Parameters
        ----------
        x : ndarray of shape (n_frames, n_features)
            The sequence, which must not be changed in place.
        rng : numpy.random.Generator
            This sequence's own random numbers.

        Returns
        -------
        ndarray of shape (n_frames_out, n_features)
            The changed sequence.
        """
        raise NotImplementedError(f"{type(self).__name__} must define perturb(self, x, rng).")

    def transform_all(self, X: Sequences) -> list[np.ndarray]:
        if self.level == 0:
            return [x.copy() for x in X]
        generators = np.random.default_rng(getattr(self, "random_state", 0)).spawn(len(X))
        return [self.perturb(x, rng) for x, rng in zip(X, generators, strict=True)]
