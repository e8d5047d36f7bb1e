"""One command's jobs, from the plan to the closing table."""

import itertools
import time
import uuid
from contextlib import nullcontext
from functools import partial
from pathlib import Path

from owbench.cli import interrupts
from owbench.cli.config.compose import Combination
from owbench.cli.config.request import Request
from owbench.cli.console import say, warn
from owbench.cli.disk import check_writable
from owbench.cli.plugins import clashes
from owbench.cli.sweep.hydra_jobs import HydraJobs, read_result
from owbench.cli.sweep.launch import Launch
from owbench.cli.sweep.outputs import Outputs
from owbench.cli.sweep.plan import PlannedJob, Planner, resolve
from owbench.cli.sweep.runner import SweepRunner
from owbench.cli.sweep.search import Search, check_search
from owbench.cli.sweep.table import Row, Scores, closing_table
from owbench.experiment.execution.runner import Outcome
from owbench.words import count


class Session:
    """Plans a command's jobs, runs them here or with a launcher, logs them and shows the table.

    Parameters
    ----------
    request : Request
        What the command asks for.
    origin : dict
        Who started the command, and how.
    """

    def __init__(self, request: Request, origin: dict[str, str]) -> None:
        self._request, self._origin = request, origin
        self._command = f"{time.strftime('%Y%m%d-%H%M%S')}-{uuid.uuid4().hex[:8]}"
        self._runner = SweepRunner(self._command, resolve(request.jobs[0].given)[0], origin)
        self._planner = Planner(request, self._runner)
        self._outputs = Outputs()
        self._hydra_jobs: HydraJobs | None = None
        self._searches: list[Search] = []
        self._jobs: list[PlannedJob] = []
        self._rows: dict[int, Row] = {}  # by the job's place in `_jobs`
        self._warned: set[str] = set()

    def run(self) -> int:
        """Run the command, and return its exit status."""
        request = self._request
        jobs = self._planner.plan(request.samples())
        if request.is_search:
            check_search(request, jobs)
            numbers = itertools.count()
            self._searches = [Search(request, job, numbers, self._run_trials) for job in request.jobs]
        else:
            self._introduce(jobs)
            for job in jobs:  # before any work that could not be saved
                self._outputs.open(job.config)
        self._set_up_hydra()
        for clash in clashes():
            warn(clash)
        try:
            with self._hydra_jobs.command() if self._hydra_jobs else nullcontext():
                for search in self._searches:
                    search.run()
                if not request.is_search:
                    self._run_jobs(jobs)
        finally:
            self._show_table()
        self._outputs.close(list(self._rows.values()))
        statuses = {row.outcome.status for row in self._rows.values()}
        # A single job that is skipped is the user's mistake. In a sweep, it is only a corner of the grid.
        has_no_answer = "skipped" in statuses and not request.is_sweep
        return int("failed" in statuses or has_no_answer or not all(s.is_complete for s in self._searches))

    def _introduce(self, jobs: list[PlannedJob]) -> None:
        asked, done = len(self._request.jobs), sum(job.is_done for job in jobs)
        if asked > 1:
            merged = f" ({asked:,} combinations, some of them the same run)" if asked > len(jobs) else ""
            say(f"\n{count(len(jobs), 'job')}{merged}" + (f", {done:,} already finished" if done else ""))

    def _set_up_hydra(self) -> None:
        request = self._request
        if request.has_job_folders:
            mode = "sweep" if request.is_sweep else "run"
            folder = request.composer.hydra_config(request.jobs[0]).hydra[mode].dir
            check_writable(Path(folder), f"hydra.{mode}.dir")
        if request.uses_job_features:
            self._hydra_jobs = HydraJobs(request.composer, request.jobs[0], request.has_job_folders)

    def _run_trials(self, combinations: list[Combination]) -> dict[int, Row]:
        jobs = self._planner.plan(combinations, check=False)
        for job in jobs:
            self._outputs.open(job.config)
        rows = self._run_jobs(jobs)
        return {c.number: row for job, row in zip(jobs, rows, strict=True) for c in job.combinations}

    def _run_jobs(self, jobs: list[PlannedJob]) -> list[Row]:
        numbered = dict(enumerate(jobs, len(self._jobs)))
        self._jobs += jobs
        launched = {}
        for number, job in numbered.items():
            interrupts.check()
            if self._request.launcher != "basic" and job.identity and not job.is_done:
                launched[number] = job
            else:
                self._run_here(number, job)
        if launched:
            self._runner.release()
            say(f"Launching {count(len(launched), 'job')} with {self._request.launcher}")
            Launch(self._request, self._command, self._origin, self._hydra_jobs).run(launched, self._arrive)
        if self._hydra_jobs:  # the other combinations of a run get their folders and callbacks too
            for number, job in numbered.items():
                for combination in job.combinations[1:]:
                    self._hydra_jobs.run(combination, partial(getattr, self._rows[number], "outcome"))
        return [self._rows[number] for number in numbered]

    def _run_here(self, number: int, job: PlannedJob) -> None:
        if not job.is_done:
            self._say_progress(number)
        self._runner.switch_to(job.config)
        execute = partial(self._runner.execute, job.config)
        self._finish(
            number, self._hydra_jobs.run(job.combinations[0], execute) if self._hydra_jobs else execute()
        )

    def _arrive(self, number: int, outcome: Outcome) -> None:
        self._say_progress(number)
        self._finish(number, outcome)

    def _say_progress(self, number: int) -> None:
        job, total = self._jobs[number], "" if self._searches else f"/{len(self._jobs)}"
        label = "the search for the best pipeline" if job.config["tune"] == "best" else job.method.label
        say(f"[{len(self._rows) + 1}{total}] {label} on {job.dataset}")

    def _finish(self, number: int, outcome: Outcome) -> None:
        job, result = self._jobs[number], read_result(outcome)
        self._outputs.log(job.config, outcome)
        scores = Scores.of(result) if result else None
        self._rows[number] = Row(job.dataset, job.method, job.config, outcome, scores)
        if outcome.status == "failed" and len(self._jobs) > 1:
            say(f"  failed: {outcome.reason}")
        for text in result.warnings if result else ():
            if text not in self._warned:
                self._warned.add(text)
                warn(text)

    def _show_table(self) -> None:
        if self._rows:
            winners = [best.row for search in self._searches if (best := search.best())]
            say("\n" + closing_table([self._rows[number] for number in sorted(self._rows)], winners))
            for search in self._searches:
                say(f"\n{search.summary()}")
