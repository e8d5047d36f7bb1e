"""Exponentials and logarithms of vectors; libm's would take one lane at a time."""

import math

from owbench.kernels.compile import inlined
from owbench.kernels.simd import Vector, add_to_exponent, exponent_carrier, fma, if_less, maximum, splat

_LN2 = math.log(2)
_LN2_HIGH, _LN2_LOW = 6.93147180369123816490e-01, 1.90821492927058770002e-10
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the lowest bits
_EXP_SERIES = tuple(1 / math.factorial(power) for power in range(11, -1, -1))
_ATANH_SERIES = tuple(2 / power for power in range(25, 0, -2))
_ROOT3 = math.sqrt(3)


@inlined
def exp(x: Vector, floor: float) -> Vector:
    """e**x to 1e-14, and 0 below `floor`, which keeps slow subnormal numbers out of later products."""
    clamped = maximum(x, floor)
    carrier = fma(clamped, 1 / _LN2, _ROUNDER)
    halvings = carrier - _ROUNDER
    rest = fma(halvings, -_LN2_LOW, fma(halvings, -_LN2_HIGH, clamped))
    series = splat(_EXP_SERIES[0])
    for index in range(1, len(_EXP_SERIES)):
        series = fma(series, rest, _EXP_SERIES[index])
    return if_less(floor, x, add_to_exponent(series, carrier), 0.0)


@inlined
def log_from_1_to_3(x: Vector) -> Vector:
    ratio = (x - _ROOT3) / (x + _ROOT3)
    square = ratio * ratio
    series = splat(_ATANH_SERIES[0])
    for index in range(1, len(_ATANH_SERIES)):
        series = fma(series, square, _ATANH_SERIES[index])
    return fma(series, ratio, math.log(_ROOT3))


@inlined
def log_ceiling(x: Vector) -> Vector:
    """A bound on log(x), at most log(2) above it."""
    return (exponent_carrier(x) - (2.0**52 + 1022)) * _LN2
