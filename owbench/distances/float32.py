"""Computing in float32: the range in which that works, and a bound on its error.

A search first runs in float32, which is twice as fast, with limits that are widened by that bound.
Only the pairs that stay within them are then computed in float64, so the result is still exact.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from owbench.kernels.costs import SAFE_SHARE_FLOAT32, SQUARED
from owbench.kernels.groups import Packed

# Between these sizes, sums of squares neither overflow nor underflow in float32.
MIN_MAGNITUDE, MAX_MAGNITUDE = 1e-12, 1e12
# With fewer reference frames, a first pass in float32 does not repay the time that it takes to compile.
MIN_SCREENED_FRAMES = 2**14
ROUNDING = 2.0**-24


@dataclass(eq=False)
class Channels:
    """Sequences as the kernels take them: one `Packed` for each group of features that is aligned alone."""

    packed: list[Packed]

    @property
    def lengths(self) -> np.ndarray:
        """The number of positions in each sequence."""
        return self.packed[0].lengths

    @cached_property
    def magnitude(self) -> float:
        """The largest absolute value."""
        arrays = [array for one in self.packed for array in (one.frames, one.extras)]
        return float(max(max(array.max(), -array.min()) for array in arrays))

    @cached_property
    def rounded(self) -> list[Packed]:
        """The same sequences in float32."""
        names = ("frames", "norms", "extras")
        return [one._replace(**{n: getattr(one, n).astype(np.float32) for n in names}) for one in self.packed]


def can_screen(queries: Channels, references: Channels, limits: np.ndarray) -> bool:
    """Tell whether a first pass in float32 is safe and worth while."""
    return (
        len(references.packed[0].frames) >= MIN_SCREENED_FRAMES
        and MIN_MAGNITUDE <= max(queries.magnitude, references.magnitude) <= MAX_MAGNITUDE
        and limits.max() <= MAX_MAGNITUDE**2
    )


def widened(
    limits: np.ndarray, queries: Channels, references: Channels, cost: int, steps: int, weight: float
) -> np.ndarray:
    """Bound the float32 result for a sum of costs whose exact value is at most `limits`.

    The sum has up to `steps` terms, and the weights of its frame costs add up to at most `weight`.
    """
    features = queries.packed[0].frames.shape[1]
    # Rounding the frames changes a Euclidean or cityblock distance by at most this.
    shift = ROUNDING * features * (queries.magnitude + references.magnitude)
    limits = (np.sqrt(limits) + weight**0.5 * shift) ** 2 if cost == SQUARED else limits + 2 * weight * shift
    # An expanded square is wrong by a few roundings of (|x| + |y|)², which is at most this times the square.
    amplification = (2 / SAFE_SHARE_FLOAT32**0.5 + 1) ** 2
    # Below 1e-38, float32 rounds by an absolute amount, which a root turns into at most 1e-22.
    limits = limits + steps * features * (1e-37 if cost == SQUARED else 1e-21)
    return limits * np.exp(ROUNDING * (amplification * (features + 4) + 4 * steps))
