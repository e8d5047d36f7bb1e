"""A JSON file as a `Table`: its list of numbers, of frames or of records, or its columns."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from owbench.io.cells import is_list, read_features
from owbench.io.limits import CELL_BYTES
from owbench.io.options import Doubt, Log, Options
from owbench.io.roles import USUAL_NAMES, usual_role
from owbench.io.table import Table, array_table, arrow_table, dataframe_table
from owbench.words import listed

RATE_KEY = re.compile(
    r"(?i)(sampl(e|ing)|frame)?_?rate(_?hz)?|sampling_?frequency|fs|fps|(?P<step>interval_ms)"
)


class NoValuesError(ValueError):
    """A file has no numbers where they should be, as when a tracker has found no one in a frame."""


def read_json(path: Path, text: str, options: Options, log: Log) -> Table:
    """Read what `values` points to, or else the only list. A rate or a label may stand beside it."""
    log.used.add("values")
    log.budget.spend(4 * text.count(",") * CELL_BYTES, path)
    try:
        is_lines = bool(re.match(r"\s*[\[{].*[\]}] *\n\s*[\[{]", text))
        root = (
            [json.loads(line) for line in text.split("\n") if line.strip()] if is_lines else json.loads(text)
        )
        key = ".".join(re.findall(r"[^.\[\]]+", str(options.values))) if options.values is not None else None
        key, field = _up_to_records(root, key)
        leaves = dict(_leaves(root, "", key))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"Cannot read {path} as JSON: {error}.") from None
    lists = {name: value for name, value in leaves.items() if isinstance(value, list) and len(value) > 1}
    if key is None and len(lists) > 1 and not _are_columns(lists):
        parents = [name for name, n in Counter(name.rpartition(".")[0] for name in lists).items() if n > 1]
        hints = [(f"the values are in {name}", {"values": name}) for name in [*parents, *lists][:4] if name]
        raise Doubt(
            f"{path} has several lists; dataset.values is the path to one: {listed(lists, 20)}.", hints
        )
    chosen = (
        lists
        if key is None
        else {name: value for name, value in leaves.items() if f"{name}.".startswith(f"{key}.")}
    )
    if not any(isinstance(value, list) and value for value in chosen.values()):
        raise NoValuesError(
            f"{path} has no list of values{f' at {key} (dataset.values)' if key else ''}. It has: "
            f"{listed(leaves, 20)}."
        )
    table = _as_table(path, {name: value for name, value in chosen.items() if isinstance(value, list)})
    table = _with_frames_of_lists(table, field, options, log)
    return _with_details(
        table,
        {name: value for name, value in leaves.items() if not isinstance(chosen.get(name), list)},
        options,
        log,
    )


def _up_to_records(node: Any, key: str | None) -> tuple[str | None, str]:
    """Divide a path such as frames.joints into that of a list of records, and the field of each record."""
    steps = (key or "").split(".")
    for position, step in enumerate(steps):
        if isinstance(node, list) and step and not step.isdecimal():
            return ".".join(steps[:position]), ".".join(filter("*".__ne__, steps[position:]))
        node = (
            node.get(step)
            if isinstance(node, dict)
            else dict(enumerate(node)).get(int(step))
            if isinstance(node, list) and step
            else None
        )
    return key, ""


def _with_frames_of_lists(table: Table, field: str, options: Options, log: Log) -> Table:
    """Keep the records' chosen field and their roles. Without labels, a record's lists are one frame."""
    given = [name for role in USUAL_NAMES for name in options.as_text(role)]
    columns = dict(zip(table.names, table.columns, strict=True))
    chosen = [name for name in columns if not field or f"{name}.".startswith(f"{field}.")]
    if not chosen:
        raise ValueError(
            f"{table.path}: the records have no {field!r} (dataset.values). They have: {listed(columns)}."
        )
    kept = [name for name in columns if name in (*chosen, *given) or usual_role(name)]
    log.name("keys not used", (name for name in columns if name not in kept), limit=40)
    table = replace(table, names=kept, columns=[columns[name] for name in kept])
    if options.row or options.label in kept or "label" in map(usual_role, kept):
        return table
    names, flat = list[str](), list[Any]()
    for position, name in enumerate(kept):
        if is_list(columns[name]):
            values, own = read_features(table, [position], replace(options, row="frame"))
            names, flat = names + own, flat + list(values.T)
        else:
            names, flat = [*names, name], [*flat, columns[name]]
    return arrow_table(table.path, names, flat, has_header=table.has_header)


def _leaves(node: Any, name: str, wanted: str | None) -> Iterator[tuple[str, Any]]:
    """Yield the values and lists by their paths. Long lists are entered only on the way to `wanted`."""
    is_entered = isinstance(node, list) and node and name != wanted
    if is_entered and (
        f"{wanted}".startswith(f"{name}.")
        or (wanted and not name)
        or (name and len(node) == 1 and isinstance(node[0], dict))
    ):
        node = dict(enumerate(node))
    if not isinstance(node, dict):
        yield name, node
        return
    for key, child in node.items():
        yield from _leaves(child, f"{name}.{key}" if name else str(key), wanted)


def _are_columns(lists: dict[str, list[Any]]) -> bool:
    """Whether the lists are flat and of one length, and stand at the top."""
    is_flat = not any("." in name or isinstance(values[0], list | dict) for name, values in lists.items())
    return is_flat and len(set(map(len, lists.values()))) == 1


def _as_table(path: Path, lists: dict[str, list[Any]]) -> Table:
    first, *others = lists.values()
    try:
        if others:
            names = [name.removeprefix(f"{next(iter(lists)).rpartition('.')[0]}.") for name in lists]
            return dataframe_table(pd.DataFrame(dict(zip(names, lists.values(), strict=True))), path)
        if isinstance(first[0], dict):
            return dataframe_table(pd.json_normalize(first), path)
        return array_table(path, np.array(first, dtype=np.float64))
    except (ValueError, TypeError, AttributeError, OverflowError):
        raise ValueError(
            f"{path}: {listed(lists) or 'the list'} must hold numbers, lists of numbers of one length, or "
            "records."
        ) from None


def _with_details(table: Table, others: dict[str, Any], options: Options, log: Log) -> Table:
    """Take a rate, a label, a group and a side from the single values, and name the rest."""
    given = [name for role in ("label", "group", "split") for name in options.as_text(role)]
    for name, value in others.items():
        stated = RATE_KEY.fullmatch(name.rpartition(".")[2])
        if stated and isinstance(value, int | float) and value > 0:
            table = replace(table, rate=1000 / value if stated["step"] else float(value))
        elif isinstance(value, str | int) and (
            name in given or usual_role(name) in ("label", "group", "split")
        ):
            (column,) = dataframe_table(pd.DataFrame({name: [value] * len(table)})).columns
            table = replace(table, names=[*table.names, name], columns=[*table.columns, column])
        else:
            log.name("keys not used", [name], limit=40)
    return table
