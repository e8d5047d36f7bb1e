"""Progress bars for long work. They appear on a terminal or in a notebook, after two seconds."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

__all__: list[str] = []

DELAY_SECONDS = 2.0

_open_bar: ContextVar[Any] = ContextVar("open_bar", default=None)


@contextmanager
def progress(total: int, description: str, unit: str = "pairs") -> Iterator[Callable[[int], Any]]:
    """Yield a function that advances a bar. Inside a bar of the same unit, it advances that one."""
    from tqdm.auto import tqdm

    outer = _open_bar.get()
    if outer is not None and outer[0] == unit:
        yield outer[1]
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
        token = _open_bar.set((unit, bar.update))
        try:
            yield bar.update
        finally:
            _open_bar.reset(token)
