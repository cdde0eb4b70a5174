"""A sliding window: one point of the ω-δ plane."""

from fractions import Fraction
from functools import cache
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Floats
from stylegrid.music.piece import Piece

FINEST_SHIFT = 100
"""The largest denominator of δ."""


class Window(NamedTuple):
    """A window's width `omega` and its shift `delta`, in bars. Ask `is_whole`, and not for a 0.

    >>> from stylegrid.descriptors.window import Window
    >>> Window(omega=4, delta=1 / 3).shift
    Fraction(1, 3)
    """

    omega: int
    delta: float

    @property
    def is_whole(self) -> bool:
        """Whether each piece is one segment."""
        return self == WHOLE

    @property
    def shift(self) -> Fraction:
        """δ exactly: 1/3 for 0.333…"""
        return _exact(self.delta)

    @property
    def width(self) -> int | str:
        """ω as users write it."""
        return "whole" if self.is_whole else self.omega

    def width_in(self, piece: Piece) -> int:
        return len(piece.beats) if self.is_whole else self.omega

    def spans(self, piece: Piece, start_bars: Floats) -> Floats:
        """Two rows: the pulses where these windows start and end, less a hair against rounding."""
        bars, lines = [start_bars, start_bars + self.width_in(piece)], piece.bar_lines
        return np.asarray(np.interp(bars, np.arange(len(lines)), lines)) - 1e-6

    def counts(self, bars: Floats) -> Floats:
        """How many windows there are in pieces of these lengths: the paper's equation 1."""
        if self.is_whole:
            return np.ones_like(bars)
        return 1 + np.ceil(np.maximum(bars - self.omega, 0) / self.delta)

    def __str__(self) -> str:
        return "ω=whole" if self.is_whole else f"ω={self.omega} δ={self.delta:g}"


WHOLE = Window(0, 0.0)
"""Databases, model files and data frames hold these zeros."""


@cache
def _exact(delta: float) -> Fraction:
    return Fraction(delta).limit_denominator(FINEST_SHIFT)
