"""A time column as numbers, date-times or durations."""

import warnings
from contextlib import suppress

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from pandas.tseries.api import guess_datetime_format

from owbench.datasets.options import Options
from owbench.io.numeric import as_floats, read_features
from owbench.io.table import Table
from owbench.io.text import MISSING, is_number

REMEDY = "Give a date's format, as in \"dataset.time_format='%d/%m/%Y %H:%M:%S'\"."


def read_times(table: Table, position: int, options: Options) -> np.ndarray:
    """Return the times, with NaN or NaT where one is missing. Date-times with a zone are given in UTC."""
    column, time_format = table.columns[position], options.time_format
    if pa.types.is_timestamp(column.type) or pa.types.is_duration(column.type):
        return column.to_numpy()
    options.use("time_format")
    if not time_format and (numbers := _numbers(table, position, options)) is not None:
        return numbers

    if pa.types.is_nested(column.type):
        raise ValueError(f"{table.path}: column {table.names[position]!r} must hold times, not lists.")
    column = column.cast(pa.string())
    if not time_format:  # Fractions of a second may have a decimal comma too.
        column = pc.replace_substring_regex(column, r"(:\d\d),(\d)", r"\1.\2")
    column = pc.if_else(pc.is_in(pc.utf8_lower(column), pa.array([*MISSING, "nat"])), None, column)
    cells = column.to_pandas()
    present = cells.notna().to_numpy()
    if not present.any():
        return np.full(len(cells), np.nan)
    readings = _readings(cells, cells[present].iloc[0], time_format)
    valid = [times for times in readings if not np.isnan(times[present]).any()]
    if not valid:
        row = max(int(np.argmax(np.isnan(times) & present)) for times in readings)
        raise ValueError(
            f"{table.where(row)}: {cells[row]!r} in column {table.names[position]!r} is not a valid "
            f"timestamp. A number must be plain, without thousands marks. {REMEDY}"
        )
    # Day-first and month-first agree on all that matters while every row is on one day.
    differs = present & (valid[0] - valid[0][present].min() != valid[-1] - valid[-1][present].min())
    if differs.any():
        row = int(np.argmax(differs))
        raise ValueError(f"{table.where(row)}: {cells[row]!r} may have the day or the month first. {REMEDY}")
    return valid[0]


def _numbers(table: Table, position: int, options: Options) -> np.ndarray | None:
    """Whole numbers stay integers, because a float cannot hold nanoseconds since 1970."""
    column = table.columns[position]
    if column.type == pa.string() and is_number(column[0].as_py()):
        has_comma = pc.match_substring(column, ",")
        if pc.all(has_comma).as_py() and options.decimal != "point":
            column = pc.replace_substring(column, ",", ".")
        elif pc.any(has_comma).as_py() or (
            options.decimal == "comma" and pc.any(pc.match_substring(column, ".")).as_py()
        ):
            return read_features(table, [position], options)[0][:, 0]  # A mark may group thousands.
    numbers = as_floats(column)
    if numbers is not None and not pa.types.is_floating(column.type) and (numbers == numbers.round()).all():
        with suppress(pa.ArrowException):
            return column.cast(pa.int64()).to_numpy()
    return numbers


def _readings(cells: pd.Series, first: str, time_format: str | None) -> list[np.ndarray]:
    """The column under each format that its first cell allows, with NaN where that format fails."""

    def under(pattern: str) -> np.ndarray:
        return (
            pd.to_datetime(cells, format=pattern, errors="coerce", utc=True).dt.tz_localize(None).to_numpy()
        )

    if time_format:
        return [under(time_format)]
    if is_number(first):
        return [pd.to_numeric(cells.str.replace(",", "."), errors="coerce").to_numpy(np.float64)]
    if first[:4].isdigit():
        return [under("ISO8601")]
    with warnings.catch_warnings(action="ignore"):
        patterns = {guess_datetime_format(first, dayfirst=dayfirst) for dayfirst in (False, True)} - {None}
    if patterns:
        return [under(pattern) for pattern in sorted(patterns)]
    return [pd.to_timedelta(cells, errors="coerce").to_numpy()]
