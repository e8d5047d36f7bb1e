"""Does this help? Each run against the baseline run that is most like it."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from owbench.report.runs import METRICS, PARTS, Run
from owbench.report.statistics.inference import ALPHA, Estimate, holm
from owbench.report.studies import Study

DEFAULT_BASELINE = {"reducer": "none"}
BASELINE_KEYS = ("reducer", "distance", "encoder", "classifier", "features", "dim", "tune")

# What makes a run a baseline, such as {"distance": "dtw"}.
Baseline = dict[str, str]


@dataclass(frozen=True)
class Difference:
    """`p_holm` is corrected for all the tests of this metric in the study."""

    estimate: Estimate
    p_value: float | None
    p_holm: float | None

    @property
    def sign(self) -> int:
        """1 if clearly better, -1 if clearly worse, else 0."""
        if self.p_holm is None or self.p_holm >= ALPHA:
            return 0
        return 1 if self.estimate.value > 0 else -1


@dataclass(frozen=True)
class Comparison:
    """`confounders` name what else differs, where no baseline run is like this one in all other ways."""

    run: Run
    baseline: Run
    confounders: list[str]
    differences: dict[str, Difference]


def parse_baseline(text: str, runs: Sequence[Run]) -> Baseline:
    """From "distance=dtw,reducer=none", or just "dtw,none". Some run must match it."""
    known = {key: sorted({_choice(run, key) for run in runs} - {"None"}) for key in BASELINE_KEYS}
    baseline = {}
    for term in text.split(","):
        key, _, value = term.strip().rpartition("=")
        key = key or next((key for key in BASELINE_KEYS if value in known[key]), "")
        if value not in known.get(key, ()):
            choices = "; ".join(f"{key}={'|'.join(values)}" for key, values in known.items() if values)
            raise ValueError(f"No stored run matches the baseline {term!r}. The runs have {choices}.")
        baseline[key] = value
    if not any(is_baseline(run, baseline) for run in runs):
        raise ValueError(f"No stored run has all of {describe_baseline(baseline)}.")
    return baseline


def describe_baseline(baseline: Baseline) -> str:
    return "no reduction" if baseline == DEFAULT_BASELINE else " ".join(map("=".join, baseline.items()))


def is_baseline(run: Run, baseline: Baseline) -> bool:
    # A search that happened to choose the baseline's components is still a rival to it.
    if run.search and "tune" not in baseline:
        return False
    return all(_choice(run, key) == value for key, value in baseline.items())


def rival_name(run: Run, baseline: Baseline) -> str:
    """What the run has in place of the baseline, such as "reducer=owda"."""
    if run.search:
        return f"tune={run.search}"
    choices = {key: _choice(run, key) for key in baseline}
    return ", ".join(f"no {key}" if value == "None" else f"{key}={value}" for key, value in choices.items())


def compare(study: Study, baseline: Baseline) -> list[Comparison]:
    """Every other run against its baseline run, by gain in accuracy. No score has a say in the pairing."""
    candidates = [run for run in study.runs if is_baseline(run, baseline)]
    if not candidates:
        return []
    pairs = [(run, _closest(run, candidates, baseline)) for run in study.runs if run not in candidates]
    by_metric = {metric: corrected_differences(pairs, metric) for metric in METRICS}
    comparisons = [
        Comparison(
            run,
            base,
            _confounders(run, base, baseline),
            {metric: found[index] for metric, found in by_metric.items() if index in found},
        )
        for index, (run, base) in enumerate(pairs)
    ]
    return sorted(comparisons, key=lambda comparison: -comparison.differences["accuracy"].estimate.value)


def corrected_differences(pairs: Sequence[tuple[Run, Run]], metric: str) -> dict[int, Difference]:
    """By the pair's position; pairs that don't compare in this metric are missing."""
    tests = [run.difference(other, metric) for run, other in pairs]
    p_values = {index: p_value for index, (_, p_value) in enumerate(tests) if p_value is not None}
    adjusted = dict(zip(p_values, holm(list(p_values.values())), strict=True))
    return {
        index: Difference(estimate, p_value, adjusted.get(index))
        for index, (estimate, p_value) in enumerate(tests)
        if estimate is not None
    }


def _choice(run: Run, key: str) -> str:
    return str(run.result.tuned).lower() if key == "tune" else str(run.parts[key])


def _closest(run: Run, candidates: list[Run], baseline: Baseline) -> Run:
    def remoteness(candidate: Run) -> tuple[Any, ...]:
        keys = _confounders(run, candidate, baseline)
        other_components = sum(key in PARTS and key != "dim" for key in keys)
        other_seed = candidate.result.config["seed"] != run.result.config["seed"]
        plainness = len(candidate.settings)
        return "classifier" in keys, other_components, len(keys), other_seed, plainness, candidate.label

    return min(candidates, key=remoteness)


def _confounders(run: Run, other: Run, baseline: Baseline) -> list[str]:
    """The choices in which two runs differ, but for those under test and those that one run lacks."""
    ours, theirs = ({**each.parts, **each.settings, "tune": each.result.tuned} for each in (run, other))
    lacking = [part for part in PARTS if None in (ours[part], theirs[part])]
    # A component's settings go with it.
    replaced = [part for part in PARTS if ours[part] != theirs[part]]
    return [
        key
        for key in ours | theirs
        if ours.get(key) != theirs.get(key)
        and key not in (*baseline, *lacking, "seed")
        and not ("." in key and key.partition(".")[0] in replaced)
    ]
