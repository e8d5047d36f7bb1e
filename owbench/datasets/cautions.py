"""Warnings on a user's data: things that are legal, and likely to spoil a comparison."""

import unicodedata
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from owbench.sequences import Sequences
from owbench.words import listed

SPREAD_RATIO = 10
# Of larger data, only the start of each sequence is copied and checked.
MAX_VALUES = 20_000_000
# In a clock, CLOCK_SHARE of the steps differ from the usual one by less than CLOCK_JITTER of it. The other
# steps allow for rounded times, and for clocks that start again.
CLOCK_SHARE, CLOCK_JITTER = 0.8, 0.05


def cautions(
    sequences: list[np.ndarray],
    feature_names: tuple[str, ...] | None,
    y: np.ndarray | None,
    groups: np.ndarray | None,
) -> tuple[str, ...]:
    """Warn of uneven scales, of times and ids among the features, and of names that look alike."""
    X = _sample(sequences)
    names = np.array(feature_names or [f"feature {index}" for index in range(X.n_features)])
    found = [
        _uneven_spreads(X, names),
        _look_alikes(y, "classes"),
        _look_alikes(groups, "groups"),
    ]
    if feature_names and len(suspects := names[is_time_or_id(X)]):
        found.append(
            f"These features look like times or ids: {listed(suspects)}. "
            "If so, name them in dataset.time, dataset.sequence, dataset.group or dataset.ignore."
        )
    return tuple(filter(None, found))


def _sample(sequences: Sequence[np.ndarray]) -> Sequences:
    share = MAX_VALUES / sum(x.size for x in sequences)
    return Sequences.pack(sequences if share >= 1 else [x[: max(3, int(share * len(x)))] for x in sequences])


def _uneven_spreads(X: Sequences, names: np.ndarray) -> str | None:
    # Constant features add nothing to any distance, so they do not count as narrow.
    varying = np.ptp(X.frames, axis=0) > 0
    spreads, names = np.array([feature.std() for feature in X.frames.T])[varying], names[varying]
    if not varying.any() or spreads.max() <= SPREAD_RATIO * spreads.min():
        return None
    return (
        f"The features' spreads differ more than tenfold (standard deviation {spreads.max():.3g} for "
        f"{names[spreads.argmax()]}, {spreads.min():.3g} for {names[spreads.argmin()]}), so the widest will "
        "dominate every distance. If their units differ, use features=standardise."
    )


def is_time_or_id(sequences: Sequence[np.ndarray]) -> np.ndarray:
    """Tell for each feature whether it looks like a time or an id whose column has an unusual name.

    A clock mostly takes one step from frame to frame. An id changes only where a clock jumps, if at all.
    """
    X = sequences if isinstance(sequences, Sequences) else _sample(sequences)
    if len(X.frames) - len(X) < 2:
        return np.zeros(X.n_features, bool)

    def steps(feature: np.ndarray) -> np.ndarray:
        return np.delete(np.diff(feature), X.offsets[1:-1] - 1)

    is_clock, jumps = np.zeros(X.n_features, bool), np.zeros(len(X.frames) - len(X), bool)
    for index, taken in enumerate(map(steps, X.frames.T)):
        usual = np.median(taken)
        is_usual = np.abs(taken - usual) < CLOCK_JITTER * abs(usual)
        if is_usual.mean() >= CLOCK_SHARE:
            is_clock[index], jumps = True, jumps | ~is_usual
    is_id = [np.ptp(feature) > 0 and not steps(feature)[~jumps].any() for feature in X.frames.T]
    return is_clock | is_id


def _look_alikes(values: np.ndarray | None, kind: str) -> str | None:
    spellings = defaultdict(list)
    for value in [] if values is None else np.unique(values).tolist():
        plain = unicodedata.normalize("NFKC", str(value)).casefold().removesuffix(".0").rstrip(".")
        spellings[plain].append(repr(value))
    alike = [" and ".join(written) for written in spellings.values() if len(written) > 1]
    return f"These look alike, but count as different {kind}: {listed(alike, 3)}." if alike else None
