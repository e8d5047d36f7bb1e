import csv
import io
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from owbench.report.formats.latex import MAX_LINES, to_document, to_latex
from owbench.report.formats.markdown import to_markdown
from owbench.report.formats.spreadsheet import to_csv
from owbench.report.statistics.inference import Estimate
from owbench.report.table import Column, ReportTable, Spread

LABELS = [
    "a_b & <c>",
    "=1+1",
    "$x$",
    "_hidden_",
    "[a](b)",
    "*a*|`b`",
    r"\input{x} 5% #1 ~^",
    '"a, b" --',
    "Zoë 音 α",
]


def table(labels=LABELS, warning=""):
    columns = [
        Column("name", "a_b & <c>"),
        Column("gain", "Δ", "difference"),
        Column("p", "p", "p_value"),
        Column("detail", "Detail", csv_only=True),
    ]
    gain = Estimate(-0.01234, -0.05, 0.0001)
    rows = [{"name": label, "gain": gain, "p": 1e-9, "detail": -1, "strong": {"gain"}} for label in labels]
    return ReportTable(
        "t", "100% of $x$\non two lines", "<b>", columns, rows, notes=["A caution."], warning=warning
    )


def test_csv_keeps_numbers_whole_and_formulas_as_text():
    header, *rows = csv.reader(io.StringIO(to_csv(table([*LABELS, "-a", "@b"])).decode()))
    assert header == ["name", "gain", "gain_low", "gain_high", "p", "detail"]
    assert [row[0] for row in rows] == [LABELS[0], "'=1+1", *LABELS[2:], "'-a", "'@b"]
    assert rows[0][1:] == ["-0.01234", "-0.05", "0.0001", "1e-09", "-1"]


def test_markdown_renders_as_the_labels_were_written():
    html = MarkdownIt().enable(["table", "strikethrough"]).render(to_markdown(table()))
    page = ElementTree.fromstring(f"<div>{html}</div>")
    rows = [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")]
    assert rows == [["a_b & <c>", "Δ", "p"], *([label, "−1.23 [−5.0, 0.0]", "<0.001"] for label in LABELS)]
    assert page.findall("p")[-1].text == "<b> A caution."


def test_latex_cuts_long_and_wide_tables_without_losing_a_cell():
    columns = [Column("name", "Name"), *(Column(str(index), "g", "count") for index in range(40))]
    rows = [{"name": "run"} | dict.fromkeys(map(str, range(40)), 7)] * (MAX_LINES + 1)
    text = to_latex(ReportTable("t", "t", "", columns, rows))
    assert text.count(r"\begin{tabular}") == 4
    assert (text.count("run"), text.count("& 7")) == (2 * len(rows), 40 * len(rows))


def wide_table():
    columns = [
        Column("rank", "#", "count"),
        Column("method", "Method"),
        Column("other", "Also differs in"),
        *(Column(key, f"Balanced accuracy {key}", "score") for key in "abc"),
        *(Column(key, f"owda 5 / opw / knn distance.sigma=2 {key * 30}", "percent") for key in "WMd"),
        Column("spread", "NM accuracy", "spread"),
    ]
    names = [
        "W" * 40,
        "m" * 90,
        "none / aeon.classification.convolution_based.MiniRocketClassifier",
        "音" * 9,
    ]
    values = dict.fromkeys("abc", Estimate(1.0, 1.0, 1.0)) | dict.fromkeys("WMd", 1.0)
    values |= {"rank": 3000, "spread": Spread(1.0, 0.5), "marked": True}
    rows = [values | {"method": name, "other": name, "strong": {*values, "method"}} for name in names] * 9
    return ReportTable("w", "wide " + "x" * 200, "", columns, rows, footer=rows[:1])


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_fits_a_standard_article(tmp_path):
    tables = [table(LABELS * 9), table(["long name " * 9], " ".join(LABELS * 3)), wide_table()]
    sources = list(map(to_latex, tables))
    inputs = "\n".join(sources)
    article = rf"\documentclass{{article}}\usepackage{{booktabs}}\begin{{document}}{inputs}\end{{document}}"
    for text in (to_document(tables, sources), article):
        (tmp_path / "tables.tex").write_text(text, "utf-8")
        command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "tables.tex"]
        done = subprocess.run(command, cwd=tmp_path, capture_output=True, errors="replace", check=False)
        assert done.returncode == 0, done.stdout
        log = (tmp_path / "tables.log").read_text(errors="replace")
        assert "Overfull" not in log
        assert "Missing character" not in log
