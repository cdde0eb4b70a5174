"""Traits: broad measures of a melody, which carry over to other sources better than histograms.

Each is the square root of a share, of a rate, or of one of the paper's descriptors. None is a
count.
"""

from collections.abc import Callable
from functools import partial

import numpy as np

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.descriptors import paper
from stylegrid.descriptors.family import Descriptor, Family, Measure
from stylegrid.descriptors.locators import having
from stylegrid.descriptors.note_categories import above_major_tonic, lengths_of, steps_of
from stylegrid.descriptors.notes import Notes, Series, SeriesMaker
from stylegrid.descriptors.segments import Segments
from stylegrid.descriptors.units import RATE, SHARE, Unit


def _flag(test: Callable[[Notes], Bools], reach: int = 0) -> SeriesMaker:
    return lambda notes: Series(test(notes), reach=reach)


def _size(smallest: int, largest: int = 127) -> SeriesMaker:
    return _flag(lambda n: (abs(steps_of(n)) >= smallest) & (abs(steps_of(n)) <= largest), 1)


def _two(values: Callable[[Notes], Ints], test: Callable[[Ints, Ints], Bools]) -> SeriesMaker:
    return _flag(lambda n: test(values(n)[:-1], values(n)[1:]), 2)


def _degrees(*semitones: int) -> SeriesMaker:
    return _flag(lambda n: np.isin(above_major_tonic(n), semitones))


def _held_over(late: Floats, unit: Floats, notes: Notes) -> Bools:
    return np.asarray((late[:-1] > 0) & (lengths_of(notes) > (unit - late)[:-1]))


def _off_beats(notes: Notes) -> Bools:
    off = notes.into_bar % notes.beat > 0
    return np.asarray(off[:-1] & off[1:] & (lengths_of(notes) >= notes.beat[:-1] / 2))


def _gaps(notes: Notes) -> Series:
    return Series(lengths_of(notes) - notes.duration[:-1], reach=1)


def _lengths(notes: Notes) -> Series:
    return Series(lengths_of(notes), reach=1)


def _log_lengths(notes: Notes) -> Series:
    return Series(np.log2(lengths_of(notes).clip(1)), reach=1)


def _bar_shares(notes: Notes) -> Series:
    return Series(lengths_of(notes) / notes.bar_length[:-1], reach=1)


SHARES: dict[str, tuple[str, SeriesMaker, int]] = {
    "repeats": ("repeated notes", _size(0, 0), 2),
    "semitones": ("semitone steps", _size(1, 1), 2),
    "tones": ("whole-tone steps", _size(2, 2), 2),
    "thirds": ("leaps of a third", _size(3, 4), 2),
    "leaps": ("leaps of a fourth or more", _size(5), 2),
    "wide_leaps": ("leaps wider than a fifth", _size(8), 2),
    "runs": ("moving on in one direction", _two(steps_of, lambda a, b: a * b > 0), 3),
    "returns": (
        "going straight back to a note",
        _two(steps_of, lambda a, b: (a == -b) & (a != 0)),
        3,
    ),
    "chromatic_runs": ("chromatic runs", _two(steps_of, lambda a, b: a * b == 1), 3),
    "arpeggios": (
        "arpeggios",
        _two(steps_of, lambda a, b: (a * b > 0) & (abs(a) > 2) & (abs(b) > 2)),
        3,
    ),
    "off_beat": ("notes off the beat", _flag(lambda n: n.into_bar % n.beat > 0), 1),
    "over_beat": (
        "off-beat notes with nothing new on the next beat",
        _flag(lambda n: _held_over(n.into_bar % n.beat, n.beat, n), 1),
        1,
    ),
    "over_bar": (
        "notes that are held, or followed by a rest, over a bar line",
        _flag(lambda n: _held_over(n.into_bar, n.bar_length, n), 1),
        1,
    ),
    "off_beat_chains": ("one off-beat note after another", _flag(_off_beats, 1), 2),
    "even": ("two equal note values in a row", _two(lengths_of, lambda a, b: a == b), 2),
    "dotted": ("dotted rhythms", _two(lengths_of, lambda a, b: a == 3 * b), 2),
    "before_rest": (
        "notes with a rest between them",
        _flag(lambda n: lengths_of(n) - n.duration[:-1] > 3, 1),
        2,
    ),
    "pentatonic": ("notes of the pentatonic scale", _degrees(0, 2, 4, 7, 9), 1),
    "chromatic": ("notes that the key signature does not give", _degrees(1, 3, 6, 8, 10), 1),
    "flattened": ("degrees ♭3, ♭6 and ♭7 of the (relative) major", _degrees(3, 8, 10), 1),
    "fa_ti": ("degrees 4 and 7 of the (relative) major", _degrees(5, 11), 1),
    "four_quarters": ("notes in 4/4 or 2/2 time", _flag(lambda n: n.bar_length == 48), 1),
    "three_quarters": ("notes in 3/4 or 6/8 time", _flag(lambda n: n.bar_length == 36), 1),
    "compound": ("notes in 6/8, 9/8 or 12/8 time", _flag(lambda n: n.beat == 18), 1),
}
"""The words for each, what it counts, and how many notes show one such case."""


def _returns(values: Ints, size: int, within: int) -> tuple[Ints, Ints]:
    """The starts of runs of `size` values, and of their returns `within` so many notes."""
    runs = np.zeros(max(len(values) - size + 1, 0), np.int64)
    for at in range(size):
        runs = runs * 1021 + values[at : at + len(runs)]
    order = runs.argsort(kind="stable")
    recurs = (runs[order[1:]] == runs[order[:-1]]) & (np.diff(order) <= within)
    return order[:-1][recurs], order[1:][recurs]


def _recurring(
    values_of: Callable[[Notes], Ints], size: int, within: int, segments: Segments
) -> Floats:
    """The share of the runs that come again in the segment."""
    values = values_of(segments.notes)
    reach = size - 1 + len(segments.notes.pitch) - len(values)
    run, again = _returns(values, size, within)
    # Segments are in order, so those that hold both a run and its return lie side by side.
    firsts = segments.stop.searchsorted(again + reach, "right")
    stops = np.maximum(segments.first.searchsorted(run, "right"), firsts)
    starting, ending = (np.bincount(at, minlength=len(segments) + 1) for at in (firsts, stops))
    found = (starting - ending).cumsum()[:-1]
    return np.asarray(found / (segments.stop - segments.first - reach).clip(1))


def _recurrence(
    words: str, values_of: Callable[[Notes], Ints], size: int, within: int, notes: int
) -> Descriptor:
    def locator(own: Notes) -> Ints:
        return np.hstack(
            [at[:, None] + np.arange(notes) for at in _returns(values_of(own), size, within)]
        )

    return Descriptor(partial(_recurring, values_of, size, within), words, SHARE, locator)


def _mean(series: SeriesMaker, segments: Segments) -> Floats:
    return segments.of(series).mean


def _per_note(name: str, segments: Segments) -> Floats:
    return paper.DESCRIPTORS[name].measure(segments) / np.maximum(segments.of(paper.pitch).count, 1)


def _density(segments: Segments) -> Floats:
    return segments.of(_bar_shares).count / np.maximum(segments.of(_bar_shares).sum, 1e-9)


_MEASURES = {
    **{
        name: Descriptor(partial(_mean, series), words, SHARE, having(series, 1, notes))
        for name, (words, series, notes) in SHARES.items()
    },
    "length_spread": Descriptor(
        lambda s: s.of(_log_lengths).sd,
        "the variety of note lengths",
        Unit("times, either way", np.exp2),
    ),
    "bar_share": Descriptor(
        partial(_mean, _bar_shares),
        "the mean length of a note in its bar",
        Unit("% of a bar", SHARE.amounts),
    ),
    "density": Descriptor(_density, "the density of notes", Unit("notes in a bar")),
    "resting": Descriptor(
        lambda s: s.of(_gaps).sum / s.of(_lengths).sum.clip(1),
        "time spent resting",
        SHARE,
        paper.DESCRIPTORS["silences"].locator,
    ),
    "motifs": _recurrence("five-note motifs that come again, at any pitch", steps_of, 4, 64, 5),
    "rhythms": _recurrence("six-note rhythms that come again", lengths_of, 6, 64, 6),
    "phrases": _recurrence("eight pitches that come again", lambda n: n.pitch, 8, 64, 8),
    "cells": _recurrence("three pitches that soon come again", lambda n: n.pitch, 3, 16, 3),
    **{
        name: one._replace(measure=partial(_per_note, name), unit=RATE) if one.unit.counted else one
        for name, one in paper.DESCRIPTORS.items()
        if name != "notes"
    },
}


def _root(measure: Measure, segments: Segments) -> Floats:
    return np.sqrt(measure(segments))


FAMILY = Family(
    "traits",
    "broad shares and rates of melody and rhythm",
    {
        f"trait_{name}": one._replace(measure=partial(_root, one.measure), unit=one.unit.of_roots())
        for name, one in _MEASURES.items()
    },
    # Or the many histograms would drown them.
    emphasis=4.0,
    ignores_length=True,
)
