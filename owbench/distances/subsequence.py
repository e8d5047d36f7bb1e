"""Subsequence DTW: where a short query occurs in a long recording."""

import heapq
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from owbench.distances.frame_costs import FRAME_COSTS, FrameCost, comparable
from owbench.distances.tasks import run_stoppable
from owbench.kernels.costs import TILE, aligned_empty, to_panels
from owbench.kernels.subsequence import match_ends
from owbench.parameters import check_choice, check_count, check_number
from owbench.sequences import Sequences, check_feature_count, check_pair


class Match(NamedTuple):
    """A part of a recording that is similar to a query.

    Parameters
    ----------
    start, end : int
        The part is `recording[start:end]`.
    distance : float
        DTW between the query and that part.

    Examples
    --------
    >>> start, end, distance = subsequence_dtw([1, 2], [0, 1, 2, 0])[0]
    >>> start, end, distance
    (1, 3, 0.0)
    """

    start: int
    end: int
    distance: float


def subsequence_dtw(
    query: ArrayLike,
    recording: ArrayLike,
    *,
    k: int | None = 1,
    max_distance: float | None = None,
    frame_cost: FrameCost = "sqeuclidean",
) -> list[Match]:
    """Find the parts of a recording that are nearest to a query under DTW, and do not overlap.

    The first match is the nearest of all parts, of any length. Each later match is the nearest part that
    shares no frame with an earlier one. Ties go to the part that ends first, and then to the shortest.

    Parameters
    ----------
    query, recording : array-like of shape (n_frames, n_features)
        The pattern, and the sequence in which to look for it.
    k : int or None, default=1
        The largest number of matches. None sets no limit.
    max_distance : float or None, default=None
        If given, only matches at this distance or less are returned.
    frame_cost : {"sqeuclidean", "euclidean", "cityblock", "cosine"}, default="sqeuclidean"
        The cost of matching two frames. As in `DTW`, no square root is taken of the sum.

    Returns
    -------
    list of Match
        The start, end and distance of each match, nearest first. There are fewer than `k` if the recording
        is used up, or if no other part is within `max_distance`.

    References
    ----------
    Müller, "Information Retrieval for Music and Motion", Springer, 2007, chapter 4.

    Examples
    --------
    >>> subsequence_dtw([1, 2, 3], [0, 1, 2, 2, 3, 9, 1, 2, 4, 0], k=2)
    [Match(start=1, end=5, distance=0.0), Match(start=6, end=8, distance=1.0)]
    """
    if k is not None:
        check_count("k, unless it is None,", k)
    if max_distance is not None:
        check_number("max_distance, unless it is None,", max_distance)
    check_choice("frame_cost", frame_cost, FRAME_COSTS)
    x, y = check_pair(query, recording)
    check_feature_count(x, y.shape[1], "the query", "the recording has", len(y))
    x, y = (comparable(Sequences(z, np.array([0, len(z)])), frame_cost).frames for z in (x, y))
    distances, starts = _best_by_end(x, y, FRAME_COSTS[frame_cost])

    # The best match in each stretch of unused frames: its distance and last frame, then the stretch.
    stretches: list[tuple[float, int, int, int]] = []

    def add_stretch(low: int, high: int) -> None:
        if low < high:
            last = low + int(distances[low:high].argmin())
            if max_distance is None or distances[last] <= max_distance:
                heapq.heappush(stretches, (float(distances[last]), last, low, high))

    add_stretch(0, len(y))
    matches: list[Match] = []
    while stretches:
        distance, last, low, high = heapq.heappop(stretches)
        if not np.isfinite(distance):
            raise ValueError("The distance is too large for floating point. Rescale the sequences.")
        start, end = int(starts[last]), last + 1
        matches.append(Match(start, end, distance))
        if len(matches) == k:
            break
        # Later ends whose best path began inside this match need another path. The others keep theirs.
        if len(overlapping := np.flatnonzero(starts[end:high] < end)):
            again = slice(end, end + overlapping[-1] + 1)
            distances[again], starts[again] = _best_by_end(x, y[again], FRAME_COSTS[frame_cost])
            starts[again] += end
        add_stretch(low, start)
        add_stretch(end, high)
    return matches


def _best_by_end(x: np.ndarray, y: np.ndarray, cost: int) -> tuple[np.ndarray, np.ndarray]:
    """Give the distance and the start of the best match that ends at each frame of y."""
    query, recording = (to_panels(z, np.array([len(z)])) for z in (x, y))
    memory = aligned_empty(TILE), np.full(len(x), np.inf), np.zeros(len(x), np.int64)
    found = np.empty(len(y)), np.empty(len(y), np.int64)
    run_stoppable(
        lambda _, stop: match_ends(cost, query, recording, *memory, stop, *found), [0], len(x) * len(y)
    )
    return found
