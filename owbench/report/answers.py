"""The sentences that open the report: which method to use, and what each alternative changes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from owbench.report.comparisons import (
    DEFAULT_BASELINE,
    Baseline,
    Comparison,
    Difference,
    as_settings,
    confounders,
    describe_choices,
    is_baseline,
    pair_with_baselines,
    rival_choices,
)
from owbench.report.entries import Entry
from owbench.report.grouping import grouped
from owbench.report.names import DisplayNames
from owbench.report.ranking import Ranking
from owbench.report.statistics.ranks import datasets_needed
from owbench.report.studies import Study
from owbench.report.table import Row, percent
from owbench.words import count

MAX_NAMED = 4
# With more variants than this, each alternative gets one sentence with counts.
MAX_SENTENCES = 8
# A method as good as the best is pointed out if it takes at most this share of the best one's time.
MAX_TIME_SHARE = 0.5
METRIC_WORDS = {"accuracy": "accuracy", "map": "MAP"}
VERDICTS = {1: "clearly better", 0: "no clear change", -1: "clearly worse"}


class Answer(NamedTuple):
    """A sentence or two. The page sets `lead` in bold."""

    lead: str
    rest: str


class _Outcome(NamedTuple):
    """How a method did against its baseline: 1, 0 or -1 for each metric that could be tested."""

    entry: Entry
    dim: int | None
    confounders: Sequence[str]
    signs: Mapping[str, int]


def best_answers(study: Study, behind_best: Mapping[Entry, Difference]) -> list[Answer]:
    """Say which method to use on one data set, and which others cannot be told apart from it."""
    best = study.best
    accuracy = best.estimates["accuracy"]
    score = f"{percent(accuracy.value)}%"
    if accuracy.low is not None and accuracy.high is not None:
        score += f" (95% interval {percent(accuracy.low, 1)} to {percent(accuracy.high, 1)})"
    if not behind_best:
        return [Answer(best.label, f"has an accuracy of {score}.{_what_was_chosen(best)}")]
    first = Answer(f"Use {best.label}.", f"It is the most accurate, at {score}.{_what_was_chosen(best)}")
    if best.n_units < 2:
        return [first]
    close = [(entry.label, entry.seconds) for entry, gap in behind_best.items() if not gap.sign]
    return [first, _close_answer(close, len(behind_best), best.seconds)]


def baseline_answers(
    study: Study, comparisons: Sequence[Comparison], baseline: Baseline, display: DisplayNames
) -> list[Answer]:
    """Say what each alternative to the baseline changes on one data set."""
    if not any(is_baseline(entry, baseline) for entry in study.entries):
        subject = "whether reduction helps" if baseline == DEFAULT_BASELINE else "what helps"
        return [Answer("There is no baseline.", f"To see {subject}, run {as_settings(baseline)} too.")]
    outcomes = [
        _Outcome(
            each.entry,
            each.entry.parts["dim"],
            each.confounders,
            {metric: found.sign for metric, found in each.differences.items() if found.p_holm is not None},
        )
        for each in comparisons
    ]
    return _outcome_answers([outcome for outcome in outcomes if outcome.signs], baseline, display)


def ranking_answers(ranking: Ranking, baseline: Baseline, display: DisplayNames) -> list[Answer]:
    """Say which method to use over all data sets, and what each alternative to the baseline changes."""
    methods, test, n_datasets = ranking.methods, ranking.test, len(ranking.studies)
    first = Answer(
        f"Use {methods[0].label}.",
        f"It has the best mean rank of {len(methods):,} methods over {n_datasets} data sets "
        f"({test.mean_ranks[0]:.2f}), with a mean accuracy of {_mean_accuracy(ranking, 0)}.",
    )
    if n_datasets < (needed := datasets_needed(len(methods))):
        rest = f"With {len(methods):,} methods, Wilcoxon's test needs at least {needed} data sets for that."
        return [first, Answer("No method can be told apart from another.", rest)]
    close = [
        (each.label, each.seconds or 0) for each, sign in zip(methods, test.signs[0], strict=True) if not sign
    ]
    places = {method.entries[0]: place for place, method in enumerate(methods)}
    outcomes = []
    for entry, base in pair_with_baselines(list(places), baseline):
        dims = {each.parts["dim"] for each in methods[places[entry]].entries}
        signs = {"accuracy": int(test.signs[places[entry], places[base]])}
        dim = dims.pop() if len(dims) == 1 else None
        outcomes.append(_Outcome(entry, dim, confounders(entry, base, baseline), signs))
    second = _close_answer(close[1:], len(methods) - 1, methods[0].seconds or 0)
    return [first, second, *_outcome_answers(outcomes, baseline, display)]


def focus_answer(ranking: Ranking, ours: int) -> Answer:
    """Say how the method at that position does against the best one."""
    wins, ties, losses = ranking.record(ours, 0)
    return Answer(
        ranking.methods[ours].label,
        f"has a mean rank of {ranking.test.mean_ranks[ours]:.2f}, at {_mean_accuracy(ranking, ours)}. "
        f"Against {ranking.methods[0].label} it has {count(wins, 'win')}, {count(ties, 'tie')} and "
        f"{count(losses, 'loss', 'losses')}.",
    )


def external_answer(ranking: Ranking, ours: int) -> Answer:
    """Say where the method at that position stands among the published and added ones."""
    methods = ranking.methods
    theirs = next(place for place, method in enumerate(methods) if not method.entries)
    place = 1 + int(np.sum(ranking.test.mean_ranks < ranking.test.mean_ranks[ours]))
    wins, ties, losses = ranking.record(ours, theirs)
    return Answer(
        _beside(method.source for method in methods),
        f"{methods[ours].label} is number {place} of {len(methods):,} by mean rank over "
        f"{len(ranking.studies)} data sets, at {_mean_accuracy(ranking, ours)}. Against the best of those, "
        f"{methods[theirs].label} at {_mean_accuracy(ranking, theirs)}, it has {count(wins, 'win')}, "
        f"{count(ties, 'tie')} and {count(losses, 'loss', 'losses')}.",
    )


def standing_answer(rows: Sequence[Row]) -> Answer:
    """Say the same for one data set, from the rows of its table of external results."""
    ours = next(row for row in rows if row["source"] == "run")
    theirs = next(row for row in rows if row["source"] != "run")
    n_tied = sum(row["rank"] == ours["rank"] for row in rows) - 1
    tie = f", tied with {count(n_tied, 'other')}" if n_tied else ""
    return Answer(
        _beside(row["source"] for row in rows),
        f"{ours['method']} is number {ours['rank']} of {len(rows):,}{tie}. "
        f"The best of those is {theirs['method']}, at {percent(theirs['accuracy'])}%.",
    )


def _beside(sources: Iterable[str]) -> str:
    return f"Beside the {_joined(sorted(set(sources) - {'run'}, reverse=True))} results,"


def _mean_accuracy(ranking: Ranking, place: int) -> str:
    return f"{percent(float(np.mean(np.array(ranking.methods[place].accuracies, dtype=float))))}%"


def _what_was_chosen(entry: Entry) -> str:
    choices = [fold.choice for result in entry.results for fold in result.folds]
    if not any(choices):
        return ""
    if any(choice != choices[0] for choice in choices):
        return " Tuning chose its settings anew in each fold or run."
    return f" Tuning chose {', '.join(f'{key}={value}' for key, value in (choices[0] or {}).items())}."


def _close_answer(close: Sequence[tuple[str, float]], n_others: int, best_seconds: float) -> Answer:
    """Name the methods that are not clearly behind the best, given with their times."""
    if not close:
        return Answer("Every other method is clearly less accurate.", "")
    names = [label for label, _ in close[:MAX_NAMED]]
    more = f"; and {len(close) - MAX_NAMED:,} more" if len(close) > MAX_NAMED else ""
    rest = f"{'; '.join(names)}{more}."
    fastest, seconds = min(close, key=lambda method: method[1])
    if seconds < MAX_TIME_SHARE * best_seconds:
        subject = "It takes" if len(close) == 1 else f"The fastest of these, {fastest}, takes"
        rest += f" {subject} {seconds:.2f} seconds instead of {best_seconds:.2f}."
    if behind := n_others - len(close):
        rest += f" {count(behind, 'other method')} {'is' if behind == 1 else 'are'} clearly less accurate."
    return Answer("Cannot be told apart from it:", rest)


def _outcome_answers(outcomes: Sequence[_Outcome], baseline: Baseline, display: DisplayNames) -> list[Answer]:
    """Write a sentence for each alternative, or for each of its variants where there are few."""

    def variant(outcome: _Outcome) -> str:
        return outcome.entry.name.label(dim=None)

    rivals = grouped(outcomes, lambda each: describe_choices(rival_choices(each.entry, baseline), display))
    is_detailed = len(set(map(variant, outcomes))) <= MAX_SENTENCES
    answers = []
    for rival, members in sorted(rivals.items(), key=lambda pair: pair[0].casefold()):
        variants = grouped(members, variant)
        for name, part in sorted(variants.items()) if is_detailed else [("", members)]:
            detail = f" ({display.by_words(name)})" if name and len(variants) > 1 else ""
            lead = f"{rival}{detail} against {describe_choices(baseline, display)}:"
            describe = _by_dimension if name or len(variants) == 1 else _by_count
            clauses = [describe(part, metric) for metric in METRIC_WORDS]
            rest = "; ".join(filter(None, clauses)) + "."
            if others := sorted({key for outcome in part for key in outcome.confounders}):
                rest += f" The methods compared also differ in {_joined(others)}."
            answers.append(
                Answer(lead.replace("no reduction", "No reduction", rival == "no reduction"), rest)
            )
    return answers


def _by_dimension(outcomes: Sequence[_Outcome], metric: str) -> str:
    """Write, for example, "no clear change in accuracy at 5 and 8 dimensions, clearly worse at 2"."""
    by_sign = grouped((each for each in outcomes if metric in each.signs), lambda each: each.signs[metric])
    phrases: list[str] = []
    for sign in sorted(by_sign, reverse=True):
        dims = sorted({outcome.dim for outcome in by_sign[sign] if outcome.dim})
        where = f" at {_joined(map(str, dims))}" if dims else ""
        if phrases:
            phrases.append(VERDICTS[sign] + where)
        else:
            unit = "" if not dims else " dimension" if dims == [1] else " dimensions"
            phrases.append(f"{_verdict(sign, metric)}{where}{unit}")
    return ", ".join(phrases)


def _by_count(outcomes: Sequence[_Outcome], metric: str) -> str:
    """Write, for example, "clearly better accuracy in 4 of 30 comparisons, no clear change in 26"."""
    signs = [outcome.signs[metric] for outcome in outcomes if metric in outcome.signs]
    return ", ".join(
        f"{VERDICTS[sign]} in {signs.count(sign):,}"
        if place
        else f"{_verdict(sign, metric)} in {signs.count(sign):,} of {count(len(signs), 'comparison')}"
        for place, sign in enumerate(sorted(set(signs), reverse=True))
    )


def _verdict(sign: int, metric: str) -> str:
    return f"{VERDICTS[sign]} {'in ' * (sign == 0)}{METRIC_WORDS[metric]}"


def _joined(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
