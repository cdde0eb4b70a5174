"""How a melody repeats itself from bar to bar."""

import numpy as np

from stylegrid.arrays import offsets_of
from stylegrid.descriptors.notes import Notes, Series, SeriesMaker

LIKENESS = ("none", "onset", "length", "step", "pitch")
"""What recurs. Each includes those before it."""


def echo(bars: int) -> SeriesMaker:
    """The LIKENESS of each note to what starts at the same place, `bars` bars later.

    A note counts only where the segment goes on that far, so the shares do not grow with it.
    """

    def likeness(notes: Notes) -> Series:
        origins = offsets_of(np.array([len(melody.beats) for melody in notes.melodies]))
        longest = notes.bar_length.max()
        time = (origins[:-1].repeat(np.diff(notes.offsets)) + notes.bar) * longest + notes.into_bar
        later = np.minimum(time.searchsorted(time + bars * longest), len(time) - 1)
        alike = time[later] == time + bars * longest
        found = alike.astype(np.int64)
        for values in np.diff(notes.onset, append=0), np.diff(notes.pitch, append=0), notes.pitch:
            alike &= values[later] == values
            found += alike
        return Series(found, reach=later + 1 - np.arange(len(time)))

    return likeness
