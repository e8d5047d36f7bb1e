"""The SQLite file behind a local store: creating it, checking it, and following it to a new folder."""

import os
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from sqlalchemy import URL

from owbench.tracking.tags import CREATED, IDENTITY

ARTIFACTS = "mlflow-artifacts"
LOCK_TIMEOUT_SECONDS = 60

# For each table with a path: its id, its path, the table of its tags, and the column of their names.
PATHS = {
    "runs": ("run_uuid", "artifact_uri", "tags", "key"),
    "logged_models": ("model_id", "artifact_location", "logged_model_tags", "tag_key"),
}


def sqlite_uri(file: Path) -> str:
    return URL.create("sqlite", database=str(file)).render_as_string()


def artifact_root(file: Path) -> str:
    return (file.parent / ARTIFACTS).as_uri()


def prepare(file: Path) -> None:
    """Create the database if there is none. Raise at once for a damaged one, which MLflow would retry."""
    if not (file.exists() and file.stat().st_size):
        _create(file)
    with closing(sqlite3.connect(file, timeout=LOCK_TIMEOUT_SECONDS)) as database:
        database.execute("SELECT count(*) FROM sqlite_master")


def _create(file: Path) -> None:
    """Build it under another name, since an interrupted creation leaves a file that MLflow cannot open."""
    from mlflow.store.tracking.sqlalchemy_store import SqlAlchemyStore

    temporary = file.with_name(f".{file.name}.partial")
    shutil.rmtree(temporary, ignore_errors=True)
    # A new folder each time: MLflow remembers, by address, the databases that it has set up.
    draft = temporary / os.urandom(4).hex() / "draft"
    draft.parent.mkdir(parents=True)
    SqlAlchemyStore(sqlite_uri(draft), artifact_root(file)).engine.dispose()
    for leftover in ("-journal", "-wal", "-shm"):
        file.with_name(file.name + leftover).unlink(missing_ok=True)
    draft.replace(file)
    shutil.rmtree(temporary)


def relocate(file: Path) -> None:
    """Point owbench's artifact paths at the file's present folder, and leave all other paths alone.

    MLflow stores absolute paths, and has no call that changes them.
    """
    root = artifact_root(file)
    with closing(sqlite3.connect(file, timeout=LOCK_TIMEOUT_SECONDS)) as database, database:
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
