"""One-against-rest machines as plain arrays. Two classes share one machine."""

from dataclasses import dataclass

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC

from owbench.classifiers.hinge import solve_squared_hinge

# A setting is (C, gamma). The linear machine's gamma is None.
Setting = tuple[float, float | None]

# Dense factorisations are faster while the smaller side of the training matrix is at most this.
MAX_FACTORISATION = 1500


@dataclass
class Fold:
    """One fold of the search for C. Each linear fit starts from the one before."""

    vectors: np.ndarray
    codes: np.ndarray
    train: np.ndarray
    held_out: np.ndarray
    machines: np.ndarray | None = None

    def count_errors(self, setting: Setting) -> int:
        """Train with a setting, and count the held-out sequences that are predicted wrongly."""
        (_, gamma), train, held_out = setting, self.vectors[self.train], self.vectors[self.held_out]
        # On small sets, scikit-learn's checks take longer than its solvers.
        with config_context(assume_finite=True, skip_parameter_validation=True):
            self.machines = train_machines(train, self.codes[self.train], setting, self.machines)
        inputs = held_out if gamma is None else rbf_kernel(held_out, train, gamma)
        scores = inputs @ self.machines[:, :-1].T + self.machines[:, -1]
        predicted = np.unique(self.codes[self.train])[_winners(scores)]
        return int(np.sum(predicted != self.codes[self.held_out]))


def train_machines(
    vectors: np.ndarray, codes: np.ndarray, setting: Setting, start: np.ndarray | None = None
) -> np.ndarray:
    """Return a row per machine: its coefficients on the features (RBF: the vectors), then its intercept."""
    (C, gamma), present = setting, np.unique(codes)
    signs = np.where(codes == (present[1:] if len(present) == 2 else present)[:, None], 1.0, -1.0)
    if gamma is not None:
        kernel, machines = rbf_kernel(vectors, gamma=gamma), np.zeros((len(signs), len(codes) + 1))
        for machine, labels in zip(machines, signs, strict=True):
            fitted = SVC(C=C, kernel="precomputed", random_state=0).fit(kernel, labels)
            machine[fitted.support_], machine[-1] = fitted.dual_coef_[0], fitted.intercept_[0]
        return machines
    if min(vectors.shape) > MAX_FACTORISATION:
        linear = LinearSVC(C=C, dual=False, random_state=0).fit(vectors, codes)
        return np.column_stack([linear.coef_, linear.intercept_])
    rows = np.column_stack([vectors, np.ones(len(vectors))])
    start = np.zeros((len(signs), rows.shape[1])) if start is None else start
    return np.array(
        [solve_squared_hinge(rows * labels[:, None], C, w) for labels, w in zip(signs, start, strict=True)]
    )


def narrow(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Return rows with the same inner products in fewer columns, if that saves time, and their expansion.

    The new rows equal `vectors @ vectors.T @ expansion`.
    """
    if len(vectors) >= min(vectors.shape[1], MAX_FACTORISATION) or not vectors.any():
        return vectors, None
    values, axes = np.linalg.eigh(vectors @ vectors.T)
    kept = values > 1e-12 * values[-1]
    lengths = np.sqrt(values[kept])
    return np.ascontiguousarray(axes[:, kept] * lengths), axes[:, kept] / lengths


def _winners(scores: np.ndarray) -> np.ndarray:
    return (scores[:, 0] > 0).astype(int) if scores.shape[1] == 1 else scores.argmax(axis=1)
