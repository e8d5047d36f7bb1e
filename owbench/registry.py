"""Names for components. Built-ins and plugins enter the same way, through `register`."""

import inspect
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from importlib.util import find_spec
from typing import Any, TypeVar

from owbench.words import suggest

__all__ = ["KINDS", "Component", "components", "get", "register"]

KINDS = (
    *("dataset", "features", "reducer", "distance", "encoder", "classifier", "split", "metric"),
    *("perturbation", "reader"),
)

Factory = TypeVar("Factory", bound=Callable[..., Any])


_DECLARATIONS = ("takes", "uses", "extra")


@dataclass(frozen=True)
class Component:
    """A class or function under a name, with the arguments that make it this variant.

    Parameters
    ----------
    kind : str
        One of `KINDS`.
    name : str
        The name that selects it in a config.
    factory : callable
        The class or function.
    variant : mapping
        Arguments that replace the factory's defaults under this name.
    summary : str
        One line for ``owbench list``.
    file : str
        The file that registered it.
    takes : {"sequences", "frames", "vectors", "auto"}, default="auto"
        Its input. "auto" is replaced as `register` describes.
    uses : {"distance", "encoder", "auto"} or None, default="auto"
        The other kind of component that it needs.
    extra : str or None, default=None
        The optional extras of owbench that it needs, such as "torch" or "aeon,torch".
    adapter : type or None, default=None
        The class from `owbench.adapters` that wraps it, if it comes from aeon, sktime or tslearn.
    module : str, default=""
        The module that registered it.

    Examples
    --------
    >>> import owbench.classifiers
    >>> knn = get("classifier", "knn")
    >>> knn.takes, knn.uses, knn.defaults["n_neighbors"]
    ('sequences', 'distance', 1)
    """

    kind: str
    name: str
    factory: Callable[..., Any]
    variant: Mapping[str, Any]
    summary: str
    file: str
    takes: str = "auto"
    uses: str | None = "auto"
    extra: str | None = None
    adapter: type | None = None
    module: str = ""

    def __post_init__(self) -> None:
        takes, uses = _inferred(self)
        object.__setattr__(self, "takes", takes)
        object.__setattr__(self, "uses", uses)
        _check_declarations(self)

    @property
    def defaults(self) -> dict[str, Any]:
        """Every named parameter with its default; `inspect.Parameter.empty` where it has none."""
        return self._signature_defaults | dict(self.variant)

    @cached_property
    def _signature_defaults(self) -> dict[str, Any]:
        return parameters_of(self.factory)

    def build(self, **parameters: Any) -> Any:
        """Call the factory.

        Parameters
        ----------
        **parameters
            Arguments for the factory. They replace those of the variant.

        Returns
        -------
        object
            What the factory returns.

        Raises
        ------
        ValueError
            If it needs an extra that is not installed.
        """
        require_extras(f"{self.kind}={self.name}", self.extra)
        return self.factory(**{**self.variant, **parameters})


# A name keeps every registration, so that a clash is reported to those who ask for that name.
_registered: dict[tuple[str, str], dict[tuple[str, str], Component]] = {}


def register(
    kind: str, name: str, /, *, summary: str | None = None, **variant: Any
) -> Callable[[Factory], Factory]:
    """Name a class or function, so that configs can select it.

    Parameters
    ----------
    kind : str
        One of `KINDS`.
    name : str
        Lower-case letters, digits and underscores.
    summary : str, optional
        One line for ``owbench list``. The default is the first line of the docstring.
    **variant
        Arguments that replace the factory's defaults under this name, and these three declarations.
        If the factory has a parameter with one of their names, that keyword is an argument for it.

        takes : {"sequences", "frames", "vectors"}
            A feature step or reducer that takes "frames" gets all frames as the rows of one array.
            A classifier that takes "vectors" gets one row for each sequence, from the encoder.
        uses : {"distance", "encoder"} or None
            With "distance", the factory gets a distance as its argument `distance`.
        extra : str
            The optional extras of owbench that the component needs: "aeon", "torch" or "aeon,torch".

        Without declarations, a classifier with a parameter `distance` takes sequences and uses a
        distance, and any other classifier takes vectors.

    Returns
    -------
    callable
        A decorator that returns the class or function unchanged.
    """
    _check_kind(kind)
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise ValueError(f"A component's name takes lower-case letters, digits and _; got {name!r}.")
    caller = sys._getframe(1)
    file, module = caller.f_code.co_filename, caller.f_globals.get("__name__", "__main__")

    def add(factory: Factory) -> Factory:
        own = parameters_of(factory)
        declared = {key: variant[key] for key in _DECLARATIONS if key in variant and key not in own}
        arguments = {key: value for key, value in variant.items() if key not in declared}
        first_line = (factory.__doc__ or "").strip().partition("\n")[0]
        component = Component(
            kind, name, factory, arguments, summary or first_line, file, module=module, **declared
        )
        # Loading a file again replaces its registration, and so does any later cell of a notebook.
        is_cell = module == "__main__" or file.startswith("<")
        origin = ("__main__", "") if is_cell else (file, factory.__qualname__)
        _registered.setdefault((kind, name), {})[origin] = component
        return factory

    return add


def _inferred(component: Component) -> tuple[str, str | None]:
    """What a component takes and uses: as declared, or else as its signature suggests."""
    takes, uses = component.takes, component.uses
    if uses == "auto" and component.kind == "classifier":
        has_distance = "distance" in component.defaults and takes != "vectors"
        uses = "distance" if has_distance else None if takes == "sequences" else "encoder"
    elif uses == "auto":
        uses = (
            "distance" if component.defaults.get("distance", "") in (None, inspect.Parameter.empty) else None
        )
    if takes == "auto" and component.kind == "classifier":
        takes = "vectors" if uses == "encoder" else "sequences"
    elif takes == "auto":
        is_scikit_learns = getattr(component.factory, "__module__", "").startswith("sklearn.")
        takes = "frames" if is_scikit_learns and component.kind != "split" else "sequences"
    return takes, uses


def _check_declarations(component: Component) -> None:
    kind, takes, uses = component.kind, component.takes, component.uses
    allowed = ("sequences", "vectors" if kind == "classifier" else "frames")
    if takes not in allowed:
        raise ValueError(f"The {kind} {component.name} can take {' or '.join(allowed)}; got takes={takes!r}.")
    if uses not in ("distance", "encoder", None) or (uses == "encoder") != (takes == "vectors"):
        raise ValueError(
            f"Got takes={takes!r} and uses={uses!r}. A classifier that takes vectors uses 'encoder'; "
            "any other component uses 'distance' or None."
        )
    if uses == "distance" and "distance" not in component.defaults:
        raise ValueError(f"With uses='distance', {component.name} needs a parameter named distance.")


def get(kind: str, name: str) -> Component:
    """Look up a registered component.

    Parameters
    ----------
    kind : str
        One of `KINDS`.
    name : str
        Its registered name.

    Returns
    -------
    Component
        The component of that name.

    Raises
    ------
    ValueError
        If the name is unknown, or if two files register it.
    """
    _check_kind(kind)
    found = list(_registered.get((kind, name), {}).values())
    if not found:
        known = sorted({component.name for component in components(kind)})
        raise ValueError(f"Unknown {kind} {name!r}. {suggest(name, known)}")
    if len(found) > 1:
        files = " and in ".join(component.file for component in found)
        raise ValueError(f"The {kind} {name!r} is registered in {files}. Rename one of them.")
    return found[0]


def components(kind: str | None = None) -> list[Component]:
    """List everything registered so far.

    Parameters
    ----------
    kind : str, optional
        List only this one of `KINDS`.

    Returns
    -------
    list of Component
        In the order of `KINDS`, then by name.
    """
    found = [entry for entries in _registered.values() for entry in entries.values()]
    found = [component for component in found if kind in (None, component.kind)]
    return sorted(found, key=lambda component: (KINDS.index(component.kind), component.name))


def require_extras(user: str, extra: str | None) -> None:
    """Raise a ValueError that says how to install any of these extras that `user` needs and lacks."""
    # An extra is named after the package that it brings. Looking for that package does not import it.
    names = extra.split(",") if extra else []
    if missing := [name for name in names if sys.modules.get(name) is None and find_spec(name) is None]:
        flags = " ".join(f"--extra {name}" for name in names)
        raise ValueError(
            f"{user} needs the extra{'s' * (len(missing) > 1)} {' and '.join(missing)}. Install with: "
            f'pip install "owbench[{extra}]" (in a clone: uv sync {flags})'
        )


def parameters_of(factory: Callable[..., Any]) -> dict[str, Any]:
    """Every named parameter of a class or function, with its default."""
    return {
        parameter.name: parameter.default
        for parameter in inspect.signature(factory).parameters.values()
        if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
    }


def _check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise ValueError(f"Unknown kind of component {kind!r}. Known: {', '.join(KINDS)}.")
