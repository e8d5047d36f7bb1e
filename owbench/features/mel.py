"""The usual features of speech and other sound: log mel bands, and their cepstral coefficients."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from owbench.features.base import FeatureStep
from owbench.parameters import Count, NonNegative, Positive
from owbench.registry import register
from owbench.sequences import Sequences

USUAL_RATE = 16_000
# A band is at most 80 dB below its sequence's loudest. Only a wholly silent sequence needs a fixed floor.
FLOOR_RATIO, SILENCE = 1e-8, 1e-10
# Slaney's mel scale is linear up to this frequency, which is this many mels, and logarithmic above it.
BREAK_HZ, BREAK_MELS = 1000, 15
LOG_STEP = np.log(6.4) / 27
# Long recordings are transformed in blocks of about this many values.
BLOCK_VALUES = 2**22


@register("features", "log_mel")
class LogMel(FeatureStep):
    """Replace a sound by the power in each of its mel bands, in decibels, over short windows.

    A new frame holds the first channel's bands, then the second channel's, and so on. Only whole windows are
    used. A sequence shorter than a window is padded with silence, and gives one frame.

    Parameters
    ----------
    n_bands : int, default=40
        The number of triangular bands, evenly spaced on Slaney's mel scale.
    width_seconds : float, default=0.025
        The duration of a Hann window.
    step_seconds : float, default=0.01
        The time from one window to the next.
    low, high : float, default=0 and half the rate
        The frequencies, in Hz, at which the first band starts and the last one ends.
    rate : float, optional
        Samples per second. A run gives the data's rate, and needs one. Elsewhere, the default is 16,000.

    Attributes
    ----------
    n_features_in_ : int
        The number of channels seen in `fit`, which is optional.

    References
    ----------
    The values equal `librosa.power_to_db` of `librosa.feature.melspectrogram`, with ``center=False`` and
    with the window as `n_fft`. No value is more than 80 dB below its sequence's largest.

    Examples
    --------
    >>> tone = np.sin(2 * np.pi * 1000 * np.arange(8000) / 8000)
    >>> (bands,) = LogMel(rate=8000).transform([tone])
    >>> bands.shape, int(bands[0].argmax())
    ((98, 40), 16)
    """

    def __init__(
        self,
        *,
        n_bands: Count = 40,
        width_seconds: Positive = 0.025,
        step_seconds: Positive = 0.01,
        low: NonNegative = 0.0,
        high: Positive | None = None,
        rate: Positive | None = None,
    ) -> None:
        self.n_bands = n_bands
        self.width_seconds = width_seconds
        self.step_seconds = step_seconds
        self.low = low
        self.high = high
        self.rate = rate

    def check_parameters(self) -> None:
        super().check_parameters()
        self._filters()

    def transform_all(self, X: Sequences) -> list[np.ndarray]:
        from scipy.signal.windows import hann

        filters, taper = self._filters(), hann(self._samples(self.width_seconds), sym=False)
        return [self._from_decibels(self._decibels(x, filters, taper)) for x in X]

    def _decibels(self, x: np.ndarray, filters: np.ndarray, taper: np.ndarray) -> np.ndarray:
        """Return an array of shape (windows, channels, bands)."""
        from scipy.fft import rfft

        padded = np.pad(x, ((0, max(0, len(taper) - len(x))), (0, 0)))
        windows = sliding_window_view(padded, len(taper), axis=0)[:: self._samples(self.step_seconds)]
        blocks = np.array_split(windows, 1 + windows.size // BLOCK_VALUES)
        power = np.concatenate([np.abs(rfft(block * taper)) ** 2 @ filters for block in blocks])
        return 10 * np.log10(np.maximum(power, FLOOR_RATIO * power.max() or SILENCE))

    def _from_decibels(self, decibels: np.ndarray) -> np.ndarray:
        return decibels.reshape(len(decibels), -1)

    def _samples(self, seconds: float) -> int:
        return max(1, round(seconds * (self.rate or USUAL_RATE)))

    def _filters(self) -> np.ndarray:
        """Return each frequency's weight in each band. Every triangle has the area 1."""
        rate, width = self.rate or USUAL_RATE, self._samples(self.width_seconds)
        if not self.low < (high := self.high or rate / 2) <= rate / 2:
            raise ValueError(
                f"low must be below high, and high at most half the rate, {rate / 2:g}; got low={self.low} "
                f"and high={self.high}."
            )
        edges = _to_hertz(np.linspace(_to_mels(self.low), _to_mels(high), self.n_bands + 2))
        frequencies = np.fft.rfftfreq(width, 1 / rate)
        triangles = [np.interp(frequencies, edges[k : k + 3], [0, 1, 0]) for k in range(self.n_bands)]
        if not np.any(triangles, axis=1).all():
            raise ValueError(
                f"At {rate:g} Hz, width_seconds={self.width_seconds} resolves too few frequencies for "
                f"n_bands={self.n_bands}. Raise width_seconds, or lower n_bands."
            )
        return np.transpose(triangles) * 2 / (edges[2:] - edges[:-2])

    def _names_out(self, names: list[str]) -> list[str]:
        return [f"{name}_mel{index}" for name in names for index in range(self.n_bands)]

    def _rate_out(self, rate: float | None) -> float:
        if rate is None:
            raise ValueError("Mel bands need the sampling rate, and the data has none. Set dataset.rate.")
        self.check_parameters()
        return rate / self._samples(self.step_seconds)


@register("features", "mfcc")
class MFCC(LogMel):
    """Replace a sound by its mel-frequency cepstral coefficients, the usual features of speech.

    They are the first terms of the cosine transform of `LogMel`'s bands. The defaults are the usual ones in
    speech recognition. A change of gain moves only coefficient 0. To remove the effect of a microphone or a
    room as well, subtract each sequence's mean, with ``features=mfcc+centre``.

    Parameters
    ----------
    n_coefficients : int, default=13
        The number of coefficients for each channel, from coefficient 0.
    n_bands : int, default=26
        The number of mel bands.
    width_seconds : float, default=0.025
        The duration of a Hann window.
    step_seconds : float, default=0.01
        The time from one window to the next.
    low, high : float, default=0 and half the rate
        The frequencies, in Hz, at which the first band starts and the last one ends.
    rate : float, optional
        Samples per second. A run gives the data's rate, and needs one. Elsewhere, the default is 16,000.

    Attributes
    ----------
    n_features_in_ : int
        The number of channels seen in `fit`, which is optional.

    References
    ----------
    The values equal `librosa.feature.mfcc`, with ``center=False`` and with the window as `n_fft`.

    Examples
    --------
    >>> MFCC(rate=8000).transform([np.sin(np.arange(8000))])[0].shape
    (98, 13)
    """

    def __init__(
        self,
        *,
        n_coefficients: Count = 13,
        n_bands: Count = 26,
        width_seconds: Positive = 0.025,
        step_seconds: Positive = 0.01,
        low: NonNegative = 0.0,
        high: Positive | None = None,
        rate: Positive | None = None,
    ) -> None:
        self.n_coefficients = n_coefficients
        super().__init__(
            n_bands=n_bands,
            width_seconds=width_seconds,
            step_seconds=step_seconds,
            low=low,
            high=high,
            rate=rate,
        )

    def check_parameters(self) -> None:
        super().check_parameters()
        if self.n_coefficients > self.n_bands:
            raise ValueError(
                f"n_coefficients must be at most n_bands, {self.n_bands}; got {self.n_coefficients}."
            )

    def _from_decibels(self, decibels: np.ndarray) -> np.ndarray:
        from scipy.fft import dct

        return dct(decibels, norm="ortho")[:, :, : self.n_coefficients].reshape(len(decibels), -1)

    def _names_out(self, names: list[str]) -> list[str]:
        return [f"{name}_mfcc{index}" for name in names for index in range(self.n_coefficients)]


def _to_mels(hertz: float) -> float:
    if hertz < BREAK_HZ:
        return BREAK_MELS * hertz / BREAK_HZ
    return BREAK_MELS + np.log(hertz / BREAK_HZ) / LOG_STEP


def _to_hertz(mels: np.ndarray) -> np.ndarray:
    return BREAK_HZ * np.where(mels < BREAK_MELS, mels / BREAK_MELS, np.exp(LOG_STEP * (mels - BREAK_MELS)))
