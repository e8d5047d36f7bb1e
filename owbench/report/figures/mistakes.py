"""A run's worst mistakes, each beside its nearest training sequences."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from owbench.plots.style import NARROW_WIDTH, PALETTE, new_figure, shorten, styled
from owbench.results.mistakes import Excerpt, Mistake

ROW_HEIGHT = 1.3


@styled
def plot_mistakes(mistakes: Sequence[Mistake]) -> Figure:
    """Draw a row for each mistake: the sequence, and the nearest of the predicted and of the true class."""
    height = 0.3 + 0.16 * len(mistakes[0].channels[::2]) + ROW_HEIGHT * len(mistakes)
    figure, axes = new_figure(NARROW_WIDTH, height, len(mistakes), 3, sharey="row")
    # Automatic layout of this many axes would take longer than all the rest of a small report.
    figure.set_layout_engine(None)
    bottom = 1 - (ROW_HEIGHT * len(mistakes) - 0.15) / height
    figure.subplots_adjust(0.12, bottom, 0.98, 1 - 0.47 / height, wspace=0.1, hspace=1.1)
    for row, mistake in enumerate(mistakes):
        tested, predicted, true = axes[3 * row : 3 * row + 3]
        label, prediction = shorten(mistake.sequence.label, 10), shorten(mistake.prediction, 10)
        _draw(tested, mistake.sequence, f"Class {label},\npredicted {prediction}", "test")
        _draw(predicted, mistake.nearest_predicted, f"Nearest {prediction}", "training")
        _draw(true, mistake.nearest_true, f"Nearest {label}", "training")
    for ax in axes[-3:]:
        ax.set_xlabel("Frame", size=8, labelpad=1)
    channels = [shorten(name, 20) for name in mistakes[0].channels]
    handles = [Line2D([], [], color=colour, linewidth=1) for colour in PALETTE[: len(channels)]]
    figure.legend(handles, channels, loc="lower center", ncols=2, borderaxespad=0)
    return figure


def _draw(ax: Axes, excerpt: Excerpt | None, title: str, side: str) -> None:
    if excerpt is None:
        ax.set_axis_off()
        ax.set_title(f"{title}:\nnone in training", size=8, y=1, pad=3)
        return
    frames = np.array(excerpt.frames, dtype=float)
    times = np.linspace(1, excerpt.length, len(frames))
    for values, colour in zip(frames.T, PALETTE, strict=False):
        ax.plot(times, values, color=colour, linewidth=1, marker="." if len(frames) == 1 else "")
    ax.set_title(f"{title}\n{side} {shorten(excerpt.name, 11)}", size=8, y=1, pad=3)
    ax.tick_params(labelsize=8, pad=1.5)
    ax.xaxis.set_major_locator(MaxNLocator(3, integer=True, min_n_ticks=1))
    ax.yaxis.set_major_locator(MaxNLocator(2))
