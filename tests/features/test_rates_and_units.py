import numpy as np
import pytest

from owbench.features import (
    MFCC,
    BandPass,
    Deltas,
    Resample,
    ResampleRate,
    RMSEnvelope,
    Spectrogram,
    Standardise,
)
from owbench.features.base import pass_rate


def test_each_step_of_a_chain_gets_the_rate_of_its_input():
    chain = [ResampleRate(200), Deltas(), BandPass(20), RMSEnvelope(20), BandPass(high=2), Resample(5)]
    rates = [1000]
    for step in chain:
        rates.append(pass_rate(step, rates[-1]))
    assert rates == [1000, 200, 200, 200, 20, 20, None]
    assert [step.rate for step in chain[::2]] == [1000, 200, 20]


def test_a_given_rate_stays_and_mel_bands_need_one():
    assert pass_rate(BandPass(0.1, rate=1), 1000) == 1
    assert pass_rate(MFCC(), 8000) == 100
    with pytest.raises(ValueError, match=r"dataset\.rate"):
        pass_rate(MFCC(), None)


def test_a_spectrogram_keeps_the_frequencies_in_hertz():
    tone = np.sin(2 * np.pi * 25 * np.arange(40) / 100)
    (spectra,) = Spectrogram(width=20, low=20, high=35, rate=100).transform([tone])
    np.testing.assert_allclose(spectra[0], [0.25, 0.5, 0.25, 0], atol=1e-12)
    with pytest.raises(ValueError, match="set rate"):
        Spectrogram(high=35).transform([tone])


@pytest.mark.parametrize("step", [Standardise(), RMSEnvelope(4, log=True), Spectrogram(width=4, log=True)])
def test_a_channel_that_is_dead_in_training_does_not_bring_in_the_units(step):
    train, test = np.random.default_rng(0).normal(size=(2, 3, 12, 2))
    train[:, :, 1] = 0
    plain, scaled = (np.array(step.fit(train * k).transform(test * k)) for k in (1, 1e-4))
    np.testing.assert_allclose(scaled - scaled.mean(), plain - plain.mean(), atol=1e-9)
