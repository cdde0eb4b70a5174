"""About how much memory it takes to describe segments and classify them."""

from collections.abc import Iterable, Sequence

import numpy as np

from stylegrid.classifiers.classifier import Classifier
from stylegrid.classifiers.ridge import MOST_SOLVED
from stylegrid.descriptors import paper
from stylegrid.descriptors.cache import MOST_NOTES
from stylegrid.descriptors.sets import DescriptorSet
from stylegrid.descriptors.window import Window
from stylegrid.music.piece import Piece

_PER_SEGMENT = 500
_DESCRIBING = (1.2, 0)
"""As a classifier's `memory`."""


def footprint(
    pieces: Sequence[Piece],
    windows: Iterable[Window],
    sets: Sequence[DescriptorSet],
    classifiers: Iterable[Classifier] = (),
) -> int:
    """The peak bytes of one process."""
    bars = np.array([piece.bars for piece in pieces])
    finest = {window.omega: window for window in sorted(windows, reverse=True)}.values()
    segments = max(window.counts(bars).sum() for window in finest)
    notes = min(sum(piece.melody_notes for piece in pieces), MOST_NOTES)
    widest = max(one.width for one in sets)
    # Nested models share a table.
    columns = sum(
        len(model.descriptors)
        for model in sets
        if not any(other.width > model.width and other.extends(model) for other in sets)
    )
    per_note = 200 if all(one.families == [paper.FAMILY] for one in sets) else 450
    working: float = max(
        8 * segments * widest * copies + fixed
        for copies, fixed in [_DESCRIBING, *(one.memory for one in classifiers)]
    )
    if counted := {one.counted for one in sets if one.counted}:
        cells = max(_pattern_cells(pieces, bars, window) for window in finest)
        # Beside the tables: their making, or else the ridge's products and their inverse.
        working = 12 * cells * len(counted) + max(
            working, 24 * cells, 8 * cells + 16 * min(segments, MOST_SOLVED) ** 2
        )
    return int(notes * per_note + segments * (8 * columns + _PER_SEGMENT) + working)


def _pattern_cells(pieces: Sequence[Piece], bars: np.ndarray, window: Window) -> float:
    """About how many different patterns each segment has, in all."""
    notes = [
        sum(len(line.onset) for line in piece.lines) / (1 if piece.has_all_parts else 3)
        for piece in pieces
    ]
    shares = np.minimum([window.width_in(piece) for piece in pieces] / bars, 1)
    return float(20 * (notes * shares) ** 0.75 @ window.counts(bars))
