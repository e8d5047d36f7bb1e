"""Methods that ran elsewhere, published or added by the user, on the resamples of a study."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean
from typing import Literal

from owbench.report.grouping import GIVEN_SPLITS, RECIPE_KEY, WINDOW_KEYS, resample_index, settings_under
from owbench.report.names import DisplayNames
from owbench.report.result_files import read_accuracies
from owbench.report.studies import Study
from owbench.results.result import Result
from owbench.words import suggest

PUBLISHED_FILE = Path(__file__).parent / "reference" / "uea_resamples.csv"
CREDIT = (
    "Published accuracies are from tsml-eval (BSD-3-Clause; Ruiz et al. 2021, Middlehurst et al. 2021), on "
    "the resamples that were run here. The resamples were confirmed to be the same only for 1NN-DTW-D; the "
    "source warns that those of other classifiers may differ."
)


@dataclass(frozen=True, eq=False)
class ExternalMethod:
    """A method that is known only by its accuracies, by data set (in lower case) and resample."""

    label: str
    source: Literal["published", "added"]
    accuracies: dict[str, dict[int, float]]

    def accuracy(self, study: Study) -> float | None:
        """Return the mean over exactly the study's resamples, or None if any is missing or not comparable."""
        known = self.accuracies.get(study.dataset.casefold())
        if known is None:
            return None
        is_comparable = _is_whole_archive_set if self.source == "published" else _has_whole_sequences
        resamples = _resamples(study, [run for run in study.results if is_comparable(run)])
        return fmean(known[index] for index in resamples) if resamples and known.keys() >= resamples else None


def published_methods(
    studies: Sequence[Study], display: DisplayNames, chosen: Sequence[str] | None = None
) -> list[ExternalMethod]:
    """Return the shipped results of the `chosen` classifiers, or of all where some study may use them."""
    if chosen is None and not any(_is_whole_archive_set(run) for study in studies for run in study.results):
        return []
    accuracies = read_accuracies([PUBLISHED_FILE])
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
    if not any(study.dataset.casefold() in method.accuracies for study in studies):
        return f"{method.label} is not shown: it has no results on the data sets that were run."
    data = "loaded whole through dataset=uea" if method.source == "published" else "without windows"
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
    changed = settings_under(result, "dataset").keys() - {"dataset.problem", RECIPE_KEY}
    return result.config["dataset"]["name"] == "uea" and not changed


def _has_whole_sequences(result: Result) -> bool:
    return not settings_under(result, "dataset").keys() & set(WINDOW_KEYS)


def _resamples(study: Study, runs: Sequence[Result]) -> set[int] | None:
    """Return the numbers of the study's splits according to these runs, or None unless each has its own."""
    numbers = {
        run.split_digest: 0 if run.config["split"]["name"] in GIVEN_SPLITS else resample_index(run)
        for run in runs
    }
    found = {number for number in numbers.values() if number is not None}
    return found if len(found) == study.n_splits else None
