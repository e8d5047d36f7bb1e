"""`dataset=file`: the user's own data, from a path to a checked `Dataset`."""

import re
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from inspect import signature
from os import PathLike
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from owbench.datasets.cutting import cut
from owbench.datasets.dataset import Dataset
from owbench.io.limits import Budget
from owbench.io.options import Doubt, Log, Options
from owbench.io.recording import changed
from owbench.registry import register

SPREAD_RATIO = 10
# Of larger data, only evenly spaced frames are measured.
MAX_VALUES = 2_000_000


def _with_options(function: Callable[..., Dataset]) -> Callable[..., Dataset]:
    """Show the fields of `Options` as the keywords of a function, so that they are declared only once."""
    own = signature(function)
    keywords = [one for name, one in signature(Options).parameters.items() if name not in ("path", "like")]
    function.__signature__ = own.replace(parameters=[own.parameters["path"], *keywords])  # type: ignore[attr-defined]
    return function


@register("dataset", "file")
@_with_options
def file(path: str | PathLike[str], **options: Any) -> Dataset:
    """Your own data: tables, arrays, sound and more, in a file, a folder or a path pattern.

    A table may have commas, semicolons, tabs, bars or spaces between its cells, decimal commas, and a title
    above its header, within 200 lines. Text may be compressed as .gz, .bz2, .xz, .zst or .zip. Labels in text
    stay as written, so `NA`, `007` and `7` are three classes. Only spaces around a cell, the encoding of
    accents, and the apostrophe that protects `'=1` from a spreadsheet are normalised. In Parquet, JSON and
    DataFrames, a cell may hold a list: one feature over time, or with `row=frame` the features of a frame.

    In NumPy, MATLAB and HDF5 files, the sequences are `X`, `sequences` or `data`. They may be a 3-D array,
    padded with NaN or with `lengths`; all frames end to end, with `lengths` or `offsets`; a cell array; a
    cell of cells for each class; `arr_0`, `arr_1` and so on; a matrix with a sequence in each row; or HDF5
    data sets with their labels as attributes. Beside them stand `y` or `labels`, `groups` or `subjects`,
    `is_test` or `split`, and `rate` or `fs`. `X_train` and `y_test`, or structs or HDF5 groups called `train`
    and `test`, give a split. Frames shaped (joints, 3) are flattened. Pickles are refused.

    `NAME_TRAIN.ts`, .tsv or .arff finds `NAME_TEST` beside it, and their folder is enough. A .tsv file
    without a header has a label and a sequence in each row. In ARFF, the last nominal attribute is the label.

    Parameters
    ----------
    path : path
        A file, a folder, or a pattern with `*` and the fields {label}, {group}, {split}, {sequence},
        {frame} and {part}. It may lead into a zipped folder. Where a name matches in several ways, the
        earlier fields take the least text.
    test_path : path, optional
        The test set, where `path` holds only the training set.
    sequence : str or list of str, optional
        The column, or columns, that tell sequences apart. Without one, a table is a continuous recording.
    label : str, optional
        The column or variable of class labels; by default label, activity or class. Without a header, a
        column is named by its position from 0.
    time : str or list of str, optional
        The column that orders the frames; by default time, timestamp, datetime, frame, or a clock such as
        `Time (s)`. With several, each is the clock of the channels on its right, which are joined by time.
        A counter that wraps around at a power of two is continued.
    split : str, optional
        The column or variable that says train or test; by default split.
    group : str or list of str, optional
        The columns or variable of subjects; by default group, or a usual name for a person in any spelling,
        such as subject, participant_id, patient, user or speaker.
    features : list of str, optional
        The feature columns, in order (`acc_*` is a pattern); by default all that have no other role.
        Columns that are named here are not checked for counters, ids and labels.
    ignore : list of str, optional
        Columns to leave out, or patterns of them. They may also be in the file of `labels`.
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
    format : str, optional
        How to read the files: table, parquet, excel, ts, arff, numpy, matlab, hdf5, wav, edf, json, or the
        name of a reader plugin. By default their endings decide.
    separator : str, optional
        What separates a table's cells: tab, space, comma, semicolon or any one character.
    header : int or list of int, optional
        The number of header rows, which are joined into the columns' names. 0 means that there is none.
        A list gives their lines from 0, as in pandas.
    skip : int, optional
        The number of lines above the table. By default, titles and export details are found and skipped, and
        so are up to three leading rows whose values lie far outside all others.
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
        The values of {part} to read, in order; by default all. Parts are joined on the clock of the one with
        the most frames, by linear interpolation. Times that some part does not cover are dropped.
    labels : path, optional
        A table or array of labels, which may also have groups and a split. It is joined by its columns
        start and end (or duration), by a column of file names or sequence keys, or else by row. Ends are
        excluded. Their unit is the one in their names, as in `start_ms`, or else the time column's. Without
        either, they are seconds if they fit the rate, or else frames from 0. An EDF+ file gives its
        annotations. Fields and stars in this path stand for those in `path`. `label` names its column.
    groups : path, optional
        A file of groups, which is joined as `labels` is.
    values : str, optional
        The path to the numbers in a JSON file, such as `payload.values` or `people.0.pose_keypoints_2d`.
        Through a list of records, as in `frames.joints`, it takes that field of each.
    rate : float, optional
        Frames per second. Recordings that know another rate are resampled to it. By default it comes from
        the header or the times, whose unit is found from the column's name, or else from their size.
    resample : bool
        Whether recordings whose rates differ by more than 5% are brought to one: `rate`, or the commonest.
    short_events : bool
        Whether a run of a label that is shorter than `window` gets a window centred on it, or is dropped.

    Returns
    -------
    Dataset
        The sequences, as views of the recordings that they were cut from.
    """
    return with_recipe(from_files(Options(path=path, **options)))


def from_files(options: Options) -> Dataset:
    """Read and cut the data at `options.path`. A zipped folder is unpacked for as long as that takes."""
    from owbench.io.paths import as_path, name_of, unzip  # These import pyarrow and pandas, which is slow.
    from owbench.io.reading import read_files

    def build(options: Options, log: Log) -> Dataset:
        return cut(read_files(options, log), name_of(as_path(options.path)), options, log)

    def as_given(text: str) -> str:
        for folder, archive in archives.items():
            text = text.replace(str(folder), str(archive))
        return text

    archives: dict[Path, Path] = {}
    with TemporaryDirectory(prefix="owbench-") as scratch:
        try:
            paths = {
                name: unzip(Path(str(path)).expanduser(), Path(scratch), archives)
                for name in ("path", "test_path", "labels", "groups")
                if (path := getattr(options, name)) not in (None, "")
            }
            data = with_hints(build, replace(options, **paths), archives)  # type: ignore[arg-type]
        except OSError as error:
            problem = f"Cannot read {error.filename or options.path}: {error.strerror or error}."
            raise ValueError(as_given(problem)) from None
        except MemoryError:
            raise ValueError(f"{options.path} does not fit in the memory. Store fewer frames.") from None
        except ValueError as error:
            error.args = (as_given(str(error)),)
            raise
    hints = tuple(hint | ({"path": as_given(hint["path"])} if "path" in hint else {}) for hint in data.hints)
    return changed(data, warnings=tuple(map(as_given, data.warnings)), hints=hints)


def with_hints(
    build: Callable[[Options, Log], Dataset], options: Options, archives: dict[Path, Path] | None = None
) -> Dataset:
    """Build the data set. Where that raises a doubt, try each hint, and offer only those that work."""

    def works(changes: dict[str, Any], doubt: Doubt, topic: str = "", may_follow: bool = True) -> bool:
        if all(str(getattr(options, name)) == str(value) for name, value in changes.items()):
            return False
        try:
            # Missing values are another matter, with a message of their own.
            tried = replace(options, missing=options.missing or "drop", **changes)
            data = build(tried, trial := Log(Budget(archives)))
        except Doubt as other:  # It may lead to another question, if that can be settled in turn.
            further = [changes | hint[1] for hint in other.hints[::-1] if hint not in doubt.hints]
            return may_follow and not topic and any(works(more, other, may_follow=False) for more in further)
        except (ValueError, OSError):
            return False
        is_useless = _has_ids_as_labels(data) or ("label" in changes and len(data.classes) < 2)
        has_no_signal = "contents" in trial.warnings and "values" in changes
        return not (is_useless or has_no_signal or isinstance(trial.warnings.get(topic), Doubt))

    try:
        data = build(options, log := Log(Budget(archives)))
    except Doubt as doubt:
        doubt.keep_hints(partial(works, doubt=doubt))
        raise
    for topic, warning in log.warnings.items():
        if isinstance(warning, Doubt):
            warning.keep_hints(partial(works, doubt=warning, topic=topic))
    kept = [warning for warning in log.warnings.values() if not isinstance(warning, Doubt) or warning.hints]
    hints = tuple(warning.hints[-1][1] for warning in kept if isinstance(warning, Doubt))
    return changed(data, warnings=(*map(str, kept), *data.warnings), hints=hints)


def _has_ids_as_labels(data: Dataset) -> bool:
    """Whether most classes are numbered, and have one sequence. A file for each class is named in words."""
    sizes = Counter([] if data.y is None else data.y.tolist())
    lone = [label for label, size in sizes.items() if size == 1 and re.search(r"\d", str(label))]
    return len(lone) > max(2, len(sizes) / 2)


def with_recipe(data: Dataset) -> Dataset:
    """Let `features=auto` standardise, if one channel of the training side would dominate every distance."""
    X = data.X_train or data.X
    step = -(-sum(x.size for x in X) // MAX_VALUES)
    frames = np.concatenate([x[index % min(step, len(x)) :: step] for index, x in enumerate(X)])
    spreads = (frames - frames[0]).std(axis=0)
    # A constant channel adds nothing to any distance, so it does not count as narrow.
    varying = np.flatnonzero(spreads > 1e-12 * np.abs(frames[0]))
    if data.y is None or not len(varying) or spreads[varying].max() <= SPREAD_RATIO * spreads[varying].min():
        return data
    names = data.feature_names or [f"feature {index}" for index in range(data.n_features)]
    wide, narrow = (varying[pick(spreads[varying])] for pick in (np.argmax, np.argmin))
    note = (
        "features=auto standardises the channels, because their spreads differ more than tenfold (standard "
        f"deviation {spreads[wide]:.3g} for {names[wide]}, {spreads[narrow]:.3g} for {names[narrow]})"
    )
    return changed(data, recipe=(("standardise", {}),), notes=(*data.notes, note))
