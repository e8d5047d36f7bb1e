"""`dataset=file`: the user's own data, from a path to a checked `Dataset`."""

from os import PathLike
from pathlib import Path

from owbench.datasets.cautions import cautions
from owbench.datasets.dataset import Dataset
from owbench.datasets.missing import POLICIES, resolve_missing
from owbench.datasets.options import Options
from owbench.datasets.recordings import Recordings
from owbench.datasets.windows import cut_windows
from owbench.parameters import check_choice, check_count, check_number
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
    group: str | None = None,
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
) -> Dataset:
    """Your own data: a CSV, TSV or Parquet table, .ts, .npz, .mat, or a folder.

    Parameters
    ----------
    path : path
        The file or folder.
    test_path : path, optional
        The test set, where `path` holds only the training set.
    sequence : str or list of str, optional
        The column, or columns, that tell sequences apart. Without one, a table is a continuous recording.
    label : str, optional
        The column or variable of class labels; by default label, activity or class.
    time : str, optional
        The column that orders the frames; by default time, timestamp, datetime or frame.
    split : str, optional
        The column or variable that says train or test; by default split.
    group : str, optional
        The column or variable of subjects; by default group, subject, participant or user.
    features : list of str, optional
        The feature columns, in order (`acc_*` is a pattern); by default all that play no other part.
    ignore : list of str, optional
        Columns to leave out, or patterns of them.
    window : int, optional
        Cut every recording into windows of this many frames.
    step : int, optional
        Frames from one window's start to the next; by default `window`.
    gap : float, optional
        Cut where time jumps by more than this (seconds, for date-times). By default a continuous
        recording is cut at five times its usual step.
    missing : {"error", "drop", "interpolate"}, optional
        What to do with a frame that lacks a value. By default an error, unless a .ts header declares them.
    decimal : {"point", "comma"}, optional
        The decimal mark, where a file leaves it in doubt. The other mark then groups thousands.
    time_format : str, optional
        A `strptime` format, where dates are ambiguous.
    encoding : str
        The encoding of text files without a byte-order mark.
    transpose : bool
        Arrays are stored as (features, frames).
    labelled : bool
        False accepts data without labels.
    """
    from owbench.datasets.formats.dispatch import name_of, read  # imports pyarrow and pandas

    check_choice("dataset.missing", missing, POLICIES)
    check_choice("dataset.decimal", decimal, (None, "point", "comma"))
    if gap is not None:
        check_number("dataset.gap", gap, above=True)
    if window is not None:
        window = check_count("dataset.window", window)
        step = window if step is None else check_count("dataset.step", step)
    elif step is not None:
        raise ValueError("dataset.step needs dataset.window, the number of frames in a window.")
    options = Options(
        sequence, label, time, split, group, features, ignore,
        gap, missing, decimal, time_format, encoding, transpose, labelled,
    )  # fmt: skip

    source = _existing(path)
    recordings = read(source, None if test_path is None else _existing(test_path), options)
    recordings = resolve_missing(recordings, missing)
    warnings = cautions(recordings)
    bundles = None
    if window and step:
        recordings, bundles = cut_windows(
            recordings, window, step, labelled and _splits_by_bundle(recordings)
        )
    if labelled:
        _drop_one_sided_split(recordings)
    return Dataset(
        recordings.X,
        recordings.y,
        recordings.groups,
        recordings.is_test,
        name=name_of(source),
        feature_names=recordings.feature_names,
        ids=recordings.ids,
        bundles=bundles,
        notes=tuple(recordings.notes),
        warnings=warnings,
        class_order=recordings.class_order,
    )


def _existing(path: str | PathLike[str]) -> Path:
    if path in (None, ""):
        raise ValueError("dataset=file needs dataset.path, a file or folder.")
    source = Path(str(path)).expanduser()
    if not source.exists():
        raise ValueError(f"There is no file or folder {source} (looked for {source.absolute()}).")
    return source


def _splits_by_bundle(recordings: Recordings) -> bool:
    has_groups = recordings.groups is not None and len(set(recordings.groups.tolist())) > 1
    has_split = recordings.is_test is not None and len(set(recordings.is_test.tolist())) > 1
    return not has_groups and not has_split


def _drop_one_sided_split(recordings: Recordings) -> None:
    if recordings.is_test is not None and len(set(recordings.is_test.tolist())) == 1:
        side = "test" if recordings.is_test[0] else "train"
        recordings.notes.append(f"every sequence is marked {side}, which is no split")
        recordings.is_test = None
