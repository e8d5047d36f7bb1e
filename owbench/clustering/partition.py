"""The steps of k-means: seeding, assigning sequences to centres, and moving the centres."""

from functools import partial

import numpy as np
from scipy.spatial.distance import cdist

from owbench.barycenters.mean import median_length
from owbench.barycenters.order_preserving import slice_means
from owbench.distances.matching import Matcher
from owbench.progress import progress
from owbench.sequences import Sequences

# The sequences that are tried for each new centre.
SEED_TRIALS = 3
# The slices of time in an outline.
OUTLINE_SLICES = 16


class Partition:
    """Centres, with each sequence's nearest centre in `labels` and its distance from it in `values`.

    Assignment is exact for any distance, as it never uses the triangle inequality. A comparison is abandoned
    once it passes the distance to the sequence's own centre. `floors[centre, sequence]` keeps the lower bound
    that this proved, so the pair is skipped for as long as that centre stays.
    """

    def __init__(self, matcher: Matcher, n_clusters: int, votes: np.ndarray) -> None:
        n_sequences = len(matcher.sequences)
        self.matcher, self.votes = matcher, votes
        self.centres: list[np.ndarray] = []
        self.labels, self.values = np.zeros(n_sequences, np.int64), np.full(n_sequences, np.inf)
        self.floors = np.full((n_clusters, n_sequences), -np.inf)

    @property
    def inertia(self) -> float:
        """The weighted sum of the distances to the nearest centres."""
        return float(self.votes @ self.values)

    def seed(self, rng: np.random.Generator) -> None:
        """Choose centres by greedy k-means++: draw a few sequences, favouring far ones, and keep the best."""
        X, chances, is_free = self.matcher.sequences, self.votes, np.ones(len(self.votes), bool)
        with progress(len(self.floors), "k-means++", "centres") as advance:
            for cluster in range(len(self.floors)):
                chances = chances * is_free if (chances * is_free).any() else self.votes * is_free
                trials = np.unique(rng.choice(len(X), SEED_TRIALS, p=chances / chances.sum()))
                tried = [self._distances(X[trial]) for trial in trials]
                best = int(np.argmin([self.votes @ np.minimum(values, self.values) for values in tried]))
                self.centres.append(X[trials[best]].copy())
                self._offer(cluster, np.arange(len(X)), tried[best])
                chances, is_free[trials[best]] = self.votes * np.maximum(self.values, 0), False
                advance(1)

    def settle(self, max_iter: int, tol: float) -> int:
        """Move the centres and assign the sequences until neither changes. Return the number of rounds."""
        unsettled, rounds = np.arange(len(self.centres)), 0
        with progress(max_iter, "k-means", "rounds") as advance:
            while len(unsettled) and rounds < max_iter:
                gains = self.matcher.map(partial(self._move, tol), unsettled.tolist(), 2 * len(self.labels))
                changed = unsettled[np.array(gains)], self._assign(), self._refill()
                unsettled, rounds = np.unique(np.concatenate(changed)), rounds + 1
                advance(1)
        return rounds

    def start_from(self, centres: list[np.ndarray]) -> None:
        """Assign the sequences to given centres."""
        matcher, self.centres = self.matcher, list(centres)
        # The centre with the most similar outline is likely to be near, so its distance is a tight limit.
        sides = matcher.sequences, Sequences.pack(centres)
        self.labels = cdist(
            *(slice_means(side, OUTLINE_SLICES).reshape(len(side), -1) for side in sides)
        ).argmin(axis=1)

        def measure(cluster: int, stop: np.ndarray) -> None:
            members = self._members(cluster)
            self._place(
                cluster, centres[cluster], members, matcher.distances(centres[cluster], members, stop)
            )

        matcher.map(measure, np.unique(self.labels).tolist(), len(self.labels))
        self._assign()

    def _assign(self) -> np.ndarray:
        """Give each sequence to its nearest centre, the first of equals. Return the clusters that changed."""

        def work(rows: np.ndarray, stop: np.ndarray) -> None:
            for cluster, centre in enumerate(self.centres):
                is_open = (self.floors[cluster, rows] <= self.values[rows]) & (self.labels[rows] != cluster)
                if len(chosen := rows[is_open]):
                    self._offer(
                        cluster, chosen, self.matcher.distances(centre, chosen, stop, self.values[chosen])
                    )

        before = self.labels.copy()
        self.matcher.map(work, self._tasks(), self.floors.size)
        moved = before != self.labels
        return np.union1d(before[moved], self.labels[moved])

    def _refill(self) -> np.ndarray:
        """Restart each empty cluster at the sequence furthest from its centre. Return those that changed."""
        changed = np.empty(0, np.int64)
        for cluster in np.setdiff1d(np.arange(len(self.centres)), self.labels):
            is_spare = np.bincount(self.labels)[self.labels] > 1
            furthest = int(np.where(is_spare, self.values, -np.inf).argmax())
            self.centres[cluster], self.floors[cluster] = self.matcher.sequences[furthest].copy(), -np.inf
            changed = np.union1d(changed, self._assign())
        return changed

    def _move(self, tol: float, cluster: int, stop: np.ndarray) -> bool:
        """Take one step towards the average of the members, and tell whether another is worth while."""
        matcher, members, centre = self.matcher, self._members(cluster), self.centres[cluster]
        if not len(members):
            return False
        votes, values = self.votes[members], self.values[members]
        start, start_values = centre, values
        if (length := median_length(matcher.lengths[members], votes)) != len(centre):
            start = slice_means(Sequences.pack([centre]), length)[0]
            start_values = matcher.distances(start, members, stop)
        moved = matcher.pull(start, members, votes, start_values, stop).mean(start)
        moved_values = matcher.distances(moved, members, stop)
        # The mean minimises squared costs. Under others, a move can make the centre worse.
        if (gain := votes @ (values - moved_values)) > 0:
            self._place(cluster, moved, members, moved_values)
        return bool(gain > tol * abs(votes @ values))

    def _members(self, cluster: int) -> np.ndarray:
        members = np.flatnonzero(self.labels == cluster)
        return members[np.argsort(self.matcher.lengths[members], kind="stable")]

    def _tasks(self) -> list[np.ndarray]:
        # Sequences that are compared side by side should be alike, so that they are abandoned together.
        order = np.lexsort((self.values, self.labels, self.matcher.lengths))
        return np.array_split(order, min(self.matcher.n_threads, len(order)))

    def _distances(self, centre: np.ndarray) -> np.ndarray:
        """Give all distances to a new centre, or infinity where a sequence's own centre is nearer."""
        values = np.empty(len(self.values))

        def work(rows: np.ndarray, stop: np.ndarray) -> None:
            values[rows] = self.matcher.distances(
                centre, rows, stop, self.values[rows] if self.centres else None
            )

        self.matcher.map(work, self._tasks(), len(values))
        return values

    def _place(self, cluster: int, centre: np.ndarray, members: np.ndarray, values: np.ndarray) -> None:
        self.centres[cluster], self.floors[cluster] = centre, -np.inf
        self.floors[cluster, members] = self.values[members] = values

    def _offer(self, cluster: int, rows: np.ndarray, values: np.ndarray) -> None:
        """Record the distances of some sequences to a centre, and give it those to which it is nearest."""
        own = self.values[rows]
        self.floors[cluster, rows] = np.where(np.isfinite(values), values, np.nextafter(own, np.inf))
        wins = (values < own) | ((values == own) & (cluster < self.labels[rows]))
        self.labels[rows[wins]], self.values[rows[wins]] = cluster, values[wins]
