"""Runs sorted into studies. Only the runs of one study, on the same data and split, are ever compared."""

import re
from collections.abc import Callable, Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from owbench.experiment.storage.result import Result, read_results
from owbench.report.runs import Run

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)

# Config groups that set the problem, where the others set the method.
PROBLEM_GROUPS = ("dataset", "split", "seed", "metric")


@dataclass(frozen=True, eq=False)
class Study:
    """`runs` are in order of accuracy, best first. `slug` starts the names of the study's files."""

    title: str
    slug: str
    runs: list[Run]

    @property
    def result(self) -> Result:
        """Any result, for what they all share."""
        return self.runs[0].result

    @property
    def unit(self) -> str:
        return self.runs[0].units[0]

    @property
    def n_units(self) -> int:
        return len(np.unique(self.runs[0].units[1]))


def read_studies(output_dir: Path, experiment: str | None = None) -> list[Study]:
    """The studies of the runs under a folder, or of those in one experiment."""
    results = read_results(output_dir)
    if not results:
        raise ValueError(
            f"No finished runs under {output_dir}. Run a sweep, or name its folder: output_dir=PATH"
        )
    chosen = [result for result in results if experiment is None or experiment in result.experiments]
    if not chosen:
        known = sorted({name for result in results for name in result.experiments})
        raise ValueError(f"No runs in the experiment {experiment!r}. Known: {', '.join(known)}.")
    return gather_studies(chosen)


def gather_studies(results: Sequence[Result]) -> list[Study]:
    """In order of title. Of studies that share a name, the oldest keeps the plain file names."""
    by_problem = grouped(results, lambda result: (result.data_digest, result.split_digest))
    by_name = grouped((members[0] for members in by_problem.values()), lambda result: result.dataset)
    studies: dict[str, Study] = {}
    for members in by_problem.values():
        first = members[0]
        digests = f"{first.data_digest[:6]}-{first.split_digest[:6]}"
        title = _title(first, by_name[first.dataset], digests)
        slug = slugify(first.dataset)
        if slug in studies:
            slug += f"-{digests}"
        runs = sorted(_name_runs(members), key=lambda run: (-round(run.accuracy, 12), run.label))
        studies[slug] = Study(title, slug, runs)
    return sorted(studies.values(), key=lambda study: study.title.casefold())


def method_settings(result: Result) -> dict[str, Any]:
    settings = result.method.settings
    return {key: value for key, value in settings.items() if key.partition(".")[0] not in PROBLEM_GROUPS}


def method_label(result: Result, **changes: Any) -> str:
    """The method's name, without the settings of the problem; `changes` replace its fields."""
    method = replace(result.method, **{"settings": method_settings(result), **changes})
    label = method.label
    if "tune" in method.settings and any(fold.choice != result.folds[0].choice for fold in result.folds):
        # The method's components are then only where the search started.
        label = f"tune={method.settings['tune']}, chosen anew in each fold"
    return f"{label} (tuned)" if result.tuned else label


def slugify(text: str) -> str:
    """A name that is safe in a path, a link and LaTeX's \\input."""
    return re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")[:60] or "data"


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def _differing_settings(result: Result, peers: list[Result]) -> dict[str, Any]:
    """Those of a run's settings that not all of its peers share."""
    return {
        key: value
        for key, value in result.method.settings.items()
        if any(other.method.settings.get(key) != value for other in peers)
    }


def _title(result: Result, namesakes: list[Result], digests: str) -> str:
    """The data's name, with the settings, or else the digests, that tell it from its namesakes."""
    if len(namesakes) == 1:
        return result.dataset

    def telling(one: Result) -> list[str]:
        return [
            f"{key}={value}"
            for key, value in _differing_settings(one, namesakes).items()
            if key.partition(".")[0] in ("dataset", "split", "seed")
        ]

    words = telling(result)
    if [telling(other) for other in namesakes].count(words) > 1:
        words.append(digests)
    return f"{result.dataset} ({', '.join(words) or 'defaults'})"


def _name_runs(results: list[Result]) -> list[Run]:
    """Name each run by its method, and by whatever else tells it from the study's other runs."""

    def settings(result: Result) -> dict[str, Any]:
        return method_settings(result) | _differing_settings(result, results)

    by_label = grouped(results, lambda result: method_label(result, settings=settings(result)))
    return [
        Run(result, label if len(namesakes) == 1 else f"{label} #{result.identity[:6]}", settings(result))
        for label, namesakes in by_label.items()
        for result in namesakes
    ]
