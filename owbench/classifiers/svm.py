"""A one-against-rest support vector machine that chooses its own C."""

from itertools import product
from operator import methodcaller
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import check_array, gen_batches
from sklearn.utils.validation import check_is_fitted

from owbench.classifiers.base import Classifier
from owbench.classifiers.folds import deal_folds
from owbench.classifiers.machines import Fold, Setting, narrow, train_machines, winners
from owbench.parameters import check_choice, check_count, check_number
from owbench.progress import progress
from owbench.registry import register
from owbench.sequences import check_labels
from owbench.threads import map_threads

C_CHOICES = (1.0, 10.0, 100.0, 500.0, 1000.0)
GAMMA_CHOICES = (1.0, 0.25, 4.0)
# The kernel machine's cost grows faster than the square of its training set.
RBF_SEARCH_SIZE = 1500
RBF_LARGEST_SIZE = 2**14
RBF_BLOCK_ROWS = 512


@register(
    "classifier",
    "rbf_svm",
    takes="vectors",
    uses="encoder",
    kernel="rbf",
    summary="RBF support vector machine on an encoder's output.",
)
@register("classifier", "svm", takes="vectors", uses="encoder")
class SVM(Classifier, BaseEstimator):
    """Linear support vector machine on an encoder's output, with C by cross-validation.

    One machine per class, against the rest. The vectors are centred and divided by one number that makes
    their mean squared length 1, so C and gamma mean the same after any encoder.

    Parameters
    ----------
    kernel : "linear" or "rbf"
        The linear machine has the squared hinge loss, the RBF machine the hinge loss.
    C : float or None
        The weight of the loss. None chooses from 1, 10, 100, 500 and 1000 by cross-validation.
    gamma : float or None
        The RBF kernel is `exp(-gamma |a - b|²)`. None chooses from 1, 0.25 and 4 along with C.
    random_state : int
        Seeds the folds.
    n_jobs : int
        Threads for the cross-validation; -1 is every core.
    """

    def __init__(
        self,
        kernel: str = "linear",
        C: float | None = None,
        gamma: float | None = None,
        random_state: int = 0,
        n_jobs: int = -1,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.random_state = random_state
        self.n_jobs = n_jobs

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit on one vector per sequence. The search for C keeps each of `groups` within one fold."""
        settings = self._settings()
        vectors = _check_vectors(X)
        classes, codes = check_labels(y, len(vectors))
        if self.kernel == "rbf" and len(vectors) > RBF_LARGEST_SIZE:
            raise ValueError(
                f"The RBF SVM trains on at most {RBF_LARGEST_SIZE:,} sequences; got {len(vectors):,}. "
                'Use kernel="linear", or fewer sequences.'
            )
        self.mean_ = vectors.mean(axis=0)
        vectors = vectors - self.mean_
        self.scale_ = float(np.linalg.norm(vectors) / np.sqrt(len(vectors))) or 1.0
        vectors /= self.scale_

        coordinates, expansion = narrow(vectors)
        self.C_, self.gamma_ = self._choose(settings, coordinates, codes, groups)
        machines = train_machines(coordinates, codes, (self.C_, self.gamma_))
        coefficients, self.intercept_ = machines[:, :-1].copy(), machines[:, -1].copy()
        if self.gamma_ is None:
            self.coef_ = coefficients if expansion is None else coefficients @ expansion.T @ vectors
        else:
            is_support = coefficients.any(axis=0)
            self.dual_coef_, self.support_vectors_ = coefficients[:, is_support], vectors[is_support]
        self.classes_, self.n_features_in_ = classes, vectors.shape[1]
        return self

    def decision_function(self, X: ArrayLike) -> np.ndarray:
        """A score per sequence and class; of two classes, the second's alone, as in scikit-learn."""
        scores = self._scores(X)
        return scores[:, 0] if scores.shape[1] == 1 else scores

    def predict(self, X: ArrayLike) -> np.ndarray:
        codes = winners(self._scores(X))
        return self.classes_[codes]

    def _scores(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "classes_")
        vectors = _check_vectors(X)
        if vectors.shape[1] != self.n_features_in_:
            raise ValueError(
                f"Feature counts differ: the vectors have {vectors.shape[1]}, expected {self.n_features_in_}."
            )
        vectors = (vectors - self.mean_) / self.scale_
        if self.gamma_ is None:
            return vectors @ self.coef_.T + self.intercept_
        blocks = gen_batches(len(vectors), RBF_BLOCK_ROWS)
        kernels = (rbf_kernel(vectors[rows], self.support_vectors_, self.gamma_) for rows in blocks)
        return np.concatenate([kernel @ self.dual_coef_.T for kernel in kernels]) + self.intercept_

    def _settings(self) -> list[Setting]:
        check_choice("kernel", self.kernel, ("linear", "rbf"))
        check_count("random_state", self.random_state, low=0)
        Cs = C_CHOICES if self.C is None else [check_number("C", self.C, above=True, high=1e9)]
        gammas = GAMMA_CHOICES if self.gamma is None else [check_number("gamma", self.gamma, above=True)]
        return list(product(Cs, gammas if self.kernel == "rbf" else [None]))

    def _choose(
        self, settings: list[Setting], vectors: np.ndarray, codes: np.ndarray, groups: ArrayLike | None
    ) -> Setting:
        """The setting with the fewest errors on held-out sequences; of equals, the first."""
        if len(settings) == 1:
            return settings[0]
        size = RBF_SEARCH_SIZE if self.kernel == "rbf" else len(codes)
        folds = [Fold(vectors, codes, *sides) for sides in deal_folds(codes, groups, size, self.random_state)]
        errors = []
        with progress(len(settings), "Choosing C", "settings") as advance:
            for setting in settings:
                errors.append(sum(map_threads(methodcaller("count_errors", setting), folds, self.n_jobs)))
                if errors[-1] == 0:
                    break
                advance(1)
        return settings[int(np.argmin(errors))]


def _check_vectors(X: Any) -> np.ndarray:
    if getattr(X, "ndim", 2) > 2 or (isinstance(X, list | tuple) and X and np.ndim(X[0]) > 1):
        raise ValueError(
            "SVM takes one vector per sequence: put an encoder, such as RankPooling(), before it."
        )
    return check_array(X, dtype=np.float64, order="C", input_name="X")
