"""Descriptors past the paper's: histograms of intervals, scale degrees, rhythm and repetition.

Each is the square root of the share of a segment's notes that are in one class, from 0 to 1. A
share does not grow with the segment, and its root is about as noisy for a rare class as for a
common one. The name is the histogram's and then the class's: `step_up2`, `syllables_ti_do`.
"""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np

from stylegrid.arrays import Floats
from stylegrid.descriptors import note_categories as by
from stylegrid.descriptors.family import Descriptor, Family
from stylegrid.descriptors.notes import SeriesMaker
from stylegrid.descriptors.patterns import STEP_NAMES, WIDEST_STEP
from stylegrid.descriptors.segments import Segments

_PLACES = {"strong": "on a strong beat", "off": "off the beat", "between": "between half-beats"}
_PLACES |= {"other": "a chromatic note", "early": "just after a beat", "late": "just before a beat"}
for _beat in ("first", "weak", "middle", "last"):
    _named = f"{'a' if _beat == 'weak' else 'the'} {_beat} beat"
    _PLACES |= {_beat: f"on {_named}", f"off{_beat}": f"on the off-beat of {_named}"}
_DEGREES = ("1", "♭2", "2", "♭3", "3", "4", "♯4", "5", "♭6", "6", "♭7", "7")
_LENGTHS = (
    "a 32nd", "a 16th", "a triplet 8th", "an 8th", "a triplet quarter", "a dotted 8th", "a quarter",
    "a dotted quarter", "a half", "a half and an 8th", "a dotted half", "a whole",
    "more than a whole",
)  # fmt: skip
_ECHOES = (
    "no note starting", "only an onset", "the same length", "the same length and interval",
    "the same note",
)  # fmt: skip
_STEPS = [f"moving {name}" for name in STEP_NAMES[WIDEST_STEP - 12 : WIDEST_STEP + 13]]
_STEPS[12] = "repeating a note"


def _root_share(series: SeriesMaker, value: int, segments: Segments) -> Floats:
    return np.sqrt(segments.of(series).share(value))


def _classes(
    series: SeriesMaker, labels: Iterable[object], words: Iterable[str]
) -> dict[str, Descriptor]:
    return {
        str(label): Descriptor(partial(_root_share, series, at), text, "square root", (series, at))
        for at, (label, text) in enumerate(zip(labels, words, strict=True))
    }


def _worded(category: by.NoteCategory, wording: str | Iterable[str]) -> dict[str, Descriptor]:
    """`wording` is a phrase for each class, or one with a {} for each part of a class's label."""
    if isinstance(wording, str):
        parts = (label.split("_") for label in category.labels)
        fill: Callable[..., str] = wording.format
        wording = [fill(*(_PLACES.get(part, part) for part in own)) for own in parts]
    return _classes(category, category.labels, wording)


_HISTOGRAMS = {
    "step": _worded(by.step, _STEPS),
    "moves": _worded(by.move.paired(by.move, later=1), "moves: {}, then {}"),
    "span": _worded(by.two_steps, "notes {} semitones from the note after next"),
    "pitchvariety": _worded(by.pitch_variety, "{} different pitches in eight notes"),
    "tone": _worded(
        by.tone, (f"degree {one} in {mode}" for mode in ("major", "minor") for one in _DEGREES)
    ),
    "syllables": _worded(by.syllable.paired(by.syllable, later=1), "{} followed by {}"),
    "stress": _worded(by.syllable.paired(by.stress), "{} {}"),
    "length": _worded(by.length, map("notes that last {}".format, _LENGTHS)),
    "values": _worded(by.note_value.paired(by.note_value, later=1), "note values: {}, then {}"),
    "paces": _worded(by.pace.paired(by.pace, 1).paired(by.pace, 2), "note values: {}, {}, {}"),
    "lengthvariety": _worded(by.length_variety, "{} different lengths in eight notes"),
    "rest": _worded(by.rest, "the rest after a note: {}"),
    "place": _worded(by.place.paired(by.note_value), "{1} notes {0}"),
    "motion": _worded(by.move.paired(by.pace), "moves: {}, after {} notes"),
    "held": _classes(
        by.held_tone, range(12), map("long notes on degree {} of the major scale".format, _DEGREES)
    ),
    **{
        f"echo{bars}": _classes(
            by.repetition(bars), by.RECURRENCE, (f"notes with {one} {ago} later" for one in _ECHOES)
        )
        for bars, ago in {1: "a bar", 2: "2 bars", 4: "4 bars", 8: "8 bars"}.items()
    },
}

FAMILY = Family(
    "neutral",
    "histograms of intervals, scale degrees, rhythm and repetition",
    {f"{name}_{label}": one for name, own in _HISTOGRAMS.items() for label, one in own.items()},
    {name: tuple(f"{name}_{label}" for label in own) for name, own in _HISTOGRAMS.items()},
    ignores_length=True,
)
