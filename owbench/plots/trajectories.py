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

MAX_POINTS = 200
MAX_LEGEND_ENTRIES = 3 * LEGEND_ROWS


@styled
def plot_trajectories(
    X: SequencesLike, y: ArrayLike, *, dimensions: Sequence[int] | None = None, max_sequences: int = 150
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
    per_class = max(1, check_count("max_sequences", max_sequences) // len(classes))

    figure, (ax,) = new_figure(PAGE_WIDTH, 4.4)
    handles = []
    for indices, colour in zip(members, colours(len(classes)), strict=True):
        paths = [as_path(sequences[index], shown) for index in indices]
        sample = [path[_spread(len(path), MAX_POINTS)] for path in _pick(paths, per_class)]
        ax.add_collection(LineCollection(sample, colors=[colour], linewidths=0.6, alpha=0.3))
        # A path of one frame has no length to draw.
        ax.plot(*np.transpose([path[0] for path in sample]), ".", color=colour, markersize=2, alpha=0.5)
        handles.append(draw_bold_path(ax, _mean_path(paths), colour))
    ax.set_title("Thin lines are sequences. Bold lines are class means, which start at the dot.", size=8, y=1)
    label_axes(figure, ax, shown, handles, classes)
    return figure


def class_members(y: ArrayLike, n_sequences: int) -> tuple[list[Any], list[np.ndarray]]:
    """Return the sorted classes and the indices of each. Unlike a classifier, a figure accepts one class."""
    labels = np.asarray(y)
    if labels.shape != (n_sequences,):
        raise ValueError(f"Expected {n_sequences} labels, one per sequence; got shape {labels.shape}.")
    classes, codes = np.unique(labels, return_inverse=True)
    return classes.tolist(), [np.flatnonzero(codes == code) for code in range(len(classes))]


def check_dimensions(dimensions: Sequence[int] | None, n_features: int) -> list[int]:
    """Return the one or two dimensions to draw, or raise if the data lacks them."""
    if dimensions is None:
        return list(range(min(2, n_features)))
    shown = [check_count("A dimension", index, low=0) for index in np.atleast_1d(dimensions).tolist()]
    if len(shown) not in (1, 2) or max(shown) >= n_features:
        raise ValueError(f"dimensions must be one or two of 0 to {n_features - 1}; got {dimensions!r}.")
    return shown


def as_path(frames: np.ndarray, shown: list[int]) -> np.ndarray:
    """Return points in the plane: two dimensions, or relative time and one dimension."""
    if len(shown) == 2:
        return frames[:, shown]
    return np.column_stack([np.linspace(0, 1, len(frames)), frames[:, shown[0]]])


def draw_bold_path(ax: Axes, path: np.ndarray, colour: Any) -> Line2D:
    """Draw a path with a white outline, and a large dot at its start."""
    halo = withStroke(linewidth=3, foreground="white")
    (line,) = ax.plot(
        *path.T, "o-", color=colour, linewidth=1.8, markevery=[0], markersize=6, path_effects=[halo], zorder=3
    )
    return line


def label_axes(figure: Figure, ax: Axes, shown: list[int], handles: list[Line2D], classes: list[Any]) -> None:
    """Name the axes and, where a legend can hold them, the classes."""
    names = ["Relative time", *(f"Dimension {index + 1}" for index in shown)]
    ax.set(xlabel=names[-2], ylabel=names[-1])
    legend_width = 0.0
    if len(classes) <= MAX_LEGEND_ENTRIES:
        legend_width = add_legend(figure, handles, classes).get_window_extent().width / figure.dpi
    fix_margins(figure, left=0.8, bottom=0.5, right=legend_width + 0.2, top=0.3)


def _spread(count: int, limit: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, limit)).round().astype(int)


def _pick(paths: list[np.ndarray], limit: int) -> list[np.ndarray]:
    return [paths[index] for index in _spread(len(paths), limit)]


def _mean_path(paths: list[np.ndarray]) -> np.ndarray:
    """Return the mean at equal steps of relative time."""
    steps = np.linspace(0, 1, np.clip(np.median([len(path) for path in paths]).astype(int), 2, MAX_POINTS))
    return np.mean([path[(steps * (len(path) - 1)).round().astype(int)] for path in paths], axis=0)
