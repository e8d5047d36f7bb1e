import numpy as np
import pandas as pd
import pytest

from owbench.datasets import Dataset, from_dataframe
from owbench.inspection import Summary, inspection_page
from owbench.inspection.tables import class_table, duplicate_table, group_table
from tests.browser import chromium

LABELS, GROUPS = np.arange(20) % 2, np.arange(20) // 5


def sequences(length=12):
    return list(np.random.default_rng(0).normal(size=(20, length, 4)))


def test_the_scales_are_those_of_all_frames():
    X = [x[: index + 1] * [1, 1e-6, 1e3, 0] + 1e6 for index, x in enumerate(sequences())]
    summary, frames = Summary(Dataset(X)), np.concatenate(X)
    np.testing.assert_allclose(summary.mean, frames.mean(axis=0), rtol=1e-14)
    np.testing.assert_allclose(summary.std, frames.std(axis=0), rtol=1e-6)
    np.testing.assert_allclose(summary.quantiles[2], np.median(frames, axis=0))


def test_sound_data_has_no_findings():
    assert Summary(Dataset(sequences(), LABELS, GROUPS)).findings() == []


def test_duplicates_and_dead_channels_are_found():
    X = sequences()
    for index, x in enumerate(X):
        x[:, 0], x[:, 3] = 7, x[:, 2]
        x[:, 1] *= GROUPS[index] != 2
    X[19] = X[0]
    summary = Summary(Dataset(X, LABELS, GROUPS, GROUPS == 3, feature_names=tuple("abcd")))
    duplicates, dead, partly, copies = summary.findings()
    assert "different labels" in duplicates
    assert "also in the training set" in duplicates
    assert dead.endswith("throughout: a.")
    assert partly.endswith("b (5 sequences, of group 2).")
    assert copies.endswith("c = d.")
    assert duplicate_table(summary).rows == [["0, 19", "0, 1", "0, 3", "train, test", "2"]]


def test_counts_by_class_and_group():
    data = Dataset([np.ones(n) for n in (1, 3, 8, 4)], list("aaab"), ["s10", "s2", "s2", "s2"], [0, 1, 1, 1])
    assert class_table(Summary(data)).rows[0] == ["a", "3", "1", "2", "2", "1", "3", "8"]
    assert group_table(Summary(data)).rows == [["s2", "3", "2", "1"], ["s10", "1", "1", "0"]]


def test_a_label_for_pauses_is_noticed():
    table = pd.DataFrame({"label": list("000a000b000a"), "time": np.r_[0:22:2, 90], "x": range(12)})
    summary = Summary(from_dataframe(table))
    assert "dataset.drop_labels=[0]" in summary.findings()[-1]
    assert "median 2, from 2 to 2" in summary.clock()
    assert summary.clock().endswith("1 gap")


def test_classes_are_in_natural_order_whatever_the_file_declares():
    summary = Summary(Dataset(sequences()[:3], ["1", "10", "2"], list("aab"), class_order=("1", "10", "2")))
    assert (
        [row[0] for row in class_table(summary).rows] == group_table(summary).header[2:] == ["1", "2", "10"]
    )
    assert summary.findings()[0].endswith("sequences: 1, 2, 10.")
    assert "(1, 2, 10)" in summary.data.describe()


def test_the_page_keeps_users_text_as_text():
    times = pd.date_range("2024-01-01", periods=3, freq="s")
    table = pd.DataFrame(
        {"label": ["<i>$a", "<i>$a", "_音"], "group": "<u>", "time": times, "<b>x": [1, 2, 3]}
    )
    page = inspection_page(Summary(from_dataframe(table, name="<s>")), "owbench '<q>'")
    assert not [tag for tag in ("<i>", "<u>", "<b>x", "<s>", "<q>") if tag in page]
    assert "&lt;i&gt;$a" in page
    # The recording, the lengths, the scales, and the examples of two classes.
    assert page.count("<img") == 5


@pytest.mark.slow
def test_the_page_fits_a_phone(tmp_path):
    rows = np.arange(600)
    table = pd.DataFrame(
        {"label": rows // 25 % 12, "subject": rows // 300, "a_very_long_name" * 4: np.sin(rows)}
    )
    page = inspection_page(
        Summary(from_dataframe(table, name="long_name" * 8)), f"owbench dataset.path={'x' * 90}"
    )
    (tmp_path / "page.html").write_text(page, "utf-8")
    with chromium() as browser:
        metrics = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": False}
        browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
        browser.get((tmp_path / "page.html").as_uri())
        widths = browser.execute_script(
            "return [document.documentElement.scrollWidth,"
            " ...[...document.images].map(image => image.getBoundingClientRect().right)]"
        )
    assert len(widths) > 10
    assert max(widths) <= 390
