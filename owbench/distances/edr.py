"""The edit distance on real sequences."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.automatic import NonNegativeOrAuto
from owbench.distances.frame_costs import squared_threshold
from owbench.distances.lcss import MATCH_SHARE
from owbench.distances.warping import PathDistance
from owbench.kernels.groups import Packed, pack
from owbench.kernels.recurrences import Edits, Recurrence
from owbench.parameters import Fraction
from owbench.registry import register
from owbench.sequences import Sequences


@register("distance", "edr")
class EDR(PathDistance):
    """Edit distance on real sequences: the fewest insertions, deletions and substitutions, per frame.

    Two frames match if they are equal, or if their Euclidean distance is below `epsilon`. The count is
    divided by the longer length. Skipping the first k frames costs k, as in the paper; in aeon it is free.

    Parameters
    ----------
    window : float or None, default=None
        The radius of a Sakoe-Chiba window, as a fraction of the longer length. See `DTW`.
    epsilon : float, str or None, default="auto"
        The threshold for a match, in the data's units. "auto" and its multiples are as in `LCSS`. None is
        aeon's rule: a quarter of the larger standard deviation of the two sequences, taken over all their
        values. Without `fit`, "auto" follows that rule too.
    independent : bool, default=False
        Whether to align each feature alone, and add up the distances.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses every core that is available to the process.

    Attributes
    ----------
    epsilon_ : float
        The threshold as a number, if `fit` was called and `epsilon` is not None.
    n_features_in_ : int
        The number of features in a frame, if `fit` was called.

    References
    ----------
    Chen, Özsu and Oria, "Robust and fast similarity search for moving object trajectories", SIGMOD, 2005.

    Examples
    --------
    >>> EDR(epsilon=0.5)([9, 1, 2, 3], [1, 2, 3.2])
    0.25
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {
        "epsilon": ["auto", "auto/4", "auto/2", "auto*1.5", "auto*2"]
    }

    def __init__(
        self,
        *,
        window: Fraction | None = None,
        epsilon: NonNegativeOrAuto | None = "auto",
        independent: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.window = window
        self.epsilon = epsilon
        self.independent = independent
        self.n_jobs = n_jobs

    @property
    def _auto_parameters(self) -> dict[str, float | None]:  # type: ignore[override]
        return {} if self.epsilon is None else {"epsilon": 0.25}

    def _auto_value(self, name: str, sequences: Sequences) -> float:
        return MATCH_SHARE * self._spread(sequences)

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        return Edits(substitution=1.0)

    def _pack(self, sequences: Sequences, dtype: type) -> Packed:
        epsilon = np.full(len(sequences), 0.25 if self.epsilon is None else self._resolved("epsilon"))
        if self.epsilon is None or (isinstance(self.epsilon, str) and not hasattr(self, "epsilon_")):
            epsilon *= _deviations(sequences)
        return pack(sequences, dtype, np.repeat(squared_threshold(epsilon), sequences.lengths))

    def _value(self, totals: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        return totals / np.maximum(n, m)

    def _max_total(self, values: np.ndarray, n: np.ndarray, m: np.ndarray) -> np.ndarray:
        return values * np.maximum(n, m)


def _deviations(sequences: Sequences) -> np.ndarray:
    """Compute the standard deviation of all the values of each sequence."""
    values, starts = sequences.frames.ravel(), sequences.offsets[:-1] * sequences.n_features
    sizes = sequences.lengths * sequences.n_features
    centred = values - np.repeat(np.add.reduceat(values, starts) / sizes, sizes)
    return np.sqrt(np.add.reduceat(centred**2, starts) / sizes)
