"""The soft-DTW divergence."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.frame_costs import auto_scale
from owbench.distances.scale import ScaledDistance
from owbench.distances.tasks import Block
from owbench.distances.warping import WarpingDistance
from owbench.kernels.groups import Packed
from owbench.kernels.recurrences import Recurrence, SoftWarp
from owbench.parameters import check_number
from owbench.registry import register
from owbench.sequences import Sequences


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

    def __init__(
        self,
        gamma: float = 1.0,
        cost_scale: float | str = "auto",
        n_jobs: int | None = -1,
        frame_cost: str = "sqeuclidean",
        independent: bool = False,
    ) -> None:
        self.gamma = gamma
        self.cost_scale = cost_scale
        self.n_jobs = n_jobs
        self.frame_cost = frame_cost
        self.independent = independent

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter."""
        super().check_parameters()
        check_number("gamma", self.gamma, above=True)

    def _auto_scale(self, sequences: Sequences) -> float:
        return float(np.mean([auto_scale(channel, self.frame_cost) for channel in self._channels(sequences)]))

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        return SoftWarp(float(self.gamma) * self._resolved("cost_scale"))

    @property
    def _can_prune(self) -> bool:
        return False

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
