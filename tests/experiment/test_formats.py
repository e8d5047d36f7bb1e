"""What earlier releases stored must open. stored/make.py wrote the samples."""

import json
import sqlite3
import zipfile
from contextlib import closing
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
import pytest

from owbench.experiment import Result, read_results
from owbench.results import result
from owbench.results.mistakes import read_mistakes
from tests.cli.bench import client_of, stored_runs

STORED = Path(__file__).parent / "stored"


def unpacked(name, folder):
    with zipfile.ZipFile(STORED / name) as archive:
        archive.extractall(folder)
    return folder


@pytest.mark.parametrize("version", range(1, result.FORMAT_VERSION + 1))
def test_results_of_each_format_are_read_whole(tmp_path, version):
    tuned, plain = read_results(unpacked(f"outputs-{version}.zip", tmp_path))
    assert (tuned.method.reducer, len(tuned.folds), tuned.tuned) == ("pca", 2, True)
    assert tuned.folds[0].choice in [trial["changes"] for trial in tuned.folds[0].trials]
    assert np.shape(plain.predictions.class_scores) == (6, 3)
    for path in tmp_path.glob("runs/*/result.json"):
        stored = json.loads(path.read_text())
        assert stored.pop("format_version") == version
        written = json.loads(Result.read(path).to_json())
        assert stored.pop("predictions").items() <= written["predictions"].items()
        for fold, again in zip(stored.pop("folds"), written["folds"], strict=True):
            assert fold.items() <= again.items()
        assert stored.items() <= written.items()


def test_mistakes_of_format_1_are_read_whole(tmp_path):
    paths = list(unpacked("outputs-2.zip", tmp_path).glob("runs/*/mistakes.json"))
    stored = [json.loads(path.read_text())["mistakes"] for path in paths]
    assert any(stored)
    assert [list(map(asdict, read_mistakes(path.parent))) for path in paths] == stored


@pytest.mark.parametrize("version", range(1, result.FORMAT_VERSION + 1))
def test_a_store_from_another_machine_keeps_its_runs(bench, version):
    folder = unpacked(f"outputs-{version}.zip", bench.folder / "old")
    with closing(sqlite3.connect(folder / "mlflow.db")) as database:
        database.executescript((folder / "mlflow.sql").read_text())
    bench.run("sync output_dir=old")
    runs = stored_runs(folder)
    assert {run.info.run_id for run in runs} == {path.name for path in folder.glob("mlflow-artifacts/*")}
    assert {run.data.metrics["map"] for run in runs} == {
        record.metrics["map"] for record in read_results(folder)
    }
    assert [each.path for each in client_of(folder).list_artifacts(runs[0].info.run_id)] == [
        "predictions.csv"
    ]


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ('{"format_version": 4}', "Upgrade"),
        ('{"format_version": 1}', "not a complete"),
        ('{"for', "damaged"),
        ("[]", "damaged"),
    ],
)
def test_a_record_that_cannot_be_read_is_left_out_with_the_reason(tmp_path, text, words):
    (tmp_path / "result.json").write_text(text)
    with pytest.warns(UserWarning, match=words):
        assert read_results(tmp_path) == []


def test_a_repeat_replaces_the_run_that_an_earlier_release_stored(tmp_path):
    tuned, plain = read_results(unpacked("outputs-2.zip", tmp_path))
    again = replace(plain, question="new", format_version=3, finished=plain.finished + 1)
    (tmp_path / "result.json").write_text(again.to_json())
    assert read_results(tmp_path) == [tuned, again]
