"""The pass over a model's tests that neighbours.py describes."""

from __future__ import annotations

import cython
import numpy as np

from gainwood.arrays import Array
from gainwood.model.text.conditions import DIGITS

if not cython.compiled:
    from math import fabs, floor, frexp, ldexp, log10, nextafter
    from math import inf as INFINITY

    from numpy import rint

    from gainwood.model.predict._walk import Walker

    def logb(value: float) -> float:
        return frexp(value)[1] - 1


MAX_EXACT_POWER = 22  # of ten, in a float64
POWERS_OF_TEN = np.array([float(10**power) for power in range(MAX_EXACT_POWER + 1)])


class NarrowFloat:
    """The float32 or float16 that is nearest to a threshold. The numbers from `low` to `high` round to it."""

    def __init__(self, width: type[np.floating]) -> None:
        limits = np.finfo(width)
        self.n_bits = limits.nmant
        self.reach = 2 * float(limits.eps)
        self.smallest = float(limits.smallest_normal)
        self.overflow = float(limits.max) + 2.0 ** (limits.maxexp - limits.nmant - 2)

    def place(self, threshold: float, below: float, above: float) -> None:
        """Note which of a threshold's sides round to the same finite float as it does."""
        self.has_below = self.has_above = False
        reach = self.reach * max(fabs(threshold), self.smallest)
        is_near = min(threshold - below, above - threshold) <= reach
        if is_near and fabs(threshold) < self.overflow:
            self._find_edges(threshold)
            self.has_below = self.low <= below <= self.high
            self.has_above = self.low <= above <= self.high

    def _find_edges(self, threshold: float) -> None:
        size = fabs(threshold)
        spacing = ldexp(1.0, cython.cast(cython.int, logb(max(size, self.smallest))) - self.n_bits)
        digits = cython.cast(cython.longlong, rint(size / spacing))
        inner = (digits - 0.5) * spacing
        outer = (digits + 0.5) * spacing
        if digits & 1:  # a tie goes to the even one
            inner = nextafter(inner, INFINITY)
            outer = nextafter(outer, 0.0)
        elif digits == 2 << self.n_bits:  # above a power of two, floats are twice as far apart
            outer = (digits + 1) * spacing
        elif digits == 1 << self.n_bits and size >= 2 * self.smallest:
            inner = (digits - 0.25) * spacing
        self.low = inner if threshold > 0 else -outer
        self.high = outer if threshold > 0 else -inner


def withhold(tree: Walker, steps: Array, are_whole: Array) -> None:
    """`steps` has each column's step, or 0. Those that `are_whole` print no decimals."""
    half = NarrowFloat(np.float16)
    single = NarrowFloat(np.float32)
    with cython.nogil:
        for test in range(tree.tests.shape[0]):
            own = tree.tests[test]
            threshold = own.threshold
            if own.n_levels or not fabs(threshold) < INFINITY:
                continue

            # `Cut.shown` rounds the threshold down, unless `below` is over that. It then rounds it up,
            # unless that reaches `above`.
            is_whole = are_whole[own.feature]
            keeps_below = own.below == threshold or own.below > _printed_floor(
                threshold, steps[own.feature], is_whole
            )
            keeps_above = False
            if keeps_below:
                scale = _scale(threshold, is_whole)
                digits = _rounded_down(threshold, scale)
                keeps_above = own.below > digits / scale and own.above <= (digits + 1) / scale

            # Of two sides that a narrow float can tell apart, it means the one that rounds to it.
            half.place(threshold, own.below, own.above)
            single.place(threshold, own.below, own.above)
            new_below = half.low if half.has_below and not half.has_above else -INFINITY
            new_above = half.high if half.has_above and not half.has_below else INFINITY
            if single.has_below and single.has_above:
                # That a float32 cannot part the two sides must still show, for exports that hold no wider.
                new_below = single.low
                new_above = single.high
            else:
                keeps_below |= single.has_below
                keeps_above |= single.has_above
            tree.tests[test].below = own.below if keeps_below else new_below
            tree.tests[test].above = own.above if keeps_above else new_above


def _printed_floor(threshold: float, step: float, is_whole: bool) -> float:
    """Round down to the column's step, which is a whole number or one over such, or else to seven digits."""
    size = max(step, 1.0)
    scale = max(rint(1 / step), 1.0) if step else _scale(threshold, is_whole)
    return _rounded_down(threshold / size, scale) * size / scale


def _scale(threshold: float, is_whole: bool) -> float:
    """Return the power of ten that makes the threshold's printed digits a whole number."""
    if is_whole or threshold == 0:
        return 1.0
    places = DIGITS - 1 - cython.cast(cython.int, floor(log10(fabs(threshold))))
    return POWERS_OF_TEN[min(max(places, 0), MAX_EXACT_POWER)]


def _rounded_down(value: float, scale: float) -> float:
    """The largest whole number whose quotient by the scale, as a float, is not over the value."""
    nearest = rint(value * scale)
    return nearest - 1 if nearest / scale > value else nearest
