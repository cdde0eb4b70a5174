"""The notes of a melody that a descriptor is about, as a row of note numbers for each case."""

from collections.abc import Callable

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.descriptors.notes import Notes, SeriesMaker

type Locator = Callable[[Notes], Ints]


def having(series: SeriesMaker, value: int | None = None, notes: int = 1) -> Locator:
    """So many `notes` from each with this value, or with any."""
    return lambda own: own.series(series).notes_with(value, len(own.onset))[0] + np.arange(notes)


def extreme(series: SeriesMaker, pick: Callable[..., int], notes: int = 1) -> Locator:
    def locate(own: Notes) -> Ints:
        values = own.series(series).values[:-1]
        return having(series, pick(values) if len(values) else 0, notes)(own)

    return locate
