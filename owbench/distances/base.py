"""What every distance shares: checked input, and a matrix from the value of one pair."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, Self, final

import numpy as np
from numpy.typing import ArrayLike, DTypeLike
from sklearn.exceptions import NotFittedError
from sklearn.utils import Tags

from owbench.base import SequenceEstimator
from owbench.distances.automatic import auto_factor
from owbench.distances.embedding import slice_means
from owbench.distances.limits import check_matrix_size
from owbench.distances.overrides import settle_overrides
from owbench.distances.search import Search
from owbench.progress import progress
from owbench.sequences import Sequences, SequencesLike, check_feature_count, check_pair, check_sequences

# The weights of all the frames of the queries, and those of the references.
Weights = tuple[np.ndarray, np.ndarray] | None


@dataclass(frozen=True, eq=False)
class Alignment:
    """How the frames of two sequences were matched.

    Parameters
    ----------
    value : float
        The distance.
    make_plan : callable
        Builds `plan` when that is first read, as its size is the product of both lengths.
    marginal_error : float or None, default=None
        The L1 error of a transport plan's row and column sums. Other distances have None.

    Examples
    --------
    >>> from owbench.distances import DTW
    >>> alignment = DTW().align([0, 1], [0, 0, 2])
    >>> alignment.value, alignment.plan.tolist()
    (1.0, [[1.0, 1.0, 0.0], [0.0, 0.0, 1.0]])
    """

    value: float
    make_plan: Callable[[], np.ndarray] = field(repr=False)
    marginal_error: float | None = None

    @cached_property
    def plan(self) -> np.ndarray:
        """The `(frames of x, frames of y)` weights of the matches."""
        return self.make_plan()


class Distance(SequenceEstimator):
    """The base class of distances. Calling a distance with two sequences gives their distance as a float.

    A subclass defines `between`, or `align` if it matches frames. It may also override `fit`, and `pairwise`
    or `nearest` to be faster.

    An override in a subclass of another distance acts on every path. Its own `align` also gives its values,
    its neighbours and its averages. With its own `between` or `pairwise`, it no longer has the inherited
    `align`, so barycenters and OWDA refuse it. Both run pair by pair, without the compiled shortcuts.

    Attributes
    ----------
    aligns : bool
        Whether `align` works.
    is_compiled : bool
        Whether the values and plans are those of compiled kernels, which no override has replaced.
    has_marginals : bool
        Whether the alignments are transport plans, which report a `marginal_error`.
    has_log_kernel : bool
        Whether the plans are rescalings of the kernel that `TransportDistance.log_kernel_terms` describes.
    n_features_in_ : int
        The number of features in a frame, if `fit` was called.
    feature_names_in_ : ndarray of str
        The column names, if `fit` was given DataFrames. The columns of queries and references are matched to
        these by name, or else to each other.

    Examples
    --------
    >>> class LengthDifference(Distance):
    ...     def between(self, x, y):
    ...         return abs(len(x) - len(y))
    >>> LengthDifference().pairwise([[1, 2, 3]], [[4], [5, 6]]).tolist()
    [[2.0, 1.0]]
    """

    aligns: ClassVar[bool] = False
    is_compiled: ClassVar[bool] = False
    has_marginals: ClassVar[bool] = False
    # The parameters that may be "auto", each with its value before `fit`, or None if it then has none.
    _auto_parameters: ClassVar[dict[str, float | None]] = {}

    def __init_subclass__(cls, **keywords: Any) -> None:
        super().__init_subclass__(**keywords)
        settle_overrides(cls, Distance)

    @property
    def has_log_kernel(self) -> bool:
        """Whether `log_kernel_terms` describes the plans, for the squared distances D between frames."""
        return False

    def between(self, x: np.ndarray, y: np.ndarray) -> float:
        """Compute the distance of one pair.

        Parameters
        ----------
        x, y : ndarray of shape (n_frames, n_features)
            The query and the reference, checked and in float64.

        Returns
        -------
        float
            The distance.
        """
        if not self.aligns:
            raise NotImplementedError(f"{type(self).__name__} must define between(self, x, y).")
        return self.align(x, y).value

    def fit(self, X: SequencesLike, y: ArrayLike | None = None) -> Self:
        """Learn from the training sequences. A distance with nothing to learn also works without this.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The training sequences.
        y : array-like of shape (n_sequences,), optional
            Their labels, which the built-in distances do not use.

        Returns
        -------
        self
        """
        self.check_parameters()
        sequences = check_sequences(X)
        for name in self._auto_parameters:
            value = getattr(self, name)
            if isinstance(value, str):
                value = auto_factor(value) * self._auto_value(name, sequences)
            setattr(self, f"{name}_", float(value))
        self._record_input(sequences)
        return self

    @final
    def __call__(self, x: ArrayLike, y: ArrayLike) -> float:
        x, y = self._check_pair(x, y)
        return float(self.pairwise(Sequences.pack([x]), Sequences.pack([y]))[0, 0])

    def pairwise(
        self, queries: SequencesLike, references: SequencesLike | None = None, dtype: DTypeLike = np.float64
    ) -> np.ndarray:
        """Compute the distance from each query to each reference.

        Parameters
        ----------
        queries, references : list of array-like of shape (n_frames, n_features), or a 3-D array
            The sequences. Without references, the queries serve as both.
        dtype : {float64, float32}, default=float64
            The precision of the computation and of the result. float32 is about twice as fast. DTW, lDTW,
            DDTW, ADTW, ERP, TWE and independent MSM offer it. It rounds the frames to float32, and then has
            a relative error of about 1e-6.

        Returns
        -------
        ndarray of shape (n_queries, n_references)
            The distances.
        """
        queries, references = self._check_sides(queries, references)
        remedy = "Pass the queries in blocks, as KNN does."
        check_matrix_size(len(queries), len(references), "A distance matrix", remedy)
        if np.dtype(dtype) not in (np.float64, np.float32):
            raise ValueError(f"dtype must be float64 or float32; got {np.dtype(dtype)}.")
        compute = self._matrix if np.dtype(dtype) == np.float64 else self._float32_matrix
        matrix = compute(queries, references)
        if not np.isfinite(matrix).all():
            query, reference = np.argwhere(~np.isfinite(matrix))[0]
            raise ValueError(
                f"{type(self).__name__} gave {matrix[query, reference]} for query {query} and reference "
                f"{reference}; a distance must be a finite number, and NaN is never ranked."
            )
        return matrix

    def nearest(
        self, queries: SequencesLike, references: SequencesLike, k: int = 1, shortlist: int | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Find each query's nearest references.

        Without a shortlist, the result is that of a stable sort of each row of `pairwise`. Most built-in
        distances are faster than that, as they give up on a pair once it cannot be among the nearest.

        Parameters
        ----------
        queries, references : list of array-like of shape (n_frames, n_features), or a 3-D array
            The sequences.
        k : int, default=1
            The number of references to find for each query.
        shortlist : int or None, default=None
            If given, only this many references are compared with each query: those whose coarse shape is
            most similar. That is much faster, but it can miss a near reference.

        Returns
        -------
        distances : ndarray of shape (n_queries, k)
            The distances, in increasing order.
        indices : ndarray of shape (n_queries, k)
            The positions in `references`. Of equally near references, the earlier comes first.

        Examples
        --------
        >>> from owbench.distances import DTW
        >>> DTW().nearest([[0, 1, 2]], [[5, 5], [0, 1, 3], [0, 0, 1, 2]], k=2)
        (array([[0., 1.]]), array([[2, 1]]))
        """
        queries, references = self._check_sides(queries, references)
        return self._search(references).nearest(queries, k, shortlist)

    def search(self, references: Sequences) -> Search:
        """Prepare to call `nearest` many times with the same references.

        Parameters
        ----------
        references : Sequences
            The checked references.

        Returns
        -------
        Search
            Its method `nearest(queries, k, shortlist=None)` takes checked queries.
        """
        self.check_parameters()
        return self._search(references)

    def align(self, x: ArrayLike, y: ArrayLike) -> Alignment:
        """Match the frames of two sequences, if this distance does that.

        Parameters
        ----------
        x, y : array-like of shape (n_frames, n_features)
            The query and the reference.

        Returns
        -------
        Alignment
            The distance and the plan.
        """
        raise NotImplementedError(f"{type(self).__name__} does not align frames.")

    def plans(
        self, queries: Sequences, references: Sequences, pairs: np.ndarray, weights: Weights = None
    ) -> list[np.ndarray]:
        """Give the plans of `align` for many pairs.

        Parameters
        ----------
        queries, references : Sequences
            The checked sequences.
        pairs : ndarray of shape (n_pairs, 2)
            The index of a query and of a reference in each row.
        weights : tuple of two ndarrays, optional
            A weight for each row of `queries.frames` and of `references.frames`. They are the marginals for
            a distance whose `align` takes weights. To other distances, all frames count equally.

        Returns
        -------
        list of ndarray
            The plan of each pair.
        """
        if weights is None or not _takes_weights(self.align):
            return [self.align(queries[a], references[b]).plan for a, b in pairs]
        left = np.split(weights[0], queries.offsets[1:-1])
        right = np.split(weights[1], references.offsets[1:-1])
        align: Any = self.align
        return [
            align(queries[a], references[b], x_weights=left[a], y_weights=right[b]).plan for a, b in pairs
        ]

    def _auto_value(self, name: str, sequences: Sequences) -> float:
        """Give the number that "auto" stands for in one of `_auto_parameters`."""
        raise NotImplementedError

    def _resolved(self, name: str) -> float:
        """Return a parameter's number, which `fit` has fixed if the parameter is "auto"."""
        value, unfitted = getattr(self, name), self._auto_parameters[name]
        if not isinstance(value, str):
            return float(value)
        if hasattr(self, f"{name}_"):
            return getattr(self, f"{name}_")
        if unfitted is None:
            raise NotFittedError(
                f"{type(self).__name__} with {name}={value!r} learns it from data: call fit(X) on the "
                f"training sequences first, or give {name} a number."
            )
        return auto_factor(value) * unfitted

    def _matrix(self, queries: Sequences, references: Sequences) -> np.ndarray:
        matrix, targets = np.empty((len(queries), len(references))), list(references)
        with progress(matrix.size, type(self).__name__) as advance:
            for row, x in zip(matrix, queries, strict=True):
                row[:] = [self.between(x, y) for y in targets]
                advance(len(row))
        return matrix

    def _float32_matrix(self, queries: Sequences, references: Sequences) -> np.ndarray:
        raise ValueError(
            f"{self!r} has no float32 mode; DTW, lDTW, DDTW, ADTW, ERP, TWE and independent MSM do. "
            "Leave dtype at float64."
        )

    def _search(self, references: Sequences) -> Search:
        return Search(self, references)

    def _frames(self, sequences: Sequences) -> Sequences:
        """Give the frames that this distance compares, which may be derived from the given ones."""
        return sequences

    def _embed(self, sequences: Sequences) -> np.ndarray:
        """Give each sequence a few numbers, whose Euclidean distances rank roughly as this distance does."""
        return slice_means(self._frames(sequences))

    def _check_sides(
        self, queries: SequencesLike, references: SequencesLike | None
    ) -> tuple[Sequences, Sequences]:
        self.check_parameters()
        names = getattr(self, "feature_names_in_", None)
        if references is None:
            queries = references = check_sequences(queries, name="query", feature_names=names)
        else:
            references = check_sequences(references, name="reference", feature_names=names)
            queries = check_sequences(queries, name="query", feature_names=references.names or names)
        self._check_features(queries[0], references[0])
        return queries, references

    def _check_pair(self, x: ArrayLike, y: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
        self.check_parameters()
        x, y = check_pair(x, y, getattr(self, "feature_names_in_", None))
        self._check_features(x, y)
        return x, y

    def _check_features(self, x: np.ndarray, y: np.ndarray) -> None:
        check_feature_count(x, y.shape[1], "the query", "the reference has", len(y))
        if hasattr(self, "n_features_in_"):
            check_feature_count(x, self.n_features_in_, "the query", "the distance was fitted on")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = type(self).fit is not Distance.fit or None in self._auto_parameters.values()
        return tags


def _takes_weights(align: Callable[..., Alignment]) -> bool:
    parameters = inspect.signature(align).parameters.values()
    return any(each.name == "x_weights" or each.kind is each.VAR_KEYWORD for each in parameters)
