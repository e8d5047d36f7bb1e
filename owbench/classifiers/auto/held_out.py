"""Ridge regressions that also give each training sequence's scores from a fit without it, or its group."""

from dataclasses import dataclass

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri

# The most values that are gathered at once for the units of one size.
BATCH_VALUES = 2**22


@dataclass(frozen=True, eq=False)
class Targets:
    """Each training sequence's class, and its unit: the sequences that are always held out together."""

    codes: np.ndarray
    units: np.ndarray
    n_classes: int

    def take(self, rows: np.ndarray) -> "Targets":
        """Return the targets of some of the sequences."""
        return Targets(self.codes[rows], self.units[rows], self.n_classes)

    def one_hot(self) -> np.ndarray:
        """Return the one-hot labels."""
        return (self.codes[:, None] == np.arange(self.n_classes)).astype(float)

    def weights(self) -> np.ndarray:
        """Return a column of weights with a mean of 1, under which every class counts equally."""
        inverses = 1 / np.bincount(self.codes)[self.codes, None]
        return inverses / inverses.mean()

    def batches(self, row_size: int) -> list[np.ndarray]:
        """Return `(units, members)` arrays of row numbers. The units of one array have the same size."""
        sizes = np.bincount(self.units)[self.units]
        order, batches = np.argsort(self.units, kind="stable"), []
        for size in np.unique(sizes):
            members = order[sizes[order] == size].reshape(-1, size)
            step = max(1, BATCH_VALUES // (size * row_size))
            batches += np.split(members, range(step, len(members), step))
        return batches


def solve_dual(kernel: np.ndarray, penalty: float, targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients of weighted kernel ridge regression, and the held-out scores.

    With A = (kernel + diag(penalty / weights))⁻¹, a held-out unit u has the residuals
    `A[u, u]⁻¹ coefficients[u]`.
    """
    root, scores = inverse_root(kernel, penalty / targets.weights()[:, 0]), targets.one_hot()
    coefficients = root @ (root.T @ scores)
    for rows in targets.batches(len(root)):
        part = root[rows]
        scores[rows] -= np.linalg.solve(part @ part.mT, coefficients[rows])
    return coefficients, scores


def solve_primal(features: np.ndarray, penalty: float, targets: Targets) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients of weighted ridge regression, and the held-out scores.

    With H the hat matrix and e the residuals, a held-out unit u has the residuals `(I - H[u, u])⁻¹ e[u]`.
    """
    size, factors = features.shape[1], np.sqrt(targets.weights())
    scores = factors * targets.one_hot()
    batches, gram, moments = (
        targets.batches(size),
        np.zeros((size, size)),
        np.zeros((size, targets.n_classes)),
    )
    for rows in map(np.ravel, batches):
        block = factors[rows] * features[rows]
        gram += block.T @ block
        moments += block.T @ scores[rows]
    root = inverse_root(gram, penalty)
    projected = root.T @ moments
    for rows in batches:
        part = factors[rows.ravel()] * features[rows.ravel()] @ root
        residuals = scores[rows] - (part @ projected).reshape(*rows.shape, -1)
        part = part.reshape(*rows.shape, size)
        if len(rows[0]) <= size:
            scores[rows] -= np.linalg.solve(np.eye(len(rows[0])) - part @ part.mT, residuals)
        else:  # the same through Woodbury's identity, which is smaller for a large unit
            inner = np.linalg.solve(np.eye(size) - part.mT @ part, part.mT @ residuals)
            scores[rows] -= residuals + part @ inner
    return root @ projected, scores / factors


def inverse_root(matrix: np.ndarray, penalty: float | np.ndarray) -> np.ndarray:
    """Return the triangular R for which `R Rᵀ = (matrix + diag(penalty))⁻¹`."""
    shifted = matrix.astype(float)
    shifted.flat[:: len(shifted) + 1] += penalty
    # The transpose is the same matrix in Fortran's order, which LAPACK can overwrite.
    lower = cholesky(shifted.T, lower=True, overwrite_a=True, check_finite=False)
    return dtrtri(lower, lower=1, overwrite_c=1)[0].T
