import numpy as np
import pandas as pd
import pytest

from owbench.datasets import load
from tests.datasets.helpers import notes

# Subject 1 pauses in the first walk, and walks again after sitting; subject 2 overlaps in time.
SECONDS = np.array([0, 1, 2, 60, 61, 63, 64, 65, 66, 67, 0, 1, 2])
TABLE = pd.DataFrame(
    {
        "subject": [1] * 10 + [2] * 3,
        "timestamp": SECONDS,
        "activity": ["walk"] * 6 + ["sit"] * 2 + ["walk"] * 5,
        "ax": range(13),
    }
)
RUNS = [[0, 1, 2], [3, 4, 5], [6, 7], [8, 9], [10, 11, 12]]
CLOCK = pd.Timestamp("2024-01-31 23:58:58") + pd.to_timedelta(SECONDS, "s")


def runs(data):
    return [x[:, 0].tolist() for x in data.X]


@pytest.mark.parametrize(
    "times",
    [
        SECONDS / 50,
        SECONDS * 20_000_000 + 1_700_000_000_000_000_000,
        CLOCK,
        CLOCK.strftime("%Y-%m-%dT%H:%M:%S.%f+01:00"),
        CLOCK.strftime("%d.%m.%Y %H:%M:%S"),
        CLOCK.strftime("%d.%m.%Y %H:%M:%S,%f"),
        CLOCK.strftime("%m/%d/%Y %H:%M:%S"),
        (CLOCK - pd.Timedelta(days=28, hours=12)).strftime("%d/%m/%Y %H:%M:%S"),
        (CLOCK - pd.Timedelta(hours=12)).strftime("%H:%M:%S.%f"),
    ],
)
@pytest.mark.parametrize("shuffled", [False, True])
def test_a_recording_is_cut_at_changes_and_gaps(write, times, shuffled):
    table = TABLE.assign(timestamp=times)
    data = load(write((table.sample(frac=1, random_state=0) if shuffled else table).to_csv(index=False)))
    assert runs(data) == RUNS
    assert data.y.tolist() == ["walk", "walk", "sit", "walk", "walk"]
    assert (data.groups.tolist(), data.feature_names) == (list("11112"), ("ax",))


def test_the_gap_can_be_set(write):
    path = write(TABLE.assign(timestamp=CLOCK).to_csv(index=False))
    assert runs(load(path, gap=100))[0] == [0, 1, 2, 3, 4, 5]
    assert runs(load(path, gap=1.5))[:3] == [[0, 1, 2], [3, 4], [5]]
    with pytest.raises(ValueError, match="needs a time column"):
        load(path, gap=1, ignore="timestamp")


def test_without_a_time_the_rows_keep_their_order(write):
    assert runs(load(write(TABLE.drop(columns="timestamp").to_csv()))) == [RUNS[0] + RUNS[1], *RUNS[2:]]


@pytest.mark.parametrize("offset", [0, 0.3])
def test_a_clock_may_start_again_for_each_label(write, offset):
    table = pd.DataFrame({"time": np.r_[0:4, np.r_[0:4] + offset], "label": list("aaaabbbb"), "x": range(8)})
    assert runs(load(write(table.to_csv()))) == [[0, 1, 2, 3], [4, 5, 6, 7]]


def test_a_coarse_clock_keeps_the_files_order(write):
    data = load(write("time,label,x\n0,a,0\n0,a,1\n1,a,2\n1,b,3\n2,b,4\n"))
    assert runs(data) == [[0, 1, 2], [3, 4]]
    assert "equal times" in notes(data)


def test_two_takes_on_one_clock_are_not_merged(write):
    with pytest.raises(ValueError, match=r"line 4 has the same time as line 2.*dataset\.sequence"):
        load(write("time,label,x\n0,a,0\n1,a,1\n0,a,2\n1,a,3\n"))


def test_an_unlabelled_stretch_parts_its_neighbours(write):
    path = write("label,x\na,0\na,1\n,2\na,3\n")
    with pytest.raises(ValueError, match=r"line 4.*missing=drop"):
        load(path)
    data = load(path, missing="drop")
    assert runs(data) == [[0, 1], [3]]
    assert "dropped 1 row without a label" in notes(data)


def test_dates_in_doubt_need_a_format(write):
    path = write("time,label,x\n01/02/2024,a,0\n02/01/2024,a,1\n")
    with pytest.raises(ValueError, match=r"line 2.*day or the month.*time_format"):
        load(path)
    assert runs(load(path, time_format="%d/%m/%Y")) == [[1, 0]]
    assert runs(load(path, time_format="%m/%d/%Y")) == [[0, 1]]


def test_thousands_in_a_time_do_not_reorder_the_rows(write):
    path = write("time\tlabel\tx\n999\ta\t0\n1,000\ta\t1\n")
    with pytest.raises(ValueError, match="decimals or thousands"):
        load(path)
    assert runs(load(path, decimal="point")) == [[0, 1]]


def test_a_bad_time_is_named(write):
    with pytest.raises(ValueError, match="line 3: 'soon'"):
        load(write("time,label,x\n2024-01-01,a,0\nsoon,a,1\n"))
