"""k-means for sequences."""

import warnings
from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.exceptions import ConvergenceWarning

from owbench.barycenters.mean import check_averaging, weighted
from owbench.base import SequenceEstimator
from owbench.clustering.partition import Partition
from owbench.distances import MSM, Distance
from owbench.distances.blocks import BlockDistance
from owbench.distances.matching import matcher_for
from owbench.parameters import Count, NonNegative, Seed
from owbench.sequences import Sequences, SequencesLike, check_sequences
from owbench.threads import thread_count


class KMeans(ClusterMixin, SequenceEstimator):
    """k-means for sequences of any lengths, under any distance that aligns frames.

    It lowers the sum of `distance(sequence, centre)`. The first centres are sequences, chosen by greedy
    k-means++. Each round aligns every cluster's members to its centre, and moves the centre's frames to the
    mean of those aligned to them, if that brings it nearer. Then each sequence goes to its nearest centre.
    A centre has the median length of its members, unless another length is nearer to them.

    The assignment is exact. It skips centres that have not moved. Under most warping and transport
    distances, it also abandons a comparison as soon as that cannot win.

    Parameters
    ----------
    n_clusters : int, default=8
        The number of clusters.
    distance : Distance, str or None, default=None
        A distance with an `align`. None is `MSM()`.
    n_init : int, default=1
        The number of runs from different first centres. The one with the least inertia is kept.
    max_iter : int, default=50
        The largest number of rounds in a run.
    tol : float, default=0.01
        A centre whose members stay the same is left alone once a round brings it nearer by less than this
        share.
    random_state : int or None, default=0
        Seeds the choice of the first centres.
    n_jobs : int or None, default=-1
        The number of threads for a compiled distance. -1 leaves it to the distance, which by default uses
        every available core.

    Attributes
    ----------
    cluster_centers_ : list of ndarray of shape (n_frames, n_features)
        The centres.
    labels_ : ndarray of shape (n_sequences,)
        The nearest centre of each training sequence.
    inertia_ : float
        The sum of the distances to those centres, each times its sample weight.
    n_iter_ : int
        The number of rounds in the run that was kept.
    distance_ : Distance
        The fitted distance.
    n_features_in_ : int
        The number of features in a frame.

    References
    ----------
    Arthur and Vassilvitskii, "k-means++: the advantages of careful seeding", SODA, 2007.

    Petitjean, Ketterlin and Gançarski, "A global averaging method for dynamic time warping, with applications
    to clustering", Pattern Recognition, 2011.

    Examples
    --------
    >>> X = [[0, 5, 0], [0, 0, 5, 0], [9, 4, 4], [9, 9, 4, 4]]
    >>> labels = KMeans(2).fit_predict(X).tolist()
    >>> labels[0] == labels[1] != labels[2] == labels[3]
    True
    """

    _default_parts: ClassVar[dict[str, Callable[[], Any]]] = {"distance": MSM}

    def __init__(
        self,
        n_clusters: Count = 8,
        *,
        distance: Distance | str | None = None,
        n_init: Count = 1,
        max_iter: Count = 50,
        tol: NonNegative = 0.01,
        random_state: Seed | None = 0,
        n_jobs: int | None = -1,
    ) -> None:
        self.n_clusters = n_clusters
        self.distance = distance
        self.n_init = n_init
        self.max_iter = max_iter
        self.tol = tol
        self.random_state = random_state
        self.n_jobs = n_jobs

    def check_parameters(self) -> None:
        """Raise ValueError for a bad parameter."""
        super().check_parameters()
        thread_count(self.n_jobs)

    def fit(
        self, X: SequencesLike, y: ArrayLike | None = None, sample_weight: ArrayLike | None = None
    ) -> Self:
        """Find the clusters.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The sequences.
        y : None
            Ignored.
        sample_weight : array-like of shape (n_sequences,), optional
            How much each sequence counts.

        Returns
        -------
        self
        """
        self.check_parameters()
        everything = check_sequences(X)
        sequences, votes = weighted(everything, sample_weight)
        if self.n_clusters > len(sequences):
            raise ValueError(f"n_clusters={self.n_clusters} is more than the {len(sequences):,} sequences.")
        distance = check_averaging(self.distance, default="msm")
        if self.n_jobs != -1 and isinstance(distance, BlockDistance):
            distance.n_jobs = self.n_jobs  # a prior's own constructor need not have this parameter
        matcher = matcher_for(distance.fit(sequences), sequences)
        rng = np.random.default_rng(self.random_state)

        def run() -> tuple[Partition, int]:
            partition = Partition(matcher, self.n_clusters, votes)
            partition.seed(rng)
            return partition, partition.settle(self.max_iter, self.tol)

        best, self.n_iter_ = min((run() for _ in range(self.n_init)), key=lambda found: found[0].inertia)
        self.distance_, self.cluster_centers_ = distance, best.centres
        self.inertia_ = best.inertia * float(len(votes) if sample_weight is None else np.sum(sample_weight))
        self.labels_ = best.labels if sequences is everything else self._assigned(everything).labels
        self._record_input(everything)
        if (found := len(np.unique(best.labels))) < self.n_clusters:
            warnings.warn(
                f"Only {found} of the {self.n_clusters} clusters have members. The distance may not tell the "
                "sequences apart.",
                ConvergenceWarning,
                stacklevel=2,
            )
        return self

    def predict(self, X: SequencesLike) -> np.ndarray:
        """Find each sequence's nearest centre. Of equally near ones, the first wins.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The sequences.

        Returns
        -------
        ndarray of shape (n_sequences,)
            Positions in `cluster_centers_`.
        """
        return self._assigned(self._check_new(X)).labels

    def transform(self, X: SequencesLike) -> np.ndarray:
        """Compute the distances to the centres.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The sequences.

        Returns
        -------
        ndarray of shape (n_sequences, n_clusters)
            The distances.
        """
        sequences = self._check_new(X)
        return self.distance_.pairwise(sequences, Sequences.pack(self.cluster_centers_))

    def score(self, X: SequencesLike, y: ArrayLike | None = None) -> float:
        """Measure how near the sequences are to the centres.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The sequences.
        y : None
            Ignored.

        Returns
        -------
        float
            Minus the sum of the distances to the nearest centres.
        """
        return -self._assigned(self._check_new(X)).inertia

    def _assigned(self, X: Sequences) -> Partition:
        partition = Partition(matcher_for(self.distance_, X), len(self.cluster_centers_), np.ones(len(X)))
        partition.start_from(self.cluster_centers_)
        return partition
