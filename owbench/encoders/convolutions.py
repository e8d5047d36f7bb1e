"""Random convolutions, pooled over time."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from owbench.encoders.base import Encoder
from owbench.encoders.harmonics import harmonics
from owbench.encoders.limits import check_values
from owbench.parameters import Count, Seed
from owbench.reducers.scatter import frame_mean
from owbench.registry import register
from owbench.sequences import Sequences

TAPS = np.arange(-4, 5)
MAX_DILATIONS = 5
# The training frames from which each filter's threshold and spread are taken.
SAMPLE_FRAMES = 2000
# A filter turns on over this share of its spread. A hard step would let rounding flip it.
RAMP = 0.1
# Each value is divided by its spread over this many training sequences, plus a share of the typical spread.
SAMPLE_SEQUENCES, SPREAD_FLOOR = 200, 0.1
# Values that say when a filter is on are noisier than the one that says how much, and count less.
TIMING_WEIGHT = 0.5


@register("encoder", "convolutions")
class RandomConvolutions(Encoder):
    """How much of the time, and when, each of many random filters is above its threshold.

    A filter has nine taps, on a random subset of the features. Its threshold is its response at a random
    training frame. Its output is averaged over time, and each value is divided by its spread in training.

    Parameters
    ----------
    n_filters : int
        The number of filters. They are divided among up to five dilations, of which the widest spans the
        mean length.
    n_harmonics : int
        The number of values for each filter: its mean over time, then its means weighted by cosines of
        increasing frequency.
    random_state : int
        Seeds the filters and the thresholds.

    Attributes
    ----------
    dilations_ : ndarray of int
        The spacings of the taps.
    filters_, thresholds_ : list of ndarray
        The weights and the thresholds of the filters at each dilation.
    mean_ : ndarray of shape (n_features,)
        The mean training frame.
    scales_ : ndarray of shape (n_harmonics, n_filters)
        The factor of each output value.
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    Dempster, Petitjean and Webb, "ROCKET: Exceptionally Fast and Accurate Time Series Classification Using
    Random Convolutional Kernels", Data Mining and Knowledge Discovery, 2020.

    Examples
    --------
    >>> import numpy as np
    >>> from owbench.encoders import RandomConvolutions
    >>> X = np.random.default_rng(0).normal(size=(4, 20, 3))
    >>> RandomConvolutions(n_filters=10).fit_transform(X).shape
    (4, 30)
    """

    tuning_grid: ClassVar[dict[str, list[Any]]] = {"n_harmonics": [3, 1]}
    _remedy = "Lower n_filters or n_harmonics; their defaults are 1,000 and 3."

    def __init__(self, *, n_filters: Count = 1000, n_harmonics: Count = 3, random_state: Seed = 0) -> None:
        self.n_filters = n_filters
        self.n_harmonics = n_harmonics
        self.random_state = random_state

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        """Draw the filters, and learn their thresholds and scales.

        Parameters
        ----------
        X : Sequences
            The checked training sequences.
        y : array-like or None
            Ignored.
        """
        rows = max(len(TAPS) * X.n_features, SAMPLE_FRAMES, SAMPLE_SEQUENCES * self.n_harmonics)
        check_values(rows * self.n_filters, f"Fitting {self.n_filters:,} filters", self._remedy)
        rng = np.random.default_rng(self.random_state)
        widest = max(1, X.lengths.mean() / (len(TAPS) - 1))
        self.dilations_ = np.unique(np.geomspace(1, widest, MAX_DILATIONS).astype(int))[: self.n_filters]
        self.mean_ = frame_mean(X.frames)
        owners = rng.integers(len(X), size=SAMPLE_FRAMES)
        times = rng.integers(X.lengths[owners])

        self.filters_, self.thresholds_ = [], []
        shares = np.array_split(range(self.n_filters), len(self.dilations_))
        for dilation, count in zip(self.dilations_, map(len, shares), strict=True):
            filters = _draw_filters(rng, X.n_features, count)
            taps = np.clip(times[:, None] + dilation * TAPS, 0, X.lengths[owners, None] - 1)
            windows = X.frames[X.offsets[owners, None] + taps] - self.mean_
            responses = windows.reshape(SAMPLE_FRAMES, -1) @ filters
            # A response that varies only by rounding, as on constant sequences, is silenced.
            spreads = responses.std(axis=0)
            scales = 1 / (RAMP * np.where(spreads > 1e-10 * windows.std(), spreads, np.inf))
            self.filters_.append(filters * scales)
            self.thresholds_.append(responses[rng.integers(SAMPLE_FRAMES, size=count), range(count)] * scales)

        sample = np.array([self._pooled(X[index]) for index in rng.permutation(len(X))[:SAMPLE_SEQUENCES]])
        spreads = sample.std(axis=0)
        self.scales_ = 1 / (spreads + max(SPREAD_FLOOR * spreads.mean(), 1e-3))
        self.scales_[1:] *= TIMING_WEIGHT

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        """Encode one sequence.

        Parameters
        ----------
        x : ndarray of shape (n_frames, n_features)
            A checked sequence.

        Returns
        -------
        ndarray of shape (n_harmonics * n_filters,)
            The pooled responses.
        """
        return np.ravel(self._pooled(x) * self.scales_)

    def _pooled(self, x: np.ndarray) -> np.ndarray:
        x, times = x - self.mean_, np.arange(len(x))[:, None]
        weights, pooled = harmonics(len(x), self.n_harmonics) / len(x), []
        for dilation, filters, thresholds in zip(
            self.dilations_, self.filters_, self.thresholds_, strict=True
        ):
            responses = x.take(times + dilation * TAPS, axis=0, mode="clip").reshape(len(x), -1) @ filters
            responses -= thresholds
            pooled.append(weights @ responses.clip(-1, 1, out=responses))
        return np.hstack(pooled)


def _draw_filters(rng: np.random.Generator, n_features: int, count: int) -> np.ndarray:
    """`(taps · features, count)`. Half of them sum to 0 over time, and so see shape but not level."""
    filters = rng.normal(size=(len(TAPS), n_features, count))
    filters -= filters.mean(axis=0) * (rng.random(count) < 0.5)
    sizes = np.floor((n_features + 1) ** rng.random(count))
    filters *= rng.random((n_features, count)).argsort(axis=0) < sizes
    return filters.reshape(-1, count)
