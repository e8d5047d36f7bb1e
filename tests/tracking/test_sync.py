"""Logging as the command does it."""

import shutil
import socket
import sys
from pathlib import Path

import pytest
from mlflow import MlflowClient

from tests.cli.bench import QUICK, TINY, client_of, stored_runs

pytestmark = pytest.mark.slow


def test_an_unreachable_server_is_told_at_once_and_a_later_command_catches_up(bench, monkeypatch):
    with socket.socket() as closed, monkeypatch.context() as patch:
        closed.bind(("127.0.0.1", 0))  # ours, and not listening
        patch.setenv("MLFLOW_TRACKING_URI", f"http://me:secret@127.0.0.1:{closed.getsockname()[1]}")
        patch.setattr("sys.stderr", sys.stdout)
        text = bench.run(QUICK).out
        bench.run("sync", status=1)
    assert text.index("Cannot log to MLflow") < text.index("[1/1]")
    assert "owbench sync" in text
    assert "secret" not in text
    assert (len(bench.records()), len(bench.runs())) == (1, 0)
    bench.run(f"{QUICK} distance=ldtw")
    assert [run.info.status for run in bench.runs()] == ["FINISHED"] * 2


@pytest.mark.parametrize("carry", [shutil.move, shutil.copytree])
def test_a_folder_in_another_place_shows_its_runs_and_artifacts(bench, carry):
    bench.run(QUICK)
    (before,) = bench.runs()
    elsewhere = bench.folder / "else where"
    carry(bench.outputs, elsewhere)
    assert "[1/1]" not in bench.run(f"{QUICK} 'output_dir=else where'").out
    (run,) = stored_runs(elsewhere)
    assert run.info.run_id == before.info.run_id
    assert run.info.artifact_uri.startswith(elsewhere.as_uri())
    assert Path(client_of(elsewhere).download_artifacts(run.info.run_id, "confusion.png")).stat().st_size


def test_a_failure_gives_way_to_its_success(bench):
    plugin = bench.add_probes()
    plugin.write_text(plugin.read_text().replace('self.fault == "raise"', 'os.path.exists("fault")'))
    line, fault = f"{TINY} reducer=none distance=gap", bench.write("fault", "")
    bench.run(line, status=1)
    fault.unlink()
    bench.run(line)
    assert [run.info.status for run in bench.runs()] == ["FINISHED"]
    fault.touch()
    bench.run(f"{line} force=true", status=1)
    assert sorted(run.info.status for run in bench.runs()) == ["FAILED", "FINISHED"]
    assert len(bench.records()) == 1


def test_a_jobs_logging_asks_nothing_about_other_runs(bench, monkeypatch):
    bench.run(f"-m {QUICK} seed=0,1")
    found, search = [], MlflowClient.search_runs
    monkeypatch.setattr(
        MlflowClient,
        "search_runs",
        lambda *args, **options: found.append(search(*args, **options)) or found[-1],
    )
    bench.run(f"{QUICK} seed=2")
    assert found
    assert not any(found)


def test_a_run_carries_its_origin_its_data_and_the_uncached_time(folder):
    origin = {"user": "someone", "command": "owbench dim=2", "git_commit": "f" * 40, "folder": "/project"}
    folder.log(folder.save("a", origin=origin))
    data = folder.run("a").data
    assert [data.tags[f"mlflow.{key}"] for key in ("user", "source.name", "source.git.commit")] == list(
        origin.values()
    )[:3]
    assert (data.tags["data_source"], data.metrics["seconds/total"]) == ("/project/tiny.csv", 3)
