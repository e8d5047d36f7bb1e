"""Figures from arrays and fitted estimators. Each function returns a Matplotlib figure, without pyplot."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from owbench.plots.alignments import plot_alignments
    from owbench.plots.barycenters import plot_barycenters
    from owbench.plots.channels import plot_importance, plot_loadings
    from owbench.plots.confusion import plot_confusion
    from owbench.plots.reliability import plot_reliability
    from owbench.plots.timeline import plot_timelines
    from owbench.plots.trajectories import plot_trajectories

__all__ = [
    "plot_alignments",
    "plot_barycenters",
    "plot_confusion",
    "plot_importance",
    "plot_loadings",
    "plot_reliability",
    "plot_timelines",
    "plot_trajectories",
]

_MODULES = {"plot_importance": "channels", "plot_loadings": "channels", "plot_timelines": "timeline"}


def __getattr__(name: str) -> Any:
    # Some figures need the distances, which take seconds to import.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, name.removeprefix('plot_'))}"), name)
