"""Ctrl-C and SIGTERM both stop a command by KeyboardInterrupt."""

import signal
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

SIGNALS = (signal.SIGINT, signal.SIGTERM)

_received: list[int] = []


@contextmanager
def caught() -> Iterator[None]:
    """Turn both signals into KeyboardInterrupt, and remember them."""

    def interrupt(number: int, frame: FrameType | None) -> None:
        _received.append(number)
        raise KeyboardInterrupt

    _received.clear()
    earlier = {number: signal.signal(number, interrupt) for number in SIGNALS}
    try:
        yield
    finally:
        for number, handler in earlier.items():
            signal.signal(number, handler)


def check() -> None:
    """Raise KeyboardInterrupt again if a signal came. A finaliser or a callback may have swallowed it."""
    if _received:
        raise KeyboardInterrupt


def exit_status() -> int:
    """Give the shell's exit status for the signal that came first."""
    return 128 + (_received[0] if _received else signal.SIGINT)


def forget() -> None:
    """Forget the signals, for a command that normally ends with one."""
    _received.clear()
