"""Dynamics: how hard a performer strikes, as MIDI velocity from 1 to 127."""

import numpy as np

from stylegrid.arrays import Floats, Ints, offsets_of
from stylegrid.descriptors.chord_families import (
    ChordFamily,
    counts,
    moments,
    named,
    ranges,
    shares,
)
from stylegrid.descriptors.chords import Chords, Observed
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.texture import pitch, registers, top_step
from stylegrid.descriptors.timing import held
from stylegrid.descriptors.units import Unit

_PHRASE, _VELOCITY = 8, Unit("in MIDI velocity (1 to 127)")
_LEVELS = named("very soft", (45, "soft"), (60, "moderately loud"), (75, "loud"), (90, "very loud"))
_DIFFERENCES = named(
    "softer by 25 or more",
    *((-a, f"softer by {b} to {a}") for a, b in ((24, 17), (16, 11), (10, 6), (5, 3))),
    (-2, "about as loud"),
    *((a, f"louder by {a} to {b}") for a, b in ((3, 5), (6, 10), (11, 16), (17, 24))),
    (25, "louder by 25 or more"),
)
_ACCENTS = named("much softer", (-8, "softer"), (-2, "as loud"), (3, "louder"), (9, "much louder"))
_MOVES = named(
    "a leap down",
    (-4, "a step or third down"),
    (0, "a repeat"),
    (1, "a step or third up"),
    (5, "a leap up"),
)
_SWELLS = named(
    "a steep diminuendo",
    (-16, "a diminuendo"),
    (-8, "a slight diminuendo"),
    (-3, "a steady level"),
    (3, "a slight crescendo"),
    (8, "a crescendo"),
    (16, "a steep crescendo"),
)


def _loudest(chords: Chords) -> Ints:
    return np.maximum.reduceat(chords.velocity, chords.bottom)


def _velocity(chords: Chords) -> Observed:
    return chords.at_notes(chords.velocity)


def _accent(chords: Chords) -> Observed:
    return chords.at_chords(np.diff(_loudest(chords)))


def _voicing(chords: Chords) -> Observed:
    above = chords.velocity[chords.top] - chords.velocity[chords.bottom]
    return chords.at_chords(above).where(chords.size > 1)


def _phrase_levels(chords: Chords) -> Floats:
    running = offsets_of(np.add.reduceat(chords.velocity, chords.bottom) // chords.size)
    return (running[_PHRASE:] - running[:-_PHRASE]) / _PHRASE


def _swell(chords: Chords) -> Observed:
    levels = _phrase_levels(chords)
    return chords.at_chords(levels[_PHRASE:] - levels[:-_PHRASE])


FAMILY = ChordFamily(
    "dynamics",
    "loudness, accents, swells and the voicing of chords",
    need=Need.PERFORMANCE,
    descriptors={
        **shares(
            "velocity", "notes struck at velocity {}", (_velocity, counts(1, range(12, 113, 3)))
        ),
        **moments("velocity", "loudness", _VELOCITY, _velocity),
        **moments(
            "peak",
            "the loudest note of each chord",
            _VELOCITY,
            lambda chords: chords.at_chords(_loudest(chords)),
        ),
        **shares("accent", "one attack, then one {} in velocity", (_accent, _DIFFERENCES)),
        **shares(
            "voicing",
            "chords whose top, against their bass, is {} in velocity",
            (_voicing, _DIFFERENCES),
        ),
        **moments("voicing", "how far a chord's top is louder than its bass", _VELOCITY, _voicing),
        **shares("swell", "{} over sixteen attacks", (_swell, _SWELLS)),
        **moments(
            "phrase",
            "the loudness of eight attacks together",
            _VELOCITY,
            lambda chords: chords.at_chords(_phrase_levels(chords)),
        ),
        **shares("weight", "{} notes {}", (_velocity, _LEVELS), (pitch, registers([48, 60, 72]))),
        **shares(
            "touch",
            "{} notes held for {}",
            (_velocity, _LEVELS),
            (held, ranges([0.08, 0.2, 0.6], " s")),
        ),
        **shares("shaping", "notes {} after {}", (_accent, _ACCENTS), (top_step, _MOVES)),
    },
)
