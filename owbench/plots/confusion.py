"""The confusion matrix."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import Normalize
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from owbench.plots.style import INK, fix_margins, new_figure, shorten, styled, text_width
from owbench.words import natural_key

SHADES = "Blues"
# With more classes than these, the counts and then the names no longer fit.
MAX_CLASSES_WITH_COUNTS = 30
MAX_CLASS_NAMES = 60


@styled
def plot_confusion(matrix: ArrayLike, labels: Iterable[Any]) -> Figure:
    """Draw a confusion matrix.

    A cell's shade is its share of the row, so that small classes show as clearly as large ones.

    Parameters
    ----------
    matrix : array of shape (n_classes, n_classes)
        Counts, with a row for each true class and a column for each predicted class.
    labels : iterable of length n_classes
        The names of the classes, in the order of the rows. Names that are sorted as text, such as
        1, 10, 2, are drawn in their natural order.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.

    Examples
    --------
    >>> figure = plot_confusion([[8, 2], [1, 9]], ["walk", "run"])
    >>> figure.axes[0].get_xlabel()
    'Predicted class'
    """
    counts, names = check_confusion(matrix, labels)
    figure = confusion_frame(names)
    draw_counts(figure.axes[0], counts)
    return figure


def check_confusion(matrix: ArrayLike, labels: Iterable[Any]) -> tuple[np.ndarray, tuple[str, ...]]:
    """Return the counts and the names of the classes, in the order in which they are drawn."""
    counts, classes = np.asarray(matrix, dtype=float), list(labels)
    order = list(range(len(classes)))
    if not classes or counts.shape != (len(classes), len(classes)):
        raise ValueError(
            f"Expected a square matrix with a row for each of {len(classes)} labels; got {counts.shape}."
        )
    if not (np.isfinite(counts) & (counts >= 0)).all():
        raise ValueError("The counts of a confusion matrix must be finite and not negative.")
    if classes == sorted(classes, key=str):
        order.sort(key=lambda index: natural_key(classes[index]))
    return counts[np.ix_(order, order)], tuple(shorten(classes[index], 24) for index in order)


@styled
def confusion_frame(names: tuple[str, ...]) -> Figure:
    """Draw all that does not depend on the counts."""
    size = len(names)
    side = np.clip(0.8 + 0.26 * size, 1.8, 7.5)
    name_width = text_width(names)
    left, bottom, right, top = 0.45 + name_width, 0.5 + 0.71 * name_width, 0.85, 0.15
    figure, (ax,) = new_figure(left + side + right, bottom + side + top)
    fix_margins(figure, left, bottom, right, top)
    scale = ax.inset_axes((1 + 0.12 / side, 0, 0.1 / side, 1))
    shades = ScalarMappable(Normalize(0, 100), SHADES)
    bar = figure.colorbar(shades, cax=scale, ticks=[0, 50, 100], label="Share of the true class (%)")
    bar.ax.tick_params(labelsize=8, width=0.6, length=3)

    step, is_long = -(-size // MAX_CLASS_NAMES), max(map(len, names)) > 2
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_long else {}
    ax.tick_params(length=0)
    ax.set_xticks(range(0, size, step), names[::step], parse_math=False, **slant)
    ax.set_yticks(range(0, size, step), names[::step], parse_math=False)
    ax.spines[:].set_visible(True)
    ax.set(xlabel="Predicted class", ylabel="True class", xlim=(-0.5, size - 0.5), ylim=(size - 0.5, -0.5))
    return figure


def draw_counts(ax: Axes, counts: np.ndarray) -> None:
    """Shade the cells, and write their counts."""
    totals = counts.sum(axis=1, keepdims=True)
    percents = 100 * counts / np.where(totals > 0, totals, 1)
    edges = np.arange(len(counts) + 1) - 0.5
    ax.pcolormesh(edges, edges, percents, cmap=SHADES, vmin=0, vmax=100, rasterized=len(counts) > 100)
    if len(counts) <= MAX_CLASSES_WITH_COUNTS:
        for row, column in np.argwhere(counts):
            count = counts[row, column]
            text = f"{count:.0f}" if count.is_integer() else f"{count:.2f}"
            colour = "white" if percents[row, column] > 55 else INK
            ax.text(column, row, text, ha="center", va="center", size=7, color=colour)
