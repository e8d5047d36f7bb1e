"""The UEA archive and Omniglot, on disk and from a server on loopback."""

import hashlib
import json
import threading
import time
import zipfile
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path

import numpy as np
import pytest

from owbench.datasets import load
from owbench.datasets.named import archives

TS = "@problemName Libras\n@univariate false\n@classLabel true a b\n@data\n1,2:3,4:a\n5,6:7,8:b\n"


class Zenodo(SimpleHTTPRequestHandler):
    """It refuses other agents. A file NAME.busy or NAME.cut beside a file spoils the next reply for it."""

    def do_GET(self):
        file = Path(self.translate_path(self.path))
        busy, cut = (file.with_name(f"{file.name}.{fault}") for fault in ("busy", "cut"))
        if not self.headers["User-Agent"].startswith("owbench/"):
            self.send_error(403)
        elif busy.exists():
            self.send_response(429)
            self.send_header("Retry-After", busy.read_text())
            self.end_headers()
            busy.unlink()
        elif cut.exists():
            self.send_response(200)
            self.send_header("Content-Length", str(file.stat().st_size))
            self.end_headers()
            self.wfile.write(file.read_bytes()[:20])
        else:
            super().do_GET()


@pytest.fixture
def zenodo(tmp_path, monkeypatch):
    """A folder that is served in the form of Zenodo's record of Libras."""
    folder = tmp_path / "served"
    (folder / "api/records").mkdir(parents=True)
    with HTTPServer(("127.0.0.1", 0), partial(Zenodo, directory=folder)) as server:
        address, checksum = f"http://127.0.0.1:{server.server_port}", hashlib.md5(TS.encode()).hexdigest()
        names = ["Libras_TRAIN.ts", "Libras_TEST.ts"]
        files = [
            {"key": n, "checksum": f"md5:{checksum}", "links": {"self": f"{address}/{n}"}} for n in names
        ]
        (folder / "api/records" / archives._records("uea")["Libras"]).write_text(json.dumps({"files": files}))
        for name in names:
            (folder / name).write_text(TS)
        monkeypatch.setenv("OWBENCH_ZENODO_URL", address)
        monkeypatch.setenv("OWBENCH_DATA", str(tmp_path / "data"))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield folder
        server.shutdown()


def test_an_absent_problem_is_downloaded_once(zenodo):
    data = load("uea", problem="Libras")
    assert (data.name, data.is_test.tolist()) == ("Libras", [False, False, True, True])
    np.testing.assert_array_equal(data.X[0], [[1, 3], [2, 4]])
    (zenodo / "Libras_TEST.ts").unlink()
    assert load("uea", problem="Libras").digest == data.digest
    assert archives.uea.expand({"problem": "local"}) == [{"problem": "Libras"}]
    assert [len(one.expand({"problem": "all"})) for one in (archives.uea, archives.ucr)] == [30, 128]


RECORD = f"api/records/{archives._records('uea')['Libras']}"


@pytest.mark.parametrize("name", [RECORD, "Libras_TEST.ts"])
def test_a_busy_server_is_asked_again_when_it_says(zenodo, monkeypatch, name):
    monkeypatch.setattr(time, "sleep", (waits := []).append)
    (zenodo / f"{name}.busy").write_text("3600")
    with pytest.raises(ValueError, match="try again in 60 minutes"):
        load("uea", problem="Libras")
    (zenodo / f"{name}.busy").write_text("7")
    assert (len(load("uea", problem="Libras").X), waits) == (4, [7])


@pytest.mark.parametrize("name", [RECORD, "Libras_TEST.ts"])
def test_a_reply_that_is_cut_off(zenodo, name):
    (zenodo / f"{name}.cut").touch()
    with pytest.raises(ValueError, match=r"Could not download Libras \(the server's reply was cut off\)"):
        load("uea", problem="Libras")
    assert not list(zenodo.parent.glob("data/**/Libras_TEST*"))


@pytest.mark.parametrize(
    ("ending", "text"),
    [
        ("ts", "@missing false\n@classLabel true a\n@data\nNaN,1,?,3,NaN:a\n"),
        ("tsv", "a\tNaN\t1\tNaN\t3\tNaN\n"),
    ],
)
def test_gaps_in_an_archives_series_are_filled_in(write, tmp_path, ending, text):
    for side in ("TRAIN", "TEST"):
        write(text, f"Dodger/Dodger_{side}.{ending}")
    assert load("ucr", problem="Dodger", path=tmp_path).X[0].ravel().tolist() == [1, 1, 2, 3]


def test_a_damaged_download_is_not_kept(zenodo):
    (zenodo / "Libras_TEST.ts").write_text(TS[:-5])
    with pytest.raises(ValueError, match=r"Could not download Libras.*put them in"):
        load("uea", problem="Libras")
    (zenodo / "Libras_TEST.ts").write_text(TS)
    assert len(load("uea", problem="Libras").X) == 4


@pytest.mark.parametrize(
    ("problem", "words"),
    [("libra", "Did you mean 'Libras'"), ("GunPoint", "dataset=ucr"), ("../x", "no problem")],
)
@pytest.mark.usefixtures("zenodo")
def test_a_wrong_problem_is_named(problem, words):
    with pytest.raises(ValueError, match=words):
        load("uea", problem=problem)


@pytest.mark.slow
def test_omniglot_has_each_character_by_each_drawer(real_data):
    folder = real_data("omniglot_strokes")
    data = load("omniglot_strokes", path=folder)
    assert len(data.X) == len(set(zip(data.y, data.groups, strict=True))) == 136 * 20
    with zipfile.ZipFile(next(folder.glob("*.zip"))) as archive:
        texts = [archive.read(name) for name in archive.namelist() if name.endswith(".txt")]
    assert sum(map(len, data.X)) == sum(text.count(b",") // 2 for text in texts)
