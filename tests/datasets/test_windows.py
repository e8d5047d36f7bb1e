from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from owbench.datasets import from_dataframe, load
from tests.datasets.helpers import frames, notes


def recording(runs):
    """Runs of (subject, activity, frames), whose one feature is the row's number."""
    rows = [(subject, activity) for subject, activity, length in runs for _ in range(length)]
    return "subject,activity,x\n" + "".join(f"{s},{a},{index}\n" for index, (s, a) in enumerate(rows))


def test_windows_stay_inside_their_recordings(write):
    path = write(recording([(1, "a", 6), (1, "c", 2), (2, "b", 3)]))
    data = load(path, window=3, step=2, short_events=False)
    assert frames(data) == [[[0], [1], [2]], [[2], [3], [4]], [[8], [9], [10]]]
    assert (data.y.tolist(), data.groups.tolist()) == (["a", "a", "b"], ["1", "1", "2"])
    assert data.bundles.tolist() == [0, 0, 1]
    assert len(set(data.ids)) == 3
    assert "dropped 1 frame after" in notes(data)
    assert "dropped 1 recording shorter than a window, and with them every sequence of: c" in notes(data)


def test_windows_that_do_not_overlap_have_bundles_too(write):
    data = load(write(recording([(1, "a", 6), (2, "b", 6)])), window=3)
    assert data.bundles.tolist() == [0, 0, 1, 1]


def test_one_recording_for_each_label_can_still_be_split_five_ways(write):
    data = load(write(recording([(1, "a", 300), (1, "b", 200)])), window=10, step=5)
    assert [len(set(data.bundles[data.y == label])) for label in "ab"] == [5, 5]
    assert len(data.X) == 59 + 39 - 8
    assert "dropped 8 windows" in notes(data)


@given(st.lists(st.integers(1, 80), max_size=3), st.integers(1, 20), st.integers(1, 25), st.booleans())
def test_no_frame_is_in_two_bundles(lengths, window, step, to_be_split):
    lengths = [window + 7, *lengths]
    X = np.split(np.arange(sum(lengths), dtype=float)[:, None], np.cumsum(lengths)[:-1])
    label = np.repeat(np.arange(len(X)), lengths)
    table = pd.DataFrame({"sequence": label, "label": label, "x": np.concatenate(X)[:, 0]})
    windows = from_dataframe(table, window=window, step=step, labelled=to_be_split)
    bundles = windows.bundles
    for (first, one), (second, other) in combinations(zip(windows.X, bundles, strict=True), 2):
        assert one == other or abs(first[0, 0] - second[0, 0]) >= window
    every = [x[start : start + window].tolist() for x in X for start in range(0, len(x) - window + 1, step)]
    assert all(x in every for x in frames(windows))
    assert to_be_split or frames(windows) == every


def test_windows_that_cannot_be_had(write, monkeypatch):
    path = write(recording([(1, "a", 30)]))
    with pytest.raises(ValueError, match="the longest has 30 frames"):
        load(path, window=31)
    monkeypatch.setenv("OWBENCH_MAX_GB", "1e-5")
    with pytest.raises(ValueError, match=r"21 windows.*Raise dataset\.step"):
        load(path, window=10, step=1)
