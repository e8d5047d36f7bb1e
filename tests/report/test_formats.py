import csv
import io
import shutil
import subprocess
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from owbench.report.formats.latex import MOST_ROWS, to_document, to_latex
from owbench.report.formats.markdown import to_markdown
from owbench.report.formats.spreadsheet import to_csv
from owbench.report.statistics.inference import Estimate
from owbench.report.table import Column, Table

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


def table(labels=LABELS):
    columns = [
        Column("name", "a_b & <c>"),
        Column("gain", "Δ", "difference"),
        Column("p", "p", "p_value"),
        Column("detail", "Detail", csv_only=True),
    ]
    gain = Estimate(-0.01234, -0.05, 0.0001)
    rows = [{"name": label, "gain": gain, "p": 1e-9, "detail": -1, "strong": {"gain"}} for label in labels]
    return Table("t", "100% of $x$\non two lines", "<b>", columns, rows, notes=["A caution."])


def test_csv_keeps_numbers_whole_and_formulas_as_text():
    header, *rows = csv.reader(io.StringIO(to_csv(table([*LABELS, "-a", "@b", " +c"]))))
    assert header == ["name", "gain", "gain_low", "gain_high", "p", "detail"]
    assert [row[0] for row in rows] == [LABELS[0], "'=1+1", *LABELS[2:], "'-a", "'@b", "' +c"]
    assert rows[0][1:] == ["-0.01234", "-0.05", "0.0001", "1e-09", "-1"]


def test_markdown_renders_as_the_labels_were_written():
    html = MarkdownIt().enable(["table", "strikethrough"]).render(to_markdown(table()))
    page = ElementTree.fromstring(f"<div>{html}</div>")
    rows = [["".join(cell.itertext()) for cell in row] for row in page.iter("tr")]
    assert rows == [["a_b & <c>", "Δ", "p"], *([label, "−1.23 [−5.0, 0.0]", "<0.001"] for label in LABELS)]
    assert page.findall("p")[-1].text == "<b> A caution."


def test_latex_cuts_long_and_wide_tables_without_losing_a_cell():
    columns = [Column("name", "Name"), *(Column(str(index), "g", "count") for index in range(15))]
    rows = [{"name": "run"} | dict.fromkeys(map(str, range(15)), 7)] * (MOST_ROWS + 1)
    text = to_latex(Table("t", "t", "", columns, rows))
    assert text.count(r"\begin{tabular}") == 4
    assert (text.count("run"), text.count("& 7")) == (2 * len(rows), 15 * len(rows))


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_latex_compiles_and_fits_the_page(tmp_path):
    (tmp_path / "tables.tex").write_text(to_document([table(LABELS * 9), table(["long name " * 9])]), "utf-8")
    command = ["pdflatex", "-interaction=nonstopmode", "-halt-on-error", "-no-shell-escape", "tables.tex"]
    done = subprocess.run(
        command, cwd=tmp_path, capture_output=True, text=True, errors="replace", check=False
    )
    assert done.returncode == 0, done.stdout
    log = (tmp_path / "tables.log").read_text(errors="replace")
    assert "Overfull" not in log
    assert "Missing character" not in log
