"""What a table says about each row: its sequence, label, time, group and side."""

from dataclasses import dataclass

import numpy as np

from owbench.datasets.options import Options
from owbench.datasets.takes import MissingLabelsError, Reading
from owbench.io.columns import Roles
from owbench.io.context import Context
from owbench.io.keys import Key, combine, read_key, read_sides
from owbench.io.table import OWN_READER, Table
from owbench.io.times import read_times
from owbench.words import listed


@dataclass(frozen=True)
class Rows:
    """The rows in use, and the columns that may order and separate them.

    `keys` has a `Key` for each role that is present. The role "block" numbers the rows between empty lines.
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
        return np.diff(np.searchsorted(self.used, order)) != 1

    def _codes(self, *roles: str) -> list[np.ndarray]:
        return [self.keys[role].codes for role in roles if role in self.keys]


def read_roles(table: Table, roles: Roles, options: Options, context: Context, reading: Reading) -> Rows:
    """Read the columns that are not features, and add notes and warnings to `reading`."""
    columns = roles.columns
    if options.labelled and not context.is_one_of_many and not columns["label"]:
        found = f"Its columns: {listed(table.names, 30)}."
        if not table.has_header:
            found = (
                "No row names its columns: list them in dataset.names, or give the label's position from 0. "
                "If each row is a label and a whole sequence, set dataset.row=sequence (and "
                "dataset.n_features, for several values in a frame)."
            )
        raise MissingLabelsError(
            f"{table.path} has no column named label; name another with dataset.label. {found} {OWN_READER}"
        )
    keys = {
        role: read_key(table, columns[role], options.budget)
        for role in ("sequence", "label", "group")
        if columns[role]
    }
    if columns["split"]:
        keys["split"] = read_sides(table, columns["split"][0], options.budget)
    if (
        context.label is not None
        and (own := keys.pop("label", None))
        and {*map(str, own.values)} - {context.label}
    ):
        reading.warnings["label column"] = (
            f"The labels were taken from the paths, but {table.path} has others in its column {own.name!r}. "
            f"To use those, use the path '{context.other_pattern}'. Otherwise, put it in dataset.ignore."
        )
    if not options.labelled:  # New data may be labelled in part, and its other columns may be incomplete.
        keys = {role: key for role, key in keys.items() if _is_usable(role, key)}

    blanks = {role: key.codes < 0 for role, key in keys.items()}
    times = None
    if columns["time"]:
        times = read_times(table, columns["time"][0], options)
        blanks["time"] = ~np.isfinite(times)
    is_used = _usable_rows(table, roles, blanks, options)
    reading.dropped["row", "without a sequence, time, group or split"] += int((~is_used).sum())
    reading.notes += _notes(table, roles, list(blanks))
    return Rows(table, np.flatnonzero(is_used), keys, times)


def with_blocks(rows: Rows) -> Rows:
    """Let every empty line end a sequence."""
    codes = np.searchsorted(rows.table.after_empty_lines, np.arange(len(rows.table)), side="right")
    blocks = Key("block", codes, np.arange(1, codes[-1] + 2))
    added = {"sequence": combine([rows.keys["sequence"], blocks])} if "sequence" in rows.keys else {}
    return Rows(rows.table, rows.used, rows.keys | {"block": blocks} | added, rows.times)


def _is_usable(role: str, key: Key) -> bool:
    is_filled = key.codes >= 0
    return role == "sequence" or bool(is_filled.any() if role == "label" else is_filled.all())


def _usable_rows(table: Table, roles: Roles, blanks: dict[str, np.ndarray], options: Options) -> np.ndarray:
    """Rows without a label stay, because they belong to the recording and separate its sequences."""
    is_used = np.ones(len(table), bool)
    for role, is_blank in blanks.items():
        name = "/".join(table.names[position] for position in roles.columns[role])
        if is_blank.all():
            raise ValueError(f"{table.path}: column {name!r} has no values.")
        is_allowed = options.missing in ("drop", "interpolate") or (role == "label" and not options.labelled)
        if is_blank.any() and not is_allowed:
            raise ValueError(
                f"{table.where(int(np.argmax(is_blank)))}: column {name!r} has no value. "
                "Fill it in, or drop such rows with dataset.missing=drop."
            )
        if role != "label":
            is_used &= ~is_blank
    if not (is_used & ~blanks.get("label", ~is_used)).any():
        raise ValueError(f"{table.path}: every row lacks its sequence, label, time, group or split.")
    return is_used


def _notes(table: Table, roles: Roles, present: list[str]) -> list[str]:
    played = [
        f"{role} = {'/'.join(table.names[position] for position in positions)}"
        for role, positions in roles.columns.items()
        if role in present
    ]
    notes = [f"columns: {', '.join(played)}"] if played else []
    if roles.left_out:
        names = (table.names[position] or "the unnamed index" for position in roles.left_out)
        notes.append(f"not taken as features: {listed(names)}")
    return notes
