"""`help()` answers the question for every public name. The examples themselves run as doctests."""

import dataclasses
import inspect
import re

import pytest
from sklearn.base import BaseEstimator

from owbench.discovery import is_built_in
from tests.interface.public import public_objects


def section(text, title):
    found = re.search(rf"^{title}\n-+\n(.*?)(?=^\w[\w ]*\n-{{3,}}$|\Z)", text, re.MULTILINE | re.DOTALL)
    return found[1] if found else ""


def listed(text, *titles):
    entries = re.findall(r"^([\w*][\w*, ]*?)(?: :.*)?$", "\n".join(section(text, t) for t in titles), re.M)
    return {name.strip(" *") for entry in entries for name in entry.split(",")}


def gaps(found):
    text = inspect.getdoc(found) or ""
    if inspect.isclass(found) and issubclass(found, Exception):
        return [] if text else ["a docstring"]
    signature = inspect.signature(found)
    documented = listed(text, "Parameters", *["Attributes"] * dataclasses.is_dataclass(found))
    missing = [name for name in signature.parameters if name not in {"self", *documented} and name[0] != "_"]
    if inspect.isclass(found):
        needed = ["Examples", *["Attributes"] * issubclass(found, BaseEstimator)]
        missing += [title for title in needed if not section(text, title)]
    elif signature.return_annotation not in (None, "None"):
        missing += [] if section(text, "Returns") or section(text, "Yields") else ["Returns"]
    return missing if text else ["a docstring"]


def test_every_public_name_has_a_complete_docstring():
    incomplete = {}
    for name, found in public_objects():
        if isinstance(found, property):
            missing = [] if inspect.getdoc(found) else ["a docstring"]
        elif (inspect.isclass(found) or inspect.isroutine(found)) and is_built_in(found):
            missing = gaps(found)
        else:
            continue
        if missing:
            incomplete[f"{found.__module__}.{found.__qualname__}" if callable(found) else name] = missing
    assert not incomplete, "\n".join(f"{name} lacks {', '.join(gap)}" for name, gap in incomplete.items())


@pytest.mark.parametrize(
    ("text", "missing"),
    [
        (None, ["a docstring"]),
        ("Add.", ["a", "b", "Returns"]),
        ("Add.\n\nParameters\n----------\na : int\n    Not b.\n\nReturns\n-------\nint", ["b"]),
        ("Add.\n\nParameters\n----------\na, b : int\n\nReturns\n-------\nint", []),
    ],
)
def test_a_gap_is_found(text, missing):
    def add(a, b) -> int: ...

    add.__doc__ = text
    assert gaps(add) == missing
