"""Ridge regressions that also give each training sequence's scores from a fit without it, or its group."""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.linalg import cholesky
from scipy.linalg.lapack import dtrtri

# The most values that are gathered at once for the units of one size.
BATCH_VALUES = 2**22


@dataclass(frozen=True, eq=False)
class Task:
    """Each training sequence's class, and its unit: the sequences that are always held out together."""

    codes: np.ndarray
    units: np.ndarray
    n_classes: int

    @classmethod
    def of(cls, codes: np.ndarray, groups: np.ndarray | None) -> Self:
        """Use the groups as units, unless holding one out would usually remove a whole class."""
        alone = cls(codes, np.arange(len(codes)), int(codes.max()) + 1)
        if groups is None:
            return alone
        grouped = cls(codes, np.unique(groups, return_inverse=True)[1], alone.n_classes)
        if 2 * grouped.is_testable().sum() >= alone.is_testable().sum():
            return grouped
        warnings.warn(
            "Most sequences belong to a class that occurs in only one group, so AutoClassifier holds out "
            "single sequences to weight its parts. Its probabilities may be too confident on new groups.",
            stacklevel=3,
        )
        return alone

    def take(self, rows: np.ndarray) -> "Task":
        """Return the task for some of the sequences."""
        return Task(self.codes[rows], self.units[rows], self.n_classes)

    def targets(self) -> np.ndarray:
        """Return the one-hot labels."""
        return (self.codes[:, None] == np.arange(self.n_classes)).astype(float)

    def is_testable(self) -> np.ndarray:
        """Say for each sequence whether its class also occurs outside its unit."""
        classes_of_units = np.unique(self.units * self.n_classes + self.codes) % self.n_classes
        return np.bincount(classes_of_units, minlength=self.n_classes)[self.codes] > 1

    def batches(self, row_size: int) -> list[np.ndarray]:
        """Return `(units, members)` arrays of row numbers. The units of one array have the same size."""
        sizes = np.bincount(self.units)[self.units]
        order, batches = np.argsort(self.units, kind="stable"), []
        for size in np.unique(sizes):
            members = order[sizes[order] == size].reshape(-1, size)
            step = max(1, BATCH_VALUES // (size * row_size))
            batches += np.split(members, range(step, len(members), step))
        return batches


def solve_dual(kernel: np.ndarray, penalty: float, task: Task) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients of kernel ridge regression, and the held-out scores.

    With A = (kernel + penalty · I)⁻¹, a held-out unit u has the residuals `A[u, u]⁻¹ coefficients[u]`.
    """
    root, scores = inverse_root(kernel, penalty), task.targets()
    coefficients = root @ (root.T @ scores)
    for rows in task.batches(len(root)):
        part = root[rows]
        scores[rows] -= np.linalg.solve(part @ part.mT, coefficients[rows])
    return coefficients, scores


def solve_primal(features: np.ndarray, penalty: float, task: Task) -> tuple[np.ndarray, np.ndarray]:
    """Return the coefficients of ridge regression, and the held-out scores.

    With H the hat matrix and e the residuals, a held-out unit u has the residuals `(I - H[u, u])⁻¹ e[u]`.
    """
    size, scores = features.shape[1], task.targets()
    batches, gram, moments = task.batches(size), np.zeros((size, size)), np.zeros((size, task.n_classes))
    for rows in map(np.ravel, batches):
        block = features[rows].astype(float)
        gram += block.T @ block
        moments += block.T @ scores[rows]
    root = inverse_root(gram, penalty)
    projected = root.T @ moments
    for rows in batches:
        part = features[rows.ravel()] @ root
        residuals = scores[rows] - (part @ projected).reshape(*rows.shape, -1)
        part = part.reshape(*rows.shape, size)
        if len(rows[0]) <= size:
            scores[rows] -= np.linalg.solve(np.eye(len(rows[0])) - part @ part.mT, residuals)
        else:  # the same through Woodbury's identity, which is smaller for a large unit
            inner = np.linalg.solve(np.eye(size) - part.mT @ part, part.mT @ residuals)
            scores[rows] -= residuals + part @ inner
    return root @ projected, scores


def inverse_root(matrix: np.ndarray, penalty: float) -> np.ndarray:
    """Return the triangular R for which `R Rᵀ = (matrix + penalty · I)⁻¹`."""
    shifted = matrix.astype(float)
    shifted.flat[:: len(shifted) + 1] += penalty
    # The transpose is the same matrix in Fortran's order, which LAPACK can overwrite.
    lower = cholesky(shifted.T, lower=True, overwrite_a=True, check_finite=False)
    return dtrtri(lower, lower=1, overwrite_c=1)[0].T
