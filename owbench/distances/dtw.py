"""Dynamic time warping and its normalised forms."""

from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from owbench.distances.base import Alignment
from owbench.distances.blocks import Block
from owbench.distances.limits import check_matrix_size
from owbench.distances.warping import WarpingDistance, warping_block
from owbench.kernels.warping import ACROSS, DOWN, best_moves
from owbench.parameters import check_choice, check_number
from owbench.registry import register
from owbench.sequences import Sequences


@register("distance", "ndtw", normalize="steps", summary="DTW divided by the cells on its best path.")
@register("distance", "ldtw", normalize="length", summary="DTW divided by the reference's length.")
@register("distance", "dtw")
class DTW(WarpingDistance):
    """Dynamic time warping: the least sum of squared frame distances along a monotone path.

    The steps are (1, 0), (0, 1) and (1, 1). No square root is taken.

    Parameters
    ----------
    normalize : None, "length" or "steps"
        Divide by nothing, by the reference's length (lDTW), or by the cells on the best path (nDTW).
    window : float or None
        The radius of a Sakoe-Chiba window about the corner-to-corner diagonal, as a fraction of the
        longer length. Even 0 leaves a path.
    n_jobs : int
        Threads; -1 is every core that this process may use.
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"window": [None, 0.05, 0.1, 0.2]}

    def __init__(
        self, normalize: str | None = None, window: float | None = None, n_jobs: int | None = -1
    ) -> None:
        self.normalize = normalize
        self.window = window
        self.n_jobs = n_jobs

    def check_parameters(self) -> None:
        super().check_parameters()
        check_choice("normalize", self.normalize, (None, "length", "steps"))
        if self.window is not None:
            check_number("window, a fraction of the longer length,", self.window, high=1)

    def align(self, x: ArrayLike, y: ArrayLike) -> Alignment:
        """The value, and a plan that is 1 on the best path and 0 elsewhere."""
        x, y = self._check_pair(x, y)
        return Alignment(self.between(x, y), partial(_best_path, x, y, self._window))

    @property
    def _window(self) -> float:
        return 1.0 if self.window is None else float(self.window)

    def _block(self, queries: Sequences, references: Sequences) -> Block:
        block = warping_block(queries, references, self._window, per_step=self.normalize == "steps")
        if self.normalize != "length":
            return block
        lengths = references.lengths
        return lambda rows, columns, stop: block(rows, columns, stop) / lengths[columns]


def _best_path(x: np.ndarray, y: np.ndarray, window: float) -> np.ndarray:
    check_matrix_size(len(x), len(y), "A dense plan", "Align shorter pieces, or read only the value.")
    moves, plan = best_moves(x, y, window), np.zeros((len(x), len(y)))
    i, j = len(x) - 1, len(y) - 1
    while i >= 0:
        plan[i, j], move = 1, int(moves[i, j])
        i, j = i - (move != ACROSS), j - (move != DOWN)
    return plan
