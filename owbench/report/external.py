"""Methods that ran elsewhere, published or added by the user, on the resamples of a study."""

import csv
import gzip
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal

from owbench.report.display import DisplayNames
from owbench.report.entries import Entry
from owbench.report.grouping import ARCHIVES, WINDOW_KEYS, settings_under
from owbench.report.result_files import Accuracies, read_accuracies
from owbench.report.studies import Study
from owbench.results.names import RECIPE_KEY, resample_number
from owbench.results.result import Result
from owbench.words import suggest

REFERENCE = Path(__file__).parent / "reference"
CREDIT = (
    "Published accuracies are from tsml-eval (BSD-3-Clause; Ruiz et al. 2021, Middlehurst et al. 2021 and "
    "2024), on the resamples that were run here. The resamples were confirmed to be the same only for 1-NN "
    "DTW; the source warns that those of other classifiers may differ."
)


@dataclass(frozen=True, eq=False)
class ExternalMethod:
    """A method that is known only by its accuracies, by data set and resample.

    A data set's name is in lower case. For published results it follows the archive's, as in "ucr/adiac".
    """

    label: str
    source: Literal["published", "added"]
    accuracies: dict[str, dict[int, float]]

    def on_dataset(self, study: Study) -> dict[int, float]:
        """Return all its accuracies on the study's data set."""
        archive = f"{study.best.results[0].config['dataset']['name']}/" * (self.source == "published")
        return self.accuracies.get(archive + study.dataset.casefold(), {})

    def by_resample(self, study: Study) -> dict[int, float]:
        """Return its accuracy on exactly the study's resamples. It is empty if any is missing or differs."""
        if not (known := self.on_dataset(study)):
            return {}
        is_comparable = _is_whole_archive_set if self.source == "published" else _has_whole_sequences
        runs = [run for run in study.results if is_comparable(run) and not run.perturbation]
        numbers = set({run.split_digest: resample_number(run) for run in runs}.values())
        is_complete = len(numbers) == study.n_splits and known.keys() >= numbers
        return {number: known[number] for number in known if number in numbers} if is_complete else {}

    def accuracy(self, study: Study) -> float | None:
        """Return the mean of `by_resample`."""
        return fmean(found.values()) if (found := self.by_resample(study)) else None


def own_by_resample(entry: Entry) -> dict[int, float]:
    """Return the accuracy on each resample of a method that ran here."""
    numbers = [resample_number(runs[0]) or 0 for runs in entry.splits.values()]
    return dict(zip(numbers, entry.by_split("accuracy"), strict=True))


def official_apart(by_dataset: Sequence[Mapping[int, float]]) -> dict[str, float]:
    """Return the mean accuracy on the official splits and on the other resamples, if both were run."""
    if not all(0 in each and len(each) > 1 for each in by_dataset):
        return {}
    return {
        "official_split": fmean(each[0] for each in by_dataset),
        "other_resamples": fmean(fmean(each[number] for number in each if number) for each in by_dataset),
    }


def published_methods(
    studies: Sequence[Study], display: DisplayNames, chosen: Sequence[str] | None = None
) -> list[ExternalMethod]:
    """Return the shipped results of the `chosen` classifiers, or of all where some study may use them."""
    used = {run.config["dataset"]["name"] for study in studies for run in study.results}
    accuracies: Accuracies = {}
    for archive in [archive for archive in ARCHIVES if chosen or archive in used]:
        with gzip.open(REFERENCE / f"{archive}_resamples.csv.gz", "rt", encoding="utf-8") as file:
            for dataset, name, resample, accuracy in list(csv.reader(file))[1:]:
                by_dataset = accuracies.setdefault(name, {})
                by_dataset.setdefault(f"{archive}/{dataset}", {})[int(resample)] = float(accuracy)
    for name in set(chosen or ()) - accuracies.keys():
        raise ValueError(f"There are no published results of {name!r}. {suggest(name, accuracies)}")
    names = accuracies if chosen is None else dict.fromkeys(chosen)
    return [_method(name, "published", accuracies[name], display) for name in names]


def added_methods(paths: Sequence[Path], display: DisplayNames) -> list[ExternalMethod]:
    """Read the user's own result files."""
    return [_method(name, "added", found, display) for name, found in read_accuracies(paths).items()]


def why_unused(method: ExternalMethod, studies: Sequence[Study]) -> str | None:
    """Explain why a method appears in no study; None if it appears in one."""
    if any(method.accuracy(study) is not None for study in studies):
        return None
    if not any(method.on_dataset(study) for study in studies):
        return f"{method.label} is not shown: it has no results on the data sets that were run."
    data = "loaded whole through dataset=uea or ucr" if method.source == "published" else "without windows"
    return (
        f"{method.label} is not shown. It needs a result on every resample that was run, and runs on data "
        f"{data}, under split=resample or the given split."
    )


def _method(
    name: str,
    source: Literal["published", "added"],
    accuracies: dict[str, dict[int, float]],
    display: DisplayNames,
) -> ExternalMethod:
    label = display.of(f"{name} ({source})", alias=name)
    mark = f" ({source})" * (not label.endswith(f"({source})"))
    return ExternalMethod(label + mark, source, {key.casefold(): value for key, value in accuracies.items()})


def _is_whole_archive_set(result: Result) -> bool:
    return not settings_under(result, "dataset").keys() - {"dataset.problem", RECIPE_KEY}


def _has_whole_sequences(result: Result) -> bool:
    return not settings_under(result, "dataset").keys() & set(WINDOW_KEYS)
