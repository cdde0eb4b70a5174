"""Figures: patterns in all the notes as they come, with each chord read upwards.

They need no voices, so they suit keyboard music, whose lines are hard to tell apart.
"""

from collections.abc import Iterator

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.descriptors.chords import PULSE, Chords
from stylegrid.descriptors.family import Found, Places
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.pattern_families import PatternFamily
from stylegrid.descriptors.patterns import WIDEST_FIGURE_STEP, encode
from stylegrid.music.piece import Piece


def in_all_notes(piece: Piece) -> Iterator[Found]:
    if not Need.VOICES.is_met_by(piece):
        return
    chords, widest = Chords([piece]), WIDEST_FIGURE_STEP
    pitch, times = chords.pitch, chords.note_pulse
    steps = np.diff(pitch).clip(-widest, widest) + widest + (widest + 1) * chords.together
    paces = _values(np.append(chords.gaps, 0))[chords.chord]

    def of(name: str, notes: int, *symbols: Ints) -> Found:
        count = max(len(times) - notes + 1, 0)
        codes = encode("figures", name, [one[:count] for one in symbols])
        return Found(Places.along(codes, times), lambda at: chords.rows[at : at + notes])

    for length in (1, 2, 3):
        yield of("steps", length + 1, *(steps[at:] for at in range(length)))
    yield of("pitches", 2, pitch, pitch[1:])
    yield of("paced", 2, steps, paces[1:])
    yield of("paced", 3, steps, steps[1:], paces[2:])
    yield of("placed", 2, steps, pitch[1:] // 12)
    yield of("held", 1, pitch, _values(chords.end - chords.start))


def _values(ticks: Ints) -> Ints:
    """A class for each doubling, from a 32nd note to a breve."""
    return np.digitize(ticks, 1.5 * PULSE * 2 ** (np.arange(6) + 0.5))


FAMILY = PatternFamily(
    "figures",
    "counts of short figures in all the notes as they come",
    need=Need.VOICES,
    find=in_all_notes,
)
