"""The section that compares methods over data sets."""

from collections.abc import Mapping, Sequence
from functools import partial
from itertools import combinations

from owbench.report.answers import Answer, curve_answer, external_answer, focus_answer, standings_answers
from owbench.report.contents import Picture, ReportOptions, Section, Topic
from owbench.report.criterion import choose_criterion
from owbench.report.curves import Curves, mean_curves
from owbench.report.external import CREDIT
from owbench.report.figures.critical_difference import MAX_METHODS, plot_critical_difference
from owbench.report.figures.scatter import plot_pair
from owbench.report.figures.timing import plot_rank_against_time
from owbench.report.notes import overall_notes, sharing_warning
from owbench.report.sections.curves import curve_topics
from owbench.report.standings import ACCURACY, Standings, rank_methods, rank_with_external
from owbench.report.statistics.ranks import datasets_needed
from owbench.report.studies import Study, slugify, unique
from owbench.report.tables import overall
from owbench.words import count, listed

MAX_CURVE_ANSWERS = 4
MAX_SCATTER_PLOTS = 10
MAX_EXTERNAL_SCATTER_PLOTS = 3
EXTERNAL_SUFFIX = "-external"


def overall_section(
    studies: Sequence[Study],
    options: ReportOptions,
    within: Mapping[Study, Sequence[Curves]],
    across: Sequence[Curves],
    with_figures: bool,
) -> Section:
    """Draw the curves across studies, rank the methods that ran here, and then rank them beside others.

    The two rankings are separate, so that twenty published methods do not weaken the corrected tests between
    the user's own. `within` holds each study's own curves. Without figures, only mean curves are drawn.
    """
    criterion = choose_criterion([entry for study in studies for entry in study.entries], options.metric)
    standings = rank_methods(studies, options.display, criterion)
    wider = rank_with_external(studies, options.external, options.display) if criterion.is_accuracy else None
    own = [curves for study in (standings.studies if standings else studies) for curves in within[study]]
    means = list(mean_curves([*across, *own]))
    notes = overall_notes(studies, standings)
    told = [curves for curves in means if curves.key != "dim"] or across
    answers = [curve_answer(curves) for curves in told[:MAX_CURVE_ANSWERS]]
    topics = curve_topics([*means, *across] if with_figures else means)
    topics += [] if with_figures else [topic.without_figures() for topic in curve_topics(across)]
    if standings:
        answers = standings_answers(standings, options.baseline, options.display) + answers
        if options.focused([method.entries[0] for method in standings.methods]):
            answers.append(focus_answer(standings, _focus_position(standings, options)))
        warning = sharing_warning(standings.studies)
        topics += [
            topic.with_tables(notes=notes, warning=warning) for topic in _own_topics(standings, options)
        ]
    if wider:
        answers.append(external_answer(wider, _focus_position(wider, options)))
        topics.append(_external_topic(wider, options))
    overview = Topic("The winner on each data set", [overall.overview(studies)])
    topics.append(overview.with_tables(notes=notes, warning=sharing_warning(studies)))
    if not answers:
        answers = [Answer("Runs on different data or splits are never pooled.", "Each has its own section.")]
    n_runs = len({result.identity for study in studies for result in study.results})
    facts = f"{count(n_runs, 'run')} · {count(len({study.origin for study in studies}), 'data set')}"
    warnings = list(filter(None, [sharing_warning(studies)]))
    # A study's slug has no capitals, so none can clash with this one.
    return Section("Overall", "Overall", facts, answers, warnings + notes, topics, warnings)


def _own_topics(standings: Standings, options: ReportOptions) -> list[Topic]:
    n_methods, first = len(standings.methods), _focus_position(standings, options)
    pairs = list(combinations(range(n_methods), 2))
    if options.focus or len(pairs) > MAX_SCATTER_PLOTS:
        pairs = [(first, other) for other in range(n_methods) if other != first][:MAX_SCATTER_PLOTS]
    caption = "The line joins the methods that rank better than every faster one."
    time = Picture("rank-time", caption, partial(plot_rank_against_time, standings))
    # Unless the user chose a metric, there is always a table of accuracy.
    plain = (
        None
        if options.metric or standings.criterion == ACCURACY
        else rank_methods(standings.studies, options.display)
    )
    extras = [overall.by_dataset(plain, "")] if plain else []
    return [
        Topic("Ranks", [overall.mean_ranks(standings, ""), _diagram(standings, "")]),
        Topic(
            f"{standings.criterion.title} by data set",
            [overall.by_dataset(standings, "")],
            extras,
            "Accuracy",
        ),
        Topic(
            "Wins, ties and losses",
            [overall.pairs(standings, "")],
            gallery=_scatter_plots(standings, pairs, ""),
        ),
        Topic("Mean rank against time", [time]),
    ]


def _external_topic(standings: Standings, options: ReportOptions) -> Topic:
    notes = [CREDIT] if any(method.source == "published" for method in standings.methods) else []
    if names := listed(method.label for method in standings.incomplete if None in method.scores):
        notes.append(f"Not ranked, for lack of a result on each of these data sets: {names}.")
    if len(standings.studies) < (needed := datasets_needed(len(standings.methods))):
        hint = " To compare with fewer, name them, as in published=HC2,ROCKET." * (CREDIT in notes)
        notes.append(f"To tell any of {len(standings.methods)} methods apart takes {needed} data sets.{hint}")
    others = [place for place, method in enumerate(standings.methods) if not method.entries]
    pairs = [(_focus_position(standings, options), other) for other in others[:MAX_EXTERNAL_SCATTER_PLOTS]]
    tables = (overall.mean_ranks, overall.by_dataset, overall.pairs)
    ranks, accuracies, records = (table(standings, EXTERNAL_SUFFIX) for table in tables)
    return Topic(
        "Beside results from elsewhere",
        [ranks, _diagram(standings, EXTERNAL_SUFFIX)],
        [accuracies, records],
        "Accuracy by data set, and wins, ties and losses",
        gallery=_scatter_plots(standings, pairs, EXTERNAL_SUFFIX),
        text=" ".join(notes),
    ).with_tables(notes=notes, warning=sharing_warning(standings.studies))


def _focus_position(standings: Standings, options: ReportOptions) -> int:
    """Return the position of the method in focus, or else of the best that ran here."""
    places = {method.entries[0]: place for place, method in enumerate(standings.methods) if method.entries}
    return places[options.focused(list(places)) or next(iter(places))]


def _diagram(standings: Standings, suffix: str) -> Picture:
    p_value = standings.test.friedman_p
    friedman = "p < 0.001" if p_value < 0.001 else f"p = {p_value:.3f}"
    caption = (
        "Critical-difference diagram. A bar joins methods that Wilcoxon's test with Holm's correction cannot "
        f"tell apart at the 5% level. Friedman's test gives {friedman}."
    )
    if len(standings.methods) > MAX_METHODS:
        caption += f" The best {MAX_METHODS} of {len(standings.methods):,} methods are drawn."
    return Picture(f"critical-difference{suffix}", caption, partial(plot_critical_difference, standings))


def _scatter_plots(standings: Standings, pairs: Sequence[tuple[int, int]], suffix: str) -> list[Picture]:
    pictures: dict[str, Picture] = {}
    for first, second in pairs:
        ours, theirs = standings.methods[first].label, standings.methods[second].label
        name = unique(f"scatter{suffix}-{slugify(ours)}-vs-{slugify(theirs)}", pictures)
        caption = f"{ours} against {theirs}, with a point for each data set."
        pictures[name] = Picture(name, caption, partial(plot_pair, standings, first, second))
    return list(pictures.values())
