"""A saved model as MLflow's users load and serve it."""

import json
import os
import subprocess
import sys
import time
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
from tests.cli.bench import TINY, client_of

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
            assert "4" in ask({"inputs": [[[1, 2, 3]]]})
        finally:
            os.killpg(server.pid, 15)


def test_a_replaced_run_takes_its_model_with_it(bench, logged):
    bench.run(f"{TINY} reducer=pca dim=3 distance=dtw force=true")
    (run,) = bench.runs()
    (model,) = client_of(bench.outputs).search_logged_models([run.info.experiment_id])
    assert model.source_run_id == run.info.run_id != logged[0].info.run_id
