"""About how much memory it takes to describe segments and classify them."""

from collections.abc import Iterable, Sequence

import numpy as np

from stylegrid.descriptors import paper
from stylegrid.descriptors.window import WHOLE, Window
from stylegrid.music.melody import Melody

# Beside the table of descriptors: how many copies of a point's rows a classifier holds at its
# peak, and the bytes that it takes whatever their number.
_WORKING_MEMORY = {"bayes": (1.2, 0), "nn": (2.8, 0), "nn-raw": (2.8, 0)}
_OF_THE_OTHERS = (4.5, 200_000_000)
_PER_SEGMENT = 500


def count_segments(melodies: Sequence[Melody], windows: Iterable[Window]) -> float:
    """At most, at any of these points."""
    bars = np.array([melody.bars for melody in melodies])
    finest: dict[int, float] = {}
    for omega, delta in windows:
        finest[omega] = min(delta, finest.get(omega, delta))
    beyond = (
        0 if omega == WHOLE else np.ceil(np.maximum(bars - omega, 0) / delta).sum()
        for omega, delta in finest.items()
    )
    return len(bars) + float(max(beyond))


def footprint(
    melodies: Sequence[Melody],
    windows: Iterable[Window],
    models: Sequence[Sequence[str]],
    classifiers: Iterable[str] = ("bayes",),
) -> int:
    """The peak bytes of one process, where each of `models` is a list of descriptors."""
    segments, notes = count_segments(melodies, windows), sum(map(len, melodies))
    widest = max(map(len, models))
    # Nested models share a table.
    columns = sum(
        len(model)
        for model in models
        if not any(len(other) > len(model) and other[: len(model)] == model for other in models)
    )
    per_note = 200 if all(paper.DESCRIPTORS.keys() >= set(model) for model in models) else 450
    working = max(
        8 * segments * widest * copies + fixed
        for copies, fixed in (_WORKING_MEMORY.get(key, _OF_THE_OTHERS) for key in classifiers)
    )
    return int(notes * per_note + segments * (8 * columns + _PER_SEGMENT) + working)
