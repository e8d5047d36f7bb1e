"""Kernel ridge regression on several views of a sequence at once."""

import warnings
from collections.abc import Iterator
from typing import Annotated, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics.pairwise import euclidean_distances
from sklearn.utils import gen_batches

from owbench.barycenters.order_preserving import slice_means
from owbench.classifiers.base import ClassWeight, ScoringClassifier
from owbench.classifiers.by_distance import DistanceClassifier, DistanceLike
from owbench.classifiers.landmarks import LandmarkMap
from owbench.classifiers.ridge import fit_ridge
from owbench.encoders import MotionCovariance, RandomConvolutions
from owbench.model_selection.folds import NO_UNIT, class_sample
from owbench.model_selection.grouping import hold_out_units
from owbench.parameters import Count, Seed, Whole, check_choice
from owbench.registry import register
from owbench.sequences import Sequences, SequencesLike, check_sequences

VIEWS = ("distance", "convolutions", "covariance")
# For each view, whose vectors have a mean squared length of 1.
PENALTIES = np.array([0.003, 0.01, 0.03, 0.1, 0.3, 1.0])
# With all views, this many sequences take about 1 GB.
MAX_SEQUENCES = 8000
BLOCK_ROWS = 2000


@register(
    "classifier",
    "kernel_ridge",
    takes="sequences",
    uses="distance",
    views=("distance",),
    summary="Kernel ridge regression on the distance alone.",
)
@register("classifier", "blend", takes="sequences", uses="distance")
class KernelBlend(ScoringClassifier, DistanceClassifier):
    """Ridge regression on a sum of kernels: the distance's, random convolutions' and motion covariances'.

    The views have equal weights. The penalty is chosen by leave-one-out on the training set, which leaves
    out whole groups. The distance's kernel is ``exp(-distance / mean distance)``, the convolutions' is
    linear, and the covariances' is an RBF. The first and last go through the landmarks (Nyström's method),
    so the time is linear in the number of sequences. Of more than 8,000 it draws that many, and warns.

    Parameters
    ----------
    distance : Distance, str, callable or None
        Called as `distance(new, landmark)`. None is OPW().
    views : list of "distance", "convolutions" and "covariance"
        The kernels to add.
    n_landmarks : int
        The training sequences, drawn class by class, with which every sequence is compared.
    n_filters : int or None
        For the convolutions. None is 4,000, falling to 1,000 between 1,500 and 6,000 training sequences.
    n_frames : int
        For the distance, a longer sequence is averaged down to this many frames.
    random_state : int
        Seeds the landmarks and the convolutions.
    class_weight : "balanced", dict or None
        "balanced" favours rare classes, so that each class counts equally; see `Balanced`.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels seen in `fit`.
    distance_ : Distance
        The fitted distance.
    coef_ : ndarray of shape (n_classes, n_values)
        The regression's weights on the joined vectors of all views.
    intercept_ : ndarray of shape (n_classes,)
        Its intercepts.
    penalty_ : float
        The ridge penalty that was chosen.

    References
    ----------
    Williams and Seeger, "Using the Nyström Method to Speed Up Kernel Machines", NeurIPS 2000.

    Examples
    --------
    >>> import numpy as np
    >>> from owbench.distances import DTW
    >>> X = [np.sin(np.arange(length) * speed) for length in range(30, 36) for speed in (0.3, 0.9)]
    >>> model = KernelBlend(DTW(), n_filters=50).fit(X, ["slow", "fast"] * 6)
    >>> model.predict([np.sin(np.arange(33) * 0.9)]).tolist()
    ['fast']
    """

    def __init__(
        self,
        distance: DistanceLike = None,
        *,
        views: tuple[str, ...] = VIEWS,
        n_landmarks: Annotated[int, Whole(2)] = 1000,
        n_filters: Count | None = None,
        n_frames: Count = 64,
        random_state: Seed = 0,
        class_weight: ClassWeight = None,
    ) -> None:
        self.distance = distance
        self.views = views
        self.n_landmarks = n_landmarks
        self.n_filters = n_filters
        self.n_frames = n_frames
        self.random_state = random_state
        self.class_weight = class_weight

    def check_parameters(self) -> None:
        """Raise a ValueError for an invalid parameter."""
        super().check_parameters()
        if not isinstance(self.views, list | tuple) or not self.views:
            raise ValueError(
                f"views must be a list of one or more of {', '.join(VIEWS)}; got {self.views!r}."
            )
        for view in self.views:
            check_choice("A view", view, VIEWS)

    def fit(self, X: SequencesLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Fit the views and the regression.

        Parameters
        ----------
        X : list of arrays of shape (n_frames, n_features), or one 3-D array
            The training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.
        groups : array-like of shape (n_sequences,), optional
            The subject or recording of each sequence. The search for the penalty holds out whole groups.

        Returns
        -------
        self
        """
        self.check_parameters()
        given, rng = check_sequences(X), np.random.default_rng(self.random_state)
        short, codes = self._fit_distance(self._shortened(given), y)
        units = hold_out_units(given, codes, groups)
        if len(codes) > MAX_SEQUENCES:
            warnings.warn(
                f"KernelBlend learns from {MAX_SEQUENCES:,} of {len(codes):,} sequences.", stacklevel=2
            )
        used = class_sample(codes, MAX_SEQUENCES, rng)
        sequences, codes = given.take(used), codes[used]
        landmarks = class_sample(codes, self.n_landmarks, rng)
        references = short.take(used[landmarks])
        self.frames_, self.offsets_ = references.frames, references.offsets
        if "convolutions" in self.views:
            n_filters = self.n_filters or int(np.clip(6e6 / len(codes), 1000, 4000))
            self.convolutions_ = RandomConvolutions(n_filters=n_filters, random_state=self.random_state).fit(
                sequences
            )
        if "covariance" in self.views:
            self.covariance_ = MotionCovariance().fit(sequences)
            self.covariances_ = self.covariance_.transform(sequences.take(landmarks))

        self.maps_: dict[str, LandmarkMap] = {}
        vectors = list(self._vectors(sequences, landmarks))
        # The floor keeps a view that sees only rounding error from being blown up.
        spreads = [max(np.sqrt(view.var(axis=0).sum()), 1e-6) for view in vectors]
        scales = np.repeat(spreads, [view.shape[1] for view in vectors])
        joined = np.hstack(vectors)
        del vectors
        joined /= scales
        targets = np.eye(len(self.classes_))[codes]
        penalties = len(spreads) * PENALTIES
        if not (is_dealt := units[used] != NO_UNIT).all():
            penalties = np.array(
                [fit_ridge(joined[is_dealt], targets[is_dealt], penalties, units[used][is_dealt])[2]]
            )
        coefficients, self.intercept_, self.penalty_ = fit_ridge(joined, targets, penalties, units[used])
        self.coef_ = coefficients / scales
        return self._weigh_classes(given, y, groups)

    def class_scores(self, X: SequencesLike) -> np.ndarray:
        """Give the regression's estimate of each class's indicator.

        Parameters
        ----------
        X : list of arrays of shape (n_frames, n_features), or one 3-D array
            The new sequences.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The scores, in the order of `classes_`.
        """
        sequences = self._check_new(X)
        blocks = (sequences[rows] for rows in gen_batches(len(sequences), BLOCK_ROWS))
        return (
            np.vstack([np.hstack([*self._vectors(block)]) @ self.coef_.T for block in blocks])
            + self.intercept_
        )

    def _vectors(self, X: Sequences, landmarks: np.ndarray | None = None) -> Iterator[np.ndarray]:
        """Each view's vectors. Given the `landmarks` among `X`, it first learns their maps."""

        def mapped(view: str, distances: np.ndarray) -> np.ndarray:
            if landmarks is not None:
                self.maps_[view] = LandmarkMap().fit(distances[landmarks])
            return self.maps_[view].transform(distances)

        if "distance" in self.views:
            blocks = self._map_distances(lambda block, rows: block, self._shortened(X), self._references())
            yield mapped("distance", np.vstack(blocks))
        if "convolutions" in self.views:
            yield self.convolutions_.transform(X)
        if "covariance" in self.views:
            gaps = euclidean_distances(self.covariance_.transform(X), self.covariances_, squared=True)
            yield mapped("covariance", gaps)

    def _shortened(self, X: Sequences) -> Sequences:
        size = self.n_frames
        short = [x if len(x) <= size else slice_means(Sequences.pack([x]), size)[0] for x in X]
        return Sequences.pack(short, X.names)
