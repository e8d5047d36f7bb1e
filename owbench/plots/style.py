"""What every figure shares: sizes that suit a printed page, colours, and labels that stay text."""

from collections.abc import Sequence
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.textpath import text_to_path

# Inches: the text width of a two-column paper.
PAGE_WIDTH = 6.9
INK = "#222222"
MUTED = "#8a8a8a"
# Okabe and Ito's palette, which colour-blind readers can tell apart, less its faint yellow and its black.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
MARKERS = "osD^vPX<>*"
LONGEST_LABEL = 40
LEGEND_ROWS = 20

# A decorator for whatever creates artists. It leaves the user's own settings as they were.
styled = mpl.rc_context(
    {
        "text.parse_math": False,
        "text.usetex": False,
        "axes.formatter.use_mathtext": False,
        "figure.autolayout": False,
        "figure.constrained_layout.use": False,
        "font.size": 9,
        "axes.titlesize": 9.5,
        "axes.spines.top": False,
        "axes.spines.right": False,
        "axes.linewidth": 0.6,
        "axes.axisbelow": True,
        "grid.color": "#e6e6e6",
        "grid.linewidth": 0.6,
        "legend.fontsize": 8,
        "legend.frameon": False,
    }
)


def new_figure(
    width: float, height: float, rows: int = 1, columns: int = 1, **layout: Any
) -> tuple[Figure, list[Axes]]:
    """A figure that pyplot doesn't know of, and its axes row by row."""
    figure = Figure((width, height), dpi=150, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **layout).flat)
    for ax in axes:
        # Ticks are made at drawing time, when `styled` no longer holds.
        ax.tick_params(labelsize=8, width=0.6, length=3)
    return figure, axes


def fix_margins(figure: Figure, left: float, bottom: float, right: float, top: float) -> None:
    """Place the only axes by margins in inches. Automatic layout would double the time to draw."""
    width, height = figure.get_size_inches()
    figure.set_layout_engine(None)
    figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height)


def text_width(texts: Sequence[str]) -> float:
    """The widest of some tick or legend labels, in inches."""
    font = FontProperties(size=8)
    return max(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] for text in texts) / 72


def colours(count: int) -> list[Any]:
    if count <= len(PALETTE):
        return list(PALETTE[:count])
    if count <= 20:
        pairs = mpl.colormaps["tab20"](np.arange(20))
        return [*pairs[::2], *pairs[1::2]][:count]
    return list(mpl.colormaps["turbo"](np.linspace(0.03, 0.97, count)))


def shorten(label: Any, longest: int = LONGEST_LABEL) -> str:
    """One line, cut in the middle, since long names tend to differ at either end."""
    text = " ".join(str(label).split())
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]}…{text[-((longest - 1) // 2) :]}"


def add_legend(
    figure: Figure, handles: Sequence[Artist], labels: Sequence[Any], rows: int = LEGEND_ROWS
) -> Legend:
    """A legend to the right of the axes. Named outright, since Matplotlib skips labels like `_a`."""
    columns = -(-len(labels) // rows)
    texts = [shorten(label, max(LONGEST_LABEL // columns, 8)) for label in labels]
    return figure.legend(handles, texts, loc="outside right center", ncols=columns, labelspacing=0.35)
