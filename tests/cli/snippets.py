"""Runs the snippets of a page of the manual, in a folder that holds the example plugins.

A block whose opening comments include `# some/file.py` or `# some/file.yaml` is written to that file. After
`<!-- not run: REASON -->`, Python is only compiled, and commands are only checked for wrong names and keys.
After `<!-- needs: NAME ... -->`, the same holds unless each name is a module or a folder in OWBENCH_DATA.
"""

import os
import re
import shlex
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from owbench.cli import COMMANDS
from owbench.discovery import discover

ROOT = Path(__file__).parents[2]
# These would never end. The tests in tests/tracking start the two servers.
ENDLESS = re.compile(r"owbench ui\b|mlflow models serve\b|pytest\b")


def blocks(page):
    pattern = r"^(?:<!-- (not run|needs): ([^\n]+) -->\n+)?```(\w*)\n(.*?)^```$"
    found = re.findall(pattern, page.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    return [
        (not marker or (marker == "needs" and all(map(is_here, names.split()))), language, code)
        for marker, names, language, code in found
    ]


def is_here(name):
    data = os.environ.get("OWBENCH_DATA")
    return bool(data and Path(data, name).exists()) or (name.isidentifier() and bool(find_spec(name)))


def commands(code):
    lines = [line.strip().removeprefix("uv run ") for line in code.replace("\\\n", " ").splitlines()]
    return [line for line in lines if line and not line.startswith("#") and not ENDLESS.match(line)]


def arguments(line):
    """An `owbench` line's arguments, or None if it takes a shell to tell."""
    words = shlex.split(line, comments=True)
    if words[0] != "owbench" or re.search(r"[$|<>;&]", " ".join(words)):
        return None
    return [
        str(match)
        for word in words[1:]
        for match in ("=" not in word and f"'{word}'" not in line and sorted(Path().glob(word))) or [word]
    ]


def run_commands(bench, lines):
    if all(arguments(line) is not None for line in lines):
        for line in lines:
            bench.run(shlex.join(arguments(line)))
    else:
        path = os.pathsep.join([str(Path(sys.executable).parent), os.environ["PATH"]])
        subprocess.run(["bash", "-ec", "\n".join(lines)], env=os.environ | {"PATH": path}, check=True)


def check_commands(bench, lines):
    for line in lines:
        words = arguments(line) if line.startswith("owbench") else None
        if words is not None and not (words and words[0] in COMMANDS):
            ended = bench.run(shlex.join(["--cfg", "job", *words]), status=None)
            assert ended.status == 0 or "needs the extra" in ended.err, ended.err


def pages(root):
    return [root / "README.md", *sorted(root.glob("docs/**/*.md"))]


def run_page(bench, root, page):
    shutil.copytree(root / "plugins", "plugins", ignore=shutil.ignore_patterns("__pycache__"))
    namespace = {"__name__": "__main__"}
    for is_run, language, code in blocks(root / page):
        if file := re.match(r"(?:#.*\n)*?# ([\w/]+\.(?:py|yaml))\n", code):
            bench.write(file[1], code)
            assert discover() == []
        elif language == "python":
            compiled = compile(code, page, "exec")
            if is_run:
                exec(compiled, namespace)
        elif language in ("sh", "bash"):
            (run_commands if is_run else check_commands)(bench, commands(code))
