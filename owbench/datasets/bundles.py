"""Decide which sequences must stay on one side of a split: those of one recording, where possible."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from owbench.datasets.segments import Segment
from owbench.datasets.windows import Run
from owbench.words import count, listed

# A class needs this many bundles to be tested in each of five folds.
MIN_BUNDLES = 5


@dataclass(frozen=True)
class Bundling:
    """The sequences that are kept, the number of each one's bundle, and what the user should know."""

    sequences: list[Segment]
    bundles: np.ndarray
    notes: list[str]
    warnings: list[str]


def bundle(runs: list[Run], overlap: int, must_split: bool) -> Bundling:
    """Give the sequences of each recording one number.

    `must_split` says that the data has no groups or given split, so that it will be split by bundle. The
    recordings of a class that has too few are then divided: first at gaps and changes of label, and then
    into stretches. A window shares frames with the next `overlap` windows, and these are dropped at each cut.
    """
    n_units = Counter(label for label, _ in {(run[0].label, run[0].unit) for run in runs})
    scarce = {label for label, n in n_units.items() if n < MIN_BUNDLES and must_split}
    divided = {run[0].unit for run in runs if run[0].label in scarce}
    n_runs = Counter(run[0].label for run in runs)

    sequences, bundles, numbers = [], [], dict[tuple[int, ...], int]()
    for position, run in enumerate(runs):
        label, unit = run[0].label, run[0].unit
        n_parts = math.ceil(MIN_BUNDLES / n_runs[label]) if label in scarce else 1
        for part, stretch in enumerate(_stretches(run, n_parts, overlap)):
            key = (unit, position, part) if unit in divided else (unit,)
            sequences += stretch
            bundles += [numbers.setdefault(key, len(numbers))] * len(stretch)

    notes, warnings = [], []
    if n_dropped := sum(map(len, runs)) - len(sequences):
        notes.append(
            f"dropped {count(n_dropped, 'window')} so that the stretches of a recording share no frame"
        )
    if len(numbers) > len({run[0].unit for run in runs}):
        warnings.append(
            f"These classes have too few recordings (under {MIN_BUNDLES}) to keep each recording on one side "
            f"of a split: {listed(sorted(scarce))}. Their recordings are cut into stretches, so the scores "
            "tell how well a model does on other parts of the same recordings, and may be far too high for "
            "new ones. Add recordings, or name a group or a test set."
        )
    return Bundling(sequences, np.array(bundles), notes, warnings)


def _stretches(run: Run, n_parts: int, overlap: int) -> list[Run]:
    """Divide a run into up to `n_parts` even stretches, leaving out `overlap` windows between neighbours."""
    if overlap:  # A cut may cost many windows. After the first, make only cuts that leave half of them.
        n_parts = min(n_parts, max(2, 1 + len(run) // (2 * overlap)))
    n_parts = min(n_parts, (len(run) + overlap) // (1 + overlap))
    if n_parts == 1:
        return [run]
    parts = np.array_split(np.arange(len(run) - (n_parts - 1) * overlap), n_parts)
    return [[run[index + position * overlap] for index in part] for position, part in enumerate(parts)]
