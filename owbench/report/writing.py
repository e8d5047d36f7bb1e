"""Write the report's files, and remove those of the report that it replaces."""

import re
from collections.abc import Sequence
from pathlib import Path

import matplotlib as mpl

from owbench.plots.page import Image, embed
from owbench.progress import progress
from owbench.report.contents import Picture, Section
from owbench.report.formats.latex import to_document, to_latex
from owbench.report.formats.markdown import to_markdown
from owbench.report.formats.page import to_page
from owbench.report.formats.spreadsheet import to_csv
from owbench.report.table import Table

PAGE = "index.html"
SUFFIXES = {"tables": ("csv", "md", "tex"), "figures": ("pdf", "png")}
# A page names each of its exports: in a link or, in the first release, as code. Users' text is escaped, so
# it cannot match.
EXPORT = re.compile(r'(?:href="|<code>)(tables|figures)/([\w-]+)\.(?:csv|pdf)["<]')


def write_report(sections: Sequence[Section], folder: Path, warnings: Sequence[str] = ()) -> Path:
    """Write the page, `tables/`, `figures/` and `tables.tex` into a folder, and return the page's path.

    The exports of an earlier report in that folder are removed. Any other file there is left alone.
    `warnings` are shown at the top of the page.
    """
    earlier = _exports(folder)
    items = [item for section in sections for item in section.items]
    tables = [item for item in items if isinstance(item, Table)]
    pictures = [item for item in items if isinstance(item, Picture)]
    for name in SUFFIXES:
        (folder / name).mkdir(parents=True, exist_ok=True)
    latex = [to_latex(table) for table in tables]
    for table, source in zip(tables, latex, strict=True):
        for suffix, text in {"csv": to_csv(table), "md": to_markdown(table), "tex": source}.items():
            _write(folder / "tables" / f"{table.name}.{suffix}", text)
    _write(folder / "tables.tex", to_document(tables, latex))
    images = {}
    with progress(len(pictures), "Drawing", unit="figures") as advance:
        for picture in pictures:
            images[picture.name] = _save(picture, folder / "figures")
            advance(1)
    _write(folder / PAGE, to_page(sections, images, folder, warnings))
    for path in earlier - _exports(folder):
        path.unlink(missing_ok=True)
    return folder / PAGE


def _exports(folder: Path) -> set[Path]:
    """Return the files that the folder's page names as its own."""
    if not (folder / PAGE).exists():
        return set()
    page = (folder / PAGE).read_text(encoding="utf-8", errors="replace")
    if page and "<title>owbench report" not in page:
        raise ValueError(f"{folder / PAGE} is not a report, and would be overwritten. Use to=ANOTHER_FOLDER.")
    return {
        folder / kind / f"{name}.{suffix}" for kind, name in EXPORT.findall(page) for suffix in SUFFIXES[kind]
    }


def _write(path: Path, text: str) -> None:
    path.write_text(text, encoding="utf-8", newline="")


def _save(picture: Picture, folder: Path) -> Image:
    """Save a picture as PNG and PDF."""
    figure = picture.draw()
    image = embed(figure)
    (folder / f"{picture.name}.png").write_bytes(image.png)
    figure.set_layout_engine(None)  # It has just been laid out.
    # Publishers refuse Matplotlib's default Type 3 fonts.
    with mpl.rc_context({"pdf.fonttype": 42}):
        figure.savefig(folder / f"{picture.name}.pdf", metadata={"CreationDate": None})
    return image
