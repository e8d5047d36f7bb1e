"""One-against-rest machines from scikit-learn's solvers, as plain arrays. Two classes share one machine."""

import numpy as np
from sklearn import config_context
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, LinearSVC

# (C, gamma); gamma is None for the linear machine.
Setting = tuple[float, float | None]


def narrow(vectors: np.ndarray) -> tuple[np.ndarray, np.ndarray | None]:
    """Rows with the same inner products and no more columns than rows: `vectors @ vectors.T @ expansion`."""
    if vectors.shape[1] <= len(vectors) or not vectors.any():
        return vectors, None
    values, axes = np.linalg.eigh(vectors @ vectors.T)
    kept = values > 1e-12 * values[-1]
    lengths = np.sqrt(values[kept])
    return np.ascontiguousarray(axes[:, kept] * lengths), axes[:, kept] / lengths


def train_machines(vectors: np.ndarray, codes: np.ndarray, setting: Setting) -> tuple[np.ndarray, np.ndarray]:
    """Each machine's coefficients (on the features, or for RBF on the training vectors) and intercept."""
    C, gamma = setting
    if gamma is None:
        linear = LinearSVC(C=C, dual=False, random_state=0).fit(vectors, codes)
        return linear.coef_, linear.intercept_
    present = np.unique(codes)
    positives = present[1:] if len(present) == 2 else present
    kernel = rbf_kernel(vectors, vectors, gamma)
    coefficients, intercepts = np.zeros((len(positives), len(codes))), np.zeros(len(positives))
    for row, positive in enumerate(positives):
        machine = SVC(C=C, kernel="precomputed", random_state=0).fit(kernel, codes == positive)
        coefficients[row, machine.support_], intercepts[row] = machine.dual_coef_[0], machine.intercept_[0]
    return coefficients, intercepts


def count_errors(
    vectors: np.ndarray, codes: np.ndarray, setting: Setting, fold: tuple[np.ndarray, np.ndarray]
) -> int:
    """How many of a fold's held-out vectors are misclassified."""
    (train, held_out), (_, gamma) = fold, setting
    # On small sets, scikit-learn's checks take longer than its solvers.
    with config_context(assume_finite=True, skip_parameter_validation=True):
        coefficients, intercepts = train_machines(vectors[train], codes[train], setting)
    inputs = vectors[held_out] if gamma is None else rbf_kernel(vectors[held_out], vectors[train], gamma)
    predicted = np.unique(codes[train])[winners(inputs @ coefficients.T + intercepts)]
    return int(np.sum(predicted != codes[held_out]))


def winners(scores: np.ndarray) -> np.ndarray:
    return (scores[:, 0] > 0).astype(int) if scores.shape[1] == 1 else scores.argmax(axis=1)
