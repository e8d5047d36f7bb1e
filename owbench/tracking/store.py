"""The MLflow store of an output folder: a SQLite file there, or what MLFLOW_TRACKING_URI names."""

import hashlib
import itertools
import logging
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock
from sqlalchemy import make_url

from owbench.tracking import database
from owbench.tracking.tags import CREATED, IDENTITY, REPLACED

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment, Run

DATABASE = "mlflow.db"
# The second tag keeps MLflow from presenting the experiment as one about generative models.
EXPERIMENT_TAGS = {CREATED: "true", "mlflow.experimentKind": "custom_model_development"}


class Store:
    """A store's address and its experiments. Nothing is read or written until `connect`."""

    client: "MlflowClient"
    key: str  # tells this store from any other, and from an earlier one at the same address

    def __init__(self, output_dir: Path) -> None:
        self.uri = os.environ.get("MLFLOW_TRACKING_URI") or ""
        self.file: Path | None = None
        if not self.uri:
            self.file = output_dir / DATABASE
            self.uri = database.sqlite_uri(self.file)
        elif self.uri.startswith("sqlite:///"):
            self.file = Path(str(make_url(self.uri).database)).resolve()
        self._experiments: dict[str, Experiment] = {}

    def __str__(self) -> str:
        return str(self.file or re.sub(r"//.*@", "//", self.uri))  # without a password

    @property
    def is_server(self) -> bool:
        return self.uri.startswith(("http://", "https://"))

    def lock(self) -> AbstractContextManager[Any]:
        """Return the lock for changes. A SQLite store breaks if two processes create it at once."""
        return FileLock(self.file.parent / ".locks" / self.file.name) if self.file else nullcontext()

    def connect(self) -> None:
        """Create the store, or follow it to its folder's new place. Raise if it cannot be reached."""
        from mlflow import MlflowClient
        from mlflow.exceptions import MlflowException

        from owbench.tracking.retries import limit_retries

        limit_retries()
        logging.getLogger("mlflow.store.db.utils").disabled = True  # it prints a traceback, and then raises
        self._experiments.clear()
        with self.lock():
            if self.file:
                database.prepare(self.file)
            self.client = MlflowClient(self.uri)
            self.check()
            if self.file:
                database.relocate(self.file)
            mark = str(self)
            with suppress(MlflowException):  # a server may hide its default experiment
                mark = str(self.client.get_experiment("0").creation_time or mark)
        self.key = hashlib.sha256(mark.encode()).hexdigest()[:12]

    def check(self) -> None:
        """Raise if the store does not answer."""
        self.client.search_experiments(max_results=1)

    def experiments(self) -> list["Experiment"]:
        """Return the experiments that hold owbench's runs, the last used first."""
        latest = []
        for experiment in _all_pages(self.client.search_experiments):
            for run in itertools.islice(self.runs(experiment, max_results=1), 1):
                latest.append((run.info.start_time, experiment))
        return [experiment for _, experiment in sorted(latest, key=lambda pair: -pair[0])]

    def runs(
        self, experiment: "Experiment", where: str = f"tags.`{IDENTITY}` != ''", **options: Any
    ) -> Iterator["Run"]:
        """Yield an experiment's runs, the latest first; by default the active ones that owbench logged."""
        return _all_pages(self.client.search_runs, [experiment.experiment_id], where, **options)

    def find(self, name: str) -> "Experiment | None":
        """Return the experiment that takes the runs with this `name`, if it exists."""
        return self._look_up(name)[1]

    def find_or_create(self, name: str) -> "Experiment":
        from mlflow.exceptions import MlflowException

        free_name, experiment = self._look_up(name)
        if experiment is None:
            location = database.artifact_root(self.file) if self.file else None
            try:
                self.client.create_experiment(free_name, location, EXPERIMENT_TAGS)
            except MlflowException as error:
                if error.error_code != "RESOURCE_ALREADY_EXISTS":  # another command got there first
                    raise
            experiment = self.find(name)
        if experiment is None:
            raise PermissionError(f"The experiment {free_name} exists, but the server does not show it.")
        return experiment

    def hide_replaced_runs(self, experiment: "Experiment") -> None:
        """Delete them again: restoring an experiment in MLflow restores every run that it ever had."""
        for run in list(self.runs(experiment, f"tags.`{REPLACED}` = 'true'")):
            self.client.delete_run(run.info.run_id)

    def _look_up(self, name: str) -> tuple[str, "Experiment | None"]:
        """A deleted experiment keeps its name and stays deleted, so its successor is "name (2)"."""
        candidate = name
        for number in itertools.count(2):
            if name in self._experiments:
                break
            experiment = self.client.get_experiment_by_name(candidate)
            if experiment is None:
                break
            if experiment.lifecycle_stage == "active":
                self.hide_replaced_runs(experiment)
                self._experiments[name] = experiment
            else:
                candidate = f"{name} ({number})"
        return candidate, self._experiments.get(name)


def _all_pages(search: Any, *arguments: Any, **options: Any) -> Iterator[Any]:
    page = search(*arguments, **options)
    yield from page
    while page.token:
        page = search(*arguments, **options, page_token=page.token)
        yield from page
