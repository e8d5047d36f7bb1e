"""The MLflow store of an output folder: a SQLite file there, or what MLFLOW_TRACKING_URI names."""

import hashlib
import itertools
import logging
import os
import re
from collections.abc import Iterator
from contextlib import AbstractContextManager, nullcontext, suppress
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from filelock import FileLock

from owbench.tracking import internals
from owbench.tracking.tags import CREATED, IDENTITY, REPLACED

if TYPE_CHECKING:
    from mlflow import MlflowClient
    from mlflow.entities import Experiment, Run

DATABASE = "mlflow.db"
DATABRICKS = re.compile(r"databricks(-uc)?(:|$)|https://[^/]*\.(databricks\.com|azuredatabricks\.net)\b")
SQL = re.compile(r"(sqlite|postgresql|mysql|mssql)[+:]")
# The second tag keeps MLflow from presenting the experiment as one about generative models.
EXPERIMENT_TAGS = {CREATED: "true", "mlflow.experimentKind": "custom_model_development"}


class Store:
    """A store's address and its experiments. Nothing is read or written until `connect`."""

    key: str  # tells this store from any other, and from an earlier one at the same address

    def __init__(self, output_dir: Path) -> None:
        self._given = os.environ.get("MLFLOW_TRACKING_URI", "")
        self.file = None if self._given else output_dir / DATABASE
        if self._given.startswith("sqlite:///"):
            from sqlalchemy import make_url

            self.file = Path(str(make_url(self._given).database)).resolve()
        self.artifact_root = ((self.file.parent if self.file else output_dir) / internals.ARTIFACTS).as_uri()
        self._lock = FileLock(self.file.parent / ".locks" / self.file.name) if self.file else nullcontext()
        # The experiment, identity and attempt of runs that are known to be there without asking MLflow.
        self.shown: set[tuple[str, str, str]] = set()
        self._experiments: dict[str, Experiment] = {}

    def __str__(self) -> str:
        return str(self.file or without_secrets(self._given))

    @property
    def uri(self) -> str:
        from sqlalchemy import URL

        return self._given or URL.create("sqlite", database=str(self.file)).render_as_string()

    @property
    def is_server(self) -> bool:
        return self._given.startswith(("http://", "https://"))

    @cached_property
    def client(self) -> "MlflowClient":
        from mlflow import MlflowClient

        # The results are on disk anyway. A user who sets these gets them unchanged.
        os.environ.setdefault("MLFLOW_HTTP_REQUEST_TIMEOUT", "15")
        if "MLFLOW_HTTP_REQUEST_MAX_RETRIES" not in os.environ:
            internals.retry_only_when_rate_limited()
        logging.getLogger("mlflow.store.db.utils").disabled = True  # it prints a traceback, and then raises
        logging.getLogger("alembic.runtime.migration").filters = [lambda _: False]  # noisy under MLflow 3.8
        with self.lock():
            client = MlflowClient(self.uri)
        if self.file:
            internals.reopen(client)
        return client

    def lock(self) -> AbstractContextManager[Any]:
        """Return the lock for changes. A SQLite store breaks if two processes create it at once."""
        return self._lock

    def connect(self) -> None:
        """Create the store, or follow it to its folder's new place. Raise if it cannot be reached."""
        if DATABRICKS.match(self._given):
            raise NotImplementedError(
                "Databricks is not supported. Unset MLFLOW_TRACKING_URI, or let it name an MLflow server."
            )
        self._experiments.clear()
        vars(self).pop("client", None)
        created = None
        if self.file:
            with self.lock():
                if not (self.file.exists() and self.file.stat().st_size):
                    internals.create_database(self.file)
                created, self.shown = internals.survey(self.file)
                internals.relocate(self.file)
        else:
            from mlflow.exceptions import MlflowException

            self.check()
            with suppress(MlflowException):  # a server may hide its default experiment
                created = self.client.get_experiment("0").creation_time
        self.key = hashlib.sha256(str(created or self).encode()).hexdigest()[:12]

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
            # A server has its own place for artifacts. With a database, MLflow would choose ./mlruns.
            location = self.artifact_root if self.file or SQL.match(self._given) else None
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


def without_secrets(text: str) -> str:
    """Remove the user and the password from each address in a text, and a password among its options."""
    return re.sub(r"(?i)(password|passwd|pwd)(=|%3D)[^&\s]*", r"\1=", re.sub(r"//\S*@", "//", text))


def _all_pages(search: Any, *arguments: Any, **options: Any) -> Iterator[Any]:
    page = search(*arguments, **options)
    yield from page
    while page.token:
        page = search(*arguments, **options, page_token=page.token)
        yield from page
