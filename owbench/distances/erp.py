"""The edit distance with real penalty."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.warping import PathDistance
from owbench.kernels.groups import Packed, pack
from owbench.kernels.recurrences import RealPenalty, Recurrence
from owbench.parameters import check_number
from owbench.registry import register
from owbench.sequences import LARGEST_VALUE, Sequences


@register("distance", "erp")
class ERP(PathDistance):
    """Edit distance with real penalty: a skipped frame costs its distance from a fixed value.

    A match costs the Euclidean distance between its frames. Without a window, ERP is a metric. Skipping the
    first k frames costs the sum of their k penalties, as in the paper; aeon charges for the whole sequence.

    Parameters
    ----------
    window : float or None, default=None
        The radius of a Sakoe-Chiba window, as a fraction of the longer length. See `DTW`.
    g : float, default=0.0
        The value of every feature in a gap.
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
    Chen and Ng, "On the marriage of Lp-norms and edit distance", VLDB, 2004.

    Examples
    --------
    >>> ERP()([1, 5, 6], [5, 6])
    1.0
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"window": [None, 0.05, 0.1, 0.2]}
    frame_cost = "euclidean"
    _has_float32 = True

    def __init__(
        self, window: float | None = None, g: float = 0.0, independent: bool = False, n_jobs: int | None = -1
    ) -> None:
        self.window = window
        self.g = g
        self.independent = independent
        self.n_jobs = n_jobs

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter."""
        super().check_parameters()
        check_number("g", self.g, low=-LARGEST_VALUE, high=LARGEST_VALUE)

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        return RealPenalty()

    def _pack(self, sequences: Sequences, dtype: type) -> Packed:
        return pack(sequences, dtype, np.linalg.norm(sequences.frames - self.g, axis=1))
