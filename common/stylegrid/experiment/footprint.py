"""About how much memory it takes to describe segments and classify them."""

from collections.abc import Iterable, Sequence

import numpy as np

from stylegrid.classifiers.ridge import MOST_SOLVED_PIECES, MOST_SOLVED_SEGMENTS
from stylegrid.descriptors import paper
from stylegrid.descriptors.sets import COMMON_PATTERNS, DescriptorSet
from stylegrid.descriptors.window import WHOLE, Window
from stylegrid.music.melody import Melody

# Beside the table of descriptors: how many copies of a point's rows a classifier holds at its
# peak, and the bytes that it takes whatever their number.
_WORKING_MEMORY = {"bayes": (1.2, 0), **dict.fromkeys(("nn", "nn-raw", "knn"), (2.2, 0))}
_OF_THE_OTHERS = (4.5, 200_000_000)
_PER_SEGMENT = 500


def _finest(windows: Iterable[Window]) -> list[Window]:
    return list({window.omega: window for window in sorted(windows, reverse=True)}.values())


def count_segments(melodies: Sequence[Melody], windows: Iterable[Window]) -> float:
    """At most, at any of these points."""
    bars = np.array([melody.bars for melody in melodies])
    beyond = (
        0 if omega == WHOLE else np.ceil(np.maximum(bars - omega, 0) / delta).sum()
        for omega, delta in _finest(windows)
    )
    return len(bars) + float(max(beyond))


def _pattern_cells(melodies: Sequence[Melody], window: Window) -> float:
    """About how many different patterns each segment has, in all."""
    total = 0.0
    for melody in melodies:
        notes = (
            sum(len(line.onset) for line in melody.voices.lines)
            if melody.voices
            else len(melody) / 3
        )
        share = min(window.omega / melody.bars, 1) or 1
        total += (
            20 * (notes * share) ** 0.75 * (1 + melody.bars * (1 - share) / (window.delta or 1))
        )
    return total


def footprint(
    melodies: Sequence[Melody],
    windows: Iterable[Window],
    sets: Sequence[DescriptorSet],
    classifiers: Iterable[str] = ("bayes",),
) -> int:
    """The peak bytes of one process."""
    windows, models = _finest(windows), [one.descriptors for one in sets]
    segments, notes = count_segments(melodies, windows), sum(map(len, melodies))
    widest = max(len(one.descriptors) + COMMON_PATTERNS * bool(one.patterns) for one in sets)
    # Nested models share a table.
    columns = sum(
        len(model)
        for model in models
        if not any(len(other) > len(model) and other[: len(model)] == model for other in models)
    )
    per_note = 200 if all(paper.DESCRIPTORS.keys() >= set(model) for model in models) else 450
    working = max(
        8 * segments * widest * copies + fixed
        for key in classifiers
        for copies, fixed in [_WORKING_MEMORY.get(key.partition(":")[0], _OF_THE_OTHERS)]
    )
    if families := {one.patterns for one in sets if one.patterns}:
        cells = max(_pattern_cells(melodies, window) for window in windows)
        solved = MOST_SOLVED_PIECES if segments == len(melodies) else MOST_SOLVED_SEGMENTS
        # Beside the tables: their making, or else the ridge's products and their inverse.
        working = 12 * cells * len(families) + max(
            working, 24 * cells, 8 * cells + 16 * min(segments, solved) ** 2
        )
    return int(notes * per_note + segments * (8 * columns + _PER_SEGMENT) + working)
