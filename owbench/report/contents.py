"""What the report holds, section by section, apart from how it is written out."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import partial

from matplotlib.figure import Figure

from owbench.report import tables, wording
from owbench.report.comparisons import Baseline, Comparison, compare
from owbench.report.figures.critical_difference import MOST_METHODS, plot_critical_difference
from owbench.report.figures.differences import plot_differences
from owbench.report.figures.dimensions import dimension_sweeps, plot_dimensions
from owbench.report.figures.looks import Looks
from owbench.report.figures.timing import plot_time
from owbench.report.ranking import rank_methods
from owbench.report.studies import Study, slugify
from owbench.report.table import Table
from owbench.words import count

# Further dimension sweeps are folded away on the page.
OPEN_SWEEPS = 2


@dataclass(frozen=True)
class Picture:
    """A figure yet to be drawn, so that only one is in memory at a time."""

    name: str
    caption: str
    draw: Callable[[], Figure]


@dataclass(frozen=True)
class Topic:
    """A heading and what stands under it. The page shows `extras` only when asked for `extras_title`."""

    title: str
    items: Sequence[Table | Picture]
    extras: Sequence[Table | Picture] = ()
    extras_title: str = ""


@dataclass(frozen=True)
class Section:
    slug: str
    title: str
    facts: str
    answers: list[wording.Answer]
    notes: list[str]
    topics: list[Topic]

    @property
    def items(self) -> list[Table | Picture]:
        return [item for topic in self.topics for item in (*topic.items, *topic.extras)]


def plan_sections(studies: Sequence[Study], baseline: Baseline) -> list[Section]:
    """A section per study, after one that spans them where there are several."""
    looks = Looks([run for study in studies for run in study.runs])
    sections = [_study_section(study, studies, baseline, looks) for study in studies]
    return [_spanning_section(studies), *sections] if len(studies) > 1 else sections


def _spanning_section(studies: Sequence[Study]) -> Section:
    ranking = rank_methods(studies)
    notes = wording.spanning_notes(studies, ranking)
    topics = [Topic("The winner on each", [replace(tables.overview(studies), notes=notes)])]
    if ranking:
        caption = "A bar joins methods that the Friedman and Nemenyi tests cannot tell apart at the 5% level."
        if len(ranking.methods) > MOST_METHODS:
            caption += f" The best {MOST_METHODS} of {len(ranking.methods)} are drawn."
        diagram = Picture("critical-difference", caption, partial(plot_critical_difference, ranking))
        ranks = replace(tables.mean_ranks(ranking), notes=notes)
        topics.insert(0, Topic("Critical-difference diagram", [diagram], [ranks], "Every method's rank"))
    n_runs = sum(len(study.runs) for study in studies)
    n_datasets = len({study.result.data_digest for study in studies})
    facts = f"{count(n_runs, 'run')} · {count(n_datasets, 'data set')}"
    # A study's slug has no capitals, so none can clash with this one.
    return Section("Overall", "Overall", facts, [wording.ranking_answer(ranking)], notes, topics)


def _study_section(study: Study, studies: Sequence[Study], baseline: Baseline, looks: Looks) -> Section:
    comparisons = compare(study, baseline)
    notes = wording.study_notes(study, comparisons, studies)
    topics = [
        _leaderboard(study, notes),
        _does_it_help(study, comparisons, baseline, notes),
        _against_dimension(study, looks),
        _against_time(study, looks),
        _by_group(study),
    ]
    answers = [wording.best_answer(study), *wording.help_answers(study, comparisons, baseline)]
    facts = wording.describe_study(study)
    return Section(study.slug, study.title, facts, answers, notes, [topic for topic in topics if topic])


def _leaderboard(study: Study, notes: list[str]) -> Topic:
    published = replace(tables.beside_published(study), notes=notes)
    extras = [published] if published.rows else []
    leaderboard = replace(tables.leaderboard(study), notes=notes)
    return Topic("Leaderboard", [leaderboard], extras, "Every published figure, beside ours")


def _does_it_help(
    study: Study, comparisons: Sequence[Comparison], baseline: Baseline, notes: list[str]
) -> Topic | None:
    if not comparisons:
        return None
    table = replace(tables.differences(study, comparisons, baseline), notes=notes)
    caption = "Each method less its baseline, with 95% intervals. Colours follow the Holm-corrected test."
    picture = Picture(table.name, caption, partial(plot_differences, comparisons, table.title))
    verdicts = replace(tables.verdicts(study, comparisons, baseline), notes=notes)
    summary = [verdicts] if 2 * len(verdicts.rows) <= len(comparisons) else []
    return Topic("Does this help?", [*summary, picture, table])


def _against_dimension(study: Study, looks: Looks) -> Topic | None:
    caption = (
        "A dashed line has no dimension to vary; bands, where drawn, are 95% intervals. "
        "A peak read off these curves is picked on test scores."
    )
    pictures: list[Picture] = []
    for shared, runs in dimension_sweeps(study).items():
        name = f"{study.slug}-dimension-{slugify(shared)}"
        if any(picture.name == name for picture in pictures):
            name += f"-{runs[0].result.identity[:6]}"
        pictures.append(
            Picture(name, caption, partial(plot_dimensions, runs, f"{study.title}: {shared}", looks))
        )
    if not pictures:
        return None
    more = count(len(pictures) - OPEN_SWEEPS, "more figure")
    return Topic("Accuracy and MAP against dimension", pictures[:OPEN_SWEEPS], pictures[OPEN_SWEEPS:], more)


def _against_time(study: Study, looks: Looks) -> Topic:
    caption = "The line joins the runs that no faster run matches. Shared stages count in full for each run."
    return Topic(
        "Accuracy against time", [Picture(f"{study.slug}-time", caption, partial(plot_time, study, looks))]
    )


def _by_group(study: Study) -> Topic | None:
    if study.unit != "group":
        return None
    accuracy, *others = tables.group_scores(study)
    return Topic("Scores by group", [accuracy], others, "Balanced accuracy and MAP by group")
