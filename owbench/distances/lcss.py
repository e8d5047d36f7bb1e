"""The longest common subsequence distance."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.frame_costs import squared_threshold
from owbench.distances.warping import PathDistance
from owbench.kernels.groups import Packed, pack
from owbench.kernels.recurrences import DIAGONAL, Edits, Recurrence
from owbench.parameters import check_number
from owbench.registry import register
from owbench.sequences import Sequences


@register("distance", "lcss")
class LCSS(PathDistance):
    """Longest common subsequence: the share of the shorter sequence's frames that find no match.

    Two frames match if their Euclidean distance is at most `epsilon`. The plan of `align` marks only matches.

    Parameters
    ----------
    window : float or None, default=None
        The radius of a Sakoe-Chiba window, as a fraction of the longer length. See `DTW`.
    epsilon : float, default=1.0
        The threshold for a match.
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
    Vlachos, Kollios and Gunopulos, "Discovering similar multidimensional trajectories", ICDE, 2002.

    Examples
    --------
    >>> LCSS(epsilon=0.5)([1, 9, 3, 4], [0, 1, 2, 3, 4])
    0.25
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"epsilon": [1.0, 0.25, 0.5, 2.0, 4.0]}

    def __init__(
        self,
        window: float | None = None,
        epsilon: float = 1.0,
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
        check_number("epsilon", self.epsilon)

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        # The total counts the unmatched frames of both sequences. Unlike the matches, that suits pruning.
        return Edits(substitution=2.0)

    def _pack(self, sequences: Sequences, dtype: type) -> Packed:
        return pack(sequences, dtype, squared_threshold(np.nextafter(float(self.epsilon), np.inf)))

    def _value(self, totals: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        return (totals - np.abs(n - m)) / (2 * np.minimum(n, m))

    def _max_total(self, values: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        return values * 2 * np.minimum(n, m) + np.abs(n - m)

    def _cells(self, path: np.ndarray, n: int, m: int) -> tuple[np.ndarray, np.ndarray]:
        return super()._cells(path[path[:, 2] == DIAGONAL], n, m)
