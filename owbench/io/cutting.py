"""Put a table's rows in order, and find where each take starts."""

import numpy as np

from owbench.datasets.gaps import LONG_STEP, as_numbers
from owbench.io.rows import Rows
from owbench.io.table import OWN_READER

KEY_REMEDY = "If these are different sequences, name all the columns that tell them apart"


def cut_by_key(rows: Rows, labels_may_change: bool) -> tuple[np.ndarray, np.ndarray]:
    """Return the ordered rows, and for each but the first whether it starts a new sequence key."""
    table, key = rows.table, rows.keys["sequence"]
    order = rows.sorted_by("sequence")
    is_cut = rows.changes(order, "sequence")

    def refuse(faulty: np.ndarray, fault: str, remedy: str) -> None:
        if faulty.any():
            before, row = np.sort(order[np.argmax(faulty) :][:2])
            raise ValueError(
                f"{table.where(row)}: sequence {key.text(row)!r} {fault} {table.line(before)}. {remedy}"
            )

    may_change = labels_may_change and not _interleaves(rows, order, "sequence", "label")
    for role in ("group", "split") if may_change else ("group", "split", "label"):
        if role in rows.keys and (differs := rows.changes(order, role) & ~is_cut).any():
            other = rows.keys[role]
            values = " and ".join(repr(other.text(row)) for row in order[np.argmax(differs) :][:2])
            remedy = f"{KEY_REMEDY}: dataset.sequence=[{other.name},{key.name}].".replace("/", ",")
            if role == "label" and not labels_may_change:
                remedy += " If the label changes within a recording, set dataset.window."
            refuse(differs, f"has two values of {other.name}, {values}, here and in", remedy)
    refuse(
        rows.repeats(order, "sequence"),
        "has the same time as in",
        f"{KEY_REMEDY} in dataset.sequence. For the file's order, put the time in dataset.ignore. "
        + OWN_READER,
    )
    if rows.times is None:
        refuse(
            rows.jumps(order) & ~is_cut,
            "starts again, after it ended in",
            f"Without a time column (dataset.time), a sequence's rows must lie together. {KEY_REMEDY} in "
            "dataset.sequence.",
        )
    return order, is_cut


def cut_continuous(rows: Rows) -> tuple[np.ndarray, np.ndarray]:
    """Do the same without a sequence column. Each group has one clock, or else one for each label."""
    if rows.times is None:
        return rows.used, rows.changes(rows.used, "block", "group", "split")
    for clock in (("block", "group"), ("block", "group", "split", "label")):
        order = rows.sorted_by(*clock)
        # A coarse clock repeats itself in neighbouring rows, whose order in the file then decides.
        clashes = rows.repeats(order, *clock) & rows.jumps(order)
        if not clashes.any() and not _interleaves(rows, order, "block", "group", "split", "label"):
            return order, rows.changes(order, *clock, "split")
    before, row = order[np.argmax(clashes) :][:2]
    raise ValueError(
        f"{rows.table.where(row)} has the same time as {rows.table.line(before)}, so the rows' order is in "
        f"doubt. {KEY_REMEDY} in dataset.sequence, or set dataset.empty_line=end if empty lines do."
    )


def find_breaks(rows: Rows, order: np.ndarray, is_cut: np.ndarray) -> np.ndarray:
    """Return the positions in `order` at which a take resumes after rows that are not part of it.

    With the label in a sequence's key, these are gaps in time even if they are only a few steps long.
    """
    if rows.times is None:  # Only dropped rows can lie between.
        return np.flatnonzero((np.diff(order) > 1) & ~is_cut) + 1
    jumps = rows.jumps(order) & ~is_cut
    if not jumps.any() or jumps.mean() > 0.5:  # In a shuffled file, a row's place means nothing.
        return np.array([], int)
    steps = as_numbers(np.diff(rows.times[order]))
    return np.flatnonzero(jumps & (steps > LONG_STEP * np.median(steps[~is_cut]))) + 1


def _interleaves(rows: Rows, order: np.ndarray, *roles: str) -> bool:
    """Whether sorting by time has mixed rows that lay apart, which shows that they have separate clocks."""
    in_file = rows.changes(rows.used, *roles).sum()
    return bool(rows.changes(order, *roles).sum() > max(in_file, len(order) / 4))
