"""The page's tables."""

from collections import Counter
from typing import Any, NamedTuple

import numpy as np

from owbench.inspection.summary import Summary
from owbench.words import listed, natural_key

MAX_ROWS = 2000
MAX_CLASS_COLUMNS = 50


class Table(NamedTuple):
    """A header and rows of text. The first `n_text` columns are aligned to the left."""

    header: list[str]
    rows: list[list[str]]
    caption: str
    n_text: int = 1


def class_table(summary: Summary) -> Table | None:
    """Count each class's sequences, sides, groups and frames."""
    data, rows = summary.data, []
    for label in summary.classes:
        own = data.y == label
        row: dict[str, Any] = {"Class": str(label), "Sequences": own.sum()}
        if data.is_test is not None:
            row |= {"Train": (own & ~data.is_test).sum(), "Test": (own & data.is_test).sum()}
        for title, values in (("Recordings", data.bundles), ("Groups", data.groups)):
            if values is not None:
                row[title] = len(np.unique(values[own]))
        lengths = summary.lengths[own]
        rows.append(row | {"Shortest": lengths.min(), "Median": np.median(lengths), "Longest": lengths.max()})
    return _table(rows, "Lengths are in frames.")


def group_table(summary: Summary) -> Table | None:
    """Count each group's sequences, by class."""
    if (data := summary.data).groups is None:
        return None
    groups, classes = data.groups.tolist(), summary.classes[:MAX_CLASS_COLUMNS]
    totals = Counter(groups)
    pairs = Counter(zip(groups, [] if data.y is None else data.y.tolist(), strict=False))
    rows = [
        [str(group), f"{totals[group]:,}", *(f"{pairs[group, label]:,}" for label in classes)]
        for group in sorted(totals, key=natural_key)[:MAX_ROWS]
    ]
    caption = "Sequences of each group and class." if classes else "Sequences of each group."
    if len(classes) < len(data.classes):
        caption += f" The first {len(classes)} classes are shown."
    return Table(["Group", "All", *map(str, classes)], rows, caption + _cut_off(len(totals)))


def channel_table(summary: Summary) -> Table | None:
    """Give each channel's scale, and the number of sequences in which it is constant."""
    columns = {
        "Mean": summary.mean,
        "Std. dev.": summary.std,
        "Minimum": summary.low,
        "Maximum": summary.high,
    }
    rows = [
        {"Channel": name}
        | {title: f"{values[index]:.4g}" for title, values in columns.items()}
        | {"Constant in": summary.is_flat[:, index].sum()}
        for index, name in enumerate(summary.channels)
    ]
    return _table(
        rows, "The last column counts the sequences of ten frames or more in which it never changes."
    )


def duplicate_table(summary: Summary) -> Table | None:
    """List each set of copies."""
    data = summary.data
    sides = None if data.is_test is None else np.where(data.is_test, "test", "train")
    ids = np.arange(len(data.X)) if data.ids is None else data.ids
    columns = {"Sequences": ids, "Labels": data.y, "Groups": data.groups, "Sides": sides}
    present = {title: values for title, values in columns.items() if values is not None}
    rows = [
        {title: listed(dict.fromkeys(values[members].tolist())) for title, values in present.items()}
        | {"Copies": len(members)}
        for members in summary.duplicates
    ]
    return _table(
        rows,
        "Each row is a set of sequences whose frames are equal, or differ only by rounding.",
        len(present),
    )


def _table(rows: list[dict[str, Any]], caption: str, n_text: int = 1) -> Table | None:
    if not rows:
        return None
    cells = [
        [cell if isinstance(cell, str) else f"{cell:,.0f}" for cell in row.values()]
        for row in rows[:MAX_ROWS]
    ]
    return Table(list(rows[0]), cells, caption + _cut_off(len(rows)), n_text)


def _cut_off(n_rows: int) -> str:
    return f" The first {MAX_ROWS:,} of {n_rows:,} rows are shown." if n_rows > MAX_ROWS else ""
