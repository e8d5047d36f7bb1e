"""Lets several methods of a classifier share one pass over the same input.

`classify` asks only public methods, so an override in a subclass always counts. The expensive step behind
those methods notes its result here, and so runs once.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any

# For each watched input, by its id: the input, and each estimator with its notes. Holding the objects
# keeps their ids from being reused.
_memory: ContextVar[dict[int, tuple[Any, dict[int, Any]]] | None] = ContextVar("memory", default=None)


@contextmanager
def one_pass(X: Any) -> Iterator[None]:
    """Keep notes about `X`, which must not change, until the outermost block for it ends."""
    memory = _memory.get() or {}
    token = _memory.set(memory if id(X) in memory else {id(X): (X, {})})
    try:
        yield
    finally:
        _memory.reset(token)


def watch(X: Any) -> Any:
    """Let the current pass also keep notes about `X`, which was made from its input, and return `X`."""
    (_memory.get() or {}).setdefault(id(X), (X, {}))
    return X


def notes(owner: Any, X: Any) -> dict[str, Any]:
    """Return what `owner` has noted about this very `X`. Unless a pass watches `X`, nothing is kept."""
    _, owners = (_memory.get() or {}).get(id(X), (X, {}))
    return owners.setdefault(id(owner), (owner, {}))[1]


def once(owner: Any, method: str, X: Any) -> Any:
    """Call a method with `X`, unless this pass already has."""
    known = notes(owner, X)
    if method not in known:
        known[method] = getattr(owner, method)(X)
    return known[method]
