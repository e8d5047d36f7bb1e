"""One process in the peers' environment, which stays idle between requests."""

import atexit
import pickle
import subprocess
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

ROOT = Path(__file__).parents[1]
PEER_PYTHON = ["uv", "run", "-q", "--no-project", "--with-requirements", "benchmarks/peers.txt", "--isolated"]


@cache
def _process() -> Any:
    command = [*PEER_PYTHON, "python", "-Wignore", "-m", "benchmarks.peers"]
    process = subprocess.Popen(command, cwd=ROOT, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
    atexit.register(process.communicate, pickle.dumps(None))
    return process


def run_peer(name: str, queries: list, references: list, **given: Any) -> tuple[float, np.ndarray]:
    """The seconds and the result of the function in `benchmarks.peers` that has this name."""
    sides = [[np.array(x) for x in side] for side in (queries, references)]
    pickle.dump((name, *sides, given), _process().stdin)
    _process().stdin.flush()
    return pickle.load(_process().stdout)
