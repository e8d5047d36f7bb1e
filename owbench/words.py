"""Phrases that messages share: counts, short lists and suggestions."""

import difflib
import math
import re
from collections.abc import Iterable

__all__: list[str] = []


def count(number: int, noun: str, plural: str | None = None) -> str:
    """Write a number with its noun, such as "1 run" or "1,200 runs"."""
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def listed(values: Iterable[object], limit: int = 8) -> str:
    """List the first few values."""
    values = list(values)
    return ", ".join(map(str, values[:limit])) + (", ..." if len(values) > limit else "")


def suggest(name: object, known: Iterable[str]) -> str:
    """Name the closest match to a mistyped name, and list all the known ones."""
    known = list(known)
    if not known:
        return "It has no parameters."
    by_lower_case = {option.lower(): option for option in known}
    closest = difflib.get_close_matches(str(name).lower(), by_lower_case, n=1)
    hint = f"Did you mean {by_lower_case[closest[0]]!r}? " if closest else ""
    return f"{hint}Known: {', '.join(known)}."


def natural_key(label: object) -> tuple[float, list[str | int]]:
    """Sort labels as people do: numbers by value, and "s2" before "s10"."""
    text = str(label)
    number = float(text) if re.fullmatch(r"[-+]?[0-9]*\.?[0-9]+", text) else math.inf
    parts = re.split("([0-9]+)", text.casefold())
    return number, [int(part) if index % 2 else part for index, part in enumerate(parts)]
