"""The report as one HTML page that fetches nothing."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from urllib.parse import quote

from owbench.plots.page import Image, render_page
from owbench.report.contents import Section
from owbench.report.table import cells

# With more sections than this, all but the first are folded away.
MAX_OPEN_SECTIONS = 4


def to_page(
    sections: Sequence[Section],
    images: Mapping[str, Image],
    folder: Path,
    warnings: Sequence[str],
    script: str,
) -> str:
    """Render the page for a folder. `images` holds each picture by name."""
    start = folder.resolve()

    def link(path: Path) -> str:
        """Link by a relative path, so that the output folder can be moved or served."""
        target = path.resolve()
        if target.drive != start.drive:
            return target.as_uri()
        return quote(Path(os.path.relpath(target, start)).as_posix()) + "/" * target.is_dir()

    return render_page(
        "owbench.report",
        "page.html",
        sections=sections,
        images=images,
        warnings=warnings,
        script=script,
        all_open=len(sections) <= MAX_OPEN_SECTIONS,
        cells=cells,
        link=link,
    )
