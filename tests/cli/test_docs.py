"""The manual's snippets run, its links lead somewhere, and its reference is current."""

import re

import pytest

from tests.cli.snippets import ROOT, blocks, pages, run_page


@pytest.mark.slow
@pytest.mark.parametrize("page", [str(page.relative_to(ROOT)) for page in pages(ROOT) if blocks(page)])
def test_every_snippet_works(bench, real_figures, page):
    run_page(bench, ROOT, page)


def test_the_readmes_links_lead_somewhere():
    """Sphinx checks the links of the other pages."""
    targets = re.findall(r"\]\((?!https:)([^)#]+)", (ROOT / "README.md").read_text("utf-8"))
    assert targets
    assert [target for target in targets if not (ROOT / target).exists()] == []


def test_every_page_that_the_code_names_exists():
    sources = [
        file for folder in ("owbench", "benchmarks", "plugins") for file in ROOT.glob(f"{folder}/**/*.py")
    ]
    named = {page for file in sources for page in re.findall(r"docs/[\w/-]+\.md", file.read_text("utf-8"))}
    assert named
    assert {page for page in named if not (ROOT / page).exists()} == set()


def test_the_reference_is_current(bench):
    written = (ROOT / "docs/reference.md").read_text("utf-8")
    assert bench.run("list --markdown").out == written, "Run: owbench list --markdown > docs/reference.md"
