"""Published results and the user's own result files."""

import pandas as pd
import pytest

from owbench.report.contents import ReportOptions
from owbench.report.display import DisplayNames
from owbench.report.external import REFERENCE, added_methods, published_methods, why_unused
from owbench.report.result_files import read_accuracies
from owbench.report.sections import plan_sections
from owbench.report.standings import rank_with_external
from owbench.report.studies import gather_studies
from tests.report.synthetic import make_result

TABLE = "dataset,classifier,resample,accuracy\nLibras,Mine,0,0.5\nLibras,Mine,1,0.75\nERing,Mine,0,1\n"
EXPECTED = {"Mine": {"Libras": {0: 0.5, 1: 0.75}, "ERing": {0: 1.0}}}
RUN = "{},Mine,{},{},MILLISECONDS,PREDICTIONS,a comment\n{{'a': \"b}}\n{},1,565\n0,0,,1.0,0.0\n"


def archive(dataset="Libras", resamples=(0,), **options):
    return [make_result(dataset=dataset, resample=k, **{"source": "uea", **options}) for k in resamples]


@pytest.fixture(scope="module")
def published():
    return {method.label: method for method in published_methods(gather_studies(archive()), DisplayNames())}


def read(folder, name, text):
    (folder / name).write_bytes(text if isinstance(text, bytes) else text.encode())
    return read_accuracies([folder / name])


def test_a_published_score_is_the_mean_over_exactly_the_resamples_that_ran(published):
    (study,) = gather_studies(archive(resamples=(0, 3, 7)))
    table = pd.read_csv(REFERENCE / "uea_resamples.csv.gz").query(
        "dataset == 'Libras' and resample in (0, 3, 7)"
    )
    expected = {
        f"{name} (published)": mean for name, mean in table.groupby("classifier").accuracy.mean().items()
    }
    assert len(expected) == 20
    assert {label: method.accuracy(study) for label, method in published.items()} == pytest.approx(expected)


def test_ucr_runs_come_first_among_the_published_ones_with_the_official_split_apart():
    names = ("Adiac", "Trace")
    studies = gather_studies(
        [run for name in names for run in archive(name, (0, 1, 2), source="ucr", accuracy=0.1)]
    )
    overall, adiac, _ = plan_sections(
        studies, ReportOptions(external=published_methods(studies, DisplayNames()))
    )
    known = pd.read_csv(REFERENCE / "ucr_resamples.csv.gz").query("classifier == 'HC2' and resample < 3")
    for section, name, datasets in [(overall, "ranks-external", names), (adiac, "adiac-external", names[:1])]:
        ours, *theirs = next(item for item in section.items if item.name == name).rows
        assert (ours["source"], ours["rank"], ours["official_split"], len(theirs)) == ("run", 14, 0.1, 13)
        row = next(row for row in theirs if row["method"] == "HC2 (published)")
        chosen = known[known.dataset.isin(datasets)]
        expected = chosen.groupby(chosen["resample"] > 0).accuracy.mean().tolist()
        assert [row["official_split"], row["other_resamples"]] == pytest.approx(expected)


def test_the_official_split_is_resample_zero(published):
    (study,) = gather_studies(archive(resamples=[None]))
    assert published["1NN-DTW-D (published)"].accuracy(study) == pytest.approx(157 / 180, abs=1e-6)


@pytest.mark.parametrize(
    "change",
    [
        {"source": "file"},
        {"source": "ucr"},
        {"dataset": "CharacterTrajectories"},
        {"settings": {"dataset.window": 10}},
        {"settings": {"dataset.features": "x"}},
        {"settings": {"dataset.drop_labels": [1]}},
        {"resamples": [None], "split": "kfold"},
        {"resamples": [29, 30]},
        {"settings": {"perturbation": "noise", "perturbation.level": 0.1}},
    ],
    ids=str,
)
def test_another_experiment_gets_no_published_score(published, change):
    (study,) = gather_studies(archive(**change))
    assert {method.accuracy(study) for method in published.values()} == {None}


def test_the_ranking_keeps_every_data_set_and_leaves_out_the_methods_that_lack_one(published):
    results = [run for name in ("Libras", "EigenWorms", "CharacterTrajectories") for run in archive(name)]
    standings = rank_with_external(gather_studies(results), list(published.values()))
    assert [study.title for study in standings.studies] == ["EigenWorms", "Libras"]
    assert (len(standings.methods), len(standings.incomplete)) == (16, 5)


def test_added_results_serve_any_data_without_windows_and_say_why_they_are_unused(tmp_path):
    (tmp_path / "mine.csv").write_text(TABLE)
    (method,) = added_methods([tmp_path], DisplayNames())
    assert method.accuracy(gather_studies(archive("libras", (0, 1), source="file"))[0]) == 0.625
    assert why_unused(method, gather_studies(archive())) is None
    assert "no results on the data sets" in why_unused(method, gather_studies(archive("Other")))
    for unmatched in (archive(resamples=(1, 2)), archive(settings={"dataset.window": 5})):
        assert "Mine (added) is not shown. It needs" in why_unused(method, gather_studies(unmatched))


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.csv", TABLE),
        ("a.csv", ("My results\n\n" + TABLE.replace(",", ";").replace(".", ",")).encode("utf-16")),
        ("a.csv", "\ufeff" + TABLE.replace("0.5", "50%").replace("\n", "\r\n") + "ERing,Mine,1,\n,,,\n"),
        (
            "a.csv",
            "Accuracy,note,Resample,Classifier,Dataset\n.5,,0,Mine,Libras\n.75,x,1.0,Mine,Libras\n1,,0,Mine,ERing",
        ),
        ("Mine_accuracy.csv", "Resamples:,1,0\nLibras,0.75,0.5\nERing,,1.0\n"),
        ("Mine_TESTFOLDS.csv", "folds:,0,1\nLibras,0.5,0.75\nERing,1.0\n"),
    ],
)
def test_each_form_of_file_gives_the_same_results(tmp_path, name, text):
    assert read(tmp_path, name, text) == EXPECTED


def test_a_folder_of_tsml_eval_gives_its_test_accuracies_and_nothing_else(tmp_path):
    for dataset, resample, accuracy in [("Libras", 0, 0.5), ("Libras", 1, 0.75), ("ERing", 0, 1)]:
        (folder := tmp_path / "Mine" / "Predictions" / dataset).mkdir(parents=True, exist_ok=True)
        (folder / f"testResample{resample}.csv").write_text(RUN.format(dataset, "TEST", resample, accuracy))
        (folder / f"trainResample{resample}.csv").write_text(RUN.format(dataset, "TRAIN", resample, 0.1))
    (tmp_path / "Mine_balacc.csv").write_text("Resamples:,0\nLibras,0.2\n")
    assert read_accuracies([tmp_path]) == EXPECTED


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", TABLE.replace("0.75", "75"), "line 3: the accuracy 75 is not between 0 and 1"),
        ("a.csv", TABLE.replace("0.75", "high"), "line 3: the accuracy 'high' is not a number"),
        ("a.csv", TABLE.replace("0.75", "0,75"), "line 3 has 5 cells"),
        ("a.csv", TABLE.replace(",1,0.75", ",0,0.75"), "line 3: Mine already has another accuracy"),
        ("a.csv", TABLE.replace(",1,0.75", ",1.5,0.75"), "line 3: the resample must be a whole number"),
        ("a.csv", TABLE.replace("ERing", ""), "line 4: the data set or the classifier has no name"),
        ("a.csv", TABLE.replace("resample", "fold"), "needs the columns dataset, classifier, resample"),
        ("a.csv", TABLE.splitlines()[0], "holds no accuracies"),
        ("a.csv", TABLE.replace("Mine", "é").encode("cp1252"), "not UTF-8"),
        ("a.csv", RUN.format("Libras", "TRAIN", 0, 1), "not a table of results"),
        ("Mine_auroc.csv", "Resamples:,0\nLibras,0.9\n", "holds auroc and not accuracy"),
    ],
)
def test_a_doubtful_file_is_refused_with_the_cause(tmp_path, name, text, message):
    with pytest.raises(ValueError, match=message):
        read(tmp_path, name, text)
