"""Fixtures for every test that runs the command."""

import copy
import shutil
import sys

import pytest

from owbench import discovery, registry
from tests.cli.bench import Bench, NoTracker, blank, tiny_table


@pytest.fixture(scope="session")
def empty_store(tmp_path_factory):
    """Creating MLflow's database takes seconds, so most tests start from a copy."""
    from owbench.tracking.store import Store

    store = Store(tmp_path_factory.mktemp("store"))
    store.connect()
    return store.file


@pytest.fixture
def own_registry(monkeypatch):
    """Plugins that a test loads are gone after it."""
    discovery.import_built_ins()
    built_in = {
        name: {origin: c for origin, c in claims.items() if discovery.is_built_in(c.factory)}
        for name, claims in registry._registered.items()
    }
    monkeypatch.setattr(
        registry, "_registered", {name: claims for name, claims in built_in.items() if claims}
    )
    monkeypatch.setattr(discovery, "_broken", [])
    monkeypatch.setattr(sys, "path", copy.copy(sys.path))
    earlier = {name: module for name, module in sys.modules.items() if name.partition(".")[0] == "plugins"}
    yield
    for name in [name for name in sys.modules if name.partition(".")[0] == "plugins"]:
        del sys.modules[name]
    sys.modules.update(earlier)


@pytest.fixture
def real_figures():
    """Has `bench` draw the runs' pictures."""


@pytest.fixture
def bench(tmp_path, monkeypatch, capsys, own_registry, request):
    if "real_figures" not in request.fixturenames:
        monkeypatch.setattr("owbench.plots.png.confusion_png", blank)
        monkeypatch.setattr("owbench.plots.png.trajectories_png", blank)
    monkeypatch.setattr("owbench.experiment.artifacts._last_sequences", {})
    monkeypatch.chdir(tmp_path)
    bench = Bench(tmp_path, capsys)
    bench.outputs.mkdir()
    if "untracked" not in request.fixturenames:
        shutil.copy(request.getfixturevalue("empty_store"), bench.outputs)
    bench.write_table("tiny.csv", tiny_table())
    return bench


@pytest.fixture
def untracked(monkeypatch):
    """Keeps `bench` from logging to MLflow, which is most of a tiny job's time."""
    monkeypatch.setattr("owbench.tracking.sync.Tracker", NoTracker)


@pytest.fixture
def workers(monkeypatch):
    """For a test that starts joblib's workers."""
    from joblib.externals.loky import get_reusable_executor

    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "NUMBA_NUM_THREADS"):
        monkeypatch.delenv(variable, raising=False)
    yield
    get_reusable_executor().shutdown(kill_workers=True)
