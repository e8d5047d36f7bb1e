"""The average of sequences under a distance, by the method that suits the distance."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from owbench.barycenters.aligned import aligned_mean
from owbench.barycenters.order_preserving import MeanSequence, check_plan_size, projected_mean
from owbench.base import SequenceEstimator
from owbench.distances import OPW, Distance, TransportDistance
from owbench.distances.function import as_distance
from owbench.distances.matching import plans_to
from owbench.parameters import Count
from owbench.sequences import Sequences, SequencesLike, check_sequences

# The length of the barycenters in the OWDA paper.
TRANSPORT_SUPPORTS = 8


class Barycenter(SequenceEstimator):
    """The average of some sequences under a distance.

    - Under a transport distance, it is the order-preserving barycenter: a few frames with weights. Each of
      at most 10 rounds finds plans with shared row sums, and moves the frames 80% of the way to the mean of
      what they receive.
    - Under soft-DTW, it minimises the summed divergence, by L-BFGS.
    - Under any other distance with an `align`, it is DBA. Each round aligns the sequences to the average, and
      sets each of its frames to the mean of those aligned to it, for as long as the summed distance falls.
      Partial and periodic transport, and frame costs other than "sqeuclidean", are averaged this way too.

    All start from the mean frames of equal slices of time, and find a local minimum.

    Parameters
    ----------
    n_supports : int or None, default=None
        The number of frames in the average. None is 8 under a transport distance, and otherwise the median
        length of the sequences.
    distance : Distance, str or None, default=None
        Called as `distance(sequence, average)`. None is `OPW()`.

    Attributes
    ----------
    supports_ : ndarray of shape (n_supports, n_features)
        The frames of the average, in order.
    weights_ : ndarray of shape (n_supports,)
        Their weights, which sum to 1. They are equal, except in an order-preserving barycenter.
    distance_ : Distance
        The fitted distance.
    n_features_in_ : int
        The number of features in a frame.

    References
    ----------
    Su, Zhou and Wu, "Order-preserving Wasserstein Discriminant Analysis", ICCV 2019.

    Petitjean, Ketterlin and Gançarski, "A global averaging method for dynamic time warping, with applications
    to clustering", Pattern Recognition, 2011.

    Blondel, Mensch and Vert, "Differentiable divergences between time series", AISTATS, 2021.

    Examples
    --------
    >>> Barycenter(n_supports=2).fit([[1, 1, 5, 5], [3, 7]]).supports_.round().tolist()
    [[2.0], [6.0]]
    >>> from owbench.distances import DTW
    >>> Barycenter(distance=DTW()).fit([[0, 4, 0, 0], [0, 0, 6, 0]]).supports_.ravel().tolist()
    [0.0, 0.0, 5.0, 0.0]
    """

    _default_parts: ClassVar[dict[str, Callable[[], Any]]] = {"distance": OPW}

    def __init__(self, n_supports: Count | None = None, *, distance: Distance | str | None = None) -> None:
        self.n_supports = n_supports
        self.distance = distance

    def fit(
        self, X: SequencesLike, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Compute the average.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features)
            The sequences.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_sequences,), optional
            How much each sequence counts. The distance is fitted on all whose weight is above 0.

        Returns
        -------
        self
            The fitted barycenter.
        """
        self.check_parameters()
        sequences, votes = weighted(check_sequences(X), sample_weight)
        self.distance_ = check_averaging(self.distance).fit(sequences)
        self.supports_, self.weights_ = average(sequences, self.distance_, self.n_supports, votes)
        self._record_input(sequences)
        return self


def check_averaging(distance: Any, default: str = "opw") -> Distance:
    """Make a new, unfitted distance, and raise ValueError if sequences cannot be averaged under it."""
    distance = as_distance(distance, default)
    if not distance.aligns:
        raise ValueError(
            f"An average needs a distance that aligns frames, and {type(distance).__name__} does not. "
            "Give it a method align(x, y), or use another distance, such as DTW or OPW."
        )
    return distance


def weighted(X: Sequences, sample_weight: ArrayLike | None) -> tuple[Sequences, np.ndarray]:
    """Give the sequences whose weight is above 0, and their shares of the weight."""
    weights = np.ones(len(X)) if sample_weight is None else np.asarray(sample_weight, dtype=np.float64)
    if weights.shape != (len(X),) or not (np.isfinite(weights).all() and weights.min() >= 0 < weights.max()):
        raise ValueError(
            f"sample_weight must hold {len(X)} finite numbers, one a sequence: none negative, not all 0."
        )
    kept = np.flatnonzero(weights)
    return X if weights.all() else X.take(kept), weights[kept] / weights.sum()


def median_length(lengths: np.ndarray, votes: np.ndarray) -> int:
    """Give the shortest length that, with all shorter ones, has over half of the weight."""
    order = np.argsort(lengths)
    return int(lengths[order][np.searchsorted(np.cumsum(votes[order]), 0.5 * votes.sum() * (1 + 1e-9))])


def average(
    X: Sequences, distance: Distance, n_supports: int | None, votes: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Give the frames of the average under a fitted distance, and their weights. `votes` sum to 1."""
    if n_supports is None:
        is_transport = isinstance(distance, TransportDistance)
        n_supports = TRANSPORT_SUPPORTS if is_transport else median_length(X.lengths, votes)
    if distance.has_log_kernel:
        mean = projected_mean(X, distance, n_supports, votes)
        return mean.supports, mean.weights
    return aligned_mean(X, distance, n_supports, votes), np.full(n_supports, 1 / n_supports)


def barycenter(X: SequencesLike, distance: Distance, n_supports: int = TRANSPORT_SUPPORTS) -> MeanSequence:
    """Give the average and its plans, under a distance that is already fitted, so that one can serve many."""
    X, votes = weighted(check_sequences(X), None)
    distance.check_parameters()
    if distance.has_log_kernel:
        return projected_mean(X, distance, n_supports, votes)
    check_plan_size(n_supports, X)
    supports = aligned_mean(X, distance, n_supports, votes)
    plans = np.hstack([plan / (plan.sum() or 1) for plan in plans_to(supports, X, distance)])
    weights = plans.sum(axis=1) / len(X)
    return MeanSequence(supports, weights, plans / np.where(weights > 0, weights, 1)[:, None], X.offsets)
