"""A feature step for handwriting and other pen trajectories."""

from typing import Annotated

import numpy as np

from owbench.features.base import FeatureStep, suffixed
from owbench.parameters import NonNegative, Whole
from owbench.registry import register
from owbench.words import count


@register("features", "strokes")
class NormaliseStrokes(FeatureStep):
    """Pen strokes without their position, size and speed, and with the pen's direction.

    The first two features are the pen's `x` and `y`. The strokes are resampled at equal distances along
    the ink, centred on their mean, and scaled to a root mean square radius of 1. Both axes get the same
    scale, so the aspect ratio is kept. An output frame is `x`, `y`, the two components of the pen's
    direction, and any further features, such as pressure, which are only resampled.

    Parameters
    ----------
    n_frames : int
        The number of points in each result.
    direction_weight : float
        The length of the direction vector, which sets its weight against the position.
    pen_up : int, optional
        The index of a feature that is not zero at the last point of each stroke. The jumps between strokes
        are then left out. By default, a sequence is one stroke.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`, which is optional.

    Examples
    --------
    >>> line = [[10, 5], [11, 5], [30, 5]]
    >>> NormaliseStrokes(n_frames=2, direction_weight=1).transform([line])[0].round(9).tolist()
    [[-1.0, 0.0, 1.0, 0.0], [1.0, 0.0, 1.0, 0.0]]
    """

    def __init__(
        self,
        *,
        n_frames: Annotated[int, Whole(2)] = 32,
        direction_weight: NonNegative = 0.5,
        pen_up: Annotated[int, Whole(2)] | None = None,
    ) -> None:
        self.n_frames = n_frames
        self.direction_weight = direction_weight
        self.pen_up = pen_up

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        """Normalise one drawing.

        Parameters
        ----------
        x : ndarray of shape (frames, features)
            The points of the pen.

        Returns
        -------
        ndarray of shape (n_frames, 4 + further features)
            The position and direction are zero if the pen never moves on the paper.
        """
        is_down = np.ones(len(x) - 1, bool)
        if x.shape[1] <= (self.pen_up or 1):
            third = f", and pen_up={self.pen_up} counts from 0" if self.pen_up else ""
            raise ValueError(
                f"Pen strokes need the features x and y{third}; got {count(x.shape[1], 'feature')}."
            )
        if self.pen_up is not None:
            is_down, x = x[:-1, self.pen_up] == 0, np.delete(x, self.pen_up, axis=1)
        moves = np.diff(x, axis=0)
        lengths = np.hypot(moves[:, 0], moves[:, 1])
        is_ink = is_down & (lengths > 0)
        if not is_ink.any():
            return np.tile(np.r_[np.zeros(4), x[:, 2:].mean(axis=0)], (self.n_frames, 1))
        starts, moves, lengths = x[:-1][is_ink], moves[is_ink], lengths[is_ink]
        ends = np.cumsum(lengths)

        # Each point stands for an equal piece of ink. Averaging the direction over that piece smooths the
        # steps of a pixel grid.
        borders = np.linspace(0, ends[-1], self.n_frames + 1)
        middles = (borders[:-1] + borders[1:]) / 2
        index = np.searchsorted(ends, middles)
        points = starts[index] + moves[index] * (1 - (ends[index] - middles) / lengths[index])[:, None]
        travelled = [np.interp(borders, np.r_[0, ends], np.r_[0, axis.cumsum()]) for axis in moves.T[:2]]
        directions = np.diff(travelled).T / borders[1]

        positions = points[:, :2] - points[:, :2].mean(axis=0)
        radius = max(np.sqrt(np.square(positions).sum(axis=1).mean()), 1e-9 * ends[-1])
        return np.hstack([positions / radius, self.direction_weight * directions, points[:, 2:]])

    def _rate_out(self, rate: float | None) -> None:
        return None

    def _names_out(self, names: list[str]) -> list[str]:
        further = [name for index, name in enumerate(names[2:], 2) if index != self.pen_up]
        return [*suffixed(names[:2], "", "_direction"), *further]
