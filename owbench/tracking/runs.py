"""Writes one record as one MLflow run. Doing so twice changes nothing."""

import shutil
from contextlib import suppress
from pathlib import Path
from urllib.request import url2pathname

from mlflow.entities import Run, ViewType

from owbench.results.records import MODEL_FILE
from owbench.results.result import Failure, Result
from owbench.tracking import entries
from owbench.tracking.models import log_model, logged_models
from owbench.tracking.store import Store
from owbench.tracking.tags import ATTEMPT, IDENTITY, OUTCOME, REPLACED


def log_record(
    store: Store, name: str, record: Result | Failure, files: list[Path], was_logged: bool
) -> bool:
    """Find, finish or create the record's run in an experiment, and return whether it is shown there.

    `was_logged` says that the experiment had a run with this identity before. If the user has since deleted
    that run, or deleted or renamed the experiment, it is not logged again.
    """
    experiment = store.find(name) if was_logged else store.find_or_create(name)
    if experiment is None:
        return False
    runs = list(
        store.runs(experiment, f"tags.`{IDENTITY}` = '{record.identity}'", run_view_type=ViewType.ALL)
    )
    current = next((run for run in runs if run.data.tags.get(ATTEMPT) == repr(record.finished)), None)
    if not any(map(_is_active, [current] if current else runs)) and (current or was_logged):
        return False
    status = "FINISHED" if isinstance(record, Result) else "FAILED"
    if current is None:
        marks = {IDENTITY: record.identity, ATTEMPT: repr(record.finished), OUTCOME: status}
        start, tags = entries.milliseconds(record.started), marks | entries.tags(record)
        current = store.client.create_run(experiment.experiment_id, start, tags, record.name[:250])
    if current.info.status != status:
        try:
            _fill(store, current, record, files)
            store.client.set_terminated(current.info.run_id, status, entries.milliseconds(record.finished))
        except BaseException:
            with suppress(Exception):  # a later command completes it
                store.client.set_terminated(current.info.run_id, "KILLED")
            raise
    # Last, so that a refusal above leaves the earlier run in place. A failure replaces only failures.
    for run in filter(_is_active, runs):
        if run is not current and run.data.tags.get(OUTCOME) in (status, "FAILED"):
            _retire(store, run)
    return True


def _is_active(run: Run) -> bool:
    return run.info.lifecycle_stage == "active"


def _fill(store: Store, run: Run, record: Result | Failure, files: list[Path]) -> None:
    client, run_id = store.client, run.info.run_id
    metrics = entries.metrics(record) if isinstance(record, Result) else []
    client.log_batch(run_id, metrics, entries.params(record))
    for file in files:
        if run.info.artifact_uri.startswith("file:///"):  # a copy takes a fifth less of a run's logging time
            folder = Path(url2pathname(run.info.artifact_uri.removeprefix("file://")))
            folder.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(file, folder / file.name)
        else:
            client.log_artifact(run_id, str(file))
    if isinstance(record, Result):
        client.log_inputs(run_id, [entries.dataset(record)])
        for file in files:
            if file.name == MODEL_FILE:
                log_model(client, run, record, file)


def _retire(store: Store, run: Run) -> None:
    """MLflow keeps a replaced run among the deleted ones."""
    client, run_id = store.client, run.info.run_id
    client.set_tag(run_id, REPLACED, "true")
    if run.info.status == "RUNNING":
        client.set_terminated(run_id, "KILLED")
    for model in logged_models(client, run) or ():
        if IDENTITY in model.tags:
            client.delete_logged_model(model.model_id)
    client.delete_run(run_id)
