"""Scores a timeline against a recording's own labels, by frame, by segment and by event."""

import math
from dataclasses import astuple, dataclass, field, fields
from itertools import pairwise
from typing import Any

import numpy as np

from owbench.datasets import Recording
from owbench.model.timeline import Timeline, run_borders

# Above a half, a predicted segment can match only one true segment, and the reverse.
MIN_OVERLAP = 0.5


@dataclass(frozen=True)
class EventScores:
    """How well a timeline detects one class. An event is a true segment of that class.

    Parameters
    ----------
    n_events, n_found : int
        The events, and those of them in which any frame got the class.
    n_false_alarms : int
        The predicted segments of the class that touch no event.
    n_other_frames, n_flagged_frames : int
        The frames of other classes, and those of them that got this one.
    delay_frames, delay_seconds : float
        The time from an event's start to its first frame with the class, summed over the events found.
        A stream reports that frame up to `Stream.delay` frames later still.
    seconds : float
        The time that was scored. Times in seconds are NaN if a recording has no rate.

    Examples
    --------
    >>> scores = EventScores(n_events=4, n_found=2, n_false_alarms=3, delay_seconds=1, seconds=1800)
    >>> scores.recall, scores.false_alarms_per_hour, scores.delay
    (0.5, 6.0, 0.5)
    """

    n_events: int = 0
    n_found: int = 0
    n_false_alarms: int = 0
    n_other_frames: int = 0
    n_flagged_frames: int = 0
    delay_frames: float = 0
    delay_seconds: float = 0
    seconds: float = 0

    @property
    def recall(self) -> float:
        """The share of the events that were found."""
        return _share(self.n_found, self.n_events)

    @property
    def false_alarms_per_hour(self) -> float:
        """The false alarms in an hour of scored frames."""
        return _share(3600 * self.n_false_alarms, self.seconds)

    @property
    def flagged_share(self) -> float:
        """The share of the other classes' frames that got this class."""
        return _share(self.n_flagged_frames, self.n_other_frames)

    @property
    def delay(self) -> float:
        """The mean delay of the events found, in seconds."""
        return _share(self.delay_seconds, self.n_found)

    def __add__(self, other: "EventScores") -> "EventScores":
        return EventScores(*(a + b for a, b in zip(astuple(self), astuple(other), strict=True)))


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
    seconds : float
        The duration of the scored frames, or NaN if a recording has no rate.
    events : dict of str to EventScores
        The scores of each class that occurs or was predicted, by its label as text.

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
    seconds: float = field(default=0, compare=False)
    events: dict[str, EventScores] = field(default_factory=dict, compare=False)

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
        sums = {each.name: getattr(self, each.name) + getattr(other, each.name) for each in fields(self)[:-1]}
        events = {label: self._of(label) + other._of(label) for label in self.events | other.events}
        return TimelineScores(**sums, events=events)

    def _of(self, label: str) -> EventScores:
        return self.events.get(label, EventScores(n_other_frames=self.n_frames, seconds=self.seconds))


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
    # The scored frames that each predicted segment has right, and how late each true one was found.
    hits, delays = np.zeros_like(predicted_sizes), np.full(len(true_sizes), np.nan)
    for start, stop in pairwise(np.union1d(true, predicted).tolist()):
        if str(recording.labels[start]) == str(timeline.labels[start]):
            is_right[start:stop] = is_scored[start:stop]
            shared = before[stop] - before[start]
            i, j = (np.searchsorted(borders, start, side="right") - 1 for borders in (true, predicted))
            n_matches += int(shared > MIN_OVERLAP * (true_sizes[i] + predicted_sizes[j] - shared))
            hits[j] += shared
            if shared and np.isnan(delays[i]):
                delays[i] = before[start] - before[true[i]]
    counted = is_scored, is_right, is_scored & is_transition, is_right & is_transition
    counts = [int(np.count_nonzero(values)) for values in (*counted, true_sizes, predicted_sizes)]
    true_labels, labels = recording.labels[true[:-1]].astype(str), timeline.labels[predicted[:-1]].astype(str)
    period, events = 1 / (recording.rate or math.nan), {}
    for label in np.union1d(true_labels[true_sizes > 0], labels[predicted_sizes > 0]).tolist():
        is_event, is_alarm = (
            (true_labels == label) & (true_sizes > 0),
            (labels == label) & (predicted_sizes > 0),
        )
        delay = float(np.nansum(delays[is_event]))
        events[label] = EventScores(
            n_events=int(is_event.sum()),
            n_found=int(np.isfinite(delays[is_event]).sum()),
            n_false_alarms=int((hits[is_alarm] == 0).sum()),
            n_other_frames=int(true_sizes[~is_event].sum()),
            n_flagged_frames=int((predicted_sizes - hits)[is_alarm].sum()),
            delay_frames=delay,
            delay_seconds=delay * period,
            seconds=counts[0] * period,
        )
    totals: list[Any] = [*counts, n_matches, counts[0] * period, events]
    return TimelineScores(*totals)


def _share(part: float, whole: float) -> float:
    return part / whole if whole else math.nan
