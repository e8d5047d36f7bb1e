"""The sentences that open the report: which method to use, and what each alternative changes."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from owbench.report.comparisons import (
    DEFAULT_BASELINE,
    Baseline,
    BaselineComparison,
    Difference,
    as_settings,
    confounders,
    describe_choices,
    is_baseline,
    pair_with_baselines,
    rival_choices,
)
from owbench.report.criterion import Criterion
from owbench.report.curves import Curves
from owbench.report.display import DisplayNames
from owbench.report.entries import Entry, one_per_method
from owbench.report.grouping import grouped
from owbench.report.standings import Standings
from owbench.report.statistics.ranks import datasets_needed
from owbench.report.studies import Study
from owbench.report.table import Row, number, signed
from owbench.words import count

MAX_NAMED = 12
MAX_CURVES_IN_WORDS = 6
# With more variants than this, each alternative gets one sentence with counts.
MAX_SENTENCES = 8
# A method as good as the best is pointed out if it takes at most this share of the best one's time.
MAX_TIME_SHARE = 0.5
STATISTICAL_TIE = " But no method is clearly worse, so this is a statistical tie."
VERDICTS = {1: "clearly better", 0: "no clear change", -1: "clearly worse"}


class Answer(NamedTuple):
    """A sentence or two. The page sets `lead` in bold."""

    lead: str
    rest: str


class _Rival(NamedTuple):
    """A method beside the best one: whether it ties with it, and whether it is clearly worse."""

    label: str
    seconds: float
    is_tied: bool
    is_worse: bool


class _Outcome(NamedTuple):
    """How a method did against its baseline: 1, 0 or -1 for each metric that could be tested."""

    entry: Entry
    dim: int | None
    confounders: Sequence[str]
    signs: Mapping[str, int]


def best_answers(study: Study, behind_best: Mapping[Entry, Difference]) -> list[Answer]:
    """Say which method to use on one data set, and how the others stand."""
    best, criterion, winners = study.best, study.criterion, study.winners
    estimate = best.estimate(criterion.name)
    score = criterion.text(estimate.value)
    if estimate.low is not None and estimate.high is not None:
        score += f" (95% interval {number(estimate.low, digits=1)} to {number(estimate.high, digits=1)})"
    gaps = {best: 0} | {entry: gap.sign for entry, gap in behind_best.items()}
    rivals = [_Rival(e.label, e.seconds, e in winners, gaps[e] < 0) for e in gaps]
    # The values of a single method are no rivals. Its curve tells how they differ.
    is_tested = any(gap.p_holm is not None for gap in behind_best.values())
    is_tested = is_tested and len(one_per_method(study.rivals)) > 1
    if len(gaps) == 1:
        answers = [Answer(best.label, f"scores {score} in {criterion.word}.{_what_was_chosen(best)}")]
    else:
        one = "is the most accurate" if criterion.name == "accuracy" else f"has the best {criterion.word}"
        one += " of the ranked methods" * (study.entries[0] is not best)
        rest = f", at {score}.{_what_was_chosen(best)}"
        doubt = STATISTICAL_TIE * (is_tested and min(gaps.values()) >= 0)
        answers = [
            _first_answer(rivals, f"It {one}{rest}{doubt}", f"They share the best {criterion.word}{rest}")
        ]
    if criterion.name in (commonest := study.commonest) and best.results[0].is_uneven:
        others = [Criterion(name) for name in dict.fromkeys([criterion.name, "accuracy"])]
        scores = _joined(f"{each.text(commonest[each.name])} in {each.word}" for each in others)
        rest = f"Always answering the commonest class would score {scores}."
        answers.append(Answer("The classes are very uneven.", rest))
    return answers + (_rival_answers(rivals, criterion) if is_tested else [])


def study_focus_answer(study: Study, ours: Entry, behind_best: Mapping[Entry, Difference]) -> Answer:
    """Say how one method stands on one data set."""
    criterion, rank = study.criterion, study.rank(ours)
    if rank is None:
        return Answer(ours.label, "is not ranked. The notes say why.")
    n_tied = sum(study.rank(entry) == rank for entry in study.rivals) - 1
    rest = f"is {_place(rank, len(study.rivals), n_tied)}, at {criterion.text(ours.metrics[criterion.name])}."
    if rank > 1 and (gap := behind_best.get(ours)):
        verdict = (
            "" if gap.p_holm is None else ", which is " + ("clear" if gap.sign else "not a clear difference")
        )
        size = signed(gap.estimate.value, criterion.scale) + " points" * (criterion.scale == 100)
        rest += f" It differs from {study.best.label} by {size}{verdict}."
    return Answer(ours.label, rest)


def curve_answer(curves: Curves) -> Answer:
    """Say where each line starts, peaks and ends."""
    criterion, phrases = curves.metrics[0], []
    for label, line in curves.lines.items():
        if len(line) > 1:
            scores = {value: line[value][criterion.name].value for value in sorted(line)}
            peak = max(scores, key=lambda value: (criterion.sign * scores[value], value == max(scores)))
            points = [
                f"{criterion.text(scores[x])} at {x:g}" for x in sorted({min(scores), peak, max(scores)})
            ]
            phrases.append(f"{label} has {_joined(points)}")
    return Answer(
        f"{criterion.title} against {curves.key} ({curves.title}):", _named(phrases, MAX_CURVES_IN_WORDS)
    )


def baseline_answers(
    study: Study,
    comparisons: Sequence[BaselineComparison],
    baseline: Baseline,
    display: DisplayNames,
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
        if each.entry in study.rivals
    ]
    tested = [outcome for outcome in outcomes if study.criterion.name in outcome.signs]
    return _outcome_answers(tested, baseline, display, study.criterion)


def standings_answers(standings: Standings, baseline: Baseline, display: DisplayNames) -> list[Answer]:
    """Say which method to use over all data sets, and what each alternative to the baseline changes."""
    methods, test, criterion = standings.methods, standings.test, standings.criterion
    rivals = [
        _Rival(
            each.label,
            each.seconds or 0,
            standings.rank(place) == 1,
            test.signs[0, place] > 0,
        )
        for place, each in enumerate(methods)
    ]
    rank = f"the best mean rank of {len(methods):,} methods over {len(standings.studies)} data sets"
    rank += f" ({test.mean_ranks[0]:.2f})"
    alone = f"It has {rank}, with a mean {criterion.word} of {criterion.text(methods[0].mean)}."
    alone += STATISTICAL_TIE * (not any(rival.is_worse for rival in rivals))
    first = _first_answer(rivals, alone, f"They share {rank}, by {criterion.word}.")
    if len(standings.studies) < (needed := datasets_needed(len(methods))):
        rest = f"With {len(methods):,} methods, Wilcoxon's test needs at least {needed} data sets for that."
        return [first, Answer("No method can be told apart from another.", rest)]
    places = {method.entries[0]: place for place, method in enumerate(methods)}
    outcomes = []
    for entry, base in pair_with_baselines(list(places), baseline):
        dims = {each.parts["dim"] for each in methods[places[entry]].entries}
        signs = {criterion.name: int(test.signs[places[entry], places[base]])}
        dim = dims.pop() if len(dims) == 1 else None
        outcomes.append(_Outcome(entry, dim, confounders(entry, base, baseline), signs))
    changes = _outcome_answers(outcomes, baseline, display, criterion)
    return [first, *_rival_answers(rivals, criterion), *changes]


def focus_answer(standings: Standings, ours: int) -> Answer:
    """Say how the method at that position does against the best other one."""
    method, theirs, text = standings.methods[ours], 0 if ours else 1, standings.criterion.text
    return Answer(
        method.label,
        f"has a mean rank of {standings.test.mean_ranks[ours]:.2f}, at {text(method.mean)}. "
        f"Against {standings.methods[theirs].label} it has {_record(standings, ours, theirs)}.",
    )


def external_answer(standings: Standings, ours: int) -> Answer:
    """Say where the method at that position stands among the published and added ones."""
    methods, text = standings.methods, standings.criterion.text
    theirs = next(place for place, method in enumerate(methods) if not method.entries)
    n_tied = sum(standings.rank(place) == standings.rank(ours) for place in range(len(methods))) - 1
    return Answer(
        _beside(method.source for method in methods),
        f"{methods[ours].label} is {_place(standings.rank(ours), len(methods), n_tied)} by mean rank over "
        f"{len(standings.studies)} data sets, at {text(methods[ours].mean)}. Against the best of those, "
        f"{methods[theirs].label} at {text(methods[theirs].mean)}, it has {_record(standings, ours, theirs)}."
        + _on_official(methods[ours].apart, methods[theirs].apart),
    )


def study_external_answer(rows: Sequence[Row], label: str) -> Answer:
    """Say the same for a method on one data set, from the rows of the table of external results."""
    ours = next(row for row in rows if row["method"] == label)
    theirs = next(row for row in rows if row["source"] != "run")
    n_tied = sum(row["rank"] == ours["rank"] for row in rows) - 1
    return Answer(
        _beside(row["source"] for row in rows),
        f"{label} is {_place(ours['rank'], len(rows), n_tied)}. The best of those is {theirs['method']}, "
        f"at {number(theirs['accuracy'])}%.{_on_official(ours, theirs)}",
    )


def _beside(sources: Iterable[str]) -> str:
    return f"Beside the {_joined(sorted(set(sources) - {'run'}, reverse=True))} results,"


def _on_official(*rows: Row) -> str:
    scores = [f"{number(row['official_split'])}%" for row in rows if "official_split" in row]
    return f" On the official split alone, the two score {_joined(scores)}." if scores else ""


def _place(rank: int, n_methods: int, n_tied: int) -> str:
    return f"number {rank} of {n_methods:,}" + f" (tied with {count(n_tied, 'other')})" * bool(n_tied)


def _record(standings: Standings, ours: int, theirs: int) -> str:
    wins, ties, losses = standings.record(ours, theirs)
    return f"{count(wins, 'win')}, {count(ties, 'tie')} and {count(losses, 'loss', 'losses')}"


def _what_was_chosen(entry: Entry) -> str:
    choices = [fold.choice for result in entry.results for fold in result.folds]
    if not any(choices):
        return ""
    if any(choice != choices[0] for choice in choices):
        return " Tuning chose its settings anew in each fold or run."
    return f" Tuning chose {', '.join(f'{key}={value}' for key, value in (choices[0] or {}).items())}."


def _first_answer(rivals: Sequence[_Rival], if_alone: str, if_tied: str) -> Answer:
    tied = [rival.label for rival in rivals if rival.is_tied]
    return Answer(f"A tie: {_named(tied)}", if_tied) if tied[1:] else Answer(f"Use {tied[0]}.", if_alone)


def _rival_answers(rivals: Sequence[_Rival], criterion: Criterion) -> list[Answer]:
    """Name the methods that are not clearly behind the best, the fastest of those, and the others."""
    answers = []
    if close := [rival.label for rival in rivals if not rival.is_worse and not rival.is_tied]:
        answers.append(
            Answer(f"Cannot be told apart from {'them' if rivals[1].is_tied else 'it'}:", _named(close))
        )
    fastest = min((rival for rival in rivals if not rival.is_worse), key=lambda rival: rival.seconds)
    if fastest.seconds < MAX_TIME_SHARE * rivals[0].seconds:
        rest = f"{fastest.label} takes {fastest.seconds:.2f} seconds instead of {rivals[0].seconds:.2f}."
        answers.append(Answer("The fastest of these:", rest))
    if worse := [rival.label for rival in rivals if rival.is_worse]:
        lead = "less accurate" if criterion.name == "accuracy" else f"worse in {criterion.word}"
        answers.append(Answer(f"Clearly {lead}:", _named(worse)))
    return answers


def _outcome_answers(
    outcomes: Sequence[_Outcome],
    baseline: Baseline,
    display: DisplayNames,
    criterion: Criterion,
) -> list[Answer]:
    """Write a sentence for each alternative, or for each of its variants where there are few."""

    def variant(outcome: _Outcome) -> str:
        return outcome.entry.name.label(["dim"])

    rivals = grouped(outcomes, lambda each: describe_choices(rival_choices(each.entry, baseline), display))
    is_detailed = len(set(map(variant, outcomes))) <= MAX_SENTENCES
    answers = []
    for rival, members in sorted(rivals.items(), key=lambda pair: pair[0].casefold()):
        variants = grouped(members, variant)
        for name, part in sorted(variants.items()) if is_detailed else [("", members)]:
            detail = f" ({display.shown(name)})" if name and len(variants) > 1 else ""
            lead = f"{rival}{detail} against {describe_choices(baseline, display)}:"
            is_one = len(set(map(variant, part))) == 1
            clauses = [(_by_dimension if is_one else _by_count)(part, each) for each in criterion.headline]
            rest = "; ".join(filter(None, clauses)) + "."
            if others := sorted({key for outcome in part for key in outcome.confounders}):
                rest += f" The methods compared also differ in {_joined(others)}."
            answers.append(
                Answer(lead.replace("no reduction", "No reduction", rival == "no reduction"), rest)
            )
    return answers


def _by_dimension(outcomes: Sequence[_Outcome], metric: Criterion) -> str:
    """Write, for example, "no clear change in accuracy at 5 and 8 dimensions, clearly worse at 2"."""
    tested = (each for each in outcomes if metric.name in each.signs)
    by_sign = grouped(tested, lambda each: each.signs[metric.name])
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


def _by_count(outcomes: Sequence[_Outcome], metric: Criterion) -> str:
    """Write, for example, "clearly better accuracy in 4 of 30 comparisons, no clear change in 26"."""
    signs = [outcome.signs[metric.name] for outcome in outcomes if metric.name in outcome.signs]
    return ", ".join(
        f"{VERDICTS[sign]} in {signs.count(sign):,}"
        if place
        else f"{_verdict(sign, metric)} in {signs.count(sign):,} of {count(len(signs), 'comparison')}"
        for place, sign in enumerate(sorted(set(signs), reverse=True))
    )


def _verdict(sign: int, metric: Criterion) -> str:
    return f"{VERDICTS[sign]} {'in ' * (sign == 0)}{metric.word}"


def _named(names: Sequence[str], limit: int = MAX_NAMED) -> str:
    return "; ".join(names[:limit]) + f"; and {len(names) - limit:,} more" * (len(names) > limit) + "."


def _joined(words: Iterable[str]) -> str:
    *others, last = words
    return f"{', '.join(others)} and {last}" if others else last
