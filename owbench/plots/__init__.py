"""Figures from arrays and fitted estimators. Each function returns a Matplotlib figure, without pyplot."""

from owbench.plots.confusion import plot_confusion
from owbench.plots.trajectories import plot_trajectories

__all__ = ["plot_confusion", "plot_trajectories"]
