"""Cut sequences into windows, which are views of their recordings."""

from bisect import bisect_left, bisect_right
from dataclasses import replace
from itertools import pairwise

from owbench.datasets.limits import FLOAT_BYTES, SEQUENCE_BYTES, max_bytes, too_large
from owbench.datasets.recording import Recording
from owbench.datasets.segments import Segment
from owbench.words import count, listed

# The windows of one stretch without gaps or changes of label, in order.
Run = list[Segment]


def cut_windows(
    recordings: list[Recording], segments: list[Segment], window: int, step: int
) -> tuple[list[Run], list[str]]:
    """Return the windows of each stretch that is long enough for one, and notes on what was dropped."""
    stretches = [
        (number, segment, start, stop)
        for number, segment in enumerate(segments)
        for start, stop in _between_gaps(segment, recordings[segment.recording])
    ]
    lengths = [stop - start for _, _, start, stop in stretches]
    _check_size(lengths, window, step, recordings[0].frames.shape[1])
    runs = [
        [
            replace(
                segment,
                start=first,
                stop=first + window,
                name=f"{segment.name or number}[{first - segment.start}:{first - segment.start + window}]",
            )
            for first in range(start, stop - window + 1, step)
        ]
        for number, segment, start, stop in stretches
        if stop - start >= window
    ]
    are_whole = len({segment.unit for segment in segments}) == len(stretches)
    noun = ("recording", "recordings") if are_whole else ("stretch", "stretches")
    notes = [f"cut {count(len(runs), *noun)} into windows of {window} frames, one every {step}"]
    if left_over := sum((length - window) % step for length in lengths if length >= window):
        notes.append(f"dropped {count(left_over, 'frame')} after the last windows")
    if n_short := len(stretches) - len(runs):
        lost = sorted({segment.label for segment in segments} - {run[0].label for run in runs})
        classes = f", and with them every sequence of: {listed(lost)}" if lost else ""
        notes.append(f"dropped {count(n_short, *noun)} shorter than a window{classes}")
    return runs, notes


def _between_gaps(segment: Segment, recording: Recording) -> list[tuple[int, int]]:
    gaps = recording.gaps
    inside = gaps[bisect_right(gaps, segment.start) : bisect_left(gaps, segment.stop)]
    return list(pairwise((segment.start, *inside, segment.stop)))


def _check_size(lengths: list[int], window: int, step: int, n_features: int) -> None:
    """The windows take no memory yet, but every estimator copies them."""
    n_windows = sum((length - window) // step + 1 for length in lengths if length >= window)
    if n_windows == 0:
        raise ValueError(
            f"dataset.window={window} is longer than every recording between its gaps and changes of label; "
            f"the longest has {max(lengths)} frames."
        )
    size = n_windows * max(window * n_features * FLOAT_BYTES, SEQUENCE_BYTES)
    if size > max(max_bytes(), sum(lengths) * n_features * FLOAT_BYTES):
        what = f"dataset.window={window} with dataset.step={step} makes {n_windows:,} windows, which"
        raise too_large(what, size, max_bytes(), "Raise dataset.step")
