"""The section of one study."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from owbench.plots.confusion import plot_confusion
from owbench.report.answers import (
    baseline_answers,
    best_answers,
    curve_answer,
    study_external_answer,
    study_focus_answer,
)
from owbench.report.comparisons import BaselineComparison, against_best, compare, describe_choices
from owbench.report.contents import Picture, ReportOptions, Section, Topic
from owbench.report.curves import Curves
from owbench.report.entries import Entry
from owbench.report.figures.differences import plot_differences
from owbench.report.figures.mistakes import plot_mistakes
from owbench.report.figures.timing import plot_time
from owbench.report.notes import coverage_warning, describe_study, sharing_warning, study_notes
from owbench.report.sections.curves import curve_topics
from owbench.report.studies import Study
from owbench.report.table import ReportTable
from owbench.report.tables import differences, errors, scores
from owbench.results.mistakes import read_mistakes
from owbench.words import count

MAX_DISTANCE_TABLES = 12


def study_section(
    study: Study,
    studies: Sequence[Study],
    options: ReportOptions,
    curves: Sequence[Curves],
    with_figures: bool,
    is_level: bool,
) -> Section:
    """Plan the answers, cautions, tables and figures of one study among all the `studies`.

    `is_level` says that it is one level of a swept perturbation, which needs no figures of its own.
    """
    comparisons, behind_best = compare(study, options.baseline), against_best(study)
    notes, sharing = study_notes(study, comparisons, studies), sharing_warning([study])
    focus = options.focused([*study.rivals, *study.entries])
    external = scores.beside_external(study, options.external) if study.criterion.is_accuracy else None
    planned = [
        _leaderboard(study, scores.leaderboard(study, behind_best)).with_tables(notes=notes),
        *curve_topics(curves),
        _distances(study, options),
        external and Topic("Beside results from elsewhere", [external], text=" ".join(external.notes)),
        _against_baseline(study, comparisons, options).with_tables(notes=notes) if comparisons else None,
        _errors(study, focus or study.best),
        _against_time(study),
        _by_group(study),
    ]
    topics = [topic.with_tables(warning=sharing) for topic in planned if topic]
    if is_level or not with_figures:
        topics = [topic for topic in map(Topic.without_figures, topics) if topic.items or topic.text]
        if not is_level:
            option = shlex.quote(f"dataset={study.dataset}")
            notes = [*notes, f"For this data set's figures, add {option} to owbench report."]
    answers = best_answers(study, behind_best)
    answers += [study_focus_answer(study, focus, behind_best)] if focus else []
    answers += [curve_answer(each) for each in curves if each.key != "dim"]
    answers += baseline_answers(study, comparisons, options.baseline, options.display)
    answers += [study_external_answer(external.rows, (focus or study.best).label)] if external else []
    warnings = list(filter(None, [sharing, coverage_warning(study)]))
    notes = list(dict.fromkeys([*warnings, *notes]))
    return Section(study.slug, study.title, describe_study(study), answers, notes, topics, warnings, is_level)


def _leaderboard(study: Study, leaderboard: ReportTable) -> Topic:
    extras = {}
    if deviations := scores.deviations(study):
        extras["standard deviations"] = deviations
    if len(study.results) > len(study.entries):
        extras["every run"] = scores.single_runs(study)
    if (papers := scores.beside_papers(study)).rows:
        extras["every published figure, beside ours"] = papers
    return Topic("Leaderboard", [leaderboard], list(extras.values()), "; ".join(extras).capitalize())


def _distances(study: Study, options: ReportOptions) -> Topic | None:
    tables = scores.distances_by_classifier(study, options.display)[:MAX_DISTANCE_TABLES]
    if not tables:
        return None
    captioned = [replace(table, caption=f"{table.title}. {table.caption}") for table in tables]
    return Topic(
        "Distances by classifier", captioned[:1], captioned[1:], count(len(tables) - 1, "more table")
    )


def _against_baseline(
    study: Study, comparisons: Sequence[BaselineComparison], options: ReportOptions
) -> Topic:
    name = describe_choices(options.baseline, options.display)
    table = differences.differences(study, comparisons, name)
    if comparisons[0].differences[study.criterion.name].p_holm is None:
        return Topic(f"Against {name}", [table])
    caption = "Each method minus its baseline, with 95% intervals. Colours follow the Holm-corrected test."
    picture = Picture(
        table.name, caption, partial(plot_differences, comparisons, study.criterion, table.title)
    )
    return Topic(f"Against {name}", [picture, table])


def _errors(study: Study, entry: Entry) -> Topic:
    confusion = entry.confusion()
    n_errors = int(confusion.sum() - confusion.trace())
    text = f"{entry.label} made {count(n_errors, 'error')} in {count(int(confusion.sum()), 'prediction')}."
    caption = f"The confusion matrix of {entry.label}."
    items: list[ReportTable | Picture] = [
        Picture(f"{study.slug}-confusion", caption, partial(plot_confusion, confusion, entry.classes)),
        *([errors.confused_pairs(study, entry, confusion)] if n_errors else []),
        errors.class_scores(study, entry, confusion),
    ]
    folders = [result.folder for result in entry.results if result.folder]
    if mistakes := next(filter(None, map(read_mistakes, folders)), None):
        caption = (
            "The worst mistakes, each beside the nearest training sequence of the predicted class and of the "
            "true class. A mistake that looks like the predicted class may have a wrong label."
        )
        items.append(Picture(f"{study.slug}-mistakes", caption, partial(plot_mistakes, mistakes)))
    files = sorted(folders[0].glob("[!.]*")) if len(folders) == 1 else []
    return Topic(f"Errors of {entry.label}", items, text=text, files=files)


def _against_time(study: Study) -> Topic | None:
    if len(study.entries) < 2:
        return None
    caption = "The line joins the methods that beat every faster one. Cached stages count in full."
    picture = Picture(f"{study.slug}-time", caption, partial(plot_time, study))
    return Topic(f"{study.criterion.title} against time", [picture])


def _by_group(study: Study) -> Topic | None:
    if study.best.unit != "group":
        return None
    first, *others = scores.group_scores(study)
    return Topic("Scores by group", [first], others, "Other scores by group")
