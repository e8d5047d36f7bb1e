"""The longest common subsequence distance."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.automatic import NonNegativeOrAuto
from owbench.distances.frame_costs import squared_threshold
from owbench.distances.warping import PathDistance
from owbench.kernels.groups import Packed, pack
from owbench.kernels.paths import Paths
from owbench.kernels.recurrences import DIAGONAL, Edits, Recurrence
from owbench.parameters import Fraction
from owbench.registry import register
from owbench.sequences import Sequences

# The share of the frames' spread within which two frames match, unless `epsilon` is given.
MATCH_SHARE = 0.4


@register("distance", "lcss")
class LCSS(PathDistance):
    """Longest common subsequence: the share of the shorter sequence's frames that find no match.

    Two frames match if their Euclidean distance is at most `epsilon`. The plan of `align` marks only matches.
    They are counted along the whole path, as in the paper; in aeon, a window of 0 resets the count.

    Parameters
    ----------
    window : float or None, default=None
        The radius of a Sakoe-Chiba window, as a fraction of the longer length. See `DTW`.
    epsilon : float or str, default="auto"
        The threshold for a match, in the data's units. "auto" is 0.4 times the root mean squared distance of
        the training frames from their mean, or 1 without `fit`. "auto*2" and "auto/2" are multiples of it.
    independent : bool, default=False
        Whether to align each feature alone, and add up the distances.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses every core that is available to the process.

    Attributes
    ----------
    epsilon_ : float
        The threshold as a number, if `fit` was called.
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

    tuning_grid: ClassVar[dict[str, list[Any]]] = {
        "epsilon": ["auto", "auto/4", "auto/2", "auto*1.5", "auto*2"]
    }
    _auto_parameters: ClassVar[dict[str, float | None]] = {"epsilon": 1.0}

    def __init__(
        self,
        *,
        window: Fraction | None = None,
        epsilon: NonNegativeOrAuto = "auto",
        independent: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.window = window
        self.epsilon = epsilon
        self.independent = independent
        self.n_jobs = n_jobs

    def _auto_value(self, name: str, sequences: Sequences) -> float:
        return MATCH_SHARE * self._spread(sequences)

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        # The total counts the unmatched frames of both sequences. Unlike the matches, that suits pruning.
        return Edits(substitution=2.0)

    def _pack(self, sequences: Sequences, dtype: type) -> Packed:
        return pack(sequences, dtype, squared_threshold(np.nextafter(self._resolved("epsilon"), np.inf)))

    def _value(self, totals: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        return (totals - np.abs(n - m)) / (2 * np.minimum(n, m))

    def _max_total(self, values: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        return values * 2 * np.minimum(n, m) + np.abs(n - m)

    def _cells(self, paths: Paths, n: int, m: np.ndarray) -> Paths:
        return Paths(*(values[paths.moves == DIAGONAL] for values in paths))
