"""A reducer: `learn` finds the directions. Try `owbench -m reducer=pca,slow_features dim=2,5`."""

import numpy as np
from numpy.typing import ArrayLike

from owbench import register
from owbench.reducers import LinearReducer, discriminant_directions
from owbench.sequences import Sequences


@register("reducer", "slow_features")
class SlowFeatures(LinearReducer):
    """Slow feature analysis: the directions that vary most for how little they change between frames.

    Parameters
    ----------
    n_components : int or None
        The output size. None gives every direction.
    shrinkage : float
        This share of its mean eigenvalue is added to the scatter of the steps.
    """

    def __init__(self, n_components: int | None = None, shrinkage: float = 0.1) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        mean = X.frames.mean(axis=0)
        centred = X.frames - mean
        steps = np.concatenate([np.diff(x, axis=0) for x in X])
        directions, slowness = discriminant_directions(centred.T @ centred, steps.T @ steps, self.shrinkage)
        self.set_projection(mean, directions, slowness)
