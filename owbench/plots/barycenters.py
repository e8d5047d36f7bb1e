"""The class barycenters that OWDA learned."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.utils.validation import check_is_fitted

from owbench.plots.style import PAGE_WIDTH, colours, new_figure, styled
from owbench.plots.trajectories import as_path, check_dimensions, class_members, draw_bold_path, finish


@styled
def plot_barycenters(
    reducer: Any, *, projected: bool = True, dimensions: Sequence[int] | None = None
) -> Figure:
    """Draw each class's barycenters as paths through their supports, from the large dot on.

    Parameters
    ----------
    reducer
        A fitted `OWDA`, or any reducer with `barycenters_` and `barycenter_labels_`.
    projected
        Draw them in the learned subspace; if false, in the features that the reducer was given.
    dimensions
        Two dimensions to draw against each other, or one to draw against time; counted from 0.
    """
    check_is_fitted(reducer)
    if not hasattr(reducer, "barycenters_"):
        raise ValueError(f"{type(reducer).__name__} learns no barycenters; pass a fitted OWDA.")
    barycenters = reducer.transform(reducer.barycenters_) if projected else reducer.barycenters_
    classes, members = class_members(reducer.barycenter_labels_, len(barycenters))
    shown = check_dimensions(dimensions, np.shape(barycenters[0])[1])

    figure, (ax,) = new_figure(PAGE_WIDTH, 4.4)
    handles = []
    for indices, colour in zip(members, colours(len(classes)), strict=True):
        for index in indices:
            path = as_path(barycenters[index], shown)
            line = draw_bold_path(ax, path, colour)
            ax.plot(*path.T, "o", color=colour, markersize=3, zorder=4)
        handles.append(line)
    ax.set_title("Class barycenters: a dot per support, from the large dot on.", size=8, y=1)
    finish(figure, ax, shown, handles, classes)
    return figure
