import json
import os
import re
import socket
import subprocess
import sys
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from tests.cli.bench import QUICK


def test_ui_serves_a_moved_folders_runs_and_files_and_stops_its_server(bench):
    bench.run(QUICK)
    (run,) = bench.runs()
    bench.outputs.rename("moved")
    command = [sys.executable, "-m", "owbench", "ui", "output_dir=moved", "port=0"]
    # With only the environment's own programs on PATH, MLflow does not go looking for Docker.
    environment = os.environ | {"PATH": str(Path(sys.executable).parent)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as ui:
        try:
            link = next(line for line in ui.stdout if "http" in line)
            pattern = (
                r"owbench: (http://127\.0\.0\.1:(\d+))/#/experiments/1/runs\?workflowType=machine_learning\n"
            )
            address, port = re.fullmatch(pattern, link).groups()
            get = build_opener(ProxyHandler({})).open
            served = json.load(get(f"{address}/api/2.0/mlflow/runs/get?run_id={run.info.run_id}"))
            assert served["run"]["info"]["run_name"] == run.info.run_name
            assert (
                b"prediction"
                in get(f"{address}/get-artifact?run_uuid={run.info.run_id}&path=predictions.csv").read()
            )
            assert "Cannot use port" in bench.run(f"ui output_dir=moved port={port}", status=2).err
        finally:
            ui.terminate()
    assert ui.returncode == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(port)))
