"""Labels, groups and sides from another file, joined by file name, by row, or by start and end."""

import re
from collections import defaultdict
from dataclasses import replace
from itertools import chain
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from owbench.io.cells import Key, as_floats, read_key, read_sides, read_times
from owbench.io.clocks import as_numbers
from owbench.io.formats import format_of, read_content
from owbench.io.joining import on_side
from owbench.io.options import Doubt, Log, Options
from owbench.io.paths import PLACEHOLDER
from owbench.io.recording import SIDES, Recording, Source, one_label
from owbench.io.roles import find_column, squashed, usual_role
from owbench.io.table import Table, arrow_table
from owbench.io.text import plain_name
from owbench.io.variables import as_vector
from owbench.words import count, listed

# A file's recordings.
Read = tuple[Source, list[Recording]]

# These match a column's name in lower case, without its spaces and punctuation.
TIME_COLUMNS = {
    role: re.compile(
        rf"(t|time|frame|sample)?({words})(time|timestamp|frame|sample|index|idx)?([mu]?s|sec|seconds)?"
    )
    for role, words in {
        "start": "start|begin|onset|from",
        "end": "end|stop|offset|to",
        "duration": "duration",
    }.items()
}
LABEL_COLUMN = re.compile(r"(label|class|activity|target|category|gesture|annotation|y)s?(id|name|label)?")
FILE_COLUMN = re.compile(r"(f|file|clip|audio|recording|take|sequence)?(name|path|id|file)?")


def labels_path(pattern: object, source: Source) -> Path:
    """Return the file that goes with `source`. The pattern's fields and stars stand for the source's own."""
    path, stars = Path(str(pattern)).expanduser(), iter(source.stars)

    def fill(token: re.Match[str]) -> str:
        text = (
            next(stars, plain_name(source.path).stem)
            if token[0] == "*"
            else source.fields.get(token[0][1:-1])
        )
        return token[0] if text is None else text

    return path if path.exists() else Path(PLACEHOLDER.sub(fill, str(path)))


def attach(option: str, files: list[Read], options: Options, log: Log) -> list[Read]:
    """Give the recordings what the file in `option`, "labels" or "groups", says about them."""
    by_path = defaultdict(list)
    for index, (source, _) in enumerate(files):
        by_path[labels_path(getattr(options, option), source)].append(index)
    files = list(files)
    for path, indices in by_path.items():
        if not path.is_file():
            raise ValueError(f"There is no file {path} (dataset.{option}) for {files[indices[0]][0].path}.")
        pairs = [(files[index][0], one) for index in indices for one in files[index][1]]
        joined = iter(_join(path, option[:-1], pairs, options, log))
        for index in indices:
            files[index] = files[index][0], [one for _ in files[index][1] if (one := next(joined))]
    if not (files := [file for file in files if file[1]]):
        raise ValueError(f"dataset.{option} has no row for any recording.")
    return files


def _join(
    path: Path, role: str, pairs: list[tuple[Source, Recording]], options: Options, log: Log
) -> list[Recording | None]:
    table = _read_table(path, role, pairs, options, log)
    columns = _columns(table, role, options, log)
    free = [position for position in range(len(table.names)) if position not in chain(*columns.values())]
    by, matches = _by_name(table, free if len(table.names) > 1 else [], pairs, log)
    rest = [position for position in free if position != by]
    if role not in columns:
        if len(rest) != 1:
            hints = [
                (f"column {table.names[p]!r} holds the {role}s", {role: table.names[p]})
                for p in rest[::-1][:3]
            ]
            raise Doubt(
                f"{path} has no column named {role}; name one with dataset.{role}. It has: {listed(table.names, 30)}.",
                hints,
            )
        columns[role] = [rest.pop()]
    keys = {
        name: read_sides(table, found[0], log.budget)
        if name == "split"
        else read_key(table, found, log.budget)
        for name, found in columns.items()
        if name not in TIME_COLUMNS
    }
    for name, key in keys.items():
        if (key.codes < 0).any() and not (
            name == "label" and (options.missing in ("drop", "interpolate") or not options.labelled)
        ):
            remedy = " Fill it in, or drop what it labels with dataset.missing=drop." * (name == "label")
            raise ValueError(
                f"{table.where(int(np.argmin(key.codes)))}: column {key.name!r} has no value.{remedy}"
            )
    log.name(
        f"columns of the {role}s file",
        (f"{name} = {'/'.join(table.names[p] for p in found)}" for name, found in columns.items()),
    )
    log.name(f"columns of the {role}s file not used", (table.names[position] for position in rest))
    recordings = [one for _, one in pairs]

    if "start" in columns:
        log.note(f"{role}s joined by start and end{'' if by is None else f' and by {table.names[by]}'}")
        if by is None and len(recordings) > 1 and not _follow_each_other(recordings):
            raise ValueError(
                f"{path} has starts and ends, but no column that names one of the {len(recordings)} recordings."
            )
        spans = _spans(table, columns, options, log)
        rows = matches if by is not None else [list(range(len(table)))] * len(recordings)
        used: set[int] = set()
        joined = [
            _by_time(one, own, spans, keys, table, used, options, log)
            for one, own in zip(recordings, rows, strict=True)
        ]
        if not used:
            raise ValueError(
                f"No row of {path} covers a frame. Starts and ends must be in the unit of the time column."
            )
        log.dropped["row", f"of the {role}s file that covered no frame"] += len(table) - len(used)
        return list(joined)
    if by is not None:
        log.note(f"{role}s joined by name, from the column {table.names[by]}")
        log.dropped["row", f"of the {role}s file that named no recording"] += len(table) - len(
            {row for rows in matches for row in rows}
        )
        return [
            _by_rows(one, rows, keys, table, options, log)
            for one, rows in zip(recordings, matches, strict=True)
        ]
    if len(table) == len(recordings):
        log.note(f"{role}s joined by row, in the order of the sequences")
        return [_by_rows(one, [row], keys, table, options, log) for row, one in enumerate(recordings)]
    rows_of = [
        np.arange(len(one.frames)) if one.origin.rows is None else one.origin.rows for one in recordings
    ]
    n_rows = max(own.max() for own in rows_of) + 1
    if len(table) != n_rows or len({source.path for source, _ in pairs}) > 1:
        raise ValueError(
            f"{path} has {count(len(table), 'row')} for {count(len(recordings), 'sequence')} "
            f"({count(sum(map(len, rows_of)), 'frame')}). It needs a row for each sequence or frame, a column of "
            f"file names such as {pairs[0][0].path.name}, or the columns start and end."
        )
    log.note(f"{role}s joined by row, one for each frame")
    return [_with_values(one, own, keys, table) for one, own in zip(recordings, rows_of, strict=True)]


def _read_table(
    path: Path, role: str, pairs: list[tuple[Source, Recording]], options: Options, log: Log
) -> Table:
    """A table of labels may be all text, so that only the names in its first row show that it is a header."""
    own = Options(
        encoding=options.encoding,
        label=options.label,
        labelled=False,
        features=["file", "filename", "fname", "path", "start", "onset"],
    )
    own, quiet = replace(own, format=format_of(path, own) or "table"), Log(log.budget)

    def read(**changes: Any) -> Any:
        chosen = replace(own, **changes)
        return read_content(
            Source(path, path.name),
            replace(chosen, format=None) if format_of(path, Options()) else chosen,
            quiet,
            needs_labels=False,
        )

    is_json = format_of(path, Options()) is None and path.read_bytes()[:1] in b"{["
    table = read(format="json") if is_json else read()
    if isinstance(table, dict):
        vectors = {name: as_vector(value, f"{path}: {name}") for name, value in table.items()}
        if len(set(map(len, vectors.values()))) > 1:
            raise ValueError(f"{path}: the variables differ in length ({listed(vectors)}).")
        table = arrow_table(path, list(vectors), list(vectors.values()))
    if not isinstance(table, Table):
        raise ValueError(f"dataset.{role}s must be a table or an array; {path} is {quiet.kind}.")
    if table.separator and not table.has_header:
        first, n_named = (
            [squashed(column[0].as_py()) for column in table.columns],
            _by_name(table, list(range(len(table.names))), pairs, log),
        )
        is_unique = all(pc.sum(pc.equal(column, column[0])).as_py() == 1 for column in table.columns)
        is_extra = len(table) == len(pairs) + 1 and (
            n_named[0] is None or not any(0 in rows for rows in n_named[1])
        )
        if (
            is_unique
            and all(re.match(r"\D", cell) for cell in first)
            and (is_extra or any(map(LABEL_COLUMN.fullmatch, first)))
        ):
            table = read(header=1, skip=int(table.line(0).split()[1]) - 1)
    if table.short_row:
        raise ValueError(table.short_row[1])
    for note in quiet.notes():
        log.note(f"{role}s file: {note}")
    return table


def _columns(table: Table, role: str, options: Options, log: Log) -> dict[str, list[int]]:
    """Find the roles' columns by the options, by their names, or without a header by what they hold."""
    columns = {}
    for name in ("label", "group", "split") if role == "label" else ("group",):
        found = {given: find_column(table, name, given) for given in options.as_text(name)}
        log.found |= {(name, given) for given in found if found[given]}
        log.used.add(name)
        if found and all(found.values()):
            columns[name] = list(chain(*found.values()))
    for position, (name, column) in enumerate(zip(table.names, table.columns, strict=True)):
        words = (
            {str(value).casefold() for value in pc.unique(column).to_pylist()}
            if column.type == pa.string()
            else {""}
        )
        timed = [one for one, pattern in TIME_COLUMNS.items() if pattern.fullmatch(squashed(name))]
        usual = "split" if words <= SIDES.keys() else timed[0] if timed else usual_role(name)
        if usual in (role, "group", "split", *TIME_COLUMNS) and position not in chain(*columns.values()):
            columns.setdefault(usual, [position])
    free = [position for position in range(len(table.names)) if position not in chain(*columns.values())]
    if role == "label" and (named := [p for p in free if LABEL_COLUMN.fullmatch(squashed(table.names[p]))]):
        columns.setdefault("label", named[:1])
    if not table.has_header and len(table.names) > 2:
        numbers = [as_floats(column) for column in table.columns]
        for position in free[1:]:
            start, end = numbers[position - 1 : position + 1]
            if (
                position - 1 in free
                and start is not None
                and end is not None
                and (start <= end).all()
                and ("start" not in columns or len(set(start)) > len(set(numbers[columns["start"][0]])))
            ):  # type: ignore[arg-type]
                columns |= {"start": [position - 1], "end": [position]}
    if "start" not in columns or not columns.keys() & {"end", "duration"}:
        return {name: found for name, found in columns.items() if name not in TIME_COLUMNS}
    return columns


def _by_name(
    table: Table, positions: list[int], pairs: list[tuple[Source, Recording]], log: Log
) -> tuple[int | None, list[list[int]]]:
    """Return the column that names the most recordings, and each recording's rows in it."""
    aliases = defaultdict(set)
    for index, (source, one) in enumerate(pairs):
        parts = source.path.absolute().parts
        ends = ["/".join(parts[start:]) for start in range(1, len(parts))]
        stems = [end.removesuffix(parts[-1]) + plain_name(source.path).stem for end in ends]
        for alias in {*ends, *stems, one.name, one.name.rpartition(":")[2], source.fields.get("sequence")}:
            aliases[alias].add(index)

    def lookup(value: Any) -> set[int]:
        path = PurePosixPath(str(value).replace("\\", "/"))
        # A path from another machine agrees only in its end.
        is_foreign = (
            path.is_absolute() or ":" in path.parts[0] or path.parts[0] == ".." if path.parts else False
        )
        ends = [
            "/".join(path.parts[start:]) for start in range(len(path.parts) if is_foreign or is_moved else 1)
        ]
        return next((aliases[end] for end in ends if end in aliases), set())

    best: tuple[tuple[int, bool], int | None, list[list[int]]] = ((0, False), None, [])
    for is_moved in (False, True):  # noqa: B007  (`lookup` reads it)
        for position in (p for p in positions if not pa.types.is_nested(table.columns[p].type)):
            key, rows = read_key(table, [position], log.budget), [list[int]() for _ in pairs]
            named = [*map(lookup, key.values), set()]
            for row, code in enumerate(key.codes.tolist()):
                for index in named[code]:
                    rows[index].append(row)
            score = sum(map(bool, rows)), bool(FILE_COLUMN.fullmatch(squashed(table.names[position])))
            # A column of numbers may name a few files by chance.
            if (
                score > best[0]
                and score[0]
                and (as_floats(table.columns[position]) is None or score[1] or score[0] == len(pairs) > 1)
            ):
                best = score, position, rows
                shared = next(
                    (own for own in named if len({pairs[index][0].path for index in own}) > 1), None
                )
        if best[1] is not None:
            if shared:
                files = listed(sorted({str(pairs[index][0].path) for index in shared}), 2)
                raise ValueError(
                    f"{table.path}: one name fits several files ({files}). Give their folders too."
                )
            break
    return best[1], best[2]


def _by_rows(
    one: Recording, rows: list[int], keys: dict[str, Key], table: Table, options: Options, log: Log
) -> Recording | None:
    """Give a recording the values in the rows that name it."""
    if rows:
        return _with_values(one, np.array(rows), keys, table, each_frame=False)
    if options.missing != "drop":
        raise ValueError(
            f"{table.path} has no row for {one.name}. Add one, or drop such recordings with dataset.missing=drop."
        )
    log.name(f"dropped the recordings that {Path(table.path).name} does not list", [one.name], limit=8)
    return None


def _with_values(
    one: Recording, rows: np.ndarray, keys: dict[str, Key], table: Table, each_frame: bool = True
) -> Recording:
    """`rows` has the table's row for each frame, or -1; or else the rows that are about the whole recording."""
    for role, key in keys.items():
        if role == "label" and each_frame:
            one = replace(one, **key.as_labels(np.append(key.codes, -1)[rows]))
            continue
        own = np.unique(rows[rows >= 0])
        if len(values := dict.fromkeys(key.at(own))) > 1:
            raise ValueError(
                f"{table.where(own[-1])}: {one.name} has several values of {key.name!r} ({listed(values)})."
            )
        for value in values:
            fields = one_label(value, len(one.frames)) if role == "label" else {"group": value}
            one = on_side([one], value)[0] if role == "split" else replace(one, **fields)
    return one


def _follow_each_other(recordings: list[Recording]) -> bool:
    """Whether the recordings share one clock, so that a time tells them apart."""
    if not all(one.has_clock for one in recordings):
        return False
    ends = np.array(sorted((one.times[0], one.times[-1]) for one in recordings))
    return bool((ends[1:, 0] > ends[:-1, 1]).all())


def _spans(
    table: Table, columns: dict[str, list[int]], options: Options, log: Log
) -> tuple[np.ndarray, np.ndarray]:
    starts, ends = (
        read_times(table, columns[name][0], options, log)
        for name in ("start", "end" if "end" in columns else "duration")
    )
    if "end" not in columns:
        ends = starts + (
            (ends * 1e9).astype("m8[ns]") if starts.dtype.kind in "mM" != ends.dtype.kind else ends
        )
    if (starts.dtype.kind in "mM") != (ends.dtype.kind in "mM") or not (starts <= ends).all():
        row = 0 if starts.dtype.kind != ends.dtype.kind else int(np.argmin(starts <= ends))
        raise ValueError(f"{table.where(row)}: expected a start, and an end that is not before it.")
    return starts, ends


def _by_time(
    one: Recording,
    rows: list[int],
    spans: tuple[np.ndarray, np.ndarray],
    keys: dict[str, Key],
    table: Table,
    used: set[int],
    options: Options,
    log: Log,
) -> Recording | None:
    """Label the frames from each start up to its end. Each row becomes a sequence of its own."""
    starts, ends, times = spans[0][rows], spans[1][rows], one.times
    if starts.dtype.kind == "m" and times.dtype.kind != "m":
        starts, ends = as_numbers(starts), as_numbers(ends)
    if times.dtype.kind in "mM" and starts.dtype.kind not in "mM":
        times = as_numbers(times - times[0])
        log.note("starts and ends were taken as seconds from the first frame")
    elif starts.dtype.kind == "M" != times.dtype.kind:
        raise ValueError(f"{table.path} has dates, but {one.origin.where()} has no time column of dates.")
    elif not one.has_clock:
        rate = one.rate or options.rate
        are_seconds = rate and (
            (spans[0] % 1).any() or (spans[1] % 1).any() or ends.max(initial=0) <= len(times) / rate + 1
        )
        times = times / rate if rate and are_seconds else times
        log.note(f"starts and ends were taken as {'seconds' if are_seconds else 'frames, counted from 0'}")
    # A start and its frame's time may have been rounded differently.
    slack = 1e-6 * np.ptp(times) / len(times) if "f" in (times.dtype.kind, starts.dtype.kind) else 0
    edges = np.searchsorted(times + slack if slack else times, [starts, ends]).T.tolist()
    covering = np.full(len(times), -1)
    for row, (first, stop) in zip(rows, edges, strict=True):
        if (other := covering[first:stop].max(initial=-1)) >= 0:
            raise ValueError(
                f"{table.where(row)} overlaps {table.line(other)}. A frame has one label, and ends are excluded."
            )
        covering[first:stop] = row
        used.update([row] * (first < stop))
    if covering.max() < 0:
        log.name(f"dropped the recordings that {Path(table.path).name} does not list", [one.name], limit=8)
        return None
    return replace(
        _with_values(one, covering, keys, table),
        borders=tuple((np.flatnonzero(np.diff(covering)) + 1).tolist()),
    )
