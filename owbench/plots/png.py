"""A run's pictures as PNG files. The runs of a sweep share each picture's frame, which costs the most."""

import io
from collections.abc import Callable, Iterable
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from numpy.typing import ArrayLike
from PIL import Image

from owbench.plots.confusion import check_confusion, confusion_frame, draw_counts
from owbench.plots.trajectories import TITLE, check_dimensions, class_members, draw_sequences, path_frame
from owbench.sequences import SequencesLike, check_sequences

_drawing = Lock()


def png_bytes(figure: Figure) -> bytes:
    """Return any figure as a PNG file."""
    (canvas := FigureCanvasAgg(figure)).draw()
    return _encode(canvas)


def confusion_png(matrix: ArrayLike, labels: Iterable[Any]) -> bytes:
    """Return the figure of `plot_confusion` as a PNG file."""
    counts, names = check_confusion(matrix, labels)
    return _fill(_rendered(confusion_frame, names), lambda ax: draw_counts(ax, counts))


def trajectories_png(X: SequencesLike, y: ArrayLike) -> bytes:
    """Return the figure of `plot_trajectories` as a PNG file."""
    sequences = check_sequences(X)
    classes, members = class_members(y, len(sequences))
    shown = check_dimensions(None, sequences.n_features)
    frame = _rendered(path_frame, TITLE, shown, classes)
    return _fill(frame, lambda ax: draw_sequences(ax, sequences, members, shown))


@lru_cache(maxsize=6)
def _rendered(make_frame: Callable[..., Figure], *arguments: Any) -> tuple[FigureCanvasAgg, Any]:
    """Return an empty figure with its pixels. Ticks that follow the data are left out of those."""
    figure = make_frame(*arguments)
    (ax,) = figure.axes
    for artist in (*ax.spines.values(), *((ax.xaxis, ax.yaxis) if ax.get_autoscale_on() else ())):
        artist.set_animated(True)
    (canvas := FigureCanvasAgg(figure)).draw()
    return canvas, canvas.copy_from_bbox(figure.bbox)


def _fill(frame: tuple[FigureCanvasAgg, Any], draw: Callable[[Axes], None]) -> bytes:
    canvas, pixels = frame
    (ax,) = canvas.figure.axes
    with _drawing:
        for artist in (*ax.collections, *ax.lines, *ax.texts):
            artist.remove()
        ax.relim()
        draw(ax)
        canvas.restore_region(pixels)
        left_out = [artist for artist in ax.get_children() if artist.get_animated()]
        for artist in sorted([*ax.collections, *ax.lines, *ax.texts, *left_out], key=lambda a: a.zorder):
            ax.draw_artist(artist)
        return _encode(canvas)


def _encode(canvas: FigureCanvasAgg) -> bytes:
    image = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
    image.save(buffer := io.BytesIO(), "png", compress_level=1)
    return buffer.getvalue()
