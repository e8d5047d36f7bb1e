"""Write the report's files."""

from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl

from owbench.progress import progress
from owbench.report.contents import Picture, Section
from owbench.report.formats.latex import to_document, to_latex
from owbench.report.formats.markdown import to_markdown
from owbench.report.formats.page import to_page
from owbench.report.formats.spreadsheet import to_csv
from owbench.report.table import Table

TABLE_FORMATS = {"csv": to_csv, "md": to_markdown, "tex": to_latex}
PNG_DPI = 200


def write_report(sections: Sequence[Section], folder: Path) -> Path:
    """Write the page, `tables/`, `figures/` and `tables.tex` into a folder; return the page's path."""
    items = [item for section in sections for item in section.items]
    tables = [item for item in items if isinstance(item, Table)]
    pictures = [item for item in items if isinstance(item, Picture)]
    for name in ("tables", "figures"):
        (folder / name).mkdir(parents=True, exist_ok=True)
    for table in tables:
        for suffix, render in TABLE_FORMATS.items():
            _write(folder / "tables" / f"{table.name}.{suffix}", render(table))
    _write(folder / "tables.tex", to_document(tables))
    images = {}
    with progress(len(pictures), "Drawing", unit="figures") as advance:
        for picture in pictures:
            images[picture.name] = _save(picture, folder / "figures")
            advance(1)
    page = folder / "index.html"
    _write(page, to_page(sections, images))
    return page


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="")


def _save(picture: Picture, folder: Path) -> bytes:
    """Save a picture as PNG and PDF, and return the PNG."""
    figure = picture.draw()
    png = folder / f"{picture.name}.png"
    # Publishers refuse Matplotlib's default Type 3 fonts.
    with mpl.rc_context({"pdf.fonttype": 42}):
        figure.savefig(png, dpi=PNG_DPI)
        figure.set_layout_engine(None)  # laid out already
        figure.savefig(png.with_suffix(".pdf"), metadata={"CreationDate": None})
    return png.read_bytes()
