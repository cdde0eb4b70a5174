"""Ways to sort notes into a few named classes, for the histograms of `rich`.

None looks at absolute pitch. A note's *length* here is the time to the next onset, in pulses, so
that it is the same played staccato or legato.
"""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stylegrid.arrays import Ints, offsets_of
from stylegrid.descriptors.notes import Notes, Series, SeriesMaker

RUN = 8
"""How many values the variety categories look at."""


@dataclass(frozen=True, eq=False)
class NoteCategory:
    """`classes(notes)[i]` indexes `labels`, and is about notes `i` to `i + reach`."""

    labels: tuple[str, ...]
    classes: Callable[[Notes], Ints]
    reach: int = 0

    def __call__(self, notes: Notes) -> Series:
        return Series(self.classes(notes), reach=self.reach)

    def paired(self, other: NoteCategory, later: int = 0) -> NoteCategory:
        """This category at a note, together with `other` at the note `later` places on."""

        def classes(notes: Notes) -> Ints:
            first, second = self.classes(notes), other.classes(notes)[later:]
            size = min(len(first), len(second))
            return first[:size] * len(other.labels) + second[:size]

        labels = tuple(map("_".join, product(self.labels, other.labels)))
        return NoteCategory(labels, classes, max(self.reach, other.reach + later))


def _binned(values: Callable[[Notes], Ints], lowest: dict[str, int], reach: int) -> NoteCategory:
    """A class for each label, from its `lowest` value up to the next; the outer two are open."""
    edges = list(lowest.values())[1:]
    return NoteCategory(tuple(lowest), lambda notes: np.digitize(values(notes), edges), reach)


def _numbered(*lowest: int) -> dict[str, int]:
    return {str(value): value for value in lowest}


def lengths_of(notes: Notes) -> Ints:
    return np.diff(notes.onset)


def steps_of(notes: Notes) -> Ints:
    return np.diff(notes.pitch)


def _variety(values: Ints) -> Ints:
    """How many different values there are in each run."""
    if len(values) < RUN:
        return values[:0]
    runs = np.sort(sliding_window_view(values, RUN), axis=1)
    variety: Ints = 1 + np.count_nonzero(np.diff(runs, axis=1), axis=1)
    return variety


def above_major_tonic(notes: Notes) -> Ints:
    """Semitones above the tonic of a major key, or of a minor key's relative major."""
    return (notes.pitch - notes.tonic - 3 * notes.minor) % 12


def _places(notes: Notes) -> Ints:
    beat, late = np.divmod(notes.into_bar, notes.beat)
    late, beats = late / notes.beat, notes.bar_length / notes.beat
    which = np.select([beat == 0, beat + 1 >= beats, 2 * beat == beats], [0, 3, 2], 1)
    # Straight and swung off-beats, at 1/2 and 2/3 of a beat, are one class.
    return np.select([late == 0, late < 0.45, late < 0.7], [which, 8, 4 + which], 9)


step = _binned(
    steps_of,
    {
        **{f"down{-size}": size for size in range(-12, 0)},
        "same": 0,
        **{f"up{size}": size for size in range(1, 13)},
    },
    reach=1,
)
move = _binned(
    lambda notes: np.abs(steps_of(notes)),
    {"same": 0, "semitone": 1, "tone": 2, "third": 3, "leap": 5},
    reach=1,
)
two_steps = _binned(
    lambda notes: np.abs(notes.pitch[2:] - notes.pitch[:-2]), _numbered(*range(10)), reach=2
)
pitch_variety = _binned(
    lambda notes: _variety(notes.pitch), _numbered(*range(1, RUN + 1)), reach=RUN - 1
)

tone = NoteCategory(
    tuple(f"{mode}{semitones}" for mode in ("major", "minor") for semitones in range(12)),
    lambda notes: (notes.pitch - notes.tonic) % 12 + 12 * notes.minor,
)
syllable = NoteCategory(
    ("do", "re", "mi", "fa", "sol", "la", "ti", "other"),
    lambda notes: np.array([0, 7, 1, 7, 2, 3, 7, 4, 7, 5, 7, 6])[above_major_tonic(notes)],
)

length = _binned(lengths_of, _numbered(1, 3, 4, 5, 7, 9, 10, 14, 21, 27, 33, 42, 54), reach=1)
note_value = _binned(
    lengths_of,
    {"16th": 1, "triplet": 4, "8th": 5, "quarter": 8, "dotted": 15, "half": 22, "long": 30},
    reach=1,
)
pace = _binned(lengths_of, {"fast": 1, "8th": 5, "quarter": 9, "slow": 16}, reach=1)
length_variety = _binned(
    lambda notes: _variety(lengths_of(notes)), _numbered(1, 2, 3, 4, 5), reach=RUN
)
rest = _binned(
    lambda notes: lengths_of(notes) - notes.duration[:-1],
    {"none": 0, "8th": 4, "quarter": 9, "half": 18, "whole": 48},
    reach=1,
)

_BEATS = ("first", "weak", "middle", "last")
place = NoteCategory((*_BEATS, *(f"off{beat}" for beat in _BEATS), "early", "late"), _places)
stress = NoteCategory(
    ("strong", "weak", "off", "between"),
    lambda notes: np.array([0, 1, 0, 1, 2, 2, 2, 2, 3, 3])[_places(notes)],
)


def held_tone(notes: Notes) -> Series:
    """Semitones above the major tonic, for notes at least a dotted quarter long."""
    return Series(above_major_tonic(notes)[:-1], where=lengths_of(notes) >= 18, reach=1)


RECURRENCE = ("none", "onset", "length", "step", "pitch")
"""What recurs. Each includes those before it."""


def repetition(bars: int) -> SeriesMaker:
    """The RECURRENCE of each note to what starts at the same place, `bars` bars later.

    A note counts only where the segment goes on that far, so the shares do not grow with it.
    """

    def recurrence(notes: Notes) -> Series:
        origins = offsets_of(np.array([len(piece.beats) for piece in notes.pieces]))
        longest = notes.bar_length.max()
        time = (origins[:-1].repeat(np.diff(notes.offsets)) + notes.bar) * longest + notes.into_bar
        later = np.minimum(time.searchsorted(time + bars * longest), len(time) - 1)
        alike = time[later] == time + bars * longest
        found = alike.astype(np.int64)
        for values in np.diff(notes.onset, append=0), np.diff(notes.pitch, append=0), notes.pitch:
            alike &= values[later] == values
            found += alike
        return Series(found, reach=later + 1 - np.arange(len(time)))

    return recurrence
