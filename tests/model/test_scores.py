import numpy as np

from owbench.datasets import Recording
from owbench.streaming import EventScores, Timeline, TimelineScores, score_timeline


def scores(true, predicted, gaps=(), rate=None, **options):
    labels, n = np.array(list(true)), len(true)
    recording = Recording("one", np.zeros((n, 1)), np.arange(n), labels, labels != ".", gaps=gaps, rate=rate)
    timeline = Timeline(np.array(list(predicted)), np.ones(n), np.zeros(n, bool), gaps)
    return score_timeline(timeline, recording, **options)


def test_frames_and_segments_are_counted_on_marked_frames_with_their_transitions():
    # The first a and the b match. The second a is cut in three, and the c lies on unmarked frames only.
    found = scores("aaaabbbb....aaaa", "aaabbbbbbbccaaba", margin=1)
    assert found == TimelineScores(12, 10, 4, 3, 3, 5, 2)
    assert (found.frame_accuracy, found.transition_accuracy, found.segment_f1) == (10 / 12, 0.75, 0.5)


def test_a_gap_ends_a_segment_and_is_no_transition():
    assert scores("aaaa", "aaaa", gaps=(2,), margin=1) == TimelineScores(4, 4, 0, 0, 2, 2, 2)


def test_frames_can_be_left_out():
    assert scores("aabb", "bbbb", scored=np.arange(4) > 1) == TimelineScores(2, 2, 0, 0, 1, 1, 1)


def test_each_class_is_scored_as_events_and_recordings_add_up():
    # Of three events of b, one is found at once and one two frames late. An unmarked b is no alarm.
    found = scores("aabbaabbbbaabbaa..", "babbbaaabaaaaaaaab", rate=2) + scores("aaaa", "aaaa", rate=0.5)
    assert found.events["b"] == EventScores(3, 2, 1, 12, 2, delay_frames=2, delay_seconds=1, seconds=16)
    events = found.events["b"]
    assert (events.recall, events.false_alarms_per_hour, events.delay) == (2 / 3, 225, 0.5)
    assert np.isnan(scores("ab", "bb").events["b"].false_alarms_per_hour)
