"""Other libraries' classifiers and transformers, given whole sequences in their own axis order."""

import warnings
from collections.abc import Callable
from typing import Annotated, Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from scipy.special import softmax
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if

from owbench.adapters.libraries import require_role
from owbench.adapters.library import Library
from owbench.base import SequenceEstimator, SequenceTransformer
from owbench.classifiers.base import ClassWeight, ScoringClassifier
from owbench.encoders import Encoder
from owbench.features import Resample
from owbench.parameters import Whole
from owbench.sequences import Sequences, SequencesLike, check_labels, check_sequences

# No library declares a minimum length, and an ensemble inherits those of its members. If a fit on shorter
# sequences fails, these lengths are tried in turn. MiniRocket needs 9 frames, and MultiRocket 10.
MIN_LENGTHS = (9, 10, 16, 32)
MAX_RESAMPLED_VALUES = 2**28  # 2 GiB
# With one of these as its distance, an estimator cuts the longer sequence of a pair, whatever its tags say.
LOCK_STEP = {"euclidean", "squared", "sqeuclidean", "manhattan", "cityblock", "minkowski", "shift_scale"}

Length = Annotated[int, Whole(2)] | None


class _Adapter(SequenceEstimator):
    """Fits a copy of `estimator`, on sequences of lengths that it accepts."""

    _role: ClassVar[str]

    def __init__(self, estimator: Any = None, *, n_frames: Length = None) -> None:
        self.estimator = estimator
        self.n_frames = n_frames

    def check_parameters(self) -> None:
        """Raise ValueError if `estimator` cannot be adapted, or if `n_frames` is not a valid length."""
        require_role(type(self.estimator), self._role)
        super().check_parameters()

    @property
    def _library(self) -> Library:
        return require_role(type(self.estimator), self._role)

    def _needs_equal_lengths(self) -> bool:
        distances = {
            str(getattr(value, "__name__", value)).removesuffix("_distance").removesuffix("_invariant")
            for name, value in self.estimator.get_params().items()
            if name.rpartition("__")[2] in ("distance", "metric")
        }
        return bool(distances & LOCK_STEP) or not self._library.takes_unequal_lengths(self.estimator)

    def _fit_copy(self, X: Sequences, y: ArrayLike | None) -> None:
        self.estimator_ = clone(self.estimator)
        self.estimator_.fit(self._collection(X), y)

    def _fit_estimator(self, X: Sequences, y: ArrayLike | None) -> None:
        length = self.n_frames or (int(X.lengths.max()) if self._needs_equal_lengths() else None)
        shortest = length or int(X.lengths.min())
        minima = [1]
        if not self.n_frames:
            minima = [self._library.min_frames(self.estimator, shortest)]
            minima += [minimum for minimum in MIN_LENGTHS if minimum > max(shortest, minima[0])]
        errors = []
        for minimum in minima:
            self.min_frames_, self.n_frames_ = minimum, length and max(length, minimum)
            try:
                self._fit_copy(X, y)
                break
            except (ValueError, ArithmeticError, IndexError, RuntimeError) as error:
                errors.append(error)
        else:
            raise errors[0]
        self._warn_of_resampling(X)

    def _lengths(self, X: Sequences) -> np.ndarray:
        return np.full(len(X), self.n_frames_) if self.n_frames_ else np.maximum(X.lengths, self.min_frames_)

    def _collection(self, X: Sequences) -> Any:
        lengths = self._lengths(X)
        if (size := int(lengths.sum()) * X.n_features) > max(MAX_RESAMPLED_VALUES, X.frames.size):
            raise ValueError(
                f"Resampling {len(X):,} sequences to {lengths.max():,} frames gives {size:,} values, over "
                f"the limit of {MAX_RESAMPLED_VALUES:,}. Set n_frames to a shorter length."
            )
        return self._library.collection([resampled(x, n) for x, n in zip(X, lengths.tolist(), strict=True)])

    def _new_collection(self, X: Sequences) -> Any:
        self._warn_of_resampling(X)
        return self._collection(X)

    def _warn_of_resampling(self, X: Sequences) -> None:
        if self.n_frames or np.array_equal(self._lengths(X), X.lengths):
            return
        if self.n_frames_ and X.lengths.max() >= self.min_frames_:
            reason, change = "needs equal lengths", f"sequences are resampled to {self.n_frames_:,} frames"
        else:
            reason = "needs a minimum length"
            which = "sequences" if self.n_frames_ else "shorter sequences"
            change = f"{which} are resampled to {self.min_frames_:,} frames"
        warnings.warn(f"{type(self.estimator).__name__} {reason}, so {change}.", stacklevel=2)


def resampled(x: np.ndarray, n_frames: int) -> np.ndarray:
    """A sequence at another length, by linear interpolation. One of that length is returned as it is."""
    return x if len(x) == n_frames else Resample(n_frames).transform_one(x)


def _scorer(adapter: "AdaptedClassifier") -> Callable[[Any], Any] | None:
    return adapter._library.scorer(getattr(adapter, "estimator_", adapter.estimator))


class AdaptedClassifier(ScoringClassifier, _Adapter):
    """A classifier from aeon, sktime or tslearn, on `(frames, features)` sequences.

    If the classifier needs equal lengths, all sequences are resampled to the longest length in training. If
    it cannot be fitted on very short sequences, they are stretched. A warning reports either change.

    Parameters
    ----------
    estimator : classifier from aeon, sktime or tslearn
        It is cloned, and the clone is fitted.
    n_frames : int or None, default=None
        Resample every sequence to this length. None resamples only where the estimator needs it.
    class_weight : "balanced", dict or None, default=None
        "balanced" favours rare classes, so that each class counts equally; see `Balanced`.

    Attributes
    ----------
    estimator_ : object
        The fitted clone.
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    n_frames_ : int or None
        The length to which all sequences are resampled, if any.
    min_frames_ : int
        Shorter sequences are stretched to this length.
    n_features_in_ : int
        The number of features in a frame.

    Examples
    --------
    >>> from tslearn.neighbors import KNeighborsTimeSeriesClassifier
    >>> model = AdaptedClassifier(KNeighborsTimeSeriesClassifier(n_neighbors=1))
    >>> model.fit([[0, 1, 2], [2, 1, 1, 0]], ["up", "down"]).predict([[0, 2]]).tolist()
    ['up']
    """

    _role = "classifier"

    def __init__(
        self, estimator: Any = None, *, n_frames: Length = None, class_weight: ClassWeight = None
    ) -> None:
        super().__init__(estimator, n_frames=n_frames)
        self.class_weight = class_weight

    def fit(self, X: SequencesLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit a clone of the estimator.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features)
            The training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.
        groups : array-like of shape (n_sequences,), optional
            The subject or recording of each sequence. `class_weight` holds out whole groups.

        Returns
        -------
        self
            The fitted classifier.
        """
        self.check_parameters()
        sequences = check_sequences(X)
        classes, codes = check_labels(y, len(sequences))
        self._fit_estimator(sequences, np.array(classes.tolist())[codes])
        self.classes_ = classes
        self._record_input(sequences)
        return self._weigh_classes(sequences, y, groups)

    def predict(self, X: SequencesLike) -> np.ndarray:
        """Predict a label for each sequence.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features)
            The sequences.

        Returns
        -------
        ndarray of shape (n_sequences,)
            The estimator's own predictions, unless the classes are weighted.
        """
        if self.balance_ is not None:
            return super().predict(X)
        collection = self._new_collection(self._check_new(X))
        return np.asarray(self.estimator_.predict(collection)).astype(self.classes_.dtype)

    def class_scores(self, X: SequencesLike) -> np.ndarray:
        """Give the estimator's own probabilities or, if it has none, the softmax of its class scores.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features)
            The sequences.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The probabilities, in the order of `classes_`.
        """
        collection = self._new_collection(self._check_new(X))
        if self._library.has_probabilities(self.estimator_):
            return np.asarray(self.estimator_.predict_proba(collection), dtype=np.float64)
        if (scorer := _scorer(self)) is None:
            return (np.asarray(self.estimator_.predict(collection))[:, None] == self.classes_) * 1.0
        scores = np.asarray(scorer(collection), dtype=np.float64)
        return softmax(np.column_stack([-scores, scores]) if scores.ndim == 1 else scores, axis=1)

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return scores

    @available_if(_scorer)
    def decision_function(self, X: SequencesLike) -> np.ndarray:
        """Give the estimator's class scores, where it has any.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features)
            The sequences.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes) or (n_sequences,)
            Higher is a better match. Of two classes, only the second is scored.
        """
        if self.balance_ is not None:
            return super().decision_function(X)
        collection, scorer = self._new_collection(self._check_new(X)), _scorer(self)
        assert scorer is not None
        return np.asarray(scorer(collection), dtype=np.float64)


class AdaptedTransformer(_Adapter, SequenceTransformer):
    """A transformer from aeon, sktime or tslearn that maps sequences to sequences.

    Sequences are resampled where the transformer needs it, as in `AdaptedClassifier`.

    Parameters
    ----------
    estimator : transformer from aeon, sktime or tslearn
        It is cloned, and the clone is fitted.
    n_frames : int or None, default=None
        Resample every sequence to this length. None resamples only where the estimator needs it.

    Attributes
    ----------
    estimator_ : object
        The fitted clone.
    n_frames_ : int or None
        The length to which all sequences are resampled, if any.
    min_frames_ : int
        Shorter sequences are stretched to this length.
    n_features_in_ : int
        The number of features in a frame.

    Examples
    --------
    >>> from tslearn.preprocessing import TimeSeriesScalerMinMax
    >>> AdaptedTransformer(TimeSeriesScalerMinMax()).fit_transform([[2, 4, 3]])[0].T
    array([[0. , 1. , 0.5]])
    """

    _role = "transformer"

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        self._fit_estimator(X, None if y is None else np.asarray(y))

    def transform_all(self, X: Sequences) -> Any:
        return self._read(self.estimator_.transform(self._new_collection(X)), len(X))

    def _fit_copy(self, X: Sequences, y: ArrayLike | None) -> None:
        super()._fit_copy(X, y)
        # Many transformers learn nothing, and so would fail on a short sequence only later.
        self._read(self.estimator_.transform(self._collection(X.take([int(X.lengths.argmin())]))), 1)

    def _read(self, output: Any, n_sequences: int) -> Any:
        if _is_table(output, n_sequences):
            raise ValueError(
                f"{type(self.estimator).__name__} gives one vector for each sequence, so it is an encoder. "
                "Select it with encoder= and a classifier such as svm, or wrap it in AdaptedEncoder."
            )
        return [np.asarray(x, dtype=np.float64) for x in self._library.sequences(output)]


class AdaptedEncoder(AdaptedTransformer, Encoder):
    """A transformer from aeon, sktime or tslearn, as an encoder: it gives one vector for each sequence.

    If the transformer returns sequences, its input is resampled to one length and its output is flattened.
    Otherwise sequences are resampled only where the transformer needs it, as in `AdaptedClassifier`.

    Parameters
    ----------
    estimator : transformer from aeon, sktime or tslearn
        It is cloned, and the clone is fitted.
    n_frames : int or None, default=None
        Resample every sequence to this length. None resamples only where the estimator needs it.

    Attributes
    ----------
    estimator_ : object
        The fitted clone.
    n_frames_ : int or None
        The length to which all sequences are resampled, if any.
    min_frames_ : int
        Shorter sequences are stretched to this length.
    n_features_in_ : int
        The number of features in a frame.

    Examples
    --------
    >>> from tslearn.piecewise import PiecewiseAggregateApproximation
    >>> AdaptedEncoder(PiecewiseAggregateApproximation(2)).fit_transform([[0, 2, 4, 6]])
    array([[1., 5.]])
    """

    def _needs_equal_lengths(self) -> bool:
        return super()._needs_equal_lengths() or not self._library.gives_vectors(self.estimator)

    def _read(self, output: Any, n_sequences: int) -> np.ndarray:
        if _is_table(output, n_sequences):
            return np.asarray(output.toarray() if issparse(output) else output, dtype=np.float64)
        return np.array([x.ravel() for x in super()._read(output, n_sequences)])


def _is_table(output: Any, n_sequences: int) -> bool:
    """Whether a transformer's output has a row of numbers for each sequence."""
    return getattr(output, "ndim", None) == 2 and output.shape[0] == n_sequences
