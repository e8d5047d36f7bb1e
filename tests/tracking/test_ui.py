"""`owbench ui`, through HTTP and in a browser."""

import json
import os
import re
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from urllib.request import ProxyHandler, build_opener

import pytest

from owbench.results.result import Method
from owbench.tracking.server import free_port, serve
from owbench.tracking.store import Store
from tests.browser import chromium
from tests.tracking.conftest import RESULT, SCORES, Folder

pytestmark = pytest.mark.slow

ACCURACIES = {("lda", 1): 0.6, ("lda", 2): 0.9, ("pca", 1): 0.5, ("pca", 2): 0.7}
# The text of each cell in a column, from the top. A group's own row comes first.
CELLS = """return [...document.querySelectorAll('.ag-cell')]
    .filter(cell => cell.getAttribute('col-id') == arguments[0])
    .sort((a, b) => a.getBoundingClientRect().top - b.getBoundingClientRect().top)
    .map(cell => cell.innerText.replace('(max)', '').trim())"""
CLIPPED = """return [...document.querySelectorAll('.ag-cell a')]
    .filter(link => link.innerText.includes(' on ') && link.scrollWidth > link.clientWidth + 1)
    .map(link => link.innerText)"""
POINTS = """return document.querySelector('.js-plotly-plot')?.data
    ?.flatMap(trace => trace.x.map((x, i) => [+x, trace.y[i], trace.marker.color[i]]))"""

# Each finds and clicks in one step, since the page draws itself again at any moment.
TICK_TWO_RUNS = """const boxes = [1, 2].map(
        row => document.querySelector(`.ag-row[row-index="${row}"] .ag-selection-checkbox input`));
    boxes.find(box => !box.checked)?.click();
    return boxes.every(box => box.checked)"""
CLICK = """const link = [...document.querySelectorAll(arguments[0])]
    .find(link => !arguments[1] || link.innerText.trim() == arguments[1]);
    link?.click();
    return Boolean(link)"""
PRESS_COMPARE = """const button = [...document.querySelectorAll('button')]
    .find(button => button.innerText.trim() == 'Compare' && !button.disabled);
    button?.click();
    return Boolean(button)"""


@contextmanager
def ui(output_dir):
    """Yield the link that the command prints."""
    command = [sys.executable, "-m", "owbench", "ui", f"output_dir={output_dir}", "port=0"]
    # With only the environment's own programs on PATH, MLflow does not go looking for Docker.
    environment = os.environ | {"PATH": str(Path(sys.executable).parent)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = next(line for line in process.stdout if "http" in line).removeprefix("owbench: ").strip()
            yield link
        finally:
            process.terminate()
    assert process.returncode == 0
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(re.search(r":(\d+)/", link)[1])))


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """A sweep's folder, moved after its runs were logged, and the link to it."""
    folder = Folder(tmp_path_factory.mktemp("ui") / "outputs")
    for data, penalty in (("walks", 0), ("jumps", 0.25)):
        for (reducer, dim), accuracy in ACCURACIES.items():
            folder.save(
                f"{data}{reducer}{dim}",
                name=f"{reducer} {dim} / dtw / knn classifier.n_neighbors=3 on {data}",
                dataset=data,
                method=Method("auto", reducer, dim, "dtw", None, "knn"),
                config=RESULT.config
                | {"dataset": {"name": data}, "reducer": {"name": reducer}, "dim": dim, "seed": 0},
                metrics=SCORES | {"accuracy": round(accuracy - penalty, 2)},
            )
    folder.log()
    run = folder.run("walkslda1").info
    moved = folder.records.root.rename(folder.records.root.with_name("moved"))
    with ui(moved) as link:
        yield moved, run, link


def test_a_moved_folders_runs_and_files_are_served(served, bench):
    output_dir, run, link = served
    address, port = re.match(r"(http://127\.0\.0\.1:(\d+))/#/experiments/1/runs\?", link).groups()
    get = build_opener(ProxyHandler({})).open
    assert (
        json.load(get(f"{address}/api/2.0/mlflow/runs/get?run_id={run.run_id}"))["run"]["info"]["run_name"]
        == run.run_name
    )
    assert get(f"{address}/get-artifact?run_uuid={run.run_id}&path=notes.txt").read() == b"walkslda1"
    assert "Cannot use port" in bench.run(f"ui output_dir={output_dir} port={port}", status=2).err


def test_the_link_opens_on_the_scores_and_stays_on_the_pages_for_machine_learning(served):
    with chromium(height=1200) as browser:
        from selenium.webdriver.support.wait import WebDriverWait

        def soon(find):
            return WebDriverWait(browser, 60).until(lambda _: find())

        def column(name):
            return browser.execute_script(CELLS, name)

        def sidebar():
            return browser.find_element("css selector", "aside").text

        browser.get(served[2])
        soon(lambda: len(column("metrics.`accuracy`")) == 10)
        assert " ".join(column("metrics.`accuracy`")) == "0.9 0.9 0.7 0.6 0.5 0.65 0.65 0.45 0.35 0.25"
        assert column("metrics.`map`") == ["0.75"] * 10
        assert column("params.`reducer`")[1:5] == ["lda", "pca", "lda", "pca"]
        assert column("params.`dim`")[1:5] == ["2", "2", "1", "1"]
        assert column("params.`seed`") == []
        assert "walks" in column("attributes.`Run Name`")[0]
        assert browser.execute_script(CLIPPED) == []

        def view_is_there():
            soon(lambda: column("metrics.`accuracy`")[:3] == ["0.9", "0.9", "0.7"])
            assert column("params.`dim`")[1:5] == ["2", "2", "1", "1"]

        def open_a_run():
            soon(lambda: browser.execute_script(CLICK, ".ag-cell a[href*='/runs/']"))
            soon(lambda: re.search(r"/runs/\w{32}", browser.current_url) and not column("params.`dim`"))

        open_a_run()
        browser.back()
        view_is_there()
        browser.refresh()
        view_is_there()
        open_a_run()
        soon(lambda: browser.execute_script(CLICK, "a[href*='/experiments/1/runs']", "Runs"))
        view_is_there()

        soon(lambda: browser.execute_script(TICK_TWO_RUNS))
        soon(lambda: browser.execute_script(PRESS_COMPARE))
        soon(lambda: "Comparing" in browser.find_element("tag name", "body").text)
        soon(lambda: browser.find_elements("css selector", "a[href$='#/experiments/1']"))[0].click()
        soon(lambda: "/experiments/1/runs" in browser.current_url)
        assert "Model registry" in sidebar()
        assert "Prompts" not in sidebar()
        view_is_there()

        browser.get(f"{served[2]}&compareRunsMode=CHART")
        browser.refresh()
        points = soon(lambda: browser.execute_script(POINTS))
        colours = {(dim, accuracy): colour for dim, accuracy, colour in points}
        assert len(colours) == 8
        assert colours[1, 0.6] == colours[2, 0.9] != colours[1, 0.5] == colours[2, 0.7]


def test_a_password_is_on_no_command_line_and_in_no_message(tmp_path, monkeypatch):
    address, started, start = "postgresql://me:secret@127.0.0.1/runs", [], subprocess.Popen

    def failing(command, **options):
        started.append((command, options["env"]))
        return start(
            [sys.executable, "-c", "import os; exit(os.environ['MLFLOW_BACKEND_STORE_URI'])"], **options
        )

    monkeypatch.setenv("MLFLOW_TRACKING_URI", address)
    monkeypatch.setattr(subprocess, "Popen", failing)
    with (
        pytest.raises(OSError, match=r"start: postgresql://127\.0\.0\.1/runs"),
        serve(Store(tmp_path), free_port(0), {}),
    ):
        pass
    ((command, environment),) = started
    assert "secret" not in " ".join(command)
    assert environment["MLFLOW_BACKEND_STORE_URI"] == address
