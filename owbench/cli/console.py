"""Plain text for the terminal. Nothing is cut short, and users' text is never read as markup."""

import shlex
import sys
from collections.abc import Sequence
from pathlib import Path


def say(text: str = "") -> None:
    print(text, flush=True)


def warn(text: object) -> None:
    print(f"Warning: {text}", file=sys.stderr, flush=True)


def columns(rows: Sequence[Sequence[str]], right_from: int | None = None, right_to: int | None = None) -> str:
    """Rows as aligned columns; those from `right_from` up to `right_to` are set to the right."""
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
    """A path as the user would type it here."""
    return shlex.quote(str(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path))
