"""Steps that describe a signal in short windows: its strength, or its spectrum."""

from bisect import bisect_left, bisect_right

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import ArrayLike
from sklearn.utils import Tags

from owbench.features.base import FeatureStep, suffixed
from owbench.parameters import Count, NonNegative, Positive
from owbench.registry import register
from owbench.sequences import Sequences

# Before the logarithm, this share of the mean training amplitude is added, so that silence stays finite.
LOG_FLOOR = 0.01
# 2 GB of float64.
MAX_VALUES = 2**28


class _ShortTimeAmplitudes(FeatureStep):
    """Gives a frame of amplitudes for each short window, or their logarithms."""

    width: int
    step: int | None
    log: bool

    def _amplitudes(self, windows: np.ndarray) -> np.ndarray:
        """Map `(windows, features, frames)` to a row for each window."""
        raise NotImplementedError

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        if self.log:
            means = np.mean([self._amplitudes(self._windows(x)).mean(axis=0) for x in X], axis=0)
            self.floor_ = LOG_FLOOR * np.where(means > 0, means, means.max() or 1.0)

    def transform_one(self, x: np.ndarray) -> np.ndarray:
        amplitudes = self._amplitudes(self._windows(x))
        return np.log(amplitudes + self.floor_) if self.log else amplitudes

    def _windows(self, x: np.ndarray) -> np.ndarray:
        return sliding_window_view(x, min(self.width, len(x)), axis=0)[:: self._step()]

    def _step(self) -> int:
        return self.step or max(1, self.width // 2)

    def _rate_out(self, rate: float | None) -> float | None:
        self.check_parameters()
        return rate and rate / self._step()

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.requires_fit = bool(self.log)
        return tags


@register("features", "rms")
class RMSEnvelope(_ShortTimeAmplitudes):
    """Replace a signal by its envelope: each feature's root mean square in short windows.

    Only whole windows are used. A sequence shorter than `width` gives one frame.

    Parameters
    ----------
    width : int, default=50
        The number of frames in a window.
    step : int, optional
        The number of frames from one window to the next. The default is half the width.
    log : bool, default=False
        Give logarithms, so that a change of gain becomes a shift. This needs `fit`.

    Attributes
    ----------
    floor_ : ndarray of shape (n_features,)
        With `log`, 1% of the mean training envelope. It is added before the logarithm.
    n_features_in_ : int
        The number of features seen in `fit`.

    Examples
    --------
    >>> RMSEnvelope(width=2, step=2).transform([[3, -3, 1, -7]])[0].tolist()
    [[3.0], [5.0]]
    """

    def __init__(self, width: Count = 50, *, step: Count | None = None, log: bool = False) -> None:
        self.width = width
        self.step = step
        self.log = log

    def _amplitudes(self, windows: np.ndarray) -> np.ndarray:
        return np.sqrt(np.einsum("wft,wft->wf", windows, windows) / windows.shape[2])

    def _names_out(self, names: list[str]) -> list[str]:
        return suffixed(names, "_rms")


@register("features", "spectrogram")
class Spectrogram(_ShortTimeAmplitudes):
    """Replace a signal by its short-time spectra, under a Hann window.

    A new frame holds the first feature's amplitudes, from the frequency `low` to `high`, then the second
    feature's, and so on. Only whole windows are used. A sequence shorter than `width` gives one frame.

    Parameters
    ----------
    width : int, default=32
        The number of frames in a window. It gives ``width // 2 + 1`` frequencies.
    step : int, optional
        The number of frames from one window to the next. The default is half the width.
    n_bands : int, optional
        Merge neighbouring frequencies into this many bands, by their root mean square.
    log : bool, default=False
        Give logarithms, so that a change of gain becomes a shift. This needs `fit`.
    low, high : float, default=0 and half the rate
        The lowest and the highest frequency to keep.
    rate : float, optional
        Frames per second; in a run, by default the data's. Without it, frequencies are in cycles per frame.

    Attributes
    ----------
    floor_ : ndarray of shape (n_output_features,)
        With `log`, 1% of the mean training amplitude. It is added before the logarithm.
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    The amplitudes are the magnitudes of `scipy.signal.stft`, without its padding.

    Examples
    --------
    >>> tone = np.sin(2 * np.pi * np.arange(64) / 4)
    >>> (spectra,) = Spectrogram(width=8).transform([tone])
    >>> spectra.shape, spectra[0].round(2).tolist()
    ((15, 5), [0.0, 0.25, 0.5, 0.25, 0.0])
    """

    def __init__(
        self,
        *,
        width: Count = 32,
        step: Count | None = None,
        n_bands: Count | None = None,
        log: bool = False,
        low: NonNegative = 0.0,
        high: Positive | None = None,
        rate: Positive | None = None,
    ) -> None:
        self.width = width
        self.step = step
        self.n_bands = n_bands
        self.log = log
        self.low = low
        self.high = high
        self.rate = rate

    def check_parameters(self) -> None:
        super().check_parameters()
        if (highest := max(self.low, self.high or 0)) > (limit := (self.rate or 1) / 2):
            hint = " For a frequency in Hz, set rate to the frames per second." if self.rate is None else ""
            raise ValueError(f"low and high must be at most half the rate, {limit:g}; got {highest:g}.{hint}")
        if (self.n_bands or 1) > (n_bins := len(self._bins())):
            raise ValueError(
                f"width={self.width} gives {n_bins} frequencies from low to high, too few for "
                f"n_bands={self.n_bands or 1}. Lower n_bands or raise width."
            )

    def learn(self, X: Sequences, y: ArrayLike | None) -> None:
        self._check_size(X)
        super().learn(X, y)

    def transform_all(self, X: Sequences) -> list[np.ndarray]:
        self._check_size(X)
        return super().transform_all(X)

    def _amplitudes(self, windows: np.ndarray) -> np.ndarray:
        from scipy.fft import rfft
        from scipy.signal.windows import hann

        taper = hann(windows.shape[2], sym=False)
        spectra = np.abs(rfft(windows * (taper / taper.sum()), self.width))[:, :, self._bins()]
        if self.n_bands is not None:
            bands = np.array_split(spectra**2, self.n_bands, axis=2)
            spectra = np.sqrt(np.stack([band.mean(axis=2) for band in bands], axis=2))
        return spectra.reshape(len(windows), -1)

    def _names_out(self, names: list[str]) -> list[str]:
        kind, indices = ("band", range(self.n_bands)) if self.n_bands else ("bin", self._bins())
        return [f"{name}_{kind}{index}" for name in names for index in indices]

    def _bins(self) -> range:
        """The bins from `low` to `high`. They are no array, so that a huge width is refused quickly."""
        bins, frequency = range(self.width // 2 + 1), lambda index: index * (self.rate or 1) / self.width
        first = bisect_left(bins, self.low, key=frequency)
        return bins[first : bisect_right(bins, self.high or np.inf, key=frequency)]

    def _check_size(self, X: Sequences) -> None:
        counts = np.maximum(X.lengths - self.width, 0) // self._step() + 1
        n_output = int(counts.sum()) * (self.n_bands or self.width // 2 + 1)
        n_values = X.n_features * max(n_output, int(counts.max()) * self.width)
        if n_values > MAX_VALUES:
            raise ValueError(
                f"Spectra with width={self.width} and step={self._step()} need {n_values * 8 / 2**30:.1f} "
                "GB; the limit is 2 GB. Raise step, or lower width."
            )
