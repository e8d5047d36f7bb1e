"""Fitted stages, shared between jobs and between commands."""

import hashlib
import pickle
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from filelock import FileLock

from owbench.experiment.storage.clock import work_seconds
from owbench.files import write_whole

Value = TypeVar("Value")

MEMORY_BYTES = 400e6
MEMORY_ENTRIES = 16
# A large entry that took less time to compute than it would take to write is kept in memory only.
LARGE_BYTES = 30e6
DISK_BYTES_PER_SECOND = 100e6


class _Entry(NamedTuple):
    value: Any
    costs: dict[str, float]  # the seconds that it first took, and those of each entry that it is made from
    size: int


@dataclass
class Meter:
    """The entries that a block of work used, and the seconds that it spent on computing some of them."""

    costs: dict[str, float] = field(default_factory=dict)
    computing: float = 0.0

    @property
    def saved(self) -> float:
        """How much longer the work would have taken with an empty cache."""
        return max(sum(self.costs.values()) - self.computing, 0.0)


class StageCache:
    """Values by key, in memory and in a folder. An entry's file is a checksum, its writer, then a pickle.

    With `force`, only entries that this `command` wrote are used.
    """

    def __init__(self, folder: Path, cap_bytes: float, command: str, force: bool = False) -> None:
        self.folder, self.cap_bytes, self.force = folder, cap_bytes, force
        self._writer = hashlib.sha256(command.encode()).digest()
        self._memory: dict[str, _Entry] = {}
        self._meters: list[Meter] = []
        self._written = 0

    def get(self, key: str, compute: Callable[[], Value]) -> Value:
        """The value under `key`. Of several processes that want it at once, one computes it."""
        if key in self._memory:
            entry = self._memory.pop(key)
        else:
            with self._lock(key):
                entry = self._read(key) or self._compute(key, compute)
        self._memory[key] = entry
        while len(self._memory) > 1 and (
            len(self._memory) > MEMORY_ENTRIES
            or sum(kept.size for kept in self._memory.values()) > MEMORY_BYTES
        ):
            del self._memory[next(iter(self._memory))]
        for meter in self._meters:
            meter.costs |= entry.costs
        return entry.value

    @contextmanager
    def metered(self) -> Iterator[Meter]:
        """Measure what the cache saves within this block, so that cached work never looks fast."""
        self._meters.append(meter := Meter())
        try:
            yield meter
        finally:
            self._meters.pop()

    def entries(self) -> list[tuple[Path, int]]:
        """Each file with its size, the least recently used first."""
        found = []
        for path in self.folder.glob("*"):
            with suppress(OSError):  # another process may remove it meanwhile
                if path.is_file():
                    found.append((path.stat().st_mtime, path, path.stat().st_size))
        return [(path, size) for _, path, size in sorted(found)]

    def trim(self) -> None:
        """Remove the least recently used entries until the rest fit under the cap."""
        self._written = 0
        entries = self.entries()
        total = sum(size for _, size in entries)
        for path, size in entries:
            if total > self.cap_bytes:
                path.unlink(missing_ok=True)
                total -= size

    @contextmanager
    def _lock(self, key: str) -> Iterator[None]:
        with ExitStack() as stack:
            with suppress(OSError):  # without the lock, the worst that happens is work done twice
                stack.enter_context(FileLock(self.folder / "locks" / key))
            yield

    def _read(self, key: str) -> _Entry | None:
        try:
            content = memoryview((self.folder / key).read_bytes())
            checksum, writer, pickled = content[:32], content[32:64], content[64:]
            if checksum != hashlib.sha256(pickled).digest() or (self.force and writer != self._writer):
                return None
            (self.folder / key).touch()
            value, costs = pickle.loads(pickled)
            return _Entry(value, costs, len(pickled))
        except Exception:  # absent or unreadable, for whatever reason: compute it again
            return None

    def _compute(self, key: str, compute: Callable[[], Any]) -> _Entry:
        start = work_seconds()
        with self.metered() as inner:
            value = compute()
        elapsed = work_seconds() - start
        costs = inner.costs | {key: elapsed - inner.computing}
        for meter in self._meters:
            meter.computing += costs[key]
        worth_bytes = max(LARGE_BYTES, elapsed * DISK_BYTES_PER_SECOND)
        size = getattr(value, "nbytes", 0)
        if size > min(worth_bytes, self.cap_bytes):
            return _Entry(value, costs, size)
        try:
            pickled = pickle.dumps((value, costs), protocol=5)
        except (pickle.PicklingError, TypeError, AttributeError):  # a plugin that holds a lambda, say
            return _Entry(value, costs, size)
        if len(pickled) < self.cap_bytes:
            with suppress(OSError):  # on a full disk the run goes on without the cache
                checksum = hashlib.sha256(pickled).digest()
                write_whole(self.folder / key, checksum, self._writer, pickled, durable=False)
                self._written += len(pickled)
                # Not after every write: listing the folder would make a job's cost grow with the cache.
                if self._written > self.cap_bytes / 20:
                    self.trim()
        return _Entry(value, costs, len(pickled))
