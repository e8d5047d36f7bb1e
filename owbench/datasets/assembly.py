"""From what a reader returned to a checked `Dataset`."""

import math
from collections.abc import Callable

import numpy as np

from owbench.datasets.bundles import bundle
from owbench.datasets.cautions import cautions
from owbench.datasets.dataset import Dataset
from owbench.datasets.options import Options
from owbench.datasets.recording import Recording
from owbench.datasets.segments import Segment, find_segments
from owbench.datasets.takes import Reading
from owbench.datasets.windows import cut_windows


def assemble(reading: Reading, options: Options, name: str) -> Dataset:
    """Cut the takes into sequences or windows, and collect the notes and warnings."""
    if options.labelled:
        _drop_one_sided_split(reading)
    recordings, segments = find_segments(reading, options)
    reading.notes += options.check_all_used(reading.kind)
    labels = _column(segments, lambda segment: segment.label)
    groups = _column(segments, lambda segment: recordings[segment.recording].group)
    warnings = [
        *reading.warnings.values(),
        *cautions(_views(recordings, segments), reading.feature_names, labels, groups),
    ]

    runs, overlap = [[segment] for segment in segments], 0
    if options.window:
        step = options.step or options.window
        runs, notes = cut_windows(recordings, segments, options.window, step)
        reading.notes += notes
        overlap = math.ceil(options.window / step) - 1
    has_groups = groups is not None and len(np.unique(groups)) > 1
    bundling = bundle(runs, overlap, options.labelled and not has_groups and recordings[0].is_test is None)
    sequences = bundling.sequences

    X = _views(recordings, sequences)
    if overlap:
        for x in X:  # Writing to one window would change its neighbours.
            x.flags.writeable = False
    has_bundles = options.window or bundling.bundles.max() + 1 < len(sequences)
    has_names = any(sequence.name for sequence in sequences)
    return Dataset(
        X,
        _column(sequences, lambda sequence: sequence.label),
        _column(sequences, lambda sequence: recordings[sequence.recording].group),
        _column(sequences, lambda sequence: recordings[sequence.recording].is_test),
        name=name,
        feature_names=reading.feature_names,
        ids=np.array([one.name or recordings[one.recording].name for one in sequences])
        if has_names
        else None,
        bundles=bundling.bundles if has_bundles else None,
        notes=(*reading.notes, *bundling.notes),
        warnings=(*warnings, *bundling.warnings),
        class_order=reading.class_order,
        recordings=tuple(recordings),
        spans=np.array([(sequence.recording, sequence.start, sequence.stop) for sequence in sequences]),
    )


def _views(recordings: list[Recording], segments: list[Segment]) -> list[np.ndarray]:
    return [recordings[segment.recording].frames[segment.start : segment.stop] for segment in segments]


def _column(segments: list[Segment], value: Callable[[Segment], object]) -> np.ndarray | None:
    return None if value(segments[0]) is None else np.array([value(segment) for segment in segments])


def _drop_one_sided_split(reading: Reading) -> None:
    sides = {take.is_test for take in reading.takes}
    if sides in ({True}, {False}):
        reading.notes.append(
            f"every sequence is marked {'test' if sides.pop() else 'train'}, so the data has no split"
        )
        for take in reading.takes:
            take.is_test = None
