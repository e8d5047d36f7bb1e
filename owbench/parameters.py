"""Checks of estimators' parameters, with errors that name the value and the limit."""

import math
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

import numpy as np

__all__: list[str] = []


def check_number(
    name: str, value: Any, *, low: float = 0.0, high: float = math.inf, above: bool = False
) -> float:
    """Return `value` as a float if it lies between `low` and `high`. With `above`, `low` is excluded."""
    is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
    if not (is_number and low <= value <= high) or (above and value == low):
        bound = f"above {low:g}" if above else f"of at least {low:g}"
        ceiling = f" and at most {high:g}" if high < math.inf else ""
        raise ValueError(f"{name} must be a number {bound}{ceiling}; got {value!r}.")
    return float(value)


def check_count(name: str, value: Any, *, low: int = 1) -> int:
    """Return `value` as an int if it is a whole number of at least `low`."""
    if not isinstance(value, Integral) or isinstance(value, bool) or int(value) < low:
        raise ValueError(f"{name} must be a whole number of at least {low}; got {value!r}.")
    return int(value)


def check_flag(name: str, value: Any) -> None:
    """Raise ValueError unless `value` is True or False."""
    if not isinstance(value, bool | np.bool_):
        raise ValueError(f"{name} must be true or false; got {value!r}.")


def check_choice(name: str, value: Any, choices: Collection[str | None]) -> None:
    """Raise ValueError unless `value` is one of `choices`."""
    if not isinstance(value, str | None) or value not in choices:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, choices))}; got {value!r}.")
