import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

from owbench.datasets import Recording, from_dataframe, load
from tests.datasets.helpers import notes

ROW = np.arange(400)


def wave(rate, seconds=2):
    return np.sin(2 * np.pi * np.arange(rate * seconds) / rate)


@pytest.mark.parametrize(
    ("name", "times", "options", "rate"),
    [
        ("time", ROW / 50, {}, 50),
        ("time", (ROW * 1000 / 64).round(), {}, 64),
        ("time", (ROW / 30).round(2), {}, 30),
        ("time", np.delete(np.arange(420) / 100, np.s_[::21]), {}, 100),
        ("time", 1_700_000_000 + ROW, {}, 1),
        ("time", 1_700_000_000_000_000_000 + ROW * 5_000_000, {}, 200),
        ("time", pd.Timestamp("2024-01-01") + pd.to_timedelta(ROW * 40, "ms"), {}, 25),
        ("Time (ms)", ROW / 2, {}, 2000),
        ("time_s", ROW * 2, {}, 0.5),
        ("time", ROW * 60, {"rate": 1 / 60}, 1 / 60),
        ("time", ROW, {"rate": 30}, 30),
        ("time", ROW, {}, None),
        ("frame", ROW * 2, {}, None),
    ],
)
def test_the_rate_follows_from_the_times(name, times, options, rate):
    data = from_dataframe(pd.DataFrame({name: times, "label": "a", "x": wave(200)}), **options)
    assert (data.rate, len(data.X[0])) == (rate and pytest.approx(rate, rel=2e-3), 400)


def test_mixed_rates_are_brought_to_the_commonest(tmp_path):
    for name, rate in {"a": 100, "b": 100, "c": 250}.items():
        wavfile.write(tmp_path / f"{name}.wav", rate, wave(rate))
    data = load(pattern := tmp_path / "{label}.wav")
    np.testing.assert_allclose(data.X[2][5:-5], data.X[0][5:-5], atol=0.01)
    assert "resampled 1 recording from 250 Hz to 100 Hz" in notes(data)
    assert [len(x) for x in load(pattern, rate=50).X] == [100] * 3
    data = load(pattern, resample=False)
    assert ([len(x) for x in data.X], data.rate) == ([200, 200, 500], None)


def test_short_sequences_with_uneven_times_are_not_resampled():
    rows = pd.DataFrame(
        {"sequence": [1] * 4 + [2] * 4, "label": "a", "time": [0, 1, 3, 4, 0, 9, 14, 30], "x": 0}
    )
    assert [len(x) for x in from_dataframe(rows).X] == [4, 4]


def test_resampling_keeps_gaps_and_labels_in_their_places():
    times, labels = np.r_[0:8, 100:108] / 4, np.repeat(list("abbc"), 4)
    one = Recording(
        "r", np.repeat([[1.0], [5.0]], 8, 0), times, labels, labels != "c", gaps=(8,), rate=4
    ).at_rate(2)
    assert one.times.tolist() == [0, 0.5, 1, 1.5, 25, 25.5, 26, 26.5]
    assert (one.gaps, "".join(one.labels), one.frames.ravel().tolist()) == (
        (4,),
        "aabbbbcc",
        [1] * 4 + [5] * 4,
    )


def test_parts_without_times_are_joined_by_their_rates(tmp_path):
    for name, rate in {"fast": 200, "slow": 50}.items():
        wavfile.write(tmp_path / f"a_{name}.wav", rate, wave(rate))
    data = load(tmp_path / "{label}_{part}.wav")
    np.testing.assert_allclose(*data.X[0][:-3].T, atol=0.01)
    assert (data.rate, len(data.X[0])) == (200, 400)


def test_channels_with_clocks_of_their_own_are_never_paired_by_row(write, tmp_path):
    rows = pd.DataFrame({"time_emg": ROW / 200, "emg": wave(200), "time_acc": ROW / 100, "acc": wave(100, 4)})
    write(rows.to_csv(index=False), "named/a.csv")
    write(rows.to_csv(index=False, header=False), "bare/a.csv")
    with pytest.raises(ValueError, match=r"clocks at different rates.*dataset\.time=\[0,2\]"):
        load(tmp_path / "bare/{label}.csv")
    for data in (load(tmp_path / "named/{label}.csv"), load(tmp_path / "bare/{label}.csv", time=[0, 2])):
        np.testing.assert_allclose(*data.X[0].T, atol=0.001)
