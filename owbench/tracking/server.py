"""MLflow's own server, on loopback, over an output folder's store."""

import http.client
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress

from owbench.tracking.database import ARTIFACTS
from owbench.tracking.store import Store

HOST = "127.0.0.1"
START_SECONDS = 180


def runs_link(address: str, experiment_id: str, view: str | None) -> str:
    """Return the link to an experiment's runs. Its plain link opens an empty page for generative models."""
    link = f"{address.rstrip('/')}/#/experiments/{experiment_id}/runs?workflowType=machine_learning"
    return f"{link}&viewStateShareKey={view}" if view else link


def free_port(wanted: int) -> int:
    """Return `wanted`, or any free port for 0. Raise OSError if it is taken."""
    with socket.create_server((HOST, wanted)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serve(store: Store, port: int) -> Iterator[subprocess.Popen[bytes]]:
    """Yield the server's process once it answers, and stop it afterwards."""
    # One worker and no job runner: MLflow's defaults take three times as long to start, and 2.5 GB.
    command = [sys.executable, "-m", "mlflow", "server", "--backend-store-uri", store.uri, "--workers", "1"]
    command += ["--host", HOST, "--port", str(port), "--app-name", "owbench"]
    if store.file:
        command += ["--artifacts-destination", (store.file.parent / ARTIFACTS).as_uri()]
    environment = {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false", **os.environ}
    with tempfile.TemporaryFile() as log:
        server = subprocess.Popen(command, env=environment, stdout=log, stderr=log)
        try:
            deadline = time.monotonic() + START_SECONDS
            while not _answers(port):
                if server.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise OSError(
                        f"MLflow's server did not start: {log.read()[-500:].decode(errors='replace')}"
                    )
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
