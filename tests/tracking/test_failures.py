"""A store that refuses a record, limits its rate, is down, or has a damaged file."""

import errno
import json
import sqlite3
import threading
from contextlib import closing
from importlib.metadata import version
from pathlib import Path

import pytest
from mlflow import MlflowClient
from werkzeug.serving import make_server

from owbench.tracking.store import Store
from tests.cli.bench import QUICK
from tests.tracking.conftest import Folder

pytestmark = pytest.mark.slow


def test_a_refused_record_is_named_and_blocks_no_other(folder):
    folder.save("a", "x" * 501)
    assert folder.log(folder.save("b"))
    assert folder.shown() == {"owbench": ["b"]}
    (message,) = folder.told
    assert "refused the run runs/a" in message
    assert "500" in message
    assert len(message) < 500
    assert folder.log(folder.reuse("a"))
    assert folder.shown() == {"owbench": ["a", "b"]}


def test_a_truncated_database_is_named_and_its_remedy_works(folder, tmp_path):
    folder.log(folder.save("a"))
    copy = Folder(folder.records.root.rename(tmp_path / "copy"))
    file = copy.records.root / "mlflow.db"
    file.write_bytes(file.read_bytes()[:50_000])
    assert not copy.log(copy.save("b"))
    (message,) = copy.told
    assert "The file is damaged" in message
    assert file.stat().st_size == 50_000
    assert copy.tracker.closing_lines("owbench", "") == [
        "Not all runs are in MLflow (see above). When that is fixed, log them with: owbench sync"
    ]
    file.unlink()
    assert copy.log()
    assert copy.shown() == {"owbench": ["a", "b"]}


def sqlite_error(*statements):
    database = sqlite3.connect(":memory:")
    with pytest.raises(sqlite3.Error) as caught:
        database.executescript(";".join(statements))
    database.close()
    return caught.value


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (OSError(errno.ENOSPC, "No space left on device"), "The disk is full"),
        (sqlite_error("PRAGMA max_page_count = 1", "CREATE TABLE t (x)"), "The disk is full"),
        (sqlite_error("PRAGMA query_only = 1", "CREATE TABLE t (x)"), "Make the folder writable"),
    ],
)
def test_a_fault_of_the_disk_is_told_once_with_its_remedy(folder, monkeypatch, error, words):
    def fail(*arguments):
        raise RuntimeError("wrapped by the library") from error

    with monkeypatch.context() as patch:
        patch.setattr(MlflowClient, "log_batch", fail)
        assert not folder.log(folder.save("a"), folder.save("b"))
    (message,) = folder.told
    assert words in message
    assert folder.run("a").info.status == "KILLED"
    assert folder.log()
    assert folder.shown() == {"owbench": ["a", "b"]}


@pytest.mark.skipif(version("mlflow").startswith("3.8."), reason="that version upgrades a schema by itself")
def test_the_remedy_for_an_old_schema_is_whole(folder):
    with closing(sqlite3.connect(file := folder.records.root / "mlflow.db")) as database, database:
        database.execute("UPDATE alembic_version SET version_num = '0584bdc529eb'")
    assert not folder.log(folder.save("a"))
    assert folder.told[0].endswith(f"run: mlflow db upgrade sqlite:///{file}")


@pytest.mark.parametrize("address", ["databricks", "databricks://profile", "databricks-uc"])
def test_databricks_is_refused_by_name_before_any_request(folder, monkeypatch, address):
    monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
    monkeypatch.setattr(Store, "client", None)
    assert not folder.log(folder.save("a"))
    assert "Databricks is not supported" in folder.told[0]


def test_another_sql_store_keeps_its_artifacts_in_the_output_folder(folder, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"sqlite+pysqlite:///{folder.records.root}/mlflow.db")
    assert folder.log(folder.save("a"))
    assert folder.tracker.store.file is None
    assert len(list(folder.records.root.glob("mlflow-artifacts/*/artifacts/notes.txt"))) == 1
    assert not any(tmp_path.glob("mlruns/*"))


@pytest.fixture
def server(folder, tmp_path, monkeypatch):
    """MLflow's server on loopback. `server.status(path, body)` may give a status in place of its answer."""
    from mlflow.server import app, handlers
    from werkzeug import Request, Response

    store = MlflowClient(f"sqlite:///{folder.records.root}/mlflow.db")._tracking_client.store
    monkeypatch.setattr(handlers, "_tracking_store", store)
    monkeypatch.setattr(store, "artifact_root_uri", (tmp_path / "artifacts").as_uri())

    @Request.application
    def answer(request):
        running.requests += 1
        if status := running.status(request.path, request.get_data()):
            if status == 404:
                return Response("<title>404 Not Found</title>", status)
            code = {403: "PERMISSION_DENIED"}.get(status, "TEMPORARILY_UNAVAILABLE")
            return Response(json.dumps({"error_code": code, "message": "No."}), status)
        options = {
            "method": request.method,
            "query_string": request.query_string.decode(),
            "data": request.data,
        }
        return app.test_client().open(request.path, content_type=request.content_type, **options)

    running = make_server("127.0.0.1", 0, answer, threaded=True)
    running.requests, running.status = 0, lambda path, body: None
    threading.Thread(target=running.serve_forever, daemon=True).start()
    monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{running.port}")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_FACTOR", "0")
    monkeypatch.setenv("MLFLOW_HTTP_REQUEST_BACKOFF_JITTER", "0")
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    yield running
    running.shutdown()


def test_a_forbidden_record_waits_and_the_others_are_logged(folder, server):
    server.status = lambda path, body: 403 if path.endswith("/create") and b"secret" in body else None
    assert folder.log(folder.save("a", "secret"), folder.save("b"))
    assert folder.shown() == {"owbench": ["b"]}
    assert "PERMISSION_DENIED" in folder.told[0]
    assert folder.tracker.closing_lines("secret", "")[-1] == "MLflow refused 1 run (see above)."
    server.status = lambda path, body: None
    folder.log()
    assert folder.shown() == {"owbench": ["b"], "secret": ["a"]}


def test_rate_limits_are_retried(folder, server):
    server.status = lambda path, body: 429 if server.requests % 3 else None
    assert folder.log(folder.save("a"))
    assert (folder.shown(), folder.told) == ({"owbench": ["a"]}, [])


def test_a_server_that_is_down_behind_a_proxy_is_asked_once(folder, server):
    server.status = lambda path, body: 503
    assert not folder.log(folder.save("a"))
    assert server.requests == 1
    assert "When it answers again" in folder.tracker.closing_lines("owbench", "")[0]


def test_an_mlflow_2_server_gets_the_model_among_the_artifacts(bench, folder, server):
    server.status = lambda path, body: 404 if "logged-models" in path or "outputs" in path else None
    for more in ("", "force=true"):
        assert "refused" not in bench.run(f"{QUICK} save_model=true output_dir=new {more}").err
    folder.log()
    (run,) = folder.client.search_runs(["1"])
    assert run.info.status == "FINISHED"
    assert Path(run.info.artifact_uri.removeprefix("file://"), "model", "MLmodel").is_file()


def test_a_run_that_the_server_stops_taking_is_not_left_running(folder, server):
    server.status = lambda path, body: 403 if path.endswith("/log-inputs") else None
    folder.log(folder.save("a"))
    assert folder.run("a").info.status == "KILLED"
    server.status = lambda path, body: None
    folder.log()
    assert folder.run("a").info.status == "FINISHED"
