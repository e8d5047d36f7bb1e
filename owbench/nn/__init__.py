"""All that uses PyTorch: differentiable distances, and the networks behind `gru`, `lstm` and `deep_owda`.

Importing this package does not import PyTorch. Its names need the `torch` extra.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from owbench.registry import require_extras

if TYPE_CHECKING:
    from owbench.nn.opw_loss import OPWLoss
    from owbench.nn.soft_dtw_loss import SoftDTWLoss

__all__ = ["OPWLoss", "SoftDTWLoss"]

_MODULES = {"OPWLoss": "opw_loss", "SoftDTWLoss": "soft_dtw_loss"}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    require_extras(name, "torch")
    return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
