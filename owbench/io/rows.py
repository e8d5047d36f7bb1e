"""What a table says about each row, and the order of its rows within their recordings."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from owbench.io.cells import Key, combine, read_role, read_times
from owbench.io.clocks import LONG_STEP, as_numbers, unwrapped
from owbench.io.options import Doubt, Hint, Log, Options
from owbench.io.roles import Roles
from owbench.io.table import OWN_READER, Table

KEY_REMEDY = (
    "If these are different sequences, name all the columns that tell them apart in dataset.sequence."
)


@dataclass(frozen=True)
class Rows:
    """The rows in use, and the columns that may order and separate them.

    `keys` has a `Key` for each role that is present. The role "block" numbers the rows between empty lines,
    or between changes of a trial's number, which need not be unique as a sequence key must.
    """

    table: Table
    used: np.ndarray
    keys: dict[str, Key]
    times: np.ndarray | None

    def sorted_by(self, *roles: str) -> np.ndarray:
        """Sort the rows by these roles, and then by time. Ties keep the file's order."""
        columns = self._codes(*roles) + ([] if self.times is None else [self.times])
        if not columns:
            return self.used
        return self.used[np.lexsort([column[self.used] for column in columns[::-1]])]

    def changes(self, order: np.ndarray, *roles: str) -> np.ndarray:
        """Flag each row of `order` after the first if it differs from the row before in one of the roles."""
        changed = np.zeros(len(order) - 1, bool)
        for codes in self._codes(*roles):
            changed |= np.diff(codes[order]) != 0
        return changed

    def repeats(self, order: np.ndarray, *roles: str) -> np.ndarray:
        """Flag each row after the first if it has the time of the row before, and agrees in the roles."""
        if self.times is None:
            return np.zeros(len(order) - 1, bool)
        times = self.times[order]
        return (times[1:] == times[:-1]) & ~self.changes(order, *roles)

    def jumps(self, order: np.ndarray) -> np.ndarray:
        """Flag each row after the first if it does not follow the row before in the file."""
        return np.diff(order if len(self.used) == len(self.table) else np.searchsorted(self.used, order)) != 1

    def _codes(self, *roles: str) -> list[np.ndarray]:
        return [self.keys[role].codes for role in roles if role in self.keys]


def read_rows(table: Table, roles: Roles, options: Options, log: Log, first: int = 0) -> Rows:
    """Read the columns that are not features. The rows above `first` are not used."""
    named = {role: "/".join(table.names[p] for p in found) for role, found in roles.columns.items() if found}
    keys = {role: read_role(table, role, roles.columns[role], log.budget) for role in named if role != "time"}
    # New data may be labelled in part, and its other columns may be incomplete.
    for role in [] if options.labelled else [role for role in keys if role != "sequence"]:
        if (np.all if role == "label" else np.any)(keys[role].codes < 0):
            log.name("not taken as features", [keys.pop(role).name])
    blanks = {role: key.codes < 0 for role, key in keys.items()}
    times = None
    if roles.columns["time"]:
        times = read_times(table, roles.columns["time"][0], options, log)
        blanks["time"] = ~np.isfinite(times)

    # Rows without a label stay, because they belong to the recording and separate its sequences.
    is_used = np.arange(len(table)) >= first
    for role, is_blank in blanks.items():
        if is_blank.all():
            raise ValueError(f"{table.path}: column {named[role]!r} has no values.")
        is_allowed = options.missing in ("drop", "interpolate") or (role == "label" and not options.labelled)
        if is_blank[first:].any() and not is_allowed:
            raise ValueError(
                f"{table.where(first + int(np.argmax(is_blank[first:])))}: column {named[role]!r} has no "
                "value. Fill it in, or drop such rows with dataset.missing=drop."
            )
        if role != "label":
            is_used &= ~is_blank
    if not (is_used & ~blanks.get("label", ~is_used)).any():
        raise ValueError(f"{table.path}: every row lacks its sequence, label, time, group or split.")
    log.dropped["row", "without a sequence, time, group or split"] += int((~is_used[first:]).sum())
    log.name("columns", (f"{role} = {name}" for role, name in named.items() if role in blanks))
    log.name("not taken as features", (table.names[p] or "the unnamed index" for p in roles.left_out))
    rows = Rows(table, np.flatnonzero(is_used), keys, times)
    return rows if times is None else _with_wraps_undone(rows, times, log)


def _with_wraps_undone(rows: Rows, times: np.ndarray, log: Log) -> Rows:
    """Sorting by a clock that wraps around would put the end of a recording before its start."""
    is_new = rows.changes(rows.used, "sequence", "group")
    is_back = (times[rows.used][1:] < times[rows.used][:-1]) & ~is_new
    if not is_back.any() or is_new.mean() > 0.1:
        return rows
    continued = times.copy()
    for own in np.split(rows.used, np.flatnonzero(is_new) + 1):
        continued[own] = unwrapped(times[own])
    if (continued != times)[rows.used].any():
        log.note("the time column wraps around, and was continued")
    return replace(rows, times=continued)


def check_one_clock(rows: Rows, order: np.ndarray, is_cut: np.ndarray, hint: Hint) -> None:
    """Raise Doubt if sorting has shuffled long runs of rows into each other, as when a clock starts again."""
    if rows.times is None or not (jumps := rows.jumps(order) & ~is_cut).any():
        return
    times = rows.times[rows.used]
    is_back = (times[1:] < times[:-1]) & ~rows.changes(rows.used, *rows.keys)
    steps = as_numbers(np.diff(rows.times[order]))[jumps]
    # A late row costs three jumps. Rows that were merely stored apart fall into even steps.
    if 0 < 10 * is_back.sum() < jumps.sum() and steps.std() > 0.2 * steps.mean():
        place = rows.table.where(rows.used[np.argmax(is_back) + 1])
        raise Doubt(f"{place}: the time starts again, so the rows' order is in doubt.", [hint], KEY_REMEDY)


def with_blocks(rows: Rows, starts: Sequence[int]) -> Rows:
    """Let a new sequence begin at each of these rows."""
    codes = np.searchsorted(starts, np.arange(len(rows.table)), side="right")
    blocks = Key("block", codes, np.arange(1, codes[-1] + 2))
    added = {"sequence": combine([rows.keys["sequence"], blocks])} if "sequence" in rows.keys else {}
    return replace(rows, keys=rows.keys | {"block": blocks} | added)


def cut_by_key(rows: Rows, labels_may_change: bool, untimed: Hint) -> tuple[np.ndarray, np.ndarray]:
    """Return the ordered rows, and for each but the first whether it starts a new sequence key."""
    table, key = rows.table, rows.keys["sequence"]
    order = rows.sorted_by("sequence")
    is_cut = rows.changes(order, "sequence")

    def refuse(faulty: np.ndarray, fault: str, remedy: str, *hints: Hint) -> None:
        if faulty.any():
            before, row = np.sort(order[np.argmax(faulty) :][:2])
            raise Doubt(
                f"{table.where(row)}: sequence {key.text(row)!r} {fault} {table.line(before)}.", hints, remedy
            )

    may_change = labels_may_change and not _interleaves(rows, order, "sequence", "label")
    for role in ("group", "split") if may_change else ("group", "split", "label"):
        if role in rows.keys and (differs := rows.changes(order, role) & ~is_cut).any():
            other = rows.keys[role]
            values = " and ".join(repr(other.text(row)) for row in order[np.argmax(differs) :][:2])
            hint = ("these are different sequences", {"sequence": f"{other.name}/{key.name}".split("/")})
            may_cut = role == "label" and not labels_may_change
            remedy = "If the label changes within a recording, set dataset.window." * may_cut
            refuse(differs, f"has two values of {other.name}, {values}, here and in", remedy, hint)
    refuse(rows.repeats(order, "sequence"), "has the same time as in", f"{KEY_REMEDY} {OWN_READER}", untimed)
    if rows.times is None:
        remedy = f"Without a time column (dataset.time), a sequence's rows must lie together. {KEY_REMEDY}"
        refuse(rows.jumps(order) & ~is_cut, "starts again, after it ended in", remedy)
    return order, is_cut


def cut_continuous(rows: Rows, untimed: Hint) -> tuple[np.ndarray, np.ndarray]:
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
    place = f"{rows.table.where(row)} has the same time as {rows.table.line(before)}"
    hints: list[Hint] = [untimed, ("empty lines end sequences", {"empty_line": "end"})]
    raise Doubt(f"{place}, so the rows' order is in doubt.", hints, KEY_REMEDY)


def find_breaks(rows: Rows, order: np.ndarray, is_cut: np.ndarray) -> np.ndarray:
    """Return the positions in `order` at which a recording resumes after rows that are not part of it.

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
