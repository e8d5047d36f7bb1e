"""Dynamic time warping guided by local shape."""

from typing import Annotated, Any, ClassVar, Literal

import numpy as np

from owbench.distances.limits import check_matrix_size
from owbench.distances.warping import PathDistance
from owbench.kernels.groups import Packed, pack
from owbench.kernels.recurrences import Recurrence, ShapeWarp
from owbench.parameters import Fraction, Whole
from owbench.registry import register
from owbench.sequences import Sequences


@register("distance", "shape_dtw")
class ShapeDTW(PathDistance):
    """shapeDTW: frames are aligned by the shape of the sequence around them.

    The path is DTW's between the runs of `2 reach + 1` frames around each frame, with the first and last
    frames repeated at the ends. The value sums the squared distances between the frames on that path.
    The path always reaches the first cell; aeon's can leave the matrix earlier, at its first row or column.

    Parameters
    ----------
    window : float or None, default=None
        The radius of a Sakoe-Chiba window, as a fraction of the longer length. See `DTW`.
    descriptor : {"identity"}, default="identity"
        How a run of frames is described. As in aeon, the only choice is the frames themselves.
    reach : int, default=15
        The number of frames on each side of a frame. 0 gives DTW.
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
    Zhao and Itti, "shapeDTW: shape dynamic time warping", Pattern Recognition, 2018.

    Examples
    --------
    >>> ShapeDTW(reach=1)([0, 0, 2, 0], [0, 3, 0, 0])
    1.0
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"reach": [15, 2, 5]}
    _is_symmetric = False  # tied paths can have different values

    def __init__(
        self,
        *,
        window: Fraction | None = None,
        descriptor: Literal["identity"] = "identity",
        reach: Annotated[int, Whole(0)] = 15,
        independent: bool = False,
        n_jobs: int | None = -1,
    ) -> None:
        self.window = window
        self.descriptor = descriptor
        self.reach = reach
        self.independent = independent
        self.n_jobs = n_jobs

    def _recurrence(self, queries: Packed, longest: int) -> Recurrence:
        return ShapeWarp(int(self.reach), queries.frames.shape[1])

    def _pack(self, sequences: Sequences, dtype: type) -> Packed:
        reach = int(self.reach)
        padding = 2 * reach * len(sequences)
        check_matrix_size(padding, sequences.n_features, "ShapeDTW's padding", "Use a smaller reach.")
        padded = [x.take(np.arange(-reach, len(x) + reach), axis=0, mode="clip") for x in sequences]
        return pack(Sequences.pack(padded), dtype, span=2 * reach + 1)

    @property
    def _can_prune(self) -> bool:
        return False
