"""What a figure really shows."""

import io
from xml.etree import ElementTree

import matplotlib as mpl

# As markup, the last would not even parse.
AWKWARD = ["a_b & <c>", "$x$", "_hidden", "=1+1", r"$\bad{$"]


def drawn_text(figure):
    """Each string in the rendered figure. One that was typeset as a formula comes out changed."""
    svg = io.StringIO()
    with mpl.rc_context({"svg.fonttype": "none"}):
        figure.savefig(svg, format="svg")
    return {"".join(text.itertext()) for text in ElementTree.fromstring(svg.getvalue()).findall(".//{*}text")}


def legend_text(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]
