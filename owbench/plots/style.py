"""The style that all figures share: sizes for a printed page, colours, and labels drawn as plain text."""

import textwrap
from collections.abc import Callable, Sequence
from functools import wraps
from typing import Any, ParamSpec

import matplotlib as mpl
import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.font_manager import FontProperties
from matplotlib.legend import Legend
from matplotlib.text import Text
from matplotlib.textpath import text_to_path

from owbench.plots.fonts import drawable, fallback_families

# The text width of a two-column paper, in inches.
PAGE_WIDTH = 6.9
# At this width, 8-point text can still be read on a phone, and in one column of a paper.
NARROW_WIDTH = 4.0
INK = "#222222"
MUTED = "#8a8a8a"
# Okabe and Ito's palette, which colour-blind readers can tell apart, without its faint yellow and its black.
PALETTE = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
MARKERS = "osD^vPX<>*"
MAX_LABEL_LENGTH = 40
LEGEND_ROWS = 20

STYLE: Any = {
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

Arguments = ParamSpec("Arguments")


def styled(draw: Callable[Arguments, Figure]) -> Callable[Arguments, Figure]:
    """Decorate a function that returns a figure: apply the shared style, and find fonts for its text.

    The user's own Matplotlib settings are left as they were.
    """

    @wraps(draw)
    def draw_in_style(*args: Arguments.args, **kwargs: Arguments.kwargs) -> Figure:
        with mpl.rc_context(STYLE):
            figure = draw(*args, **kwargs)
            _use_fallback_fonts(figure)
        return figure

    return draw_in_style


def new_figure(
    width: float, height: float, rows: int = 1, columns: int = 1, **layout: Any
) -> tuple[Figure, list[Axes]]:
    """Create a figure without pyplot, and return it with its axes, row by row. Sizes are in inches."""
    figure = Figure((width, height), dpi=150, layout="constrained")
    axes = list(figure.subplots(rows, columns, squeeze=False, **layout).flat)
    for ax in axes:
        # Ticks are made at drawing time, when `styled` no longer applies.
        ax.tick_params(labelsize=8, width=0.6, length=3)
    return figure, axes


def fix_margins(figure: Figure, left: float, bottom: float, right: float, top: float) -> None:
    """Place the only axes by margins in inches. Automatic layout would double the time to draw."""
    width, height = figure.get_size_inches()
    figure.set_layout_engine(None)
    figure.subplots_adjust(left / width, bottom / height, 1 - right / width, 1 - top / height)


def text_width(texts: Sequence[str]) -> float:
    """Return the width of the widest tick or legend label, in inches."""
    font = FontProperties(family=[*mpl.rcParams["font.family"], *fallback_families("".join(texts))], size=8)
    return max(text_to_path.get_text_width_height_descent(text, font, ismath=False)[0] for text in texts) / 72


def colours(count: int) -> list[Any]:
    """Return this many distinct colours."""
    if count <= len(PALETTE):
        return list(PALETTE[:count])
    if count <= 20:
        pairs = mpl.colormaps["tab20"](np.arange(20))
        return [*pairs[::2], *pairs[1::2]][:count]
    return list(mpl.colormaps["turbo"](np.linspace(0.03, 0.97, count)))


def looks(count: int) -> list[dict[str, Any]]:
    """Return this many distinct pairs of a colour and a marker, as keywords for `plot`."""
    palette = colours(min(count, len(MARKERS)))
    return [
        {
            "color": palette[index % len(palette)],
            "marker": MARKERS[(index + index // len(MARKERS)) % len(MARKERS)],
        }
        for index in range(count)
    ]


def shorten(label: Any, longest: int = MAX_LABEL_LENGTH) -> str:
    """Make a label fit on one line. It is cut in the middle, since long names tend to differ at the ends."""
    text = drawable(" ".join(str(label).split()))
    if len(text) <= longest:
        return text
    return f"{text[: longest // 2]}…{text[-((longest - 1) // 2) :]}"


def wrap(label: Any, width: int, max_lines: int = 2) -> str:
    """Break a label into lines of at most `width` characters, shortened to about `max_lines` of them."""
    words = shorten(label, width * max_lines).split()
    text = " ".join(word.replace("=", "= ") if len(word) > width else word for word in words)
    return textwrap.fill(text, width, break_on_hyphens=False)


def most_lines(texts: Sequence[str]) -> int:
    """Return the number of lines of the tallest text."""
    return max(text.count("\n") + 1 for text in texts)


def add_legend(
    figure: Figure, handles: Sequence[Artist], labels: Sequence[Any], rows: int = LEGEND_ROWS
) -> Legend:
    """Add a legend to the right of the axes. Labels are passed in, or Matplotlib would skip one like `_a`."""
    columns = -(-len(labels) // rows)
    texts = [shorten(label, max(MAX_LABEL_LENGTH // columns, 8)) for label in labels]
    legend = figure.legend(handles, texts, loc="outside right center", ncols=columns, labelspacing=0.35)
    _use_fallback_fonts(legend)  # The caller may measure it before the figure is finished.
    return legend


def add_legend_below(figure: Figure, handles: Sequence[Artist], labels: Sequence[Any]) -> None:
    """Add a legend for long labels under the axes, and make the figure that much taller."""
    texts = [wrap(label, 52) for label in labels]
    lines = "\n".join(texts).split("\n")
    columns = int(np.clip(figure.get_figwidth() // (text_width(lines) + 0.55), 1, len(texts)))
    figure.set_figheight(figure.get_figheight() + 0.16 * -(-len(lines) // columns))
    figure.legend(handles, texts, loc="outside lower center", ncols=columns, labelspacing=0.35)


def _use_fallback_fonts(artist: Artist) -> None:
    for text in artist.findobj(Text):
        if not text.get_text().isascii():
            text.set_text(drawable(text.get_text()))
            families = [*text.get_fontfamily(), *fallback_families(text.get_text())]
            text.set_fontfamily(list(dict.fromkeys(families)))
