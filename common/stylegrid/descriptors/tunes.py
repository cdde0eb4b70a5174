"""Patterns of a melody that survive variation: scale degrees, contour, and where they come."""

from collections.abc import Iterator
from functools import partial

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.descriptors.family import Found, Places
from stylegrid.descriptors.occurrences import runs
from stylegrid.descriptors.pattern_families import PatternFamily
from stylegrid.descriptors.patterns import TUNE_PARTS, encode
from stylegrid.music.melody import Melody
from stylegrid.music.piece import Piece

_DEGREES = np.array([0, 1, 1, 2, 2, 3, 3, 4, 5, 5, 6, 6])
"""For each number of semitones above the tonic. Major and minor are alike."""


def in_tune(piece: Piece) -> Iterator[Found]:
    melody, rows = piece.melody, piece.rows_of("in_melody")

    def notes(places: Places, at: int) -> Ints:
        return rows.compress((melody.onset >= places.first[at]) & (melody.onset <= places.last[at]))

    return (Found(places, partial(notes, places)) for places in _patterns(piece, melody))


def _patterns(piece: Piece, melody: Melody) -> Iterator[Places]:
    onset, steps = melody.onset, np.diff(melody.pitch)
    degrees, is_new = _DEGREES[(melody.pitch - melody.tonic) % 12], np.append(True, steps != 0)
    bar = piece.bar_of(onset)
    into_bar = onset - melody.bar_lines[bar]
    stress = (into_bar % melody.beats[bar] == 0).astype(np.int64) + (into_bar == 0)
    yield from runs(("tune", "degrees"), degrees, onset, (4,))
    yield from runs(("tune", "outlines"), degrees[is_new], onset[is_new], (4,))
    yield from runs(("tune", "stresses"), 3 * degrees + stress, onset, (3,))
    yield from runs(("tune", "contours"), np.digitize(steps, [-2, 0, 1, 3]), onset, (5,))

    # Each run is in two overlapping parts, so that one a little earlier in a variant still matches.
    part = (TUNE_PARTS - 1) * (onset - onset[0]) // (onset[-1] - onset[0] + 1)
    for length in (2, 3):
        count = max(len(onset) - length + 1, 0)
        run = [degrees[at : at + count] for at in range(length)]
        for own in (part, part + 1):
            codes = encode("tune", "places", [*run, own[:count]])
            yield Places.along(codes, onset)


FAMILY = PatternFamily(
    "tune", "counts of runs of scale degrees and contours in the melody", find=in_tune
)
