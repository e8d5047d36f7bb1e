"""The MLflow store of an output folder: a SQLite file there, or what MLFLOW_TRACKING_URI names."""

import hashlib
import os
import re
import shutil
import sqlite3
from contextlib import AbstractContextManager, closing, nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock
from sqlalchemy import URL, make_url

if TYPE_CHECKING:
    from mlflow import MlflowClient

DATABASE = "mlflow.db"
ARTIFACTS = "mlflow-artifacts"
IDENTITY = "owbench.identity"  # the tag by which a record finds its run


class Store:
    """Nothing is touched until `connect`."""

    client: "MlflowClient"
    key: str  # tells this store from any other, and from an earlier file in its place

    def __init__(self, output_dir: Path) -> None:
        self.uri = os.environ.get("MLFLOW_TRACKING_URI") or ""
        self.file: Path | None = None
        if not self.uri:
            self.file = output_dir / DATABASE
            self.uri = _sqlite_uri(self.file)
        elif self.uri.startswith("sqlite:///"):
            self.file = Path(str(make_url(self.uri).database)).resolve()
        self._experiments: dict[str, str] = {}

    def __str__(self) -> str:
        return str(self.file or re.sub(r"//.*@", "//", self.uri))  # without a password

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    def lock(self) -> AbstractContextManager[Any]:
        """MLflow's SQLite store does not survive being created by two processes at once."""
        return FileLock(self.file.parent / ".locks" / self.file.name) if self.file else nullcontext()

    def connect(self) -> None:
        """Create the store, or follow it to its folder's new place. Raises if it cannot be reached."""
        from mlflow import MlflowClient

        self._experiments.clear()
        with self.lock():
            if self.file and not (self.file.exists() and self.file.stat().st_size):
                _create(self.file)
            self.client = MlflowClient(self.uri)
            if self.file:
                _relocate(self.file)
                mark = str(self.client.get_experiment("0").creation_time)
            else:
                self.client.search_experiments(max_results=1)
                mark = str(self)
        self.key = hashlib.sha256(mark.encode()).hexdigest()[:12]

    def experiments(self) -> dict[str, str]:
        """The ids of the experiments that hold our runs, by name, the last used first."""
        latest = {}
        for experiment in self.client.search_experiments():
            for run in self.client.search_runs(
                [experiment.experiment_id], f"tags.`{IDENTITY}` != ''", max_results=1
            ):
                latest[run.info.start_time, experiment.name] = experiment.experiment_id
        return {name: latest[start, name] for start, name in sorted(latest, reverse=True)}

    def experiment_id(self, name: str) -> str:
        """The experiment of that name: found, created, or brought back if it was deleted."""
        from mlflow.exceptions import MlflowException

        if name not in self._experiments:
            experiment = self.client.get_experiment_by_name(name)
            if experiment is None:
                location = _artifact_root(self.file) if self.file else None
                try:
                    self.client.create_experiment(name, location)
                except MlflowException as error:
                    if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another command got there first
                        raise
                experiment = self.client.get_experiment_by_name(name)
            assert experiment is not None
            if experiment.lifecycle_stage == "deleted":
                self.client.restore_experiment(experiment.experiment_id)
            self._experiments[name] = experiment.experiment_id
        return self._experiments[name]


def _sqlite_uri(file: Path) -> str:
    return URL.create("sqlite", database=str(file)).render_as_string()


def _artifact_root(file: Path) -> str:
    return (file.parent / ARTIFACTS).as_uri()


def _create(file: Path) -> None:
    """Built under another name, since a kill half-way leaves a file that MLflow cannot open."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    workshop = file.with_name(f".{file.name}.partial")
    shutil.rmtree(workshop, ignore_errors=True)
    # A folder of its own each time: MLflow remembers, by address, the databases that it has set up.
    draft = workshop / os.urandom(4).hex() / "draft"
    draft.parent.mkdir(parents=True)
    SqlAlchemyStore(_sqlite_uri(draft), _artifact_root(file)).engine.dispose()
    for leftover in ("-journal", "-wal", "-shm"):
        file.with_name(file.name + leftover).unlink(missing_ok=True)
    draft.replace(file)
    shutil.rmtree(workshop)


def _relocate(file: Path) -> None:
    """MLflow stores absolute artifact paths, and has no call that changes them."""
    root = _artifact_root(file)
    with closing(sqlite3.connect(file, timeout=60)) as database, database:
        query = "SELECT DISTINCT artifact_location FROM experiments WHERE artifact_location LIKE ?"
        for (location,) in database.execute(query, [f"file:%/{ARTIFACTS}%"]).fetchall():
            old = location[: location.rindex(ARTIFACTS) + len(ARTIFACTS)]
            if old != root:
                for table, column in (("experiments", "artifact_location"), ("runs", "artifact_uri")):
                    database.execute(
                        f"UPDATE {table} SET {column} = :new || substr({column}, length(:old) + 1) "
                        f"WHERE substr({column}, 1, length(:old)) = :old",
                        {"new": root, "old": old},
                    )
