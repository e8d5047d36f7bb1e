"""Scatter matrices, and the eigenproblem that the discriminant reducers share."""

from typing import Any

import numpy as np
from scipy.linalg import lapack, solve_triangular
from scipy.sparse import csr_array

# With every feature scaled to unit spread, a smaller share of the largest eigenvalue is rounding error.
RANK_TOLERANCE = 1e-11
# A feature whose spread is a smaller share of the largest spread is constant, apart from rounding.
SPREAD_TOLERANCE = 1e-14
# Stands in for shrinkage=0 where the within-class scatter is singular, and the ratio thus unbounded.
MIN_SHRINKAGE = 1e-9
# A scatter matrix of this many features takes 512 MiB, and a fit holds about ten of them.
MAX_FEATURES = 8192
# From this size on, Cholesky factors replace full eigendecompositions wherever they are accurate.
MIN_CHOLESKY_FEATURES = 256
# On a unit diagonal, a Cholesky pivot below the first is rounding error, and one above the second is safe.
ZERO_PIVOT, SAFE_PIVOT = 1e-12, 1e-6


def check_scatter_size(n_features: int, reducer: str) -> None:
    """Refuse frames whose scatter matrices would exhaust the memory."""
    if n_features > MAX_FEATURES:
        raise ValueError(
            f"{reducer} takes at most {MAX_FEATURES:,} features; got {n_features:,}. Reduce them first, for "
            "example with features=sklearn.decomposition.PCA features.n_components=256."
        )


def frame_mean(frames: np.ndarray) -> np.ndarray:
    """The mean frame. It is exact for constant features, so that centring leaves them at zero."""
    mean = frames.mean(axis=0)
    suspects = np.flatnonzero(frames[0] == frames[-1])
    constant = suspects[(frames[:, suspects] == frames[0, suspects]).all(axis=0)]
    mean[constant] = frames[0, constant]
    return mean


def plan_scatter(A: np.ndarray, B: np.ndarray, T: Any) -> np.ndarray:
    """`sum_ij T[i, j] (a_i - b_j)(a_i - b_j)ᵀ` for centred frames and a dense or sparse plan `T >= 0`."""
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
    """Solve `between w = λ (within + shrinkage · e · I) w`, where e is within's mean non-zero eigenvalue.

    The problem is solved in the span of the scatters, so constant and collinear features need no shrinkage.
    With every feature scaled to unit spread, an eigenvalue below 1e-11 of the largest counts as zero. Where
    `within` is singular even on that span, a shrinkage below 1e-9 is raised to 1e-9.

    Parameters
    ----------
    between, within : ndarray of shape (n_features, n_features)
        The scatter to maximise, and the scatter to minimise.
    shrinkage : float
        The ridge, in units of e.
    limit : int, optional
        The largest number of directions to return.

    Returns
    -------
    directions : ndarray of shape (n_directions, n_features)
        The solutions, best first. Each has unit length, and its largest entry is positive. They lie in the
        span of the two scatters, so there are as many as its rank, or `limit` if that is less.
    eigenvalues : ndarray of shape (n_directions,)
        Their values of λ.

    Examples
    --------
    >>> directions, eigenvalues = discriminant_directions(np.diag([1.0, 4.0]), np.eye(2), 0, limit=1)
    >>> np.abs(directions).round(), eigenvalues.round()
    (array([[0., 1.]]), array([4.]))
    """
    is_large = len(within) >= MIN_CHOLESKY_FEATURES
    solution = _solve_by_cholesky(between, within, shrinkage, limit) if is_large else None
    return solution or _solve_in_span(between, within, shrinkage, limit)


def _solve_by_cholesky(
    between: np.ndarray, within: np.ndarray, shrinkage: float, limit: int | None
) -> tuple[np.ndarray, np.ndarray] | None:
    """Solve a problem only as large as the rank of `between`. Returns None where rounding would matter.

    With `between = F Fᵀ` and `within + ridge · I = L Lᵀ`, the λ are the eigenvalues of `Zᵀ Z` for
    `Z = L⁻¹ F`. A solution with λ > 0 lies in the span of the scatters, so that span need not be found.
    """
    spreads = _spreads(np.diag(between) + np.diag(within))
    varying = np.flatnonzero(spreads)
    size = len(varying) if limit is None else min(limit, len(varying))
    scales = np.outer(spreads[varying], spreads[varying])
    between, shrunk = (scatter[np.ix_(varying, varying)] / scales for scatter in (between, within))
    factor = _pivoted_cholesky(between)[0]
    pivots = _pivoted_cholesky(shrunk)[1]
    if not 0 < size <= factor.shape[1] or not len(pivots) or pivots[-1] < SAFE_PIVOT:
        return None
    shrunk[np.diag_indices_from(shrunk)] += shrinkage * np.trace(within) / len(pivots) / spreads[varying] ** 2
    lower, has_failed = lapack.dpotrf(shrunk, lower=True)
    if has_failed or np.diag(lower).min() ** 2 < SAFE_PIVOT:
        return None
    whitened = solve_triangular(lower, factor, lower=True)
    eigenvalues, vectors = np.linalg.eigh(whitened.T @ whitened)
    eigenvalues, vectors = eigenvalues[::-1][:size], vectors[:, ::-1][:, :size]
    if eigenvalues[-1] <= RANK_TOLERANCE * eigenvalues[0]:
        return None
    directions = np.zeros((size, len(within)))
    directions[:, varying] = solve_triangular(lower, whitened @ vectors, lower=True, trans="T").T
    return unit_directions(_divide(directions, spreads)), eigenvalues


def _pivoted_cholesky(scatter: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A `(features, rank)` matrix F with `F Fᵀ = scatter`, and the pivots, largest first."""
    if not scatter.size:
        return scatter, np.empty(0)
    lower, order, rank, _ = lapack.dpstrf(scatter, tol=ZERO_PIVOT, lower=True)
    return np.tril(lower[:, :rank])[np.argsort(order)], np.diag(lower)[:rank] ** 2


def _solve_in_span(
    between: np.ndarray, within: np.ndarray, shrinkage: float, limit: int | None
) -> tuple[np.ndarray, np.ndarray]:
    """Solve by eigendecompositions, which is accurate for scatters of any rank."""
    spreads, variances, axes = _standard_axes(between + within)
    if not len(variances):
        return np.empty((0, len(within))), np.empty(0)
    unscaled = _divide(axes, spreads[:, None])
    within_rank = np.sum(np.linalg.eigvalsh(unscaled.T @ within @ unscaled) > RANK_TOLERANCE * variances[-1])
    if within_rank < len(variances):
        shrinkage = max(shrinkage, MIN_SHRINKAGE)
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
    spreads = _spreads(np.diag(scatter))
    variances, axes = np.linalg.eigh(_divide(_divide(scatter, spreads), spreads[:, None]))
    kept = variances > RANK_TOLERANCE * variances[-1]
    return spreads, variances[kept], axes[:, kept]


def _spreads(variances: np.ndarray) -> np.ndarray:
    spreads = np.sqrt(np.maximum(variances, 0))
    return np.where(spreads > SPREAD_TOLERANCE * spreads.max(), spreads, 0.0)


def _divide(values: np.ndarray, spreads: np.ndarray) -> np.ndarray:
    return values / np.where(spreads > 0, spreads, np.inf)


def _orthonormal(columns: np.ndarray) -> np.ndarray:
    n_features, rank = columns.shape
    if rank == n_features:
        return np.eye(rank)
    # Householder's QR keeps the precision of small rows only if the large ones come first.
    order = np.argsort(-np.abs(columns).sum(axis=1), kind="stable")
    return np.linalg.qr(columns[order])[0][np.argsort(order)]
