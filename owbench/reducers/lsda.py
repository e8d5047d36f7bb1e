"""Linear sequence discriminant analysis, reconstructed after Su and Ding, ICCV 2013."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import combinations
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from owbench.distances import DTW
from owbench.parameters import check_count, check_number
from owbench.progress import progress
from owbench.reducers.base import LinearReducer
from owbench.reducers.pca import span_coordinates
from owbench.reducers.scatter import discriminant_directions, group_means, plan_scatter, unit_directions
from owbench.reducers.slots import equal_slots, stretch
from owbench.registry import register
from owbench.sequences import Sequences, check_labels

# The weight, in frames, that holds an unvisited state's mean at its first value.
MEAN_PRIOR_WEIGHT = 1e-6
# The rounds end when the log-likelihood gains less than this for each value.
LEAST_GAIN = 1e-3


@register("reducer", "lsda")
class LSDA(LinearReducer):
    """Discriminant analysis of the states of a left-to-right HMM per class (a reconstruction).

    Parameters
    ----------
    n_components : int or None
        The output size, at most `n_states · classes - 1` and the rank of the frames. None gives that many.
    n_states : int
        The states of each class's HMM.
    shrinkage : float
        This share of its mean eigenvalue is added to the within-class scatter.
    n_rounds : int
        The most rounds of expectation-maximisation.
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"n_states": [4, 8], "shrinkage": [0.01, 0.1, 1.0]}

    def __init__(
        self, n_components: int | None = None, n_states: int = 8, shrinkage: float = 0.1, n_rounds: int = 10
    ) -> None:
        self.n_components = n_components
        self.n_states = n_states
        self.shrinkage = shrinkage
        self.n_rounds = n_rounds

    def check_parameters(self) -> None:
        super().check_parameters()
        check_count("n_states", self.n_states)
        check_number("shrinkage", self.shrinkage)
        check_count("n_rounds", self.n_rounds)

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        classes, codes = check_labels(y, len(X))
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

        shares, between = np.bincount(codes) / len(codes), np.zeros_like(within)
        for first, second in combinations(range(len(classes)), 2):
            A, B = state_means[first], state_means[second]
            path = DTW().align(A, B).plan
            between += plan_scatter(A, B, shares[first] * shares[second] * path / path.sum())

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
        tol=LEAST_GAIN * X.frames.size,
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
    """It complains of few frames and of a falling likelihood, both harmless under priors."""
    logger = logging.getLogger("hmmlearn.base")
    was_disabled, logger.disabled = logger.disabled, True
    try:
        yield
    finally:
        logger.disabled = was_disabled
