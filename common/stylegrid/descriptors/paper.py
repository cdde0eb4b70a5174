"""The paper's 22 descriptors and its five models. Durations are in pulses, pitch in semitones."""

import numpy as np

from stylegrid.descriptors.family import Descriptor, Family, Measure
from stylegrid.descriptors.notes import Notes, Series, SeriesMaker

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


def _of(series: SeriesMaker, statistic: str) -> Measure:
    return lambda segments: getattr(segments.of(series), statistic)


_PULSES, _DEGREE = "pulses, 12 to a quarter note", "degree, 0 to 4"

# Each model is the first µ of these.
DESCRIPTORS = {
    "pitch_range": Descriptor(
        lambda s: s.of(pitch).max - s.of(pitch).min, "the range", "semitones"
    ),
    "interval_max": Descriptor(_of(interval, "max"), "the largest interval", "semitones"),
    "duration_sd": Descriptor(_of(duration, "sd"), "the spread of note length", _PULSES),
    "duration_max": Descriptor(_of(duration, "max"), "the longest note", _PULSES),
    "pitch_sd": Descriptor(_of(pitch, "sd"), "the spread of pitch", "semitones"),
    "duration_mean": Descriptor(_of(duration, "mean"), "the mean note length", _PULSES),
    "syncopations": Descriptor(_of(syncopated, "sum"), "syncopations", "count"),
    "pitch_mean": Descriptor(_of(pitch, "mean"), "the mean pitch", "MIDI pitch"),
    "interval_sd": Descriptor(_of(interval, "sd"), "the spread of interval sizes", "semitones"),
    "notes": Descriptor(_of(pitch, "count"), "the number of notes", "count"),
    "silences": Descriptor(_of(silence, "count"), "rests", "count"),
    "interval_min": Descriptor(_of(interval, "min"), "the smallest interval", "semitones"),
    "non_diatonic": Descriptor(_of(degree, "count"), "notes outside the key", "count"),
    "duration_min": Descriptor(_of(duration, "min"), "the shortest note", _PULSES),
    "silence_min": Descriptor(_of(silence, "min"), "the shortest rest", _PULSES),
    "silence_max": Descriptor(_of(silence, "max"), "the longest rest", _PULSES),
    "silence_mean": Descriptor(_of(silence, "mean"), "the mean rest length", _PULSES),
    "silence_sd": Descriptor(_of(silence, "sd"), "the spread of rest lengths", _PULSES),
    "interval_mean": Descriptor(_of(interval, "mean"), "the mean interval", "semitones"),
    "degree_mean": Descriptor(
        _of(degree, "mean"), "how high in the scale its chromatic notes lie", _DEGREE
    ),
    "degree_sd": Descriptor(_of(degree, "sd"), "the variety of its chromatic notes", _DEGREE),
    "pitch_min": Descriptor(_of(pitch, "min"), "the lowest pitch", "MIDI pitch"),
}

MODELS = {str(size): tuple(DESCRIPTORS)[:size] for size in (6, 7, 10, 13, 22)}

FAMILY = Family("22", "statistics of pitch and rhythm from the paper", DESCRIPTORS, MODELS)
