"""Confidence intervals and tests from jackknifed scores."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import stdtr, stdtrit

from owbench.report.statistics.jackknife import Jackknife

ALPHA = 0.05


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval, which a single unit of test data cannot give."""

    value: float
    low: float | None = None
    high: float | None = None


def score_interval(score: Jackknife, n_sequences: int, *, counted: bool) -> Estimate:
    """Wilson's interval at the sample size that the jackknife's variance implies, with Student's quantile.

    It stays within 0 and 1, and is wider than a point at 100%. A score that is `counted` from right and
    wrong answers is never taken as surer than `n_sequences` independent answers would make it.
    """
    if score.degrees_of_freedom < 1:
        return Estimate(score.value)
    value = min(max(score.value, 0.0), 1.0)
    size = value * (1 - value) / score.variance if score.variance > 1e-20 and 0 < value < 1 else n_sequences
    if counted:
        size = min(size, n_sequences)
    pull = _quantile(score) ** 2 / size
    centre = (value + pull / 2) / (1 + pull)
    half = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return Estimate(value, min(max(centre - half, 0.0), value), max(min(centre + half, 1.0), value))


def paired_test(difference: Jackknife, n_sequences: int, *, counted: bool) -> tuple[Estimate, float | None]:
    """Student's interval for a difference of scores, and the two-sided p-value that it is 0.

    For `counted` scores the variance gains one disagreement each way, as in Bonett and Price's interval.
    Without them, four sequences put right and none put wrong would pass for a finding.
    """
    value = difference.value
    if difference.degrees_of_freedom < 1:
        return Estimate(value), None
    variance = difference.variance + (2 / n_sequences**2 if counted else 0.0)
    # The floor keeps rounding errors between equal scores from being tested.
    error = max(math.sqrt(variance), 1e-12)
    half = _quantile(difference) * error
    p_value = 2 * float(stdtr(difference.degrees_of_freedom, -abs(value) / error))
    return Estimate(value, max(value - half, -1.0), min(value + half, 1.0)), p_value


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjusted p-values: rejecting those below α makes any false rejection no likelier than α."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def _quantile(score: Jackknife) -> float:
    return float(stdtrit(score.degrees_of_freedom, 1 - ALPHA / 2))
