"""A one-against-rest support vector machine that chooses its own C."""

from itertools import product
from operator import methodcaller
from typing import Annotated, Any, Literal, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.utils import gen_batches
from sklearn.utils.validation import assert_all_finite, check_is_fitted, column_or_1d, validate_data

from owbench.classifiers.base import ClassWeight, ScoringClassifier
from owbench.classifiers.machines import Fold, Setting, narrow, train_machines
from owbench.model_selection.folds import deal_folds
from owbench.model_selection.grouping import hold_out_units
from owbench.parameters import Number, Positive, Seed, check_constraints
from owbench.progress import progress
from owbench.registry import register
from owbench.sequences import Sequences, check_labels
from owbench.threads import map_threads

C_CHOICES = (1.0, 10.0, 100.0, 500.0, 1000.0)
GAMMA_CHOICES = (1.0, 0.25, 4.0)
# The kernel machine's cost grows faster than the square of its training set.
RBF_SEARCH_SIZE = 1500
MAX_RBF_SIZE = 2**14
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
class SVM(ScoringClassifier, BaseEstimator):
    """Linear support vector machine on an encoder's output, with C by cross-validation.

    It trains one machine per class, against the rest. The vectors are centred and divided by one number
    that makes their mean squared length 1, so C and gamma mean the same after any encoder. The search
    has five stratified folds; the fewest errors win, and of equals the first listed. With the RBF kernel it
    uses at most 1,500 training sequences, and more than 16,384 are refused, as their kernel passes 2 GB.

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
    class_weight : "balanced", dict or None
        "balanced" favours rare classes, so that each class counts equally; see `Balanced`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    C_ : float
        The weight of the loss that was given or chosen.
    gamma_ : float or None
        The same for gamma. It is None for the linear kernel.
    mean_ : ndarray of shape (n_features,)
        What is subtracted from each vector.
    scale_ : float
        What each vector is then divided by.
    coef_ : ndarray of shape (n_machines, n_features)
        The weights, for the linear kernel. Two classes share one machine.
    dual_coef_, support_vectors_ : ndarray
        The support vectors' weights and the scaled vectors, for the RBF kernel.
    intercept_ : ndarray of shape (n_machines,)
        The intercepts.

    References
    ----------
    Cortes and Vapnik, "Support-vector networks", Machine Learning, 1995.

    Examples
    --------
    >>> SVM(C=1).fit([[0, 0], [0, 1], [5, 5], [5, 6]], ["a", "a", "b", "b"]).predict([[4, 4]]).tolist()
    ['b']
    """

    def __init__(
        self,
        *,
        kernel: Literal["linear", "rbf"] = "linear",
        C: Annotated[float, Number(0, 1e9, above=True)] | None = None,
        gamma: Positive | None = None,
        random_state: Seed = 0,
        n_jobs: int = -1,
        class_weight: ClassWeight = None,
    ) -> None:
        self.kernel = kernel
        self.C = C
        self.gamma = gamma
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.class_weight = class_weight

    def fit(self, X: ArrayLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Choose C and gamma if they are not given, and train the machines.

        Parameters
        ----------
        X : array-like of shape (n_sequences, n_features)
            One vector for each sequence.
        y : array-like of shape (n_sequences,)
            The labels.
        groups : array-like of shape (n_sequences,), optional
            The cross-validation keeps each group within one fold, unless the groups are the classes.
            Copies of a vector always stay together.

        Returns
        -------
        self
        """
        check_constraints(self)
        given = vectors = self._check_vectors(X, reset=True)
        if y is not None and np.asarray(y).ndim == 2:
            y = column_or_1d(y, warn=True)
        if np.asarray(y).dtype.kind == "f":
            assert_all_finite(np.asarray(y), input_name="y")
        classes, codes = check_labels(y, len(vectors))
        if self.kernel == "rbf" and len(vectors) > MAX_RBF_SIZE:
            raise ValueError(
                f"The RBF SVM trains on at most {MAX_RBF_SIZE:,} sequences; got {len(vectors):,}. "
                'Use kernel="linear", or fewer sequences.'
            )
        self.mean_ = vectors.mean(axis=0)
        vectors = vectors - self.mean_
        self.scale_ = float(np.linalg.norm(vectors) / np.sqrt(len(vectors))) or 1.0
        vectors /= self.scale_

        coordinates, expansion = narrow(vectors)
        self.C_, self.gamma_ = self._choose(coordinates, codes, hold_out_units(given, codes, groups))
        machines = train_machines(coordinates, codes, (self.C_, self.gamma_))
        coefficients, self.intercept_ = machines[:, :-1].copy(), machines[:, -1].copy()
        if self.gamma_ is None:
            self.coef_ = coefficients if expansion is None else coefficients @ expansion.T @ vectors
        else:
            is_support = coefficients.any(axis=0)
            self.dual_coef_, self.support_vectors_ = coefficients[:, is_support], vectors[is_support]
        self.classes_ = classes
        return self._weigh_classes(X, classes[codes], groups)

    def class_scores(self, X: ArrayLike) -> np.ndarray:
        """Give each class's margin.

        Parameters
        ----------
        X : array-like of shape (n_sequences, n_features)
            One vector for each sequence.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The margins, in the order of `classes_`.
        """
        margins = self._margins(X)
        # Two classes share one machine, whose margin is the second's lead.
        return margins * [-0.5, 0.5] if len(self.classes_) == 2 else margins

    def _margins(self, X: ArrayLike) -> np.ndarray:
        check_is_fitted(self, "classes_")
        vectors = self._check_vectors(X, reset=False)
        vectors = (vectors - self.mean_) / self.scale_
        if self.gamma_ is None:
            return vectors @ self.coef_.T + self.intercept_
        blocks = gen_batches(len(vectors), RBF_BLOCK_ROWS)
        kernels = (rbf_kernel(vectors[rows], self.support_vectors_, self.gamma_) for rows in blocks)
        return np.concatenate([kernel @ self.dual_coef_.T for kernel in kernels]) + self.intercept_

    def _choose(self, vectors: np.ndarray, codes: np.ndarray, units: np.ndarray) -> Setting:
        """Return the first setting with the fewest errors on held-out sequences."""
        Cs = C_CHOICES if self.C is None else [float(self.C)]
        gammas = GAMMA_CHOICES if self.gamma is None else [float(self.gamma)]
        settings: list[Setting] = list(product(Cs, gammas if self.kernel == "rbf" else [None]))
        if len(settings) == 1:
            return settings[0]
        size = RBF_SEARCH_SIZE if self.kernel == "rbf" else len(codes)
        folds = [Fold(vectors, codes, *sides) for sides in deal_folds(codes, units, size, self.random_state)]
        errors = []
        with progress(len(settings), "Choosing C", "settings") as advance:
            for setting in settings:
                errors.append(sum(map_threads(methodcaller("count_errors", setting), folds, self.n_jobs)))
                if errors[-1] == 0:
                    break
                advance(1)
        return settings[int(np.argmin(errors))]

    def _check_vectors(self, X: Any, reset: bool) -> np.ndarray:
        is_list = isinstance(X, list | tuple | Sequences)
        if getattr(X, "ndim", 2) > 2 or (is_list and len(X) and np.ndim(X[0]) > 1):
            raise ValueError(
                "SVM takes one vector per sequence. Put an encoder before it, as in "
                "make_pipeline(RankPooling(), SVM())."
            )
        return validate_data(self, X, reset=reset, dtype=np.float64, order="C")
