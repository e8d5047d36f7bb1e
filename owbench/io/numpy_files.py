"""NumPy files as named arrays. Nothing is unpickled."""

import zipfile
from pathlib import Path
from typing import IO, Any

import numpy as np
from numpy.lib import format as npy

from owbench.datasets.limits import Budget, TooLargeError


def numpy_variables(path: Path, budget: Budget) -> dict[str, Any]:
    """Return an .npz file's arrays, or an .npy file's one array as X."""
    with path.open("rb") as file:
        try:
            if file.read(len(npy.MAGIC_PREFIX)) == npy.MAGIC_PREFIX:
                file.seek(0)
                _count_array(file, path, budget)
                file.seek(0)
                return {"X": np.load(file, allow_pickle=False)}
            with zipfile.ZipFile(file) as archive:
                names = [name for name in archive.namelist() if name.endswith(".npy")]
                for name in names:
                    _count_array(archive.open(name), path, budget)
                return {name[:-4]: npy.read_array(archive.open(name), allow_pickle=False) for name in names}
        except (TooLargeError, MemoryError):
            raise
        except Exception as error:  # A damaged file can fail in zipfile, zlib or NumPy, each in its own way.
            if "Object arrays" in str(error):
                raise ValueError(
                    f"{path} holds pickled Python objects, which could run code and are not loaded. Save it "
                    "with np.savez(path, X=np.concatenate(X), lengths=[len(x) for x in X], "
                    "y=np.array(list(y)))."
                ) from None
            raise ValueError(f"Cannot read {path}: it is cut off, damaged or not a NumPy file.") from None


def _count_array(file: IO[bytes], path: Path, budget: Budget) -> None:
    read_header = npy.read_array_header_1_0 if npy.read_magic(file) == (1, 0) else npy.read_array_header_2_0
    shape, _, dtype = read_header(file)
    budget.spend_on_array(shape, dtype.itemsize, path)
