"""Missing values: refuse them with their place, drop their frames, or interpolate."""

from dataclasses import replace

import numpy as np

from owbench.datasets.recordings import Recordings
from owbench.sequences import LARGEST_VALUE
from owbench.words import count

POLICIES = (None, "error", "drop", "interpolate")


def resolve_missing(recordings: Recordings, policy: str | None) -> Recordings:
    """Recordings with finite values only. No policy means an error, unless the file declares its holes."""
    damaged = [index for index, x in enumerate(recordings.X) if not _is_present(x).all()]
    if not damaged:
        return recordings
    policy = policy or ("interpolate" if recordings.declares_missing else "error")
    if policy == "error":
        raise ValueError(_describe_first(recordings, damaged[0]))

    X = list(recordings.X)
    for index in damaged:
        X[index] = (
            interpolate(X[index]) if policy == "interpolate" else X[index][_is_present(X[index]).all(axis=1)]
        )
    kept = [index for index, x in enumerate(X) if len(x)]
    if not kept:
        raise ValueError(f"{recordings.where(0, 0)}: with dataset.missing={policy}, no frame is left.")

    holes = [~_is_present(recordings.X[index]) for index in damaged if len(X[index])]
    notes = list(recordings.notes)
    if holes and policy == "interpolate":
        values = count(sum(hole.sum() for hole in holes), "missing value")
        notes.append(f"interpolated {values} in {count(len(holes), 'sequence')}")
    elif holes:
        frames = count(sum(hole.any(axis=1).sum() for hole in holes), "frame")
        notes.append(f"dropped {frames} with missing values from {count(len(holes), 'sequence')}")
    if len(kept) < len(X):
        notes.append(f"dropped {count(len(X) - len(kept), 'sequence')} without one complete frame")
    return replace(recordings, X=X, notes=notes).take(kept)


def interpolate(x: np.ndarray) -> np.ndarray:
    """Holes filled linearly, the ends held level; no frames if a feature has no value at all."""
    present = _is_present(x)
    if not present.any(axis=0).all():
        return x[:0]
    filled = x.copy()
    for feature in np.flatnonzero(~present.all(axis=0)):
        known = present[:, feature]
        filled[~known, feature] = np.interp(np.flatnonzero(~known), np.flatnonzero(known), x[known, feature])
    return filled


def _is_present(x: np.ndarray) -> np.ndarray:
    return np.abs(x) <= LARGEST_VALUE


def _describe_first(recordings: Recordings, index: int) -> str:
    x = recordings.X[index]
    frame, feature = np.argwhere(~_is_present(x))[0].tolist()
    fault = "is missing (NaN)" if np.isnan(x[frame, feature]) else f"is {x[frame, feature]}"
    name = repr(recordings.feature_names[feature]) if recordings.feature_names else feature
    sequence = index if recordings.ids is None else repr(str(recordings.ids[index]))
    return (
        f"{recordings.where(index, frame)}: feature {name} {fault} in sequence {sequence}, frame {frame}. "
        "Set dataset.missing=drop to drop such frames, or dataset.missing=interpolate to fill them in."
    )
