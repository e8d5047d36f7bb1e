import itertools
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
from mlflow.entities import ViewType

from tests.cli import faults
from tests.cli.bench import TINY, client_of

pytestmark = pytest.mark.slow

SWEEP = f"-m {TINY} reducer=noted distance=gap dim=1,2"
STOPPED = {"SIGKILL": -9, "SIGTERM": 143, "SIGINT": 130}


def assert_complete(bench, n_jobs):
    client, runs = client_of(bench.outputs), bench.runs()
    assert len(bench.records()) == n_jobs
    assert [run.info.status for run in runs] == ["FINISHED"] * n_jobs
    assert sorted(run.data.metrics["map"] for run in runs) == sorted(
        r.metrics["map"] for r in bench.results()
    )
    assert not client.search_runs([runs[0].info.experiment_id], "status = 'RUNNING'", ViewType.ALL)
    for run in runs:
        assert len(run.inputs.dataset_inputs) == 1
        assert len(client.get_metric_history(run.info.run_id, "map")) == 1
        assert [bool(file.file_size) for file in client.list_artifacts(run.info.run_id)] == [True] * 7


def test_the_same_command_finishes_after_a_fault_at_any_moment(bench, empty_store):
    bench.add_probes()
    kinds = itertools.cycle(["SIGKILL", "full disk", "SIGKILL", "SIGTERM", "SIGINT"])
    for moment, fault in zip(itertools.count(2, 9), kinds):
        shutil.rmtree(bench.outputs)
        bench.outputs = bench.folder / f"outputs{moment}"  # MLflow keeps connections open, by path
        bench.outputs.mkdir()
        shutil.copy(empty_store, bench.outputs)
        line = f"{SWEEP} output_dir={bench.outputs.name}"
        status = faults.status(faults.start(bench.folder, line, fault, moment))
        if fault in STOPPED and status == 0:
            break  # the command was over before the moment came
        assert status == STOPPED[fault] if fault in STOPPED else status in (0, 1, 2)
        finished = bench.records()
        bench.run(line)
        assert all(record in bench.records() for record in finished)
        assert_complete(bench, 2)
    assert moment > 50


@pytest.mark.parametrize("fault", ["SIGKILL", "full disk"])
def test_a_fault_while_the_store_is_created(bench, fault):
    bench.add_probes()
    shutil.rmtree(bench.outputs)
    assert faults.status(faults.start(bench.folder, SWEEP, fault, 4)) != 0
    assert not (bench.outputs / "mlflow.db").exists()
    bench.run(SWEEP)
    assert_complete(bench, 2)


def test_a_kill_while_a_run_is_forced_leaves_one_run(bench):
    bench.add_probes()
    bench.run(SWEEP)
    for moment in (8, 16, 24, 32):
        assert faults.status(faults.start(bench.folder, f"{SWEEP} force=true", "SIGKILL", moment)) == -9
    bench.run(SWEEP)
    assert_complete(bench, 2)


def test_eight_commands_at_once_on_a_new_folder(bench):
    bench.add_probes()
    shutil.rmtree(bench.outputs)
    lines = [
        f"{TINY} reducer=noted dim=2 distance=gap distance.power={1 + number % 6}" for number in range(8)
    ]
    processes = [faults.start(bench.folder, line) for line in lines]
    assert list(map(faults.status, processes)) == [0] * 8
    assert_complete(bench, 6)
    assert bench.fits() == 1


def test_a_kill_while_runs_are_logged_in_the_background(bench):
    bench.add_probes()
    line = f"-m {TINY} reducer=noted distance=gap dim=1,2,3 seed=0,1"
    command = [sys.executable, "-m", "owbench", *line.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, start_new_session=True) as process:
        while process.poll() is None and not list(bench.outputs.glob("runs/*/.logged-*")):
            time.sleep(0.01)
        os.killpg(process.pid, signal.SIGKILL)
    ended = subprocess.run([*command, "seed=0,1,2"], capture_output=True, text=True, check=True)
    assert (ended.stderr, ended.stdout.split()[-2:]) == ("", ["owbench", "ui"])
    assert_complete(bench, 9)
