"""The soft-DTW divergence."""

from concurrent.futures import CancelledError
from functools import reduce
from typing import Any, ClassVar

import numpy as np
from scipy.spatial.distance import cdist

from owbench.distances.automatic import PositiveOrAuto
from owbench.distances.frame_costs import SCIPY_METRICS, FrameCost
from owbench.distances.limits import MATRIX_ENTRIES, check_matrix_size
from owbench.distances.matching import BlockMatcher, Pull
from owbench.distances.scale import ScaledDistance
from owbench.distances.tasks import Block
from owbench.distances.warping import WarpingDistance
from owbench.kernels.groups import Packed
from owbench.kernels.recurrences import Recurrence, SoftWarp
from owbench.kernels.soft_alignment import soft_alignment
from owbench.parameters import Positive
from owbench.registry import register
from owbench.sequences import Sequences


class SoftMatcher(BlockMatcher):
    """Aligns each group of features by its expected alignment, and follows the divergence's gradient."""

    @property
    def is_smooth(self) -> bool:
        return self.distance.frame_cost == "sqeuclidean"

    def pull(
        self,
        centre: np.ndarray,
        members: np.ndarray,
        weights: np.ndarray,
        values: np.ndarray,
        stop: np.ndarray,
    ) -> Pull:
        sums, masses = np.zeros(centre.shape), np.zeros(centre.shape)
        for features in self.distance._groups(centre.shape[1]):
            own = centre[:, features]
            for member, weight in zip(members, weights, strict=True):
                if stop[0]:
                    raise CancelledError
                x = self.sequences[member][:, features]
                plan = self.distance._expected_alignment(own, x)
                sums[:, features] += weight * (plan @ x)
                masses[:, features] += weight * plan.sum(axis=1, keepdims=True)
            if self.is_smooth:
                # The divergence's term for the centre against itself, which undoes the blur of soft plans.
                plan = self.distance._expected_alignment(own, own)
                sums[:, features] += weights.sum() * (plan.sum(axis=1, keepdims=True) * own - plan @ own)
        return Pull(sums, masses)


@register("distance", "soft_dtw")
class SoftDTW(ScaledDistance, WarpingDistance):
    """Soft-DTW divergence: DTW with a soft minimum, less each sequence's value against itself.

    The value is `s(x, y) - (s(x, x) + s(y, y)) / 2`, where s takes `-g log Σ exp(-cost / g)` for
    DTW's minimum, with `g = gamma · cost_scale`.

    Parameters
    ----------
    gamma : float, default=1.0
        The softness of the minimum. Towards 0, the divergence becomes DTW.
    cost_scale : float or str, default="auto"
        The unit of gamma; "auto", "auto*4" and "auto/4" are as in `OPW`. 1 gives tslearn's gamma.
        With `independent`, "auto" is the mean of the features' own scales.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses every core that is available to the process.
    frame_cost : {"sqeuclidean", "euclidean", "cityblock", "cosine"}, default="sqeuclidean"
        The cost of matching two frames.
    independent : bool, default=False
        Whether to align each feature alone, and add up the distances.

    Attributes
    ----------
    cost_scale_ : float
        The cost scale as a number.
    n_features_in_ : int
        The number of features in a frame.

    References
    ----------
    Blondel, Mensch and Vert, "Differentiable divergences between time series", AISTATS, 2021.

    Examples
    --------
    >>> round(SoftDTW(gamma=0.01, cost_scale=1)([0, 1, 2], [0, 1, 4]), 3)
    4.0
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"gamma": [1.0, 0.1, 10.0]}
    _matcher = SoftMatcher
    _can_prune = False

    def __init__(
        self,
        *,
        gamma: Positive = 1.0,
        cost_scale: PositiveOrAuto = "auto",
        n_jobs: int | None = -1,
        frame_cost: FrameCost = "sqeuclidean",
        independent: bool = False,
    ) -> None:
        self.gamma = gamma
        self.cost_scale = cost_scale
        self.n_jobs = n_jobs
        self.frame_cost = frame_cost
        self.independent = independent

    def _plan(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        groups = self._groups(x.shape[1])
        plans = (self._expected_alignment(x[:, group], y[:, group]) for group in groups)
        return reduce(np.add, plans) / len(groups)

    def _expected_alignment(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        check_matrix_size(len(x), len(y), "A soft alignment", "Align shorter pieces.", MATRIX_ENTRIES // 4)
        frames = (self._frames(Sequences.pack([z])).frames for z in (x, y))
        return soft_alignment(cdist(*frames, SCIPY_METRICS[self._cost()]), self._width())[1]

    def _width(self) -> float:
        return float(self.gamma) * self._resolved("cost_scale")

    def _auto_value(self, name: str, sequences: Sequences) -> float:
        return float(np.mean(self._scales(sequences, self.frame_cost)))

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        return SoftWarp(self._width())

    def _prepare(self, sequences: Sequences, dtype: type) -> Any:
        return super()._prepare(sequences, dtype), np.full(len(sequences), np.nan)

    def _compare(self, queries: Any, references: Any, block: Block) -> np.ndarray:
        own = self._own_values(queries, block.rows[:, None], block.stop)
        own = own + self._own_values(references, block.columns, block.stop)
        return super()._compare(queries[0], references[0], block) - own / 2

    def _own_values(self, side: Any, indices: np.ndarray, stop: np.ndarray) -> np.ndarray:
        """Give s(x, x). The first block that needs a value computes it, so that Ctrl-C can stop that too."""
        channels, known = side
        missing = np.unique(indices[np.isnan(known[indices])])
        if len(missing):
            values = super()._compare(channels, channels, Block(missing, missing[:, None], stop))
            known[missing] = np.nan if stop[0] else values[:, 0]
        return known[indices]
