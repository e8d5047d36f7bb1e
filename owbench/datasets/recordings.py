"""What a reader returns: sequences that may still hold missing values, and where each came from."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from owbench.words import listed

PER_RECORDING = {"y": "labels", "groups": "groups", "is_test": "a split", "ids": "names"}


@dataclass
class Recordings:
    """The fields are `Dataset`'s. `where(sequence, frame)` names the file and line, for messages."""

    X: list[np.ndarray]
    where: Callable[[int, int], str]
    y: np.ndarray | None = None
    groups: np.ndarray | None = None
    is_test: np.ndarray | None = None
    ids: np.ndarray | None = None
    feature_names: tuple[str, ...] | None = None
    notes: list[str] = field(default_factory=list)
    declares_missing: bool = False
    class_order: tuple[str, ...] = ()

    def on_side(self, test: bool) -> "Recordings":
        """All of these as the test set, or as the training set."""
        if self.is_test is not None and (self.is_test != test).any():
            index = int(np.argmax(self.is_test != test))
            raise ValueError(
                f"{self.where(index, 0)}: the file's own split contradicts its use as the "
                f"{'test' if test else 'training'} set. Give the split in one way only."
            )
        return replace(self, is_test=np.full(len(self.X), test))

    def take(self, indices: Sequence[int] | np.ndarray) -> "Recordings":
        taken = {
            name: getattr(self, name)[indices] for name in PER_RECORDING if getattr(self, name) is not None
        }
        return replace(
            self,
            X=[self.X[index] for index in indices],
            where=lambda sequence, frame: self.where(indices[sequence], frame),
            **taken,
        )


def join(parts: Sequence[Recordings]) -> Recordings:
    """Several files' recordings as one, their features matched by name where they have names."""
    first = parts[0]
    starts = np.cumsum([0, *(len(part.X) for part in parts)])

    def where(sequence: int, frame: int) -> str:
        part = int(np.searchsorted(starts, sequence, side="right")) - 1
        return parts[part].where(sequence - starts[part], frame)

    joined: dict[str, Any] = {}
    for name, meaning in PER_RECORDING.items():
        having = [part for part in parts if getattr(part, name) is not None]
        if len(having) == len(parts):
            joined[name] = np.concatenate([getattr(part, name) for part in parts])
        elif having and name != "ids":
            lacking = next(part for part in parts if getattr(part, name) is None)
            raise ValueError(f"Found {meaning} in {having[0].where(0, 0)}, but not in {lacking.where(0, 0)}.")
    return Recordings(
        [x for part in parts for x in _with_features_of(first, part)],
        where,
        feature_names=first.feature_names,
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
        declares_missing=any(part.declares_missing for part in parts),
        class_order=first.class_order,
        **joined,
    )


def natural_order(name: Any) -> list[Any]:
    """A sort key under which "s2" comes before "s10"."""
    return [int(part) if index % 2 else part for index, part in enumerate(re.split(r"(\d+)", str(name)))]


def _with_features_of(first: Recordings, part: Recordings) -> list[np.ndarray]:
    if first.feature_names and part.feature_names and first.feature_names != part.feature_names:
        wanted, found = ([name.casefold() for name in one.feature_names or ()] for one in (first, part))
        if sorted(wanted) != sorted(found):
            raise ValueError(
                f"Features differ: {first.where(0, 0)} has {len(wanted)} ({listed(first.feature_names)}), "
                f"but {part.where(0, 0)} has {len(found)} ({listed(part.feature_names)}). "
                "Pick the common ones with dataset.features=[...]."
            )
        order = [found.index(name) for name in wanted]
        return [x[:, order] for x in part.X]
    check_same_width(first.X[0], part.X[0], lambda: (first.where(0, 0), part.where(0, 0)))
    return part.X


def check_same_width(first: np.ndarray, other: np.ndarray, places: Callable[[], tuple[str, str]]) -> None:
    if first.shape[1] != other.shape[1]:
        swapped = len(other) in first.shape or len(first) == other.shape[1]
        hint = " The axes may be swapped: dataset.transpose=true reads (features, frames)." if swapped else ""
        here, there = places()
        raise ValueError(
            f"Feature counts differ: {here} has {first.shape[1]}, {there} has {other.shape[1]}.{hint}"
        )
