"""All that goes beneath MLflow's public interface, each with the reason why it must.

tests/tracking/test_internals.py and the browser test fail when MLflow changes what is assumed here.
"""

import json
import sqlite3
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from owbench.files import PARTIAL, write_whole
from owbench.tracking.tags import ATTEMPT, CREATED, IDENTITY, OUTCOME, REPLACED

ARTIFACTS = "mlflow-artifacts"
LOCK_TIMEOUT_SECONDS = 60
# For each table with a path: its id, its path, the table of its tags, and the column of their names.
PATHS = {
    "runs": ("run_uuid", "artifact_uri", "tags", "key"),
    "logged_models": ("model_id", "artifact_location", "logged_model_tags", "tag_key"),
}
# Followed by a key, this is the experiment's tag that holds a saved view. No Python call makes one.
VIEW_TAG = "mlflow.sharedViewState."
# What the user has since changed in the browser stays, until a later `owbench ui` brings another view.
# The first two lines choose the pages for machine learning, and keep a chat panel from covering the table.
BROWSER_DEFAULTS = """<script>
localStorage["mlflow.workflowType_v1"] ??= '"machine_learning"';
localStorage["mlflow.assistant.fab.autoOpenedOnFirstLoad_v1"] ??= "true";
for (const [id, view] of Object.entries(VIEWS)) {
  if (localStorage[`owbench.view.${id}`] == view) continue;
  localStorage[`owbench.view.${id}`] = view;
  localStorage[`MLflowLocalStorage-1.1-ExperimentPage-["${id}"]-ReactComponentState`] = view;
}
</script>"""


def web_app(views: dict[str, Any]) -> Any:
    """Return MLflow's web application, with a default view for each experiment's id.

    The UI forgets a view from a link on Back or a reload, and its defaults are only in the browser's
    storage. So the first page sets them there.
    """
    from mlflow.server import app as pages
    from mlflow.server.fastapi_app import app

    texts = json.dumps({key: json.dumps(view) for key, view in views.items()}).replace("<", r"\u003c")
    index = Path(str(pages.static_folder), "index.html").read_text("utf-8")
    index = index.replace("<head>", f"<head>{BROWSER_DEFAULTS.replace('VIEWS', texts)}", 1)
    pages.view_functions["serve"] = lambda: index
    return app


def leave_input_unchecked(signature: Any) -> None:
    """Let the model check its input. MLflow enforces arrays or tables, but not both or unequal lengths."""
    signature._is_signature_from_type_hint = True


def retry_only_when_rate_limited() -> None:
    """Keep the client from waiting minutes for a server that is down. MLflow retries all failures alike."""
    from mlflow.utils import request_utils
    from urllib3 import Retry

    class Policy(Retry):
        def increment(self, method: Any = None, url: Any = None, response: Any = None, **more: Any) -> Any:  # type: ignore[override]
            goes_on = response is not None and (
                response.status == HTTPStatus.TOO_MANY_REQUESTS or response.get_redirect_location()
            )
            return Retry.increment(self if goes_on else self.new(total=0), method, url, response, **more)

    request_utils.Retry = Policy  # type: ignore[misc]


def reopen(client: Any) -> None:
    """Close MLflow's pooled connections, which may be to a file that has since been deleted or replaced."""
    client._tracking_client.store.engine.dispose()


def create_database(file: Path) -> None:
    """Put a new, empty store in place at once. MLflow cannot open one whose creation was interrupted."""
    draft = file.with_name(f".{file.name}{PARTIAL}")
    for leftover in (
        f"{name}-{end}" for name in (draft.name, file.name) for end in ("journal", "wal", "shm")
    ):
        file.with_name(leftover).unlink(missing_ok=True)
    draft.write_bytes(_empty_database())
    with _opened(draft) as database:
        database.execute(
            "UPDATE experiments SET creation_time = ?1, last_update_time = ?1, artifact_location = ?2",
            [time.time_ns() // 10**6, (file.parent / ARTIFACTS / "0").as_uri()],
        )
    draft.replace(file)


def _empty_database() -> bytes:
    """MLflow takes seconds to build its tables, so each of its versions does so only once."""
    kept = user_cache_path("owbench") / f"mlflow-{version('mlflow')}.db"
    with suppress(OSError):
        return kept.read_bytes()
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    with tempfile.TemporaryDirectory() as folder:
        SqlAlchemyStore(f"sqlite:///{folder}/empty.db", folder).engine.dispose()
        content = Path(folder, "empty.db").read_bytes()
    with suppress(OSError):
        kept.parent.mkdir(parents=True, exist_ok=True)
        write_whole(kept, content)
    return content


def survey(file: Path) -> tuple[int | None, set[tuple[str, str, str]]]:
    """Return when a store was created, and the experiment, identity and attempt of the runs that it shows.

    Importing MLflow takes longer than a whole sweep that has nothing to do. A run is left out unless it is
    complete and has no earlier attempt beside it. None is given while a replaced run waits to be hidden.
    """
    active = """FROM runs JOIN experiments USING (experiment_id) JOIN tags first USING (run_uuid)
        JOIN tags second USING (run_uuid) JOIN tags third USING (run_uuid)
        WHERE runs.lifecycle_stage = 'active' AND experiments.lifecycle_stage = 'active'
        AND first.key = ? AND second.key = ? AND third.key = ?"""
    complete = f"""SELECT experiments.name, first.value, second.value {active}
        GROUP BY 1, 2 HAVING count(*) = 1 AND runs.status = third.value"""
    with _opened(file) as database:
        (created,) = database.execute("SELECT max(creation_time) FROM experiments WHERE experiment_id = 0")
        if database.execute(f"SELECT 1 {active}", [REPLACED] * 3).fetchone():
            return created[0], set()
        return created[0], set(database.execute(complete, [IDENTITY, ATTEMPT, OUTCOME]))


def relocate(file: Path) -> None:
    """Point owbench's artifact paths at the file's present folder, and leave all other paths alone.

    MLflow stores absolute paths, and has no call that changes them.
    """
    root = (file.parent / ARTIFACTS).as_uri()
    with _opened(file) as database:
        query = "SELECT experiment_id, artifact_location FROM experiments WHERE artifact_location GLOB ?"
        for experiment, old in database.execute(query, [f"file:*/{ARTIFACTS}"]).fetchall():
            if old == root:
                continue
            rows = [row for table in PATHS for row in _own_rows(database, table, experiment, old)]
            found = [row for row in rows if (file.parent / ARTIFACTS / row[2]).is_dir()]
            is_ours = _is_tagged(database, experiment) or (
                found and not _has_other_runs(database, experiment)
            )
            for table, row_id, inner_path in rows if is_ours else found:
                key, path, _, _ = PATHS[table]
                database.execute(
                    f"UPDATE {table} SET {path} = ? WHERE {key} = ?", [f"{root}/{inner_path}", row_id]
                )
            if is_ours:
                update = "UPDATE experiments SET artifact_location = ? WHERE experiment_id = ?"
                database.execute(update, [root, experiment])


def _own_rows(
    database: sqlite3.Connection, table: str, experiment: int, root: str
) -> list[tuple[str, str, str]]:
    """Return the table, the id and the path below `root` of each row that owbench created."""
    key, path, tags, tag_name = PATHS[table]
    query = f"SELECT {key}, {path} FROM {table} JOIN {tags} USING ({key}) WHERE {table}.experiment_id = ?"
    rows = database.execute(f"{query} AND {tags}.{tag_name} = ?", [experiment, IDENTITY])
    prefix = f"{root}/"
    return [(table, row_id, place.removeprefix(prefix)) for row_id, place in rows if place.startswith(prefix)]


def _is_tagged(database: sqlite3.Connection, experiment: int) -> bool:
    query = "SELECT 1 FROM experiment_tags WHERE experiment_id = ? AND key = ?"
    return database.execute(query, [experiment, CREATED]).fetchone() is not None


def _has_other_runs(database: sqlite3.Connection, experiment: int) -> bool:
    """The first release did not tag its experiments, so those are known by their runs."""
    ours = "SELECT run_uuid FROM tags WHERE key = ?"
    query = f"SELECT 1 FROM runs WHERE experiment_id = ? AND run_uuid NOT IN ({ours})"
    return database.execute(query, [experiment, IDENTITY]).fetchone() is not None


@contextmanager
def _opened(file: Path) -> Iterator[sqlite3.Connection]:
    with closing(sqlite3.connect(file, timeout=LOCK_TIMEOUT_SECONDS)) as database, database:
        yield database
