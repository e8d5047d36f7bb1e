import csv
import json
import re
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import skops.io
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer

from owbench import registry
from owbench.datasets import load
from owbench.experiment import load_model
from tests.cli.bench import QUICK, TINY, tiny_table

pytestmark = pytest.mark.slow


def saved(bench, line):
    out = bench.run(f"{line} save_model=true").out
    paths = bench.outputs.glob("runs/*/model.skops")
    (path,) = [path for path in paths if str(path.relative_to(bench.folder)) in out]
    return path


def column(path, name):
    return [row[name] for row in csv.DictReader(Path(path).read_text().splitlines())]


def rewritten(path, target, header=None, body=None):
    with zipfile.ZipFile(path) as archive:
        old = json.loads(archive.read("owbench.json"))
    skops.io.dump(body, target)
    with zipfile.ZipFile(target, "a") as archive:
        archive.writestr("owbench.json", json.dumps(old | (header or {})))


@pytest.mark.parametrize(
    "line",
    [
        "features=standardise+velocity reducer=owda dim=3",
        "reducer=noted dim=2 distance=gap classifier=nearest_mean",
        "reducer=sklearn.decomposition.PCA dim=2 classifier=sklearn.ensemble.RandomForestClassifier",
    ],
)
def test_a_loaded_model_predicts_what_the_run_did(bench, line):
    bench.add_probes()
    path, expected = saved(bench, f"{TINY} {line}"), bench.results()[0].predictions.prediction
    assert load_model(path).predict(load("tiny.csv").X_test).tolist() == expected

    rows = [[*row[:4], *row[:3:-1]] for row in tiny_table() if row[3] != "train"]  # features in reverse
    bench.write_table("new.csv", rows, without=("label", "split", "subject"))
    bench.run(f"apply {path} new.csv")
    found = dict(
        zip(*(column("new_predictions.csv", name) for name in ("sequence", "prediction")), strict=True)
    )
    data = load("tiny.csv")
    assert [found[name] for name in data.ids[data.is_test]] == expected


def test_projected_sequences_can_be_read_again(bench):
    line = f"{TINY} reducer=pca dim=2 distance=dtw split=kfold split.n_folds=2"
    bench.run(line)
    path = saved(bench, line)  # a finished run is computed again for its model, and still logged once
    assert len(bench.runs()) == 1
    bench.run(f"apply {path} tiny.csv write=projected output=out/small.csv")
    frames = np.concatenate(load("tiny.csv").X)
    variances = np.linalg.eigvalsh(np.cov(frames.T))[::-1][:2]  # of all the data, as there are several folds
    np.testing.assert_allclose(np.concatenate(load("out/small.csv").X).var(axis=0, ddof=1), variances)


def test_bad_models_and_data_get_clear_errors(bench):
    path = saved(bench, QUICK)
    Path("cut.skops").write_bytes(path.read_bytes()[:-200])
    rewritten(path, "newer.skops", header={"format_version": 99})
    rewritten(
        path, "code.skops", header={"format_version": 1}, body=make_pipeline(FunctionTransformer(print))
    )
    bench.write_table("other.csv", tiny_table(), without=("c",))
    np.savez("wide.npz", X=np.ones((2, 5, 7)))
    for line, words in {
        "cut.skops tiny.csv": "cut off",
        "tiny.csv tiny.csv": "not a model",
        "newer.skops tiny.csv": "newer owbench",
        "code.skops tiny.csv": "builtins.print",
        f"{path} other.csv": "lacks the features c",
        f"{path} wide.npz": "takes 4 features; wide has 7",
        f"{path} tiny.csv output=tiny.csv": "overwrite",
        f"{path} tiny.csv dataset.windo=3": "window",
        f"{path} tiny.csv smoothing=3": "only to write=timeline",
    }.items():
        assert words in bench.run(f"apply {line}", status=2).err


def test_a_model_needs_its_plugin(bench):
    plugin = bench.add_probes()
    path = saved(bench, f"{TINY} reducer=none distance=gap")
    plugin.unlink()
    del registry._registered["distance", "gap"], registry._registered["reducer", "noted"]
    assert "plugins.probes.Gap" in bench.run(f"apply {path} tiny.csv", status=2).err


def test_a_model_follows_renamed_features_and_outlives_a_forced_run(bench):
    saved(bench, QUICK)
    header, *rows = tiny_table()
    bench.write_table("tiny.csv", [[*header[:4], *"wxyz"], *rows])
    path = saved(bench, QUICK)
    assert load_model(path).feature_names == list("wxyz")
    bench.run(f"{QUICK} force=true")
    assert load_model(path).feature_names == list("wxyz")


def test_apply_scores_what_the_run_did_and_writes_a_timeline(bench):
    path = saved(bench, QUICK)
    accuracy = bench.results()[0].metrics["accuracy"]
    assert f"on the test side: {accuracy:.2%} of 12" in bench.run(f"apply {path} tiny.csv").out
    assert all(1 / 3 <= float(cell) < 1 for cell in column("tiny_predictions.csv", "probability"))

    frames = np.concatenate([*load("tiny.csv").X[::3], np.zeros((30, 4))])
    bench.write_table("new.csv", [list("abcd"), *frames])
    out = bench.run(f"apply {path} new.csv write=timeline unknown=true dataset.window=5 smoothing=12").out
    assert "Windows of 5 frames, one every 1, with smoothing=12" in out
    assert Path("new_timeline.csv").read_text().startswith("recording,start,end,label,probability\n")
    labels, ends = (column("new_timeline.csv", name) for name in ("label", "end"))
    assert (labels[0], labels[-1], ends[-1]) == ("run", "unknown", "69")
    assert Path("new_timeline.png").read_bytes().startswith(b"\x89PNG")


def test_only_unchanged_files_that_apply_wrote_are_replaced(bench, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(bench.folder / "state"))
    path = saved(bench, QUICK)
    Path("new").mkdir()
    bench.write_table("new/a.csv", tiny_table())
    Path("link.csv").symlink_to("new/a.csv")
    Path("mine.csv").write_text("sequence,prediction,probability\n")
    Path("plot.png").write_text("mine")
    for _ in range(2):
        bench.run(f"apply {path} tiny.csv output=edited.csv")
    Path("edited.csv").write_text(Path("edited.csv").read_text() + "my note")
    before = {file: file.read_bytes() for file in Path().glob("**/*.*") if file.is_file()}
    for line in (
        "'new/*.csv' output=new/a.csv",
        "new/a.csv output=link.csv",
        f"tiny.csv output={path}",
        "tiny.csv output=new",
        "tiny.csv output=mine.csv",
        "tiny.csv output=edited.csv",
        "tiny.csv write=timeline output=plot.csv",
    ):
        assert "would overwrite" in bench.run(f"apply {path} {line}", status=2).err
    assert {file: file.read_bytes() for file in Path().glob("**/*.*") if file.is_file()} == before


def waves(rate, seconds, hertz, **known):
    time = np.arange(rate * seconds) / rate
    noise = np.random.default_rng(seconds).normal(0, 0.05, len(time))
    return pd.DataFrame(
        {"time": time, **known, "x": np.sin(2 * np.pi * np.cumsum(hertz(time)) / rate) + noise}
    )


def test_a_recording_at_another_rate_is_resampled(bench):
    def hertz(time):
        return np.where(time < 10, 1.5, 3)

    people = [waves(50, 20 + n, hertz, subject=f"p{n}") for n in range(4)]
    table = pd.concat(people).assign(label=lambda rows: np.where(rows["time"] < 10, "walk", "run"))
    table.to_csv("train.csv", index=False)
    path = saved(bench, "dataset=file dataset.path=train.csv dataset.window=50 reducer=none distance=dtw")
    assert load_model(path).rate == pytest.approx(50)
    new = waves(100, 19, hertz)
    new.assign(label=np.where(new["time"] < 10, "walk", "run")).to_csv("new.csv", index=False)
    new[["x"]].to_csv("untimed.csv", index=False)

    out = bench.run(f"apply {path} new.csv write=timeline").out
    assert "resampled from 100 Hz to the model's 50 Hz" in out
    assert re.search(
        r"class run: 1 of 1 event found, mean delay 0\.\d+ s, 0 false alarms \(0\.0 an hour\)", out
    )
    assert column("new_timeline.csv", "label") == ["walk", "run"]
    assert float(column("new_timeline.csv", "start")[1]) == pytest.approx(10, abs=0.5)
    bench.run(f"apply {path} untimed.csv dataset.rate=100")
    assert column("untimed_predictions.csv", "prediction") == ["walk"] * 10 + ["run"] * 9


def test_a_model_trained_with_names_reads_the_file_without_its_label_column(bench):
    header, *rows = [[row[0], row[1], *row[4:]] for row in tiny_table()]
    bench.write_table("bare.csv", rows)
    options = f"dataset.path=bare.csv 'dataset.names=[{','.join(header)}]'"
    path = saved(bench, f"dataset=file {options} reducer=none distance=dtw split=kfold split.n_folds=2")
    at = header.index("label")
    bench.write_table("new.csv", [row[:at] + row[at + 1 :] for row in rows])
    bench.run(f"apply {path} new.csv")
    assert column("new_predictions.csv", "prediction") == load("bare.csv", names=header).y.tolist()


@pytest.mark.parametrize("name", ["named", "bare"])
def test_a_model_of_release_0_1_reads_the_counter_that_it_used(bench, name):
    with zipfile.ZipFile(Path(__file__).parents[1] / "model/stored/counter-2.zip") as archive:
        archive.extractall()
    assert load_model(f"{name}.skops").n_features == 2
    bench.run(f"apply {name}.skops {name}.csv")
    for key in ("prediction", "probability"):
        assert column(f"{name}_predictions.csv", key) == column(f"{name}_expected.csv", key)


def test_a_threshold_acts_alike_from_a_run_and_from_apply(bench):
    setting, plain = "threshold.label=run threshold.false_alarms=0.9", saved(bench, QUICK)
    for name, more in (("plain", ""), ("set", setting)):
        bench.run(f"apply {plain} tiny.csv output={name}.csv {more}")
    bench.run(f"apply {saved(bench, f'{QUICK} {setting}')} tiny.csv")
    found = [column(f"{name}.csv", "prediction") for name in ("plain", "set", "tiny_predictions")]
    assert found[1] == found[2]
    assert found[1].count("run") > found[0].count("run")


def test_calibration_keeps_the_class_weights(bench):
    is_rare = np.arange(1500) % 15 == 0
    X = np.random.default_rng(0).normal(size=(1500, 4, 1)) + is_rare[:, None, None]
    np.savez("rare.npz", X=X[:600], y=is_rare[:600].astype(int))
    line = "dataset=file dataset.path=rare.npz reducer=none distance=euclidean classifier.n_neighbors=9"
    model = load_model(saved(bench, f"{line} classifier.class_weight=balanced"))
    labels, probabilities, _ = model.assess(X[600:])
    assert model.is_calibrated
    assert labels[is_rare[600:]].mean() > 0.6
    assert probabilities[is_rare[600:], 1].mean() > 0.55
