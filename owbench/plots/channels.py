"""Which channels matter to a classifier, and to a linear reducer."""

from collections.abc import Sequence

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from owbench.plots.style import INK, PAGE_WIDTH, PALETTE, new_figure, shorten, styled

MAX_ROWS, MAX_DIMENSIONS = 40, 16
ROW_HEIGHT = 0.2


@styled
def plot_importance(channels: Sequence[str], losses: ArrayLike, lows: ArrayLike, highs: ArrayLike) -> Figure:
    """Draw the accuracy that is lost when each channel is shuffled, largest first, for up to 40 channels.

    Parameters
    ----------
    channels : sequence of str
        The channels' names.
    losses, lows, highs : array-like of shape (n_channels,)
        The losses as fractions, and their intervals.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    order = np.argsort(-np.asarray(losses), kind="stable")[:MAX_ROWS]
    loss, low, high = (100 * np.asarray(values)[order] for values in (losses, lows, highs))
    rows = np.arange(len(order))
    figure, (ax,) = new_figure(PAGE_WIDTH, 1 + ROW_HEIGHT * len(order))
    ax.barh(rows, loss, 0.7, color=PALETTE[5])
    ax.hlines(rows, low, high, color=INK, linewidth=1)
    ax.axvline(0, color=INK, linewidth=0.6)
    ax.set_yticks(rows, [shorten(channels[index]) for index in order])
    ax.set(ylim=(len(order) - 0.4, -0.6), title=_selection(len(order), len(channels), "channels"))
    ax.set_xlabel("Accuracy lost when the channel is shuffled (points, with 95% intervals)")
    return figure


@styled
def plot_loadings(features: Sequence[str], loadings: ArrayLike) -> Figure:
    """Draw a linear reducer's weights, for up to 40 features with the largest ones and 16 dimensions.

    Parameters
    ----------
    features : sequence of str
        The names of the reducer's input features.
    loadings : array-like of shape (n_features, n_components)
        Each feature's weight in each dimension.

    Returns
    -------
    matplotlib.figure.Figure
        The figure.
    """
    weights = np.asarray(loadings, dtype=float)[:, :MAX_DIMENSIONS]
    shown = np.sort(np.argsort(-np.abs(weights).max(axis=1), kind="stable")[:MAX_ROWS])
    limit = np.abs(weights).max() or 1
    figure, (ax,) = new_figure(PAGE_WIDTH, max(1 + ROW_HEIGHT * len(shown), 2.2))
    image = ax.imshow(
        weights[shown], "RdBu_r", vmin=-limit, vmax=limit, aspect="auto", interpolation="nearest"
    )
    ax.set_yticks(range(len(shown)), [shorten(features[index]) for index in shown])
    ax.set_xticks(range(weights.shape[1]), [str(number + 1) for number in range(weights.shape[1])])
    ax.set(xlabel="Dimension", title=_selection(len(shown), len(features), "features"))
    figure.colorbar(image, label="Loading")
    return figure


def _selection(n_shown: int, n_all: int, what: str) -> str:
    return f"The {n_shown} largest of {n_all:,} {what}" if n_shown < n_all else ""
