"""Derivative dynamic time warping."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.frame_costs import FrameCost
from owbench.distances.warping import PathDistance
from owbench.kernels.groups import Packed
from owbench.kernels.paths import Paths
from owbench.kernels.recurrences import Recurrence, Warp
from owbench.parameters import Fraction
from owbench.registry import register
from owbench.sequences import Sequences


@register("distance", "ddtw")
class DDTW(PathDistance):
    """Derivative DTW: DTW on the slopes of the sequences, which ignores their levels.

    The slope at frame i is `((x[i] - x[i-1]) + (x[i+1] - x[i-1]) / 2) / 2`, so the first and last frames have
    none. A sequence of one or two frames has one slope: its last frame minus its first. aeon refuses it.

    Parameters
    ----------
    window : float or None, default=None
        The radius of a Sakoe-Chiba window, as a fraction of the longer length. See `DTW`.
    frame_cost : {"sqeuclidean", "euclidean", "cityblock", "cosine"}, default="sqeuclidean"
        The cost of matching two frames.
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
    Keogh and Pazzani, "Derivative dynamic time warping", SIAM International Conference on Data Mining, 2001.

    Examples
    --------
    >>> DDTW()([0, 1, 2, 3], [10, 11, 12, 13, 14])
    0.0
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"window": [None, 0.05, 0.1, 0.2]}
    _has_float32 = True

    def __init__(
        self,
        *,
        window: Fraction | None = None,
        frame_cost: FrameCost = "sqeuclidean",
        independent: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.window = window
        self.frame_cost = frame_cost
        self.independent = independent
        self.n_jobs = n_jobs

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        return Warp()

    def _frames(self, sequences: Sequences) -> Sequences:
        return super()._frames(Sequences.pack([_slopes(x) for x in sequences]))

    def _cells(self, paths: Paths, n: int, m: np.ndarray) -> Paths:
        # Slopes start at the second frame. The first frames are matched with each other, and so are the last.
        pairs, none = np.arange(len(m)), np.zeros_like(m)
        inner = paths._replace(rows=paths.rows + (n > 2), columns=paths.columns + (m[paths.pairs] > 2))
        ends = Paths(pairs, none, none, none), Paths(pairs, none + n - 1, m - 1, none)
        return Paths(*np.hstack([inner, *ends]))


def _slopes(x: np.ndarray) -> np.ndarray:
    return ((x[1:-1] - x[:-2]) + (x[2:] - x[:-2]) / 2) / 2 if len(x) > 2 else x[-1:] - x[:1]
