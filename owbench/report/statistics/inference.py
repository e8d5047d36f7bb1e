"""Confidence intervals and tests from jackknifed scores.

A few groups can agree by chance: five test subjects miss a kind of person that is one in ten of the
population 59% of the time. No variance estimated from those five can show that. So where the units are
groups or recordings, intervals also allow for an unseen tenth of them that behaves quite differently.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtri, stdtr, stdtrit

from owbench.report.statistics.jackknife import Jackknife

ALPHA = 0.05
UNSEEN_SHARE = 0.1
# Up to this many groups, the chance that they miss a tenth of the population is above ALPHA.
MAX_GROUPS_THAT_MAY_MISS = 28
# A difference gets its full allowance only up to this many groups. With more, the allowance would hide
# small gains that every group shows.
FEW_GROUPS = 10
# How far a difference is allowed to shift on the unseen groups.
UNSEEN_DIFFERENCE = 0.5


@dataclass(frozen=True)
class Estimate:
    """A value with its 95% interval. The bounds are None where the test data is a single unit."""

    value: float
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Sample:
    """The size of the test data. `n_groups` is None where each sequence is independent.

    Where each fold drew a small training set, `training_share` is its size over that of the rest of its pool.
    `evenness` is below 1 for a mean over uneven classes, which is as uncertain as a mean of fewer answers.
    """

    n_sequences: int
    n_groups: int | None = None
    training_share: float | None = None
    evenness: float = 1.0

    def unseen_share(self, in_full_up_to: int) -> float:
        """Return the share of groups to allow for. Past a limit, it shrinks as the chance to miss it does."""
        if self.n_groups is None or self.n_groups >= self.n_sequences:
            return 0.0
        return UNSEEN_SHARE * (1 - UNSEEN_SHARE) ** max(0, self.n_groups - in_full_up_to)


def score_interval(score: Jackknife, sample: Sample, *, counted: bool) -> Estimate:
    """Compute Wilson's interval at the sample size that the variance implies, with Student's quantile.

    Parameters
    ----------
    score : Jackknife
        A score between 0 and 1.
    sample : Sample
        The size of the test data. With groups, the interval also reaches the scores that would result if
        an unseen share of them scored 0, or 1.
    counted : bool
        Whether the score counts right and wrong answers. Its interval is then at least as wide as that of
        independent answers.

    Returns
    -------
    Estimate
        The interval stays within 0 and 1, and has a width even at 100%.
    """
    variance, freedom = _variance(score, sample)
    if freedom < 1:
        return Estimate(score.value)
    value, n_sequences = min(max(score.value, 0.0), 1.0), sample.n_sequences * sample.evenness
    size = value * (1 - value) / variance if variance > 1e-20 and 0 < value < 1 else n_sequences
    low, high = _wilson(value, min(size, n_sequences) if counted else size, _quantile(freedom))
    if unseen := sample.unseen_share(MAX_GROUPS_THAT_MAY_MISS):
        seen_low, seen_high = _wilson(value, n_sequences, float(ndtri(1 - ALPHA / 2)))
        low, high = min(low, (1 - unseen) * seen_low), max(high, (1 - unseen) * seen_high + unseen)
    return Estimate(value, min(max(low, 0.0), value), max(min(high, 1.0), value))


def paired_test(difference: Jackknife, sample: Sample, *, counted: bool) -> tuple[Estimate, float | None]:
    """Compute Student's interval for a difference of scores, and the two-sided p-value that it is 0.

    Parameters
    ----------
    difference : Jackknife
        One score minus another, on the same units.
    sample : Sample
        The size of the test data. With groups, the interval is lengthened by the effect of an unseen share
        of them, and only the part of the difference beyond that is tested.
    counted : bool
        Whether the scores count right and wrong answers. The variance then gains one disagreement each way,
        as in Bonett and Price's interval. Otherwise four answers gained and none lost would be significant.

    Returns
    -------
    estimate : Estimate
    p_value : float or None
        None where the test data is a single unit.
    """
    value = difference.value
    variance, freedom = _variance(difference, sample)
    if freedom < 1:
        return Estimate(value), None
    variance += 2 / (sample.n_sequences * sample.evenness) ** 2 if counted else 0.0
    # The floor keeps rounding errors between equal scores from counting as differences.
    error = max(math.sqrt(variance), 1e-12)
    allowance = UNSEEN_DIFFERENCE * sample.unseen_share(FEW_GROUPS)
    half = _quantile(freedom) * error + allowance
    p_value = 2 * float(stdtr(freedom, -max(abs(value) - allowance, 0) / error))
    return Estimate(value, max(value - half, -1.0), min(value + half, 1.0)), p_value


def holm(p_values: Sequence[float]) -> list[float]:
    """Adjust p-values by Holm's method, so that the chance of any false rejection is at most the level."""
    order = np.argsort(p_values)
    adjusted = np.empty(len(order))
    adjusted[order] = np.maximum.accumulate(np.asarray(p_values)[order] * np.arange(len(order), 0, -1))
    return np.minimum(adjusted, 1).tolist()


def _wilson(value: float, size: float, quantile: float) -> tuple[float, float]:
    pull = quantile**2 / size
    centre = (value + pull / 2) / (1 + pull)
    half = math.sqrt(pull * value * (1 - value) + pull**2 / 4) / (1 + pull)
    return centre - half, centre + half


def _variance(score: Jackknife, sample: Sample) -> tuple[float, float]:
    """Return the variance and its degrees of freedom, which are 0 where it cannot be estimated.

    Draws of the training set add the variance of their mean, corrected for their overlap as by Nadeau and
    Bengio (2003). The degrees of freedom are then Satterthwaite's, but no more than the test data has, so
    that the draw never narrows an interval.
    """
    tested, freedom, n_draws = score.variance, score.degrees_of_freedom, len(score.by_fold)
    if sample.training_share is None or freedom < 1:
        return tested, freedom
    if n_draws < 2:
        return tested, 0
    drawn = (1 / n_draws + sample.training_share) * float(np.var(score.by_fold, ddof=1))
    spread = tested**2 / freedom + drawn**2 / (n_draws - 1)
    return tested + drawn, min(max((tested + drawn) ** 2 / spread, 1), freedom) if spread else freedom


def _quantile(freedom: float) -> float:
    return float(stdtrit(freedom, 1 - ALPHA / 2))
