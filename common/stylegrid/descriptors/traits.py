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
from stylegrid.descriptors.note_categories import above_major_tonic, lengths_of, steps_of
from stylegrid.descriptors.notes import Notes, Series, SeriesMaker
from stylegrid.descriptors.segments import Segments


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


SHARES: dict[str, tuple[str, SeriesMaker]] = {
    "repeats": ("repeated notes", _size(0, 0)),
    "semitones": ("semitone steps", _size(1, 1)),
    "tones": ("whole-tone steps", _size(2, 2)),
    "thirds": ("thirds", _size(3, 4)),
    "leaps": ("leaps of a fourth or more", _size(5)),
    "wide_leaps": ("leaps wider than a fifth", _size(8)),
    "runs": ("moving on in one direction", _two(steps_of, lambda a, b: a * b > 0)),
    "returns": ("going straight back to a note", _two(steps_of, lambda a, b: (a == -b) & (a != 0))),
    "chromatic_runs": ("chromatic runs", _two(steps_of, lambda a, b: a * b == 1)),
    "arpeggios": (
        "arpeggios",
        _two(steps_of, lambda a, b: (a * b > 0) & (abs(a) > 2) & (abs(b) > 2)),
    ),
    "off_beat": ("notes off the beat", _flag(lambda n: n.into_bar % n.beat > 0)),
    "over_beat": (
        "off-beats held over a beat",
        _flag(lambda n: _held_over(n.into_bar % n.beat, n.beat, n), 1),
    ),
    "over_bar": (
        "notes held over a bar line",
        _flag(lambda n: _held_over(n.into_bar, n.bar_length, n), 1),
    ),
    "off_beat_chains": ("one off-beat after another", _flag(_off_beats, 1)),
    "even": ("even rhythms", _two(lengths_of, lambda a, b: a == b)),
    "dotted": ("dotted rhythms", _two(lengths_of, lambda a, b: a == 3 * b)),
    "before_rest": ("notes before a rest", _flag(lambda n: lengths_of(n) - n.duration[:-1] > 3, 1)),
    "pentatonic": ("notes of the pentatonic scale", _degrees(0, 2, 4, 7, 9)),
    "chromatic": ("notes outside the scale", _degrees(1, 3, 6, 8, 10)),
    "flattened": ("the flat mi, la and ti", _degrees(3, 8, 10)),
    "fa_ti": ("fa and ti", _degrees(5, 11)),
    "four_quarters": ("bars of four quarter notes", _flag(lambda n: n.bar_length == 48)),
    "three_quarters": ("bars of three quarter notes", _flag(lambda n: n.bar_length == 36)),
    "compound": ("compound time", _flag(lambda n: n.beat == 18)),
}
"""The words for each, and the notes that it counts."""


def _recurring(
    values_of: Callable[[Notes], Ints], size: int, within: int, segments: Segments
) -> Floats:
    """The share of runs of `size` values that come again in the segment, `within` so many notes."""
    values = values_of(segments.notes)
    reach = size - 1 + len(segments.notes.pitch) - len(values)
    runs = np.zeros(max(len(values) - size + 1, 0), np.int64)
    for at in range(size):
        runs = runs * 1021 + values[at : at + len(runs)]
    order = runs.argsort(kind="stable")
    recurs = (runs[order[1:]] == runs[order[:-1]]) & (np.diff(order) <= within)
    run, again = order[:-1][recurs], order[1:][recurs]
    # Segments are in order, so those that hold both a run and its return lie side by side.
    firsts = segments.stop.searchsorted(again + reach, "right")
    stops = np.maximum(segments.first.searchsorted(run, "right"), firsts)
    starting, ending = (np.bincount(at, minlength=len(segments) + 1) for at in (firsts, stops))
    found = (starting - ending).cumsum()[:-1]
    return np.asarray(found / (segments.stop - segments.first - reach).clip(1))


def _mean(series: SeriesMaker, segments: Segments) -> Floats:
    return segments.of(series).mean


def _per_note(name: str, segments: Segments) -> Floats:
    return paper.DESCRIPTORS[name].measure(segments) / np.maximum(segments.of(paper.pitch).count, 1)


def _density(segments: Segments) -> Floats:
    return segments.of(_bar_shares).count / np.maximum(segments.of(_bar_shares).sum, 1e-9)


_COUNTS = ("syncopations", "silences", "non_diatonic")
_MEASURES: dict[str, tuple[str, Measure]] = {
    **{name: (words, partial(_mean, series)) for name, (words, series) in SHARES.items()},
    "length_spread": ("the variety of note lengths", lambda s: s.of(_log_lengths).sd),
    "bar_share": ("a note's share of the bar", partial(_mean, _bar_shares)),
    "density": ("notes in a bar", _density),
    "resting": ("time spent resting", lambda s: s.of(_gaps).sum / s.of(_lengths).sum.clip(1)),
    "motifs": ("four intervals that come again", partial(_recurring, steps_of, 4, 64)),
    "rhythms": ("six lengths that come again", partial(_recurring, lengths_of, 6, 64)),
    "phrases": ("eight pitches that come again", partial(_recurring, lambda n: n.pitch, 8, 64)),
    "cells": ("three pitches that soon come again", partial(_recurring, lambda n: n.pitch, 3, 16)),
    **{
        name: (one.words, partial(_per_note, name) if name in _COUNTS else one.measure)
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
        f"trait_{name}": Descriptor(partial(_root, measure), words, "square root", counts)
        for name, (words, measure) in _MEASURES.items()
        for counts in [(SHARES[name][1], 1) if name in SHARES else None]
    },
    # Or the many histograms would drown them.
    emphasis=4.0,
    ignores_length=True,
)
