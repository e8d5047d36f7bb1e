"""Cut recordings into windows, and say which windows share frames."""

import math
from collections import Counter
from dataclasses import replace

import numpy as np

from owbench.datasets.recordings import Recordings
from owbench.words import count, listed

# Enough for five folds.
BUNDLES_PER_CLASS = 5
# 2 GB of float64.
MOST_VALUES = 2**28


def cut_windows(
    recordings: Recordings, window: int, step: int, to_be_split: bool
) -> tuple[Recordings, np.ndarray | None]:
    """The windows, and their bundles if they overlap.

    Overlapping windows chain through a whole recording, which is then one bundle. Where that leaves a
    class too few bundles `to_be_split`, its recordings are parted by dropping the windows across each cut.
    """
    lengths = np.array([len(x) for x in recordings.X])
    sizes = np.maximum(0, (lengths - window) // step + 1)
    _check_size(sizes.sum(), lengths.max(), window, step, recordings.X[0].shape[1])
    bridging = math.ceil(window / step) - 1
    parts = _parts_wanted(recordings.y, sizes) if to_be_split else np.ones(len(sizes), int)

    bundles = [
        (index, run * step)
        for index in np.flatnonzero(sizes)
        for run in _separate_runs(sizes[index], parts[index], bridging)
    ]
    bundle_sizes = [len(starts) for _, starts in bundles]
    sources = np.repeat([index for index, _ in bundles], bundle_sizes)
    starts = np.concatenate([starts for _, starts in bundles]).tolist()

    taken = recordings.take(sources)
    names = sources if taken.ids is None else taken.ids
    notes = [*recordings.notes, *_describe(recordings, sizes, lengths, window, step)]
    if len(starts) < sizes.sum():
        notes.append(
            f"dropped {count(sizes.sum() - len(starts), 'window')} to leave {len(bundles):,} stretches that "
            "share no frame, since whole recordings are too few to split"
        )
    windows = replace(
        taken,
        X=[x[start : start + window] for x, start in zip(taken.X, starts, strict=True)],
        ids=np.array(
            [f"{name}[{start}:{start + window}]" for name, start in zip(names, starts, strict=True)]
        ),
        notes=notes,
    )
    return windows, np.repeat(np.arange(len(bundles)), bundle_sizes)


def _parts_wanted(y: np.ndarray | None, sizes: np.ndarray) -> np.ndarray:
    if y is None:
        return np.ones(len(sizes), int)
    recordings_of = Counter(y[sizes > 0].tolist())
    return np.array([math.ceil(BUNDLES_PER_CLASS / max(1, recordings_of[label])) for label in y.tolist()])


def _separate_runs(n_windows: int, parts: int, bridging: int) -> list[np.ndarray]:
    """Up to `parts` even runs of window numbers, with `bridging` windows left out between neighbours."""
    # A cut may cost many windows: beyond the first, make only those that leave half of them.
    affordable = max(2, 1 + n_windows // (2 * bridging)) if bridging else parts
    parts = min(parts, affordable, (n_windows + bridging) // (1 + bridging))
    runs = np.array_split(np.arange(n_windows - (parts - 1) * bridging), parts)
    return [run + position * bridging for position, run in enumerate(runs)]


def _check_size(n_windows: int, longest: int, window: int, step: int, n_features: int) -> None:
    if n_windows == 0:
        raise ValueError(
            f"dataset.window={window} is longer than every recording; the longest has {longest} frames."
        )
    if n_windows * window * n_features > MOST_VALUES:
        raise ValueError(
            f"dataset.window={window} with dataset.step={step} makes {n_windows:,} windows, which need "
            f"{n_windows * window * n_features * 8 / 2**30:.1f} GB; the limit is 2 GB. Raise dataset.step."
        )


def _describe(
    recordings: Recordings, sizes: np.ndarray, lengths: np.ndarray, window: int, step: int
) -> list[str]:
    used = sizes > 0
    notes = [f"cut {count(used.sum(), 'recording')} into windows of {window} frames, one every {step}"]
    if left_over := ((lengths[used] - window) % step).sum():
        notes.append(f"dropped {count(left_over, 'frame')} after the recordings' last windows")
    if not used.all():
        lost = [] if recordings.y is None else np.setdiff1d(recordings.y, recordings.y[used]).tolist()
        classes = f", and with them every sequence of: {listed(lost)}" if lost else ""
        notes.append(f"dropped {count((~used).sum(), 'recording')} shorter than a window{classes}")
    return notes
