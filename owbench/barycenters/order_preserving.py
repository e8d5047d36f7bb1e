"""The order-preserving barycenter: a few ordered, weighted supports that summarise many sequences."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from owbench.distances.limits import check_matrix_size
from owbench.kernels.bregman import project, scratch_for
from owbench.sequences import Sequences

MAX_ROUNDS = 10
MOVE_TOLERANCE = 1e-3  # for a support's move, as a share of the frames' spread
STEP = 0.8
MAX_PROJECTIONS = 50
PROJECTION_TOL = 1e-4
MAX_PLAN_ENTRIES = 2**26


@dataclass(frozen=True, eq=False)
class MeanSequence:
    """`supports` and their `weights`, with the plans from them to each sequence side by side in `shares`.

    `shares` are the plans without the supports' weights. A row sums to 1 for each sequence, or on average
    if the plans do not share their row sums.
    """

    supports: np.ndarray
    weights: np.ndarray
    shares: np.ndarray
    offsets: np.ndarray

    @property
    def plans(self) -> list[np.ndarray]:
        """The `(supports, frames)` plan to each sequence."""
        return np.split(self.weights[:, None] * self.shares, self.offsets[1:-1], axis=1)


def projected_mean(X: Sequences, distance: Any, n_supports: int, votes: np.ndarray) -> MeanSequence:
    """The barycenter under a distance with a log-kernel. `votes` weigh the sequences, and sum to 1.

    Each round finds plans with shared row sums, by iterated Bregman projections, and moves every support
    towards the mean of the frames that it receives. Su, Zhou and Wu, "Order-preserving Wasserstein
    Discriminant Analysis", ICCV 2019, whose equation 9 transposes K and whose equation 11 lacks a 1/n.
    """
    check_plan_size(n_supports, X)
    lengths = X.lengths
    # The barycenter is the reference, as in nearest mean. That matters where a prior is not symmetric.
    terms = {length: distance.log_kernel_terms(length, n_supports) for length in set(lengths.tolist())}
    prior, slope = (np.vstack([terms[n][term] for n in lengths.tolist()]).T.copy() for term in (0, 1))

    supports = np.tensordot(votes, slice_means(X, n_supports), 1)
    # Centred, the expansion of the squared distances below loses nothing to a common offset.
    centre = supports.mean(axis=0)
    frames, supports = X.frames - centre, supports - centre
    norms = np.einsum("ij,ij->i", frames, frames)
    frame_votes = np.repeat(votes, lengths)
    weighted, spread = frames * frame_votes[:, None], np.average(norms, weights=frame_votes)
    scratch, weights = scratch_for(n_supports, lengths), np.empty(n_supports)
    for _ in range(MAX_ROUNDS):
        costs = np.sum(supports**2, axis=1)[:, None] + norms - 2 * (supports @ frames.T)
        shares = prior - slope * costs
        project(shares, lengths, votes, MAX_PROJECTIONS, PROJECTION_TOL, scratch, weights)
        move = STEP * (shares @ weighted - supports)
        supports += move
        if np.sum(move**2, axis=1).max() <= MOVE_TOLERANCE**2 * spread:
            break
    if not np.isfinite(supports).all():
        raise ValueError("The barycenter's log-kernel overflows. Use cost_scale='auto'.")
    return MeanSequence(supports + centre, weights, shares, X.offsets)


def check_plan_size(n_supports: int, X: Sequences) -> None:
    """Raise ValueError if the plans from the supports to all the frames are over the limit."""
    remedy = "Use fewer supports, or fewer or shorter sequences."
    check_matrix_size(n_supports, len(X.frames), "A barycenter's plan", remedy, MAX_PLAN_ENTRIES)


def slice_means(X: Sequences, n_slices: int) -> np.ndarray:
    """`(sequences, slices, features)`: the means of equal slices of time. Short sequences repeat frames."""
    check_matrix_size(n_slices, len(X) * X.n_features, "A table of slices", "Use fewer supports.")
    edges = np.arange(n_slices + 1) * X.lengths[:, None] // n_slices
    # Where a slice is empty, reduceat gives the frame at its start.
    sums = np.add.reduceat(X.frames, (X.offsets[:-1, None] + edges[:, :-1]).ravel())
    return sums.reshape(len(X), n_slices, -1) / np.maximum(np.diff(edges), 1)[..., None]
