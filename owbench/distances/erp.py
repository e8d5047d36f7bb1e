"""The edit distance with real penalty."""

from typing import Annotated, Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from owbench.distances.float32 import Channels
from owbench.distances.warping import PathDistance
from owbench.kernels.groups import Packed, pack
from owbench.kernels.recurrences import RealPenalty, Recurrence
from owbench.parameters import Fraction, Number
from owbench.registry import register
from owbench.sequences import LARGEST_VALUE, Sequences, SequencesLike, check_sequences


@register("distance", "erp")
class ERP(PathDistance):
    """Edit distance with real penalty: a skipped frame costs its distance from a fixed value.

    A match costs the Euclidean distance between its frames. Without a window, ERP is a metric. Skipping the
    first k frames costs the sum of their k penalties, as in the paper; aeon charges for the whole sequence.

    Parameters
    ----------
    window : float or None, default=None
        The radius of a Sakoe-Chiba window, as a fraction of the longer length. See `DTW`.
    g : float or "auto", default="auto"
        The value of every feature in a gap. "auto" is the mean training frame, or 0 without `fit`.
    independent : bool, default=False
        Whether to align each feature alone, and add up the distances.
    n_jobs : int or None, default=-1
        The number of threads. -1 uses every core that is available to the process.

    Attributes
    ----------
    g_ : ndarray of shape (n_features,)
        The frame in a gap, if `fit` was called.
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
        self,
        *,
        window: Fraction | None = None,
        g: Annotated[float, Number(-LARGEST_VALUE, LARGEST_VALUE)] | Literal["auto"] = "auto",
        independent: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.window = window
        self.g = g
        self.independent = independent
        self.n_jobs = n_jobs

    def fit(self, X: SequencesLike, y: ArrayLike | None = None) -> Self:
        """Fix the frame in a gap.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The training sequences.
        y : ignored

        Returns
        -------
        self
        """
        sequences = check_sequences(X)
        super().fit(sequences, y)
        self.g_ = sequences.frames.mean(axis=0) if self.g == "auto" else np.full(sequences.n_features, self.g)
        return self

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = False
        return tags

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        return RealPenalty()

    def _prepare(self, sequences: Sequences, dtype: type) -> Channels:
        gap = np.broadcast_to(getattr(self, "g_", 0.0) if self.g == "auto" else self.g, sequences.n_features)
        parts = zip(self._channels(sequences), self._groups(sequences.n_features), strict=True)
        return Channels([pack(x, dtype, np.linalg.norm(x.frames - gap[group], axis=1)) for x, group in parts])
