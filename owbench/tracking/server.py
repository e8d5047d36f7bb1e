"""MLflow's own server, on loopback, over an output folder's store."""

import http.client
import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from typing import Any

from owbench.tracking.app import VIEWS_VARIABLE
from owbench.tracking.store import Store, without_secrets

HOST = "127.0.0.1"
START_SECONDS = 180


def runs_link(address: str, experiment_id: str, view: str | None = None) -> str:
    """Return the link to an experiment's runs. Its plain link opens an empty page for generative models."""
    link = f"{address.rstrip('/')}/#/experiments/{experiment_id}/runs?workflowType=machine_learning"
    return f"{link}&viewStateShareKey={view}" if view else link


def free_port(wanted: int) -> int:
    """Return `wanted`, or any free port for 0. Raise OSError if it is taken."""
    with socket.create_server((HOST, wanted)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serve(store: Store, port: int, views: dict[str, Any]) -> Iterator[subprocess.Popen[bytes]]:
    """Yield the server's process once it answers, and stop it afterwards."""
    # One worker and no job runner: MLflow's defaults take three times as long to start, and 2.5 GB.
    command = [sys.executable, "-m", "mlflow", "server", "--workers", "1", "--app-name", "owbench"]
    command += ["--host", HOST, "--port", str(port), "--artifacts-destination", store.artifact_root]
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as log:
        (file := Path(scratch, "views.json")).write_text(json.dumps(views))
        # Every user of the machine can read a command line, and the store's address may hold a password.
        own = {"MLFLOW_BACKEND_STORE_URI": store.uri, VIEWS_VARIABLE: str(file)}
        environment = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", **os.environ, **own}
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _answers(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    cause = without_secrets(log.read().decode(errors="replace"))[-500:]
                    raise OSError(f"MLflow's server did not start: {cause}")
                time.sleep(0.2)
            yield server
        finally:
            server.terminate()
            server.wait()


def _answers(port: int) -> bool:
    with suppress(OSError), closing(http.client.HTTPConnection(HOST, port, timeout=5)) as connection:
        connection.request("GET", "/health")
        return connection.getresponse().status == http.client.OK
    return False
