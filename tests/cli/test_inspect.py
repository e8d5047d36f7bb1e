import shutil

import numpy as np
import pytest

from tests.datasets.test_cases import CASES


def test_the_suggested_command_runs(bench):
    shutil.copytree(CASES / "by_subject", "my takes")
    ended = bench.run("inspect 'my takes/{group}/*.csv' dataset.window=10 output=pages/a.html")
    assert "16 sequences of 10 frames" in (bench.folder / "pages/a.html").read_text("utf-8")
    assert "2 groups of 8 sequences" in bench.run(ended.out.splitlines()[-1].removeprefix("  owbench")).out
    assert len(bench.results()) == 6


def test_data_without_labels_is_shown_with_the_reason(bench):
    bench.write("new.csv", "kind,x\n1,2\n")
    ended = bench.run("inspect new.csv")
    assert "dataset.label" in ended.err
    assert "command" not in ended.out
    assert (bench.folder / "new_inspection.html").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ("label=x", "such as dataset.label"),
        ("dataset.label=kind", "no column 'kind'"),
        ("dataset.window=2,3", "one value"),
        ("output=tiny.csv", "an .html file"),
    ],
)
def test_mistakes(bench, settings, message):
    assert message in bench.run(f"inspect tiny.csv {settings}", status=2).err


@pytest.mark.parametrize(
    ("arguments", "headline"),
    [
        ("unit_names.csv 'dataset.features=[Tilt y (deg),Tilt x (deg)]'", "(Tilt y (deg), Tilt x (deg))"),
        ("no_header_long.csv dataset.names=[user,activity,time,x,y,z] dataset.separator=,", "(x, y, z)"),
        ("no_header_numbers.csv dataset.label=0 dataset.header=0", "2 sequences of 15 frames"),
        ("file dataset.path={label}_line_takes/{group}/*.csv dataset.empty_line=end", "of 4 to 6 frames"),
    ],
)
def test_reading_options_on_the_command_line(bench, monkeypatch, arguments, headline):
    monkeypatch.setattr("owbench.inspection.inspection_page", lambda *parts: "")
    monkeypatch.chdir(CASES)
    assert headline in bench.run(f"inspect {arguments} output={bench.folder}/page.html").out


def test_a_pattern_that_the_shell_expanded_is_explained(bench):
    bench.write("other.csv", "label,x\na,1\n")
    assert "Put a pattern in quotes" in bench.error("inspect tiny.csv other.csv")


@pytest.mark.usefixtures("untracked")
def test_the_suggested_command_leaves_out_ids_and_times(bench):
    rng = np.random.default_rng(0)
    rows = [
        [take, "ab"[take // 10], step / 10, *rng.normal(size=2)] for take in range(20) for step in range(12)
    ]
    bench.write_table("noise.csv", [["Trial ID", "label", "Time (s)", "x", "y"], *rows])
    command = bench.run("inspect noise.csv dataset.window=6").out.splitlines()[-1].strip()
    assert "standardise" not in command
    assert "2 features (x, y)" in bench.run(command.removeprefix("owbench ")).out
