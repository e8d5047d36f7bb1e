"""Describes the code of a component from a notebook or a script, which has no module of its own to read."""

import dis
import inspect
import sys
from contextlib import suppress
from types import CodeType
from typing import Any

import joblib

HEAP_TYPE = 1 << 9  # the flag of a class that a class statement made
# A list or a dictionary counts as it was when it was first seen, since a component may keep a log in it.
_containers: dict[int, tuple[Any, list[Any]]] = {}


def is_interactive(value: Any) -> bool:
    """Tell whether a class, function or module belongs to the running program, and not to an import."""
    name = value.__name__ if inspect.ismodule(value) else getattr(value, "__module__", None) or "builtins"
    if name == "builtins":  # which is also the module of what `exec` defines
        return inspect.isfunction(value) or (inspect.isclass(value) and bool(value.__flags__ & HEAP_TYPE))
    if name.partition(".")[0] in sys.stdlib_module_names - {"__main__"}:
        return False
    return name == "__main__" or not getattr(sys.modules.get(name), "__file__", None)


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
    if isinstance(value, property | staticmethod | classmethod) or hasattr(value, "py_func"):  # or numba's
        return each(getattr(value, name, None) for name in ("fget", "__func__", "py_func"))
    if (inspect.isclass(value) or inspect.isroutine(value)) and not is_interactive(value):
        imports.append(value.__module__ or "builtins")
        return f"{value.__module__}.{value.__qualname__}"
    if inspect.isclass(value):
        skipped = (
            "__doc__",
            "__dict__",
            "__weakref__",
            "__firstlineno__",
            "__slotnames__",
            "__annotations__",
        )
        members = [member for name, member in vars(value).items() if name not in (*skipped, "_abc_impl")]
        return each([*value.__bases__, *members])
    if inspect.isfunction(value):
        used = [value.__globals__[name] for name in _names(value.__code__) if name in value.__globals__]
        cells = [cell.cell_contents for cell in value.__closure__ or ()]
        return each([value.__code__, value.__defaults__, value.__kwdefaults__, *cells, *used])
    if isinstance(value, tuple | frozenset):
        return each(value if isinstance(value, tuple) else sorted(value, key=repr))
    if isinstance(value, list | dict):
        items = value.items() if isinstance(value, dict) else value
        return _containers.setdefault(id(value), (value, each(items)))[1]
    with suppress(Exception):  # an object that cannot be pickled counts by its class alone
        return [each([type(value)]), joblib.hash(value)]
    return each([type(value)])


def _names(code: CodeType) -> list[str]:
    inner = [
        name for constant in code.co_consts if isinstance(constant, CodeType) for name in _names(constant)
    ]
    return [step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL"] + inner
