"""A command's output folders, each with its MLflow store. There are several after ``output_dir=o${dim}``."""

from pathlib import Path

from owbench.cli.console import say, shown, warn
from owbench.cli.disk import cannot_write, check_writable, write_error_in
from owbench.cli.sweep.table import Row
from owbench.experiment.config.options import Config
from owbench.experiment.execution.runner import Outcome
from owbench.experiment.storage.cache import StageCache
from owbench.results.records import Records
from owbench.tracking.sync import Tracker


class Outputs:
    """Opens output folders, logs each job's record, and says at the end where the results are."""

    def __init__(self) -> None:
        self._trackers: dict[Path, Tracker] = {}
        self._by_name: dict[str, Tracker] = {}

    def open(self, config: Config) -> None:
        """Check that a job's folder can be written, and log the runs that its store has not had yet."""
        if config["output_dir"] not in self._by_name:
            records = Records(config["output_dir"])
            if records.root not in self._trackers:
                check_writable(records.root, "output_dir")
                self._trackers[records.root] = Tracker(records, warn)
                self._trackers[records.root].sync()
            self._by_name[config["output_dir"]] = self._trackers[records.root]

    def log(self, config: Config, outcome: Outcome) -> None:
        """Log a job's record. Raise ValueError if it could not be saved, since no later job's could be."""
        tracker = self._by_name[config["output_dir"]]
        if outcome.status == "failed" and (error := write_error_in(outcome.reason, tracker.records.root)):
            raise ValueError(
                f"{cannot_write(tracker.records.root, error, 'output_dir')}\n"
                "Finished runs are kept, and the same command does the rest."
            )
        tracker.sync([Path(outcome.folder)] if outcome.folder else [])

    def close(self, rows: list[Row]) -> None:
        """Trim the caches, finish logging, and say where these jobs' results are."""
        for tracker in self._trackers.values():
            own = [row for row in rows if self._by_name[row.config["output_dir"]] is tracker]
            cap_gb = max((row.config["cache_gb"] for row in own), default=float("inf"))
            StageCache(tracker.records.cache, cap_gb * 1e9, command="").trim()
            tracker.sync(insist=True)
            if any(row.outcome.folder for row in own):
                _say_where(tracker, own)


def _say_where(tracker: Tracker, rows: list[Row]) -> None:
    folder = shown(tracker.records.root)
    has_traces = any(row.outcome.status == "failed" and row.outcome.folder for row in rows)
    say(f"\nResults are in {folder}" + (", with each failure's traceback." if has_traces else "."))
    option = "" if folder == "outputs" else f" output_dir={folder}"
    names = dict.fromkeys(row.config["name"] for row in rows)
    for line in dict.fromkeys(line for name in names for line in tracker.closing_lines(name, option)):
        (say if tracker.is_connected else warn)(line)
