"""The edit distance on real sequences."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.frame_costs import squared_threshold
from owbench.distances.warping import PathDistance
from owbench.kernels.groups import Packed, pack
from owbench.kernels.recurrences import Edits, Recurrence
from owbench.parameters import check_number
from owbench.registry import register
from owbench.sequences import Sequences


@register("distance", "edr")
class EDR(PathDistance):
    """Edit distance on real sequences: the fewest insertions, deletions and substitutions, per frame.

    Two frames match if they are equal, or if their Euclidean distance is below `epsilon`. The count is
    divided by the longer length. Skipping the first k frames costs k, as in the paper; in aeon it is free.

    Parameters
    ----------
    window : float or None, default=None
        The radius of a Sakoe-Chiba window, as a fraction of the longer length. See `DTW`.
    epsilon : float or None, default=None
        The threshold for a match. None is a quarter of the larger standard deviation of the two sequences,
        taken over all their values.
    independent : bool, default=False
        Whether to align each feature alone, and add up the distances.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses every core that is available to the process.

    Attributes
    ----------
    n_features_in_ : int
        The number of features in a frame, if `fit` was called.

    References
    ----------
    Chen, Özsu and Oria, "Robust and fast similarity search for moving object trajectories", SIGMOD, 2005.

    Examples
    --------
    >>> EDR(epsilon=0.5)([9, 1, 2, 3], [1, 2, 3.2])
    0.25
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"epsilon": [None, 0.25, 0.5, 1.0, 2.0, 4.0]}

    def __init__(
        self,
        window: float | None = None,
        epsilon: float | None = None,
        independent: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.window = window
        self.epsilon = epsilon
        self.independent = independent
        self.n_jobs = n_jobs

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter."""
        super().check_parameters()
        if self.epsilon is not None:
            check_number("epsilon, unless it is None,", self.epsilon)

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        return Edits(substitution=1.0)

    def _pack(self, sequences: Sequences, dtype: type) -> Packed:
        epsilon = (
            _deviations(sequences) / 4 if self.epsilon is None else np.full(len(sequences), self.epsilon)
        )
        return pack(sequences, dtype, np.repeat(squared_threshold(epsilon), sequences.lengths))

    def _value(self, totals: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        return totals / np.maximum(n, m)

    def _max_total(self, values: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        return values * np.maximum(n, m)


def _deviations(sequences: Sequences) -> np.ndarray:
    """Compute the standard deviation of all the values of each sequence."""
    values, starts = sequences.frames.ravel(), sequences.offsets[:-1] * sequences.n_features
    sizes = sequences.lengths * sequences.n_features
    centred = values - np.repeat(np.add.reduceat(values, starts) / sizes, sizes)
    return np.sqrt(np.add.reduceat(centred**2, starts) / sizes)
