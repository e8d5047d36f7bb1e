"""MATLAB files as named variables: arrays, and lists for cell arrays."""

import struct
import zlib
from pathlib import Path
from typing import IO, Any

import numpy as np

from owbench.datasets.limits import FLOAT_BYTES, Budget, TooLargeError

HEADER_BYTES = 128
COMPRESSED_ELEMENT = 15
# At most a thousand times this comes out of one chunk.
CHUNK_BYTES = 2**12


def matlab_variables(path: Path, budget: Budget) -> dict[str, Any]:
    """Return a MATLAB file's variables, with cell arrays as lists and a struct's fields as variables."""
    with path.open("rb") as file:
        if file.read(HEADER_BYTES)[-4:] in (b"\x00\x02IM", b"\x02\x00MI"):
            from owbench.io.hdf5 import matlab_73_variables

            return matlab_73_variables(path, budget)
    # Arrays are not squeezed, or a sequence of one frame could not be told from one of one feature.
    variables = {}
    for name, value in load_matlab(path, budget).items():
        if isinstance(value, np.ndarray) and value.dtype.names:
            for field in value.dtype.names:
                variables[field] = _unwrap(value[field].item() if value.size == 1 else value[field])
        else:
            variables[name] = _unwrap(value)
    return variables


def load_matlab(path: Path, budget: Budget, **options: Any) -> dict[str, Any]:
    """Return the variables as `scipy.io.loadmat` gives them. It reads the formats before version 7.3."""
    from scipy.io import loadmat, whosmat

    with path.open("rb") as file:
        try:
            _count_unpacked(file, path, budget)
            for _, shape, kind in whosmat(file):
                if kind in ("cell", "struct"):
                    budget.spend_on_sequences(int(np.prod(shape, dtype=object)), path)
            stored = loadmat(file, **options)
        except (TooLargeError, MemoryError):
            raise
        except NotImplementedError:
            raise ValueError(f"{path} is a MATLAB 7.3 file. Save it again with save(..., '-v7').") from None
        except Exception as error:  # A damaged file can fail in zlib, NumPy or SciPy, each in its own way.
            raise ValueError(
                f"Cannot read {path}: it is cut off, damaged or not a MATLAB file ({error})."
            ) from None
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
    if isinstance(value, np.ndarray) and value.dtype == object:
        return [_unwrap(cell) for cell in value.ravel(order="F")]
    return value
