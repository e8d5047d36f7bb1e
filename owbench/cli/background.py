"""Logs to MLflow on another core while the jobs run, since importing MLflow alone takes seconds.

This only saves time. Whatever it fails to log, the command logs and reports afterwards.
"""

import multiprocessing
import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path

from owbench.experiment.session import Session
from owbench.results.records import Records
from owbench.threads import thread_count
from owbench.tracking.sync import Tracker


@contextmanager
def logging_in_background(session: Session) -> Iterator[None]:
    """Have a forked process log the session's records during this block, where that is safe and faster."""
    is_local = all(tracker.is_connected and tracker.store.file for tracker in session.trackers.values())
    if sys.platform != "linux" or "mlflow" in sys.modules or not is_local or thread_count(-1) < 2:
        yield
        return
    receiver, sender = multiprocessing.Pipe(duplex=False)
    process = multiprocessing.get_context("fork").Process(target=_serve, args=(receiver, sender), daemon=True)
    process.start()
    receiver.close()
    folders = []

    def send(folder: Path) -> None:
        folders.append(folder)
        with suppress(OSError):
            sender.send(folder)

    session.divert = send
    try:
        yield
    finally:
        session.divert = None
        sender.close()
    process.join()
    for root, tracker in session.trackers.items():
        tracker.is_connected = False  # so that it looks again at what the store holds
        tracker.sync([folder for folder in folders if folder.parents[1] == root])


def _serve(receiver: Connection, sender: Connection) -> None:
    sender.close()
    os.nice(5)  # the methods are being timed
    command, trackers = os.getppid(), dict[Path, Tracker]()
    with suppress(Exception, KeyboardInterrupt):
        import_module("owbench.tracking.runs")
        while (folder := receiver.recv()) and os.getppid() == command:
            if (root := folder.parents[1]) not in trackers:
                trackers[root] = Tracker(Records(root), tell=lambda text: None)
            trackers[root].sync([folder])
