"""The paper's 22 descriptors and its five models. Durations are in pulses, pitch in semitones."""

from collections.abc import Callable

import numpy as np

from stylegrid.arrays import Floats
from stylegrid.descriptors.notes import Notes, Series
from stylegrid.descriptors.segments import Segments

Descriptor = Callable[[Segments], Floats]
"""One value for each segment."""

SIXTEENTH = 3
_NON_DIATONIC = {"major": [1, 3, 6, 8, 10], "minor": [1, 4, 6, 8, 10]}


def pitch(notes: Notes) -> Series:
    return Series(notes.pitch)


def duration(notes: Notes) -> Series:
    return Series(notes.duration)


def silence(notes: Notes) -> Series:
    """Gaps longer than a sixteenth between consecutive notes."""
    gap = np.diff(notes.onset) - notes.duration[:-1]
    return Series(gap, where=gap > SIXTEENTH, reach=1)


def interval(notes: Notes) -> Series:
    return Series(np.abs(np.diff(notes.pitch)), reach=1)


def degree(notes: Notes) -> Series:
    """For each note outside its key's scale, which of the five it is."""
    degrees = np.full((2, 12), -1)
    for row, semitones in zip(degrees, _NON_DIATONIC.values(), strict=True):
        row[semitones] = range(5)
    found = degrees[notes.minor.astype(np.int64), (notes.pitch - notes.tonic) % 12]
    return Series(found, where=found >= 0)


def syncopated(notes: Notes) -> Series:
    """1 for a note that starts off the beat and ends after the next beat, else 0."""
    late = notes.into_bar % notes.beat
    next_beat = np.minimum(notes.into_bar - late + notes.beat, notes.bar_length)
    return Series((late > 0) & (notes.into_bar + notes.duration > next_beat))


# Each model is the first µ of these.
DESCRIPTORS: dict[str, Descriptor] = {
    "pitch_range": lambda segments: segments.of(pitch).max - segments.of(pitch).min,
    "interval_max": lambda segments: segments.of(interval).max,
    "duration_sd": lambda segments: segments.of(duration).sd,
    "duration_max": lambda segments: segments.of(duration).max,
    "pitch_sd": lambda segments: segments.of(pitch).sd,
    "duration_mean": lambda segments: segments.of(duration).mean,
    "syncopations": lambda segments: segments.of(syncopated).sum,
    "pitch_mean": lambda segments: segments.of(pitch).mean,
    "interval_sd": lambda segments: segments.of(interval).sd,
    "notes": lambda segments: segments.of(pitch).count,
    "silences": lambda segments: segments.of(silence).count,
    "interval_min": lambda segments: segments.of(interval).min,
    "non_diatonic": lambda segments: segments.of(degree).count,
    "duration_min": lambda segments: segments.of(duration).min,
    "silence_min": lambda segments: segments.of(silence).min,
    "silence_max": lambda segments: segments.of(silence).max,
    "silence_mean": lambda segments: segments.of(silence).mean,
    "silence_sd": lambda segments: segments.of(silence).sd,
    "interval_mean": lambda segments: segments.of(interval).mean,
    "degree_mean": lambda segments: segments.of(degree).mean,
    "degree_sd": lambda segments: segments.of(degree).sd,
    "pitch_min": lambda segments: segments.of(pitch).min,
}

MODELS = {str(size): tuple(DESCRIPTORS)[:size] for size in (6, 7, 10, 13, 22)}


_OF = {
    "pitch": "pitch",
    "interval": "interval",
    "duration": "note length",
}
_STATISTICS = {
    "min": "the smallest",
    "max": "the largest",
    "mean": "the mean",
    "sd": "the spread of",
}
WORDS = {
    **{f"{a}_{b}": f"{_STATISTICS[b]} {_OF[a]}" for a in _OF for b in _STATISTICS},
    "pitch_min": "the lowest pitch",
    "duration_min": "the shortest note",
    "duration_max": "the longest note",
    "silence_min": "the shortest rest",
    "silence_max": "the longest rest",
    "silence_sd": "the spread of rest lengths",
    "silence_mean": "the mean rest length",
    "degree_mean": "how high in the scale its chromatic notes lie",
    "degree_sd": "the variety of its chromatic notes",
    "interval_sd": "the spread of interval sizes",
    "pitch_range": "the range",
    "notes": "the number of notes",
    "silences": "rests",
    "syncopations": "syncopations",
    "non_diatonic": "notes outside the key",
}
