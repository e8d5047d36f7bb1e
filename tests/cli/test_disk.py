"""A full disk and a folder that cannot be written. Tests may run as root, so refusals are simulated."""

import errno
import io
import os

import pytest

from owbench.cli.disk import describe_os_error
from tests.cli.bench import QUICK

pytestmark = pytest.mark.usefixtures("untracked")

CAUSES = {errno.ENOSPC: "The disk is full", errno.EROFS: "read-only", errno.EACCES: "Permission to write"}


@pytest.fixture
def refuse_writes(monkeypatch):
    """A function that makes every later write fail with an error code, in the paths that hold some text."""
    real_open, real_mkdir = io.open, os.mkdir
    real_os_open = os.open

    def start(code, where):
        def refuse(path):
            if where in str(path):
                raise OSError(code, os.strerror(code), str(path))

        def open_file(path, mode="r", *arguments, **options):
            if set(mode) & set("wax+"):
                refuse(path)
            return real_open(path, mode, *arguments, **options)

        def open_descriptor(path, flags, *arguments, **options):
            if flags & (os.O_WRONLY | os.O_RDWR):
                refuse(path)
            return real_os_open(path, flags, *arguments, **options)

        def mkdir(path, *arguments, **options):
            if not os.access(path, os.F_OK):
                refuse(path)
            real_mkdir(path, *arguments, **options)

        monkeypatch.setattr(io, "open", open_file)
        monkeypatch.setattr(os, "open", open_descriptor)
        monkeypatch.setattr(os, "mkdir", mkdir)

    return start


@pytest.mark.parametrize("code", CAUSES)
def test_a_sweep_is_refused_before_any_job(bench, refuse_writes, code):
    refuse_writes(code, "outputs")
    ended = bench.run(f"-m {QUICK} seed=1,2", status=2)
    (line,) = ended.err.splitlines()
    assert line.startswith("Error: Cannot write to outputs.")
    assert CAUSES[code] in line
    assert line.endswith("give another output_dir.")
    assert "[1/2]" not in ended.out


def test_a_sweep_stops_when_the_disk_fills_and_shows_what_it_finished(bench, refuse_writes):
    refuse_writes(errno.ENOSPC, "none-opw")
    ended = bench.run(f"-m {QUICK} distance=dtw,opw,ldtw", status=2)
    assert [result.method.distance for result in bench.results()] == ["dtw"]
    assert "accuracy" in ended.out
    assert "[3/3]" not in ended.out
    assert "Results are in" not in ended.out
    assert len(ended.err.splitlines()) == 2
    assert "The disk is full" in ended.err


@pytest.mark.parametrize(
    ("line", "key"),
    [
        (f"{QUICK} hydra.run.dir=refused", "hydra.run.dir"),
        ("apply MODEL tiny.csv output=refused/labels.csv", "output"),
        pytest.param("report to=refused", "to", marks=pytest.mark.slow),
        pytest.param("inspect tiny.csv output=refused/page.html", "output", marks=pytest.mark.slow),
    ],
)
def test_each_command_names_its_own_setting_as_the_remedy(bench, refuse_writes, line, key):
    if "MODEL" in line or "report" in line:
        bench.run(f"{QUICK} save_model=true")
        line = line.replace("MODEL", str(next(bench.outputs.rglob("model.skops"))))
    refuse_writes(errno.ENOSPC, "refused")
    message = bench.error(line).splitlines()[-1]
    assert message.startswith("Error: Cannot write to refused")
    assert message.endswith(f"give another {key}.")


def test_a_file_that_cannot_be_read_is_not_called_unwritable(tmp_path, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode: False)
    error = PermissionError(errno.EACCES, "Permission denied", str(tmp_path))
    assert describe_os_error(error, "output") == str(error)
