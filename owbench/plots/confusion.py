"""The confusion matrix."""

from collections.abc import Iterable
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from owbench.plots.style import INK, fix_margins, new_figure, shorten, styled, text_width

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
        The names of the classes, in the order of the rows.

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
    counts = np.asarray(matrix, dtype=float)
    names = [shorten(label, 24) for label in labels]
    size = len(names)
    if size == 0 or counts.shape != (size, size):
        raise ValueError(
            f"Expected a square matrix with a row for each of {size} labels; got shape {counts.shape}."
        )
    if not (np.isfinite(counts) & (counts >= 0)).all():
        raise ValueError("The counts of a confusion matrix must be finite and not negative.")
    totals = counts.sum(axis=1, keepdims=True)
    percents = 100 * counts / np.where(totals > 0, totals, 1)

    longest = max(map(len, names))
    side = np.clip(0.8 + 0.26 * size, 1.8, 7.5)
    name_width = text_width(names)
    left, bottom, right, top = 0.45 + name_width, 0.5 + 0.71 * name_width, 0.85, 0.15
    figure, (ax,) = new_figure(left + side + right, bottom + side + top)
    fix_margins(figure, left, bottom, right, top)
    image = ax.imshow(percents, cmap="Blues", vmin=0, vmax=100, interpolation="nearest")
    scale = ax.inset_axes((1 + 0.12 / side, 0, 0.1 / side, 1))
    bar = figure.colorbar(image, cax=scale, ticks=[0, 50, 100], label="Share of the true class (%)")
    bar.ax.tick_params(labelsize=8, width=0.6, length=3)

    step = -(-size // MAX_CLASS_NAMES)
    slant: dict[str, Any] = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if longest > 2 else {}
    ax.set_xticks(range(0, size, step), names[::step], parse_math=False, **slant)
    ax.set_yticks(range(0, size, step), names[::step], parse_math=False)
    ax.tick_params(length=0)
    ax.spines[:].set_visible(True)
    ax.set(xlabel="Predicted class", ylabel="True class")
    if size <= MAX_CLASSES_WITH_COUNTS:
        for row, column in np.argwhere(counts):
            count = counts[row, column]
            text = f"{count:.0f}" if count.is_integer() else f"{count:.2f}"
            colour = "white" if percents[row, column] > 55 else INK
            ax.text(column, row, text, ha="center", va="center", size=7, color=colour)
    return figure
