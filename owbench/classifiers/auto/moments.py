"""The view by second moments, which shows how the channels vary together, and when."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from owbench.classifiers.auto.preparation import (
    MIN_DEVIATION,
    blocks,
    normalised,
    principal_axes,
    projected,
    ratio_of_spreads,
)
from owbench.features.motion import slope_width
from owbench.kernels.moments import expand_frames
from owbench.sequences import Sequences

MAX_AXES = 32
# The numbers of cosines and of filters, and the greatest gap between a filter's taps as a share of the mean
# length. The two forms differ, so that they make different mistakes.
PLAIN_SIZES, NORMALISED_SIZES = (7, 16, 1 / 4), (1, 24, 1 / 16)
# Added to the eigenvalues before the logarithm.
RIDGE = 0.015
# The scales and the mean matrix are estimated from at most this many sequences.
N_SAMPLED = 100
# A slope is fitted to at most this many frames on each side, evenly spaced.
MAX_SLOPE_TAPS = 4


@dataclass(frozen=True, eq=False)
class MomentView:
    """The logarithm of a matrix of second moments.

    The moments are those of the channels, their slopes, cosines of the time, and the sizes of the responses
    of a few random filters with three taps. The last show the frequencies, even of a single channel.
    Either each sequence is normalised, or its matrix is taken relative to the mean training matrix.
    """

    is_normalised: bool
    axes: np.ndarray | None
    n_waves: int
    slope_lags: np.ndarray
    slope_factor: float
    filter_lags: np.ndarray
    filters: np.ndarray
    whitening: np.ndarray | None = None

    @classmethod
    def learn(cls, X: Sequences, is_normalised: bool, rng: np.random.Generator) -> Self:
        """Draw the filters, scale them and the slopes, and find the mean matrix."""
        axes, length = principal_axes(X, MAX_AXES, rng), X.lengths.mean()
        n_channels, width = X.n_features if axes is None else axes.shape[1], slope_width(length)
        slope_lags = np.linspace(width, 0, min(width, MAX_SLOPE_TAPS), endpoint=False).astype(int)
        n_waves, n_filters, max_gap = NORMALISED_SIZES if is_normalised else PLAIN_SIZES
        filter_lags = (max(length * max_gap, 2) ** ((np.arange(n_filters) + 0.5) / n_filters)).astype(int)
        filters = rng.normal(size=(3, n_channels, n_filters))
        # Most filters sum to 0, and so see shape but not level.
        filters -= filters.mean(axis=0) * (rng.random(n_filters) < 0.75)
        view = cls(is_normalised, axes, n_waves, slope_lags, 1.0, filter_lags, filters)

        sample = view._prepared(next(blocks(X.take(rng.permutation(len(X))[:N_SAMPLED]))))
        rows = np.hstack(list(view._expanded(sample)))
        slopes, sizes = rows[n_channels : 2 * n_channels], rows[-n_filters:] ** 2 / 4
        spreads = np.sqrt(np.mean(sizes**2, axis=1))
        view = replace(
            view,
            slope_factor=ratio_of_spreads(sample.frames, slopes),
            filters=filters / np.where(spreads > MIN_DEVIATION, spreads, np.inf),
        )
        if is_normalised:
            return view
        mean_logarithm = _map_eigenvalues(view._moments(sample), _logarithm).mean(axis=0)
        return replace(view, whitening=_map_eigenvalues(-mean_logarithm / 2, np.exp))

    def describe(self, X: Sequences) -> np.ndarray:
        """Return the upper triangles, scaled so that their distances equal those of the matrices."""
        moments = self._moments(self._prepared(X))
        if self.whitening is not None:
            moments = self.whitening @ moments @ self.whitening
        rows, columns = np.triu_indices(moments.shape[1])
        triangles = _map_eigenvalues(moments, _logarithm)[:, rows, columns]
        return triangles * np.where(rows == columns, 1, np.sqrt(2))

    def _prepared(self, X: Sequences) -> Sequences:
        return projected(normalised(X) if self.is_normalised else X, self.axes)

    def _expanded(self, X: Sequences) -> Iterator[np.ndarray]:
        settings = (self.slope_lags, self.slope_factor, self.n_waves, self.filter_lags, self.filters)
        return (expand_frames(x, *settings) for x in X)

    def _moments(self, X: Sequences) -> np.ndarray:
        moments = np.array([rows @ rows.T / rows.shape[1] for rows in self._expanded(X)])
        return moments + RIDGE * np.eye(moments.shape[1])


def _map_eigenvalues(matrices: np.ndarray, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    eigenvalues, axes = np.linalg.eigh(matrices)
    return axes * function(eigenvalues)[..., None, :] @ axes.mT


def _logarithm(eigenvalues: np.ndarray) -> np.ndarray:
    """The eigenvalues are positive, but rounding can bring the least of them below 0."""
    return np.log(np.maximum(eigenvalues, 1e-12))
