"""What a descriptor measures, in a musician's words, and which notes it counts."""

import re
from collections.abc import Sequence

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.descriptors import histograms, paper, traits
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.occurrences import find_patterns
from stylegrid.descriptors.patterns import STEP_NAMES, WIDEST_STEP
from stylegrid.music.melody import Melody

_HISTOGRAMS = {
    "moves": "moves: {}, then {}",
    "span": "notes {} semitones from the note after next",
    "pitchvariety": "{} different pitches in eight notes",
    "syllables": "{} followed by {}",
    "stress": "{} {}",
    "values": "note values: {}, then {}",
    "paces": "note values: {}, {}, {}",
    "lengthvariety": "{} different lengths in eight notes",
    "rest": "the rest after a note: {}",
    "place": "{1} notes {0}",
    "motion": "moves: {}, after {} notes",
}
_PLACES = {"strong": "on a strong beat", "off": "off the beat", "between": "between half-beats"}
_PLACES |= {"other": "a chromatic note", "early": "just after a beat", "late": "just before a beat"}
for _beat in ("first", "weak", "middle", "last"):
    _named = f"{'a' if _beat == 'weak' else 'the'} {_beat} beat"
    _PLACES |= {_beat: f"on {_named}", f"off{_beat}": f"on the off-beat of {_named}"}
_DEGREES = ("1", "♭2", "2", "♭3", "3", "4", "♯4", "5", "♭6", "6", "♭7", "7")
_LENGTHS = {
    "1": "a 32nd", "3": "a 16th", "4": "a triplet 8th", "5": "an 8th", "7": "a triplet quarter",
    "9": "a dotted 8th", "10": "a quarter", "14": "a dotted quarter", "21": "a half",
    "27": "a half and an 8th", "33": "a dotted half", "42": "a whole", "54": "more than a whole",
}  # fmt: skip
_ECHOES = {"none": "no note starting", "onset": "only an onset", "length": "the same length"}
_ECHOES |= {"step": "the same length and interval", "pitch": "the same note"}


def in_words(descriptor: str) -> str:
    """A plug-in's descriptor keeps its name.

    >>> in_words("step_down7"), in_words("place_offlast_half")
    ('moving down a fifth', 'half notes on the off-beat of the last beat')
    """
    if descriptor not in histograms.CLASSES:
        return (paper.WORDS | traits.WORDS).get(descriptor, descriptor)
    histogram, *labels = descriptor.split("_")
    value = histograms.CLASSES[descriptor][1]
    if histogram == "step":
        return (
            "repeating a note" if value == 12 else f"moving {STEP_NAMES[value - 12 + WIDEST_STEP]}"
        )
    if histogram == "tone":
        return f"degree {_DEGREES[value % 12]} in {re.sub('[0-9]', '', labels[0])}"
    if histogram == "held":
        return f"long notes on degree {_DEGREES[value]} of the major scale"
    if histogram == "length":
        return f"notes that last {_LENGTHS[labels[0]]}"
    if histogram.startswith("echo"):
        bars = "a bar" if histogram == "echo1" else f"{histogram[4:]} bars"
        return f"notes with {_ECHOES[labels[0]]} {bars} later"
    return _HISTOGRAMS[histogram].format(*(_PLACES.get(label, label) for label in labels))


def onsets_counted(descriptor: str, notes: Notes) -> Ints:
    """In a single melody. There are none for a measure of the whole, such as its range."""
    if descriptor in histograms.CLASSES:
        series, value = histograms.CLASSES[descriptor]
    elif (
        descriptor in traits.WORDS and (name := descriptor.removeprefix("trait_")) in traits.SHARES
    ):
        series, value = traits.SHARES[name][1], 1
    else:
        return np.empty(0, np.int64)
    return notes.onset[notes.series(series).notes_with(value, len(notes.onset))]


def occurrences(
    descriptors: Sequence[str], families: Sequence[str], codes: Ints, melody: Melody, notes: Notes
) -> tuple[Ints, Ints]:
    """The column and the onset of all that these descriptors, and then these patterns, count."""
    onsets = [onsets_counted(name, notes) for name in descriptors]
    columns = [np.full(len(own), at) for at, own in enumerate(onsets)]
    if families:
        found, order = find_patterns(melody, families), codes.argsort()
        places = order.take(codes.searchsorted(found.codes, sorter=order), mode="clip")
        known = codes[places] == found.codes
        columns.append(places[known] + len(descriptors))
        onsets.append(found.first[known])
    return np.concatenate(columns), np.concatenate(onsets)
