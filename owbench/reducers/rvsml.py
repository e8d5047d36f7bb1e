"""Regressive virtual sequence metric learning."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from owbench.distances import OPW, Distance
from owbench.distances.limits import check_matrix_size
from owbench.parameters import Count, NonNegative
from owbench.progress import progress
from owbench.reducers.base import Reducer
from owbench.reducers.pca import span_coordinates
from owbench.reducers.scatter import MIN_SHRINKAGE, weighted_scatter
from owbench.registry import register
from owbench.sequences import Sequences, check_labels

# The rounds end when the projection moves by less than this share of its size.
TOLERANCE = 1e-3


@register("reducer", "rvsml", uses="distance")
class RVSML(Reducer):
    """Ridge regression of the frames onto a one-hot target sequence for each class; gives 4 values a class.

    Starting from uniform plans, it alternates between two steps. It regresses the frames onto the centred
    targets, weighted by the plans. It then aligns each target to its projected sequences. It ends when the
    projection moves by less than 0.1%.

    Parameters
    ----------
    n_targets : int, default=4
        The number of frames in each class's target sequence. The output size is this times the classes.
    distance : Distance or None, default=None
        Aligns the targets with the projected sequences. None is `OPW()`.
    shrinkage : float, default=0.1
        The ridge, in units of the mean eigenvalue of the frames' scatter.
    n_rounds : int, default=10
        The largest number of rounds of aligning and regressing.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    mean_ : ndarray of shape (n_features,)
        The mean training frame.
    components_ : ndarray of shape (n_targets · n_classes, n_features)
        The regression weights.
    distance_ : Distance
        The distance, fitted on the projected sequences.
    n_components_ : int
        The output size.
    n_features_in_ : int
        The number of features in a frame.

    References
    ----------
    Su and Wu, "Learning Distance for Sequences by Learning a Ground Metric", ICML 2019.

    Examples
    --------
    >>> from owbench.datasets import load
    >>> data = load("japanese_vowels")
    >>> reducer = RVSML(n_rounds=2).fit(data.X_train[::5], data.y_train[::5])
    >>> data.X_test[0].shape, reducer.transform(data.X_test[:1])[0].shape
    ((19, 12), (19, 36))
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"shrinkage": [0.01, 0.1, 1.0]}

    def __init__(
        self,
        *,
        n_targets: Count = 4,
        distance: Distance | None = None,
        shrinkage: NonNegative = 0.1,
        n_rounds: Count = 10,
    ) -> None:
        self.n_targets = n_targets
        self.distance = distance
        self.shrinkage = shrinkage
        self.n_rounds = n_rounds

    def check_parameters(self) -> None:
        """Raise ValueError if a parameter is not valid."""
        super().check_parameters()
        if not isinstance(self.distance, Distance | None) or not (self.distance or OPW).aligns:
            raise ValueError(
                f"RVSML needs a distance with an align method, such as OPW(); got {self.distance!r}."
            )

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        """Alternate between aligning to the targets and regressing onto them. `fit` calls this.

        Parameters
        ----------
        X : Sequences
            The checked training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.
        """
        classes, codes = check_labels(y, len(X))
        size = self.n_targets * len(classes)
        rows = max(len(X.frames), self.n_targets * len(X))
        check_matrix_size(rows, size, "RVSML's output", "Lower n_targets, or use reducer=owda.")
        mean, axes, X = span_coordinates(X, type(self).__name__)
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
                    plan = distance.align(targets[code], x).plan
                    plans[index] = plan / (plan.sum() or 1)
                    advance(1)
                previous, projection = projection, self._regress(X, plans, targets[codes])
                if np.linalg.norm(projection - previous) <= TOLERANCE * np.linalg.norm(projection):
                    break
        self.mean_, self.components_, self.n_components_ = mean, projection.T @ axes, size
        self.classes_, self.distance_ = classes, distance

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        """Project the frames of one sequence.

        Parameters
        ----------
        x : ndarray of shape (n_frames, n_features)
            A checked sequence.

        Returns
        -------
        ndarray of shape (n_frames, n_components)
            The same frames in the reduced space.
        """
        return (x - self.mean_) @ self.components_.T

    def _regress(self, X: Sequences, plans: list[np.ndarray], targets: np.ndarray) -> np.ndarray:
        """The W that minimises `Σ_k Σ_ij plans[k][i, j] |targets[k][i] - x_kj W|² + ridge |W|²`."""
        scatter = weighted_scatter(X.frames, np.concatenate([plan.sum(axis=0) for plan in plans]))
        cross = sum((plan @ x).T @ target for x, plan, target in zip(X, plans, targets, strict=True))
        ridge = max(self.shrinkage, MIN_SHRINKAGE) * np.trace(scatter) / len(scatter)
        return np.linalg.solve(scatter + ridge * np.eye(len(scatter)), cross)
