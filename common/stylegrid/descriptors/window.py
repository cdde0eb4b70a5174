"""A sliding window: one point of the ω-δ plane."""

from fractions import Fraction
from functools import cache
from typing import NamedTuple

WHOLE = 0
"""The ω that stands for one segment per melody. Its δ is 0."""

FINEST_SHIFT = 100
"""The largest denominator of δ."""


class Window(NamedTuple):
    """A window's width `omega` and its shift `delta`, in bars.

    >>> Window(omega=4, delta=1 / 3).shift
    Fraction(1, 3)
    """

    omega: int
    delta: float

    @property
    def shift(self) -> Fraction:
        """δ exactly: 1/3 for 0.333…"""
        return _exact(self.delta)

    def __str__(self) -> str:
        return "ω=whole" if self.omega == WHOLE else f"ω={self.omega} δ={self.delta:g}"


@cache
def _exact(delta: float) -> Fraction:
    return Fraction(delta).limit_denominator(FINEST_SHIFT)
