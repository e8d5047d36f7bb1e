"""Write the report's files in place of an earlier report's, and touch no other file."""

import io
import re
from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib as mpl

from owbench.files import PARTIAL
from owbench.plots.page import Image, embed
from owbench.progress import progress
from owbench.report.contents import Picture, Section
from owbench.report.formats.latex import to_document, to_latex
from owbench.report.formats.markdown import to_markdown
from owbench.report.formats.page import to_page
from owbench.report.formats.spreadsheet import to_csv
from owbench.report.table import ReportTable

PAGE, DOCUMENT = "index.html", "tables.tex"
SUFFIXES = {"tables": ("csv", "md", "tex"), "figures": ("pdf", "png")}
# A page names each of its exports: in a link or, in the first release, as code. Users' text is escaped, so
# it cannot match.
EXPORT = re.compile(r'(?:href="|<code>)(tables|figures)/([\w.-]+)\.(?:csv|pdf)["<]')


def write_report(sections: Sequence[Section], folder: Path, warnings: Sequence[str], script: str) -> Path:
    """Write the page, `tables/`, `figures/` and `tables.tex` into a folder, and return the page's path.

    An earlier report there is replaced only once all the new files are written. `warnings` are shown at the
    top of the page, and `script`, the commands that repeat the runs, at its end.
    """
    earlier = _own_files(folder)
    items = [item for section in sections for item in section.items]
    tables = [item for item in items if isinstance(item, ReportTable)]
    pictures = [item for item in items if isinstance(item, Picture)]
    latex = [to_latex(table) for table in tables]
    files = {DOCUMENT: to_document(tables, latex).encode()}
    for table, source in zip(tables, latex, strict=True):
        contents = {"csv": to_csv(table), "md": to_markdown(table).encode(), "tex": source.encode()}
        files |= {f"tables/{table.name}.{suffix}": content for suffix, content in contents.items()}
    images = {}
    with progress(len(pictures), "Drawing", unit="figures") as advance:
        for picture in pictures:
            images[picture.name], files[f"figures/{picture.name}.pdf"] = _render(picture)
            files[f"figures/{picture.name}.png"] = images[picture.name].png
            advance(1)
    files[PAGE] = to_page(sections, images, folder, warnings, script).encode()

    for name in sorted(files.keys() - earlier):
        # An equal file is what a report leaves if it is killed before its page is in place.
        if (path := folder / name).exists() and (path.is_dir() or path.read_bytes() != files[name]):
            raise ValueError(
                f"{path} is not a report's file, and would be overwritten. Use to=ANOTHER_FOLDER."
            )
    for name in SUFFIXES:
        (folder / name).mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(PARTIAL, ".", folder) as staging:
        for number, content in enumerate(files.values()):
            Path(staging, str(number)).write_bytes(content)
        for number, name in enumerate(files):  # The page comes last.
            Path(staging, str(number)).replace(folder / name)
    for name in earlier - files.keys():
        (folder / name).unlink(missing_ok=True)
    return folder / PAGE


def _own_files(folder: Path) -> set[str]:
    """Return the files of the report in a folder, as its page names them."""
    if not (folder / PAGE).is_file():
        return set()
    page = (folder / PAGE).read_text(encoding="utf-8", errors="replace")
    if "<title>owbench report" not in page:
        return set()
    exports = {f"{kind}/{name}.{suffix}" for kind, name in EXPORT.findall(page) for suffix in SUFFIXES[kind]}
    return {PAGE, *[DOCUMENT] * (DOCUMENT in page), *exports}


def _render(picture: Picture) -> tuple[Image, bytes]:
    """Draw a picture for the page, and as a PDF file."""
    figure = picture.draw()
    image = embed(figure)
    figure.set_layout_engine(None)  # It has just been laid out.
    # Publishers refuse Matplotlib's default Type 3 fonts.
    with mpl.rc_context({"pdf.fonttype": 42}):
        figure.savefig(pdf := io.BytesIO(), format="pdf", metadata={"CreationDate": None})
    return image, pdf.getvalue()
