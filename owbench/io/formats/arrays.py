"""NumPy, MATLAB and HDF5 files as named arrays, with lists for cell arrays. Nothing is unpickled."""

import struct
import zipfile
import zlib
from collections import Counter
from contextlib import suppress
from pathlib import Path
from typing import IO, Any

import h5py
import numpy as np
from numpy.lib import format as npy
from scipy.io import loadmat, whosmat
from scipy.io.matlab import MatlabOpaque

from owbench.io.limits import FLOAT_BYTES, Budget, RefusedError, failing_as
from owbench.io.options import Log, Options
from owbench.io.recording import SIDES
from owbench.io.text import natural_order
from owbench.io.variables import MATLAB_OBJECT, USUAL_NAMES

HEADER_BYTES = 128
COMPRESSED_ELEMENT = 15
# At most a thousand times this comes out of one chunk.
CHUNK_BYTES = 2**12


def read_numpy(path: Path, options: Options, log: Log) -> dict[str, Any]:
    """Return an .npz file's arrays, or an .npy file's one array as X."""
    with path.open("rb") as file, failing_as(path, "a NumPy file"):
        if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
            return {"X": _read_array(file, path, log.budget)}
        with zipfile.ZipFile(file) as archive:
            names = [name for name in archive.namelist() if name.endswith(".npy")]
            return {name[:-4]: _read_array(archive.open(name), path, log.budget) for name in names}


def _read_array(file: IO[bytes], path: Path, budget: Budget) -> np.ndarray:
    file.seek(0)
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    if dtype.hasobject:
        raise RefusedError(
            f"{path} holds pickled Python objects, which could run code and are not loaded. Save it with "
            "np.savez(path, X=np.concatenate(X), lengths=[len(x) for x in X], y=np.array(list(y)))."
        )
    budget.spend_on_array(shape, dtype.itemsize, path)
    file.seek(0)
    return npy.read_array(file, allow_pickle=False)


def read_matlab(path: Path, options: Options, log: Log) -> dict[str, Any]:
    """Return the variables. A struct's field is a variable too, named struct/field where that is needed."""
    variables = (_matlab_73 if _is_matlab_73(path) else _matlab_5)(path, log.budget)
    fields = {name: name.rpartition("/")[2] for name in variables}
    totals = Counter(fields.values())
    return {
        name if totals[field] > 1 or name.partition("/")[0].casefold() in SIDES else field: variables[name]
        for name, field in fields.items()
    }


def _is_matlab_73(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(HEADER_BYTES)[-4:] in (b"\x00\x02IM", b"\x02\x00MI")


def _matlab_5(path: Path, budget: Budget) -> dict[str, Any]:
    # Arrays are not squeezed, or a sequence of one frame could not be told from one of one feature.
    variables: dict[str, Any] = {}
    for name, value in load_matlab(path, budget).items():
        if isinstance(value, MatlabOpaque):  # Some versions of SciPy keep its name in its first field.
            variables[value[0][0].decode() if name == "None" else name] = MATLAB_OBJECT
        elif isinstance(value, np.ndarray) and value.dtype.names:
            for field in value.dtype.names:
                cells = value[field]
                variables[f"{name}/{field}"] = _unwrap(cells.item() if cells.size == 1 else cells)
        else:
            variables[name] = _unwrap(value)
    return variables


def load_matlab(path: Path, budget: Budget, **options: Any) -> dict[str, Any]:
    """Return the variables as `scipy.io.loadmat` gives them. It reads the formats before version 7.3."""
    if _is_matlab_73(path):
        raise ValueError(f"{path} is a MATLAB 7.3 file. Save it again with save(..., '-v7').")
    with path.open("rb") as file, failing_as(path, "a MATLAB file"):
        _count_unpacked(file, path, budget)
        with suppress(TypeError):  # It cannot list MATLAB's objects, such as a string.
            for _, shape, kind in whosmat(file):
                if kind in ("cell", "struct"):
                    budget.spend_on_sequences(int(np.prod(shape, dtype=object)), path)
        stored = loadmat(file, **options)
    return {name: value for name, value in stored.items() if not name.startswith("__")}


def _count_unpacked(file: IO[bytes], path: Path, budget: Budget) -> None:
    """SciPy cannot tell the sizes inside cells without loading them, so measure the compressed elements."""
    order = {b"IM": "<", b"MI": ">"}.get(file.read(HEADER_BYTES)[-2:])
    while order and len(tag := file.read(8)) == 8:
        kind, size = struct.unpack(f"{order}II", tag)
        end, unpacker = file.tell() + size, zlib.decompressobj()
        while kind == COMPRESSED_ELEMENT and (chunk := file.read(min(CHUNK_BYTES, end - file.tell()))):
            # MATLAB stores a whole number below 256 in one byte, whatever its type.
            budget.spend(len(unpacker.decompress(chunk)) * FLOAT_BYTES, path)
        file.seek(end)
    file.seek(0)


def _unwrap(value: Any) -> Any:
    if isinstance(value, MatlabOpaque):
        return MATLAB_OBJECT
    if isinstance(value, np.ndarray) and value.dtype == object:
        return [_unwrap(cell) for cell in value.ravel(order="F")]
    return value


def read_hdf5(path: Path, options: Options, log: Log) -> dict[str, Any]:
    """Return the data sets by their paths, such as "train/X".

    Data sets with a label among their attributes are sequences. They become the list X, and each attribute
    that they share becomes a variable.
    """
    label_names = {name.casefold() for name in options.as_text("label") or USUAL_NAMES["label"]}
    with failing_as(path, "HDF5"), h5py.File(path, "r", locking=False) as file:
        stored = dict(sorted(_arrays(file, path).items(), key=lambda item: natural_order(item[0])))
        for array in stored.values():
            _count(array, path, log.budget)
        labelled = [
            array for array in stored.values() if any(name.casefold() in label_names for name in array.attrs)
        ]
        if not labelled:
            return {name: _values(array) for name, array in stored.items()}
        names = {array.name[1:] for array in labelled}
        log.name("variables not used", (name for name in stored if name not in names))
        shared = set.intersection(*(set(array.attrs) for array in labelled))
        if not any(name.casefold() in label_names for name in shared):
            raise RefusedError(f"{path}: the data sets keep their labels in attributes of different names.")
        variables = {name: [np.asarray(array.attrs[name]) for array in labelled] for name in sorted(shared)}
        return variables | {"X": [_values(array) for array in labelled]}


def _matlab_73(path: Path, budget: Budget) -> dict[str, Any]:
    def convert(node: h5py.Dataset | h5py.Group) -> Any:
        if not isinstance(node, h5py.Dataset):
            return None  # A struct inside a cell is not a sequence, as a later error will say.
        if node.attrs.get("MATLAB_object_decode"):
            return MATLAB_OBJECT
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

    with failing_as(path, "HDF5"), h5py.File(path, "r", locking=False) as file:
        stored = {name: array for name, array in _arrays(file, path).items() if not name.startswith("#")}
        return {name: convert(array) for name, array in stored.items()}


def _arrays(file: h5py.File, path: Path) -> dict[str, h5py.Dataset]:
    """Every data set in the file. Links to other files are not followed."""
    found = {}

    def collect(name: str, node: h5py.Dataset | h5py.Group) -> None:
        if "pandas_type" in node.attrs:
            raise RefusedError(
                f"{path} was written by pandas, whose HDF5 files may hold pickles. If you trust it, use "
                "owbench.datasets.from_dataframe(pandas.read_hdf(path)), or save the table as Parquet."
            )
        if isinstance(node, h5py.Dataset) and node.shape is not None:
            found[name] = node

    file.visititems(collect)
    return found


def _count(array: h5py.Dataset, path: Path, budget: Budget) -> None:
    if array.external or array.is_virtual:
        raise RefusedError(f"{path}: {array.name} keeps its values in other files. Store them in this one.")
    if array.dtype == object:
        budget.spend_on_sequences(array.size, path)
    # A chunk is unpacked whole, even if it is larger than the array.
    budget.spend_on_array(max(array.shape, array.chunks or (), key=np.prod), array.dtype.itemsize, path)


def _values(array: h5py.Dataset) -> Any:
    if h5py.check_string_dtype(array.dtype):
        return np.array(array.asstr("utf-8")[()], dtype=str)
    return list(array[()].ravel()) if h5py.check_vlen_dtype(array.dtype) else np.asarray(array[()])
