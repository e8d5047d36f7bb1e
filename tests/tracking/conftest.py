import shutil
from dataclasses import replace

import pytest

from owbench.results.records import Records
from owbench.results.result import STANDARD_METRICS, Fold, Method, Predictions, Result
from owbench.tracking.sync import Tracker
from tests.cli.conftest import bench, empty_store, own_registry  # noqa: F401

SCORES = dict.fromkeys(STANDARD_METRICS, 0.5) | {"map": 0.75}
RESULT = Result(
    identity="a",
    question="a",
    name="none / dtw / knn on tiny",
    experiments=["owbench"],
    started=1.0,
    finished=2.0,
    config={"dataset": {"name": "file", "path": "tiny.csv"}, "split": {"name": "auto"}, "tuning": None},
    method=Method("auto", "none", None, "dtw", None, "knn"),
    dataset="tiny",
    data_digest="d" * 64,
    split_digest="e" * 64,
    tuned=False,
    n_features=4,
    metrics=SCORES,
    seconds={"reducer_fit": 0.0, "predict": 1.0},
    uncached_seconds={"reducer_fit": 2.0, "predict": 1.0},
    folds=[Fold(2, 2, SCORES)],
    predictions=Predictions([0, 1], [0, 0], ["a", "b"], ["a", "a"], ["a", "b"]),
)


class Folder:
    """An output folder whose records are written directly, and logged as by one command after another."""

    def __init__(self, root):
        self.records, self.told, self._clock = Records(root), [], 2.0

    def save(self, identity, experiment="owbench", **changes):
        self._clock += 1
        result = replace(RESULT, identity=identity, experiments=[experiment], finished=self._clock, **changes)
        self.records.save(identity, result, {"notes.txt": identity.encode()})
        return self.records.folder(identity)

    def reuse(self, identity, experiment="owbench"):
        folder = self.records.folder(identity)
        self.records.reuse(identity, self.records.read(folder), experiment)
        return folder

    def log(self, *folders):
        self.tracker = Tracker(self.records, self.told.append)
        return self.tracker.sync(folders)

    @property
    def client(self):
        return self.tracker.store.client

    def shown(self):
        """The identities of the active runs, by active experiment."""
        found = {
            experiment.name: self.client.search_runs([experiment.experiment_id])
            for experiment in self.client.search_experiments()
        }
        return {
            name: sorted(run.data.tags.get("owbench.identity", "") for run in runs)
            for name, runs in found.items()
            if runs
        }

    def run(self, identity, experiment="owbench"):
        number = self.client.get_experiment_by_name(experiment).experiment_id
        (run,) = self.client.search_runs([number], f"tags.`owbench.identity` = '{identity}'")
        return run


@pytest.fixture
def folder(tmp_path, empty_store):  # noqa: F811
    (tmp_path / "outputs").mkdir(exist_ok=True)
    shutil.copy(empty_store, tmp_path / "outputs")
    return Folder(tmp_path / "outputs")
