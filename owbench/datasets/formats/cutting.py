"""Put a table's rows in order, and find where each sequence starts."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from owbench.datasets.formats.keys import Key
from owbench.datasets.formats.table import Table

# A step in time is a gap when it is this many times the usual one; a few lost samples are not.
GAP_STEPS = 5

SPAN_REMEDY = "If these are different sequences, name all the columns that tell them apart"


@dataclass(frozen=True)
class Rows:
    """The rows in use, and the columns that may order and part them."""

    table: Table
    used: np.ndarray
    keys: dict[str, Key]
    times: np.ndarray | None

    def codes(self, *parts: str) -> list[np.ndarray]:
        return [self.keys[part].codes for part in parts if part in self.keys]

    def sorted_by(self, *parts: str) -> np.ndarray:
        """By these parts, then by time; ties keep the file's order."""
        columns = self.codes(*parts) + ([] if self.times is None else [self.times])
        return (
            self.used[np.lexsort([column[self.used] for column in columns[::-1]])] if columns else self.used
        )

    def changes(self, order: np.ndarray, *parts: str) -> np.ndarray:
        """For each row of `order` but the first: does one of these parts differ from the row before?"""
        changed = np.zeros(len(order) - 1, bool)
        for codes in self.codes(*parts):
            changed |= np.diff(codes[order]) != 0
        return changed

    def repeats(self, order: np.ndarray, *parts: str) -> np.ndarray:
        """Likewise: does it have the time of the row before, and the same in these parts?"""
        if self.times is None:
            return np.zeros(len(order) - 1, bool)
        return (np.diff(self.times[order]) == 0) & ~self.changes(order, *parts)


def cut_by_key(rows: Rows, gap: float | None) -> tuple[np.ndarray, np.ndarray]:
    """The ordered rows, and for each but the first whether it starts a sequence."""
    table, key = rows.table, rows.keys["sequence"]
    order = rows.sorted_by("sequence")
    is_cut = rows.changes(order, "sequence")

    def refuse(faulty: np.ndarray, fault: str, remedy: str) -> None:
        if faulty.any():
            before, row = np.sort(order[np.argmax(faulty) :][:2])
            raise ValueError(
                f"{table.where(row)}: sequence {key.text(row)!r} {fault} {table.line(before)}. {remedy}."
            )

    for part in ("group", "split", "label"):
        if part in rows.keys:
            other = rows.keys[part]
            differs = rows.changes(order, part) & ~is_cut
            values = " and ".join(repr(other.text(row)) for row in order[_first(differs) :][:2])
            remedy = f"{SPAN_REMEDY}: dataset.sequence=[{other.name},{key.name.replace('/', ',')}]"
            refuse(differs, f"has two values of {other.name}, {values}, here and in", remedy)
    refuse(
        rows.repeats(order, "sequence"),
        "has the same time as in",
        f"{SPAN_REMEDY} in dataset.sequence. For the file's order, put the time in dataset.ignore",
    )
    if rows.times is None:
        refuse(
            (np.diff(np.searchsorted(rows.used, order)) != 1) & ~is_cut,
            "starts again, after it ended in",
            f"Without a time column (dataset.time), a sequence's rows must lie together. {SPAN_REMEDY} in "
            "dataset.sequence",
        )
    return order, is_cut if gap is None else is_cut | _gaps(rows, order, is_cut, gap)


def cut_continuous(rows: Rows, gap: float | None) -> tuple[np.ndarray, np.ndarray]:
    """Likewise without a sequence column: cut where the label, group or split changes, and at gaps."""
    order = rows.used if rows.times is None else _order_by_clock(rows)
    is_cut = rows.changes(order, "group", "split", "label")
    return order, is_cut | _gaps(rows, order, is_cut, gap)


def _first(flags: np.ndarray) -> int:
    return int(np.argmax(flags)) if flags.any() else 0


def _order_by_clock(rows: Rows) -> np.ndarray:
    """Each group has one clock, or else one that starts again for each label."""
    changes_in_file = rows.changes(rows.used, "group", "split", "label").sum()
    for clock in (("group",), ("group", "split", "label")):
        order = rows.sorted_by(*clock)
        # A coarse clock repeats itself in neighbouring rows, whose order in the file then decides.
        clashes = rows.repeats(order, *clock) & (np.diff(np.searchsorted(rows.used, order)) != 1)
        interleaves = rows.changes(order, "group", "split", "label").sum() > max(
            changes_in_file, len(order) / 4
        )
        if not clashes.any() and not interleaves:
            return order
    before, row = order[np.argmax(clashes) :][:2]
    raise ValueError(
        f"{rows.table.where(row)} has the same time as {rows.table.line(before)}, so the rows' order is in "
        f"doubt. {SPAN_REMEDY} in dataset.sequence or dataset.group."
    )


def _gaps(rows: Rows, order: np.ndarray, is_cut: np.ndarray, gap: float | None) -> np.ndarray:
    if rows.times is None:
        return np.zeros_like(is_cut)
    steps = np.diff(rows.times[order])
    if gap is not None:
        return steps > gap
    # By group, since each subject's device may have a rate of its own.
    groups = np.cumsum(rows.changes(order, "group"))
    usual = pd.Series(np.where(is_cut | (steps == 0), np.nan, steps)).groupby(groups).transform("median")
    return steps > GAP_STEPS * usual.to_numpy()
