"""Averages under any distance that aligns frames: align each sequence to the average, and move its frames."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import minimize
from sklearn.utils import gen_batches

from owbench.barycenters.order_preserving import slice_means
from owbench.distances import Distance
from owbench.distances.matching import Matcher, Pull, matcher_for
from owbench.progress import progress
from owbench.sequences import Sequences

MAX_ROUNDS = 100
# A round must lower the summed distance by this share.
TOLERANCE = 1e-7
# The sequences in one task. It is fixed, so that the sums do not depend on the number of threads.
BATCH = 64


def aligned_mean(X: Sequences, distance: Distance, length: int, votes: np.ndarray) -> np.ndarray:
    """Lower the weighted sum of distances, starting from the mean of the sequences stretched to `length`."""
    objective = _Objective(matcher_for(distance, X), votes)
    centre = np.tensordot(votes, slice_means(X, length), 1)
    with progress(MAX_ROUNDS, "Barycenter", "rounds") as advance:
        return (_by_gradient if objective.matcher.is_smooth else _by_means)(objective, centre, advance)


class _Objective:
    """The distances of all sequences to a centre, and their pull on it."""

    def __init__(self, matcher: Matcher, votes: np.ndarray) -> None:
        self.matcher, self.votes = matcher, votes
        self._order = np.argsort(matcher.lengths, kind="stable")
        self._batches = [self._order[batch] for batch in gen_batches(len(votes), BATCH)]

    def distances(self, centre: np.ndarray) -> np.ndarray:
        def work(members: np.ndarray, stop: np.ndarray) -> np.ndarray:
            return self.matcher.distances(centre, members, stop)

        values = np.empty(len(self.votes))
        values[self._order] = np.concatenate(self.matcher.map(work, self._batches, len(values)))
        return values

    def pull(self, centre: np.ndarray, values: np.ndarray) -> Pull:
        def work(members: np.ndarray, stop: np.ndarray) -> Pull:
            return self.matcher.pull(centre, members, self.votes[members], values[members], stop)

        return Pull(*np.sum(self.matcher.map(work, self._batches, len(values)), axis=0))


def _by_means(objective: _Objective, centre: np.ndarray, advance: Callable[[int], Any]) -> np.ndarray:
    values, votes = objective.distances(centre), objective.votes
    for _ in range(MAX_ROUNDS):
        moved = objective.pull(centre, values).mean(centre)
        moved_values = objective.distances(moved)
        # The mean minimises squared costs. Under others, a round can make the average worse.
        if votes @ (values - moved_values) <= TOLERANCE * abs(votes @ values):
            break
        centre, values = moved, moved_values
        advance(1)
    return centre


def _by_gradient(objective: _Objective, start: np.ndarray, advance: Callable[[int], Any]) -> np.ndarray:
    # In units of the first value, the optimiser's tolerances do not depend on the data's units.
    first = objective.votes @ objective.distances(start)
    if first <= 0:
        return start
    unit = np.sqrt(first)

    def value_and_gradient(offsets: np.ndarray) -> tuple[float, np.ndarray]:
        centre = start + unit * offsets.reshape(start.shape)
        values = objective.distances(centre)
        sums, masses = objective.pull(centre, values)
        return objective.votes @ values / first, 2 * (masses * centre - sums).ravel() / unit

    found = minimize(
        value_and_gradient,
        np.zeros(start.size),
        jac=True,
        method="L-BFGS-B",
        callback=lambda offsets: advance(1),
        options={"maxiter": MAX_ROUNDS, "ftol": TOLERANCE},
    )
    return start + unit * found.x.reshape(start.shape)
