"""One entry point for named data sets, files and DataFrames."""

import re
from dataclasses import fields
from inspect import Parameter
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from owbench import registry
from owbench.datasets.cutting import cut
from owbench.datasets.dataset import Dataset
from owbench.datasets.file import from_files, with_hints, with_recipe
from owbench.io.options import ModelInput, Options
from owbench.io.recording import Recording
from owbench.words import suggest

if TYPE_CHECKING:
    import pandas as pd

DATAFRAME_OPTIONS = tuple(
    field.name for field in fields(Options) if field.name not in ("path", "test_path", "labels", "groups")
)


def load(name_or_path: str | PathLike[str], *, like: ModelInput | None = None, **options: Any) -> Dataset:
    """Load a registered data set, or the data in a file, a folder or a path pattern.

    Parameters
    ----------
    name_or_path : str or path
        A name from ``owbench list``, or a path such as ``"emg/{group}/*.txt"``. A name wins over a folder
        of the same name: write ``./name`` for the folder.
    like : ModelInput, optional
        What a saved model takes. Files are then read with its features and at its rate, and need no labels.
    **options
        The data set's config keys, without ``dataset.``. For files, `owbench.datasets.file.file` lists them.

    Returns
    -------
    Dataset
        The raw frames, before any feature step.

    Examples
    --------
    >>> data = load("japanese_vowels")
    >>> len(data.X_train), len(data.X_test), data.n_features
    (270, 370, 12)
    """
    if is_name(name_or_path):
        component = registry.get("dataset", str(name_or_path))
    else:
        component = registry.get("dataset", "file")
        options = {"path": name_or_path, **options}
    _check_known(options, list(component.defaults), f"The data set {component.name}")
    for option, default in component.defaults.items():
        if default is Parameter.empty and option not in options:
            raise ValueError(f"The data set {component.name} needs the option {option}.")
    is_for_model = like and component.name == "file"
    return from_files(Options(like=like, **options)) if is_for_model else component.build(**options)


def load_recordings(name_or_path: str | PathLike[str], **options: Any) -> list[Recording]:
    """Load the recordings as they were made, without cutting them at labels, gaps or windows.

    Parameters
    ----------
    name_or_path : str or path
        A name or path, as for `load`. Files need no labels, and may be labelled in part.
    **options
        The options of `load`, except `window` and `step`. Frames with a label in `drop_labels` are kept,
        and are False in `Recording.marked`.

    Returns
    -------
    list of Recording
        One for each file, sequence key or group, with its times and its label for each frame.

    Examples
    --------
    >>> load_recordings("japanese_vowels")[0].frames.shape
    (20, 12)
    """
    if options.get("window") is not None or options.get("step") is not None:
        raise ValueError("load_recordings does not cut windows. Leave out window and step, or use load.")
    if not is_name(name_or_path) or name_or_path == "file":
        options = {"labelled": False, **options}
    return list(load(name_or_path, **options).to_recordings())


def from_dataframe(frame: "pd.DataFrame", *, name: str = "data", **options: Any) -> Dataset:
    """Make a data set from a DataFrame, as `load` does from a table in a file.

    Parameters
    ----------
    frame : pandas.DataFrame
        By default, a row for each frame. The levels of a named index count as columns, and an index of
        date-times is the time.
    name : str
        What runs and reports call the data.
    **options
        The options of `load` for tables, such as `sequence`, `label`, `group`, `time` and `window`.

    Returns
    -------
    Dataset
        The checked sequences. They are copies of the DataFrame's values.

    Examples
    --------
    >>> import pandas as pd
    >>> frame = pd.DataFrame({"take": [1, 1, 2], "label": ["wave", "wave", "clap"], "x": [0.1, 0.4, 0.9]})
    >>> [x.shape for x in from_dataframe(frame, sequence="take").X]
    [(2, 1), (1, 1)]
    """
    from owbench.io.reading import read_dataframe

    _check_known(options, list(DATAFRAME_OPTIONS), "from_dataframe")
    given = Options(**options)
    data = with_hints(lambda own, log: cut(read_dataframe(frame, own, log), name, own, log), given)
    return data if given.like else with_recipe(data)


def _check_known(options: dict[str, Any], known: list[str], owner: str) -> None:
    if unknown := sorted(options.keys() - set(known)):
        raise ValueError(f"{owner} has no option {unknown[0]!r}. {suggest(unknown[0], known)}")


def is_name(source: str | PathLike[str]) -> bool:
    """Return whether `load` takes the source for a data set's name, and not for a path."""
    if not isinstance(source, str) or not re.fullmatch(r"\w+", source):
        return False
    return not Path(source).exists() or any(one.name == source for one in registry.components("dataset"))
