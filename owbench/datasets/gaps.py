"""Tell a gap in time from the jitter of a clock."""

import math

import numpy as np

# A step is a gap when it is more than this many times the median step. A few lost samples are no gap.
GAP_STEPS = 5
# Some devices stamp samples as they arrive, so their clocks are often a few steps late and sometimes much
# later. A clock is that uneven if this share and this number of its steps are long, but too short for a gap.
UNEVEN_SHARE, MIN_UNEVEN_STEPS = 0.01, 5
LONG_STEP = 1.75
UNEVEN_GAP_STEPS = 25


def as_numbers(durations: np.ndarray) -> np.ndarray:
    """Convert differences between times to floats: seconds for date-times, or else the column's unit."""
    return durations / np.timedelta64(1, "s") if durations.dtype.kind == "m" else durations.astype(float)


def gap_limit(times: np.ndarray) -> float:
    """Return the longest step between these times that is not a gap."""
    steps = as_numbers(np.diff(times))
    steps = steps[steps > 0]  # A coarse clock repeats itself.
    if not len(steps):
        return math.inf
    usual = float(np.median(steps))
    n_long = np.count_nonzero((steps > LONG_STEP * usual) & (steps <= GAP_STEPS * usual))
    is_uneven = n_long >= max(MIN_UNEVEN_STEPS, UNEVEN_SHARE * len(steps))
    # The margin keeps the rounding of fractional times from deciding a tie.
    return usual * (UNEVEN_GAP_STEPS if is_uneven else GAP_STEPS) * (1 + 1e-6)


def find_gaps(times: np.ndarray, limit: float | None) -> list[int]:
    """Return the index of each frame that follows a step above `limit`, which is by default `gap_limit`."""
    steps = as_numbers(times[1:] - times[:-1])
    if limit is None:
        if not len(steps) or steps.max() <= GAP_STEPS * steps.min():  # The usual case needs no median.
            return []
        limit = gap_limit(times)
    return (np.flatnonzero(steps > limit) + 1).tolist()
