"""A JSON file as a `Table`: its list of numbers, of frames or of records, or its columns."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from owbench.io.limits import CELL_BYTES
from owbench.io.options import Doubt, Log, Options
from owbench.io.roles import usual_role
from owbench.io.table import Table, array_table, dataframe_table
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
        leaves = dict(_leaves(root, "", key))
    except (ValueError, RecursionError) as error:
        raise ValueError(f"Cannot read {path} as JSON: {error}.") from None
    lists = {name: value for name, value in leaves.items() if isinstance(value, list) and len(value) > 1}
    if key is None and len(lists) > 1 and not _are_columns(lists):
        hints = [(f"the values are in {name}", {"values": name}) for name in list(lists)[:4]]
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
    return _with_details(
        table,
        {name: value for name, value in leaves.items() if not isinstance(chosen.get(name), list)},
        options,
        log,
    )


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
