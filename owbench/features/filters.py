"""Filters for evenly sampled signals, from SciPy.

Frequencies are in Hz. Without a rate, they are in cycles per frame.
"""

from fractions import Fraction
from typing import Annotated

import numpy as np

from owbench.features.base import FeatureStep
from owbench.parameters import Count, Number, Positive
from owbench.registry import register
from owbench.sequences import Sequences

MAX_ORDER = 20
MAX_UPSAMPLING = 32
MAX_RATIO_DENOMINATOR = 10_000


class _ZeroPhaseFilter(FeatureStep):
    """Runs a filter forwards and backwards over each feature, so that nothing is shifted in time."""

    rate: float | None

    def _sections(self) -> np.ndarray:
        raise NotImplementedError

    def check_parameters(self) -> None:
        super().check_parameters()
        self._sections()

    def transform_all(self, X: Sequences) -> list[np.ndarray]:
        from scipy.signal import sosfiltfilt

        sections = self._sections()
        padding = 3 * (2 * len(sections) + 1)
        return [sosfiltfilt(sections, x, axis=0, padlen=min(padding, len(x) - 1)) for x in X]

    def _cycles_per_frame(self, name: str, frequency: float) -> float:
        rate = self.rate or 1.0
        if frequency >= rate / 2:
            hint = " For a frequency in Hz, set rate to the frames per second." if self.rate is None else ""
            raise ValueError(f"{name} must be below half the rate, {rate / 2:g}; got {frequency:g}.{hint}")
        return frequency / rate


@register("features", "bandpass")
class BandPass(_ZeroPhaseFilter):
    """Keep a band of frequencies, with a Butterworth filter that runs forwards and backwards.

    Each sequence or window is filtered by itself, and the filter needs a few cycles to settle at each end.
    With only `low` it is a high-pass filter, and with only `high` a low-pass filter. With neither, it keeps
    2% to 45% of the rate, which at 1,000 Hz is the usual band for surface EMG.

    Parameters
    ----------
    low : float, optional
        The lower edge of the band. The amplitude is halved there.
    high : float, optional
        The upper edge, below half the rate.
    rate : float, optional
        Frames per second; in a run, by default the data's. Without it, frequencies are in cycles per frame.
    order : int, default=4
        The order of the filter in each direction, at most 20.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    `scipy.signal.butter` and `scipy.signal.sosfiltfilt`.

    Examples
    --------
    >>> seconds = np.arange(1000) / 1000
    >>> tone = np.sin(2 * np.pi * 100 * seconds)
    >>> (filtered,) = BandPass(20, 450, rate=1000).transform([tone + 5 * seconds])
    >>> np.allclose(filtered[200:800, 0], tone[200:800], atol=0.001)
    True
    """

    def __init__(
        self,
        low: Positive | None = None,
        high: Positive | None = None,
        *,
        rate: Positive | None = None,
        order: Count = 4,
    ) -> None:
        self.low = low
        self.high = high
        self.rate = rate
        self.order = order

    def _sections(self) -> np.ndarray:
        from scipy.signal import butter

        if self.order > MAX_ORDER:
            raise ValueError(f"order must be at most {MAX_ORDER}; got {self.order}.")
        given = {name: edge for name, edge in [("low", self.low), ("high", self.high)] if edge is not None}
        edges = [self._cycles_per_frame(name, edge) for name, edge in given.items()] or [0.02, 0.45]
        if len(edges) == 1:
            return butter(
                self.order, edges[0], "highpass" if "low" in given else "lowpass", output="sos", fs=1
            )
        if edges[0] >= edges[1]:
            raise ValueError(f"low must be below high; got low={self.low} and high={self.high}.")
        return butter(self.order, edges, "bandpass", output="sos", fs=1)


@register("features", "notch")
class Notch(_ZeroPhaseFilter):
    """Remove one frequency, such as mains hum, with a filter that runs forwards and backwards.

    The filter needs about ``quality / 3`` cycles to settle at each end. On short windows, lower `quality`.

    Parameters
    ----------
    frequency : float, optional
        The frequency to remove. The default is 50 Hz, or 0.05 cycles per frame without a rate.
    rate : float, optional
        Frames per second; in a run, by default the data's. Without it, frequencies are in cycles per frame.
    quality : float, default=30
        The frequency divided by the width of the notch, at least 1.
    n_harmonics : int, default=1
        The number of multiples of the frequency to remove, itself included.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    References
    ----------
    `scipy.signal.iirnotch` and `scipy.signal.sosfiltfilt`.

    Examples
    --------
    >>> hum = np.sin(2 * np.pi * 60 * np.arange(4000) / 1000)
    >>> (filtered,) = Notch(60, rate=1000).transform([hum])
    >>> np.allclose(filtered[1500:2500], 0, atol=0.001)
    True
    """

    def __init__(
        self,
        frequency: Positive | None = None,
        *,
        rate: Positive | None = None,
        quality: Annotated[float, Number(1)] = 30.0,
        n_harmonics: Count = 1,
    ) -> None:
        self.frequency = frequency
        self.rate = rate
        self.quality = quality
        self.n_harmonics = n_harmonics

    def _sections(self) -> np.ndarray:
        from scipy.signal import iirnotch

        default = 0.05 if self.rate is None else 50
        frequency = default if self.frequency is None else self.frequency
        first = self._cycles_per_frame("frequency", frequency)
        self._cycles_per_frame("frequency times n_harmonics", frequency * self.n_harmonics)
        return np.array(
            [np.concatenate(iirnotch(k * first, self.quality, fs=1)) for k in range(1, self.n_harmonics + 1)]
        )


@register("features", "resample_rate")
class ResampleRate(FeatureStep):
    """Change the sampling rate, with a low-pass filter against aliasing.

    A sequence of n frames gets ``ceil(n * new_rate / rate)``. The ratio of the rates is rounded to a
    fraction whose denominator is at most 10,000.

    Parameters
    ----------
    new_rate : float, optional
        Frames per second afterwards, at most 32 times the rate. The default is half the rate.
    rate : float, optional
        Frames per second in the input; in a run, by default the data's. Without it, `new_rate` is in new
        frames per old frame.

    Attributes
    ----------
    n_features_in_ : int
        The number of features seen in `fit`.

    See Also
    --------
    Resample : Gives every sequence the same number of frames.

    References
    ----------
    `scipy.signal.resample_poly`.

    Examples
    --------
    >>> ResampleRate(200, rate=1000).transform([np.ones((500, 8))])[0].shape
    (100, 8)
    """

    def __init__(self, new_rate: Positive | None = None, *, rate: Positive | None = None) -> None:
        self.new_rate = new_rate
        self.rate = rate

    def check_parameters(self) -> None:
        super().check_parameters()
        self._ratio()

    def transform_all(self, X: Sequences) -> list[np.ndarray]:
        return [resample(x, self._ratio()) for x in X]

    def _rate_out(self, rate: float | None) -> float | None:
        self.check_parameters()
        return rate and rate * float(self._ratio())

    def _ratio(self) -> Fraction:
        ratio = 0.5 if self.new_rate is None else self.new_rate / (self.rate or 1)
        if not 1 / MAX_RATIO_DENOMINATOR <= ratio <= MAX_UPSAMPLING:
            raise ValueError(
                f"new_rate must be from 1/{MAX_RATIO_DENOMINATOR:,} of the rate to {MAX_UPSAMPLING} times "
                f"the rate; got new_rate={self.new_rate} and rate={self.rate}. Give both in Hz."
            )
        return Fraction(ratio).limit_denominator(MAX_RATIO_DENOMINATOR)


def resample(x: np.ndarray, ratio: Fraction) -> np.ndarray:
    """Return ``ceil(len(x) * ratio)`` frames that cover the same time, filtered against aliasing."""
    from scipy.signal import resample_poly

    # The filter's gain ripples by a thousandth, which would turn a large offset into a tone.
    mean = x.mean(axis=0)
    return resample_poly(x - mean, ratio.numerator, ratio.denominator, padtype="edge") + mean
