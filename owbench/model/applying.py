"""Applies a saved model to a data set: the rows to write, and the scores where the data has labels."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from typing import Any

import numpy as np

from owbench.classifiers.classification import label_codes
from owbench.datasets import Dataset, Recording
from owbench.io.recording import is_same_rate
from owbench.model.model import Model
from owbench.model.scores import EventScores, TimelineScores, score_timeline
from owbench.model.timeline import Timeline, run_borders
from owbench.model.training import sequence_spans
from owbench.words import count, listed

SIDES = {None: "against the data's labels", True: "on the test side", False: "on the training side"}


@dataclass(frozen=True)
class Output:
    """A table with its header, the lines to tell the user, and the timelines if the table holds those."""

    rows: list[list[Any]]
    lines: list[str] = field(default_factory=list)
    timelines: list[Timeline] = field(default_factory=list)


def projected(model: Model, data: Dataset) -> Output:
    """Make a long table of the projected frames, which `dataset=file` reads."""
    columns, X = _known_columns(data), model.transform(model.sequences_of(data))
    rows: list[list[Any]] = [[*columns, "time", *(f"x{index + 1}" for index in range(X[0].shape[1]))]]
    for x, *known in zip(X, *columns.values(), strict=True):
        rows += ([*known, time, *frame] for time, frame in enumerate(x.tolist()))
    return Output(rows)


def predictions(model: Model, data: Dataset, unknown: bool) -> Output:
    """Make a row for each sequence, and score each side of a split without the model's training data."""
    labels, probabilities, is_novel = model.assess(model.sequences_of(data), unknown)
    # An unknown sequence has NaN in every column, so any column serves.
    codes = np.minimum(label_codes(labels, model.classes_), len(model.classes_) - 1)
    chosen = probabilities[np.arange(len(codes)), codes]
    columns = _known_columns(data) | {"prediction": labels.tolist(), "probability": list(map(_cell, chosen))}
    rows = [list(columns), *map(list, zip(*columns.values(), strict=True))]
    names = np.array(columns["sequence"])[is_novel].tolist()
    lines = _about_novel(len(names), f"{count(len(labels), 'sequence')} ({listed(names, 3)})", unknown)
    if data.y is None:
        return Output(rows, lines)

    _check_labels(model, set(data.y.astype(str)))
    masks = _trained_frames(model, data)
    is_trained = np.array([masks[index][start:stop].any() for index, start, stop in sequence_spans(data)])
    is_right = data.y.astype(str) == labels.astype(str)
    for side, where in SIDES.items():
        is_scored = (np.asarray(data.is_test) == side) & ~is_trained
        if is_scored.any():
            lines.append(
                f"Accuracy {where}: {is_right[is_scored].mean():.2%} of {count(is_scored.sum(), 'sequence')}"
            )
    if is_trained.any():
        lines.append(
            f"Training data: {count(is_trained.sum(), 'sequence')}, left out of every accuracy. The model "
            f"reproduces {is_right[is_trained].mean():.2%} of these labels, which is not a test."
        )
    return Output(rows, lines)


def timelines(model: Model, data: Dataset, resample: bool = True, **options: Any) -> Output:
    """Make a row for each segment of each recording, and score the frames and the segments."""
    model.columns_in(data)
    recordings = [replace(each, rate=each.rate or model.rate) for each in data.to_recordings()]
    rates = [model.rate and (each.rate if resample else model.rate) for each in recordings]
    found = [model.timeline(each, **options, rate=rate) for each, rate in zip(recordings, rates, strict=True)]
    stream = model.stream(**options, rate=rates[0])
    n_novel = sum(int(timeline.is_novel.sum()) for timeline in found)
    lines = [
        f"Windows of {count(stream.window, 'frame')}, one every {stream.step:,}, with smoothing="
        f"{stream.smoothing}. A stream gives the same labels at most {count(stream.delay, 'frame')} late.",
        *_about_novel(n_novel, count(sum(map(len, found)), "frame"), stream.unknown),
        *_timeline_scores(model, data, recordings, found, margin=-(-stream.window // 2)),
    ]
    if others := {f"{rate:.5g}" for rate in rates if rate and not is_same_rate(rate, model.rate or rate)}:
        lines.insert(
            0, f"Windows are resampled from {listed(sorted(others))} Hz to the model's {model.rate:.5g} Hz."
        )
    return Output(segment_rows(recordings, found), lines, found)


def segment_rows(recordings: Sequence[Recording], found: list[Timeline]) -> list[list[Any]]:
    """Make a header, and a row for each segment with its recording's own times."""
    return [["recording", "start", "end", "label", "probability"]] + [
        [recording.name, recording.time_at(start), recording.time_at(stop - 1), label, _cell(probability)]
        for recording, timeline in zip(recordings, found, strict=True)
        for start, stop, label, probability in timeline.segments()
    ]


def _timeline_scores(
    model: Model, data: Dataset, recordings: list[Recording], found: list[Timeline], margin: int
) -> Iterator[str]:
    if not any(recording.marked is not None and recording.marked.any() for recording in recordings):
        return
    totals: dict[bool | None, TimelineScores] = defaultdict(TimelineScores)
    labels, n_trained = set[str](), 0
    for recording, timeline, mask in zip(recordings, found, _trained_frames(model, data), strict=True):
        if recording.labels is not None:
            is_trained = _whole_segments(mask, recording)
            totals[recording.is_test] += score_timeline(timeline, recording, margin, ~is_trained)
            labels |= set(np.unique(recording.labels[recording.marked]).astype(str))
            n_trained += int(is_trained.sum())
    _check_labels(model, labels)
    for side, where in SIDES.items():
        if (scores := totals[side]).n_frames:
            yield from _describe_scores(scores, where, margin)
            for label in model.classes_.astype(str):
                if label in scores.events:
                    yield f"  class {label}: {_describe_events(scores.events[label])}"
    if n_trained:
        yield f"Training data: {count(n_trained, 'frame')}, left out of every score."


def _describe_scores(scores: TimelineScores, where: str, margin: int) -> Iterator[str]:
    yield f"Frame accuracy {where}: {scores.frame_accuracy:.2%} of {count(scores.n_frames, 'marked frame')}"
    if scores.n_transition_frames:
        yield f"  within {count(margin, 'frame')} of a change of label: {scores.transition_accuracy:.2%}"
    yield (
        f"  segment F1: {scores.segment_f1:.2%}, with {scores.n_true_segments:,} true, "
        f"{scores.n_predicted_segments:,} predicted and {scores.n_matches:,} matching on the marked frames"
    )


def _describe_events(scores: EventScores) -> str:
    parts, has_rate = [f"{scores.n_found:,} of {count(scores.n_events, 'event')} found"], scores.seconds > 0
    if scores.n_found:
        delay = f"{scores.delay:.2f} s" if has_rate else f"{scores.delay_frames / scores.n_found:,.1f} frames"
        parts.append(f"mean delay {delay}")
    parts.append(count(scores.n_false_alarms, "false alarm"))
    if has_rate:
        parts[-1] += f" ({scores.false_alarms_per_hour:,.1f} an hour)"
    if scores.n_other_frames:
        parts.append(f"{scores.flagged_share:.1%} of the other frames flagged")
    return ", ".join(parts)


def _whole_segments(mask: np.ndarray, recording: Recording) -> np.ndarray:
    """Extend a mask to the true segments that it touches, since the rest of such a segment is not new."""
    extended = np.zeros_like(mask)
    for start, stop in pairwise(run_borders(np.asarray(recording.labels), recording.gaps)):
        extended[start:stop] = mask[start:stop].any()
    return extended


def _trained_frames(model: Model, data: Dataset) -> list[np.ndarray]:
    if model.training is not None:
        return model.training.frames_in(data, model.columns_in(data))
    warnings.warn(
        "This model does not record its training data. The training side of a split is taken to be that "
        "data, but the other scores may include some of it.",
        stacklevel=1,
    )
    return [np.full(len(recording.frames), recording.is_test is False) for recording in data.to_recordings()]


def _about_novel(n_novel: int, total: str, unknown: bool) -> list[str]:
    finding = f"Unlike anything in training: {n_novel:,} of {total}."
    if n_novel and not unknown:
        warnings.warn(f'{finding} With unknown=true, such input is labelled "unknown".', stacklevel=1)
    return [f'{finding} The answer "unknown" counts as wrong in any score.'] if n_novel and unknown else []


def _check_labels(model: Model, labels: set[str]) -> None:
    classes = model.classes_.astype(str).tolist()
    if unseen := sorted(labels - set(classes)):
        warnings.warn(
            f"Labels unseen in training ({listed(unseen)}) are counted as wrong. The model's classes are "
            f"{listed(classes)}. dataset.drop_labels leaves labels out.",
            stacklevel=1,
        )


def _known_columns(data: Dataset) -> dict[str, list[Any]]:
    ids = np.arange(len(data.X)) if data.ids is None else data.ids
    columns = {"sequence": ids, "group": data.groups, "label": data.y}
    return {name: values.tolist() for name, values in columns.items() if values is not None}


def _cell(probability: float) -> float | None:
    return None if np.isnan(probability) else round(float(probability), 6)
