"""The soft-DTW divergence."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.blocks import Block
from owbench.distances.scale import ScaledDistance
from owbench.distances.warping import WarpingDistance, warping_block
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
    gamma : float
        The softness of the minimum. Towards 0, the divergence becomes DTW.
    cost_scale : float or str
        The unit of gamma; "auto", "auto*4" and "auto/4" are as in OPW. 1 gives tslearn's gamma.
    n_jobs : int
        Threads; -1 is every core that this process may use.
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"gamma": [1.0, 0.1, 10.0]}

    def __init__(self, gamma: float = 1.0, cost_scale: float | str = "auto", n_jobs: int | None = -1) -> None:
        self.gamma = gamma
        self.cost_scale = cost_scale
        self.n_jobs = n_jobs

    def check_parameters(self) -> None:
        super().check_parameters()
        check_number("gamma", self.gamma, above=True)

    def _block(self, queries: Sequences, references: Sequences) -> Block:
        gamma = float(self.gamma) * self._resolved("cost_scale")
        across = warping_block(queries, references, gamma=gamma)
        own_query, own_reference = _OwnValues(queries, gamma), _OwnValues(references, gamma)
        return lambda rows, columns, stop: (
            across(rows, columns, stop) - (own_query(rows, stop)[:, None] + own_reference(columns, stop)) / 2
        )


class _OwnValues:
    """s(x, x), worked out by the first block that needs it, where Ctrl-C can stop it."""

    def __init__(self, sequences: Sequences, gamma: float) -> None:
        self._block = warping_block(sequences, sequences, gamma=gamma)
        self._values = np.full(len(sequences), np.nan)

    def __call__(self, indices: np.ndarray, stop: np.ndarray) -> np.ndarray:
        for index in indices[np.isnan(self._values[indices]), None]:
            self._values[index] = self._block(index, index, stop)[0]
        return self._values[indices]
