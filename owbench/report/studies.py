"""Sort runs into studies. The methods of one study ran on exactly the same data and splits."""

import re
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import combinations_with_replacement
from pathlib import Path

from owbench.report.entries import Entry
from owbench.report.grouping import (
    CHANNEL_KEYS,
    RECIPE_KEY,
    Grouping,
    Key,
    grouped,
    resample_index,
    settings_under,
)
from owbench.report.names import DisplayNames, MethodName, differing_items, name_methods
from owbench.results.result import Result, read_results
from owbench.words import suggest


@dataclass(frozen=True, eq=False)
class Study:
    """Methods that all ran on the same splits of one data set.

    Attributes
    ----------
    title : str
        The data set's name, with whatever distinguishes this study from others of that name.
    slug : str
        The start of the names of the study's files.
    entries : list of Entry
        The methods, most accurate first.
    origin : hashable
        A key that all studies of one data set share.
    n_unmatched : int
        The number of runs on further splits, which other methods lack and which no study uses.
    """

    title: str
    slug: str
    entries: list[Entry]
    origin: Hashable
    n_unmatched: int = 0

    @property
    def best(self) -> Entry:
        """The most accurate method."""
        return self.entries[0]

    @property
    def results(self) -> list[Result]:
        """All the runs."""
        return [result for entry in self.entries for result in entry.results]

    @property
    def dataset(self) -> str:
        """The data set's name."""
        return self.best.results[0].dataset

    @property
    def n_splits(self) -> int:
        """The number of resamples, or of splits drawn with different seeds."""
        return len(self.best.splits)

    @property
    def split_noun(self) -> str:
        """What to call one of the splits."""
        return "resample" if any(resample_index(run) is not None for run in self.results) else "split"


def select_results(
    output_dir: Path, experiment: str | None = None, datasets: str | None = None
) -> list[Result]:
    """Read the runs under a folder: all, or those of one experiment, or of data sets joined by commas."""
    results = read_results(output_dir)
    if not results:
        raise ValueError(
            f"No finished runs under {output_dir}. Run a sweep, or name its folder: output_dir=PATH"
        )
    if experiment is not None:
        known = sorted({name for result in results for name in result.experiments})
        if experiment not in known:
            raise ValueError(f"No runs in the experiment {experiment!r}. {suggest(experiment, known)}")
        results = [result for result in results if experiment in result.experiments]
    if datasets is None:
        return results
    known = sorted({result.dataset for result in results})
    chosen = {datasets} if datasets in known else {name.strip() for name in datasets.split(",")}
    for name in chosen - set(known):
        raise ValueError(f"No runs on the data set {name!r}. {suggest(name, known)}")
    return [result for result in results if result.dataset in chosen]


def gather_studies(results: Sequence[Result], display: DisplayNames | None = None) -> list[Study]:
    """Return the studies in order of title. Of those that share a name, the oldest gets the plain slug."""
    display, grouping = display or DisplayNames(), Grouping(results)
    names = name_methods(results, grouping)
    problems = list(grouped(results, grouping.problem).values())
    general_names = _general_names([[names[run.identity] for run in runs] for runs in problems])

    def entry(runs: list[Result], splits: frozenset[Hashable]) -> Entry:
        name = names[runs[0].identity]
        general = general_names[name.label()]
        ordered = sorted(runs, key=lambda run: (resample_index(run) or 0, run.config["seed"]))
        kept = {split: found for split, found in grouped(ordered, grouping.split).items() if split in splits}
        return Entry(name, display.of(name.label(), general), general, kept)

    studies: dict[str, Study] = {}
    for runs, title in zip(problems, _titles(problems), strict=True):
        methods = grouped(runs, lambda run: names[run.identity].label())
        tables = list(_complete_tables({m: frozenset(map(grouping.split, methods[m])) for m in methods}))
        entries = [[entry(methods[method], splits) for method in members] for members, splits in tables]
        used = {run.identity for table in entries for each in table for run in each.results}
        for number, table in enumerate(entries, start=1):
            slug = slugify(runs[0].dataset)
            if slug in studies:
                slug += f"-{_digests(runs[0])}" + f"-{number}" * (number > 1)
            table.sort(key=lambda each: (-round(each.accuracy, 12), each.label))
            full_title = title if number == 1 else f"{title}, comparison {number}"
            studies[slug] = Study(full_title, slug, table, grouping.origin(runs[0]), len(runs) - len(used))
    return sorted(studies.values(), key=lambda study: study.title.casefold())


def slugify(text: str) -> str:
    """Make a name that is safe in a path, in a link and in LaTeX's \\input."""
    return re.sub(r"[^a-z0-9_]+", "-", text.lower()).strip("-")[:60] or "data"


def intersections(sets: Iterable[frozenset[Key]]) -> list[frozenset[Key]]:
    """Return the sets, the overlap of each two, and the overlap of all, without empty or repeated ones."""
    distinct = list(dict.fromkeys(sets))
    found = [a & b for a, b in combinations_with_replacement(distinct, 2)]
    return [each for each in dict.fromkeys([*found, frozenset.intersection(*distinct)]) if each]


def _complete_tables(
    splits_of: Mapping[str, frozenset[Hashable]],
) -> Iterator[tuple[list[str], frozenset[Hashable]]]:
    """Yield sets of methods with splits on which they all ran, largest first, until each method is in one."""
    tables = [
        ([method for method in splits_of if splits <= splits_of[method]], splits)
        for splits in intersections(splits_of.values())
    ]
    # A method is shown alone only if it shares no split with another.
    tables.sort(key=lambda table: (len(table[0]) == 1, -len(table[0]) * len(table[1]), -len(table[0])))
    waiting = set(splits_of)
    for methods, splits in tables:
        if waiting & set(methods):
            waiting -= set(methods)
            yield methods, splits


def _general_names(problems: Sequence[Sequence[MethodName]]) -> dict[str, str]:
    """Map each method's name to its name over all data sets.

    A method with one dimension on each data set is one method, even if that dimension differs between them,
    as LDA's limit does.
    """
    families: dict[str, list[list[MethodName]]] = {}
    for names in problems:
        for family, members in grouped(names, lambda name: name.label(dim=None)).items():
            families.setdefault(family, []).append(members)
    general: dict[str, str] = {}
    for by_problem in families.values():
        dims = [{name.method.dim for name in names if name.method.dim} for names in by_problem]
        used = sorted(set().union(*dims))
        changes = {"dim": f"{used[0]}–{used[-1]}"} if len(used) > 1 and max(map(len, dims)) == 1 else {}
        general |= {name.label(): name.label(**changes) for names in by_problem for name in names}
    return general


def _titles(problems: Sequence[Sequence[Result]]) -> list[str]:
    """Name each problem by its data, with the settings or digests that distinguish it from its namesakes."""
    titles = {}
    for name, positions in grouped(range(len(problems)), lambda index: problems[index][0].dataset).items():
        settings = [_problem_settings(problems[index]) for index in positions]
        details = [[f"{key}={value}" for key, value in each.items()] for each in differing_items(settings)]
        for index, words in zip(positions, details, strict=True):
            digests = [_digests(problems[index][0])] * (details.count(words) > 1)
            detail = ", ".join([*words, *digests]) or "defaults"
            titles[index] = name if len(positions) == 1 else f"{name} ({detail})"
    return [titles[index] for index in range(len(problems))]


def _problem_settings(runs: Sequence[Result]) -> dict[str, object]:
    settings = settings_under(runs[-1], "dataset") | settings_under(runs[-1], "split")
    ignored = (*CHANNEL_KEYS, RECIPE_KEY, "split.index")
    return {key: value for key, value in settings.items() if key not in ignored}


def _digests(result: Result) -> str:
    return f"{result.data_digest[:6]}-{result.split_digest[:6]}"
