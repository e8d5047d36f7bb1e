"""Put the findings, tables and figures about a data set on one page."""

from collections.abc import Sequence

import numpy as np

from owbench.inspection import tables
from owbench.inspection.advice import Advice
from owbench.inspection.figures import plot_examples, plot_ranges, plot_recording
from owbench.inspection.summary import Summary
from owbench.plots.page import Image, embed, render_page

N_EXAMPLES = 3
MAX_LANES = 8
MAX_CLASSES = 60
MAX_RANGES = 64


def inspection_page(summary: Summary, command: str | None = None, advice: Sequence[Advice] = ()) -> str:
    """Render the page of ``owbench inspect``.

    Parameters
    ----------
    summary : Summary
        The measured data.
    command : str, optional
        A command to start with.
    advice : list of (arguments, reason)
        Why the command has these settings.

    Returns
    -------
    str
        HTML that needs no other file.
    """
    data = summary.data
    headline, *facts = (line.strip() for line in data.describe().split("\n  "))
    classes = summary.classes[:MAX_CLASSES]
    members = {str(label): np.flatnonzero(data.y == label) for label in classes} or {
        "All": np.arange(len(data.X))
    }
    lanes = np.sort(np.argsort(-summary.movement, kind="stable")[:MAX_LANES])
    ranged = _spaced(np.arange(data.n_features), MAX_RANGES)
    return render_page(
        "owbench.inspection",
        "inspection.html",
        data=data,
        headline=headline.removeprefix(f"{data.name}: "),
        facts=[*facts, *filter(None, [summary.clock()])],
        findings=summary.findings(),
        command=command,
        advice=advice,
        classes=tables.class_table(summary),
        groups=tables.group_table(summary),
        channels=tables.channel_table(summary),
        duplicates=tables.duplicate_table(summary),
        lengths=_lengths(summary, members),
        scales=embed(
            plot_ranges([summary.channels[k] for k in ranged], summary.quantiles[:, ranged], "Value")
        ),
        examples=_examples(summary, members, lanes),
        recording=_recording(summary, lanes),
        n_classes_shown=len(classes),
        n_lanes=len(lanes),
        n_ranges=len(ranged),
    )


def _lengths(summary: Summary, members: dict[str, np.ndarray]) -> Image | None:
    if summary.lengths.min() == summary.lengths.max():
        return None
    quantiles = np.array(
        [np.percentile(summary.lengths[own], [0, 25, 50, 75, 100]) for own in members.values()]
    )
    return embed(plot_ranges(list(members), quantiles.T, "Frames"))


def _examples(summary: Summary, members: dict[str, np.ndarray], lanes: np.ndarray) -> dict[str, Image]:
    """A figure for each class. All of them draw a channel to the same scale."""
    chosen = {
        label: [summary.data.X[index][:, lanes] for index in _spaced(own, N_EXAMPLES)]
        for label, own in members.items()
    }
    frames = np.concatenate([x for examples in chosen.values() for x in examples])
    limits, names = np.array([frames.min(axis=0), frames.max(axis=0)]), [summary.channels[k] for k in lanes]
    return {label: embed(plot_examples(label, examples, names, limits)) for label, examples in chosen.items()}


def _recording(summary: Summary, lanes: np.ndarray) -> tuple[str, Image] | None:
    """The first recording whose label changes or whose clock has a gap."""
    for recording in summary.data.recordings or ():
        if recording.gaps or (
            recording.labels is not None and (recording.labels != recording.labels[0]).any()
        ):
            return recording.name, embed(
                plot_recording(recording, lanes, [summary.channels[k] for k in lanes])
            )
    return None


def _spaced(values: np.ndarray, limit: int) -> np.ndarray:
    return values[np.linspace(0, len(values) - 1, min(limit, len(values))).round().astype(int)]
