"""Texture: how many notes sound, how high, how they are spaced, and how the outer voices move."""

from itertools import pairwise

import numpy as np

from stylegrid.descriptors.chord_families import (
    ChordFamily,
    Classes,
    counts,
    moments,
    named,
    shares,
)
from stylegrid.descriptors.chords import PULSE, Chords, Observed
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.patterns import PITCH_NAMES, SIZE_NAMES, VALUE_NAMES
from stylegrid.descriptors.units import PITCH, SEMITONES, Unit

_LONGEST_RETURN = 33


def registers(edges: list[int]) -> Classes:
    between = [f"from {PITCH_NAMES[a]} to {PITCH_NAMES[b - 1]}" for a, b in pairwise(edges)]
    outer = f"below {PITCH_NAMES[edges[0]]}", f"from {PITCH_NAMES[edges[-1]]} up"
    return Classes(edges, [outer[0], *between, outer[1]])


def _values(count: int) -> Classes:
    """Two classes to each doubling, from a 32nd note."""
    edges = 1.5 * PULSE * 2 ** (np.arange(count - 1) / 2 + 0.25)
    words = [f"a {name}".replace("a 8", "an 8") for name in VALUE_NAMES[:count]]
    return Classes(edges.tolist(), [f"{words[0]} or less", *words[1:-1], f"{words[-1]} or more"])


_MOVES = named(
    "down more than two octaves",
    (-24, "down a ninth to two octaves"),
    (-12, "down an octave"),
    (-11, "down a sixth or seventh"),
    (-7, "down a fourth or fifth"),
    (-4, "down a third"),
    (-2, "down a tone"),
    (-1, "down a semitone"),
    (0, "nowhere"),
    (1, "up a semitone"),
    (2, "up a tone"),
    (3, "up a third"),
    (5, "up a fourth or fifth"),
    (8, "up a sixth or seventh"),
    (12, "up an octave"),
    (13, "up a ninth to two octaves"),
    (25, "up more than two octaves"),
)
_DIRECTIONS = named("falling", (0, "keeping its pitch"), (1, "rising"))
_SPACINGS = Classes(
    [*range(1, 14), 17, 24, 25],
    [*SIZE_NAMES[:13], "ninth or tenth", "eleventh to fourteenth", "double octave", "wider gap"],
)
_RATIOS = named(
    "a quarter as long or less",
    (0.29, "a third as long"),
    (0.41, "half as long"),
    (0.57, "a little shorter"),
    (0.81, "about as long"),
    (1.23, "a little longer"),
    (1.74, "twice as long"),
    (2.46, "three times as long"),
    (3.48, "four times as long or more"),
)


def pitch(chords: Chords) -> Observed:
    return chords.at_notes(chords.pitch)


def top_step(chords: Chords) -> Observed:
    return chords.at_chords(np.diff(chords.pitch[chords.top]), chords.highest_struck)


def length(chords: Chords) -> Observed:
    return chords.at_notes(chords.end - chords.start)


def gap_ratio(chords: Chords) -> Observed:
    return chords.at_chords(chords.gaps[1:] / chords.gaps[:-1])


def _struck(chords: Chords) -> Observed:
    return chords.at_chords(chords.size)


def _next_struck(chords: Chords) -> Observed:
    return chords.at_chords(chords.size[1:])


def _sounding(chords: Chords) -> Observed:
    return chords.at_chords(chords.sounding.notes, chords.heard)


def _span(chords: Chords) -> Observed:
    return chords.at_chords(chords.sounding.highest - chords.sounding.lowest, chords.outer)


def _spacing(chords: Chords) -> Observed:
    return chords.at_notes(np.diff(chords.pitch)).where(chords.together)


def _bass_step(chords: Chords) -> Observed:
    return chords.at_chords(np.diff(chords.sounding.lowest), chords.bass)


def _since_struck(chords: Chords) -> Observed:
    """How many chords ago each note's pitch was last struck in its piece."""
    sound = chords.origins.searchsorted(chords.note_pulse, "right") << 7 | chords.pitch
    order = sound.argsort(kind="stable")
    since, again = np.full(len(order), _LONGEST_RETURN), np.diff(sound[order]) == 0
    since[order[1:][again]] = np.diff(chords.chord[order])[again]
    return chords.at_notes(since)


_FEW, _MANY = counts(1, [2, 3, 4]), counts(1, range(2, 8))
_SPANS = counts(0, [1, 6, 12, 13, 19, 24, 25, 31, 36, 43, 48])
_RETURNS = counts(1, [2, 3, 4, 5, 7, 9, 13, 17, _LONGEST_RETURN])

FAMILY = ChordFamily(
    "texture",
    "how many notes sound, how high and how they are spaced",
    need=Need.VOICES,
    descriptors={
        **shares("register", "notes {}", (pitch, registers([*range(30, 97, 6)]))),
        **moments("register", "the height of all notes", PITCH, pitch, SEMITONES),
        **moments(
            "summit",
            "the height of the top voice",
            PITCH,
            lambda chords: chords.at_chords(chords.sounding.highest),
            SEMITONES,
        ),
        **moments(
            "bass",
            "the height of the bass",
            PITCH,
            lambda chords: chords.at_chords(chords.sounding.lowest),
            SEMITONES,
        ),
        **shares("struck", "notes struck {} at a time", (_struck, _MANY)),
        **moments("struck", "the notes struck together", Unit("notes"), _struck),
        **shares("sounding", "notes sounding {} at a time", (_sounding, _MANY)),
        **moments("sounding", "the notes sounding together", Unit("notes"), _sounding),
        **shares(
            "thickening",
            "notes struck {1} and then {0} at a time",
            (_next_struck, _FEW),
            (_struck, _FEW),
        ),
        **shares("compass", "outer voices {} semitones apart", (_span, _SPANS)),
        **moments("compass", "the distance between the outer voices", SEMITONES, _span),
        **shares("spacing", "the {} between neighbours in a chord", (_spacing, _SPACINGS)),
        **shares("topstep", "the highest note of each attack moving {}", (top_step, _MOVES)),
        **shares("bassstep", "the bass moving {}", (_bass_step, _MOVES)),
        **shares(
            "outer",
            "the top voice {}, with the bass {}",
            (
                lambda chords: chords.at_chords(np.diff(chords.sounding.highest), chords.outer),
                _DIRECTIONS,
            ),
            (_bass_step, _DIRECTIONS),
        ),
        **shares("restruck", "pitches last struck {} attacks before", (_since_struck, _RETURNS)),
        **shares(
            "attacks",
            "attacks {} apart, in all voices together",
            (lambda chords: chords.at_chords(chords.gaps), _values(12)),
        ),
        **shares("sustained", "notes of any voice that last {}", (length, _values(14))),
        **shares("surface", "one gap between attacks, then one {}", (gap_ratio, _RATIOS)),
    },
)
