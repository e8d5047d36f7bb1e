import csv
import re
from html import unescape

import pytest

from owbench.cli import main
from tests.report.synthetic import AWKWARD, make_result, store

NAME = "a_b & <c>"


def read_csv(path):
    return list(csv.DictReader(path.read_text(encoding="utf-8").splitlines()))


@pytest.fixture(scope="module")
def results():
    shared = {"dataset": NAME, "groups": AWKWARD}
    return [
        make_result(**shared),
        make_result("owda", 2, **shared),
        make_result("owda", 5, skill=4, **shared),
    ]


@pytest.fixture(scope="module")
def report(results, tmp_path_factory):
    folder = store(results, tmp_path_factory.mktemp("outputs"))
    assert main(["report", f"output_dir={folder}"]) == 0
    return folder / "report"


def test_every_table_and_figure_is_written_in_each_format(report):
    tables = [
        "leaderboard",
        "verdicts",
        "differences",
        "groups-accuracy",
        "groups-balanced_accuracy",
        "groups-map",
    ]
    figures = ["differences", "dimension-opw-knn", "time"]
    assert {path.relative_to(report).as_posix() for path in report.rglob("*.*")} == {
        "index.html",
        "tables.tex",
        *(f"tables/a_b-c-{name}.{suffix}" for name in tables for suffix in ("csv", "md", "tex")),
        *(f"figures/a_b-c-{name}.{suffix}" for name in figures for suffix in ("pdf", "png")),
    }
    assert b"/Type3" not in (report / "figures/a_b-c-time.pdf").read_bytes()


def test_the_leaderboard_holds_the_stored_scores_inside_their_intervals(report, results):
    rows = {row["identity"]: row for row in read_csv(report / "tables/a_b-c-leaderboard.csv")}
    for result in results:
        for metric in ("accuracy", "balanced_accuracy", "map"):
            low, value, high = (float(rows[result.identity][metric + end]) for end in ("_low", "", "_high"))
            assert low < value == result.metrics[metric] <= high


def test_the_page_needs_no_other_file_and_shows_labels_as_text(report):
    page = (report / "index.html").read_text(encoding="utf-8")
    assert {link[:5] for link in re.findall(r'(?:src|href)="([^"]*)"', page)} == {"data:"}
    assert "<c>" not in page
    assert set(AWKWARD) <= {unescape(text) for text in re.findall(r"<th [^>]*>([^<]*)</th>", page)}
    assert page.index("is the most accurate") < page.index("picked on test scores") < page.index("<table")


def test_the_cautions_travel_with_the_tables(report):
    for path in ("tables/a_b-c-leaderboard.md", "tables/a_b-c-differences.tex", "tables.tex"):
        assert "picked on test scores" in (report / path).read_text(encoding="utf-8")


def test_options_choose_the_experiment_the_baseline_and_the_folder(tmp_path, capsys):
    ours = [make_result(distance=name, experiment="mine") for name in ("opw", "dtw")]
    store([*ours, make_result("pca", 2)], tmp_path)
    assert (
        main(["report", f"output_dir={tmp_path}", "name=mine", "baseline=distance=dtw", f"to={tmp_path}/a b"])
        == 0
    )
    (row,) = read_csv(tmp_path / "a b/tables/toy-differences.csv")
    assert (row["method"], row["baseline"]) == ("none / opw / knn", "none / dtw / knn")
    assert (tmp_path / "a b/index.html").as_uri() in capsys.readouterr().out


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("output_dir=nowhere", "No finished runs under nowhere"),
        ("name=other", "Known: default"),
        ("baseline=lda", "The runs have reducer=none"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(tmp_path, monkeypatch, capsys, option, message):
    monkeypatch.chdir(tmp_path)
    store([make_result()], tmp_path / "outputs")
    assert main(["report", option]) != 0
    assert message in capsys.readouterr().err
    assert not list(tmp_path.rglob("report"))
