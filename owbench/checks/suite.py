"""The list of checks. Each one's name is its function's, and its advice is its docstring."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass

from owbench.checks.subject import Subject

Applies = Callable[[Subject], bool]
Run = Callable[[Subject], object]


@dataclass(frozen=True)
class Check:
    name: str
    advice: str
    applies: Applies
    run: Run
    is_essential: bool


CHECKS: list[Check] = []


def check(applies: Applies, *, essential: bool = False) -> Callable[[Run], Run]:
    """Add a check. If an essential one fails, the rest would only repeat that, and are not run."""

    def add(run: Run) -> Run:
        advice = " ".join(str(inspect.getdoc(run)).split())
        CHECKS.append(Check(run.__name__.replace("_", " "), advice, applies, run, essential))
        return run

    return add


def kinds(*names: str) -> Applies:
    return lambda subject: subject.kind in names


estimators = kinds("features", "reducer", "distance", "encoder", "classifier")


def sequence_estimators(subject: Subject) -> bool:
    return estimators(subject) and subject.takes_sequences
