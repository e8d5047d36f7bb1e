"""The command that `owbench inspect` suggests."""

import shlex

import numpy as np
import pandas as pd
import pytest
from scipy.io import wavfile

from owbench.cli.commands.inspect import main
from tests.datasets.test_cases import CASES

ROW = np.arange(400)
NOISE = np.random.default_rng(0).normal(size=400)


@pytest.fixture
def suggested(tmp_path, monkeypatch, capsys):
    """A function that inspects a table or a path, and returns the suggested arguments beside the data set."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("owbench.inspection.inspection_page", lambda *_: "")

    def inspect(data, *arguments):
        if isinstance(data, dict):
            pd.DataFrame(data).to_csv(data := "mine.csv", index=False)
        main([str(data), *arguments])
        command = shlex.split(capsys.readouterr().out.partition("A command to start with:")[2])
        assert command[:3] in ([], ["owbench", "experiment=compare", "dataset=file"])
        return [word for word in command[3:] if word != f"dataset.path={data}"] if command else None

    return inspect


TAKES = {"sequence": ROW // 20, "label": ROW // 20 % 2, "x": NOISE}
SIDES = np.where(ROW < 200, "train", "test")


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        (TAKES | {"y": 100 * NOISE[::-1]}, []),
        (TAKES | {"patient": ROW // 100}, ["split=leave_one_group_out"]),
        (TAKES | {"patient": ROW // 100, "split": SIDES}, []),
        (TAKES | {"patient": ROW // 40 % 2, "split": SIDES}, ["split=leave_one_group_out"]),
        (TAKES | {"x": np.tile(NOISE[:200], 2), "split": SIDES}, ["split=holdout"]),
        ({"label": np.array(list("00a00b"))[ROW // 10 % 6], "x": NOISE}, ["dataset.drop_labels=[0]"]),
        (
            {"label": np.arange(4400) // 1100, "x": np.tile(NOISE, 11)},
            ["dataset.window=200", "dataset.step=200"],
        ),
    ],
)
def test_the_options_follow_the_data(suggested, table, expected):
    assert suggested(table) == expected


def test_the_options_that_warnings_offer_are_taken(suggested):
    assert suggested(CASES / "blank_line_takes") == ["dataset.empty_line=end"]
    assert suggested(CASES / "by_subject") == [
        f"dataset.path={CASES}/by_subject/{{group}}/*.csv",
        "split=leave_one_group_out",
    ]


def test_sound_gets_mfccs(suggested, tmp_path):
    for label in "ab":
        wavfile.write(tmp_path / f"{label}.wav", 16_000, np.random.default_rng(ord(label)).normal(size=2000))
    assert suggested("{label}.wav") == ["features=mfcc"]


def test_no_command_is_given_for_arrays_that_hold_a_counter(suggested, tmp_path):
    np.savez(tmp_path / "mine.npz", X=np.c_[ROW, NOISE].reshape(20, 20, 2), y=np.arange(20) // 10)
    assert suggested("mine.npz") is None
