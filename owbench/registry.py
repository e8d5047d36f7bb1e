"""Names for components. Built-ins and plugins enter the same way, through `register`."""

import difflib
import inspect
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, TypeVar

__all__ = ["KINDS", "Component", "components", "get", "register"]

KINDS = ("dataset", "features", "reducer", "distance", "encoder", "classifier", "split", "metric")

Factory = TypeVar("Factory", bound=Callable[..., Any])


@dataclass(frozen=True)
class Component:
    """A class or function under a name, with the arguments that make it this variant."""

    kind: str
    name: str
    factory: Callable[..., Any]
    variant: Mapping[str, Any]
    summary: str
    file: str

    @property
    def defaults(self) -> dict[str, Any]:
        """Every named parameter with its default; `inspect.Parameter.empty` where it has none."""
        named = {
            parameter.name: parameter.default
            for parameter in inspect.signature(self.factory).parameters.values()
            if parameter.kind not in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD)
        }
        return named | dict(self.variant)

    def build(self, **parameters: Any) -> Any:
        return self.factory(**{**self.variant, **parameters})


# A name keeps every claim on it, so that a clash is reported to those who ask for that name.
_claims: dict[tuple[str, str], dict[tuple[str, str], Component]] = {}


def register(
    kind: str, name: str, /, *, summary: str | None = None, **variant: Any
) -> Callable[[Factory], Factory]:
    """Name a class or function. Keyword arguments replace its defaults under this name.

    The summary is the first line of the docstring unless it is given.
    """
    _check_kind(kind)
    if not re.fullmatch(r"[a-z][a-z0-9_]*", name):
        raise ValueError(f"A component's name takes lower-case letters, digits and _; got {name!r}.")
    file = inspect.currentframe().f_back.f_code.co_filename  # type: ignore[union-attr]

    def add(factory: Factory) -> Factory:
        first_line = (factory.__doc__ or "").strip().partition("\n")[0]
        component = Component(kind, name, factory, variant, summary or first_line, file)
        # Keyed by origin: loading one file again replaces its claim.
        _claims.setdefault((kind, name), {})[file, factory.__qualname__] = component
        return factory

    return add


def get(kind: str, name: str) -> Component:
    """The component of that name; an unknown name raises, listing the known ones."""
    _check_kind(kind)
    claims = list(_claims.get((kind, name), {}).values())
    if not claims:
        known = sorted({component.name for component in components(kind)})
        guess = difflib.get_close_matches(str(name).lower(), known, n=1)
        hint = f" Did you mean {guess[0]!r}?" if guess else ""
        raise ValueError(f"Unknown {kind} {name!r}.{hint} Known: {', '.join(known)}.")
    if len(claims) > 1:
        files = " and in ".join(claim.file for claim in claims)
        raise ValueError(f"The {kind} {name!r} is registered in {files}. Rename one of them.")
    return claims[0]


def components(kind: str | None = None) -> list[Component]:
    """Everything registered so far, in the order of `KINDS`, then by name."""
    found = [claim for claims in _claims.values() for claim in claims.values() if kind in (None, claim.kind)]
    return sorted(found, key=lambda component: (KINDS.index(component.kind), component.name))


def _check_kind(kind: str) -> None:
    if kind not in KINDS:
        raise ValueError(f"Unknown kind of component {kind!r}. Known: {', '.join(KINDS)}.")
