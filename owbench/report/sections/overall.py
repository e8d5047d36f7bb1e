"""The section that compares methods over data sets."""

from collections.abc import Sequence
from functools import partial
from itertools import combinations

from owbench.report.answers import Answer, external_answer, focus_answer, ranking_answers
from owbench.report.contents import Options, Picture, Section, Topic, with_notes
from owbench.report.external import CREDIT
from owbench.report.figures.critical_difference import MAX_METHODS, plot_critical_difference
from owbench.report.figures.scatter import plot_pair
from owbench.report.figures.timing import plot_rank_against_time
from owbench.report.notes import overall_notes
from owbench.report.ranking import Ranking, rank_methods, rank_with_external
from owbench.report.statistics.ranks import datasets_needed
from owbench.report.studies import Study, slugify
from owbench.report.tables import overall
from owbench.words import count, listed, suggest

MAX_SCATTER_PLOTS = 10
MAX_EXTERNAL_SCATTER_PLOTS = 3
EXTERNAL_SUFFIX = "-external"


def overall_section(studies: Sequence[Study], options: Options) -> Section:
    """Rank the methods that ran here, and then rank them beside those that ran elsewhere.

    The two rankings are separate, so that twenty published methods do not weaken the corrected tests between
    the user's own.
    """
    ranking = rank_methods(studies, options.display)
    wider = rank_with_external(studies, options.external, options.display)
    if options.focus and not (ranking or wider):
        raise ValueError("focus= chooses the scatter plots, but no methods can be ranked over data sets.")
    notes = overall_notes(studies, ranking)
    answers: list[Answer] = []
    topics: list[Topic] = []
    if ranking:
        answers += ranking_answers(ranking, options.baseline, options.display)
        if position := _focus_position(ranking, options.focus):
            answers.append(focus_answer(ranking, position))
        topics += _own_topics(ranking, options.focus, notes)
    if wider:
        answers.append(external_answer(wider, _focus_position(wider, options.focus)))
        topics.append(_external_topic(wider, options.focus))
    topics.append(Topic("The winner on each data set", [with_notes(overall.overview(studies), notes)]))
    if not answers:
        answers = [Answer("Runs on different data or splits are never pooled.", "Each has its own section.")]
    n_runs = len({result.identity for study in studies for result in study.results})
    facts = f"{count(n_runs, 'run')} · {count(len({study.origin for study in studies}), 'data set')}"
    # A study's slug has no capitals, so none can clash with this one.
    return Section("Overall", "Overall", facts, answers, notes, topics)


def _own_topics(ranking: Ranking, focus: str | None, notes: Sequence[str]) -> list[Topic]:
    n_methods, first = len(ranking.methods), _focus_position(ranking, focus)
    pairs = list(combinations(range(n_methods), 2))
    if focus or len(pairs) > MAX_SCATTER_PLOTS:
        pairs = [(first, other) for other in range(n_methods) if other != first][:MAX_SCATTER_PLOTS]
    caption = "The line joins the methods that rank better than every faster one."
    time = Picture("rank-time", caption, partial(plot_rank_against_time, ranking))
    ranks, accuracies, records = (
        with_notes(table(ranking, ""), notes)
        for table in (overall.mean_ranks, overall.accuracies, overall.pairs)
    )
    return [
        Topic("Ranks", [ranks, _diagram(ranking, "")]),
        Topic("Accuracy by data set", [accuracies]),
        Topic("Wins, ties and losses", [records], gallery=_scatter_plots(ranking, pairs, "")),
        Topic("Mean rank against time", [time]),
    ]


def _external_topic(ranking: Ranking, focus: str | None) -> Topic:
    notes = [CREDIT] if any(method.source == "published" for method in ranking.methods) else []
    if ranking.incomplete:
        names = listed(method.label for method in ranking.incomplete)
        notes.append(f"Not ranked, for lack of a result on each of these data sets: {names}.")
    if len(ranking.studies) < (needed := datasets_needed(len(ranking.methods))):
        hint = " To compare with fewer, name them, as in published=HC2,ROCKET." * (CREDIT in notes)
        notes.append(f"To tell any of {len(ranking.methods)} methods apart takes {needed} data sets.{hint}")
    others = [place for place, method in enumerate(ranking.methods) if not method.entries]
    pairs = [(_focus_position(ranking, focus), other) for other in others[:MAX_EXTERNAL_SCATTER_PLOTS]]
    ranks, accuracies, records = (
        with_notes(table(ranking, EXTERNAL_SUFFIX), notes)
        for table in (overall.mean_ranks, overall.accuracies, overall.pairs)
    )
    return Topic(
        "Beside results from elsewhere",
        [ranks, _diagram(ranking, EXTERNAL_SUFFIX)],
        [accuracies, records],
        "Accuracy by data set, and wins, ties and losses",
        gallery=_scatter_plots(ranking, pairs, EXTERNAL_SUFFIX),
        text=" ".join(notes),
    )


def _focus_position(ranking: Ranking, focus: str | None) -> int:
    """Find the method of that name, or the best one that has that word in its name."""
    if focus is None:
        return ranking.best_run
    names = {
        place: (method.label, method.entries[0].general_name)
        for place, method in enumerate(ranking.methods)
        if method.entries
    }
    matches = [place for place in names if focus in names[place]]
    matches += [place for place in names if focus in " ".join(names[place]).split()]
    if not matches:
        known = [label for label, _ in names.values()]
        raise ValueError(f"focus={focus} names no ranked method. {suggest(focus, known)}")
    return matches[0]


def _diagram(ranking: Ranking, suffix: str) -> Picture:
    p_value = ranking.test.friedman_p
    friedman = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    caption = (
        "Critical-difference diagram. A bar joins methods that Wilcoxon's test with Holm's correction cannot "
        f"tell apart at the 5% level. Friedman's test gives {friedman}."
    )
    if len(ranking.methods) > MAX_METHODS:
        caption += f" The best {MAX_METHODS} of {len(ranking.methods):,} methods are drawn."
    return Picture(f"critical-difference{suffix}", caption, partial(plot_critical_difference, ranking))


def _scatter_plots(ranking: Ranking, pairs: Sequence[tuple[int, int]], suffix: str) -> list[Picture]:
    pictures: dict[str, Picture] = {}
    for first, second in pairs:
        ours, theirs = ranking.methods[first].label, ranking.methods[second].label
        name = f"scatter{suffix}-{slugify(ours)}-vs-{slugify(theirs)}"
        name += f"-{len(pictures)}" * (name in pictures)
        caption = f"{ours} against {theirs}, with a point for each data set."
        pictures[name] = Picture(name, caption, partial(plot_pair, ranking, first, second))
    return list(pictures.values())
