"""The paper's 22 descriptors and its five models. Durations are in pulses, pitch in semitones."""

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.descriptors.family import Descriptor, Family, Measure
from stylegrid.descriptors.locators import extreme, having
from stylegrid.descriptors.notes import Notes, Series, SeriesMaker
from stylegrid.descriptors.units import PITCH, QUARTERS, SEMITONES, Unit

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


def _extreme(series: SeriesMaker, pick: str, words: str, unit: Unit, notes: int = 1) -> Descriptor:
    return Descriptor(_of(series, pick), words, unit, extreme(series, getattr(np, pick), notes))


def _compass(notes: Notes) -> Ints:
    """The lowest and the highest note, where they come closest."""
    low, high = (np.flatnonzero(notes.pitch == one) for one in np.quantile(notes.pitch, [0, 1]))
    later = high.searchsorted(low)
    pairs = np.array([np.tile(low, 2), high.take(np.append(later - 1, later), mode="clip")]).T
    return np.sort(pairs[[np.ptp(pairs, axis=1).argmin()]])


_COUNT, _DEGREE = Unit("times", counted=True), Unit("on a scale of 0 to 4")

# Each model is the first µ of these.
DESCRIPTORS = {
    "pitch_range": Descriptor(
        lambda s: s.of(pitch).max - s.of(pitch).min, "the range", SEMITONES, _compass
    ),
    "interval_max": _extreme(interval, "max", "the largest interval", SEMITONES, 2),
    "duration_sd": Descriptor(_of(duration, "sd"), "the spread of note length", QUARTERS),
    "duration_max": _extreme(duration, "max", "the longest note", QUARTERS),
    "pitch_sd": Descriptor(_of(pitch, "sd"), "the spread of pitch", SEMITONES),
    "duration_mean": Descriptor(_of(duration, "mean"), "the mean note length", QUARTERS),
    "syncopations": Descriptor(
        _of(syncopated, "sum"), "syncopations", _COUNT, having(syncopated, 1)
    ),
    "pitch_mean": Descriptor(_of(pitch, "mean"), "the mean pitch", PITCH),
    "interval_sd": Descriptor(_of(interval, "sd"), "the spread of interval sizes", SEMITONES),
    "notes": Descriptor(_of(pitch, "count"), "the number of notes", Unit("notes", is_total=True)),
    "silences": Descriptor(_of(silence, "count"), "rests", _COUNT, having(silence, notes=2)),
    "interval_min": _extreme(interval, "min", "the smallest interval", SEMITONES, 2),
    "non_diatonic": Descriptor(
        _of(degree, "count"), "notes outside the key", _COUNT, having(degree)
    ),
    "duration_min": _extreme(duration, "min", "the shortest note", QUARTERS),
    "silence_min": _extreme(silence, "min", "the shortest rest", QUARTERS, 2),
    "silence_max": _extreme(silence, "max", "the longest rest", QUARTERS, 2),
    "silence_mean": Descriptor(
        _of(silence, "mean"), "the mean rest length", QUARTERS, having(silence, notes=2)
    ),
    "silence_sd": Descriptor(
        _of(silence, "sd"), "the spread of rest lengths", QUARTERS, having(silence, notes=2)
    ),
    "interval_mean": Descriptor(_of(interval, "mean"), "the mean interval", SEMITONES),
    "degree_mean": Descriptor(
        _of(degree, "mean"),
        "how high in the scale its chromatic notes lie",
        _DEGREE,
        having(degree),
    ),
    "degree_sd": Descriptor(
        _of(degree, "sd"), "the variety of its chromatic notes", _DEGREE, having(degree)
    ),
    "pitch_min": _extreme(pitch, "min", "the lowest pitch", PITCH),
}

MODELS = {str(size): tuple(DESCRIPTORS)[:size] for size in (6, 7, 10, 13, 22)}

FAMILY = Family("22", "statistics of pitch and rhythm from the paper", DESCRIPTORS, MODELS)
