"""Suggest the settings of a first run."""

import json
from typing import NamedTuple

import numpy as np

from owbench.datasets.cautions import SPREAD_RATIO, is_time_or_id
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


def advise(summary: Summary, can_cut_windows: bool, can_ignore: bool = False) -> list[Advice]:
    """Return the settings to add to the data's own. There are none if it has fewer than two classes."""
    data, advice, steps = summary.data, [], []
    if len(data.classes) < 2:
        return []
    is_kept = np.ones(data.n_features, bool)
    if can_ignore and data.feature_names and 0 < (is_suspect := is_time_or_id(data.X)).sum() < len(is_kept):
        is_kept, suspects = ~is_suspect, np.array(data.feature_names)[is_suspect].tolist()
        reason = (
            "A time or an id among the features can give the label away. If one of these tells the sequences "
            "apart or orders their frames, name it in dataset.sequence or dataset.time instead."
        )
        advice.append(Advice([f"dataset.ignore={json.dumps(suspects, ensure_ascii=False)}"], reason))
    if (length := np.median(summary.lengths)) > MAX_FRAMES:
        reason = f"The median sequence has {length:,.0f} frames, which is slow to align."
        if can_cut_windows and summary.lengths.min() >= WINDOW:
            step = WINDOW * -(-summary.lengths.sum() // (WINDOW * MAX_WINDOWS))
            advice.append(Advice([f"dataset.window={WINDOW}", f"dataset.step={step}"], reason))
        else:
            steps.append(("resample", reason))
    spreads = summary.std[is_kept & (summary.high > summary.low)]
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
