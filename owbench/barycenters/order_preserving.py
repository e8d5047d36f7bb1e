"""The order-preserving barycenter: a few ordered, weighted supports that summarise many sequences."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import clone

from owbench.base import SequenceEstimator
from owbench.distances import OPW, TransportDistance
from owbench.distances.limits import check_matrix_size
from owbench.kernels.bregman import project, scratch_for
from owbench.parameters import check_count
from owbench.sequences import Sequences, SequencesLike, check_sequences

MAX_ROUNDS = 10
MOVE_TOLERANCE = 1e-3  # for a support's move, as a share of the frames' spread
STEP = 0.8
MAX_PROJECTIONS = 50
PROJECTION_TOL = 1e-4
MAX_PLAN_ENTRIES = 2**26


@dataclass(frozen=True, eq=False)
class MeanSequence:
    """`supports` and their `weights`, with the plans from them to each sequence side by side in `shares`.

    A row of `shares` sums to 1 over each sequence's frames: it is the plan without the support's weight.
    """

    supports: np.ndarray
    weights: np.ndarray
    shares: np.ndarray
    offsets: np.ndarray

    @property
    def plans(self) -> list[np.ndarray]:
        """The `(supports, frames)` plan to each sequence."""
        return np.split(self.weights[:, None] * self.shares, self.offsets[1:-1], axis=1)


def barycenter(X: SequencesLike, distance: TransportDistance, n_supports: int = 8) -> MeanSequence:
    """The barycenter under a distance that is already fitted, so that one cost scale can serve many.

    Each round finds plans with shared row sums, by iterated Bregman projections, and moves every support
    towards the mean of the frames that it receives. Su, Zhou and Wu, "Order-preserving Wasserstein
    Discriminant Analysis", ICCV 2019, whose equation 9 transposes K and whose equation 11 lacks a 1/n.
    """
    X, n_supports = check_sequences(X), check_count("n_supports", n_supports)
    check_transport(distance).check_parameters()
    remedy = "Use fewer supports, or fewer or shorter sequences."
    check_matrix_size(n_supports, len(X.frames), "A barycenter's plan", remedy, MAX_PLAN_ENTRIES)
    lengths = X.lengths
    terms = {length: distance.log_kernel_terms(n_supports, length) for length in set(lengths.tolist())}
    prior, slope = (np.hstack([terms[length][term] for length in lengths.tolist()]) for term in (0, 1))

    supports = slice_means(X, n_supports).mean(axis=0)
    # Centred, the expansion of the squared distances below loses nothing to a common offset.
    centre = supports.mean(axis=0)
    frames, supports = X.frames - centre, supports - centre
    norms = np.einsum("ij,ij->i", frames, frames)
    scratch, weights = scratch_for(n_supports, lengths), np.empty(n_supports)
    for _ in range(MAX_ROUNDS):
        costs = np.sum(supports**2, axis=1)[:, None] + norms - 2 * (supports @ frames.T)
        shares = prior - slope * costs
        project(shares, lengths, MAX_PROJECTIONS, PROJECTION_TOL, scratch, weights)
        move = STEP * (shares @ frames / len(X) - supports)
        supports += move
        if np.sum(move**2, axis=1).max() <= MOVE_TOLERANCE**2 * norms.mean():
            break
    if not np.isfinite(supports).all():
        raise ValueError("The barycenter's log-kernel overflows. Use cost_scale='auto'.")
    return MeanSequence(supports + centre, weights, shares, X.offsets)


def slice_means(X: Sequences, n_slices: int) -> np.ndarray:
    """`(sequences, slices, features)`: the means of equal slices of time. Short sequences repeat frames."""
    means = np.empty((len(X), n_slices, X.n_features))
    for x, out in zip(X, means, strict=True):
        edges = np.arange(n_slices + 1) * len(x) // n_slices
        time = np.arange(len(x))
        members = (edges[:-1, None] <= time) & (time < np.maximum(edges[1:], edges[:-1] + 1)[:, None])
        out[:] = (members / members.sum(axis=1, keepdims=True)) @ (x - x[0]) + x[0]
    return means


def check_transport(distance: Any) -> TransportDistance:
    """Return the distance, or OPW for None. Raise ValueError if no barycenter is defined under it."""
    if distance is not None and not isinstance(distance, TransportDistance):
        raise ValueError(
            f"A barycenter needs a transport distance (OPW, Sinkhorn or TCOT); got {type(distance).__name__}."
        )
    if getattr(distance, "frame_cost", "sqeuclidean") != "sqeuclidean" or getattr(
        distance, "periodic", False
    ):
        raise ValueError(
            "A barycenter averages aligned frames, so its distance must have frame_cost='sqeuclidean' and "
            "must not be periodic. Leave these two parameters at their defaults."
        )
    return OPW() if distance is None else distance


class Barycenter(SequenceEstimator):
    """The order-preserving barycenter of some sequences: a short weighted sequence that summarises them.

    Parameters
    ----------
    n_supports : int, default=8
        The barycenter's length.
    distance : TransportDistance or None, default=None
        Aligns the barycenter with each sequence. None is `OPW()`.

    Attributes
    ----------
    supports_ : ndarray of shape (n_supports, n_features)
        The barycenter's frames, in order.
    weights_ : ndarray of shape (n_supports,)
        Their weights, which sum to 1.
    distance_ : TransportDistance
        The fitted distance.
    n_features_in_ : int
        The number of features in a frame.

    References
    ----------
    Su, Zhou and Wu, "Order-preserving Wasserstein Discriminant Analysis", ICCV 2019.

    Examples
    --------
    >>> Barycenter(n_supports=2).fit([[1, 1, 5, 5], [3, 7]]).supports_.round().tolist()
    [[2.0], [6.0]]
    """

    def __init__(self, n_supports: int = 8, distance: TransportDistance | None = None) -> None:
        self.n_supports = n_supports
        self.distance = distance

    def fit(self, X: SequencesLike, y: ArrayLike | None = None) -> Self:
        """Compute the barycenter.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features)
            The sequences.
        y : None
            Ignored.

        Returns
        -------
        self
            The fitted barycenter.
        """
        sequences = check_sequences(X)
        self.distance_ = clone(check_transport(self.distance)).fit(sequences)
        mean = barycenter(sequences, self.distance_, self.n_supports)
        self.supports_, self.weights_ = mean.supports, mean.weights
        self.n_features_in_ = sequences.n_features
        return self
