"""Plain text for the terminal. Nothing is cut short, and users' text is never read as markup."""

import shlex
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any


def say(text: str = "") -> None:
    """Print a line at once."""
    print(text, flush=True)


def warn(text: object) -> None:
    """Print a warning on standard error."""
    print(f"Warning: {text}", file=sys.stderr, flush=True)


@contextmanager
def printing_warnings() -> Iterator[None]:
    """Print the block's warnings to the user as plain sentences."""
    with warnings.catch_warnings():
        warnings.simplefilter("default", UserWarning)
        show = warnings.showwarning

        def tell(message: Any, category: type[Warning], *place: Any, **options: Any) -> None:
            if issubclass(category, UserWarning):
                warn(message)
            else:
                show(message, category, *place, **options)

        warnings.showwarning = tell
        yield


def columns(rows: Sequence[Sequence[str]], right_from: int | None = None, right_to: int | None = None) -> str:
    """Align rows of text in columns. Those in the slice ``right_from:right_to`` are aligned to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    right = range(len(widths))[right_from:right_to] if right_from is not None else ()
    lines = [
        "  ".join(
            cell.rjust(widths[i]) if i in right else cell.ljust(widths[i]) for i, cell in enumerate(row)
        )
        for row in rows
    ]
    return "\n".join(line.rstrip() for line in lines)


def shown(path: Path) -> str:
    """Write a path as the user would type it in the current folder."""
    return shlex.quote(str(path.relative_to(Path.cwd()) if Path.cwd() in path.parents else path))
