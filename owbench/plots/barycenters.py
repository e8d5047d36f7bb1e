"""The class barycenters that OWDA learned."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from sklearn.utils.validation import check_is_fitted

from owbench.plots.style import colours, styled
from owbench.plots.trajectories import as_path, check_dimensions, class_members, draw_bold_path, path_frame


@styled
def plot_barycenters(
    reducer: Any, *, projected: bool = True, dimensions: Sequence[int] | None = None
) -> Figure:
    """Draw each class's barycenters as paths through their supports. A large dot marks the start.

    Parameters
    ----------
    reducer : estimator
        A fitted `OWDA`, or any reducer with `barycenters_` and `barycenter_labels_`.
    projected : bool
        Whether to draw them in the learned subspace, or in the features that the reducer was given.
    dimensions : sequence of int, optional
        Two dimensions to draw against each other, or one to draw against time; counted from 0.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    check_is_fitted(reducer)
    if not hasattr(reducer, "barycenters_"):
        raise ValueError(f"{type(reducer).__name__} learns no barycenters; pass a fitted OWDA.")
    barycenters = reducer.transform(reducer.barycenters_) if projected else reducer.barycenters_
    classes, members = class_members(reducer.barycenter_labels_, len(barycenters))
    shown = check_dimensions(dimensions, np.shape(barycenters[0])[1])

    title = "Class barycenters. Each dot is a support; the large dot is the first."
    (ax,) = (figure := path_frame(title, shown, classes)).axes
    for indices, colour in zip(members, colours(len(classes)), strict=True):
        for index in indices:
            path = as_path(barycenters[index], shown)
            draw_bold_path(ax, path, colour)
            ax.plot(*path.T, "o", color=colour, markersize=3, zorder=4)
    return figure
