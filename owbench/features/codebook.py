"""A bag of words for each frame."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_random_state
from threadpoolctl import threadpool_limits

from owbench.features.base import FeatureStep
from owbench.features.joints import count_joints
from owbench.parameters import Count
from owbench.registry import register
from owbench.sequences import Sequences

MAX_TRAINING_VECTORS = 100_000


@register("features", "codebook")
class Codebook(FeatureStep):
    """Replace each frame by a histogram of its joints over a k-means codebook.

    The codebook is learned on the training frames, and each histogram sums to 1. If training has fewer
    distinct vectors than `n_words`, they are the codebook, and the last bins stay empty.

    Parameters
    ----------
    n_words : int, default=100
        The number of bins.
    n_coordinates : int, optional
        The number of features for each joint. The default is 3 if that divides the frame, and otherwise 1.
    random_state : int, default=0
        Seeds k-means, and its sample of at most 100,000 vectors.

    Attributes
    ----------
    words_ : ndarray of shape (at most n_words, n_coordinates)
        The codebook.
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> Codebook(n_words=2).fit_transform([[[0, 0, 0, 9]]])[0].tolist()
    [[0.75, 0.25]]
    """

    def __init__(
        self, *, n_words: Count = 100, n_coordinates: Count | None = None, random_state: int | None = 0
    ) -> None:
        self.n_words = n_words
        self.n_coordinates = n_coordinates
        self.random_state = random_state

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        from sklearn.cluster import KMeans

        size = self.n_coordinates or (1 if X.n_features % 3 else 3)
        vectors = X.frames.reshape(len(X.frames) * count_joints(X.n_features, size), size)
        random = check_random_state(self.random_state)
        if len(vectors) > MAX_TRAINING_VECTORS:
            vectors = vectors[random.randint(len(vectors), size=MAX_TRAINING_VECTORS)]
        self.words_, counts = np.unique(vectors, axis=0, return_counts=True)
        if len(self.words_) > self.n_words:
            # On several threads, k-means sums in an order that varies.
            with threadpool_limits(1):
                means = KMeans(self.n_words, n_init=1, random_state=random).fit(
                    self.words_, sample_weight=counts
                )
            self.words_ = means.cluster_centers_

    def transform_all(self, X: Sequences) -> list[np.ndarray]:
        from scipy.spatial import KDTree

        words = KDTree(self.words_)
        histograms = []
        for x in X:
            _, nearest = words.query(x.reshape(len(x), -1, self.words_.shape[1]))
            bins = nearest + self.n_words * np.arange(len(x))[:, None]
            counts = np.bincount(bins.ravel(), minlength=len(x) * self.n_words)
            histograms.append(counts.reshape(len(x), -1) / nearest.shape[1])
        return histograms

    def _names_out(self, names: list[str]) -> list[str]:
        return [f"word{index}" for index in range(self.n_words)]
