"""A saved model as MLflow's users load and serve it."""

import json
import os
import shutil
import subprocess
import sys
import time
from importlib.metadata import version
from pathlib import Path
from urllib.error import HTTPError, URLError
from urllib.request import ProxyHandler, Request, build_opener

import numpy as np
import pandas as pd
import pytest

from owbench.datasets import load
from owbench.experiment import load_model
from owbench.tracking.server import free_port
from owbench.tracking.store import Store
from tests.cli.bench import QUICK, TINY, client_of

pytestmark = pytest.mark.slow


@pytest.fixture
def logged(bench):
    """The MLflow run, and the model as owbench itself loads it."""
    bench.run(f"{TINY} reducer=pca dim=3 distance=dtw save_model=true")
    return bench.runs()[0], load_model(bench.results()[0].folder / "model.skops")


def test_pyfunc_predicts_from_an_array_a_list_and_a_long_table(bench, logged, monkeypatch):
    import mlflow

    (run, own), X = logged, load("tiny.csv").X
    monkeypatch.setenv("MLFLOW_TRACKING_URI", Store(bench.outputs).uri)
    model = mlflow.pyfunc.load_model(f"runs:/{run.info.run_id}/model")
    assert model.metadata.signature.inputs.inputs[0].shape == (-1, -1, 4)

    array, expected = np.array([x[:5] for x in X]), own.predict(X).tolist()
    assert model.predict(array).tolist() == own.predict(array).tolist()
    assert model.predict(list(X)).tolist() == expected
    table = pd.read_csv("tiny.csv")
    assert model.predict(table).tolist() == expected
    assert model.predict(table[["d", "c", "sequence", "b", "a"]]).tolist() == expected
    with pytest.raises(mlflow.MlflowException, match="lacks the features d"):
        model.predict(table.drop(columns="d"))


def test_the_model_is_served_on_loopback(bench, logged):
    (run, own), X, port = logged, load("tiny.csv").X, free_port(0)
    command = [sys.executable, "-m", "mlflow", "models", "serve", "-m", f"runs:/{run.info.run_id}/model"]
    command += ["--env-manager", "local", "--host", "127.0.0.1", "--port", str(port)]
    environment = os.environ | {
        "MLFLOW_TRACKING_URI": Store(bench.outputs).uri,
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
    }

    def ask(body):
        headers = {"Content-Type": "application/json"}
        request = Request(f"http://127.0.0.1:{port}/invocations", json.dumps(body).encode(), headers)
        while True:
            try:
                return json.load(build_opener(ProxyHandler({})).open(request))["predictions"]
            except HTTPError as error:
                return json.load(error)["message"]
            except URLError:
                assert server.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.3)

    deadline = time.monotonic() + 180
    with subprocess.Popen(command, env=environment, start_new_session=True) as server:
        try:
            expected, table = own.predict(X).tolist(), pd.read_csv("tiny.csv")
            assert ask({"inputs": [x.tolist() for x in X]}) == expected
            assert ask({"inputs": table.to_dict("list")}) == expected
            assert ask({"inputs": table.to_dict("records")}) == expected
            first = ask({"inputs": [X[0].tolist()], "params": {"output": "probabilities", "unknown": True}})[
                0
            ]
            assert [first[f"probability_{label}"] for label in own.classes_] == own.predict_proba(X[:1])[
                0
            ].tolist()
            assert "4" in ask({"inputs": [[[1, 2, 3]]]})
        finally:
            os.killpg(server.pid, 15)


def test_a_model_of_windows_gives_probabilities_unknown_and_timelines_and_refuses_other_lengths(bench):
    import mlflow

    bench.run(f"{QUICK} dataset.window=4 save_model=true")
    model = mlflow.pyfunc.load_model(str(next(bench.outputs.rglob("MLmodel")).parent))
    own, X = model.get_raw_model(), load("tiny.csv", window=4).X[:3]
    table = model.predict(X, {"output": "probabilities"})
    np.testing.assert_array_equal(table.filter(like="probability_"), own.predict_proba(X))
    assert model.predict([X[0], 1e6 * X[0]], {"unknown": True}).tolist() == [table["label"][0], "unknown"]

    recording = np.concatenate(load("tiny.csv").X[::5])
    expected = [[start, stop - 1, label] for start, stop, label, _ in own.timeline(recording).segments()]
    for given in ([recording], pd.DataFrame(recording, columns=list("abcd"))):
        segments = model.predict(given, {"output": "timeline"})
        assert segments[["start", "end", "label"]].to_numpy().tolist() == expected
    for x in (recording[:1], recording):
        with pytest.raises(mlflow.MlflowException, match="windows of 4 frames"):
            model.predict([x])
    uneven = pd.DataFrame(recording[:9], columns=list("abcd")).assign(sequence=[0] * 4 + [1] + [2] * 4)
    for given, output in [([recording[:1]], "timeline"), (uneven, "labels")]:
        with pytest.raises(mlflow.MlflowException, match=r"windows of 4 frames, and sequence \d has 1"):
            model.predict(given, {"output": output})


def test_a_logged_model_carries_owbench_and_its_plugins(bench, tmp_path_factory):
    bench.add_probes()
    bench.run(f"{TINY} reducer=noted dim=2 distance=gap save_model=true")
    elsewhere = tmp_path_factory.mktemp("elsewhere")
    folder = shutil.copytree(next(bench.outputs.rglob("MLmodel")).parent, elsewhere / "model")
    requirements = (folder / "requirements.txt").read_text().split()
    assert {f"{name}=={version(name)}" for name in ("mlflow", "numba", "skops")} <= set(requirements)
    for name in ("requirements.txt", "conda.yaml", "python_env.yaml"):
        assert "owbench" not in (folder / name).read_text()

    program = """import mlflow, sys, json
model = mlflow.pyfunc.load_model("model")
print(json.dumps([model.predict(json.load(sys.stdin)).tolist(), sys.modules["owbench"].__file__]))
assert "hydra" not in sys.modules"""
    X = json.dumps([x.tolist() for x in load("tiny.csv").X_test])
    printed = subprocess.check_output([sys.executable, "-c", program], input=X, text=True, cwd=elsewhere)
    labels, source = json.loads(printed)
    assert labels == bench.results()[0].predictions.prediction
    assert (elsewhere / source).is_relative_to(folder)


def test_a_replaced_run_takes_its_model_with_it(bench, logged):
    bench.run(f"{TINY} reducer=pca dim=3 distance=dtw force=true")
    (run,) = bench.runs()
    (model,) = client_of(bench.outputs).search_logged_models([run.info.experiment_id])
    assert model.source_run_id == run.info.run_id != logged[0].info.run_id
