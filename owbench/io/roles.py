"""Decide the role of each column of a table, by the options and by its name."""

import re
from collections import Counter
from contextlib import suppress
from dataclasses import dataclass
from fnmatch import fnmatchcase

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owbench.io.cells import as_floats, read_features
from owbench.io.clocks import run_at_other_rates
from owbench.io.options import Doubt, Hint, Log, Options, leave_out
from owbench.io.table import Table
from owbench.words import listed

# The first name present takes the role. The others are not features either, as they would reveal the answers.
USUAL_NAMES = {
    "sequence": ("sequence", "sequence_id"),
    "label": ("label", "activity", "class"),
    "time": ("time", "timestamp", "datetime", "frame"),
    "split": ("split",),
    "group": ("group", "subject", "subject_id", "participant", "user"),
}
# These match a name in lower case, without its spaces and punctuation.
PERSON = re.compile(
    r"(id|no|test|study|anon)?(subject|subj|sbj|participant|patient|user|speaker|spkr?|talker|person|volunteer"
    r"|performer|actor|signer|writer|individual|athlete|player|proband|respondent|examinee|wearer|pid"
    r"|(sub|pat|pt|client|child|infant|student|worker|driver|operator|animal)(?=id|no|nr|num))s?"
    r"(id|no|nr|num|number|name|code|idx|index|identifier|uu?id|key)?"
)
CLOCK = re.compile(
    r"(unix|epoch|elapsed|sample|system|host|sensor)?(time|timestamp|seconds|secs|millis|milliseconds|x(?=s$))s?"
    r"(elapsed)?(in)?([muµn]?(s|sec)|(milli|micro|nano)?seconds)?"
)
TRIAL = re.compile(r"(trial|take|rep|repetition)(id|no|nr|num|number|idx|index)?")
TIMESTAMP = re.compile(r"([\d./-]{8,10}[ T_]+)?\d\d?:\d\d:\d\d([.,:]\d+)? ?(Z|UTC|[+-][\d:]+)?")
COLUMN_OPTIONS = (*USUAL_NAMES, "features", "ignore")


@dataclass(frozen=True)
class Roles:
    """Positions of columns. `columns` has a list for each key of `USUAL_NAMES`, and perhaps for "trial"."""

    columns: dict[str, list[int]]
    features: list[int]
    left_out: list[int]


def squashed(name: str) -> str:
    """Reduce a name to its letters and digits, in lower case."""
    return re.sub(r"[\W_]", "", name.lower())


def is_person(name: str) -> bool:
    """Return whether this is a usual name for a person, or a nested key that ends in one."""
    keys = name.split(".")
    return any(PERSON.fullmatch(squashed("".join(keys[start:]))) for start in range(len(keys)))


def usual_role(name: str) -> str | None:
    """Return the role that a column of this name has, unless an option says otherwise."""
    roles = (role for role, names in USUAL_NAMES.items() if name.casefold() in names)
    return next(roles, "group" if is_person(name) else None)


def known_names(options: Options) -> set[str]:
    """Return the names, in lower case, by which a header is recognised."""
    given = [name for option in (*USUAL_NAMES, "features") for name in options.as_text(option)]
    return {name.casefold() for names in (*USUAL_NAMES.values(), given) for name in names}


def assign_roles(table: Table, options: Options, log: Log, must_have_all: bool) -> Roles:
    """Find the columns that the options name, and then those with a usual name. The rest are features.

    With `must_have_all`, a named column that the table lacks is an error. Otherwise another file may have it.
    """
    given = {option: named_columns(table, option, options, log, must_have_all) for option in COLUMN_OPTIONS}
    own = set(_models_own(table, options))
    if not table.has_header and len(own) == len(table.names):  # There is no room for a label.
        given = {option: [] for option in given}
    # A sequence's key may well include its subject or label, which keep their own roles.
    taken = {position for option, found in given.items() if option != "sequence" for position in found}
    free = [position for position in range(len(table.names)) if position not in taken and position not in own]
    usual = {role: [p for p in _usual(table, role) if p in free] for role in USUAL_NAMES}
    columns = {role: given[role] or found[:1] for role, found in usual.items()}
    if not given["group"] and len(usual["group"]) > 1 and _is_spread(table, *usual["group"][:2]):
        columns["group"] = usual["group"][1:2]
    if not columns["label"] and table.usual_label in free:
        columns["label"] = [int(table.usual_label or 0)]
    stamps = [position for position in free if _holds_timestamps(table.columns[position])]
    if not given["time"] and table.row == "frame":
        exact = [p for p in stamps if len(pc.unique(first := table.columns[p][:100])) == len(first) > 1]
        columns["time"] = _clocks(table, free, columns["time"]) or exact[:1]
    if table.row == "frame" and not (columns["sequence"] or given["features"]):
        trials = (
            p for p in free if TRIAL.fullmatch(squashed(table.names[p])) and _is_in_runs(table.columns[p])
        )
        columns["trial"] = list(trials)[:1]
    placed = {position for found in columns.values() for position in found}

    rest = [p for p in range(len(table.names)) if p not in placed and not is_filler(table, p)]
    if given["features"]:
        has_pattern = any("*" in name for name in options.as_text("features"))
        unwanted = {*given["ignore"], *(placed if has_pattern else ())}
        features = [position for position in given["features"] if position not in unwanted]
    else:
        unwanted = taken.union(stamps, *usual.values())
        features = [p for p in rest if p in own or not (p in unwanted or _is_saved_index(table, p))]
        if own:  # A model's other columns are kept only for the check of contents, which may find a clock.
            features = [p for p in features if p in own or _is_increasing(table.columns[p], share=0.9)]
    _check(table, features, placed, options)
    return Roles(columns, features, sorted({*rest} - {*features}))


def find_column(table: Table, option: str, name: str) -> list[int]:
    """Find a name as written, or in any case, or as a header cell, or as a pattern."""
    plain, takes_many = name.casefold(), option in ("features", "ignore")
    found = [position for position, column in enumerate(table.names) if column == name] or [
        position for position, column in enumerate(table.names) if column.casefold() == plain
    ]
    if len(found) > 1 and option not in ("ignore", "time"):
        raise ValueError(f"{table.path} has {len(found)} columns named {name!r}. Rename all but one.")
    if not found:
        found = [p for p, cells in enumerate(table.header_cells) if plain in map(str.casefold, cells)]
        found = found if takes_many or len(found) == 1 else []
    if not found and takes_many and "*" in name:
        found = [p for p, column in enumerate(table.names) if fnmatchcase(column.casefold(), plain)]
    return found


def named_columns(
    table: Table, option: str, options: Options, log: Log, must_have_all: bool = False
) -> list[int]:
    """Return the columns that an option names."""
    log.used.add(option)
    # New data for a saved model may lack the columns that only training needs.
    is_required = must_have_all and (options.labelled or option not in ("label", "split", "group", "ignore"))
    positions, names = [], options.as_text(option)
    if option in ("label", "split") and len(names) > 1:
        raise ValueError(f"dataset.{option} takes one column; got {listed(names)}.")
    for name in names:
        if found := find_column(table, option, name):
            log.found.add((option, name))
        elif is_required:
            raise ValueError(
                f"{table.path} has no column {name!r} (dataset.{option}). It has: {listed(table.names, 30)}."
            )
        positions += found
    return list(dict.fromkeys(positions))


def _models_own(table: Table, options: Options) -> list[int]:
    """The columns that a saved model takes. The name of a part may stand before that of the column."""
    if options.like is None:
        return []
    if not table.has_header:
        return list(range(len(table.names))) if len(table.names) == options.like.n_features else []
    wanted = options.like.feature_names or ()
    is_whole = set(wanted) <= set(table.names)
    return [
        p
        for p, name in enumerate(table.names)
        if name in wanted or (not is_whole and any(w.endswith(f" {name}") for w in wanted))
    ]


def _usual(table: Table, role: str) -> list[int]:
    found = [position for name in USUAL_NAMES[role] for position in find_column(table, role, name)]
    for position, name in enumerate(table.names if role == "group" else ()):
        if position not in found and is_person(name):
            column = table.columns[position]  # A channel may be called "speaker" too.
            if not pa.types.is_nested(column.type) and not _holds_fractions(column[:100].cast(pa.string())):
                found.append(position)
    return found


def _is_spread(table: Table, group: int, person: int) -> bool:
    """Whether a column called "group" divides a person's rows, and so would put them on both sides."""
    pairs = (
        pa.table([table.columns[group], table.columns[person]], ["g", "p"]).group_by(["g", "p"]).aggregate([])
    )
    return table.names[group].casefold() == "group" and len(pairs) > len(pc.unique(pairs["p"]))


def _holds_fractions(cells: pa.ChunkedArray) -> bool:
    fractions = cells.filter(pc.match_substring_regex(cells, r"^-?\d*[.,]\d*[1-9]"))
    return pc.count_distinct(fractions).as_py() > len(cells) / 2


def _clocks(table: Table, free: list[int], usual: list[int]) -> list[int]:
    """The time column; or several, if each stands before its own channels."""
    stems = {p: squashed(table.names[p]).rstrip("0123456789") for p in free}
    named = [p for p in free if CLOCK.fullmatch(stems[p]) and table.names[p].lower() != "xs"]
    alike = [p for p in named if stems[p] == stems[named[0]]]
    timed = [p for p in free if re.search(r"(?i)^time|time$|^t_|_t$|[\[(]m?s[\])]", table.names[p])]
    for several in (alike, timed):
        if len(several) > 1 and min(np.diff([*several, len(table.names)])) > 1:
            with suppress(ValueError):  # They may not be numbers.
                if several is alike or run_at_other_rates(
                    list(read_features(table, several, Options())[0].T)
                ):
                    return several
    return usual or [p for p in named if len(alike) == 1 and _is_increasing(table.columns[p], share=1)][:1]


def _holds_timestamps(column: pa.ChunkedArray) -> bool:
    is_text = column.type == pa.string()
    return bool(TIMESTAMP.fullmatch(column[0].as_py()) if is_text else pa.types.is_timestamp(column.type))


def _is_increasing(column: pa.ChunkedArray, share: float) -> bool:
    steps = np.diff(numbers) if (numbers := as_floats(column)) is not None else np.zeros(1)
    return bool(np.isfinite(steps).all() and (steps > 0).any() and np.mean(steps >= 0) >= share)


def _is_in_runs(column: pa.ChunkedArray) -> bool:
    """Whether every cell has a value, which mostly equals that of the cell above."""
    if pa.types.is_nested(column.type) or column.null_count or "" in pc.unique(column).to_pylist():
        return False
    return (pc.sum(pc.not_equal(column[1:], column[:-1])).as_py() or 0) < len(column) / 3


def is_filler(table: Table, position: int) -> bool:
    """Whether a column has neither a name nor a value, as when a separator ends each row."""
    column = table.columns[position]
    is_nameless = not table.names[position] if table.has_header else position == len(table.names) - 1
    return is_nameless and column.type == pa.string() and not pc.any(pc.not_equal(column, "")).as_py()


def _is_saved_index(table: Table, position: int) -> bool:
    name = table.names[position].casefold()
    is_index = re.fullmatch(r"unnamed: [\d.]+|__index_level_\d+__|sub frame", name)  # The last is Vicon's.
    if is_index or table.names[position] in table.index_names or (name == "" and position == 0):
        return True
    # pandas puts the names of the header rows above its index.
    if not (re.fullmatch(r"|#|index|level_\d+|idx|id|row", name) or (table.header_cells and position == 0)):
        return False
    # "index" is also a finger, and "id" may name sequences: the values must look like row numbers.
    if (numbers := as_floats(table.columns[position])) is None or (numbers % 1).any() or numbers.min() < 0:
        return False
    steps, n_rows = np.diff(numbers), len(numbers)
    is_sample = len(np.unique(numbers)) == n_rows and (numbers.max() < 3 * n_rows or all(steps > 0))
    return bool(is_sample or (name != "id" and np.mean(steps == 1) >= 0.5))


def _check(table: Table, features: list[int], placed: set[int], options: Options) -> None:
    if table.short_row and max([*features, *placed], default=0) >= table.short_row[0]:
        lacking = table.names[table.short_row[0] :]
        raise Doubt(table.short_row[1], [leave_out(lacking, options)] * (len(lacking) < len(features)))
    if not (names := Counter(table.names[position] for position in features)):
        raise ValueError(f"{table.path} has no column left for features. It has: {listed(table.names, 30)}.")
    if "" in names:
        number = next(position + 1 for position in features if not table.names[position])
        raise ValueError(f"{table.path}: column {number} has values but no name. Name it, or delete it.")
    if repeated := [name for name, total in names.items() if total > 1]:
        hints: list[Hint] = [leave_out(repeated, options), ("they are times", {"time": repeated[0]})]
        problem = f"{table.path} has several columns named {repeated[0]!r}."
        raise Doubt(problem, hints, "Otherwise, rename all but one.")
