"""NumPy and MATLAB files as plain variables: arrays, and lists for cell arrays. Nothing is unpickled."""

from pathlib import Path
from typing import Any

import numpy as np


def load_numpy(path: Path) -> dict[str, Any]:
    """An .npz file's arrays, or an .npy file's one array as X."""
    try:
        with path.open("rb") as file:
            stored = np.load(file, allow_pickle=False)
            return {"X": stored} if isinstance(stored, np.ndarray) else dict(stored)
    except Exception as error:  # a damaged file can fail in zipfile, zlib or NumPy, each in its own way
        if "Object arrays" in str(error):
            raise ValueError(
                f"{path} holds pickled Python objects, which could run code and are not loaded. Save it with "
                "np.savez(path, X=np.concatenate(X), lengths=[len(x) for x in X], y=np.array(list(y)))."
            ) from None
        raise ValueError(f"Cannot read {path}: it is cut off, damaged or no NumPy file.") from None


def load_matlab(path: Path, **options: Any) -> dict[str, Any]:
    """The variables as `scipy.io.loadmat` gives them."""
    from scipy.io import loadmat

    try:
        with path.open("rb") as file:
            stored = loadmat(file, **options)
    except NotImplementedError:
        raise ValueError(f"{path} is a MATLAB v7.3 file. Save it again with save(..., '-v7').") from None
    except Exception as error:  # likewise
        raise ValueError(f"Cannot read {path}: it is cut off, damaged or no MATLAB file ({error}).") from None
    return {name: value for name, value in stored.items() if not name.startswith("__")}


def load_cells(path: Path) -> dict[str, Any]:
    """A MATLAB file's variables, with cell arrays as lists and a struct's fields as variables."""
    # Unsqueezed, or a sequence of one frame could not be told from one of one feature.
    variables = {}
    for name, value in load_matlab(path).items():
        if isinstance(value, np.ndarray) and value.dtype.names:
            for field in value.dtype.names:
                variables[field] = _unwrap(value[field].item() if value.size == 1 else value[field])
        else:
            variables[name] = _unwrap(value)
    return variables


def _unwrap(value: Any) -> Any:
    if isinstance(value, np.ndarray) and value.dtype == object:
        return [_unwrap(cell) for cell in value.ravel(order="F")]
    return value
