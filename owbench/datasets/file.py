"""`dataset=file`: the user's own data, from a path to a checked `Dataset`."""

from os import PathLike
from typing import Any

from owbench.datasets.assembly import assemble
from owbench.datasets.dataset import Dataset
from owbench.datasets.options import Options
from owbench.registry import register


@register("dataset", "file")
def file(
    path: str | PathLike[str],
    *,
    test_path: str | PathLike[str] | None = None,
    sequence: str | list[str] | None = None,
    label: str | None = None,
    time: str | None = None,
    split: str | None = None,
    group: str | list[str] | None = None,
    features: str | list[str] | None = None,
    ignore: str | list[str] | None = None,
    window: int | None = None,
    step: int | None = None,
    gap: float | None = None,
    missing: str | None = None,
    decimal: str | None = None,
    time_format: str | None = None,
    encoding: str = "utf-8",
    transpose: bool = False,
    labelled: bool = True,
    drop_labels: list[Any] | None = None,
    format: str | None = None,
    separator: str | None = None,
    header: int | list[int] | None = None,
    skip: int | None = None,
    names: list[str] | None = None,
    row: str | None = None,
    n_features: int | None = None,
    empty_line: str | None = None,
    sheet: str | int | None = None,
    parts: list[str] | None = None,
) -> Dataset:
    """Your own data: tables, spreadsheets, .ts, ARFF or arrays, in a file, a folder or a path pattern.

    Parameters
    ----------
    path : path
        A file, a folder, or a pattern with `*` and the fields {label}, {group}, {split}, {sequence},
        {frame} and {part}.
    test_path : path, optional
        The test set, where `path` holds only the training set.
    sequence : str or list of str, optional
        The column, or columns, that tell sequences apart. Without one, a table is a continuous recording.
    label : str, optional
        The column or variable of class labels; by default label, activity or class. Without a header, a
        column is named by its position from 0.
    time : str, optional
        The column that orders the frames; by default time, timestamp, datetime or frame.
    split : str, optional
        The column or variable that says train or test; by default split.
    group : str or list of str, optional
        The columns or variable of subjects; by default group, subject, participant or user.
    features : list of str, optional
        The feature columns, in order (`acc_*` is a pattern); by default all that have no other role.
    ignore : list of str, optional
        Columns to leave out, or patterns of them.
    window : int, optional
        Cut every recording into windows of this many frames.
    step : int, optional
        Frames from one window's start to the next; by default `window`.
    gap : float, optional
        Cut where time jumps by more than this (seconds, for date-times). By default a gap is five times
        the median step, or 25 times on an uneven clock.
    missing : {"error", "drop", "interpolate"}, optional
        What to do with a frame that lacks a value. By default an error, unless a .ts header declares them.
    decimal : {"point", "comma"}, optional
        The decimal mark, where a file leaves it in doubt. The other mark then groups thousands.
    time_format : str, optional
        A `strptime` format, where dates are ambiguous.
    encoding : str
        The encoding of text files without a byte-order mark.
    transpose : bool
        Arrays, or the values in a row, are stored as (features, frames).
    labelled : bool
        False accepts data without labels.
    drop_labels : list, optional
        Labels that are not classes, such as the mark of a pause. Their frames are in no sequence.
    format : {"table", "parquet", "excel", "ts", "arff", "numpy", "matlab", "hdf5"}, optional
        How to read the files; by default their endings decide.
    separator : str, optional
        What separates a table's cells: tab, space, comma, semicolon or any one character.
    header : int or list of int, optional
        The number of header rows, which are joined into the columns' names. 0 means that there is none.
        A list gives their lines from 0, as in pandas.
    skip : int, optional
        The number of lines above the table. By default, titles and export details are found and skipped.
    names : list of str, optional
        The columns' names, for a table without a header. With `header`, they replace the header's names.
    row : {"frame", "sequence"}, optional
        What a row of a table or matrix holds. By default a table's row is a frame.
    n_features : int, optional
        With `row=sequence`, the number of values in each frame; by default 1.
    empty_line : {"skip", "end"}, optional
        Whether an empty line is skipped, or ends a sequence. By default it is skipped with a warning.
    sheet : str or int, optional
        A spreadsheet's sheet, by name or by position from 0; by default the first.
    parts : list of str, optional
        The values of {part} to read, in order; by default all.

    Returns
    -------
    Dataset
        The sequences, as views of the recordings that they were cut from.
    """
    given = {name: value for name, value in locals().items() if name not in ("path", "test_path")}
    from owbench.io.dispatch import read  # This imports pyarrow and pandas, which is slow.

    options = Options(**given)
    try:
        reading, name = read(path, test_path, options)
        return assemble(reading, options, name)
    except OSError as error:
        raise ValueError(f"Cannot read {error.filename or path}: {error.strerror or error}.") from None
    except MemoryError:
        raise ValueError(f"{path} does not fit in the memory. Store fewer sequences or frames.") from None
