"""Lets several methods of a classifier share one pass over the same input.

`classify` asks only public methods, so an override in a subclass always counts. The expensive step behind
those methods notes its result here, and so runs once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

_memory: ContextVar[dict[tuple[int, int], Any] | None] = ContextVar("memory", default=None)


@contextmanager
def one_pass() -> Iterator[None]:
    """Keep notes until the outermost such block ends."""
    memory = _memory.get()
    token = _memory.set({} if memory is None else memory)
    try:
        yield
    finally:
        _memory.reset(token)


def notes(owner: Any, X: Any) -> dict[str, Any]:
    """Return what `owner` has noted about this very `X`. Outside `one_pass`, nothing is kept."""
    memory = _memory.get()
    # The entry holds both objects, so that their ids cannot be reused.
    return {} if memory is None else memory.setdefault((id(owner), id(X)), (owner, X, {}))[2]


def once(owner: Any, method: str, X: Any) -> Any:
    """Call a method with `X`, unless this pass already has."""
    known = notes(owner, X)
    if method not in known:
        known[method] = getattr(owner, method)(X)
    return known[method]
