"""k-means in the place of a classifier, so that a sweep can score its clusters."""

from collections.abc import Callable
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.optimize import linear_sum_assignment

from owbench.base import SequenceEstimator
from owbench.classifiers.base import ClassWeight, ScoringClassifier
from owbench.classifiers.nearest_mean import relative_softmax
from owbench.clustering.kmeans import KMeans
from owbench.distances import MSM, Distance
from owbench.parameters import Count, Seed
from owbench.registry import register
from owbench.sequences import SequencesLike, check_labels, check_sequences


@register("classifier", "kmeans", takes="sequences", uses="distance")
class KMeansClassifier(ScoringClassifier, SequenceEstimator):
    """k-means, fitted without the labels; score its clusters with ari or nmi.

    The labels only give the default number of clusters, and afterwards their names. Clusters and classes are
    paired so that the most training sequences agree. A cluster that is left over takes its commonest class.

    Parameters
    ----------
    distance : Distance, str or None
        A distance with an `align`. None is `MSM()`.
    n_clusters : int or None
        The number of clusters. None is the number of classes.
    n_init : int
        The number of runs from different first centres, of which the tightest is kept.
    random_state : int
        Seeds the choice of the first centres.
    class_weight : "balanced" or None
        Whether the predicted classes favour rare ones, as `Balanced` describes. The clusters do not change.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    kmeans_ : KMeans
        The fitted clusters.
    cluster_classes_ : ndarray of shape (n_clusters,)
        Each cluster's position in `classes_`.

    References
    ----------
    See `KMeans`.

    Examples
    --------
    >>> X, y = [[0, 5, 0], [0, 0, 5, 0], [9, 4, 4], [9, 9, 4]], ["peak", "peak", "step", "step"]
    >>> KMeansClassifier().fit(X, y).predict([[0, 4, 0, 0]]).tolist()
    ['peak']
    """

    is_unsupervised = True
    has_separate_scores = True
    _default_parts: ClassVar[dict[str, Callable[[], Any]]] = {"distance": MSM}

    def __init__(
        self,
        distance: Distance | str | None = None,
        *,
        n_clusters: Count | None = None,
        n_init: Count = 1,
        random_state: Seed = 0,
        class_weight: ClassWeight = None,
    ) -> None:
        self.distance = distance
        self.n_clusters = n_clusters
        self.n_init = n_init
        self.random_state = random_state
        self.class_weight = class_weight

    def fit(self, X: SequencesLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Find the clusters, and then name them.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.
        groups : array-like of shape (n_sequences,), optional
            Sequences of one group are held out together while class weights are learned.

        Returns
        -------
        self
        """
        self.check_parameters()
        sequences = check_sequences(X)
        self.classes_, codes = check_labels(y, len(sequences))
        n_clusters = self.n_clusters or len(self.classes_)
        self.kmeans_ = KMeans(
            n_clusters, distance=self.distance, n_init=self.n_init, random_state=self.random_state
        ).fit(sequences)
        counts = np.zeros((n_clusters, len(self.classes_)))
        np.add.at(counts, (self.kmeans_.labels_, codes), 1)
        self.cluster_classes_ = counts.argmax(axis=1)
        clusters, classes = linear_sum_assignment(counts, maximize=True)
        self.cluster_classes_[clusters] = classes
        self._record_input(sequences)
        return self._weigh_classes(X, y, groups)

    def predict_clusters(self, X: SequencesLike) -> np.ndarray:
        """Find each sequence's cluster.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The new sequences.

        Returns
        -------
        ndarray of shape (n_sequences,)
            The numbers of the clusters.
        """
        sequences = self._check_new(X)
        return self.kmeans_.predict(sequences)

    def class_scores(self, X: SequencesLike) -> np.ndarray:
        """Score each class by minus the distance to the nearest centre with its name.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The new sequences.

        Returns
        -------
        ndarray of shape (n_sequences, n_classes)
            The scores. A class without a cluster counts as twice as far away as the furthest centre.
        """
        sequences = self._check_new(X)
        distances = self.kmeans_.transform(sequences)
        beyond = np.nextafter(2 * np.abs(distances).max(axis=1), np.inf)
        nearest = np.tile(beyond, (len(self.classes_), 1))
        np.minimum.at(nearest, self.cluster_classes_, distances.T)
        return -nearest.T

    def _probabilities(self, scores: np.ndarray) -> np.ndarray:
        return relative_softmax(scores)
