"""Warnings on a user's data: things that are legal, and likely to spoil a comparison."""

import unicodedata
from collections import defaultdict

import numpy as np

from owbench.datasets.dataset import listed
from owbench.datasets.recordings import Recordings
from owbench.sequences import Sequences

SPREAD_RATIO = 10


def cautions(recordings: Recordings) -> tuple[str, ...]:
    X = Sequences.pack(recordings.X)
    names = np.array(recordings.feature_names or [f"feature {index}" for index in range(X.n_features)])
    found = [
        _uneven_spreads(X, names),
        _look_alikes(recordings.y, "classes"),
        _look_alikes(recordings.groups, "groups"),
    ]
    if recordings.feature_names:
        found.append(_bookkeeping_columns(X, names))
    return tuple(filter(None, found))


def _uneven_spreads(X: Sequences, names: np.ndarray) -> str | None:
    # Constant features add nothing to any distance, so they don't count as narrow.
    varying = np.ptp(X.frames, axis=0) > 0
    spreads, names = np.array([feature.std() for feature in X.frames.T])[varying], names[varying]
    if not varying.any() or spreads.max() <= SPREAD_RATIO * spreads.min():
        return None
    return (
        f"The features' spreads differ more than tenfold (standard deviation {spreads.max():.3g} for "
        f"{names[spreads.argmax()]}, {spreads.min():.3g} for {names[spreads.argmin()]}), so the widest will "
        "rule every distance. If their units differ, use features=standardise."
    )


def _bookkeeping_columns(X: Sequences, names: np.ndarray) -> str | None:
    """Times and ids under names that we don't know: they take the same step from every frame to the next."""
    if len(X.frames) - len(X) < 2:
        return None

    def is_regular(feature: np.ndarray) -> bool:
        steps = np.delete(np.diff(feature), X.offsets[1:-1] - 1)
        return bool(np.ptp(steps) <= 1e-6 * abs(steps[0]) and np.ptp(feature) > 0)

    suspects = names[[is_regular(feature) for feature in X.frames.T]]
    if not len(suspects):
        return None
    return (
        f"These features look like times or ids: {listed(suspects)}. "
        "If so, name them in dataset.time, dataset.sequence, dataset.group or dataset.ignore."
    )


def _look_alikes(values: np.ndarray | None, kind: str) -> str | None:
    spellings = defaultdict(list)
    for value in [] if values is None else np.unique(values).tolist():
        plain = unicodedata.normalize("NFKC", str(value)).casefold().removesuffix(".0").rstrip(".")
        spellings[plain].append(repr(value))
    alike = [" and ".join(written) for written in spellings.values() if len(written) > 1]
    return f"These look alike, but count as different {kind}: {listed(alike, 3)}." if alike else None
