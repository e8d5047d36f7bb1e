"""Figures from arrays and fitted estimators. Each function returns a Matplotlib figure, without pyplot."""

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
