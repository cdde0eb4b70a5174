"""Descriptors past the paper's: histograms of intervals, scale degrees, rhythm and repetition.

Each is the square root of the share of a segment's notes that are in one class, from 0 to 1. A
share does not grow with the segment, and its root is about as noisy for a rare class as for a
common one. The name is the histogram's and then the class's: `step_up2`, `syllables_ti_do`.
"""

from collections.abc import Callable, Iterable
from functools import partial
from itertools import product

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.descriptors import note_categories as by
from stylegrid.descriptors.family import Descriptor, Family
from stylegrid.descriptors.locators import Locator, having
from stylegrid.descriptors.notes import Notes, SeriesMaker
from stylegrid.descriptors.pattern_words import indefinite
from stylegrid.descriptors.patterns import SIZE_NAMES, STEP_NAMES, WIDEST_STEP
from stylegrid.descriptors.segments import Segments
from stylegrid.descriptors.units import ROOT_SHARE

_BEATS = ("the first beat", "a weak beat", "the middle beat", "the last beat")
_PLACES = [f"{place} {beat}" for place in ("on", "on the “and” of") for beat in _BEATS]
_PLACES += ["just after a beat", "just before a beat"]
_STRESSES = ("on a strong beat", "on a weak beat", "on an off-beat", "between beat and off-beat")
_DEGREES = ("1", "♭2", "2", "♭3", "3", "4", "♯4", "5", "♭6", "6", "♭7", "7")
_SYLLABLES = [*(f"“{one}”" for one in by.syllable.labels[:-1]), "a chromatic note"]
_LENGTHS = (
    "32nd notes", "16th notes", "triplet eighth notes", "eighth notes", "triplet quarter notes",
    "dotted eighth notes", "quarter notes", "dotted quarter notes", "half notes",
    "half notes tied to an eighth", "dotted half notes", "whole notes",
    "notes longer than a whole note",
)  # fmt: skip
_VALUES = (
    "a 16th note or less", "a triplet eighth", "an eighth note", "a quarter note",
    "a dotted quarter", "a half note", "more than a half note",
)  # fmt: skip
_PACES = ("a 16th or triplet eighth", "an eighth", "a quarter", "a longer note")
_RESTS = (
    "no rest",
    "about an eighth rest",
    "about a quarter rest",
    "about a half rest",
    "a whole rest or more",
)
_MOVES = ("a repeated note", "a semitone step", "a whole-tone step", "a third", "a wider leap")
_SPANS = [
    "on the same pitch",
    *(f"{indefinite(one)} apart" for one in SIZE_NAMES[1:9]),
    "a major sixth or more apart",
]
_ECHOES = (
    "rhythms that change: no note begins at the same place {}",
    "notes answered {}, at the same place, by one of another length",
    "notes whose rhythm returns {}, but not their interval",
    "notes whose rhythm and interval return {} at another pitch",
    "notes that return exactly {}",
)
_STEPS = [f"moving {name}" for name in STEP_NAMES[WIDEST_STEP - 12 : WIDEST_STEP + 13]]
_STEPS[12] = "repeating a note"


def _root_share(series: SeriesMaker, value: int, segments: Segments) -> Floats:
    return np.sqrt(segments.shares(series)[value])


def _classes(
    series: SeriesMaker,
    labels: Iterable[object],
    words: Iterable[str],
    locator: Callable[[int], Locator],
) -> dict[str, Descriptor]:
    return {
        str(label): Descriptor(partial(_root_share, series, at), text, ROOT_SHARE, locator(at))
        for at, (label, text) in enumerate(zip(labels, words, strict=True))
    }


def _worded(
    category: by.NoteCategory, notes: int, wording: str, *axes: Iterable[object]
) -> dict[str, Descriptor]:
    """`wording` has a {} for each axis, and so many `notes` show a case."""
    words = (wording.format(*one) for one in product(*axes))
    return _classes(category, category.labels, words, partial(having, category, notes=notes))


def _echoes(bars: int) -> dict[str, Descriptor]:
    series, later = by.repetition(bars), "a bar later" if bars == 1 else f"{bars} bars later"

    def pairs(value: int, notes: Notes) -> Ints:
        first, last = notes.series(series).notes_with(value, len(notes.onset))
        return np.hstack([first, last - 1])

    words = (one.format(later) for one in _ECHOES)
    return _classes(series, by.RECURRENCE, words, lambda value: partial(pairs, value))


_HISTOGRAMS = {
    "step": _worded(by.step, 2, "{}", _STEPS),
    "moves": _worded(by.move.paired(by.move, later=1), 3, "{}, then {}", _MOVES, _MOVES),
    "span": _worded(by.two_steps, 3, "three notes whose first and last are {}", _SPANS),
    "pitchvariety": _worded(
        by.pitch_variety,
        by.RUN,
        "eight notes in a row on {}",
        ["one pitch", *(f"{n} different pitches" for n in range(2, 9))],
    ),
    "tone": _worded(by.tone, 1, "degree {1} of a {0} key", ("major", "minor"), _DEGREES),
    "syllables": _worded(
        by.syllable.paired(by.syllable, later=1),
        2,
        "in sol-fa, {} going to {}",
        _SYLLABLES,
        _SYLLABLES,
    ),
    "stress": _worded(by.syllable.paired(by.stress), 1, "in sol-fa, {} {}", _SYLLABLES, _STRESSES),
    "length": _worded(by.length, 1, "{}", _LENGTHS),
    "values": _worded(
        by.note_value.paired(by.note_value, later=1), 2, "{}, then {}", _VALUES, _VALUES
    ),
    "paces": _worded(
        by.pace.paired(by.pace, 1).paired(by.pace, 2), 3, "{}, {}, then {}", *[_PACES] * 3
    ),
    "lengthvariety": _worded(
        by.length_variety,
        by.RUN,
        "eight notes in a row with {}",
        ["one note value", *(f"{n} note values" for n in (2, 3, 4, "5 or more"))],
    ),
    "rest": _worded(by.rest, 2, "two notes with {} between them", _RESTS),
    "place": _worded(by.place.paired(by.note_value), 1, "{1} {0}", _PLACES, _VALUES),
    "motion": _worded(by.move.paired(by.pace), 2, "{} after {}", _MOVES, _PACES),
    "held": _classes(
        by.held_tone,
        range(12),
        map("long notes on degree {} of the (relative) major".format, _DEGREES),
        partial(having, by.held_tone),
    ),
    **{f"echo{bars}": _echoes(bars) for bars in (1, 2, 4, 8)},
}

FAMILY = Family(
    "neutral",
    "histograms of intervals, scale degrees, rhythm and repetition",
    {f"{name}_{label}": one for name, own in _HISTOGRAMS.items() for label, one in own.items()},
    {name: tuple(f"{name}_{label}" for label in own) for name, own in _HISTOGRAMS.items()},
    ignores_length=True,
)
