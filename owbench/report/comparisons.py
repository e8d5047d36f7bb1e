"""Paired comparisons within a study: each method against the best, and against its most similar baseline."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from owbench.report.display import DisplayNames
from owbench.report.entries import MAIN_METRICS, Entry
from owbench.report.grouping import grouped
from owbench.report.statistics.inference import ALPHA, Estimate, holm
from owbench.report.studies import Study
from owbench.results.names import PARTS

DEFAULT_BASELINE = {"reducer": "none"}
BASELINE_KEYS = ("reducer", "distance", "encoder", "classifier", "features", "dim", "tune")
# How sentences spell the names that are abbreviations.
SPELLINGS = {name: name.upper() for name in ("owda", "pca", "lda", "lsda", "rvsml", "opw", "dtw", "svm")} | {
    "kernel_lda": "kernel LDA",
    "lt_lda": "LT-LDA",
    "knn": "k-NN",
    "deep_owda": "deep OWDA",
}

# The choices that make a method a baseline, such as {"distance": "dtw"}.
Baseline = dict[str, str]


@dataclass(frozen=True)
class Difference:
    """A paired difference. `p_holm` is corrected for all the tests that were made together with it."""

    estimate: Estimate
    p_value: float | None
    p_holm: float | None

    @property
    def sign(self) -> int:
        """1 if clearly better, -1 if clearly worse, and 0 otherwise."""
        if self.p_holm is None or self.p_holm >= ALPHA:
            return 0
        return 1 if self.estimate.value > 0 else -1


@dataclass(frozen=True)
class BaselineComparison:
    """A method against its baseline. `confounders` name the other choices in which the two differ."""

    entry: Entry
    baseline: Entry
    confounders: list[str]
    differences: dict[str, Difference]


def parse_baseline(text: str, entries: Sequence[Entry]) -> Baseline:
    """Parse "distance=dtw,reducer=none", or just "dtw,none". Some method must match it."""
    known = {key: sorted({_choice(entry, key) for entry in entries} - {"None"}) for key in BASELINE_KEYS}
    baseline = {}
    for term in text.split(","):
        key, _, value = term.strip().rpartition("=")
        key = key or next((key for key in BASELINE_KEYS if value in known[key]), "")
        if value not in known.get(key, ()):
            choices = "; ".join(f"{key}={'|'.join(values)}" for key, values in known.items() if values)
            raise ValueError(f"No stored run matches the baseline {term!r}. The runs have {choices}.")
        baseline[key] = value
    if not any(is_baseline(entry, baseline) for entry in entries):
        raise ValueError(f"No stored run has all of {as_settings(baseline)}.")
    return baseline


def as_settings(baseline: Baseline) -> str:
    """Write a baseline as the settings that would run it."""
    return " ".join(map("=".join, baseline.items()))


def describe_choices(choices: Baseline, display: DisplayNames) -> str:
    """Put choices into words, such as "no reduction" or "OWDA with DTW"."""

    def describe(key: str, value: str) -> str:
        if (key, value) == ("reducer", "none"):
            return "no reduction"
        if key in ("features", "dim", "tune"):
            return f"{key}={value}"
        return display.word(value, SPELLINGS.get(value, value))

    return " with ".join(describe(key, value) for key, value in choices.items())


def rival_choices(entry: Entry, baseline: Baseline) -> Baseline:
    """Return what a method has in place of the baseline's choices."""
    if entry.name.search:
        return {"tune": entry.name.search}
    # A method without a distance, say, is named by its classifier.
    keys = [
        key if _choice(entry, key) != "None" else "reducer" if key == "dim" else "classifier"
        for key in baseline
    ]
    return {key: _choice(entry, key) for key in keys}


def is_baseline(entry: Entry, baseline: Baseline) -> bool:
    """Whether a method has all the baseline's choices."""
    return all(_choice(entry, key) == value for key, value in baseline.items())


def against_best(study: Study) -> dict[Entry, Difference]:
    """Compare each rival with the best one, by the study's criterion."""
    others = study.rivals[1:]
    differences = _corrected_differences([(entry, study.best) for entry in others], study.criterion.name)
    return {others[index]: difference for index, difference in differences.items()}


def compare(study: Study, baseline: Baseline) -> list[BaselineComparison]:
    """Compare every other method with its baseline, largest gain first."""
    criterion, metrics = study.criterion, dict.fromkeys([study.criterion.name, *MAIN_METRICS])
    pairs = pair_with_baselines([entry for entry in study.entries if criterion.scores(entry)], baseline)
    by_metric = {metric: _corrected_differences(pairs, metric) for metric in metrics}
    comparisons = [
        BaselineComparison(
            entry,
            base,
            confounders(entry, base, baseline),
            {metric: found[index] for metric, found in by_metric.items() if index in found},
        )
        for index, (entry, base) in enumerate(pairs)
    ]
    comparisons = [each for each in comparisons if criterion.name in each.differences]
    return sorted(
        comparisons, key=lambda each: -criterion.sign * each.differences[criterion.name].estimate.value
    )


def pair_with_baselines(entries: Sequence[Entry], baseline: Baseline) -> list[tuple[Entry, Entry]]:
    """Pair each method that is no baseline with the most similar baseline. Scores play no part in this."""
    candidates = [entry for entry in entries if is_baseline(entry, baseline)]
    if not candidates:
        return []

    def components(entry: Entry) -> tuple[Any, ...]:
        return tuple(entry.parts[part] for part in PARTS if part != "dim" and part not in baseline)

    def closest(entry: Entry) -> Entry:
        def dissimilarity(candidate: Entry) -> tuple[Any, ...]:
            keys = confounders(entry, candidate, baseline)
            other_components = sum(key in PARTS and key != "dim" for key in keys)
            return "classifier" in keys, other_components, len(keys), len(candidate.settings), candidate.label

        # Looking among those with the same components first keeps a large sweep fast.
        return min(alike.get(components(entry), candidates), key=dissimilarity)

    alike = grouped(candidates, components)
    return [(entry, closest(entry)) for entry in entries if not is_baseline(entry, baseline)]


def confounders(entry: Entry, other: Entry, baseline: Baseline) -> list[str]:
    """List the choices in which two methods differ, except those under test and those that one lacks."""
    ours, theirs = ({**each.parts, **each.settings, "tune": each.name.tuned} for each in (entry, other))
    lacking = [part for part in PARTS if None in (ours[part], theirs[part])]
    # A component's settings go with it.
    replaced = [part for part in PARTS if ours[part] != theirs[part]]
    return [
        key
        for key in ours | theirs
        if ours.get(key) != theirs.get(key)
        and key not in (*baseline, *lacking)
        and not ("." in key and key.partition(".")[0] in replaced)
    ]


def _corrected_differences(pairs: Sequence[tuple[Entry, Entry]], metric: str) -> dict[int, Difference]:
    """Test the pairs, by their position. Pairs that cannot be compared in this metric are left out."""
    tests = [entry.difference(other, metric) for entry, other in pairs]
    p_values = {index: p_value for index, (_, p_value) in enumerate(tests) if p_value is not None}
    adjusted = dict(zip(p_values, holm(list(p_values.values())), strict=True))
    return {
        index: Difference(estimate, p_value, adjusted.get(index))
        for index, (estimate, p_value) in enumerate(tests)
        if estimate is not None
    }


def _choice(entry: Entry, key: str) -> str:
    return str(entry.name.tuned).lower() if key == "tune" else str(entry.parts[key])
