"""From a config to a `Result`: tuning, the stage cache and saved models."""

from typing import TYPE_CHECKING, Any

from owbench.results.result import Fold, Importance, Method, Predictions, Result, read_results

if TYPE_CHECKING:
    from owbench.model.model import Model, load_model

__all__ = ["Fold", "Importance", "Method", "Model", "Predictions", "Result", "load_model", "read_results"]


def __getattr__(name: str) -> Any:
    # On demand: models need scikit-learn and the kernels, and reading results should not wait for those.
    if name in ("Model", "load_model"):
        from owbench.model import model

        return getattr(model, name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
