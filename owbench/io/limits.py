"""Guards for the readers: a limit on what small files may expand to, and one error for damaged files."""

import math
import os
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

GB = 2**30
DEFAULT_MAX_GB = 2.0
VARIABLE = "OWBENCH_MAX_GB"
# Large files are allowed this many times their size, which is more than real data expands to.
MAX_EXPANSION = 40
FLOAT_BYTES = 8
# Roughly the memory for one sequence's Python objects, for one cell of a table while it is parsed, and for
# the copies of one byte of text.
SEQUENCE_BYTES = 1000
CELL_BYTES = 16
TEXT_FACTOR = 4


def max_bytes() -> float:
    """Return the limit, which the environment variable OWBENCH_MAX_GB changes."""
    text = os.environ.get(VARIABLE) or DEFAULT_MAX_GB
    try:
        limit = float(text)
    except ValueError:
        limit = math.nan
    if not limit > 0:
        raise ValueError(f"{VARIABLE} must be a number above 0; got {text!r}.")
    return limit * GB


class RefusedError(ValueError):
    """A file is sound, but is not read."""


class TooLargeError(RefusedError):
    """Data would need more memory than the limit allows."""


def too_large(what: str, size: float, limit: float, remedy: str) -> TooLargeError:
    """Make the error for data above the limit. `what` is the subject of its first sentence."""
    return TooLargeError(
        f"{what} would need at least {size / GB:.3g} GB of memory, and the limit is {limit / GB:.3g} GB. "
        f"{remedy}, or raise the limit with the environment variable {VARIABLE}."
    )


@contextmanager
def failing_as(path: Path, kind: str, warning: str = "(?!)") -> Iterator[None]:
    """Libraries fail on a damaged file in many ways, or only give a `warning`. Make one error of these."""
    try:
        with warnings.catch_warnings(action="ignore"):
            warnings.filterwarnings("error", warning)
            yield
    except (RefusedError, MemoryError, FileNotFoundError, PermissionError):
        raise
    except Exception as error:
        raise ValueError(f"Cannot read {path}: it is cut off, damaged or not {kind} ({error}).") from None


class Budget:
    """The memory that the files of one data set may take together.

    `archives` has the zip file of each folder that was unpacked from one. `files` are those seen so far.
    """

    def __init__(self, archives: dict[Path, Path] | None = None) -> None:
        self.files: dict[Path, None] = {}
        self._archives = archives or {}
        self._spent, self._on_disk, self._limit = 0.0, 0, max_bytes()

    def spend(self, size: float, path: Path | str) -> None:
        """Count `size` bytes that `path` is about to need. Raise TooLargeError if they pass the limit."""
        if not isinstance(path, Path):  # The data is in memory already.
            return
        path = next((file for folder, file in self._archives.items() if path.is_relative_to(folder)), path)
        if path not in self.files:
            self.files[path] = None
            self._on_disk += path.stat().st_size
        self._spent += size
        if self._spent > (limit := max(self._limit, MAX_EXPANSION * self._on_disk)):
            what = f"{path} and the files before it" if len(self.files) > 1 else str(path)
            raise too_large(f"When unpacked, {what}", self._spent, limit, "Store fewer sequences or frames")

    def spend_on_sequences(self, n_sequences: int, path: Path | str) -> None:
        """Count the fixed cost of this many sequences, however short they are."""
        self.spend(n_sequences * SEQUENCE_BYTES, path)

    def spend_on_array(self, shape: tuple[int, ...], itemsize: int, path: Path) -> None:
        """Count an array that will be converted to float64."""
        self.spend(abs(math.prod(shape)) * max(itemsize, FLOAT_BYTES), path)
