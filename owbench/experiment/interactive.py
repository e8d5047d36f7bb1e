"""Describes the code of a component from a notebook or a script, which has no module of its own to read."""

import dis
import inspect
import sys
from contextlib import suppress
from functools import cached_property
from types import CellType, CodeType
from typing import Any

from joblib.hashing import NumpyHasher

HEAP_TYPE = 1 << 9  # the flag of a class that a class statement made
SKIPPED_MEMBERS = {
    *("__doc__", "__dict__", "__weakref__", "__firstlineno__", "__slotnames__", "__annotations__"),
    "_abc_impl",
}
# Where properties and decorators keep the function that they wrap.
WRAPPED = ("fget", "func", "__wrapped__")


def is_interactive(value: Any) -> bool:
    """Tell whether a class, function or module was made by the running program, and not by an import."""
    name = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None) or "builtins"
    if name == "builtins":  # which is also the module of what `exec` defines
        return inspect.isfunction(value) or (inspect.isclass(value) and bool(value.__flags__ & HEAP_TYPE))
    if name != "__main__" and name.partition(".")[0] in {"owbench", *sys.stdlib_module_names}:
        return False
    is_local = "<locals>" in getattr(value, "__qualname__", "")
    return name == "__main__" or is_local or not getattr(sys.modules.get(name), "__file__", None)


def describe_code(value: Any, imports: list[str], seen: frozenset[int] = frozenset()) -> Any:
    """Give the bytecode of a class or function, and the variables that it uses, without line numbers.

    `imports` receives the names of the modules that it uses.
    """
    if id(value) in seen or isinstance(value, str | bytes | int | float | None):
        return None if id(value) in seen else repr(value)

    def each(parts: Any) -> list[Any]:
        return [describe_code(part, imports, seen | {id(value)}) for part in parts]

    if inspect.ismodule(value):
        imports.append(value.__name__)
        return value.__name__
    if isinstance(value, CodeType):
        imports += [step.argval for step in dis.get_instructions(value) if step.opname == "IMPORT_NAME"]
        return [value.co_code.hex(), value.co_names, each(value.co_consts)]
    if (inspect.isclass(value) or inspect.isfunction(value)) and not is_interactive(value):
        imports.append(value.__module__ or "builtins")
        return f"{value.__module__}.{value.__qualname__}"
    if inspect.isclass(value):  # a base class may add members, in an order that differs between processes
        members = [(name, vars(value)[name]) for name in sorted(vars(value).keys() - SKIPPED_MEMBERS)]
        return each([*value.__bases__, *members])
    if inspect.isfunction(value):
        used = [value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__]
        cells = [cell.cell_contents for cell in value.__closure__ or () if cell != CellType()]  # not yet set
        return each([value.__code__, value.__defaults__, value.__kwdefaults__, *cells, *used])
    if _is_wrapper(value):
        return each([getattr(value, name, None) for name in WRAPPED])
    if isinstance(value, set | frozenset):
        return each(sorted(value, key=repr))
    if isinstance(value, tuple | list | dict):
        return each(value.items() if isinstance(value, dict) else value)
    with suppress(Exception):  # an object that cannot be pickled counts by its class alone
        hasher = _Hasher()
        return [hasher.hash(value), each(hasher.code)]
    return each([type(value)])


class _Hasher(NumpyHasher):
    """Hashes an object's data, and collects its classes and functions, which a pickle would only name."""

    def __init__(self) -> None:
        super().__init__()
        self.code: list[Any] = []

    def save(self, part: Any) -> None:
        if inspect.isclass(part) or inspect.isfunction(part) or _is_wrapper(part):
            self.code.append(part)
        else:  # the pickle is never loaded, so it may have gaps
            super().save(part)


def _is_wrapper(value: Any) -> bool:
    is_decorated = inspect.getattr_static(value, "__wrapped__", None) is not None
    return is_decorated or isinstance(value, property | cached_property)


def _names(code: CodeType) -> list[str]:
    inner = [
        name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant)
    ]
    return [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"] + inner
