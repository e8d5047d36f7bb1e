import csv
import json
import zipfile
from pathlib import Path

import numpy as np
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
