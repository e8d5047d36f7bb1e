from types import SimpleNamespace

import pytest

from owbench import progress as module
from owbench.progress import progress


@pytest.fixture
def clock(monkeypatch):
    clock = SimpleNamespace(now=0.0)
    monkeypatch.setattr(module, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_without_a_terminal_long_work_prints_a_line_every_ten_seconds(clock, capsys):
    with progress(1, "Folds", "folds"), progress(6, "Tuning", "fits") as advance:
        for _ in range(6):
            with progress(2000, "Encoding", "sequences") as encode:
                clock.now += 4
                encode(1000)
            advance(1)
    printed = capsys.readouterr()
    assert printed.out == ""
    assert printed.err.splitlines() == [
        "[12 s] Tuning: 2 of 6 fits; Encoding: 1,000 of 2,000 sequences",
        "[24 s] Tuning: 5 of 6 fits; Encoding: 1,000 of 2,000 sequences",
    ]


def test_inner_work_of_the_same_unit_advances_the_outer(clock, capsys):
    with progress(100, "Distances"):
        for _ in range(2):
            with progress(10, "DTW") as advance:
                clock.now += 5
                advance(10)
    assert capsys.readouterr().err == "[10 s] Distances: 20 of 100 pairs\n"
