"""Linear sequence discriminant analysis, reconstructed after Su and Ding, ICCV 2013."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from owbench.distances import DTW
from owbench.parameters import Count, NonNegative
from owbench.progress import progress
from owbench.reducers.base import LinearReducer
from owbench.reducers.pairs import AlignedPairs, pairs_of_classes
from owbench.reducers.pca import span_coordinates
from owbench.reducers.scatter import discriminant_directions, group_means, plan_scatter, unit_directions
from owbench.reducers.slots import check_slot_count, equal_slots, stretch
from owbench.registry import register
from owbench.sequences import Sequences, check_labels

# The weight, in frames, that holds an unvisited state's mean at its first value.
MEAN_PRIOR_WEIGHT = 1e-6
# The rounds end when the log-likelihood gains less than this per value in the frames.
MIN_GAIN = 1e-3


@register("reducer", "lsda")
class LSDA(LinearReducer):
    """Discriminant analysis of the states of a left-to-right HMM for each class (a reconstruction).

    The original's settings are unpublished. Each HMM has diagonal Gaussians on the frames' principal axes,
    and starts from equal slices of time. Priors worth about one frame keep rarely visited states defined.

    The within-class scatter is that of the frames about their class's state means, weighted by the
    posteriors. The between-class scatter is the mean along the DTW path of two classes' state means, summed
    over the pairs of classes with the product of their shares as weight.

    Parameters
    ----------
    n_components : int or None, default=None
        The output size, at most `n_states · classes - 1` and the rank of the frames. None gives that many.
    n_states : int, default=8
        The number of states in each class's HMM.
    shrinkage : float, default=0.1
        The ridge on the within-class scatter, in units of its mean eigenvalue.
    n_rounds : int, default=10
        The largest number of rounds of expectation-maximisation.

    Attributes
    ----------
    classes_ : ndarray of shape (n_classes,)
        The sorted labels.
    state_means_ : ndarray of shape (n_classes, n_states, n_features)
        The mean frame of each state.
    mean_ : ndarray of shape (n_features,)
        The mean training frame.
    components_ : ndarray of shape (n_components, n_features)
        The directions, best first.
    eigenvalues_ : ndarray of shape (n_components,)
        The ratio of the two scatters along each direction.
    n_components_ : int
        The output size.
    n_features_in_ : int
        The number of features in a frame.

    References
    ----------
    Su and Ding, "Linear Sequence Discriminant Analysis: A Model-Based Dimensionality Reduction Method for
    Vector Sequences", ICCV 2013. Its settings are unpublished.

    Examples
    --------
    >>> from owbench.datasets import load
    >>> data = load("japanese_vowels")
    >>> reducer = LSDA(n_components=3, n_rounds=2).fit(data.X_train[::5], data.y_train[::5])
    >>> data.X_test[0].shape, reducer.transform(data.X_test[:1])[0].shape
    ((19, 12), (19, 3))
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"n_states": [4, 8], "shrinkage": [0.01, 0.1, 1.0]}

    def __init__(
        self,
        n_components: Count | None = None,
        *,
        n_states: Count = 8,
        shrinkage: NonNegative = 0.1,
        n_rounds: Count = 10,
    ) -> None:
        self.n_components = n_components
        self.n_states = n_states
        self.shrinkage = shrinkage
        self.n_rounds = n_rounds

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        """Fit the HMMs, and find the directions that separate their states. `fit` calls this.

        Parameters
        ----------
        X : Sequences
            The checked training sequences.
        y : array-like of shape (n_sequences,)
            Their labels.
        """
        classes, codes = check_labels(y, len(X))
        pairs = pairs_of_classes(np.arange(len(classes)), self.n_states, "n_states")
        check_slot_count(X, self.n_states, "n_states")
        mean, axes, X = span_coordinates(X, type(self).__name__)
        limit = min(len(axes), self.n_states * len(classes) - 1)
        reason = "the rank of the frames, or one less than n_states · classes"
        self.output_size(limit, reason)

        spreads = X.frames.std(axis=0)
        spreads[spreads == 0] = 1
        state_means, within = [], np.zeros((len(axes), len(axes)))
        with progress(len(classes), "LSDA", "classes") as advance:
            for code in range(len(classes)):
                members = X.take(np.flatnonzero(codes == code))
                standardised = members.with_frames(members.frames / spreads)
                means, posteriors = fit_states(standardised, self.n_states, self.n_rounds)
                state_means.append(means * spreads)
                within += plan_scatter(state_means[-1], members.frames, posteriors.T / len(X.frames))
                advance(1)

        paths = np.array([DTW().align(state_means[a], state_means[b]).plan for a, b in pairs])
        links = AlignedPairs(np.array(state_means), pairs, paths / paths.sum(axis=(1, 2), keepdims=True))
        between = links.scatter((np.bincount(codes) / len(codes))[pairs].prod(axis=1))
        directions, eigenvalues = discriminant_directions(between, within, self.shrinkage, limit)
        self.set_projection(mean, unit_directions(directions @ axes), eigenvalues, reason)
        self.classes_, self.state_means_ = classes, np.array(state_means) @ axes + mean


def fit_states(X: Sequences, n_states: int, n_rounds: int) -> tuple[np.ndarray, np.ndarray]:
    """The state means of a left-to-right HMM of standardised frames, and each frame's posteriors.

    It starts from equal time slices. Priors of about one frame keep rarely visited states well defined.
    """
    from hmmlearn.hmm import GaussianHMM

    stretched = stretch(X, n_states)
    slots = equal_slots(stretched, n_states)
    means = group_means(stretched.frames, slots)
    squares, counts = group_means((stretched.frames - means[slots]) ** 2, slots), np.bincount(slots)[:, None]
    leave = n_states / (X.lengths.mean() + n_states)

    hmm = GaussianHMM(
        n_states,
        transmat_prior=2.0,
        means_prior=means,
        means_weight=MEAN_PRIOR_WEIGHT,
        covars_prior=1.0,
        covars_weight=2.0,
        n_iter=n_rounds,
        tol=MIN_GAIN * X.frames.size,
        params="tmc",
        init_params="",
    )
    hmm.startprob_ = np.eye(n_states)[0]
    hmm.transmat_ = (1 - leave) * np.eye(n_states) + leave * np.eye(n_states, k=1)
    hmm.transmat_[-1, -1] = 1
    hmm.means_, hmm.covars_ = means, (squares * counts + 1) / (counts + 1)
    with _quiet_hmmlearn():
        hmm.fit(X.frames, X.lengths)
    return hmm.means_, hmm.predict_proba(X.frames, X.lengths)


@contextmanager
def _quiet_hmmlearn() -> Iterator[None]:
    """Silence hmmlearn's warnings about few frames and a falling likelihood; priors make both harmless."""
    logger = logging.getLogger("hmmlearn.base")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled
