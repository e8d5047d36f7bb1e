"""Constraints on parameters, declared in a constructor's annotations.

Examples
--------
>>> class Smooth:
...     def __init__(self, *, width: Count | Literal["auto"] = "auto", strength: Fraction = 0.5):
...         self.width, self.strength = width, strength
>>> check_constraints(Smooth(width=0))
Traceback (most recent call last):
ValueError: width must be a whole number of at least 1 or 'auto'; got 0.
"""

import inspect
import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import numpy as np

__all__ = ["Count", "Fraction", "NonNegative", "Number", "Positive", "Whole", "check_count"]


@dataclass(frozen=True)
class Number:
    """A finite number in a range, as in ``Annotated[float, Number(0, 1)]``.

    Parameters
    ----------
    low, high : float, default=0 and infinity
        The ends of the range.
    above, below : bool, default=False
        Whether `low` itself is excluded, and whether `high` is.

    Examples
    --------
    >>> 0 in Number(above=True), 0.5 in Number(0, 1)
    (False, True)
    """

    low: float = 0.0
    high: float = math.inf
    above: bool = False
    below: bool = False

    def __contains__(self, value: Any) -> bool:
        is_number = isinstance(value, Real) and not isinstance(value, bool) and math.isfinite(value)
        excluded = [self.low] * self.above + [self.high] * self.below
        return is_number and self.low <= value <= self.high and value not in excluded

    def __str__(self) -> str:
        floor = f"above {self.low:g}" if self.above else f"of at least {self.low:g}"
        ceiling = f"below {self.high:g}" if self.below else f"at most {self.high:g}"
        ends = [floor] * (self.low > -math.inf) + [ceiling] * (self.high < math.inf)
        return f"a number {' and '.join(ends)}".strip()


@dataclass(frozen=True)
class Whole:
    """A whole number, as in ``Annotated[int, Whole(2)]``.

    Parameters
    ----------
    low : int, default=1
        The smallest value.

    Examples
    --------
    >>> 3 in Whole(2), 3.0 in Whole(2)
    (True, False)
    """

    low: int = 1

    def __contains__(self, value: Any) -> bool:
        return isinstance(value, Integral) and not isinstance(value, bool) and int(value) >= self.low

    def __str__(self) -> str:
        return f"a whole number of at least {self.low}"


@dataclass(frozen=True)
class _Choice:
    choices: tuple[str | None, ...]

    def __contains__(self, value: Any) -> bool:
        return isinstance(value, str | None) and value in self.choices

    def __str__(self) -> str:
        return "one of " * (len(self.choices) > 1) + ", ".join(map(repr, self.choices))


class _Flag:
    def __contains__(self, value: Any) -> bool:
        return isinstance(value, bool | np.bool_)

    def __str__(self) -> str:
        return "true or false"


class _Table:
    def __contains__(self, value: Any) -> bool:
        return isinstance(value, Mapping)

    def __str__(self) -> str:
        return "a dictionary"


Positive = Annotated[float, Number(above=True)]
NonNegative = Annotated[float, Number()]
Fraction = Annotated[float, Number(0, 1)]
Count = Annotated[int, Whole()]
Seed = Annotated[int, Whole(0)]

_Constraint = Number | Whole | _Choice | _Flag | _Table


def check_constraints(estimator: Any, prefix: str = "") -> None:
    """Raise ValueError for an attribute that breaks the constraint of the parameter with its name.

    `Number`, `Whole`, `bool`, `Mapping`, a `Literal` of strings, None and their unions constrain a parameter.
    Any other annotation, such as a plain `float`, leaves it unchecked.
    """
    cls: type = type(estimator)
    for name, allowed in _declared(cls).items():
        if allowed and hasattr(estimator, name):
            _check(prefix + name, getattr(estimator, name), *allowed)


@cache
def _declared(cls: type) -> dict[str, list[_Constraint] | None]:
    """The constraints of a class's parameters. A subclass that annotates one replaces its parent's."""
    return {
        name: _allowed(parameter.annotation)
        for base in reversed(cls.__mro__)
        if inspect.isfunction(constructor := vars(base).get("__init__"))
        for name, parameter in inspect.signature(constructor).parameters.items()
        if parameter.annotation is not parameter.empty
    }


def _allowed(annotation: Any) -> list[_Constraint] | None:
    """The alternatives that an annotation allows, or None if it does not constrain the value."""
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin in (Union, UnionType):
        parts = [_allowed(argument) for argument in arguments]
        return [constraint for part in parts for constraint in part or []] if all(parts) else None
    if origin is Annotated:
        return [argument for argument in arguments if isinstance(argument, Number | Whole)] or None
    if origin is Mapping:
        return [_Table()]
    if origin is Literal and all(isinstance(argument, str | None) for argument in arguments):
        return [_Choice(arguments)]
    return [_Choice((None,))] if annotation is NoneType else [_Flag()] if annotation is bool else None


def _check(name: str, value: Any, *allowed: _Constraint) -> None:
    if not any(value in constraint for constraint in allowed):
        raise ValueError(f"{name} must be {' or '.join(map(str, allowed))}; got {value!r}.")


def check_number(
    name: str, value: Any, *, low: float = 0.0, high: float = math.inf, above: bool = False
) -> float:
    """Return a function's argument as a float, if it satisfies ``Number(low, high, above)``."""
    _check(name, value, Number(low, high, above))
    return float(value)


def check_count(name: str, value: Any, *, low: int = 1) -> int:
    """Check that a value is a whole number.

    Parameters
    ----------
    name : str
        What the error calls the value.
    value : object
        The value.
    low : int, default=1
        The smallest number allowed.

    Returns
    -------
    int
        The value.
    """
    _check(name, value, Whole(low))
    return int(value)


def check_flag(name: str, value: Any) -> None:
    """Raise ValueError unless a function's argument is True or False."""
    _check(name, value, _Flag())


def check_choice(name: str, value: Any, choices: Collection[str | None]) -> None:
    """Raise ValueError unless a function's argument is one of `choices`."""
    _check(name, value, _Choice(tuple(choices)))
