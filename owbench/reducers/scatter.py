"""Scatter matrices, and the eigenproblem that the discriminant reducers share."""

import numpy as np
from scipy.sparse import csr_array

# With every feature scaled to unit spread, a smaller share of the largest eigenvalue is rounding error.
RANK_TOLERANCE = 1e-11
# A feature whose spread is a smaller share of the largest spread is constant but for rounding.
SPREAD_TOLERANCE = 1e-14
# Stands in for shrinkage=0 where the within-class scatter is singular, and the ratio thus unbounded.
LEAST_SHRINKAGE = 1e-9


def frame_mean(frames: np.ndarray) -> np.ndarray:
    """The mean frame. It is exact for constant features, so that centring leaves them at zero."""
    mean = frames.mean(axis=0)
    suspects = np.flatnonzero(frames[0] == frames[-1])
    constant = suspects[(frames[:, suspects] == frames[0, suspects]).all(axis=0)]
    mean[constant] = frames[0, constant]
    return mean


def plan_scatter(A: np.ndarray, B: np.ndarray, T: np.ndarray) -> np.ndarray:
    """`sum_ij T[i, j] (a_i - b_j)(a_i - b_j)ᵀ` for a plan `T >= 0`. Centre the frames first."""
    cross = A.T @ (T @ B)
    return weighted_scatter(A, T.sum(axis=1)) + weighted_scatter(B, T.sum(axis=0)) - (cross + cross.T)


def weighted_scatter(frames: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """`sum_i weights[i] x_i x_iᵀ`, for weights of zero or more."""
    scaled = frames * np.sqrt(weights)[:, None]
    return scaled.T @ scaled


def group_means(frames: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """The mean frame of each group. `groups` numbers them from 0, leaving no number out."""
    counts = np.bincount(groups)
    membership = csr_array((np.ones(len(groups)), (groups, np.arange(len(groups)))))
    return membership @ frames / counts[:, None]


def group_scatters(centred: np.ndarray, groups: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The covariance of the group means, weighted by size, and that of the frames about those means."""
    means = group_means(centred, groups)
    residuals = centred - means[groups]
    return weighted_scatter(means, np.bincount(groups) / len(groups)), residuals.T @ residuals / len(groups)


def span(scatter: np.ndarray) -> np.ndarray:
    """An orthonormal basis `(features, rank)` of the directions in which a scatter is not zero."""
    spreads, _, axes = _standard_axes(scatter)
    return _orthonormal(axes * spreads[:, None])


def discriminant_directions(
    between: np.ndarray, within: np.ndarray, shrinkage: float, limit: int | None = None
) -> tuple[np.ndarray, np.ndarray]:
    """The solutions of `between w = λ (within + shrinkage · e · I) w`, as rows, and their λ, largest first.

    e is the mean of within's non-zero eigenvalues. The directions lie in the span of the two scatters, so
    there are as many as its rank, or `limit` if that is less. Each has unit length and a fixed sign.
    """
    spreads, variances, axes = _standard_axes(between + within)
    if not len(variances):
        return np.empty((0, len(within))), np.empty(0)
    unscaled = _divide(axes, spreads[:, None])
    within_rank = np.sum(np.linalg.eigvalsh(unscaled.T @ within @ unscaled) > RANK_TOLERANCE * variances[-1])
    if within_rank < len(variances):
        shrinkage = max(shrinkage, LEAST_SHRINKAGE)
    ridge = shrinkage * (np.trace(within) / within_rank if within_rank else np.trace(between))

    # Whiten between + within + ridge · I, which unlike `within` is never singular on the span.
    whitener = unscaled / np.sqrt(variances)
    basis = _orthonormal(axes * spreads[:, None])
    if ridge:
        _, lengths, rotation = np.linalg.svd(basis.T @ whitener)
        whitener = whitener @ rotation.T / np.hypot(1, np.sqrt(ridge) * lengths)
    shares, solutions = np.linalg.eigh(whitener.T @ between @ whitener)
    shares = np.clip(shares[::-1][:limit], 0, 1 - np.finfo(float).eps)
    directions = solutions.T[::-1][:limit] @ whitener.T @ basis @ basis.T
    return unit_directions(directions), shares / (1 - shares)


def unit_directions(directions: np.ndarray) -> np.ndarray:
    """Rows scaled to unit length, with their largest entry positive (of near ties, the first)."""
    sizes = np.abs(directions)
    largest = np.argmax(sizes >= (1 - 1e-6) * sizes.max(axis=1, keepdims=True), axis=1)
    scaled = directions / np.take_along_axis(directions, largest[:, None], axis=1)
    return scaled / np.linalg.norm(scaled, axis=1, keepdims=True)


def _standard_axes(scatter: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each feature's spread, and the non-zero eigenpairs of the scatter of features divided by it.

    Dividing makes the rank independent of the features' units.
    """
    spreads = np.sqrt(np.maximum(np.diag(scatter), 0))
    spreads[spreads <= SPREAD_TOLERANCE * spreads.max()] = 0
    variances, axes = np.linalg.eigh(_divide(_divide(scatter, spreads), spreads[:, None]))
    kept = variances > RANK_TOLERANCE * variances[-1]
    return spreads, variances[kept], axes[:, kept]


def _divide(values: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    return values / np.where(spreads > 0, spreads, np.inf)


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    n_features, rank = columns.shape
    if rank == n_features:
        return np.eye(rank)
    # Householder's QR keeps the precision of small rows only if the large ones come first.
    order = np.argsort(-np.abs(columns).sum(axis=1), kind="stable")
    return np.linalg.qr(columns[order])[0][np.argsort(order)]
