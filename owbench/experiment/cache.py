"""Fitted stages, shared between jobs and between commands.

Entries are pickles, and loading a pickle can run any code. So each is signed with a secret that only this
user can read, and one that has another signature is never loaded.
"""

import hashlib
import hmac
import os
import pickle
import re
import secrets
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from filelock import FileLock
from numba.core import event
from platformdirs import user_state_path

from owbench.files import PARTIAL_NAME, write_whole

Value = TypeVar("Value")

SUFFIX = ".owbench-stage"
# The folder may hold other people's files, which are left alone.
OWN_NAME = re.compile(rf".+{re.escape(SUFFIX)}|{PARTIAL_NAME.pattern}")
SECRET_BYTES = 32
MEMORY_BYTES = 400e6
MEMORY_ENTRIES = 16
# A large entry that took less time to compute than it would take to write is kept in memory only.
LARGE_BYTES = 30e6
DISK_BYTES_PER_SECOND = 100e6

_compiling = event.TimingListener()
event.register("numba:compiler_lock", _compiling)


def work_seconds() -> float:
    """Read a clock that stops while numba compiles or loads a kernel, which only a first run pays for."""
    return time.perf_counter() - (_compiling.duration if _compiling.done else 0.0)


@cache
def _secret() -> bytes:
    """Give this user's secret. Without a home folder to keep it in, it lasts for this process only."""
    file, fresh = user_state_path("owbench") / "cache-secret", secrets.token_bytes(SECRET_BYTES)
    with suppress(OSError):
        file.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=file.parent, buffering=0) as draft:  # only its owner can read it
            if not file.exists() and draft.write(fresh) == SECRET_BYTES:
                os.link(draft.name, file)
    with suppress(OSError):
        return kept if len(kept := file.read_bytes()) == SECRET_BYTES else fresh
    return fresh


def _signature(key: str, *parts: bytes | memoryview) -> bytes:
    signed = hmac.new(_secret(), key.encode(), "sha256")
    for part in parts:
        signed.update(part)
    return signed.digest()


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
    """Values by key, in memory and in a folder. An entry's file is a signature, its writer, then a pickle.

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
                if OWN_NAME.fullmatch(path.name) and path.is_file():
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
                stack.enter_context(FileLock(self.folder.parent / ".locks" / "stages" / key))
            yield

    def _read(self, key: str) -> _Entry | None:
        try:
            content = memoryview((self.folder / f"{key}{SUFFIX}").read_bytes())
            signature, writer, pickled = content[:32], content[32:64], content[64:]
            is_own = hmac.compare_digest(signature, _signature(key, writer, pickled))
            if not is_own or (self.force and writer != self._writer):
                return None
            os.utime(self.folder / f"{key}{SUFFIX}")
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
                self.folder.mkdir(parents=True, exist_ok=True)
                signature = _signature(key, self._writer, pickled)
                write_whole(self.folder / f"{key}{SUFFIX}", signature, self._writer, pickled, durable=False)
                self._written += len(pickled)
                # Not after every write: listing the folder would make a job's cost grow with the cache.
                if self._written > self.cap_bytes / 20:
                    self.trim()
        return _Entry(value, costs, len(pickled))
