"""Exponentials and logarithms of vectors; libm's would take one lane at a time."""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from owbench.kernels.compile import inlined
from owbench.kernels.simd import Vector, add_to_exponent, exponent_carrier, fma, if_less, maximum, splat

_LN2 = math.log(2)
_ROUNDER = 1.5 * 2.0**52  # adding it leaves the nearest integer in the lowest bits
_EXP_FIT = Chebyshev.interpolate(np.exp, 8, domain=[-_LN2 / 2, _LN2 / 2])
_EXP_SERIES = tuple(_EXP_FIT.convert(kind=Polynomial).coef[::-1].tolist())
_ATANH_SERIES = tuple(2 / power for power in range(25, 0, -2))
_ROOT3 = math.sqrt(3)


@inlined
def exp(x: Vector, floor: float) -> Vector:
    """e**x to 2e-12, and 0 below `floor`, which keeps slow subnormal numbers out of later products."""
    clamped = maximum(x, floor)
    carrier = fma(clamped, 1 / _LN2, _ROUNDER)
    halvings = carrier - _ROUNDER
    rest = fma(halvings, -_LN2, clamped)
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
