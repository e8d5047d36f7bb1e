"""The section of one study."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from owbench.plots import plot_confusion
from owbench.report.answers import baseline_answers, best_answers, standing_answer
from owbench.report.comparisons import Comparison, against_best, compare, describe_choices
from owbench.report.contents import Options, Picture, Section, Topic, with_notes
from owbench.report.figures.differences import plot_differences
from owbench.report.figures.dimensions import dimension_sweeps, plot_dimensions
from owbench.report.figures.looks import Looks
from owbench.report.figures.mistakes import plot_mistakes
from owbench.report.figures.timing import plot_time
from owbench.report.notes import coverage_warning, describe_study, study_notes
from owbench.report.studies import Study, slugify
from owbench.report.table import Table
from owbench.report.tables import differences, errors, scores
from owbench.results.mistakes import read_mistakes
from owbench.words import count

# Further dimension sweeps are folded away on the page, and those past the maximum are not drawn.
OPEN_SWEEPS = 2
MAX_SWEEPS = 12


def study_section(
    study: Study, studies: Sequence[Study], options: Options, looks: Looks, with_figures: bool
) -> Section:
    """Plan the answers, cautions, tables and figures of one study among all the `studies`."""
    comparisons, behind_best = compare(study, options.baseline), against_best(study)
    notes = study_notes(study, comparisons, studies)
    external = scores.beside_external(study, options.external)
    planned = [
        _leaderboard(study, with_notes(scores.leaderboard(study, behind_best), notes), notes),
        _distances(study, options),
        Topic("Beside results from elsewhere", [external], text=" ".join(external.notes))
        if external
        else None,
        _against_baseline(study, comparisons, options, notes),
        _against_dimension(study, looks),
        _errors(study),
        _against_time(study, looks),
        _by_group(study),
    ]
    topics = [topic for topic in planned if topic]
    if not with_figures:
        topics = [topic for topic in map(_without_figures, topics) if topic.items or topic.text]
        option = shlex.quote(f"dataset={study.dataset}")
        notes = [*notes, f"For this data set's figures, add {option} to owbench report."]
    answers = best_answers(study, behind_best)
    answers += baseline_answers(study, comparisons, options.baseline, options.display)
    answers += [standing_answer(external.rows)] if external else []
    facts, warning = describe_study(study), coverage_warning(study)
    return Section(study.slug, study.title, facts, answers, notes, topics, warning)


def _without_figures(topic: Topic) -> Topic:
    items, extras = (
        [each for each in part if isinstance(each, Table)] for part in (topic.items, topic.extras)
    )
    return replace(topic, items=items, extras=extras)


def _leaderboard(study: Study, leaderboard: Table, notes: Sequence[str]) -> Topic:
    extras = {}
    if len(study.results) > len(study.entries):
        extras["every run"] = scores.single_runs(study)
    if (papers := scores.beside_papers(study)).rows:
        extras["every published figure, beside ours"] = with_notes(papers, notes)
    return Topic("Leaderboard", [leaderboard], list(extras.values()), ", and ".join(extras).capitalize())


def _distances(study: Study, options: Options) -> Topic | None:
    tables = scores.distances_by_classifier(study, options.display)[:MAX_SWEEPS]
    if not tables:
        return None
    captioned = [replace(table, caption=f"{table.title}. {table.caption}") for table in tables]
    return Topic(
        "Distances by classifier", captioned[:1], captioned[1:], count(len(tables) - 1, "more table")
    )


def _against_baseline(
    study: Study, comparisons: Sequence[Comparison], options: Options, notes: Sequence[str]
) -> Topic | None:
    if not comparisons:
        return None
    name = describe_choices(options.baseline, options.display)
    table = with_notes(differences.differences(study, comparisons, name), notes)
    caption = "Each method minus its baseline, with 95% intervals. Colours follow the Holm-corrected test."
    picture = Picture(table.name, caption, partial(plot_differences, comparisons, table.title))
    verdicts = with_notes(differences.verdicts(study, comparisons, options.baseline, options.display), notes)
    summary = [verdicts] if 2 * len(verdicts.rows) <= len(comparisons) else []
    return Topic(f"Against {name}", [*summary, picture, table])


def _against_dimension(study: Study, looks: Looks) -> Topic | None:
    caption = (
        "A dashed line has no dimension to vary. Bands, where drawn, are 95% intervals. "
        "Choosing a dimension from these curves is choosing on test scores."
    )
    sweeps, pictures = dimension_sweeps(study), dict[str, Picture]()
    for shared, entries in list(sweeps.items())[:MAX_SWEEPS]:
        name = f"{study.slug}-dimension-{slugify(shared)}"
        name += f"-{len(pictures)}" * (name in pictures)
        draw = partial(plot_dimensions, entries, f"{study.title}: {shared}", looks)
        pictures[name] = Picture(name, caption, draw)
    if not pictures:
        return None
    drawn = list(pictures.values())
    more = count(len(drawn) - OPEN_SWEEPS, "more figure")
    text = f"The {MAX_SWEEPS} most accurate of {len(sweeps):,} sweeps are drawn." * (len(sweeps) > MAX_SWEEPS)
    return Topic("Scores against dimension", drawn[:OPEN_SWEEPS], drawn[OPEN_SWEEPS:], more, text=text)


def _errors(study: Study) -> Topic:
    best, confusion = study.best, study.best.confusion()
    n_errors = int(confusion.sum() - confusion.trace())
    text = f"{best.label} made {count(n_errors, 'error')} in {count(int(confusion.sum()), 'prediction')}."
    caption = f"The confusion matrix of {best.label}."
    items: list[Table | Picture] = [
        Picture(f"{study.slug}-confusion", caption, partial(plot_confusion, confusion, best.classes)),
        *([errors.confused_pairs(study, confusion)] if n_errors else []),
        errors.class_scores(study, confusion),
    ]
    folders = [result.folder for result in best.results if result.folder]
    if mistakes := next(filter(None, map(read_mistakes, folders)), None):
        caption = (
            "The worst mistakes, each beside the nearest training sequence of the predicted class and of the "
            "true class. A mistake that looks like the predicted class may have a wrong label."
        )
        items.append(Picture(f"{study.slug}-mistakes", caption, partial(plot_mistakes, mistakes)))
    files = sorted(folders[0].glob("[!.]*")) if len(folders) == 1 else []
    return Topic("The winner's errors" if len(study.entries) > 1 else "Errors", items, text=text, files=files)


def _against_time(study: Study, looks: Looks) -> Topic | None:
    if len(study.entries) < 2:
        return None
    caption = "The line joins the methods that beat every faster one. Cached stages count in full."
    picture = Picture(f"{study.slug}-time", caption, partial(plot_time, study, looks))
    return Topic("Accuracy against time", [picture])


def _by_group(study: Study) -> Topic | None:
    if study.best.unit != "group":
        return None
    accuracy, *others = scores.group_scores(study)
    return Topic("Scores by group", [accuracy], others, "Other scores by group")
