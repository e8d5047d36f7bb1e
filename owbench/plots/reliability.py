"""Whether a classifier is right as often as its probabilities say."""

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from owbench.parameters import check_count
from owbench.plots.style import MUTED, PALETTE, new_figure, styled


@styled
def plot_reliability(probability: ArrayLike, is_right: ArrayLike, n_bins: int = 10) -> Figure:
    """Draw the accuracy against the probability of the predicted class, above a histogram of the latter.

    Parameters
    ----------
    probability : array-like of shape (n_sequences,)
        The probability of each predicted label.
    is_right : array-like of bool, of shape (n_sequences,)
        Whether each prediction is right.
    n_bins : int, default=10
        The number of bins of equal width.

    Returns
    -------
    matplotlib.figure.Figure
        The figure. Its title gives the expected calibration error: the mean distance from the diagonal.
    """
    probability, is_right = np.asarray(probability, dtype=float), np.asarray(is_right, dtype=float)
    if probability.ndim != 1 or probability.shape != is_right.shape or not len(probability):
        raise ValueError(
            f"Expected one probability for each prediction; got the shapes {probability.shape} and "
            f"{is_right.shape}."
        )
    bins = np.minimum(probability * check_count("n_bins", n_bins), n_bins - 1).astype(int)
    used, bins, counts = np.unique(bins, return_inverse=True, return_counts=True)
    claimed, found = (np.bincount(bins, values) / counts for values in (probability, is_right))

    figure, (ax, histogram) = new_figure(4.2, 4.8, 2, sharex=True, height_ratios=[4, 1])
    ax.plot([0, 1], [0, 1], "--", color=MUTED, linewidth=0.8)
    ax.plot(claimed, found, "o-", color=PALETTE[0], markersize=4, clip_on=False)
    error = np.average(np.abs(claimed - found), weights=counts)
    ax.set(xlim=(0, 1), ylim=(0, 1), ylabel="Fraction right")
    ax.set_title(f"Expected calibration error: {100 * error:.1f} points", pad=8)
    histogram.bar((used + 0.5) / n_bins, counts, 0.9 / n_bins, color=MUTED)
    histogram.set(xlabel="Probability of the predicted class", ylabel="Sequences")
    return figure
