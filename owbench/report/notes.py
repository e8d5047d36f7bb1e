"""The facts and cautions that go with the report's figures."""

from collections import Counter
from collections.abc import Sequence

from owbench.report.comparisons import BaselineComparison
from owbench.report.published import published_source
from owbench.report.standings import Standings
from owbench.report.statistics.inference import FEW_GROUPS, MAX_GROUPS_THAT_MAY_MISS
from owbench.report.studies import Study
from owbench.results.result import Result
from owbench.words import count, listed

MAX_WARNINGS = 4
SHARED_WORDS = {"groups": "groups (such as people)", "copies": "copies of sequences"}
SWEPT_NOTE = (
    "A method with a swept parameter is ranked once: at the default if that ran, and otherwise at the middle "
    "value. Its best value would be a choice made on the test data. The curve shows all values, and "
    "tune=true chooses one on the training data."
)
TUNED_NOTE = (
    "Tuned and untuned methods are compared here. A tuned method had its settings chosen on the training "
    "data and an untuned one did not, so part of a gap between them may be due to the tuning."
)


def describe_study(study: Study) -> str:
    """Summarise a study in one line."""
    best, result = study.best, study.best.results[0]
    tested = count(best.sample.n_sequences, "test sequence")
    if best.unit != "sequence":
        tested += f" in {count(best.n_units, best.unit)}"
    facts = [count(len(study.results), "run"), tested, count(len(best.classes), "class", "classes")]
    if len(result.folds) > 1:
        facts.append(count(len(result.folds), "draw" if best.sample.training_share else "fold"))
    if study.n_splits > 1:
        facts.append(f"means of {count(study.n_splits, study.split_noun)}")
    if len({each.data_digest for each in study.results}) == 1:
        facts.append(f"data {result.data_digest[:6]}")
    if study.n_splits == 1:
        facts.append(f"split {result.split_digest[:6]}")
    return " · ".join(facts)


def sharing_warning(studies: Sequence[Study]) -> str:
    """Warn where a split has the same people or sequences on both sides. It is empty if none has."""
    shared = {study: {kind for result in study.results for kind in result.shared} for study in studies}
    if not (kinds := sorted(set().union(*shared.values()))):
        return ""
    names = ", ".join(dict.fromkeys(study.dataset for study in studies if shared[study]))
    return (
        f"The split of {names} shares {' and '.join(SHARED_WORDS.get(kind, kind) for kind in kinds)} between "
        "training and test, so the scores may be too high."
    )


def coverage_warning(study: Study) -> str | None:
    """Warn where the test data has too few independent units for the intervals to keep their level."""
    best = study.best
    if best.n_units < 2:
        return f"The test data is a single {best.unit}, which gives no intervals and no tests."
    if best.sample.training_share and best.estimate("accuracy").low is None:
        return (
            "The training set was drawn once, which gives no intervals and no tests. Draw it several times."
        )
    if not best.sample.unseen_share(0) or best.n_units > MAX_GROUPS_THAT_MAY_MISS:
        return None
    units = count(best.n_units, best.unit)
    if best.n_units > FEW_GROUPS:
        return (
            f"With only {units}, the interval of a difference may be too narrow if one method fails on a "
            f"rare kind of {best.unit} that the test data lacks."
        )
    return (
        f"With only {units} in the test data, 95% coverage cannot be guaranteed. The intervals allow for one "
        f"{best.unit} in ten being unlike those tested, but so few can miss a more common kind too. Only a "
        f"large and steady difference can show."
    )


def mixed_code_warning(results: Sequence[Result]) -> str | None:
    """Warn where a component was edited or upgraded, and only some of its runs were repeated."""
    versions = {pair for result in results for pair in result.code.items()}
    counts = Counter(name for name, _ in versions)
    if not (mixed := sorted(name for name in counts if counts[name] > 1)):
        return None
    return (
        f"These runs come from several versions of the code of {listed(mixed)}, which the report treats as "
        "one method. Repeat the earlier sweeps to bring their runs up to date."
    )


def study_notes(
    study: Study, comparisons: Sequence[BaselineComparison], studies: Sequence[Study]
) -> list[str]:
    """List the cautions that apply to one study."""
    entries, results = study.entries, study.results
    notes, criterion = [warning] if (warning := coverage_warning(study)) else [], study.criterion
    if unranked := [entry.label for entry in entries if not criterion.scores(entry)]:
        notes.append(f"Not ranked, for lack of a comparable {criterion.word}: {listed(unranked)}.")
    if len(study.rivals) + len(unranked) < len(entries):
        notes.append(SWEPT_NOTE)
    if not warning and study.best.estimate(criterion.name).low is None:
        notes.append(f"On one data set, the report has no intervals and no tests for {criterion.word}.")
    if any(result.method.classifier == "kmeans" for result in results):
        notes.append(
            "k-means finds its clusters without the labels, and ARI and NMI score those clusters. For its "
            "accuracy, each cluster is then named after a training class."
        )
    if study.best.sample.training_share:
        notes.append("Intervals and tests include the draw of the training set.")
    if len(study.rivals) > 1:
        notes.append(
            f"The winner was picked on test scores, from {len(study.rivals):,} methods, so its score is "
            "optimistic. For a figure to publish, choose on the training data (tune=true or experiment=best) "
            "and test once."
        )
    if len({entry.name.tuned for entry in entries}) > 1:
        notes.append(TUNED_NOTE)
    if study.best.unit != "sequence" and study.best.n_units > 1:
        units = count(study.best.n_units, study.best.unit)
        notes.append(f"Intervals and tests resample the {units}, not their sequences.")
    elif study.best.unit == "sequence" and "dataset.window" in results[0].method.settings:
        notes.append(
            "These runs do not record which recording each window came from, so their scores may be too "
            "high and their intervals too narrow. Run them again."
        )
    if any(len(runs) > 1 for entry in entries for runs in entry.splits.values()):
        notes.append("Where a method ran with several seeds, its scores are their mean.")
    if study.n_unmatched:
        notes.append(
            f"Methods are compared only on the {study.split_noun}s that they all ran. "
            f"This leaves out {count(study.n_unmatched, 'run')}."
        )
    if study.n_replaced:
        notes.append(
            f"This leaves out {count(study.n_replaced, 'earlier run')} of a method that later gave other "
            "predictions on the same split, as after an upgrade."
        )
    if {"query", "class"} <= {entry.map_kind for entry in entries}:
        notes.append(
            "There are two kinds of MAP, which cannot be compared. With k-NN, each query ranks the training "
            "sequences. With other classifiers, each class ranks the test sequences."
        )
    if unlike := sum(bool(comparison.confounders) for comparison in comparisons):
        notes.append(
            f"For {count(unlike, 'method')}, no baseline is the same in every other way. The most similar "
            "one is used, and the table of differences says what else differs."
        )
    if any(other is not study and other.dataset == study.dataset for other in studies):
        notes.append("Other runs under this name used other data or other splits. They are not pooled.")
    notes += sorted({source for entry in entries if (source := published_source(entry.results[0]))})
    # Each resample has duplicates of its own, so the first run speaks for all.
    notes += [f"About the data: {warning}" for warning in results[0].data_warnings]
    warnings = sorted({warning for result in results for warning in result.warnings})
    notes += [f"A run warned: {warning}" for warning in warnings[:MAX_WARNINGS]]
    if len(warnings) > MAX_WARNINGS:
        notes.append(
            f"The runs' result.json files hold {count(len(warnings) - MAX_WARNINGS, 'more warning')}."
        )
    return notes


def overall_notes(studies: Sequence[Study], standings: Standings | None) -> list[str]:
    """List the cautions that apply to the comparison over data sets."""
    notes = ["Each winner was picked on test scores, so its lead is optimistic."]
    if len({entry.name.tuned for study in studies for entry in study.entries}) > 1:
        notes.append(TUNED_NOTE)
    if standings is None and len({study.origin for study in studies}) == 1:
        return [*notes, "These are variants of one data set, so there is no test over data sets."]
    if standings is None:
        return [*notes, "A ranking needs at least two methods that both ran on several data sets."]
    scored = [
        {entry.general_name for entry in study.entries if standings.criterion.scores(entry)}
        for study in standings.studies
    ]
    complete = set.intersection(*scored)
    if len(complete) > len(standings.methods):
        notes.append(SWEPT_NOTE)
    if joined := [m.label for m in standings.methods if len({each.name.label() for each in m.entries}) > 1]:
        notes.append(
            f"The dimension, class weights or channels differ between the data sets for {listed(joined)}."
        )
    if unranked := sorted({entry.general_name for study in studies for entry in study.entries} - complete):
        notes.append(
            f"Not ranked, for lack of a comparable {standings.criterion.word} on each of these data sets: "
            f"{listed(unranked)}."
        )
    uneven = [study.title for study in standings.studies if study.best.results[0].is_uneven]
    if uneven and standings.criterion.name == "accuracy":
        notes.append(f"The classes are very uneven in {listed(uneven)}. See also metric=balanced_accuracy.")
    if left_out := [study.title for study in studies if study not in standings.studies]:
        notes.append(
            "Not counted, because a method is missing or because a variant of the same data set is counted: "
            f"{listed(left_out)}."
        )
    return notes
