"""What the times say: where a recording has gaps, and what its rate is."""

import math
import re
from collections import Counter

import numpy as np

from owbench.io.options import Log, Options
from owbench.io.recording import RATE_TOLERANCE, Recording, changed, is_same_rate
from owbench.words import count, listed

# A step is a gap when it is more than this many times the median step. A few lost samples are no gap.
GAP_STEPS = 5
# Some devices stamp samples as they arrive, so their clocks are often a few steps late and sometimes much
# later. A clock is that uneven if this share and this number of its steps are long, but too short for a gap.
UNEVEN_SHARE, MIN_UNEVEN_STEPS = 0.01, 5
LONG_STEP = 1.75
UNEVEN_GAP_STEPS = 25
# A rate is measured from this many steps if they are all equal, mostly equal, or of any kind.
EVEN_STEPS, STEADY_STEPS, ANY_STEPS = 3, 20, 200
JITTER = 0.1
# Each unit's length in seconds, and the words for it in a column's name.
UNITS = {
    "seconds": (1.0, "s|secs?|seconds"),
    "milliseconds": (1e-3, "ms|msec|millis|milliseconds"),
    "microseconds": (1e-6, "[uµμ]s|usec|micros|microseconds"),
    "nanoseconds": (1e-9, "ns|nanos|nanoseconds"),
}
COUNTER = re.compile(r"(?i)(?!.*time).*(frame|count|index|packet|sample|row|seq)")


def as_numbers(durations: np.ndarray) -> np.ndarray:
    """Convert differences between times to floats: seconds for date-times, or else the column's unit."""
    return durations / np.timedelta64(1, "s") if durations.dtype.kind == "m" else durations.astype(float)


def name_words(name: str) -> str:
    """Return the words of a column's name, in lower case and joined by spaces."""
    return " ".join(re.findall(r"[A-Z]?[a-zµμ]+|[A-Z]+(?![a-z])", name)).lower()


def named_unit(name: str) -> float | None:
    """Return the length in seconds of the unit in a column's name, if it has one."""
    return next(
        (size for size, unit in UNITS.values() if re.search(rf"\b({unit})\b", name_words(name))), None
    )


def unwrapped(times: np.ndarray) -> np.ndarray:
    """Continue a clock of whole numbers that starts again at a power of two, as a device's register does."""
    if times.dtype.kind not in "if" or not (is_back := np.diff(times) < 0).any() or is_back.mean() > 0.1:
        return times
    if not 2**7 <= times.max() < 2**53 or times.min() < 0 or (times % 1).any():
        return times
    period = 2 ** int(times.max()).bit_length()
    steps = np.diff(times) + period * is_back
    # A clock that returns to its first value may instead start again for each take.
    is_wrapped = (
        steps[is_back].max() <= GAP_STEPS * np.median(steps) < min(period / 4, times[0] - times.min())
    )
    return times + period * np.append(0, np.cumsum(is_back)) if is_wrapped else times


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


def run_at_other_rates(clocks: list[np.ndarray]) -> bool:
    """Return whether these columns of one table cover the same time, in one unit, but in other steps."""
    known = [times[np.isfinite(times)] for times in clocks if times.dtype.kind in "if"]
    if len(known) < len(clocks) or any(len(times) < 2 or (np.diff(times) < 0).any() for times in known):
        return False
    steps = [np.ptp(times) / (len(times) - 1) for times in known]
    overlap = max(times[0] for times in known) < min(times[-1] for times in known)
    counts = any(np.median(np.diff(times)) == 1 for times in known)  # A counter may stand beside its clock.
    return bool(overlap and not counts and min(steps) * (1 + JITTER) < max(steps) < 500 * min(steps))


def with_clocks(recordings: list[Recording], options: Options, log: Log) -> list[Recording]:
    """Give the recordings their gaps and rates. A header's rate comes first, then the times', then `rate`."""
    known: dict[object, tuple[list[int], float | None]] = {}

    def measure(times: np.ndarray) -> tuple[list[int], float | None]:
        log.used.add("gap")
        # Short sequences are many, and often have the same times.
        key = (times.dtype, times.tobytes()) if len(times) < 1000 else id(times)
        if key not in known:
            known[key] = _gaps_and_step(times, options.gap)
        return known[key]

    found = [measure(one.times) if one.has_clock else ([], None) for one in recordings]
    timed = [(one, step) for one, (_, step) in zip(recordings, found, strict=True) if step and not one.rate]
    unit = seconds_per_unit(timed[0][0], [step for _, step in timed], options, log) if timed else None
    usual = float(np.median([step for _, step in timed])) if timed else 0
    found = [
        (gaps, usual if step and _may_have_step(one.times, step, usual) else step)
        for one, (gaps, step) in zip(recordings, found, strict=True)
    ]
    return [
        changed(
            one,
            gaps=tuple(gaps if options.gap or not one.gaps else sorted({*gaps, *one.gaps})),
            rate=one.rate or (float(f"{1 / (step * unit):.6g}") if step and unit else options.rate),
        )
        for one, (gaps, step) in zip(recordings, found, strict=True)
    ]


def _may_have_step(times: np.ndarray, step: float, usual: float) -> bool:
    """Whether only the jitter of a short recording makes its step seem to differ from the usual one."""
    if is_same_rate(step, usual):
        return False
    steps = np.minimum(as_numbers(np.diff(times)), 2 * step)
    return bool(abs(step - usual) < 4 * steps.std() / math.sqrt(len(steps)))


def _gaps_and_step(times: np.ndarray, limit: float | None) -> tuple[list[int], float | None]:
    """The step is the time that the device takes for a frame. It is None if the times leave it in doubt."""
    steps = as_numbers(times[1:] - times[:-1])
    if len(steps) >= EVEN_STEPS and (longest := steps.max()) <= min(
        (1 + JITTER) * steps.min(), limit or longest
    ):
        return [], float(steps.sum()) / len(steps) or None
    gaps = find_gaps(times, limit)
    if len(steps := np.delete(steps, np.array(gaps, int) - 1)) < STEADY_STEPS:
        return gaps, None
    if usual := np.median(steps):
        slots = steps / usual  # A lost sample leaves a step of two slots.
        if (
            np.mean(abs(slots - 1) < JITTER) > 0.5
            and np.mean(abs(slots - slots.round()) < 2 * JITTER) > 0.9
            and slots.max() < UNEVEN_GAP_STEPS
        ):
            return gaps, float(steps.sum() / np.maximum(slots.round(), 1).sum())
    is_precise = len(steps) >= ANY_STEPS or steps.std() < RATE_TOLERANCE * steps.mean() * math.sqrt(
        len(steps)
    )
    return gaps, (float(steps.mean()) or None) if is_precise else None


def seconds_per_unit(first: Recording, steps: list[float], options: Options, log: Log) -> float | None:
    """Find the unit of the times: in the column's name, in a date, or else from the size of the steps."""
    if first.times.dtype.kind in "mM":
        return 1.0
    name, step, start = first.origin.clock, float(np.median(steps)), float(first.times[0])
    since_1970 = (
        size for size, _ in UNITS.values() if 1e9 <= start * size < 2.5e9 and 1e-5 <= step * size <= 60
    )
    if size := named_unit(name) or next(since_1970, None):
        return size
    counts_frames = step == 1 and (len(first.times) < ANY_STEPS or np.mean(np.diff(first.times) == 1) > 0.99)
    if not (COUNTER.match(name) or counts_frames):
        unit = list(UNITS)[min(3, math.floor(math.log10(step * 1.001) / 3) + 1) if step > 0.999 else 0]
        size = UNITS[unit][0]
        if (
            not options.rate
            or size == 1
            or options.like
            or any(is_same_rate(1 / (own * size), options.rate) for own in steps)
        ):
            log.note(f"the times were taken to be in {unit}{'; dataset.rate overrules that' * (size != 1)}")
            return size
    return options.rate and 1 / (options.rate * step)


def at_one_rate(
    recordings: list[Recording], options: Options, log: Log
) -> tuple[list[Recording], float | None]:
    """Resample to a model's rate, to `rate`, or else to the commonest rate in training. Return it too."""
    rates = [one.rate for one in recordings if one.rate and not one.is_test] or [
        one.rate for one in recordings if one.rate
    ]
    if not rates:
        return recordings, None
    rounded = Counter(float(f"{rate:.2g}") for rate in rates)
    usual = min(rounded, key=lambda rate: (-rounded[rate], rate))
    near = [rate for rate in rates if is_same_rate(rate, usual)]
    target = (options.like and options.like.rate) or options.rate or float(f"{np.median(near):.5g}")
    others = Counter(
        f"{one.rate:.5g}" for one in recordings if one.rate and not is_same_rate(one.rate, target)
    )
    # A model from before owbench knew rates was trained on the frames as they were.
    if others and (not options.resample or (options.like and not options.like.rate)):
        log.note(f"the rates differ, and were kept: {listed([f'{target:g}', *others])} Hz")
        return recordings, None
    log.note(f"rate: {target:g} Hz")
    if others:
        log.note(f"resampled {count(others.total(), 'recording')} from {listed(others)} Hz to {target:g} Hz")
    return [one.at_rate(target) for one in recordings] if others else recordings, target
