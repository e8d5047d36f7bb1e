"""Suggest the settings of a first run."""

from typing import NamedTuple

import numpy as np

from owbench.datasets.cautions import SPREAD_RATIO
from owbench.inspection.summary import Summary

# Aligning two sequences takes time in the square of their length, so longer ones are shortened.
MAX_FRAMES = 1000
WINDOW = 200
MAX_WINDOWS = 2000
N_FOLDS = 5


class Advice(NamedTuple):
    """Arguments for the command line, and the reason for them."""

    arguments: list[str]
    reason: str


def advise(summary: Summary, can_cut_windows: bool) -> list[Advice]:
    """Return the settings to add to the data's own. There are none if it has fewer than two classes."""
    data, advice, steps = summary.data, [], []
    if len(data.classes) < 2:
        return []
    if (length := np.median(summary.lengths)) > MAX_FRAMES:
        reason = f"The median sequence has {length:,.0f} frames, which is slow to align."
        if can_cut_windows and summary.lengths.min() >= WINDOW:
            step = WINDOW * -(-summary.lengths.sum() // (WINDOW * MAX_WINDOWS))
            advice.append(Advice([f"dataset.window={WINDOW}", f"dataset.step={step}"], reason))
        else:
            steps.append(("resample", reason))
    spreads = summary.std[summary.high > summary.low]
    if not data.recipe and len(spreads) and spreads.max() > SPREAD_RATIO * spreads.min():
        steps.append(("standardise", "The channels' scales differ more than tenfold."))
    if steps:
        names, reasons = zip(*steps, strict=True)
        chain = "+".join(["auto"] * bool(data.recipe) + list(names))
        advice.append(Advice([f"features={chain}"], " ".join(reasons)))

    n_groups = 0 if data.groups is None else len(np.unique(data.groups))
    if data.is_test is None and n_groups == 1:
        advice.append(Advice(["split=holdout"], "There is only one group, so none can be held out."))
    elif data.is_test is None and n_groups > 1:
        split = "group_kfold" if n_groups > N_FOLDS else "leave_one_group_out"
        advice.append(Advice([f"split={split}"], "Each group is tested by a model that has not seen it."))
    baseline = "The nearest neighbour under dynamic time warping is the usual baseline."
    return [*advice, Advice(["reducer=none", "distance=dtw"], baseline)]
