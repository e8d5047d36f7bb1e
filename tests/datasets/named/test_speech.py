import hashlib
import io
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy as np
import pytest

from owbench.datasets import load
from owbench.datasets.named import spoken_arabic_digits as digits


def test_the_vowels():
    data = load("japanese_vowels")
    assert (len(data.X_train), len(data.X_test), data.n_features) == (270, 370, 12)
    assert (min(map(len, data.X)), max(map(len, data.X))) == (7, 29)
    assert data.y_train.tolist() == [speaker for speaker in "123456789" for _ in range(30)]
    assert data.X[0][:2, :2].tolist() == [[1.860936, -0.207383], [1.891651, -0.193249]]


def test_the_real_digits(real_data, request):
    folder = real_data("spoken_arabic_digits")
    server = request.getfixturevalue("server")  # only now, since it moves OWBENCH_DATA
    data = load("spoken_arabic_digits", path=folder)
    assert (min(map(len, data.X)), max(map(len, data.X)), data.n_features) == (4, 93, 13)
    assert np.array_equal(data.y_train, np.arange(6600) // 660)
    assert np.array_equal(data.y_test, np.arange(2200) // 220)
    assert data.X_test[0][0, :2].tolist() == [1.2572, -8.2449]
    assert len(set(data.groups)) == 88
    assert not set(data.groups[data.is_test]) & set(data.groups[~data.is_test])
    assert server.requests == 0


def utterances(count):
    return "".join(f"{' ' * 12}\n{' '.join([str(index)] * 13)}\n" for index in range(count))


@pytest.fixture
def server(monkeypatch, tmp_path):
    """A loopback server in the publisher's place, with an archive of one-frame utterances."""
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as file:
        file.writestr("Train_Arabic_Digit.txt", utterances(6600))
        file.writestr("Test_Arabic_Digit.txt", utterances(2200))

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            http.requests += 1
            self.send_response(http.status)
            self.end_headers()
            self.wfile.write(http.body)

        def log_message(self, *arguments):
            pass

    with HTTPServer(("127.0.0.1", 0), Handler) as http:
        http.body, http.status, http.requests = archive.getvalue(), 200, 0
        monkeypatch.setattr(digits, "URL", f"http://127.0.0.1:{http.server_port}/digits.zip")
        monkeypatch.setattr(digits, "SHA256", hashlib.sha256(http.body).hexdigest())
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setenv("OWBENCH_DATA", str(tmp_path))
        threading.Thread(target=http.serve_forever, args=(0.01,)).start()
        yield http
        http.shutdown()


def test_the_digits_are_downloaded_once(server):
    first, second = load("spoken_arabic_digits"), load("spoken_arabic_digits")
    assert (len(first.X), first.X[-1][0, 0], server.requests) == (8800, 2199, 1)
    assert first.digest == second.digest


@pytest.mark.parametrize(
    ("fault", "message"), [({"body": b"PK"}, "checksum"), ({"status": 404, "body": b""}, "404")]
)
def test_a_failed_download_keeps_nothing(server, tmp_path, fault, message):
    vars(server).update(fault)
    with pytest.raises(ValueError, match=f"{message}.*unpack it into"):
        load("spoken_arabic_digits")
    assert not list(tmp_path.glob("*/*"))


def test_partial_digits_are_named_as_such(server, write):
    write(utterances(6600), "spoken_arabic_digits/Train_Arabic_Digit.txt")
    with pytest.raises(ValueError, match=r"partial.*Test_Arabic_Digit"):
        load("spoken_arabic_digits")
    write(utterances(2199), "spoken_arabic_digits/Test_Arabic_Digit.txt")
    with pytest.raises(ValueError, match=r"partial.*2,199 utterances"):
        load("spoken_arabic_digits")
    write(utterances(2200)[:-6], "spoken_arabic_digits/Test_Arabic_Digit.txt")
    with pytest.raises(ValueError, match="line 4400: expected 13 numbers, found 12"):
        load("spoken_arabic_digits")
    assert server.requests == 0
