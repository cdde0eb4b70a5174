"""Harmony: which pitch classes sound together or close by. None of it depends on the key.

A set of pitch classes is a number with a bit for each, from C.
"""

from functools import partial

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.descriptors.chord_families import (
    ChordFamily,
    counts,
    mean,
    numbered,
    share,
    shares,
)
from stylegrid.descriptors.chords import Chords, Observed
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.occurrences import classes_above
from stylegrid.descriptors.patterns import SIZE_NAMES
from stylegrid.descriptors.units import Unit

_CHORDS = {
    "a major triad": (0, 4, 7),
    "a minor triad": (0, 3, 7),
    "a diminished triad": (0, 3, 6),
    "an augmented triad": (0, 4, 8),
    "a suspended fourth or second": (0, 2, 7),
    "a dominant seventh": (0, 4, 7, 10),
    "a major seventh chord": (0, 4, 7, 11),
    "a minor seventh chord": (0, 3, 7, 10),
    "a half-diminished seventh": (0, 3, 6, 10),
    "a diminished seventh": (0, 3, 6, 9),
    "a major triad with a ninth": (0, 2, 4, 7),
    "a minor triad with a ninth": (0, 2, 3, 7),
    "a dominant seventh with no fifth": (0, 4, 10),
    "the pentatonic scale": (0, 2, 4, 7, 9),
    "three notes a tone apart": (0, 2, 4),
}
_SETS = numbered(
    [
        *_CHORDS,
        "a diatonic set that is no common chord",
        "a chromatic set",
        "a unison or octave",
        "a bare interval",
    ]
)
_MAJOR_SCALE = (0, 2, 4, 5, 7, 9, 11)


def _transpositions(classes: tuple[int, ...]) -> Ints:
    return classes_above(np.array(sum(1 << one for one in classes)), np.arange(12))


def _kinds_of_sets() -> Ints:
    """Each set's place in _SETS."""
    sets, other = np.arange(4096), len(_CHORDS)
    is_diatonic = (sets[:, None] & ~_transpositions(_MAJOR_SCALE) == 0).any(axis=1)
    sizes = np.bitwise_count(sets)
    kinds = other + np.select([sizes == 1, sizes == 2, is_diatonic], [2, 3, 0], 1)
    for kind, classes in enumerate(_CHORDS.values()):
        kinds[_transpositions(classes)] = kind
    return np.asarray(kinds)


_KINDS = _kinds_of_sets()


def _runs(chords: Chords, notes: int) -> Ints:
    """The set of each run of so many notes."""
    bits, count = 1 << chords.pitch % 12, max(len(chords.pitch) - notes + 1, 0)
    sets = bits[:count].copy()
    for later in range(1, notes):
        sets |= bits[later : later + count]
    return np.asarray(sets)


def _variety(notes: int, chords: Chords) -> Observed:
    return chords.at_notes(np.bitwise_count(_runs(chords, notes)))


def _turnover(chords: Chords) -> Observed:
    sets = _runs(chords, 12)
    return chords.at_notes(np.bitwise_count(sets[12:] ^ sets[:-12]))


def _bass_move(chords: Chords) -> Observed:
    steps = np.diff(chords.sounding.lowest)
    return chords.at_chords(steps % 12, chords.bass).where(steps != 0)


def _over_bass(semitones: int, chords: Chords) -> Observed:
    sounding = chords.sounding
    return chords.at_chords(
        sounding.classes >> (sounding.lowest + semitones) % 12 & 1, chords.heard
    )


def _after(semitones: int, chords: Chords) -> Observed:
    earlier = _runs(chords, 6)[:-1]
    return chords.at_notes(earlier >> (chords.pitch[6:] + semitones) % 12 & 1)


def _brightness(chords: Chords) -> Observed:
    kinds = _KINDS[_runs(chords, 6)]
    return chords.at_notes(100 * ((kinds == 0).astype(np.int64) - (kinds == 1)))


_BASS_MOVES = numbered(
    [
        "by an octave",
        *(
            f"up a {size} or down a {SIZE_NAMES[12 - n]}"
            for n, size in enumerate(SIZE_NAMES[1:12], 1)
        ),
    ]
)

FAMILY = ChordFamily(
    "harmony",
    "the chords, and the pitch classes that lie close by",
    need=Need.VOICES,
    descriptors={
        **shares(
            "chord",
            "moments at which {} sounds",
            (lambda chords: chords.at_chords(_KINDS[chords.sounding.classes], chords.heard), _SETS),
        ),
        **shares(
            "broken",
            "six notes in a row that make {}",
            (lambda chords: chords.at_notes(_KINDS[_runs(chords, 6)]), _SETS),
        ),
        **{
            f"overbass_{n}": share(f"a {size} over the bass", partial(_over_bass, n))
            for n, size in enumerate(SIZE_NAMES[1:12], 1)
        },
        **{
            f"against_{n}": share(
                f"notes a {size} below one of the six before, in any octave", partial(_after, n)
            )
            for n, size in enumerate(SIZE_NAMES[:12])
        },
        **shares("bassmove", "the bass moving {}", (_bass_move, _BASS_MOVES)),
        **shares(
            "palette8",
            "runs of 8 notes whose pitch classes number {}",
            (partial(_variety, 8), counts(1, range(3, 8))),
        ),
        **shares(
            "palette24",
            "runs of 24 notes whose pitch classes number {}",
            (partial(_variety, 24), counts(1, range(4, 13))),
        ),
        **mean(
            "palette24",
            "the pitch classes in 24 notes",
            Unit("pitch classes"),
            partial(_variety, 24),
        ),
        **shares(
            "turnover",
            "runs of 24 notes whose halves differ in {} of their pitch classes",
            (_turnover, counts(0, range(1, 8))),
        ),
        **mean(
            "brightness",
            "how far major triads outnumber minor ones",
            Unit("percentage points"),
            _brightness,
        ),
    },
)
