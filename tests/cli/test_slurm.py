import os
from pathlib import Path

import pytest

from tests.cli.bench import TINY, client_of

SERVER = os.environ.get("OWBENCH_TEST_MLFLOW")


def table(ended):
    """The closing table's rows, without their seconds."""
    return [line.split()[:-1] for line in ended.out.splitlines() if line.startswith("noted ")]


@pytest.mark.slow
@pytest.mark.skipif(not SERVER, reason="needs Slurm and an MLflow server: run .ci/check-cluster")
def test_a_sweep_on_slurm_equals_the_serial_one_and_is_logged_to_the_server(bench, monkeypatch):
    bench.add_probes()
    sweep = f"-m {TINY} reducer=noted dim=1,2 distance=gap distance.fault=null,exit"
    serial = bench.run(f"{sweep} output_dir=serial", status=1)

    monkeypatch.setenv("MLFLOW_TRACKING_URI", SERVER)
    on_slurm = f"{sweep} hydra/launcher=submitit_slurm hydra.launcher.partition=debug"
    ended = bench.run(on_slurm, status=1)
    assert len(table(ended)) == 2
    assert table(ended) == table(serial)
    assert ended.out.partition("Failed (2):")[2].count("SystemExit: 3") == 2
    assert len(list(bench.outputs.glob("launches/*/.submitit/*/*_log.out"))) == 4
    assert bench.fits() == 2  # once in each folder

    assert "Launching" not in bench.run(f"{on_slurm} distance.fault=null").out
    runs = bench.runs()
    assert sorted(run.info.status for run in runs) == ["FAILED"] * 2 + ["FINISHED"] * 2
    finished = [run for run in runs if run.info.status == "FINISHED"]
    assert {run.data.metrics["map"] for run in finished} == {
        result.metrics["map"] for result in bench.results()
    }
    assert Path(
        client_of(bench.outputs).download_artifacts(finished[0].info.run_id, "projection.npz")
    ).is_file()
    assert f"{SERVER}/#/experiments/1/runs" in bench.run("ui").out
