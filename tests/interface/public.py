"""The public names of the package."""

import importlib
import inspect
import pkgutil
from importlib.util import find_spec

import owbench
from owbench.discovery import is_built_in


def public_modules():
    names = [module.name for module in pkgutil.iter_modules(owbench.__path__) if module.name[0] != "_"]
    names = [name for name in names if name != "nn" or find_spec("torch")]
    return [owbench, *(importlib.import_module(f"owbench.{name}") for name in names)]


def public_objects():
    """Each name in an `__all__`, and each public member that a class gets from owbench."""
    for module in public_modules():
        for name in getattr(module, "__all__", []):
            found = getattr(module, name)
            yield f"{module.__name__}.{name}", found
            if inspect.isclass(found):
                for member in _own_members(found):
                    yield f"{module.__name__}.{name}.{member}", getattr(found, member, None)


def _own_members(cls):
    own = [base for base in cls.__mro__ if is_built_in(base)]
    names = {name for base in own for name in vars(base)} | set(getattr(cls, "__dataclass_fields__", ()))
    # scikit-learn adds set_*_request to each class by itself.
    return sorted(name for name in names if name[0] != "_" and not name.endswith("_request"))
