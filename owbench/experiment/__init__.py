"""Runs and sweeps from Python, their results, and their saved models."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from owbench.results.result import Fold, Importance, Method, Predictions, Result, read_results

if TYPE_CHECKING:
    from owbench.experiment.api import run, sweep
    from owbench.model.model import Model, load_model

__all__ = [
    "Fold",
    "Importance",
    "Method",
    "Model",
    "Predictions",
    "Result",
    "load_model",
    "read_results",
    "run",
    "sweep",
]

# These need scikit-learn and the kernels, and reading results should not wait for those.
_ON_DEMAND = {
    "run": "owbench.experiment.api",
    "sweep": "owbench.experiment.api",
    "Model": "owbench.model.model",
    "load_model": "owbench.model.model",
}


def __getattr__(name: str) -> Any:
    if name not in _ON_DEMAND:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_ON_DEMAND[name]), name)
