"""Self-contained HTML pages, in the style that `owbench report` and `owbench inspect` share."""

import io
from base64 import b64encode
from typing import Any, NamedTuple

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from matplotlib.figure import Figure

from owbench import __version__

PNG_DPI = 200


class Image(NamedTuple):
    """A rendered figure, for the `picture` macro of base.html."""

    png: bytes
    inches: float

    @property
    def source(self) -> str:
        """The image as a data URL."""
        return f"data:image/png;base64,{b64encode(self.png).decode('ascii')}"


def embed(figure: Figure) -> Image:
    """Render a figure for a page."""
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=PNG_DPI)
    return Image(buffer.getvalue(), round(figure.get_figwidth(), 2))


def render_page(package: str, template: str, **values: Any) -> str:
    """Fill a Jinja template that extends base.html. All values are escaped.

    Parameters
    ----------
    package : str
        The package whose folder `templates` holds the template.
    template : str
        The template's file name.
    **values
        The template's variables. `version` is always among them.

    Returns
    -------
    str
        The page, with its style and script inside it.
    """
    environment = Environment(
        loader=ChoiceLoader([PackageLoader(package), PackageLoader("owbench.plots")]),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    return environment.get_template(template).render({"version": __version__, **values})
