import numpy as np
import pytest
from scipy import signal
from sklearn.exceptions import NotFittedError

from owbench.features import BandPass, Notch, ResampleRate, RMSEnvelope, Spectrogram

NOISE = np.random.default_rng(0).normal(size=(203, 3))


def tone(frequency, rate=1000, seconds=6):
    return np.sin(2 * np.pi * frequency * np.arange(seconds * rate) / rate)


@pytest.mark.parametrize(
    ("step", "gains"),
    [
        (BandPass(20, 200, rate=1000), {2: 0, 20: 0.5, 70: 1, 200: 0.5, 450: 0}),
        (BandPass(), {2: 0, 20: 0.5, 450: 0.5}),
        (BandPass(low=0.1), {10: 0, 100: 0.5, 490: 1}),
        (BandPass(high=100, rate=1000), {1: 1, 100: 0.5, 400: 0}),
        (Notch(rate=1000), {20: 1, 50: 0, 100: 1}),
        (Notch(60, rate=1000, n_harmonics=2), {20: 1, 60: 0, 120: 0, 180: 1}),
    ],
)
def test_a_filter_scales_tones_without_shifting_them(step, gains):
    for frequency, gain in gains.items():
        (filtered,) = step.transform([tone(frequency)])
        np.testing.assert_allclose(filtered[2000:4000, 0], gain * tone(frequency)[2000:4000], atol=0.002)


@pytest.mark.parametrize("new_rate", [200, 441, 2500])
def test_resampling_keeps_slow_tones_and_offsets(new_rate):
    (result,) = ResampleRate(new_rate, rate=1000).transform([1e6 + tone(10)])
    np.testing.assert_allclose(result[100:-100, 0] - 1e6, tone(10, new_rate)[100:-100], atol=0.003)


def test_resampling_removes_what_would_alias():
    assert np.abs(ResampleRate(200, rate=1000).transform([tone(190)])[0][50:-50]).max() < 0.002


def test_the_envelope_equals_its_formula():
    expected = [np.sqrt(np.mean(NOISE[t : t + 20] ** 2, axis=0)) for t in range(0, 184, 7)]
    np.testing.assert_allclose(RMSEnvelope(20, step=7).transform([NOISE])[0], expected)


def test_spectra_equal_scipys():
    *_, spectra = signal.stft(NOISE.T, nperseg=16, noverlap=11, boundary=None, padded=False)
    expected = np.abs(spectra).transpose(2, 0, 1)
    np.testing.assert_allclose(
        Spectrogram(width=16, step=5).transform([NOISE])[0], expected.reshape(-1, 27), atol=1e-12
    )
    bands = np.sqrt(np.mean(expected.reshape(-1, 9, 3) ** 2, axis=2))
    np.testing.assert_allclose(Spectrogram(width=16, step=5, n_bands=3).transform([NOISE])[0], bands)


@pytest.mark.parametrize("step", [RMSEnvelope(log=True), Spectrogram(log=True)])
def test_logarithms_do_not_depend_on_the_unit_and_survive_silence(step):
    with pytest.raises(NotFittedError):
        step.transform([NOISE])
    X = [NOISE, 0 * NOISE]
    volts, microvolts = step.fit_transform(X), step.fit_transform([1e6 * x for x in X])
    np.testing.assert_allclose(np.subtract(microvolts, volts), np.log(1e6))


@pytest.mark.parametrize(
    ("step", "message"),
    [
        (BandPass(20, 450), "set rate"),
        (BandPass(20, 500, rate=1000), "below half the rate, 500"),
        (BandPass(30, 20, rate=1000), "low must be below high"),
        (BandPass(order=99), "order"),
        (BandPass(rate=0), "rate"),
        (Notch(rate=100), "below half the rate, 50"),
        (Notch(rate=1000, n_harmonics=10), "n_harmonics"),
        (ResampleRate(200), "Give both"),
        (RMSEnvelope(step=0), "step"),
        (Spectrogram(width=8, n_bands=6), "Lower n_bands"),
        (Spectrogram(width=10**9), "limit is 2 GB"),
    ],
)
def test_bad_parameters(step, message):
    with pytest.raises(ValueError, match=message):
        step.fit_transform([NOISE])
