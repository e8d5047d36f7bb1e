import gc
import os
from pathlib import Path

import pytest
from hypothesis import settings

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"
os.environ.pop("MLFLOW_TRACKING_URI", None)
# Each core has a worker, and an idle thread that spins would take another worker's core.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
os.environ.setdefault("OMP_WAIT_POLICY", "passive")

COMPILING = (
    "tests/distances",
    "tests/checks",
    "tests/classifiers",
    "owbench/distances",
    "owbench/classifiers",
)

# With every library loaded, the collector's default pace is a large part of the suite's time.
gc.set_threshold(100_000, 20, 20)

# No deadline: a first example may compile a kernel.
settings.register_profile("quick", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("quick")


@pytest.fixture(scope="session", autouse=True)
def own_state_folder(tmp_path_factory):
    """Keeps the cache's signing key and the receipts of `apply` out of the developer's home."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="session")
def real_data():
    """A function from a data set's name to its folder under OWBENCH_DATA; it skips the test if absent."""

    def folder(name):
        root = os.environ.get("OWBENCH_DATA")
        if not root or not (Path(root) / name).is_dir():
            pytest.skip(f"needs the folder {name} under OWBENCH_DATA")
        return Path(root) / name

    return folder


def pytest_ignore_collect(collection_path):
    """Keep the search for doctests from importing the tests' helper scripts."""
    if collection_path.suffix == ".py" and not collection_path.name.startswith("test_"):
        return True
    return None


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    for item in items:
        if item.nodeid.startswith("owbench/adapters/"):  # these examples import and compile other libraries
            item.add_marker(pytest.mark.slow)
    # Workers get consecutive tests, so one compiles the kernels while the others test something else.
    items.sort(key=lambda item: not item.nodeid.startswith(COMPILING))
