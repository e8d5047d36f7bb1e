"""The report's sentences: the answers, and the cautions that go with them."""

from collections.abc import Sequence
from typing import NamedTuple

from owbench.report.comparisons import (
    DEFAULT_BASELINE,
    Baseline,
    Comparison,
    corrected_differences,
    describe_baseline,
    is_baseline,
)
from owbench.report.published import published_source
from owbench.report.ranking import Ranking
from owbench.report.runs import HEADLINE_METRICS
from owbench.report.statistics.inference import ALPHA, Estimate
from owbench.report.studies import Study
from owbench.report.table import percent, points
from owbench.words import count

FEW_UNITS = 10
MOST_WARNINGS = 4
TUNED_NOTE = (
    "Tuned methods meet untuned ones here. A tuned method had its settings chosen on the training data "
    "and an untuned one did not, so part of a gap between them may be the tuning."
)


class Answer(NamedTuple):
    """The page sets `lead` in bold."""

    lead: str
    rest: str


def describe_study(study: Study) -> str:
    result = study.result
    tested = count(study.runs[0].n_sequences, "test sequence")
    if study.unit != "sequence":
        tested += f" in {count(study.n_units, study.unit)}"
    facts = [count(len(study.runs), "run"), tested, f"{len(result.predictions.classes)} classes"]
    if len(result.folds) > 1:
        facts.append(f"means of {len(result.folds)} folds")
    return " · ".join([*facts, f"data {result.data_digest[:6]}", f"split {result.split_digest[:6]}"])


def best_answer(study: Study) -> Answer:
    best, *others = study.runs
    accuracy = best.estimates["accuracy"]
    score = f"{percent(accuracy.value)}%"
    if accuracy.low is not None and accuracy.high is not None:
        score += f" (95% interval {percent(accuracy.low, 1)} to {percent(accuracy.high, 1)})"
    if not others:
        return Answer(best.label, f"has an accuracy of {score}.")
    sentence = f"is the most accurate, at {score}."
    if study.n_units < 2:
        return Answer(best.label, sentence)
    leads = corrected_differences([(best, other) for other in others], "accuracy")
    close = sum(not difference.sign for difference in leads.values())
    if close == 0:
        lead = "Every other run is clearly behind it."
    elif close == len(others):
        lead = "No other run is clearly behind it."
    else:
        lead = f"Of the other {len(others)} runs, {close} cannot be told apart from it."
    return Answer(best.label, f"{sentence} {lead}")


def help_answers(study: Study, comparisons: Sequence[Comparison], baseline: Baseline) -> list[Answer]:
    name = describe_baseline(baseline)
    if not comparisons:
        if is_baseline(study.runs[0], baseline):
            return [
                Answer(f"Every run is a baseline ({name}).", "Name another: owbench report baseline=NAME")
            ]
        choices = " ".join(map("=".join, baseline.items()))
        return [Answer("There is no baseline.", f"To see what helps, run {choices} too.")]
    subject = "Does reduction help" if baseline == DEFAULT_BASELINE else f"Is {name} beaten in"
    return [
        Answer(f"{subject} {title if metric == 'map' else title.lower()}?", _verdict(found, metric))
        for metric, title in HEADLINE_METRICS.items()
        if (found := [comparison for comparison in comparisons if metric in comparison.differences])
    ]


def study_notes(study: Study, comparisons: Sequence[Comparison], studies: Sequence[Study]) -> list[str]:
    runs = study.runs
    notes = []
    if len(runs) > 1:
        notes.append(
            f"The winner was picked on test scores, from {len(runs)} runs, so its score is optimistic. For a "
            "figure to publish, choose on the training data (tune=true or experiment=best) and test once."
        )
    if len({run.result.tuned for run in runs}) > 1:
        notes.append(TUNED_NOTE)
    if study.n_units < 2:
        notes.append(f"The test data is a single {study.unit}, which gives no intervals and no tests.")
    elif study.unit != "sequence":
        caution = " With so few, only a large and steady difference can show." * (study.n_units < FEW_UNITS)
        units = count(study.n_units, study.unit)
        notes.append(f"Intervals and tests resample the {units}, not their sequences.{caution}")
    if {"query", "class"} <= {run.map_kind for run in runs}:
        notes.append(
            "There are two kinds of MAP, which don't compare: in k-NN's each query ranks the training "
            "sequences, and in the others' each class ranks the test sequences."
        )
    if unlike := sum(bool(comparison.confounders) for comparison in comparisons):
        notes.append(
            f"For {count(unlike, 'run')}, no baseline run is alike in every other way. The nearest one "
            "stands in, and the table of differences says what else differs."
        )
    if any(other is not study and other.result.dataset == study.result.dataset for other in studies):
        notes.append("Other runs under this name used other data or another split. They are not pooled.")
    notes += sorted({source for run in runs if (source := published_source(run.result))})
    warnings = sorted({warning for run in runs for warning in run.result.warnings})
    notes += [f"A run warned: {warning}" for warning in warnings[:MOST_WARNINGS]]
    if len(warnings) > MOST_WARNINGS:
        notes.append(
            f"The runs' result.json files hold {count(len(warnings) - MOST_WARNINGS, 'more warning')}."
        )
    return notes


def ranking_answer(ranking: Ranking | None) -> Answer:
    if ranking is None:
        return Answer("Runs on different data or splits are never pooled.", "Each has its own section.")
    test = ranking.test
    sentence = (
        f"has the best mean rank, {test.mean_ranks[0]:.2f}, of "
        f"{len(ranking.methods)} methods over {len(ranking.studies)} data sets."
    )
    friedman = "Friedman's test: " + ("p < 0.001" if test.p_value < 0.001 else f"p = {test.p_value:.3f}")
    if test.p_value >= ALPHA:
        return Answer(ranking.methods[0], f"{sentence} That is too little to tell any apart ({friedman}).")
    behind = int(sum(test.mean_ranks > test.mean_ranks[0] + test.critical_difference))
    lead = f"The methods differ ({friedman}), and it is clearly ahead of {behind or 'none'} of them."
    return Answer(ranking.methods[0], f"{sentence} {lead}")


def spanning_notes(studies: Sequence[Study], ranking: Ranking | None) -> list[str]:
    notes = ["Each winner was picked on test scores, so its lead is optimistic."]
    if len({run.result.tuned for study in studies for run in study.runs}) > 1:
        notes.append(TUNED_NOTE)
    if ranking is None:
        return [
            *notes,
            "A critical-difference diagram needs two methods or more that ran on several data sets.",
        ]
    if ranking.n_methods_left_out:
        methods = count(ranking.n_methods_left_out, "method")
        notes.append(f"Not ranked, for lack of a run on each of these data sets: {methods}.")
    if ranking.studies_left_out:
        titles = ", ".join(study.title for study in ranking.studies_left_out)
        notes.append(f"Not counted, for lacking a method or as a second split of the same data: {titles}.")
    return notes


def _verdict(comparisons: Sequence[Comparison], metric: str) -> str:
    differences = [comparison.differences[metric] for comparison in comparisons]
    if differences[0].p_holm is None:
        return "This split allows no test."
    gains = [comparison for comparison in comparisons if comparison.differences[metric].sign > 0]
    worse = sum(difference.sign < 0 for difference in differences)
    total = count(len(differences), "comparison")
    if not gains and not worse:
        return f"No clear difference in {total}."
    if not gains:
        return f"No: clearly worse in {worse} of {total}, and clearly better in none."

    def gain(comparison: Comparison) -> Estimate:
        return comparison.differences[metric].estimate

    top = max(gains, key=lambda comparison: gain(comparison).value)
    return (
        f"Clearly better in {len(gains)} of {total}, and clearly worse in {worse or 'none'}. "
        f"The largest clear gain is {points(gain(top).value)} points, by {top.run.label}."
    )
