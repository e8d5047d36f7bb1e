"""The report as one HTML page, with no script and nothing to fetch."""

from base64 import b64encode
from collections.abc import Mapping, Sequence

from jinja2 import Environment, PackageLoader, StrictUndefined

from owbench import __version__
from owbench.report.contents import Section

# Longer tables and further sections are folded away until they are asked for.
OPEN_ROWS = 12
OPEN_SECTIONS = 4


def to_page(sections: Sequence[Section], images: Mapping[str, bytes]) -> str:
    """`images` holds each picture's PNG, by name."""
    environment = Environment(
        loader=PackageLoader("owbench.report.formats", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template("page.html").render(
        sections=sections,
        images={name: b64encode(png).decode("ascii") for name, png in images.items()},
        open_rows=OPEN_ROWS,
        all_open=len(sections) <= OPEN_SECTIONS,
        version=__version__,
    )
