import numpy as np
import pytest

from owbench.features import MFCC, LogMel


def chirp(rate, seconds=0.3):
    t = np.arange(int(rate * seconds)) / rate
    noise = np.random.default_rng(0).normal(size=len(t))
    return np.where(t < 0.2, np.sin(2 * np.pi * 4000 * t**2) + 0.1 * noise, 0)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("rate", "low", "high"), [(8000, 0, None), (16_000, 300, 3400), (44_100, 1200, None)]
)
def test_the_values_equal_librosas(rate, low, high):
    librosa, sound = pytest.importorskip("librosa"), chirp(rate)
    settings = {"y": sound, "sr": rate, "fmin": low, "fmax": high, "center": False}
    settings |= {"n_fft": round(0.025 * rate), "hop_length": round(0.01 * rate)}
    bands = librosa.power_to_db(librosa.feature.melspectrogram(n_mels=40, **settings))
    coefficients = librosa.feature.mfcc(n_mfcc=13, n_mels=26, **settings)
    for step, expected in [(LogMel, bands), (MFCC, coefficients)]:
        (found,) = step(rate=rate, low=low, high=high).transform([sound])
        np.testing.assert_allclose(found, expected.T, atol=1e-4)


@pytest.mark.parametrize("gain", [1e-6, 1e4])
def test_a_gain_only_shifts_the_first_coefficient(gain):
    plain, scaled = MFCC(rate=8000).transform([chirp(8000), gain * chirp(8000)])
    np.testing.assert_allclose(scaled - plain, [[20 * np.log10(gain) * 26**0.5] + [0] * 12] * 28, atol=1e-8)


def test_channels_short_sounds_and_silence():
    left, right = chirp(8000), chirp(8000)[::-1]
    step = MFCC(rate=8000, n_coefficients=2)
    (both,) = step.transform([np.c_[left, right]])
    np.testing.assert_allclose(both[:15, :2], step.transform([left])[0][:15])
    assert step.get_feature_names_out(["l", "r"]).tolist() == ["l_mfcc0", "l_mfcc1", "r_mfcc0", "r_mfcc1"]
    assert LogMel(rate=8000).transform([np.zeros(3)])[0].tolist() == [[-100] * 40]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"rate": 50}, "Raise width_seconds"),
        ({"high": 9000}, "half the rate"),
        ({"n_bands": 5}, "at most n_"),
    ],
)
def test_impossible_bands_are_refused(settings, message):
    with pytest.raises(ValueError, match=message):
        MFCC(**settings).transform([chirp(8000)])
