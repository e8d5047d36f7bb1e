"""Runs the command in a real process, which meets a fault at a chosen moment.

A moment is a write to the output folder or a statement sent to the database. The processes are forked
from a server that has done the imports, which would otherwise take most of the time.
"""

import multiprocessing
import os
import resource
import shlex
import signal
import sys
from pathlib import Path

FILE_EVENTS = ("os.rename", "os.mkdir", "os.remove", "shutil.copyfile", "shutil.rmtree")

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(["owbench.cli.sweep", "tests.cli.warm"])


def start(folder, line, fault=None, moment=0):
    """`fault` is a signal's name or "full disk"; `moment` counts from 1, among writes to files or to SQL."""
    process = _context.Process(target=_command, args=(str(folder), line, fault, moment))
    process.start()
    return process


def status(process):
    process.join(240)
    if process.is_alive():
        process.kill()
        raise AssertionError("The command hangs.")
    return process.exitcode


def _command(folder, line, fault, moment):
    from sqlalchemy import Engine, event

    from owbench.cli import main

    os.chdir(folder)
    sys.stdout = sys.stderr = Path(os.devnull).open("w")  # noqa: SIM115
    passed = [0]

    def tick():
        passed[0] += 1
        if passed[0] == moment and fault == "full disk":
            # From here on, no file can grow: the system refuses the writes, SQLite's too.
            signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
            resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))
        elif passed[0] == moment:
            os.kill(os.getpid(), getattr(signal, fault))

    def on_statement(connection, cursor, statement, *rest):
        if not statement.lstrip().startswith(("SELECT", "PRAGMA")):
            tick()

    def on_file(name, arguments):
        if name in FILE_EVENTS and "outputs" in str(arguments) and "locks" not in str(arguments):
            tick()

    if fault:
        event.listen(Engine, "before_cursor_execute", on_statement)
        sys.addaudithook(on_file)
    sys.exit(main(shlex.split(line)))
