"""Labels for each frame of an uncut recording, whether it is whole or still arriving."""

from owbench.model.scores import EventScores, TimelineScores, score_timeline
from owbench.model.stream import Stream
from owbench.model.timeline import UNKNOWN, Segment, Timeline

__all__ = ["UNKNOWN", "EventScores", "Segment", "Stream", "Timeline", "TimelineScores", "score_timeline"]
