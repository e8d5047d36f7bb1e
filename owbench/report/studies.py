"""Sort runs into studies. The methods of one study ran on exactly the same data and splits."""

import math
import re
from collections.abc import Collection, Hashable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import chain, combinations_with_replacement, count, takewhile
from pathlib import Path
from statistics import fmean
from typing import Any

from owbench.report.criterion import Criterion, choose_criterion
from owbench.report.display import DisplayNames
from owbench.report.earlier import brought_up_to_date
from owbench.report.entries import Entry, rivals_among
from owbench.report.grouping import Grouping, Key, grouped, is_resample, problem_settings
from owbench.results.names import CHANNEL_KEYS, MethodName, method_name, resample_number
from owbench.results.result import Result, read_results
from owbench.words import natural_key, suggest

# Scores of one study that are this close are equal.
ROUNDING = 1e-12
WEIGHT_KEY = "classifier.class_weight"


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
        The methods, best first. Those that lack the criterion come last.
    criterion : Criterion
        The metric that puts them in order.
    origin : hashable
        A key that all studies of one data set share.
    n_unmatched : int
        The number of runs on further splits, which other methods lack and which no study uses.
    n_replaced : int
        The number of runs left out because the same method later gave other predictions on their split.
    """

    title: str
    slug: str
    entries: list[Entry]
    criterion: Criterion
    origin: Hashable
    n_unmatched: int = 0
    n_replaced: int = 0

    @cached_property
    def rivals(self) -> list[Entry]:
        """The methods that are ranked, best first. A swept parameter's other values are only listed."""
        return rivals_among([entry for entry in self.entries if self.criterion.scores(entry)])

    @property
    def best(self) -> Entry:
        """The first of the rivals."""
        return self.rivals[0]

    def rank(self, entry: Entry) -> int | None:
        """Return a rival's place, which it shares with those that tie with it."""
        if entry not in self.rivals:
            return None
        score = entry.metrics[self.criterion.name]
        scores = (each.metrics[self.criterion.name] for each in self.rivals)
        return next(place for place, other in enumerate(scores, start=1) if abs(other - score) < ROUNDING)

    @property
    def winners(self) -> list[Entry]:
        """The best method and those that tie with it."""
        return list(takewhile(lambda entry: self.rank(entry) == 1, self.rivals))

    @property
    def settings(self) -> dict[str, Any]:
        """The settings of the data, the split and the perturbation that differ from their defaults."""
        return problem_settings(self.best.results[-1])

    @property
    def parameters(self) -> dict[str, Any]:
        """Every key of one of its runs, default or not."""
        return self.best.results[0].parameters

    @property
    def commonest(self) -> dict[str, float]:
        """What always answering the commonest training class scores."""
        found = [runs[0].commonest for runs in self.best.splits.values()]
        return {
            name: fmean(each[name] for each in found) for name in found[0] if all(name in f for f in found)
        }

    @property
    def finished(self) -> float:
        """When its last run finished."""
        return max(result.finished for result in self.results)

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
        return "resample" if any(map(is_resample, self.results)) else "split"


def select_results(
    output_dir: Path, experiment: str | None = None, datasets: str | None = None
) -> list[Result]:
    """Read the runs under a folder: all, or those of one experiment, or of data sets joined by commas."""
    results = list(map(brought_up_to_date, read_results(output_dir)))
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


def gather_studies(
    results: Sequence[Result], display: DisplayNames | None = None, metric: str | None = None
) -> list[Study]:
    """Return the studies in order of title. Of those that share a name, the oldest gets the plain slug."""
    display, grouping = display or DisplayNames(), Grouping(results)
    names = {result.identity: method_name(result) for result in results}
    problems = list(grouped(results, grouping.problem).values())
    general_names = _general_names([[names[run.identity] for run in runs] for runs in problems])

    def entry(runs: list[Result], splits: frozenset[Hashable]) -> Entry:
        name = names[runs[0].identity]
        general = general_names[name.label()]
        ordered = sorted(
            runs, key=lambda run: (resample_number(run) or 0, run.config["seed"], run.split_digest)
        )
        kept = {split: found for split, found in grouped(ordered, grouping.split).items() if split in splits}
        return Entry(name, display.of(name.label(), general), general, kept)

    studies: dict[str, Study] = {}
    for everything, details in zip(problems, _details(problems), strict=True):
        repeats = grouped(
            everything, lambda run: (names[run.identity].label(), grouping.split(run), run.config["seed"])
        )
        runs, replaced = zip(*map(_as_one_run, repeats.values()), strict=True)
        methods = grouped(runs, lambda run: names[run.identity].label())
        tables = _complete_tables({m: frozenset(map(grouping.split, methods[m])) for m in methods})
        entries = [[entry(methods[method], splits) for method in members] for members, splits in tables]
        n_unmatched = len(runs) - len({run.identity for t in entries for each in t for run in each.results})
        dataset, origin = runs[0].dataset, grouping.origin(runs[0])
        title = dataset + f" ({', '.join(details)})" * bool(details)
        for number, table in enumerate(entries, start=1):
            slug = slugify(dataset)
            if slug in studies:
                slug += "".join(f"-{slugify(word.rpartition('=')[2])}" for word in details[:3])
            criterion = choose_criterion(table, metric)
            slug, full_title = unique(slug, studies), title + f", comparison {number}" * (number > 1)
            ordered = _best_first(table, criterion)
            studies[slug] = Study(full_title, slug, ordered, criterion, origin, n_unmatched, sum(replaced))
    return sorted(studies.values(), key=lambda study: _title_order(study.title))


def unique(name: str, taken: Collection[str]) -> str:
    """Return a name, with a number after it if it is taken."""
    candidates = chain([name], (f"{name}-{number}" for number in count(2)))
    return next(candidate for candidate in candidates if candidate not in taken)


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


def _as_one_run(runs: list[Result]) -> tuple[Result, int]:
    """Join the runs of one method, split and seed, such as those with and without `metric=kappa`.

    Those that predicted otherwise than the latest, as before an upgrade, are left out and counted.
    """
    latest = max(runs, key=lambda run: run.finished)
    same = [run for run in runs if run.predictions.prediction == latest.predictions.prediction]
    same.sort(key=lambda run: (run.format_version, "map" in run.metrics, run.finished))
    metrics = {metric: value for run in same for metric, value in run.metrics.items()}
    if "map" not in same[-1].metrics:
        metrics.pop("map", None)
    lower = [metric for run in same for metric in run.lower_is_better]
    return replace(same[-1], metrics=metrics, lower_is_better=lower), len(runs) - len(same)


def _best_first(entries: Sequence[Entry], criterion: Criterion) -> list[Entry]:
    def order(entry: Entry) -> tuple[Any, ...]:
        score = criterion.sign * entry.metrics.get(criterion.name, -criterion.sign * math.inf)
        return not criterion.scores(entry), -round(score, 12), natural_key(entry.label)

    return sorted(entries, key=order)


def _general_names(problems: Sequence[Sequence[MethodName]]) -> dict[str, str]:
    """Map each method's name to that of its row in the tables over data sets.

    A row may span the values of what is set to suit the data, if each data set has one value: the dimension,
    as under LDA's limit, the class weights of `experiment=compare`, and the choice of channels.
    """
    channels = [
        {repr([name.method.settings.get(key) for key in CHANNEL_KEYS]) for name in n} for n in problems
    ]
    fixed = CHANNEL_KEYS if all(len(choices) == 1 for choices in channels) else ()
    families: dict[str, list[list[MethodName]]] = {}
    for names in problems:
        for family, members in grouped(names, lambda name: name.label(["dim", WEIGHT_KEY, *fixed])).items():
            families.setdefault(family, []).append(members)
    general: dict[str, str] = {}
    for by_problem in families.values():
        dims = [{name.method.dim for name in names if name.method.dim} for names in by_problem]
        used = sorted(set().union(*dims))
        changes = {"dim": f"{used[0]}–{used[-1]}"} if len(used) > 1 and max(map(len, dims)) == 1 else {}
        weights = [{str(name.method.settings.get(WEIGHT_KEY)) for name in names} for names in by_problem]
        is_adapted = len(set().union(*weights)) > 1 and max(map(len, weights)) == 1
        dropped = [*fixed, *[WEIGHT_KEY] * is_adapted]
        general |= {name.label(): name.label(dropped, **changes) for names in by_problem for name in names}
    return general


def _details(problems: Sequence[Sequence[Result]]) -> list[list[str]]:
    """For each problem, list its perturbation, and the settings or digests in which its namesakes differ."""
    found = {}
    for places in grouped(range(len(problems)), lambda place: problems[place][0].dataset).values():
        runs = [problems[place][-1] for place in places]
        settings = [problem_settings(run) for run in runs]
        keys = sorted({key for each in settings for key in each})
        keys = [
            k
            for k in keys
            if k.startswith(("perturbation", "split.shots"))
            or any(s.get(k) != settings[0].get(k) for s in settings)
        ]
        details = [
            [f"{key}={run.parameters[key]}" for key in keys if run.parameters.get(key) not in (None, "auto")]
            for run in runs
        ]
        for place, run, words in zip(places, runs, details, strict=True):
            digests = [f"{run.data_digest[:6]}-{run.split_digest[:6]}"] * (details.count(words) > 1)
            found[place] = [*words, *digests] or ["defaults"] * (len(places) > 1)
    return [found[place] for place in range(len(problems))]


def _title_order(title: str) -> list[Any]:
    return [natural_key(word) for word in re.split(r"[ ,()=]+", title)]
