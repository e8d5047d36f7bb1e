"""How distances match the frames of two sequences."""

from collections.abc import Mapping

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import PowerNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import ArrayLike
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

from owbench.distances import DTW, OPW, Alignment, Distance
from owbench.parameters import check_count
from owbench.plots.style import INK, PAGE_WIDTH, PALETTE, new_figure, shorten, styled
from owbench.sequences import check_feature_count, check_sequence

# Links start from at most this many frames of the query, and carry at least this share of a frame.
MAX_LINKED_FRAMES = 80
MIN_LINK_SHARE = 0.05
# A larger plan is drawn by the heaviest cell of each block, or a path one cell wide would vanish.
MAX_PLAN_CELLS = 150


@styled
def plot_alignments(
    x: ArrayLike, y: ArrayLike, distances: Mapping[str, Distance] | None = None, *, feature: int | None = None
) -> Figure:
    """Draw a column per distance: the two sequences with their matched frames joined, and the plan.

    Parameters
    ----------
    x, y : array of shape (n_frames, n_features)
        The query and the reference. Their lengths may differ.
    distances : dict of str to Distance, optional
        A title for each distance; by default OPW and DTW. If one needs fitting, a copy is fitted on the pair.
    feature : int, optional
        The feature to draw, counted from 0; by default the one that varies most. All features are aligned.

    Returns
    -------
    matplotlib.figure.Figure
        The figure, with the links in its first row and the plans in its second.

    Examples
    --------
    >>> figure = plot_alignments([0.0, 1.0, 2.0], [0.0, 0.0, 1.0, 2.0], {"DTW": DTW()})
    >>> figure.axes[0].get_title()
    'DTW: distance 0'
    """
    query, reference = check_sequence(x, name="x"), check_sequence(y, name="y")
    check_feature_count(reference, query.shape[1], "y", "x has", len(query))
    if feature is None:
        feature = int(np.argmax(query.var(axis=0) + reference.var(axis=0)))
    if check_count("feature", feature, low=0) >= query.shape[1]:
        raise ValueError(f"feature must be from 0 to {query.shape[1] - 1}; got {feature}.")
    if distances is None:
        distances = {"OPW": OPW(), "DTW": DTW()}
    if not isinstance(distances, Mapping) or not distances:
        raise ValueError(
            f"distances must map titles to distances, as in {{'DTW': DTW()}}; got {distances!r}."
        )

    count = len(distances)
    figure, axes = new_figure(PAGE_WIDTH / 2 * count, 5.4, 2, count, height_ratios=(2, 3))
    for column, (title, distance) in enumerate(distances.items()):
        alignment = _align(distance, query, reference)
        plan = alignment.plan
        _draw_links(axes[column], query[:, feature], reference[:, feature], plan)
        axes[column].set_title(f"{shorten(title)}: distance {alignment.value:.4g}")
        _draw_plan(axes[count + column], plan)
    axes[0].set_ylabel(f"Feature {feature + 1}, offset")
    return figure


def _align(distance: Distance, query: np.ndarray, reference: np.ndarray) -> Alignment:
    try:
        return distance.align(query, reference)
    except NotFittedError:
        return clone(distance).fit([query, reference]).align(query, reference)
    except NotImplementedError:
        raise ValueError(f"{type(distance).__name__} has no alignment to draw.") from None


def _draw_links(ax: Axes, query: np.ndarray, reference: np.ndarray, plan: np.ndarray) -> None:
    span = max(np.ptp(query), np.ptp(reference)) or 1.0
    upper = query - query.min() + reference.max() + 0.3 * span
    shares = plan / np.maximum(plan.max(axis=1, keepdims=True), np.finfo(float).tiny)
    step = -(-len(query) // MAX_LINKED_FRAMES)
    rows, columns = np.nonzero(shares[::step] >= MIN_LINK_SHARE)
    rows *= step
    ends = np.column_stack([rows + 1, upper[rows], columns + 1, reference[columns]]).reshape(-1, 2, 2)
    ax.add_collection(
        LineCollection(list(ends), colors=INK, linewidths=0.5, alpha=0.5 * shares[rows, columns])
    )
    for values, colour in ((upper, PALETTE[0]), (reference, PALETTE[1])):
        marker = "." if len(values) <= MAX_LINKED_FRAMES else ""
        ax.plot(
            np.arange(1, len(values) + 1), values, color=colour, linewidth=1.5, marker=marker, markersize=4
        )
    ax.set_yticks([reference.mean(), upper.mean()], ["y", "x"])
    ax.tick_params(axis="y", length=0)
    ax.spines["left"].set_visible(False)
    ax.set_xlabel("Frame")
    ax.xaxis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))


def _draw_plan(ax: Axes, plan: np.ndarray) -> None:
    extent = (0.5, plan.shape[1] + 0.5, 0.5, plan.shape[0] + 0.5)
    for side, length in enumerate(plan.shape):
        starts = np.linspace(0, length, min(length, MAX_PLAN_CELLS), endpoint=False).astype(int)
        plan = np.maximum.reduceat(plan, starts, axis=side)
    # The square root lets faint mass show beside the heaviest cells.
    norm = PowerNorm(0.5, vmin=0)
    ax.imshow(plan, cmap="Blues", norm=norm, origin="lower", extent=extent, aspect="auto")
    ax.set(xlabel="Frame of y", ylabel="Frame of x")
    ax.spines[:].set_visible(True)
    for axis in (ax.xaxis, ax.yaxis):
        axis.set_major_locator(MaxNLocator(6, integer=True, min_n_ticks=1))
