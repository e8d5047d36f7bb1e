"""Fisher's linear discriminant, on frames as independent samples."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from owbench.parameters import check_number
from owbench.reducers.base import LinearReducer
from owbench.reducers.scatter import discriminant_directions, frame_mean, group_scatters
from owbench.registry import register
from owbench.sequences import Sequences, check_labels


@register("reducer", "lda")
class LDA(LinearReducer):
    """Fisher's discriminant on frames as independent samples; ignores order.

    Parameters
    ----------
    n_components : int or None
        The output size, at most one less than the classes. None gives that many.
    shrinkage : float
        This share of its mean eigenvalue is added to the within-class scatter.
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"shrinkage": [0.0, 0.1, 1.0]}

    def __init__(self, n_components: int | None = None, shrinkage: float = 0.0) -> None:
        self.n_components = n_components
        self.shrinkage = shrinkage

    def check_parameters(self) -> None:
        super().check_parameters()
        check_number("shrinkage", self.shrinkage)

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        classes, codes = check_labels(y, len(X))
        mean = frame_mean(X.frames)
        between, within = group_scatters(X.frames - mean, np.repeat(codes, X.lengths))
        directions, eigenvalues = discriminant_directions(between, within, self.shrinkage, len(classes) - 1)
        reason = f"one less than the {len(classes)} classes, or the rank of the frames"
        self.set_projection(mean, directions, eigenvalues, reason)
        self.classes_ = classes
