"""Bring MLflow up to date with every record in an output folder."""

from pathlib import Path

from owbench.cli.arguments import Parser
from owbench.cli.console import say, warn
from owbench.progress import progress
from owbench.results.records import Records
from owbench.tracking.sync import Tracker
from owbench.words import count


def main(argv: list[str]) -> int:
    parser = Parser("sync", __doc__)
    parser.add_output_dir()
    tracker = open_tracker(parser.parse(argv).output_dir)
    folders = list(tracker.records.folders())
    with progress(len(folders), "Checking", "runs") as advance:
        for folder in folders:
            if not tracker.sync([folder]):
                return 1
            advance(1)
    if refused := {folder for folder, _ in tracker.refused}:
        warn(f"MLflow at {tracker.store} refused {len(refused):,} of {count(len(folders), 'run')}.")
        return 1
    say(
        f"MLflow at {tracker.store} is up to date with {tracker.records.root} ({count(len(folders), 'run')})."
    )
    return 0


def open_tracker(output_dir: Path) -> Tracker:
    records = Records(output_dir)
    if not any(records.folders()):
        raise ValueError(f"There are no runs in {output_dir}. Run `owbench` first, or give output_dir=...")
    return Tracker(records, warn, check=True)
