"""One command's jobs, from the plan to the closing table."""

import logging
from contextlib import nullcontext, suppress
from contextvars import ContextVar

from hydra.types import HydraContext
from omegaconf import DictConfig

from owbench.cli import interrupts
from owbench.cli.background import logging_in_background
from owbench.cli.console import say, shown, warn
from owbench.cli.hydra_app import call_hydra, check_hydra_node, names_job_folders, uses_job_features
from owbench.cli.launch import JobError, Launch, Planned, hydra_return
from owbench.cli.plugins import clashes
from owbench.cli.search import Searches
from owbench.cli.table import closing_table
from owbench.config.compose import Combination, Composer
from owbench.config.config import Config
from owbench.experiment.job import Job
from owbench.experiment.plan import distinct, make_jobs, plan, same_run
from owbench.experiment.session import Outcome, Session
from owbench.words import count

# The sweep that Hydra is running, for the sweeper plugin.
running: ContextVar["Sweep"] = ContextVar("running")


class Sweep:
    """Plans a command's jobs, has them run here or by a launcher, logs them and shows the table.

    A single job is a sweep of one. Hydra makes folders only for the jobs that need its features.
    """

    def __init__(self, composer: Composer, origin: dict[str, str]) -> None:
        self._composer, self._session = composer, Session(origin, warn)
        self._launcher = composer.hydra["runtime"]["choices"]["hydra/launcher"]
        self._jobs: dict[str, Job] = {}
        self._outcomes: dict[str, Outcome] = {}
        self._said: set[object] = set()

        is_search = composer.hydra["runtime"]["choices"]["hydra/sweeper"] == "optuna"
        self._searches = Searches(composer, self._run_trials) if is_search else None
        if intervals := [axis.key for axis in composer.axes if axis.is_interval and not is_search]:
            raise ValueError(
                f"An interval for {intervals[0]} needs hydra/sweeper=optuna. "
                "A sweep takes a list of values or range(start, stop, step)."
            )
        combinations = self._searches.samples() if self._searches else composer.combinations()
        self._is_sweep = composer.is_sweep or len(combinations) > 1
        check_hydra_node(composer.hydra, composer.for_hydra, self._is_sweep)
        jobs = plan(combinations, composer, self._session.workspace)
        self._planned = list(zip(combinations, jobs, strict=True))
        self._copies_files = names_job_folders(composer.hydra, self._is_sweep)
        self._needs_hydra = self._copies_files or uses_job_features(composer.hydra)

    def run(self) -> int:
        """Run the command, and return its exit status."""
        composer, jobs = self._composer, [job for _, job in self._planned]
        if self._searches:
            self._searches.check(jobs)
        for job in jobs:
            self._describe_data(job)
            self._session.open(job)  # before any work that could not be saved
        for clash in clashes():
            warn(clash)
        if composer.hydra["verbose"] and not logging.getLogger().handlers:
            logging.basicConfig()  # owbench configures no handler, so the messages would go nowhere
        composer.settle_folders(self._session.workspace.records(jobs[0].config).root)
        is_hydra_run = self._needs_hydra and not self._is_sweep and self._launcher == "basic"
        if is_hydra_run:
            mode = [
                *composer.job_overrides(composer.axes),
                "hydra.mode=RUN",
                "hydra.job.num=0",
                "hydra.job.id=0",
            ]
        else:
            mode = [*composer.overrides(composer.axes), "hydra.mode=MULTIRUN", "--multirun"]
        token = running.set(self)
        try:
            with suppress(JobError):  # the table gives its cause
                call_hydra(composer.config_name, [*composer.for_hydra, *mode], self._run_single)
        except OSError as error:
            if self._outcomes:
                error.add_note("Finished runs are kept, and the same command does the rest.")
            raise
        finally:
            running.reset(token)
            self._show_table()
        self._session.close()
        self._say_where()
        statuses = {outcome.status for outcome in self._outcomes.values()}
        # A single job that is skipped is the user's mistake. In a sweep, it is only a corner of the grid.
        has_no_answer = "skipped" in statuses and not self._is_sweep
        return int(
            "failed" in statuses or has_no_answer or bool(self._searches and not self._searches.succeeded)
        )

    def sweep(self, context: HydraContext, config: DictConfig) -> None:
        """Run all the jobs. Hydra's sweeper calls this."""
        self._launch = Launch(context, config, self._composer, self._session, self._copies_files)
        if self._needs_hydra:
            self._launch.save_config()
        if self._searches:
            self._searches.run(context, config)
        else:
            self._run_jobs(self._planned)

    def _run_single(self) -> dict[str, float]:
        job = self._planned[0][1]
        self._jobs[same_run(job)] = job
        return hydra_return(self._execute(job), self._copies_files)

    def _run_trials(self, combinations: list[Combination]) -> list[Outcome]:
        jobs = make_jobs([Config.resolve(each.given) for each in combinations], self._session.workspace)
        self._run_jobs(list(zip(combinations, jobs, strict=True)))
        return [self._outcomes[same_run(job)] for job in jobs]

    def _run_jobs(self, planned: list[Planned]) -> None:
        jobs = {same_run(job): job for job in distinct([job for _, job in planned])}
        self._jobs |= jobs
        for key, job in jobs.items():
            interrupts.check()
            if key not in self._outcomes and (reused := self._session.reuse(job)):
                self._finish(reused)
        waiting = {key: job for key, job in jobs.items() if key not in self._outcomes}
        if len(planned) > 1 and not self._searches:
            merged = f" ({len(planned):,} combinations, some of them the same run)" * (
                len(planned) > len(jobs)
            )
            done = f", {len(jobs) - len(waiting):,} already finished" * (len(waiting) < len(jobs))
            say(f"\n{count(len(jobs), 'job')}{merged}{done}")

        with logging_in_background(self._session) if waiting and not self._searches else nullcontext():
            self._run_waiting(planned, waiting)

    def _run_waiting(self, planned: list[Planned], waiting: dict[str, Job]) -> None:
        if self._launcher == "basic" and self._needs_hydra:
            self._launch.run_here(planned, self._execute)
        elif self._launcher != "basic":
            if not self._needs_hydra:  # or else each combination gets its folder and its callbacks
                combination_of = {same_run(job): combination for combination, job in planned}
                planned = [(combination_of[key], job) for key, job in waiting.items() if not job.fault]
            if planned:
                say(f"Launching {count(len(planned), 'job')} with {self._launcher}")
                self._launch.run_elsewhere(planned, self._arrive)
        for job in waiting.values():
            self._execute(job)

    def _execute(self, job: Job) -> Outcome:
        interrupts.check()
        if same_run(job) not in self._outcomes:
            self._say_progress(job)
            self._finish(self._session.execute(job))
        return self._outcomes[same_run(job)]

    def _arrive(self, outcome: Outcome) -> None:
        if same_run(outcome.job) not in self._outcomes:
            self._say_progress(outcome.job)
            self._finish(outcome)

    def _finish(self, outcome: Outcome) -> None:
        self._outcomes[same_run(outcome.job)] = outcome.summary()
        self._session.log(outcome)
        if outcome.status == "failed" and len(self._jobs) > 1:
            say(f"  failed: {outcome.reason}")
        for text in outcome.result.warnings if outcome.result else ():
            if self._is_new(text):
                warn(text)

    def _describe_data(self, job: Job) -> None:
        for tell, texts in ((say, job.problem.notes), (warn, job.problem.warnings)):
            for text in texts:
                if self._is_new((job.problem.data_digest, text)):
                    tell(text)

    def _is_new(self, message: object) -> bool:
        is_new = message not in self._said
        self._said.add(message)
        return is_new

    def _say_progress(self, job: Job) -> None:
        total = "" if self._searches else f"/{len(self._jobs)}"
        label = "the search for the best pipeline" if job.config.tune == "best" else job.method.label
        say(f"[{len(self._outcomes) + 1}{total}] {label} on {job.problem.dataset}")

    def _show_table(self) -> None:
        if outcomes := [self._outcomes[key] for key in self._jobs if key in self._outcomes]:
            say("\n" + closing_table(outcomes, self._searches.winners() if self._searches else []))
            for summary in self._searches.summaries() if self._searches else ():
                say(f"\n{summary}")

    def _say_where(self) -> None:
        for root, tracker in self._session.trackers.items():
            own = [each for each in self._outcomes.values() if each.folder and each.folder.parents[1] == root]
            if own:
                has_traces = any(outcome.status == "failed" for outcome in own)
                say(
                    f"\nResults are in {shown(root)}"
                    + (", with each failure's traceback." if has_traces else ".")
                )
                option = "" if shown(root) == "outputs" else f" output_dir={shown(root)}"
                names = dict.fromkeys(outcome.job.config.name for outcome in own)
                for line in dict.fromkeys(
                    line for name in names for line in tracker.closing_lines(name, option)
                ):
                    (say if tracker.is_connected else warn)(line)
