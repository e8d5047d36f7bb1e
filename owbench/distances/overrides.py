"""Makes an override in a subclass act on every path, or be refused.

`between`, `pairwise` and `align` say what a distance is. Its other methods are shortcuts, which hold only for
the class that wrote them. A subclass that redefines the distance loses the shortcuts that it inherited.
"""

from collections.abc import Callable
from contextvars import ContextVar
from functools import wraps
from typing import Any

from owbench.distances.search import DelegatedSearch

Method = Callable[..., Any]

# The distance whose overriding method is running. To that method, the others keep their inherited meaning.
_running: ContextVar[Any] = ContextVar("running", default=None)


def settle_overrides(cls: Any, root: type) -> None:
    """Bring what a new subclass of `root`, which is `Distance`, inherits into line with what it writes."""
    parent: Any = next(base for base in cls.__mro__[1:] if issubclass(base, root))
    written = {name for base in cls.__mro__[: cls.__mro__.index(parent)] for name in vars(base)}
    for name in written:
        if getattr(getattr(parent, name, None), "__final__", False):
            raise TypeError(
                f"{cls.__name__} cannot override {name}, as that would change only some of its results. "
                "Write between(self, x, y) or align(self, x, y), or log_prior(self, n, m) for transport."
            )

    def restore(*names: str) -> None:
        for name in set(names) - written:
            setattr(cls, name, vars(root)[name])

    if "nearest" in written:
        cls.search = lambda self, references: DelegatedSearch(self, references)
    if "align" in written and "aligns" not in written:
        cls.aligns = True
    values = written & {"between", "pairwise"}
    if not values and not ("align" in written and parent.aligns):
        return
    restore("is_compiled", "has_log_kernel", "has_marginals", "_float32_matrix", "_search", "plans")
    if values != {"pairwise"}:
        restore("_matrix", "pairwise")
    if not values:
        cls.align, cls.between = _marked(cls.align), _from_outside(vars(root)["between"], cls.between)
    elif parent.aligns and "align" not in written:
        for name in values:
            setattr(cls, name, _marked(getattr(cls, name)))
        cls.aligns, cls.align = False, _from_outside(_refuse_alignment, cls.align)


def _marked(method: Method) -> Method:
    @wraps(method)
    def run(self: Any, *arguments: Any, **keywords: Any) -> Any:
        token = _running.set(self)
        try:
            return method(self, *arguments, **keywords)
        finally:
            _running.reset(token)

    return run


def _from_outside(derived: Method, inherited: Method) -> Method:
    @wraps(inherited)
    def run(self: Any, *arguments: Any, **keywords: Any) -> Any:
        return (inherited if _running.get() is self else derived)(self, *arguments, **keywords)

    return run


def _refuse_alignment(self: Any, *arguments: Any, **keywords: Any) -> Any:
    raise NotImplementedError(
        f"{type(self).__name__} computes its own values, so the align that it inherits does not describe it. "
        "Give it an align(self, x, y) of its own."
    )
