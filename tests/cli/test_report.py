import csv
import errno
import json
import re
from html import unescape
from pathlib import Path
from urllib.parse import unquote

import pytest

from owbench.cli import main
from owbench.plots.page import Image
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
        make_result("owda", 5, accuracy=1, **shared),
    ]


@pytest.fixture(scope="module")
def report(results, tmp_path_factory):
    folder = store(results, tmp_path_factory.mktemp("outputs"))
    assert main(["report", f"output_dir={folder}"]) == 0
    return folder / "report"


def test_every_table_and_figure_is_written_in_each_format(report):
    tables = [
        "leaderboard",
        "dimension-opw-knn",
        "classes",
        "differences",
        "groups-accuracy",
        "groups-balanced_accuracy",
        "groups-map",
    ]
    figures = ["confusion", "differences", "dimension-opw-knn", "time"]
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


def test_the_page_fetches_nothing_and_shows_labels_as_text(report):
    page = (report / "index.html").read_text(encoding="utf-8")
    assert {link[:5] for link in re.findall(r'src="([^"]*)"', page)} == {"data:"}
    assert "<c>" not in page
    assert set(AWKWARD) <= {unescape(text) for text in re.findall(r"<th [^>]*>([^<]*)</th>", page)}
    assert page.index("is the most accurate") < page.index("picked on test scores") < page.index("<table")


def test_the_page_links_to_every_export_and_to_each_runs_files(report, results):
    links = re.findall(r'<a href="([^"#]+)"', (report / "index.html").read_text(encoding="utf-8"))
    targets = {(report / unquote(link)).resolve() for link in links}
    assert all(target.exists() for target in targets)
    assert {*report.glob("*/*"), *(report.parent / "runs" / result.identity for result in results)} <= targets


def test_the_cautions_travel_with_the_tables(report):
    for path in ("tables/a_b-c-leaderboard.md", "tables/a_b-c-differences.tex", "tables.tex"):
        assert "picked on test scores" in (report / path).read_text(encoding="utf-8")


@pytest.fixture
def no_drawing(monkeypatch):
    """Figures take most of a report's time, and these tests do not look at them."""
    monkeypatch.setattr("owbench.report.writing._render", lambda picture: (Image(b"", 1), b""))


@pytest.mark.usefixtures("no_drawing")
def test_options_choose_the_experiment_the_baseline_and_the_folder(tmp_path, capsys):
    ours = [make_result(distance=name, experiment="mine") for name in ("opw", "dtw")]
    store([*ours, make_result("pca", 2)], tmp_path)
    assert (
        main(["report", f"output_dir={tmp_path}", "name=mine", "baseline=distance=dtw", f"to={tmp_path}/a b"])
        == 0
    )
    (row,) = read_csv(tmp_path / "a b/tables/toy-differences.csv")
    assert (row["method"], row["baseline"]) == ("none / opw / knn", "none / dtw / knn")
    printed = capsys.readouterr().out
    assert printed.index("Use none / ") < printed.index("OPW against DTW: ")
    assert (tmp_path / "a b/index.html").as_uri() in printed


@pytest.mark.usefixtures("no_drawing")
def test_published_and_added_results_stand_beside_the_runs_under_their_display_names(tmp_path, capsys):
    sets = ("Libras", "ERing", "Other")
    store([make_result(dataset=name, source="uea", resample=2, accuracy=1) for name in sets], tmp_path)
    (tmp_path / "Mine_accuracy.csv").write_text("Resamples:,2\nLibras,0.25\nERing,0.5\n")
    (tmp_path / "Lost_accuracy.csv").write_text("Resamples:,0\nLibras,0.25\n")
    options = ["dataset=Libras,ERing", "published=HC2", f"results={tmp_path}"]
    names = "names={none / opw / knn: Ours, HC2: HIVE-COTE 2}"
    assert main(["report", f"output_dir={tmp_path}", *options, names]) == 0
    rows = read_csv(tmp_path / "report/tables/ranks-external.csv")
    assert [row["method"] for row in rows] == ["Ours", "HIVE-COTE 2 (published)", "Mine (added)"]
    assert rows[2]["mean_accuracy"] == "0.375"
    assert "tsml-eval (BSD-3-Clause" in (tmp_path / "report/tables/accuracy-external.tex").read_text("utf-8")
    printed = capsys.readouterr()
    assert "Ours is number 1 of 3" in printed.out
    assert "Lost (added) is not shown" in printed.err


@pytest.mark.usefixtures("no_drawing")
def test_a_new_report_removes_the_old_ones_exports_and_no_other_file(tmp_path):
    store([make_result(dataset="first"), make_result(dataset='href="tables/mine.csv"')], tmp_path)
    tables, command = tmp_path / "report/tables", ["report", f"output_dir={tmp_path}"]
    assert main(command) == 0
    # The first release named its exports in this way.
    with (tmp_path / "report/index.html").open("a") as page:
        page.write("<code>tables/released.csv</code>")
    for name in ("mine.csv", "first-mine.tex", "released.tex"):
        (tables / name).touch()
    assert main([*command, "dataset=first"]) == 0
    assert {path.stem for path in tables.iterdir()} == {
        *("mine", "first-mine"),
        *("first-leaderboard", "first-classes", "first-confused-pairs"),
    }


@pytest.mark.usefixtures("no_drawing")
@pytest.mark.parametrize("name", ["index.html", "tables.tex", "tables/toy-leaderboard.csv"])
def test_a_users_file_is_not_overwritten(tmp_path, capsys, name):
    (tmp_path / "tables").mkdir()
    (store([make_result()], tmp_path) / name).write_text("My site")
    assert main(["report", f"output_dir={tmp_path}", f"to={tmp_path}"]) != 0
    assert "is not a report" in capsys.readouterr().err
    assert (tmp_path / name).read_text() == "My site"


@pytest.mark.usefixtures("no_drawing")
def test_a_full_disk_leaves_the_earlier_report_whole(tmp_path, monkeypatch):
    def contents():
        return {path: path.is_file() and path.read_bytes() for path in (tmp_path / "report").rglob("*")}

    def write_until_full(path, content, write=Path.write_bytes):
        if content.startswith(b"<!DOCTYPE"):
            raise OSError(errno.ENOSPC, "No space left on device")
        write(path, content)

    command = ["report", f"output_dir={store([make_result()], tmp_path)}"]
    assert main(command) == 0
    before = contents()
    store([make_result("pca", 2)], tmp_path)
    monkeypatch.setattr(Path, "write_bytes", write_until_full)
    assert main(command) != 0
    assert contents() == before


@pytest.mark.usefixtures("no_drawing")
def test_every_table_that_uses_a_leaking_split_says_so_in_every_format(tmp_path):
    leaks = {"Libras": {"groups": 4, "copies": 1}, "ERing": {}}
    options = [
        {"dataset": name, "source": "uea", "resample": k, "groups": range(5), "shared": leaks[name]}
        for name in leaks
        for k in (0, 1)
    ]
    store([make_result("pca", dim, **each) for each in options for dim in (2, 3)], tmp_path)
    assert main(["report", f"output_dir={tmp_path}"]) == 0
    warning = (
        "The split of Libras shares copies of sequences and groups (such as people) between training and test"
    )
    for path in (tmp_path / "report/tables").iterdir():
        printed = re.sub(r"(?m)^%.*", "", path.read_text("utf-8"))
        assert (warning in printed) != path.name.startswith("ering"), path.name
    page = (tmp_path / "report/index.html").read_text("utf-8")
    captions = re.findall(r'<figcaption>([^\n]*)<a href="tables/([^"]*)csv', page)
    assert len(captions) > 20
    assert all((warning in caption) != name.startswith("ering") for caption, name in captions)


@pytest.mark.usefixtures("no_drawing")
def test_the_page_lists_the_commands_and_versions_that_repeat_the_runs(tmp_path):
    origin = {
        "command": "owbench -m reducer=none,lda 'name=<a b>'",
        "git_commit": "abc123",
        "git_dirty": "true",
    }
    swept = [make_result(name, origin=origin, versions={"numpy": "2.2"}) for name in ("none", "lda")]
    store([*swept, make_result("pca", 2, settings={"distance.window": None})], tmp_path)
    assert main(["report", f"output_dir={tmp_path}"]) == 0
    (script,) = re.findall("<pre>([^<]*)</pre>", (tmp_path / "report/index.html").read_text("utf-8"))
    lines = unescape(script).splitlines()
    assert lines[:3] == ["# numpy 2.2", "# git commit abc123, with uncommitted changes", origin["command"]]
    assert lines[-3].endswith("reducer=pca dim=2 distance=opw classifier=knn distance.window=null")
    assert lines[-1] == f"owbench report output_dir={tmp_path}"


@pytest.mark.usefixtures("no_drawing")
@pytest.mark.parametrize(
    "damage",
    [
        lambda record: record["metrics"].pop("accuracy"),
        lambda record: record["metrics"].pop("balanced_accuracy"),
        lambda record: record["metrics"].update(map=None),
        lambda record: record["predictions"]["label"].pop(),
        lambda record: record["predictions"].update(classes=["a"]),
        lambda record: record["predictions"].update(prediction=[None] * 120),
        lambda record: record["predictions"].update(fold=[7] * 120),
        lambda record: record["config"].pop("split"),
        lambda record: record["method"].update(settings=None),
        lambda record: record.update(folds=[]),
        lambda record: record.update(uncached_seconds={"fit": "long"}),
        lambda record: record.clear(),
    ],
)
def test_a_damaged_record_is_named_and_left_out(tmp_path, capsys, damage):
    good, bad = make_result(), make_result("pca", 2)
    path = store([good, bad], tmp_path) / "runs" / bad.identity / "result.json"
    damage(record := json.loads(path.read_text()))
    path.write_text(json.dumps(record))
    assert main(["report", f"output_dir={tmp_path}"]) == 0
    assert str(path) in capsys.readouterr().err
    assert str(path) in (tmp_path / "report/index.html").read_text(encoding="utf-8")
    assert [row["identity"] for row in read_csv(tmp_path / "report/tables/toy-leaderboard.csv")] == [
        good.identity
    ]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ("output_dir=nowhere", "No finished runs under nowhere"),
        ("name=other", "Known: default"),
        ("dataset=tyo", "Did you mean 'toy'?"),
        ("published=HC3", "no published results of 'HC3'"),
        ("results=missing.csv", "no file or folder missing.csv"),
        ("names=missing.yaml", "no file missing.yaml"),
        ("names={opv: X}", "'opv', which names no method. Did you mean 'opw'?"),
        ("names={opw: [X}", "not valid YAML"),
        ("focus=opv", "focus=opv names no method"),
        ("metric=mapp", "No run measured 'mapp'. Did you mean 'map'?"),
        ("baseline=lda", "The runs have reducer=none"),
    ],
)
def test_a_mistake_gets_a_message_and_writes_nothing(tmp_path, monkeypatch, capsys, option, message):
    monkeypatch.chdir(tmp_path)
    store([make_result()], tmp_path / "outputs")
    assert main(["report", option]) != 0
    assert message in capsys.readouterr().err
    assert not list(tmp_path.rglob("report"))
