"""Progress of long work: a bar on a terminal or in a notebook, and otherwise an occasional line of text."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from typing import Any

__all__: list[str] = []

# A bar appears after the first of these times. Without a terminal, the second is the least between lines.
DELAY_SECONDS, LINE_SECONDS = 2.0, 10.0


@dataclass
class _Work:
    """A piece of work in progress."""

    description: str
    unit: str
    total: int
    bar: Any
    done: int = 0
    started: float = field(default_factory=lambda: time.monotonic())
    reported: float = 0.0


# The work in progress, from the outermost to the innermost.
_open_work: ContextVar[tuple[_Work, ...]] = ContextVar("open_work", default=())


@contextmanager
def progress(total: int, description: str, unit: str = "pairs") -> Iterator[Callable[[int], Any]]:
    """Show the progress of some work on the standard error stream.

    Parameters
    ----------
    total : int
        The amount of work.
    description : str
        What is being done, such as "Encoding".
    unit : str
        What `total` counts. Work that is directly inside other work of the same unit advances that instead.

    Yields
    ------
    callable
        Call it with the amount of work that has just been finished.
    """
    from tqdm.auto import tqdm

    outer = _open_work.get()
    if outer and outer[-1].unit == unit:
        yield lambda amount: _advance(outer, amount)
        return
    with tqdm(
        total=total,
        desc=description,
        unit=f" {unit}",
        unit_scale=total > 9999,
        delay=DELAY_SECONDS,
        leave=False,
        disable=None,
    ) as bar:
        chain = (*outer, _Work(description, unit, total, bar))
        token = _open_work.set(chain)
        try:
            yield lambda amount: _advance(chain, amount)
        finally:
            _open_work.reset(token)


def _advance(chain: tuple[_Work, ...], amount: int) -> None:
    outermost, current = chain[0], chain[-1]
    current.done += amount
    current.bar.update(amount)
    elapsed = time.monotonic() - outermost.started
    # Nested work shares one clock and one line, so that many short steps still show, but not too often.
    if current.bar.disable and elapsed >= outermost.reported + LINE_SECONDS:
        shown = [work for work in chain if work.total > 1]
        if states := [f"{w.description}: {w.done:,} of {w.total:,} {w.unit}" for w in shown]:
            outermost.reported = elapsed
            print(f"[{elapsed:.0f} s] {'; '.join(states)}", file=sys.stderr, flush=True)
