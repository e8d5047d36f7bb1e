"""The commands and versions that repeat a set of runs."""

import json
import shlex
from collections.abc import Sequence

from owbench.report.grouping import grouped
from owbench.results.names import PARTS
from owbench.results.result import Result

# These are not among a method's settings.
UNNAMED_KEYS = ("dataset", "dataset.path", "dataset.test_path", "dataset.labels", "metric", "tune")


def script(results: Sequence[Result], report_command: str) -> str:
    """List the runs' commands in order, each under the versions, commit and folder that it ran with."""
    lines: list[str] = []
    for setting, runs in grouped(sorted(results, key=lambda result: result.started), _setting).items():
        lines += [setting, *dict.fromkeys(run.origin.get("command") or _command(run) for run in runs), ""]
    return "\n".join([*lines, report_command, ""])


def _setting(result: Result) -> str:
    origin = result.origin
    facts = [", ".join(f"{name} {version}" for name, version in result.versions.items())]
    if "git_commit" in origin:
        edits = ", with uncommitted changes" * (origin.get("git_dirty") == "true")
        facts.append(f"git commit {origin['git_commit']}{edits}")
    if "folder" in origin:
        facts.append(f"in {origin['folder']}")
    return "\n".join(f"# {line}" for fact in facts for line in fact.splitlines())


def _command(result: Result) -> str:
    """Write the command of a run that has none: one from Python, or of format 1."""
    method, values = result.requested or result.method, result.parameters
    keys = {key: values.get(key) for key in UNNAMED_KEYS} | {part: getattr(method, part) for part in PARTS}
    keys = {key: value for key, value in keys.items() if value and (key, value) != ("metric", "none")}
    if keys["dataset"] == "memory":
        del keys["dataset"]
        return f"# In Python: owbench.experiment.run({keys | method.settings!r}, data=...)"
    words = [
        f"{key}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"
        for key, value in (keys | method.settings).items()
    ]
    return shlex.join(["owbench", *words])
