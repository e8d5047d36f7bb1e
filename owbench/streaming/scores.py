"""Scores a timeline against a recording's own labels, by frame and by segment."""

import math
from dataclasses import astuple, dataclass
from itertools import pairwise

import numpy as np

from owbench.datasets import Recording
from owbench.streaming.timeline import Timeline, run_borders

# Above a half, a predicted segment can match only one true segment, and the reverse.
MIN_OVERLAP = 0.5


@dataclass(frozen=True)
class TimelineScores:
    """Counts of right and wrong frames and segments. Add them to score several recordings together.

    Parameters
    ----------
    n_frames, n_right_frames : int
        The scored frames, and those of them with the right label.
    n_transition_frames, n_right_transition_frames : int
        The same, for the frames near a change of the true label.
    n_true_segments, n_predicted_segments : int
        The segments that have scored frames.
    n_matches : int
        The pairs of a true and a predicted segment that have the same label, and share more than half of
        their scored frames (intersection over union).

    References
    ----------
    Lea, Flynn, Vidal, Reiter and Hager, "Temporal convolutional networks for action segmentation and
    detection", CVPR 2017, for the segment F1 score.

    Examples
    --------
    >>> (TimelineScores(10, 9) + TimelineScores(10, 7)).frame_accuracy
    0.8
    """

    n_frames: int = 0
    n_right_frames: int = 0
    n_transition_frames: int = 0
    n_right_transition_frames: int = 0
    n_true_segments: int = 0
    n_predicted_segments: int = 0
    n_matches: int = 0

    @property
    def frame_accuracy(self) -> float:
        """The share of the scored frames that are right, transitions included."""
        return _share(self.n_right_frames, self.n_frames)

    @property
    def transition_accuracy(self) -> float:
        """The share of the frames near a change of the true label that are right."""
        return _share(self.n_right_transition_frames, self.n_transition_frames)

    @property
    def segment_f1(self) -> float:
        """The harmonic mean of the shares of true and of predicted segments that have a match."""
        return _share(2 * self.n_matches, self.n_true_segments + self.n_predicted_segments)

    def __add__(self, other: "TimelineScores") -> "TimelineScores":
        return TimelineScores(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


def score_timeline(
    timeline: Timeline, recording: Recording, margin: int = 0, scored: np.ndarray | None = None
) -> TimelineScores:
    """Compare a timeline with a recording's labels, as text. Unmarked frames are neither right nor wrong.

    Parameters
    ----------
    timeline : Timeline
        The predictions for all frames of the recording.
    recording : Recording
        A labelled recording.
    margin : int, default=0
        The number of frames on each side of a change of the true label that count as its transition.
    scored : ndarray of bool, of shape (n_frames,), optional
        Score only these of the marked frames.

    Returns
    -------
    TimelineScores
        The counts.
    """
    if recording.labels is None or len(recording.labels) != len(timeline):
        raise ValueError(f"{recording.name} needs a label for each of the timeline's {len(timeline)} frames.")
    is_scored = np.ones(len(timeline), bool)
    for mask in (recording.marked, scored):
        is_scored &= True if mask is None else mask
    true, predicted = (run_borders(labels, recording.gaps) for labels in (recording.labels, timeline.labels))
    is_transition = np.zeros(len(timeline), bool)
    for change in np.setdiff1d(true[1:-1], recording.gaps):
        is_transition[max(change - margin, 0) : change + margin] = True

    before = np.append(0, np.cumsum(is_scored))
    true_sizes, predicted_sizes = np.diff(before[true]), np.diff(before[predicted])
    is_right, n_matches = np.zeros(len(timeline), bool), 0
    for start, stop in pairwise(np.union1d(true, predicted).tolist()):
        if str(recording.labels[start]) == str(timeline.labels[start]):
            is_right[start:stop] = is_scored[start:stop]
            shared = before[stop] - before[start]
            i, j = (np.searchsorted(borders, start, side="right") - 1 for borders in (true, predicted))
            n_matches += int(shared > MIN_OVERLAP * (true_sizes[i] + predicted_sizes[j] - shared))
    counted = is_scored, is_right, is_scored & is_transition, is_right & is_transition
    counts = [int(np.count_nonzero(values)) for values in (*counted, true_sizes, predicted_sizes)]
    counts.append(n_matches)
    return TimelineScores(*counts)


def _share(part: int, whole: int) -> float:
    return part / whole if whole else math.nan
