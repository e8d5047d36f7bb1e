"""Labels for each frame of an uncut recording, whether it is whole or still arriving."""

from owbench.streaming.scores import TimelineScores, score_timeline
from owbench.streaming.stream import Stream
from owbench.streaming.timeline import UNKNOWN, Segment, Timeline

__all__ = ["UNKNOWN", "Segment", "Stream", "Timeline", "TimelineScores", "score_timeline"]
