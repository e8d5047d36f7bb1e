"""Regressive virtual sequence metric learning (Su and Wu, ICML 2019)."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from owbench.distances import OPW, TransportDistance
from owbench.parameters import check_count, check_number
from owbench.progress import progress
from owbench.reducers.base import Reducer
from owbench.reducers.pca import span_coordinates
from owbench.reducers.scatter import LEAST_SHRINKAGE, weighted_scatter
from owbench.registry import register
from owbench.sequences import Sequences, check_labels

# The rounds end when the projection moves by less than this share of its size.
TOLERANCE = 1e-3


@register("reducer", "rvsml", uses="distance")
class RVSML(Reducer):
    """Ridge regression of the frames onto a one-hot target sequence per class; gives 4 values per class.

    Parameters
    ----------
    n_targets : int
        The frames of each class's target sequence. The output size is this times the classes.
    distance : TransportDistance or None
        Aligns the targets with the projected sequences. None is OPW().
    shrinkage : float
        The ridge, as a share of the mean eigenvalue of the frames' scatter.
    n_rounds : int
        The most rounds of aligning and regressing.
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"shrinkage": [0.01, 0.1, 1.0]}

    def __init__(
        self,
        n_targets: int = 4,
        distance: TransportDistance | None = None,
        shrinkage: float = 0.1,
        n_rounds: int = 10,
    ) -> None:
        self.n_targets = n_targets
        self.distance = distance
        self.shrinkage = shrinkage
        self.n_rounds = n_rounds

    def check_parameters(self) -> None:
        check_count("n_targets", self.n_targets)
        check_number("shrinkage", self.shrinkage)
        check_count("n_rounds", self.n_rounds)
        if not isinstance(self.distance, TransportDistance | None):
            raise ValueError(f"RVSML's distance must be a transport, such as OPW(); got {self.distance!r}.")

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        classes, codes = check_labels(y, len(X))
        mean, axes, X = span_coordinates(X, type(self).__name__)
        size = self.n_targets * len(classes)
        # Centred, as the projected frames are.
        targets = (np.eye(size) - 1 / size).reshape(len(classes), self.n_targets, size)
        distance = OPW() if self.distance is None else clone(self.distance)

        plans = [np.full((self.n_targets, length), 1 / (self.n_targets * length)) for length in X.lengths]
        projection = self._regress(X, plans, targets[codes])
        with progress(self.n_rounds * len(X), "RVSML", "alignments") as advance:
            for _ in range(self.n_rounds):
                projected = X.with_frames(X.frames @ projection)
                distance.fit(projected)
                for index, (x, code) in enumerate(zip(projected, codes, strict=True)):
                    plans[index] = distance.align(targets[code], x).plan
                    advance(1)
                previous, projection = projection, self._regress(X, plans, targets[codes])
                if np.linalg.norm(projection - previous) <= TOLERANCE * np.linalg.norm(projection):
                    break
        self.mean_, self.components_, self.n_components_ = mean, projection.T @ axes, size
        self.classes_, self.distance_ = classes, distance

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        return (x - self.mean_) @ self.components_.T

    def _regress(self, X: Sequences, plans: list[np.ndarray], targets: np.ndarray) -> np.ndarray:
        """The W with the least `Σ_k Σ_ij plans[k][i, j] |targets[k][i] - x_kj W|² + ridge |W|²`."""
        scatter = weighted_scatter(X.frames, np.concatenate([plan.sum(axis=0) for plan in plans]))
        cross = sum((plan @ x).T @ target for x, plan, target in zip(X, plans, targets, strict=True))
        ridge = max(self.shrinkage, LEAST_SHRINKAGE) * np.trace(scatter) / len(scatter)
        return np.linalg.solve(scatter + ridge * np.eye(len(scatter)), cross)
