"""What a command says about its data and splits before the jobs start."""

from collections.abc import Callable

from owbench.cli.console import say, warn
from owbench.experiment.execution.cautions import data_warnings, describe_duplicates
from owbench.experiment.execution.job import Job
from owbench.words import listed

FEW_GROUPS = 5


class DataNotes:
    """Prints each data set's description and warnings once, however many jobs use it."""

    def __init__(self) -> None:
        self._printed: set[tuple[str, str]] = set()
        self._checked_splits: set[tuple[str, str]] = set()

    def print_for(self, job: Job) -> None:
        """Print what has not been said yet about a job's data and split."""
        data, split = job.data, job.config["split"]["name"]
        self._once(say, job, data.describe())
        if data.is_test is None or split not in ("auto", "given"):
            self._once(say, job, f"  {_describe_split(job)}")
        for text in data_warnings(job):
            self._once(warn, job, text)
        if (data.digest, job.split_digest) not in self._checked_splits:
            self._checked_splits.add((data.digest, job.split_digest))
            if text := describe_duplicates(job):
                self._once(warn, job, text, topic=f"duplicates in split={split}")

    def _once(self, tell: Callable[[str], None], job: Job, text: str, topic: str = "") -> None:
        if (key := (job.data.digest, topic or text)) not in self._printed:
            self._printed.add(key)
            tell(text)


def _describe_split(job: Job) -> str:
    name, groups = job.config["split"]["name"], job.data.groups
    if name == "auto":
        name = "holdout" if groups is None else "by_group"
    train, test = job.folds[0]
    sizes = f"{len(train):,} train, {len(test):,} test"
    if len(job.folds) > 1:
        sizes = f"{len(job.folds)} folds; the first has {sizes}"
    if groups is not None and set(groups[train]) & set(groups[test]):
        sizes += "; the same groups are in training and test"
    elif groups is not None and len(job.folds) == 1:
        tested = sorted(set(groups[test]))
        sizes += f" (groups {listed(tested)})"
        if len(tested) < FEW_GROUPS <= len(set(groups)):
            sizes += "; so few groups give wide intervals, and split=group_kfold tests on every group"
    return f"split={name}: {sizes}"
