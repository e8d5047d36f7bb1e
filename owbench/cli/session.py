"""One command's jobs, from the plan to the closing table."""

from pathlib import Path

from owbench.cli import interrupts
from owbench.cli.compose import Request
from owbench.cli.console import say, shown, warn
from owbench.cli.launch import launch
from owbench.cli.plan import plan, resolve
from owbench.cli.plugins import clashes
from owbench.cli.table import Row, closing_table
from owbench.experiment.execution.runner import Outcome, Runner
from owbench.experiment.storage.result import Result
from owbench.tracking.sync import Tracker
from owbench.words import count


class Session:
    def __init__(self, request: Request, command: str) -> None:
        self.request, self.command = request, command
        self.runner = Runner(command, resolve(request.jobs[0])[0])
        self.records = self.runner.records
        self.jobs = plan(request, self.runner)
        self.tracker = Tracker(self.records, warn)
        self.rows: dict[int, Row] = {}
        self._warned: set[str] = set()

    def run(self) -> int:
        """The exit status."""
        for clash in clashes():
            warn(clash)
        self._introduce()
        self.records.root.mkdir(parents=True, exist_ok=True)
        self.tracker.sync()
        try:
            self._run_jobs()
        finally:
            if self.rows:
                say("\n" + closing_table([self.rows[number] for number in sorted(self.rows)]))
        self.runner.stages.trim()
        self.tracker.sync(insist=True)
        statuses = {row.outcome.status for row in self.rows.values()}
        if statuses != {"skipped"}:
            self._say_where()
        # A lone job that is skipped is the user's mistake; in a sweep, it is only a corner of the grid.
        return int("failed" in statuses or ("skipped" in statuses and not self.request.is_sweep))

    def _introduce(self) -> None:
        asked, done = len(self.request.jobs), sum(job.is_done for job in self.jobs)
        if asked > 1:
            merged = f" ({asked} combinations, some of them the same run)" if asked > len(self.jobs) else ""
            say(f"\n{count(len(self.jobs), 'job')}{merged}" + (f", {done} already finished" if done else ""))

    def _run_jobs(self) -> None:
        elsewhere = {}
        for number, job in enumerate(self.jobs):
            interrupts.check()
            if self.request.launcher != "basic" and job.identity and not job.is_done:
                elsewhere[number] = job.config
                continue
            if not job.is_done:
                self._say_progress(number)
            self._finish(number, self.runner.execute(job.config))
        if elsewhere:
            say(f"Launching {count(len(elsewhere), 'job')} with {self.request.launcher}")
            launch(self.request, elsewhere, self.records.root / "launches" / self.command, self._arrive)

    def _arrive(self, number: int, outcome: Outcome) -> None:
        self._say_progress(number)
        self._finish(number, outcome)

    def _say_progress(self, number: int) -> None:
        job = self.jobs[number]
        label = "the search for the best pipeline" if job.config["tune"] == "best" else job.method.label
        say(f"[{len(self.rows) + 1}/{len(self.jobs)}] {label} on {job.dataset}")

    def _finish(self, number: int, outcome: Outcome) -> None:
        job, folders = self.jobs[number], [Path(outcome.folder)] if outcome.folder else []
        result = None
        if outcome.status in ("finished", "reused"):
            with self.records.lock(folders[0].name):
                record = self.records.read(folders[0])
            result = record if isinstance(record, Result) else None
        elif outcome.status == "failed" and len(self.jobs) > 1:
            say(f"  failed: {outcome.reason}")
        self.rows[number] = Row(job.dataset, job.method, outcome, result)
        for text in result.warnings if result else ():
            if text not in self._warned:
                self._warned.add(text)
                warn(text)
        self.tracker.sync(folders)

    def _say_where(self) -> None:
        folder, name = shown(self.records.root), self.jobs[0].config["name"]
        option = "" if folder == "outputs" else f" output_dir={folder}"
        say(
            f"\nResults are in {folder}" + (", with each failure's traceback." if self._has_traces() else ".")
        )
        for line in self.tracker.closing_lines(name, option):
            (say if self.tracker.is_connected else warn)(line)

    def _has_traces(self) -> bool:
        return any(row.outcome.status == "failed" and row.outcome.folder for row in self.rows.values())
