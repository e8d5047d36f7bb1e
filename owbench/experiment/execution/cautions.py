"""What looks wrong in a job's data and split."""

from owbench.experiment.config.options import step_names
from owbench.experiment.execution.job import Job
from owbench.words import count, listed


def data_warnings(job: Job) -> list[str]:
    """Return the data's own warnings, except one that the job's feature steps have dealt with."""
    is_standardised = "standardise" in step_names(job.config["features"])
    return [text for text in job.data.warnings if not (is_standardised and "=standardise" in text)]


def describe_duplicates(job: Job) -> str:
    """Name the test sequences that have a copy in training, or return "" if there are none."""
    data = job.data
    copies = {test: train for fold in job.folds for train, test in data.duplicates(*fold)}
    if not copies:
        return ""
    names = range(len(data.X)) if data.ids is None else data.ids
    pairs = listed((f"{names[test]} = {names[train]}" for test, train in copies.items()), 3)
    return (
        f"{count(len(copies), 'test sequence')} of {data.name} also found in training ({pairs}). "
        "Such duplicates make the scores too high."
    )
