"""Tells whether a sequence is unlike anything in training, whatever the classifier."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import cdist, pdist

from owbench.base import SequenceEstimator
from owbench.model_selection.folds import deal_folds
from owbench.model_selection.grouping import hold_out_units
from owbench.sequences import Sequences, SequencesLike, check_labels, check_sequences

# The limit is this margin times this quantile of the held-out training sequences' distances.
QUANTILE, MARGIN = 0.99, 1.25
# This share of a feature's training spread is added before the logarithm, to keep a flat feature finite.
SPREAD_FLOOR = 1e-8
# A statistic that hardly varies in training must not turn a small difference into a large distance.
MIN_SCALE = 0.05
# In standard deviations. It matters where the sequences of each class are nearly identical.
MIN_LIMIT = 1.0
# The shares that the lesser class may have in a window that straddles a change. A few loud frames raise a
# quiet window's spread a lot, so the shares shrink geometrically.
MIXED_SHARES = 0.5 ** np.arange(1, 10, 0.5)
# The time grows with the number of pairs of classes, so more classes than this are not mixed.
MAX_MIXED_CLASSES = 64


class NoveltyDetector(SequenceEstimator):
    """Find sequences whose level or spread is far from that of every class.

    A sequence is summarised by each feature's mean, and by the logarithm of its standard deviation. These
    are standardised over the training set, and compared with each class's mean summary. A sequence is novel
    if even the nearest class is further away than a limit, which is set on held-out training sequences.
    This finds dead sensors and wrong units. It does not find a new class with the usual level and spread.

    Parameters
    ----------
    allows_changes : bool, default=False
        Whether a mixture of two classes is familiar too, as in a window where one ends and the next begins.
        This has no effect with more than 64 classes.

    Attributes
    ----------
    floor_ : ndarray of shape (n_features,)
        What is added to the standard deviations before the logarithm.
    scale_ : ndarray of shape (2 * n_features,)
        What the summaries are divided by.
    centres_ : ndarray of shape (n_classes, 2 * n_features)
        Each class's mean summary.
    limit_ : float
        The largest distance that is not novel.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(41, 50, 2))
    >>> detector = NoveltyDetector().fit(X[:40], np.arange(40) % 2)
    >>> detector.is_novel([X[40], 0 * X[40], 1000 * X[40]]).tolist()
    [False, True, True]
    """

    def __init__(self, *, allows_changes: bool = False) -> None:
        self.allows_changes = allows_changes

    def fit(self, X: SequencesLike, y: ArrayLike, groups: ArrayLike | None = None) -> Self:
        """Learn each class's summary, and the limit.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            The training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.
        groups : array-like of shape (n_sequences,), optional
            The subject or recording of each. Groups are held out whole, so that a new one is not novel.

        Returns
        -------
        self
        """
        X = check_sequences(X)
        codes = check_labels(y, len(X))[1]
        self._record_input(X)
        means, spreads = _moments(X)
        # A feature that never varies takes its unit from its size.
        units = np.maximum(np.sqrt(means.var(axis=0) + np.mean(spreads**2, axis=0)), 1e-3 * abs(means[0]))
        units = np.where(units > 0, units, 1.0)
        self.floor_ = SPREAD_FLOOR * units
        summaries = np.hstack([means, np.log(spreads + self.floor_)])
        min_scale = MIN_SCALE * np.append(units, np.ones_like(units))

        def learn(rows: np.ndarray) -> None:
            own, own_codes = summaries[rows], codes[rows]
            self.scale_ = np.maximum(own.std(axis=0), min_scale)
            self.centres_ = np.array([own[own_codes == code].mean(axis=0) for code in np.unique(own_codes)])

        distances = []
        for train, held_out in deal_folds(codes, hold_out_units(X, y, groups), len(codes), seed=0):
            learn(train)
            distances.append(self._distances(summaries[held_out]))
        learn(np.arange(len(codes)))
        # Where nothing can be held out, the distance between the classes is all that is known.
        distances = distances or [pdist(self.centres_ / self.scale_)]
        self.limit_ = max(MARGIN * float(np.quantile(np.concatenate(distances), QUANTILE)), MIN_LIMIT)
        return self

    def is_novel(self, X: SequencesLike) -> np.ndarray:
        """Tell which sequences are unlike anything in training.

        Parameters
        ----------
        X : list of array-like of shape (n_frames, n_features), or a 3-D array
            New sequences.

        Returns
        -------
        ndarray of bool, of shape (n_sequences,)
            True for a novel sequence.
        """
        means, spreads = _moments(self._check_new(X))
        summaries = np.hstack([means, np.log(spreads + self.floor_)])
        is_novel = self._distances(summaries) > self.limit_
        if self.allows_changes and len(self.centres_) <= MAX_MIXED_CLASSES and is_novel.any():
            for centre in self.centres_:
                is_novel[is_novel] = self._mixed_distances(summaries[is_novel], centre) > self.limit_
        return is_novel

    def _distances(self, summaries: np.ndarray) -> np.ndarray:
        return cdist(summaries / self.scale_, self.centres_ / self.scale_).min(axis=1)

    def _mixed_distances(self, summaries: np.ndarray, centre: np.ndarray) -> np.ndarray:
        """Return the distances to the nearest mixture of this class with a lesser share of any other."""
        (mean, log_spread), (means, log_spreads) = np.split(centre, 2), np.split(self.centres_, 2, axis=1)
        share, apart = MIXED_SHARES[:, None, None], means - mean
        spread, spreads = np.exp(log_spread), np.exp(log_spreads)
        variances = (1 - share) * (spread**2 + share * apart**2) + share * spreads**2
        mixtures = np.dstack([mean + share * apart, np.log(variances) / 2]).reshape(-1, len(centre))
        # A part may hold half a wave, which moves the mean by up to its share of the spread.
        slack = np.dstack([share * np.maximum(spread, spreads), 0 * variances]).reshape(mixtures.shape)
        nearest = cdist(summaries / self.scale_, mixtures / self.scale_).argmin(axis=1)
        excess = np.maximum(np.abs(summaries - mixtures[nearest]) - slack[nearest], 0)
        return np.linalg.norm(excess / self.scale_, axis=1)


def _moments(X: Sequences) -> tuple[np.ndarray, np.ndarray]:
    return np.array([x.mean(axis=0) for x in X]), np.array([x.std(axis=0) for x in X])
