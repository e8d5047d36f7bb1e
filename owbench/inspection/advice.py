"""Suggest a first command: `experiment=compare`, with the options that the data calls for."""

from collections.abc import Callable, Collection
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from owbench.datasets import Dataset
from owbench.inspection.summary import Summary
from owbench.io.contents import examine
from owbench.io.options import as_argument
from owbench.words import listed

# Aligning two sequences takes time in the square of their length, so longer ones are shortened.
MAX_FRAMES = 1000
WINDOW = 200
MAX_WINDOWS = 2000
# Anything sampled this fast is taken for sound.
AUDIO_RATE = 8000
N_FOLDS = 5


class Advice(NamedTuple):
    """Arguments for the command line, and the reason for them."""

    arguments: list[str]
    reason: str


class LeakError(ValueError):
    """No option would keep a run on this data from giving the answers away."""


def advise(
    summary: Summary, free: Collection[str], read: Callable[[dict[str, Any]], Dataset]
) -> list[Advice]:
    """Return the settings to add to the data's own. There are none if it has fewer than two classes.

    `free` are the reading options that the data set has and the user has not set, and `read` loads the data
    with further options. Each option is tried, and what follows is advised for the data that it gives.
    """
    advice, options = [], dict[str, Any]()

    def try_options(changes: dict[str, Any], reason: str) -> bool:
        nonlocal summary
        with suppress(ValueError):
            if changes.keys() <= {*free, "path"} and len((data := read(options | changes)).classes) > 1:
                summary = Summary(data)
                options.update(changes)
                advice.append(Advice([as_argument(*item) for item in changes.items()], reason))
                return True
        return False

    for hint in summary.data.hints:
        try_options(hint, "A warning offers this reading. Leave it out if it is wrong.")
    if summary.pause is not None:
        try_options(
            {"drop_labels": [summary.pause]}, "This label seems to mark the pauses between the classes."
        )
    if len(summary.classes) < 2:
        return []
    if "features" in free:  # Arrays have not been checked, because no option selects their features.
        found = examine(summary.data.to_recordings(), summary.channels)
        if clocks := [summary.channels[index] for index, one in found.items() if one.role == "time"]:
            raise LeakError(
                "These features look like counters or clocks, which can give the class away: "
                f"{listed(clocks)}. Remove them from the files before a run."
            )

    length = np.median(summary.lengths)
    reason = f"The median sequence has {length:,.0f} frames, which is slow to align."
    if (summary.data.rate or 0) >= AUDIO_RATE:
        advice.append(Advice(["features=mfcc"], "Sound is compared by its spectra, not sample by sample."))
    elif length > MAX_FRAMES:
        step = WINDOW * -(-int(summary.lengths.sum()) // (WINDOW * MAX_WINDOWS))
        if summary.lengths.min() < WINDOW or not try_options({"window": WINDOW, "step": step}, reason):
            advice.append(Advice([f"features={'auto+' * bool(summary.data.recipe)}resample"], reason))
    # A named data set keeps its published split.
    advice += _split(summary, may_replace="split" in free or "test_path" in free)
    reason = "This runs the usual baselines and the strongest classifier on one split."
    return [Advice(["experiment=compare"], reason), *advice]


def _split(summary: Summary, may_replace: bool) -> list[Advice]:
    data, leaks = summary.data, may_replace and summary.shared
    n_groups = 0 if data.groups is None else len(np.unique(data.groups))
    if data.is_test is not None and not leaks:
        return []
    cause = f"The given split shares {' and '.join(summary.shared)} between its sides. " * bool(leaks)
    if n_groups > 1:
        split = "group_kfold" if n_groups > N_FOLDS else "leave_one_group_out"
        return [Advice([f"split={split}"], f"{cause}Each group is tested by a model that has not seen it.")]
    if n_groups == 1 or leaks:
        reason = (
            f"{cause}This one keeps recordings and copies together." if leaks else "There is only one group."
        )
        return [Advice(["split=holdout"], reason)]
    return []
