"""What the last release's docs show still works. The docs come from the git history."""

import pkgutil
import re
import subprocess

import pytest

from owbench import registry
from tests.cli.snippets import ROOT, pages, run_page

RELEASE = "5a08e13"


def git(*arguments):
    return subprocess.run(["git", "-C", ROOT, *arguments], capture_output=True, check=False).stdout


def pages_with_snippets():
    found = git("grep", "--name-only", "-E", "^```(python|sh|bash)", RELEASE, "--", "README.md", "docs")
    return [line.partition(":")[2] for line in found.decode().splitlines()]


pytestmark = pytest.mark.skipif(not pages_with_snippets(), reason="needs a clone with its history")


@pytest.fixture(scope="module")
def release(tmp_path_factory):
    folder = tmp_path_factory.mktemp("release")
    archive = git("archive", RELEASE, "README.md", "docs", "plugins")
    subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


@pytest.mark.slow
@pytest.mark.parametrize("page", pages_with_snippets())
def test_every_snippet_works(bench, release, page):
    run_page(bench, release, page)


def test_every_import_path_exists(release):
    # The page on formats names MLflow tags in the same way.
    text = "".join(page.read_text("utf-8") for page in pages(release) if page.stem != "formats")
    paths = set(re.findall(r"`(owbench(?:\.\w+)+)[`(]", text)) - {"owbench.plugins"}  # an entry point
    assert "owbench.plots" in paths
    for path in paths:
        pkgutil.resolve_name(path)


def test_every_component_keeps_its_keys(own_registry, release):
    sections = (release / "docs/reference.md").read_text("utf-8").split("\n### ")[1:]
    assert len(sections) > 50
    for section in sections:
        kind, name = section.partition("\n")[0].split("=")
        keys = set(re.findall(rf"^\| `{kind}\.(\w+)`", section, re.MULTILINE))
        assert keys - set(registry.get(kind, name).defaults) == set(), f"{kind}={name}"
