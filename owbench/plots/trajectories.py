"""Sequences as paths through two of their dimensions, coloured by class."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patheffects import withStroke
from numpy.typing import ArrayLike

from owbench.parameters import check_count
from owbench.plots.style import LEGEND_ROWS, PAGE_WIDTH, add_legend, colours, fix_margins, new_figure, styled
from owbench.sequences import SequencesLike, check_sequences
from owbench.words import natural_key

TITLE = "Thin lines are sequences. Bold lines are class means, which start at the dot."
MAX_SEQUENCES = 150
MAX_POINTS = 200
MAX_LEGEND_ENTRIES = 3 * LEGEND_ROWS
BOLD: dict[str, Any] = {"marker": "o", "markersize": 6, "linewidth": 1.8}


@styled
def plot_trajectories(
    X: SequencesLike,
    y: ArrayLike,
    *,
    dimensions: Sequence[int] | None = None,
    max_sequences: int = MAX_SEQUENCES,
) -> Figure:
    """Draw each sequence as a thin path, and each class's mean path in bold with a dot at its start.

    Parameters
    ----------
    X : list of arrays of shape (n_frames, n_features), or a 3-D array
        The sequences, usually a reducer's output.
    y : array of shape (n_sequences,)
        Their labels.
    dimensions : sequence of int, optional
        Two dimensions to draw against each other, or one to draw against time; counted from 0.
        By default the first two, or the only one.
    max_sequences : int
        About how many thin paths to draw, shared evenly among the classes.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.

    Examples
    --------
    >>> figure = plot_trajectories([[[0, 0], [1, 2]], [[0, 1], [2, 0]]], ["up", "down"])
    >>> figure.axes[0].get_xlabel()
    'Dimension 1'
    """
    sequences = check_sequences(X)
    classes, members = class_members(y, len(sequences))
    shown = check_dimensions(dimensions, sequences.n_features)
    check_count("max_sequences", max_sequences)
    figure = path_frame(TITLE, shown, classes)
    draw_sequences(figure.axes[0], sequences, members, shown, max_sequences)
    return figure


def draw_sequences(
    ax: Axes, sequences: Any, members: list[np.ndarray], shown: tuple[int, ...], limit: int = MAX_SEQUENCES
) -> None:
    """Draw about `limit` of the sequences, and the mean of each class."""
    for indices, colour in zip(members, colours(len(members)), strict=True):
        paths = [as_path(sequences[index], shown) for index in indices]
        sample = [_spread(path, MAX_POINTS) for path in _spread(paths, max(1, limit // len(members)))]
        ax.add_collection(LineCollection(sample, colors=[colour], linewidths=0.6, alpha=0.3), autolim=False)
        ax.update_datalim(np.concatenate(sample))
        if points := [path[0] for path in sample if not np.ptp(path, axis=0).any()]:  # These have no length.
            ax.plot(*np.transpose(points), ".", color=colour, markersize=2, alpha=0.5)
        draw_bold_path(ax, _mean_path(paths), colour)


def class_members(y: ArrayLike, n_sequences: int) -> tuple[tuple[str, ...], list[np.ndarray]]:
    """Return the classes in natural order, and the indices of each. A figure accepts a single class."""
    labels = np.asarray(y)
    if labels.shape != (n_sequences,):
        raise ValueError(f"Expected {n_sequences} labels, one per sequence; got shape {labels.shape}.")
    classes, codes = np.unique(labels, return_inverse=True)
    order = sorted(range(len(classes)), key=lambda code: natural_key(classes[code]))
    return tuple(map(str, classes[order])), [np.flatnonzero(codes == code) for code in order]


def check_dimensions(dimensions: Sequence[int] | None, n_features: int) -> tuple[int, ...]:
    """Return the one or two dimensions to draw, or raise if the data lacks them."""
    if dimensions is None:
        return tuple(range(min(2, n_features)))
    shown = [check_count("A dimension", index, low=0) for index in np.atleast_1d(dimensions).tolist()]
    if len(shown) not in (1, 2) or max(shown) >= n_features:
        raise ValueError(f"dimensions must be one or two of 0 to {n_features - 1}; got {dimensions!r}.")
    return tuple(shown)


def as_path(frames: np.ndarray, shown: tuple[int, ...]) -> np.ndarray:
    """Return points in the plane: two dimensions, or relative time and one dimension."""
    if len(shown) == 2:
        return frames[:, shown]
    return np.column_stack([np.linspace(0, 1, len(frames)), frames[:, shown[0]]])


def draw_bold_path(ax: Axes, path: np.ndarray, colour: Any) -> None:
    """Draw a path with a white outline, and a large dot at its start."""
    halo = withStroke(linewidth=3, foreground="white")
    ax.plot(*path.T, color=colour, markevery=[0], path_effects=[halo], zorder=3, **BOLD)


@styled
def path_frame(title: str, shown: tuple[int, ...], classes: tuple[str, ...]) -> Figure:
    """Draw all that does not depend on the paths: the axes' names and, where they fit, the classes."""
    figure, (ax,) = new_figure(PAGE_WIDTH, 4.4)
    names = ["Relative time", *(f"Dimension {index + 1}" for index in shown)]
    ax.set(xlabel=names[-2], ylabel=names[-1])
    ax.set_title(title, size=8, y=1)
    # Fixed places spare Matplotlib a second layout of the ticks.
    ax.xaxis.set_label_coords(0.5, -0.075)
    ax.yaxis.set_label_coords(0.16, 2.3, figure.dpi_scale_trans)
    ax.yaxis.label.set_verticalalignment("center")
    legend_width = 0.0
    if len(classes) <= MAX_LEGEND_ENTRIES:
        handles = [Line2D([], [], color=colour, **BOLD) for colour in colours(len(classes))]
        legend_width = add_legend(figure, handles, classes).get_window_extent().width / figure.dpi
    fix_margins(figure, left=0.8, bottom=0.5, right=legend_width + 0.2, top=0.3)
    return figure


def _spread(items: Any, limit: int) -> Any:
    """Keep at most `limit` items, evenly spaced."""
    if len(items) <= limit:
        return items
    return [items[index] for index in np.linspace(0, len(items) - 1, limit).round().astype(int)]


def _mean_path(paths: list[np.ndarray]) -> np.ndarray:
    """Return the mean at equal steps of relative time."""
    steps = np.linspace(0, 1, np.clip(np.median([len(path) for path in paths]).astype(int), 2, MAX_POINTS))
    return np.mean([path[(steps * (len(path) - 1)).round().astype(int)] for path in paths], axis=0)
