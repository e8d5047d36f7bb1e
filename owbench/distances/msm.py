"""The move-split-merge distance."""

from typing import Any, ClassVar

import numpy as np

from owbench.distances.automatic import NonNegativeOrAuto
from owbench.distances.warping import PathDistance, frame_changes
from owbench.kernels.groups import Packed, pack
from owbench.kernels.recurrences import DependentMoveSplitMerge, MoveSplitMerge, Recurrence
from owbench.parameters import Fraction
from owbench.registry import register
from owbench.sequences import Sequences


@register("distance", "msm")
class MSM(PathDistance):
    """Move-split-merge: the cheapest way to edit one sequence into the other.

    Moving a value costs the absolute change. Splitting a value in two, or merging two equal ones, costs `c`.

    Parameters
    ----------
    window : float or None, default=None
        The radius of a Sakoe-Chiba window, as a fraction of the longer length. See `DTW`.
    independent : bool, default=True
        Whether to align each feature alone, and add up the distances. If false, whole frames are moved at the
        cost of their squared distance, as in aeon, even if they have one feature.
    c : float or str, default="auto"
        The cost of a split or a merge, in the data's units. "auto" is the mean of the training features'
        standard deviations, or the sum of their variances if whole frames are moved. Without `fit`, it is 1.
        "auto*4" and "auto/4" are multiples of it.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses every core that is available to the process.

    Attributes
    ----------
    c_ : float
        `c` as a number, if `fit` was called.
    n_features_in_ : int
        The number of features in a frame, if `fit` was called.

    References
    ----------
    Stefan, Athitsos and Das, "The move-split-merge metric for time series", IEEE Trans. Knowledge and Data
    Engineering, 2013.

    Examples
    --------
    >>> MSM(c=0.5)([1, 2, 3], [1, 2, 2, 4])
    1.5
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"c": ["auto", "auto/100", "auto/10", "auto*10"]}
    _auto_parameters: ClassVar[dict[str, float | None]] = {"c": 1.0}

    def __init__(
        self,
        *,
        window: Fraction | None = None,
        independent: bool = True,
        c: NonNegativeOrAuto = "auto",
        n_jobs: int | None = -1,
    ) -> None:
        self.window = window
        self.independent = independent
        self.c = c
        self.n_jobs = n_jobs

    @property
    def _has_float32(self) -> bool:
        return self.independent

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        return (MoveSplitMerge if self.independent else DependentMoveSplitMerge)(self._resolved("c"))

    def _auto_value(self, name: str, sequences: Sequences) -> float:
        return self._spread(sequences) ** (1 if self.independent else 2)

    def _pack(self, sequences: Sequences, dtype: type) -> Packed:
        changes = frame_changes(sequences)
        return pack(sequences, dtype, changes[:, 0] if self.independent else np.sum(changes**2, axis=1))
