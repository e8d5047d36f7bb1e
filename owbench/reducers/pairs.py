"""The scatter between the classes' mean sequences, summed over all pairs of them at once."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import bsr_array
from scipy.spatial.distance import cdist

from owbench.reducers.scatter import plan_scatter

MAX_PLAN_ENTRIES = 2**28  # 2 GiB: 2,896 classes of 8 supports


def pairs_of_classes(labels: np.ndarray, length: int, parameter: str) -> np.ndarray:
    """All pairs `(a, b)` with `a < b` whose labels differ, in order, if their plans fit in memory."""
    if (entries := len(labels) * (len(labels) - 1) // 2 * length**2) > MAX_PLAN_ENTRIES:
        raise ValueError(
            f"Aligning all pairs of {len(labels):,} mean sequences of {length:,} frames takes {entries:,} "
            f"values, over the limit of {MAX_PLAN_ENTRIES:,}. Lower {parameter}, or use reducer=lda."
        )
    return np.argwhere(np.triu(labels[:, None] != labels))


@dataclass(frozen=True, eq=False)
class AlignedPairs:
    """Mean sequences of one length, and for each of `pairs_of_classes` the plan that aligns them."""

    points: np.ndarray  # (sequences, length, features)
    pairs: np.ndarray  # (pairs, 2)
    plans: np.ndarray  # (pairs, length, length)

    def scatter(self, weights: np.ndarray) -> np.ndarray:
        """The weighted sum of the pairs' scatters, computed as one sparse plan among all the points."""
        points = np.concatenate(self.points)
        blocks = (weights[:, None, None] * self.plans, self.pairs[:, 1], self._starts())
        return plan_scatter(points, points, bsr_array(blocks, shape=(len(points), len(points))))

    def separations(self, directions: np.ndarray) -> np.ndarray:
        """Each pair's transport cost after projecting on the rows of `directions`."""
        projected, starts = self.points @ directions.T, self._starts()
        separations, length = np.empty(len(self.pairs)), self.points.shape[1]
        for first in np.flatnonzero(np.diff(starts)):
            own = slice(starts[first], starts[first + 1])
            costs = cdist(projected[first], np.concatenate(projected[self.pairs[own, 1]]), "sqeuclidean")
            separations[own] = np.einsum("pij,ipj->p", self.plans[own], costs.reshape(length, -1, length))
        return separations

    def _starts(self) -> np.ndarray:
        """Where each sequence's pairs begin, and where the last ones end."""
        return np.searchsorted(self.pairs[:, 0], np.arange(len(self.points) + 1))
