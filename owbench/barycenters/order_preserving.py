"""The order-preserving barycenter: a few ordered, weighted supports that stand for many sequences."""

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

MOST_ROUNDS = 10
SETTLED_MOVE = 1e-3  # of a support, as a share of the frames' spread
STEP = 0.8
MOST_PROJECTIONS = 50
PROJECTION_TOL = 1e-4
MOST_PLAN_ENTRIES = 2**26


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
    check_matrix_size(n_supports, len(X.frames), "A barycenter's plan", remedy, MOST_PLAN_ENTRIES)
    lengths = X.lengths
    terms = {length: distance.log_kernel_terms(n_supports, length) for length in set(lengths.tolist())}
    prior, slope = (np.hstack([terms[length][term] for length in lengths.tolist()]) for term in (0, 1))

    supports = slice_means(X, n_supports).mean(axis=0)
    # Centred, the expansion of the squared distances below loses nothing to a common offset.
    centre = supports.mean(axis=0)
    frames, supports = X.frames - centre, supports - centre
    norms = np.einsum("ij,ij->i", frames, frames)
    scratch, weights = scratch_for(n_supports, lengths), np.empty(n_supports)
    for _ in range(MOST_ROUNDS):
        costs = np.sum(supports**2, axis=1)[:, None] + norms - 2 * (supports @ frames.T)
        shares = prior - slope * costs
        project(shares, lengths, MOST_PROJECTIONS, PROJECTION_TOL, scratch, weights)
        move = STEP * (shares @ frames / len(X) - supports)
        supports += move
        if np.sum(move**2, axis=1).max() <= SETTLED_MOVE**2 * norms.mean():
            break
    if not np.isfinite(supports).all():
        raise ValueError("The barycenter's log-kernel is beyond floating point: use cost_scale='auto'.")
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
    """`distance`, or OPW for None."""
    if distance is not None and not isinstance(distance, TransportDistance):
        raise ValueError(
            f"A barycenter needs a transport distance (OPW, Sinkhorn or TCOT); got {type(distance).__name__}."
        )
    return OPW() if distance is None else distance


class Barycenter(SequenceEstimator):
    """The order-preserving barycenter of some sequences.

    Parameters
    ----------
    n_supports : int
        The barycenter's length.
    distance : transport distance or None
        Gives the log-kernel. None is `OPW()`.

    Attributes
    ----------
    supports_ : (n_supports, features) array
    weights_ : (n_supports,) array that sums to 1
    """

    def __init__(self, n_supports: int = 8, distance: TransportDistance | None = None) -> None:
        self.n_supports = n_supports
        self.distance = distance

    def fit(self, X: SequencesLike, y: ArrayLike | None = None) -> Self:
        sequences = check_sequences(X)
        self.distance_ = clone(check_transport(self.distance)).fit(sequences)
        mean = barycenter(sequences, self.distance_, self.n_supports)
        self.supports_, self.weights_ = mean.supports, mean.weights
        self.n_features_in_ = sequences.n_features
        return self
