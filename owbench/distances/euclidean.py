"""The Euclidean distance between whole sequences."""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from owbench.distances.base import Alignment
from owbench.distances.blocks import BlockDistance
from owbench.distances.limits import check_matrix_size
from owbench.distances.tasks import Block
from owbench.kernels.costs import aligned_empty
from owbench.kernels.lockstep import lockstep, padded
from owbench.kernels.simd import LANES
from owbench.registry import register
from owbench.sequences import Sequences

# A pair takes time linear in its length, so a block can hold this many times more pairs than usual.
BLOCK_FACTOR = 32


@register("distance", "euclidean")
class Euclidean(BlockDistance):
    """The Euclidean distance between whole sequences, with no warping.

    It is the square root of the summed squared differences of all values. The shorter sequence is first
    resampled to the length of the longer by linear interpolation; aeon cuts the longer one off instead.

    Parameters
    ----------
    n_jobs : int or None, default=-1
        The number of threads. -1 uses every core that is available to the process.

    Attributes
    ----------
    n_features_in_ : int
        The number of features in a frame, if `fit` was called.

    Examples
    --------
    >>> Euclidean()([0, 0], [3, 4]), Euclidean()([0, 2], [0, 1, 2])
    (5.0, 0.0)
    """

    def __init__(self, *, n_jobs: int | None = -1) -> None:
        self.n_jobs = n_jobs

    def align(self, x: ArrayLike, y: ArrayLike) -> Alignment:
        """Match the frames that lie at the same share of their sequences' lengths.

        Parameters
        ----------
        x, y : array-like of shape (n_frames, n_features)
            The query and the reference.

        Returns
        -------
        Alignment
            The distance, and the weights with which the shorter sequence is resampled. For equal lengths,
            the plan is the identity.
        """
        x, y = self._check_pair(x, y)
        return Alignment(BlockDistance.between(self, x, y), partial(_interpolation, len(x), len(y)))

    def _prepare(self, sequences: Sequences, dtype: type) -> tuple[np.ndarray, np.ndarray]:
        return padded(sequences.frames), sequences.offsets.copy()

    def _block_shape(self, pairs: int, n_queries: int, n_references: int) -> tuple[int, int]:
        return super()._block_shape(min(pairs * BLOCK_FACTOR, 2**18), n_queries, n_references)

    def _compare(self, queries: Any, references: Any, block: Block) -> np.ndarray:
        sides = (queries[1], block.rows), (references[1], block.columns)
        longest = max((offsets[chosen + 1] - offsets[chosen]).max() for offsets, chosen in sides)
        memory, squares = aligned_empty(longest * queries[0].shape[1] + LANES), np.empty(block.shape)
        lockstep(queries, block.rows, references, block.columns, memory, squares)
        return np.sqrt(squares, out=squares)


def _interpolation(n: int, m: int) -> np.ndarray:
    if n < m:
        return _interpolation(m, n).T
    check_matrix_size(n, m, "A dense plan", "Align shorter pieces, or read only the value.")
    return np.maximum(1 - np.abs(np.linspace(0, m - 1, n)[:, None] - np.arange(m)), 0)
