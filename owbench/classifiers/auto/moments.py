"""The view by second moments, which shows how the channels vary together, and when."""

from collections.abc import Callable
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
from owbench.sequences import Sequences

MAX_AXES = 32
# The numbers of cosines and of filters, and the greatest gap between a filter's taps as a share of the mean
# length. The two forms differ, so that they make different mistakes.
PLAIN_SIZES, NORMALISED_SIZES = (7, 16, 1 / 4), (4, 10, 1 / 16)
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
        slopes, responses = view._slopes_and_responses(sample)
        spreads = responses.std(axis=0)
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

    def _moments(self, X: Sequences) -> np.ndarray:
        slopes, responses = self._slopes_and_responses(X)
        lengths = X.lengths
        times = np.arange(len(X.frames)) - np.repeat(X.offsets[:-1], lengths)
        first_wave = np.cos(np.pi * (times + 0.5) / np.repeat(lengths, lengths))
        waves = np.polynomial.chebyshev.chebvander(first_wave, self.n_waves - 1)  # cos kx from cos x
        joined = X.with_frames(np.hstack([X.frames, slopes, waves, 2 * np.sqrt(np.abs(responses))]))
        return np.array([x.T @ x / len(x) for x in joined]) + RIDGE * np.eye(joined.n_features)

    def _slopes_and_responses(self, X: Sequences) -> tuple[np.ndarray, np.ndarray]:
        rows = np.arange(len(X.frames))
        firsts, lasts = np.repeat(X.offsets[:-1], X.lengths), np.repeat(X.offsets[1:] - 1, X.lengths)

        def shifted(lag: int) -> np.ndarray:
            return X.frames.take((rows + lag).clip(firsts, lasts), axis=0)

        slopes = sum(self.slope_factor * lag * (shifted(lag) - shifted(-lag)) for lag in self.slope_lags)
        responses = self.filters[1].T @ X.frames.T
        for lag in np.unique(self.filter_lags):
            before, _, after = self.filters[:, :, self.filter_lags == lag]
            responses[self.filter_lags == lag] += (shifted(-lag) @ before + shifted(lag) @ after).T
        return np.asarray(slopes), responses.T


def _map_eigenvalues(matrices: np.ndarray, function: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    eigenvalues, axes = np.linalg.eigh(matrices)
    return axes * function(eigenvalues)[..., None, :] @ axes.mT


def _logarithm(eigenvalues: np.ndarray) -> np.ndarray:
    """The eigenvalues are positive, but rounding can bring the least of them below 0."""
    return np.log(np.maximum(eigenvalues, 1e-12))
