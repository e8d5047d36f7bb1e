"""Builds the manual as a site: `sphinx-build -W docs docs/_site`.

The pages are plain Markdown, so that they read well in the repository. The navigation comes from the links
in index.md, and each module that api.md lists gets a page from its docstrings.
"""

import importlib
import re
from pathlib import Path
from typing import Any

from sphinx.application import Sphinx

import owbench

project = html_title = "owbench"
release = owbench.__version__
extensions = ["myst_parser", "sphinx.ext.autodoc", "numpydoc"]
exclude_patterns = ["_site"]
html_theme = "furo"
html_show_copyright = False
default_role = "code"
myst_heading_anchors = 3
autodoc_mock_imports = ["torch"]
autodoc_typehints = "none"
autodoc_preserve_defaults = True
numpydoc_show_class_members = False
numpydoc_attributes_as_param_list = True

DOCS = Path(__file__).parent
MODULE_ROW = re.compile(r"^\| `(owbench\.\w+)`", re.MULTILINE)


def write_module_pages(app: Sphinx) -> None:
    (DOCS / "_api").mkdir(exist_ok=True)
    for name in MODULE_ROW.findall((DOCS / "api.md").read_text("utf-8")):
        # Without this, the page of a package that loads its names on first use would be empty.
        exported = ", ".join(importlib.import_module(name).__all__)
        options = f"   :members: {exported}\n   :inherited-members: BaseEstimator, Module, Sequence, tuple\n"
        page = f"{name}\n{'=' * len(name)}\n\n.. automodule:: {name}\n{options}"
        (DOCS / "_api" / f"{name}.rst").write_text(page, "utf-8")


def add_navigation(app: Sphinx, page: str, source: list[str]) -> None:
    if page == "index":
        for section in source[0].split("\n## ")[1:]:
            links = re.findall(r"^- \[(.+)\]\((.+)\)$", section, re.MULTILINE)
            source[0] += _tree(
                [f":caption: {section.splitlines()[0]}", "", *(f"{a} <{b}>" for a, b in links)]
            )
    elif page == "api":
        tree = _tree(["", *(f"_api/{name}" for name in MODULE_ROW.findall(source[0]))])
        source[0] = MODULE_ROW.sub(r"| [`\1`](_api/\1.rst)", source[0]) + tree


def _tree(lines: list[str]) -> str:
    return "\n".join(["", "```{toctree}", ":hidden:", *lines, "```", ""])


def skip_routing(app: Sphinx, what: str, name: str, *_: Any) -> bool | None:
    """scikit-learn adds `set_fit_request` and the like to every estimator."""
    return name.endswith(("_request", "_routing")) or None


def setup(app: Sphinx) -> None:
    app.connect("builder-inited", write_module_pages)
    app.connect("source-read", add_navigation)
    app.connect("autodoc-skip-member", skip_routing)
