"""The baseline: no reduction."""

import numpy as np

from owbench.reducers.base import Reducer
from owbench.registry import register


@register("reducer", "none")
class NoReduction(Reducer):
    """Keep every feature.

    Attributes
    ----------
    n_features_in_ : int
        The number of features in a frame.

    Examples
    --------
    >>> NoReduction().fit_transform([[[1, 2], [3, 4]]])[0].tolist()
    [[1.0, 2.0], [3.0, 4.0]]
    """

    uses_labels = False

    @property
    def n_components_(self) -> int:  # type: ignore[override]
        """The output size, which equals the number of input features."""
        return self.n_features_in_

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        """Return a sequence unchanged.

        Parameters
        ----------
        x : ndarray of shape (n_frames, n_features)
            A checked sequence.

        Returns
        -------
        ndarray of shape (n_frames, n_components)
            The same frames.
        """
        return x
