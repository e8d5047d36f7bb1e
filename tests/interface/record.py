"""Record the public interface of a release: `python -m tests.interface.record COMMIT`.

Write a new file for each release, and never rewrite an old one.
"""

import contextlib
import importlib
import inspect
import io
import json
import pkgutil
import re
import sys
from pathlib import Path

import yaml

import owbench
from owbench import registry
from owbench.cli import COMMANDS, main
from owbench.discovery import import_built_ins, is_built_in

RELEASES = Path(__file__).parent / "releases"


def public_modules():
    names = [module.name for module in pkgutil.iter_modules(owbench.__path__) if module.name[0] != "_"]
    return [owbench, *(importlib.import_module(f"owbench.{name}") for name in names)]


def public_objects():
    """Each name in an `__all__`, and each public member that a class gets from owbench."""
    for module in public_modules():
        for name in module.__all__:
            found = getattr(module, name)
            yield f"{module.__name__}.{name}", found
            if inspect.isclass(found):
                for member in _own_members(found):
                    yield f"{module.__name__}.{name}.{member}", getattr(found, member, None)


def describe(parameter):
    default = "" if parameter.default is parameter.empty else f"={parameter.default!r}"
    return f"{parameter.kind.name.lower()} {parameter.name}{default}"


def arguments(found):
    """Those of a class or function; None for a constant, a property or a field."""
    if not (inspect.isclass(found) or inspect.isfunction(found) or inspect.ismethod(found)):
        return None
    try:
        return [describe(parameter) for parameter in inspect.signature(found).parameters.values()]
    except ValueError:  # an exception class with Python's own constructor
        return None


def printed(*argv):
    with contextlib.redirect_stdout(io.StringIO()) as output, contextlib.suppress(SystemExit):
        main(list(argv))
    return output.getvalue()


def flags(*command):
    return sorted(set(re.findall(r"(?<![\w-])--?[a-z][a-z-]*", printed(*command, "--help"))))


def dotted(tree, prefix=""):
    flat = {}
    for key, value in tree.items():
        flat |= dotted(value, f"{prefix}{key}.") if isinstance(value, dict) else {f"{prefix}{key}": value}
    return flat


def interface():
    import_built_ins()
    return {
        "names": {name: arguments(found) for name, found in public_objects()},
        "components": {
            f"{component.kind}={component.name}": {k: repr(v) for k, v in component.defaults.items()}
            for component in registry.components()
            if is_built_in(component.factory)
        },
        "keys": dotted(yaml.safe_load(printed("--cfg", "job"))),
        "presets": re.findall(r"^  (\w+)", printed("list", "experiment"), re.MULTILINE),
        "flags": {"": flags()} | {command: flags(command) for command in COMMANDS},
    }


def _own_members(cls):
    own = [base for base in cls.__mro__ if is_built_in(base)]
    names = {name for base in own for name in vars(base)} | set(getattr(cls, "__dataclass_fields__", ()))
    # scikit-learn adds set_*_request to each class by itself.
    return sorted(name for name in names if name[0] != "_" and not name.endswith("_request"))


if __name__ == "__main__":
    (RELEASES / f"{sys.argv[1]}.json").write_text(json.dumps(interface(), indent=1) + "\n", "utf-8")
