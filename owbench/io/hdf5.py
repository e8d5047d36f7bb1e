"""HDF5 files, and MATLAB 7.3 files, which are HDF5 inside, as named variables."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np

from owbench.datasets.limits import Budget
from owbench.datasets.takes import natural_order


def hdf5_variables(path: Path, budget: Budget, label_names: Collection[str]) -> dict[str, Any]:
    """Return the data sets by their paths, such as "train/X".

    Data sets with an attribute in `label_names` are sequences. They become the list X, and each attribute
    that they share becomes a variable.
    """
    with _opened(path) as file:
        stored = dict(sorted(_arrays(file, path).items(), key=lambda item: natural_order(item[0])))
        for array in stored.values():
            _count(array, path, budget)
        labelled = [
            array for array in stored.values() if any(name.casefold() in label_names for name in array.attrs)
        ]
        if not labelled:
            return {name: _values(array) for name, array in stored.items()}
        shared = set.intersection(*(set(array.attrs) for array in labelled))
        if not any(name.casefold() in label_names for name in shared):
            raise ValueError(f"{path}: the data sets keep their labels in attributes of different names.")
        variables = {name: [np.asarray(array.attrs[name]) for array in labelled] for name in sorted(shared)}
        return variables | {"X": [_values(array) for array in labelled]}


def matlab_73_variables(path: Path, budget: Budget) -> dict[str, Any]:
    """Return the variables as `matlab_variables` does for older files."""

    def convert(node: h5py.Dataset | h5py.Group) -> Any:
        if not isinstance(node, h5py.Dataset):
            return None  # A struct inside a cell is not a sequence, as a later error will say.
        if node.attrs.get("MATLAB_empty"):
            return np.empty((0, 0))
        _count(node, path, budget)
        values = node[()]
        if h5py.check_ref_dtype(node.dtype):
            return [convert(file[reference]) for reference in values.ravel()]
        # MATLAB stores its arrays by column, so HDF5 sees their axes in reverse.
        if node.attrs.get("MATLAB_class") in (b"char", "char"):
            return np.array([row.astype("<u2").tobytes().decode("utf-16-le") for row in values.T])
        return values.T

    with _opened(path) as file:
        stored = {name: array for name, array in _arrays(file, path).items() if not name.startswith("#")}
        return {name.rpartition("/")[2]: convert(array) for name, array in stored.items()}


@contextmanager
def _opened(path: Path) -> Iterator[h5py.File]:
    try:
        with h5py.File(path, "r", locking=False) as file:
            yield file
    except (OSError, KeyError, TypeError, RuntimeError, UnicodeError) as error:
        raise ValueError(f"Cannot read {path}: it is cut off, damaged or not HDF5 ({error}).") from None


def _arrays(file: h5py.File, path: Path) -> dict[str, h5py.Dataset]:
    """Every data set in the file. Links to other files are not followed."""
    found = {}

    def collect(name: str, node: h5py.Dataset | h5py.Group) -> None:
        if "pandas_type" in node.attrs:
            raise ValueError(
                f"{path} was written by pandas, whose HDF5 files may hold pickles. If you trust it, use "
                "owbench.datasets.from_dataframe(pandas.read_hdf(path)), or save the table as Parquet."
            )
        if isinstance(node, h5py.Dataset) and node.shape is not None:
            found[name] = node

    file.visititems(collect)
    return found


def _count(array: h5py.Dataset, path: Path, budget: Budget) -> None:
    if array.external or array.is_virtual:
        raise ValueError(f"{path}: {array.name} keeps its values in other files. Store them in this one.")
    if array.dtype == object:
        budget.spend_on_sequences(array.size, path)
    # A chunk is unpacked whole, even if it is larger than the array.
    budget.spend_on_array(max(array.shape, array.chunks or (), key=np.prod), array.dtype.itemsize, path)


def _values(array: h5py.Dataset) -> Any:
    if h5py.check_string_dtype(array.dtype):
        return np.array(array.asstr("utf-8")[()], dtype=str)
    return list(array[()].ravel()) if h5py.check_vlen_dtype(array.dtype) else np.asarray(array[()])
