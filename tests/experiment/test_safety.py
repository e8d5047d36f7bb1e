"""owbench deletes or overwrites only what it wrote, and only once the replacement is whole."""

import errno
import hashlib
import os
import pickle
from pathlib import Path

import pytest

from owbench.experiment import cache
from tests.cli.bench import QUICK, TINY
from tests.cli.conftest import untracked  # noqa: F401

pytestmark = pytest.mark.usefixtures("untracked")

PCA = f"{TINY} reducer=pca dim=2 distance=dtw"


def contents(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def test_the_users_files_in_the_output_folder_are_kept(bench):
    names = [
        "cache/notes.txt",
        f"cache/{'a' * 64}",
        "cache/x.partial",
        "runs/board/events",
        "failures/list.txt",
    ]
    own = [bench.write(name, "mine" * 1000) for name in names]
    bench.run(f"{PCA} output_dir=. cache_gb=0.000001")
    own.append(bench.write(f"{next(bench.folder.glob('runs/pca*'))}/notes.txt", "mine" * 1000))
    bench.run(f"{PCA} output_dir=. force=true")
    assert "Cleared: 0," not in bench.run("cache clear output_dir=.").out
    assert "Cached stages: 0," in bench.run("cache output_dir=.").out
    assert [file.read_text() for file in own] == ["mine" * 1000] * len(own)


@pytest.mark.parametrize("n_written", [0, 2, 5])
def test_a_repeat_on_a_full_disk_keeps_the_run_and_its_model(bench, monkeypatch, n_written):
    bench.run(f"{QUICK} save_model=true")
    before, written = contents(bench.outputs / "runs"), iter(range(n_written))

    def fsync(descriptor):
        if next(written, None) is None:
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(os, "fsync", fsync)
    assert "The disk is full" in bench.error(f"{QUICK} force=true")
    assert contents(bench.outputs / "runs") == before


def test_a_repeat_that_adds_pictures_keeps_the_model(bench):
    bench.run(f"{QUICK} save_model=true pictures=false")
    (model,) = bench.outputs.glob("runs/*/model.skops")
    before = model.stat().st_ino, model.read_bytes()
    assert "trained on 12 of the 24 sequences" in bench.run(QUICK).out
    assert model.with_name("confusion.png").exists()
    assert (model.stat().st_ino, model.read_bytes()) == before


class Touch:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_another_users_cache_is_never_unpickled(bench, monkeypatch):
    with monkeypatch.context() as other_user:
        other_user.setattr(cache, "_secret", lambda: b"theirs")
        bench.run(PCA)
        entries, payload = list((bench.outputs / "cache").iterdir()), pickle.dumps((Touch(), {}))
        for entry in entries:
            entry.write_bytes(cache._signature(entry.stem, bytes(32), payload) + bytes(32) + payload)
            entry.with_suffix("").write_bytes(hashlib.sha256(payload).digest() + bytes(32) + payload)
    bench.run(f"{PCA} classifier.n_neighbors=3")
    assert entries
    assert not Path("unpickled").exists()
