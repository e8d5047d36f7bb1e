"""Who started a command, how, and on which version of their project."""

import getpass
import shlex
import subprocess
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

GIT_TIMEOUT_SECONDS = 10


def describe_origin(argv: Sequence[str] | None = None) -> dict[str, str]:
    """Describe this command, or this call from Python. What cannot be found out is left out."""
    origin = {} if argv is None else {"command": shlex.join(["owbench", *argv])}
    origin["folder"] = str(Path.cwd())
    with suppress(KeyError, OSError):  # a container's user may have no name
        origin["user"] = getpass.getuser()
    with suppress(OSError, subprocess.SubprocessError):  # no git, or no repository
        # With no tag to match, this prints the full hash, and "-dirty" after uncommitted edits.
        describe = shlex.split("git --no-optional-locks describe --always --dirty --abbrev=64 --exclude=*")
        git = subprocess.run(
            describe, capture_output=True, check=True, text=True, timeout=GIT_TIMEOUT_SECONDS
        )
        commit, _, dirty = git.stdout.strip().partition("-")
        origin |= {"git_commit": commit, "git_dirty": str(bool(dirty)).lower()}
    return origin
