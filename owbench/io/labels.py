"""Labels, groups and sides from another file, joined by file name, by row, or by start and end."""

import json
import re
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path, PurePosixPath

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owbench.io.cells import Key, as_floats, read_key, read_role, read_times
from owbench.io.clocks import COUNTER, as_numbers, named_unit, seconds_per_unit
from owbench.io.formats import format_of, read_content
from owbench.io.formats.signals import read_annotations
from owbench.io.joining import on_side
from owbench.io.options import Doubt, Log, Options, leave_out
from owbench.io.paths import PLACEHOLDER
from owbench.io.recording import SIDES, Recording, Source, one_label, select
from owbench.io.roles import is_filler, named_columns, squashed, usual_role
from owbench.io.table import Table, arrow_table
from owbench.io.text import is_number, plain_name, read_text
from owbench.io.variables import as_vector
from owbench.words import count, listed

# A file and its recordings.
Read = tuple[Source, list[Recording]]

# These match a column's name in lower case, without its spaces and punctuation.
AROUND = "(t|time|timestamp|frame|sample|index|idx)?"
TIME_COLUMNS = {
    role: re.compile(f"{AROUND}({words}){AROUND}(in)?([mun]?s|m?secs?|(milli)?seconds)?")
    for role, words in [
        ("start", "start|begin|onset|from"),
        ("end", "end|stop|offset|to"),
        ("length", "duration"),
    ]
}
LABEL_COLUMN = re.compile(
    r"(label|class|activity|target|category|gesture|annotation|trialtype|y)s?(id|name|label)?"
)
FILE_COLUMN = re.compile(r".*(file|path|fname)(name)?")
KEY_COLUMN = re.compile(r"(clip|audio|recording|take|sequence)?(name|id)?")


def labels_path(pattern: object, source: Source) -> Path:
    """Return the file that goes with `source`. The pattern's fields and stars stand for the source's own."""
    path, stars = Path(str(pattern)).expanduser(), iter(source.stars)

    def fill(token: re.Match[str]) -> str:
        if token[0] == "*":
            return next(stars, plain_name(source.path).stem)
        return source.fields.get(token[0][1:-1], token[0])

    return path if path.exists() else Path(PLACEHOLDER.sub(fill, str(path)))


def attach(role: str, files: list[Read], options: Options, log: Log) -> list[Read]:
    """Give the recordings what the file of `role`, which is "label" or "group", says about them."""
    by_path, files = defaultdict(list), list(files)
    for index, (source, _) in enumerate(files):
        by_path[labels_path(getattr(options, f"{role}s"), source)].append(index)
    for path, indices in by_path.items():
        if not path.is_file():
            raise ValueError(f"There is no file {path} (dataset.{role}s) for {files[indices[0]][0].path}.")
        pairs = [(files[index][0], one) for index in indices for one in files[index][1]]
        joined = iter(_Join(path, role, pairs, options, log).recordings())
        for index in indices:
            files[index] = files[index][0], [one for _ in files[index][1] for one in next(joined)]
    if not (files := [file for file in files if file[1]]):
        raise ValueError(f"dataset.{role}s has no row for any recording.")
    return files


@dataclass
class _Join:
    """One file of labels or groups, and the recordings that it is about, each with its source."""

    path: Path
    role: str
    pairs: list[tuple[Source, Recording]]
    options: Options
    log: Log

    def __post_init__(self) -> None:
        # A recording is called by any end of its path, with or without the ending, or by its sequence key.
        self.aliases: dict[str | None, set[int]] = defaultdict(set)
        for index, (source, one) in enumerate(self.pairs):
            folders, names = (
                source.path.absolute().parts[1:-1],
                (source.path.name, plain_name(source.path).stem),
            )
            paths = [
                "/".join([*folders[start:], name]) for start in range(len(folders) + 1) for name in names
            ]
            for alias in {*paths, one.name, one.name.rpartition(":")[2], source.fields.get("sequence")}:
                self.aliases[alias].add(index)
        self.table = self._read()

    def recordings(self) -> list[list[Recording]]:
        """Return what becomes of each recording: itself with its labels, several parts, or nothing."""
        table, role, recordings = self.table, self.role, [one for _, one in self.pairs]
        columns = _columns(table, role, self.options, self.log)
        ignored = _ignored(table, self.options, self.log)
        free = [p for p in range(len(table.names)) if p not in chain(*columns.values(), ignored)]
        self.log.name(f"columns of the {role}s file not used", (table.names[p] for p in ignored))
        # The only column beside starts and ends has the labels, even if one equals the name of its file.
        has_room = role in columns or len(free) > 1 or ("start" not in columns and len(table.names) > 1)
        by_name, rows_of = self._rows_by_name(table, free if has_room else [])
        self._read_keys(columns, [position for position in free if position != by_name])
        way = "" if by_name is None else f" by the names in the column {table.names[by_name]}"
        if "start" in columns:
            self.log.note(f"{role}s joined by start and end{way and f', and{way}'}")
            if not way and len(recordings) > 1 and not _follow_each_other(recordings):
                raise ValueError(
                    f"{self.path} has starts and ends, but no column that names one of the {len(recordings)} "
                    "recordings."
                )
            return self._by_time(
                columns, rows_of if way else [list(range(len(table)))] * len(recordings), bool(way)
            )
        if way or len(table) == len(recordings):
            self.log.note(f"{role}s joined{way or ' by row, in the order of the sequences'}")
            rows_of = rows_of if way else [[row] for row in range(len(table))]
            n_unused = len(table) - len({*chain(*rows_of)})
            self.log.dropped["row", f"of the {role}s file that named no recording"] += n_unused
            return list(map(self._by_rows, recordings, rows_of))
        frames = [
            np.arange(len(one.frames)) if one.origin.rows is None else one.origin.rows for one in recordings
        ]
        if len(table) != max(map(np.max, frames)) + 1 or len({source.path for source, _ in self.pairs}) > 1:
            raise ValueError(
                f"{self.path} has {count(len(table), 'row')} for {count(len(recordings), 'sequence')} "
                f"({count(sum(map(len, frames)), 'frame')}). It needs a row for each sequence or frame, a "
                f"column of file names such as {self.pairs[0][0].path.name}, or the columns start and end."
            )
        self.log.note(f"{role}s joined by row, one for each frame")
        one, n_runs = recordings[0], 1 + np.count_nonzero(np.diff(self.keys[role].codes))
        if not (self.options.row or one.has_clock) and one.frames.shape[1] > min(100, len(table) / n_runs):
            problem = f"Each row of {self.pairs[0][0].path} was read as a frame."
            self.log.doubt(problem, "each row is a whole sequence", "set dataset.row=frame", row="sequence")
        return [
            self._with_values(one, rows, each_frame=True)
            for one, rows in zip(recordings, frames, strict=True)
        ]

    def _read(self) -> Table:
        path, log = self.path, Log(self.log.budget)
        usual = ["file", "filename", "fname", "path", "start", "onset"]
        options = Options(encoding=self.options.encoding, label=self.options.label, features=usual)
        if format_of(path, options) == "edf":
            return read_annotations(path)
        if format_of(path, options) in (None, "table", "json"):
            text = read_text(path, options.encoding, log.budget).strip()
            if mapping := _names_to_labels(path, text):
                return mapping
            options = replace(options, format="json" if text.startswith(("{", "[")) else "table")
            first_word, *rest = text.rpartition("\n")[2].split(" ")
            has_cells = rest and (is_number(first_word) or self._named_by(first_word, is_moved=True))
            if options.format == "table" and not (
                has_cells or re.search(r"[,;|\t]", " ".join([first_word, *rest]))
            ):
                options = replace(options, separator="\t", header=0, skip=0)  # A space is part of a label.
        table = read_content(Source(path, path.name), options, log, needs_labels=False)
        if isinstance(table, dict):
            vectors = {name: as_vector(value, f"{path}: {name}") for name, value in table.items()}
            if len(set(map(len, vectors.values()))) > 1:
                raise ValueError(f"{path}: the variables differ in length ({listed(vectors)}).")
            table = arrow_table(path, list(vectors), list(vectors.values()))
        if not isinstance(table, Table):
            raise ValueError(f"{path} is not a table.")
        if table.short_row:
            raise ValueError(table.short_row[1])
        if table.separator and not table.has_header:
            is_kept = pc.not_equal(
                table.columns[0], "\\"
            ).to_numpy()  # Audacity adds such rows for frequencies.
            self.log.dropped["row", f"of frequencies in the {self.role}s file"] += int((~is_kept).sum())
            if self._starts_with_names(table):
                table = replace(table, names=[column[0].as_py() for column in table.columns], has_header=True)
                is_kept[0] = False
            table = table.take(np.flatnonzero(is_kept))
        for note in log.notes():
            self.log.note(f"{self.role}s file: {note}")
        return table

    def _starts_with_names(self, table: Table) -> bool:
        """Whether the first row is a header. In a table of text, no number tells it from the other rows."""
        first = [column[0].as_py() for column in table.columns]
        if len(table) == 1 or any(map(is_number, first)):
            return False
        if len(first) > 1 and self._rows_by_name(table, list(range(len(first))))[0] is not None:
            return not any(
                self._named_by(cell, is_moved=True) or PurePosixPath(cell).suffix for cell in first
            )
        is_unique = all(pc.sum(pc.equal(column, column[0])).as_py() == 1 for column in table.columns)
        is_usual = any(LABEL_COLUMN.fullmatch(squashed(cell)) or usual_role(cell) for cell in first)
        if len(table) == len(self.pairs) + 1:
            return is_unique or is_usual
        return (
            is_unique and is_usual and (len(table) != len(self.pairs) or first[0].lower().startswith("label"))
        )

    def _named_by(self, value: object, is_moved: bool) -> set[int]:
        """The recordings that a cell names. If the files were moved or converted, only its end may agree."""
        path = PurePosixPath(str(value).replace("\\", "/"))
        ends = ["/".join(path.parts[start:]) for start in range(len(path.parts) if is_moved else 1)]
        if is_moved and not is_number(str(value)):
            ends += [end.removesuffix(path.suffix) for end in ends]
        return next((self.aliases[end] for end in ends if end in self.aliases), set())

    def _rows_by_name(self, table: Table, positions: list[int]) -> tuple[int | None, list[list[int]]]:
        """Return the column that names the most recordings, and each recording's rows in it."""
        found = []
        for position in (p for p in positions if not pa.types.is_nested(table.columns[p].type)):
            key, name = read_key(table, [position], self.log.budget), squashed(table.names[position])
            is_usual = table.has_header and bool(FILE_COLUMN.fullmatch(name) or KEY_COLUMN.fullmatch(name))
            for is_moved in (False, True):
                named = [self._named_by(value, is_moved) for value in key.values]
                n_named = len(set().union(*named))
                # A column of numbers may name a few files by chance.
                if n_named and (
                    is_usual or n_named == len(self.pairs) > 1 or not is_number(str(key.values[0]))
                ):
                    found.append(((n_named, is_usual, not is_moved, -position), key, named))
        rows: list[list[int]] = [[] for _ in self.pairs]
        if not found:
            self._check_no_names(table, positions)
            return None, rows
        score, key, named = max(found, key=lambda candidate: candidate[0])
        for row in np.flatnonzero(key.codes >= 0).tolist():
            if len(files := {self.pairs[index][0].path for index in named[key.codes[row]]}) > 1:
                raise ValueError(
                    f"{table.where(row)}: {key.text(row)!r} fits several files ({listed(sorted(files), 2)}). "
                    "Give its folder too."
                )
            for index in named[key.codes[row]]:
                rows[index].append(row)
        return -score[-1], rows

    def _check_no_names(self, table: Table, positions: list[int]) -> None:
        """A table with names that fit no file must not be joined by row, as its order may be any."""
        source = self.pairs[0][0]
        for name, column in ((table.names[p], table.columns[p]) for p in positions if table.names[p]):
            is_key = source.name and KEY_COLUMN.fullmatch(squashed(name)) and as_floats(column) is None
            if is_key or FILE_COLUMN.fullmatch(squashed(name)):
                problem = f"{self.path}: column {name!r} names none of the files, such as {source.path}."
                hint = "its rows are in the order of the files", leave_out([name], self.options)[1]
                raise Doubt(problem, [hint])

    def _read_keys(self, columns: dict[str, list[int]], rest: list[int]) -> None:
        table, role, log = self.table, self.role, self.log
        if role not in columns and len(rest) != 1:
            hints = [
                (f"column {table.names[p]!r} holds the {role}s", {role: table.names[p]}) for p in rest[:-4:-1]
            ]
            raise Doubt(
                f"{self.path} has no column named {role}; name one with dataset.{role}. It has: "
                f"{listed(table.names, 30)}.",
                hints,
            )
        columns = columns if role in columns else columns | {role: [rest.pop()]}
        self.keys: dict[str, Key] = {}
        for name, found in columns.items():
            log.name(f"columns of the {role}s file", [f"{name} = {'/'.join(table.names[p] for p in found)}"])
            if name in TIME_COLUMNS:
                continue
            key = read_role(table, name, found, log.budget)
            may_lack = name == "label" and (
                self.options.missing in ("drop", "interpolate") or not self.options.labelled
            )
            if (key.codes < 0).any() and not may_lack:
                remedy = " Fill it in, or drop what it labels with dataset.missing=drop." * (name == "label")
                raise ValueError(
                    f"{table.where(int(np.argmin(key.codes)))}: column {key.name!r} has no value.{remedy}"
                )
            self.keys[name] = key
        log.name(f"columns of the {role}s file not used", (table.names[position] for position in rest))

    def _by_rows(self, one: Recording, rows: list[int]) -> list[Recording]:
        if not rows and self.options.missing != "drop":
            raise ValueError(
                f"{self.path} has no row for {one.name}. Add one, or drop such recordings with "
                "dataset.missing=drop."
            )
        return self._with_values(one, np.array(rows, int), each_frame=False)

    def _with_values(self, one: Recording, rows: np.ndarray, each_frame: bool) -> list[Recording]:
        """`rows` has the table's row for each frame, or -1; or else the rows about the whole recording."""
        if not len(own := np.unique(rows[rows >= 0])):
            self.log.name(f"dropped the recordings that {self.path.name} does not list", [one.name], limit=8)
            return []
        if each_frame:  # A recording has one group and one side, so it is divided where these change.
            covered = np.flatnonzero(rows >= 0)
            changes = [
                np.diff(key.codes[rows[covered]]) != 0 for role, key in self.keys.items() if role != "label"
            ]
            if changes and len(cuts := covered[1:][np.any(changes, axis=0)]):
                parts = np.split(np.arange(len(rows)), cuts)
                return [
                    own for part in parts for own in self._with_values(select(one, part), rows[part], True)
                ]
        for role, key in self.keys.items():
            if role == "label" and each_frame:
                one = replace(one, **key.as_labels(np.append(key.codes, -1)[rows]))
            elif len(values := list(dict.fromkeys(key.at(own)))) > 1:
                raise ValueError(
                    f"{self.table.where(own[-1])}: {one.name} has several values of {key.name!r} "
                    f"({listed(values)})."
                )
            elif role == "split":
                (one,) = on_side([one], values[0])
            else:
                one = replace(
                    one, **one_label(values[0], len(one.frames)) if role == "label" else {"group": values[0]}
                )
        return [one]

    def _by_time(
        self, columns: dict[str, list[int]], rows_of: list[list[int]], is_by_name: bool
    ) -> list[list[Recording]]:
        """Label the frames from each start up to its end. Each row becomes a sequence of its own."""
        table, end = self.table, "end" if "end" in columns else "length"
        starts, ends = (
            read_times(table, columns[name][0], self.options, self.log) for name in ("start", end)
        )
        name = table.names[columns["start"][0]]
        unit = 1.0 if starts.dtype.kind == "m" else named_unit(name)
        starts, ends = (as_numbers(times) if times.dtype.kind == "m" else times for times in (starts, ends))
        if end == "length":
            ends = starts + ((ends * 1e9).astype("m8[ns]") if starts.dtype.kind == "M" else ends)
        is_valid = (
            starts <= ends if (starts.dtype.kind == "M") == (ends.dtype.kind == "M") else np.array([False])
        )
        if not is_valid.all():
            raise ValueError(
                f"{table.where(int(np.argmin(is_valid)))}: expected a start, and an end that is not before "
                "it."
            )
        spans, joined, used = np.array([starts, ends]), [], {-1}
        longest, n_missed = 0, 0
        for (_, one), rows in zip(self.pairs, rows_of, strict=True):
            covering = np.full(len(one.frames), -1)
            for row, (first, stop) in zip(
                rows, self._frames_at(one, spans[:, rows], name, unit).T.tolist(), strict=True
            ):
                if (other := covering[first:stop].max(initial=-1)) >= 0:
                    raise ValueError(
                        f"{table.where(row)} overlaps {table.line(other)}. A frame has one label, and ends "
                        "are excluded."
                    )
                covering[first:stop] = row
            longest = max(longest, np.bincount(covering + 1)[1:].max(initial=0))
            n_missed += bool(rows and is_by_name and covering.max() < 0)
            used.update(np.unique(covering).tolist())
            one = replace(one, borders=tuple((np.flatnonzero(np.diff(covering)) + 1).tolist()))
            joined.append(self._with_values(one, covering, each_frame=True))
        # One frame for a row, while other rows get none, is the mark of a wrong unit.
        if n_missed or longest == 0 or (longest == 1 and len(used) <= len(table)):
            times = [table.names[columns[role][0]] for role in ("start", end)]
            raise Doubt(
                f"The starts and ends in {self.path} miss the frames of a recording. They must be in the "
                "unit of the time column, or name their own, as in start_s or start_ms.",
                [("they mean something else", leave_out(times, self.options)[1])],
            )
        self.log.dropped["row", f"of the {self.role}s file that covered no frame"] += (
            len(table) + 1 - len(used)
        )
        return joined

    def _frames_at(self, one: Recording, spans: np.ndarray, name: str, unit: float | None) -> np.ndarray:
        """The first frame that is not before each of these times. `unit` is theirs in seconds, if known."""
        times, rate, place = one.times, one.rate or self.options.rate, one.origin.where
        are_frames, are_fractions = bool(COUNTER.match(name)), spans.dtype.kind == "f" and (spans % 1).any()
        if spans.dtype.kind == "M" or not spans.size:
            if spans.size and times.dtype.kind != "M":
                raise ValueError(f"{self.path} has dates, but {place()} has no time column of dates.")
            return np.searchsorted(times, spans) if spans.size else spans.astype(int)
        counts_up = rate and times.dtype.kind == "i" and len(times) > 1 and np.median(np.diff(times)) == 1
        counts_frames = not one.has_clock or counts_up or COUNTER.match(one.origin.clock)
        if are_frames and not counts_frames:
            times, taken_as = np.arange(len(times)), "frames, counted from 0"
        elif times.dtype.kind in "mM":
            taken_as = "the time since the first frame" if times.dtype.kind == "M" else "times"
            times = as_numbers(times - times[0] if times.dtype.kind == "M" else times) / (unit or 1)
        elif not counts_frames:
            taken_as = "times"
            step = float(np.median(np.diff(times))) if unit and len(times) > 1 else 0
            if unit and step and (own := seconds_per_unit(one, [step], self.options, self.log)):
                times = times * (own / unit)
            if spans.max() < times[0] / 1000:  # The clock counts from 1970, but they do not.
                times, taken_as = times - times[0], "the time since the first frame"
        elif unit or are_fractions or (rate and not are_frames and spans.max() <= len(times) / rate + 1):
            if not rate:
                raise ValueError(f"{self.path} has times, so {place()} needs a time column or dataset.rate.")
            times, taken_as = (times - times[0]) / (rate * (unit or 1)), "times" if unit else "seconds"
        else:
            taken_as = (
                f"values of the column {one.origin.clock!r}" if one.has_clock else "frames, counted from 0"
            )
        if taken_as != "times":
            self.log.note(f"starts and ends were taken as {taken_as}")
        # A start and its frame's time may have been rounded differently.
        is_exact = times.dtype.kind == spans.dtype.kind == "i"
        return np.searchsorted(times if is_exact else times + 1e-6 * np.ptp(times) / len(times), spans)


def _columns(table: Table, role: str, options: Options, log: Log) -> dict[str, list[int]]:
    """Find the roles' columns by the options, by their names, or without a header by what they hold."""
    columns: dict[str, list[int]] = {}
    for name in ("label", "group", "split") if role == "label" else ("group",):
        if found := named_columns(table, name, options, log):
            columns[name] = found
    ignored = _ignored(table, options, log)

    def free() -> list[int]:
        return [p for p in range(len(table.names)) if p not in chain(*columns.values(), ignored)]

    for position in free():
        name, column = table.names[position], table.columns[position]
        words = pc.utf8_lower(pc.unique(column)).to_pylist() if column.type == pa.string() else [""]
        is_split = {*words} <= SIDES.keys() or squashed(name) == "istest"
        timed = (one for one, pattern in TIME_COLUMNS.items() if pattern.fullmatch(squashed(name)))
        usual = "split" if is_split else next(timed, usual_role(name))
        if usual in (role, "group", "split", *TIME_COLUMNS):
            columns.setdefault(str(usual), [position])
    if role == "label" and (named := [p for p in free() if LABEL_COLUMN.fullmatch(squashed(table.names[p]))]):
        columns.setdefault("label", named[:1])
    if not table.has_header and len(table.names) > 2:  # Of two pairs that may be times, take the more varied.
        cells = {p: pc.replace_substring(table.columns[p].cast(pa.string()), ",", ".") for p in free()}
        numbers = {p: values for p in cells if (values := as_floats(cells[p])) is not None}
        if pairs := [p for p in numbers if p + 1 in numbers and (numbers[p] <= numbers[p + 1]).all()]:
            start = max(pairs, key=lambda position: len(set(numbers[position])))
            columns |= {"start": [start], "end": [start + 1]}
    has_times = "start" in columns and columns.keys() & {"end", "length"}
    return {name: found for name, found in columns.items() if has_times or name not in TIME_COLUMNS}


def _ignored(table: Table, options: Options, log: Log) -> list[int]:
    """Without a header, the numbers in `ignore` mean columns of the data."""
    named = named_columns(table, "ignore", options, log) if table.has_header else []
    return [p for p in range(len(table.names)) if p in named or (p > 1 and is_filler(table, p))]


def _names_to_labels(path: Path, text: str) -> Table | None:
    """Read a JSON object that has a label for each name."""
    with suppress(ValueError, AttributeError):
        found = json.loads(text)
        if all(isinstance(value, str | int) for value in found.values()):
            columns = [list(found), list(map(str, found.values()))]
            return arrow_table(path, ["0", "1"], columns, has_header=False)
    return None


def _follow_each_other(recordings: list[Recording]) -> bool:
    """Whether the recordings share one clock, so that a time tells them apart."""
    if not all(one.has_clock for one in recordings):
        return False
    ends = np.array(sorted((one.times[0], one.times[-1]) for one in recordings))
    return bool((ends[1:, 0] > ends[:-1, 1]).all())
