"""Pedalling: how deep, how long and how quickly a performer presses the pedals."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Bools, Ints
from stylegrid.descriptors.chord_families import (
    ChordFamily,
    Classes,
    counts,
    moments,
    named,
    ranges,
    share,
    shares,
)
from stylegrid.descriptors.chords import PULSE, SECOND, Chords, Observed
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.units import Unit
from stylegrid.music.sheet import rounded

_SUSTAIN, _SOFT, _DOWN = 64, 67, 64
_SPEEDS = named(
    "up by over 32",
    *((-a, f"up by {b} to {a}") for a, b in ((32, 17), (16, 9), (8, 5), (4, 1))),
    *((a, f"down by {a} to {b}") for a, b in ((1, 3), (4, 7), (8, 15), (16, 31))),
    (32, "down by 32 or more"),
)


class _Pedal(NamedTuple):
    """Its depth, from 0 to 127, from each time on. It is up at each piece's ends: the `seams`."""

    time: Ints
    depth: Ints
    seams: Bools

    def at(self, times: Ints) -> Ints:
        return self.depth[self.time.searchsorted(times, "right") - 1]

    def stretch(self, times: Ints) -> tuple[Ints, Ints]:
        """When it last went down or up before each of these times, and when it next does."""
        turns = self.time[self.seams | np.diff(self.depth >= _DOWN, prepend=False)]
        after = turns.searchsorted(times, "right")
        return turns[after - 1], turns[after]


def _pedal(chords: Chords, controller: int = _SUSTAIN) -> _Pedal:
    rows = []
    for piece, (origin, end) in zip(chords.pieces, pairwise(chords.origins * PULSE), strict=True):
        seconds, _, depth = piece.pedal[piece.pedal[:, 1] == controller].T
        late = piece.columns["onset"][0] * PULSE - piece.columns["onset_seconds"][0] * SECOND
        time = (origin + rounded(seconds * SECOND + late)).clip(origin, end - 1)
        rows += [[[origin], [0], [1]], [time, depth, 0 * time], [[end - 1], [0], [1]]]
    time, depth, seams = np.concatenate(rows, axis=1).astype(np.int64)
    return _Pedal(time, depth, seams > 0)


def _depth(chords: Chords) -> Observed:
    return chords.at_notes(_pedal(chords).at(chords.start))


def _ring(chords: Chords) -> Observed:
    """How long the pedal holds each note once its key is up, or -1."""
    pedal = _pedal(chords)
    ring = (pedal.stretch(chords.end)[1] - chords.end) / SECOND
    return chords.at_notes(np.where(pedal.at(chords.end) >= _DOWN, ring, -1))


def _stretches(is_down: bool, chords: Chords) -> Observed:
    pedal = _pedal(chords)
    since, until = pedal.stretch(chords.start)
    kept = (pedal.at(chords.start) >= _DOWN) == is_down
    return chords.at_notes((until - since) / SECOND).where(kept)


def _moves(chords: Chords) -> tuple[Observed, Observed]:
    """The depth that each move of the pedal reaches, and how far it goes."""
    time, depth, seams = _pedal(chords)
    change, pulse = np.diff(depth, prepend=0), time // PULSE
    kept = (change != 0) & ~seams
    return Observed(depth, pulse, pulse).where(kept), Observed(change, pulse, pulse).where(kept)


def _soft(chords: Chords) -> Observed:
    return chords.at_notes(_pedal(chords, _SOFT).at(chords.start) >= _DOWN)


_RINGS = ranges([0.1, 0.25, 0.5, 1, 2, 4], " s")

FAMILY = ChordFamily(
    "pedalling",
    "how deep, how long and how quickly the pedals are pressed",
    need=Need.PERFORMANCE,
    descriptors={
        **shares(
            "pedal",
            "notes struck with the pedal at depth {}",
            (_depth, counts(0, [16, 40, 64, 88, 112])),
        ),
        **moments("pedal", "the depth of the pedal", Unit("out of 127"), _depth),
        **shares(
            "ring",
            "notes that ring on in the pedal for {}",
            (_ring, Classes([0, *_RINGS.edges], ["no time", *_RINGS.words])),
        ),
        **shares(
            "pedaldown",
            "notes in a pedal that lasts {}",
            (partial(_stretches, True), ranges([0.25, 0.5, 1, 2, 4], " s")),
        ),
        **shares(
            "pedalup",
            "notes in a gap of {} between pedals",
            (partial(_stretches, False), ranges([0.12, 0.25, 0.5, 1, 2, 4], " s")),
        ),
        **shares(
            "pedalreach",
            "moves of the pedal to depth {}",
            (lambda chords: _moves(chords)[0], counts(0, range(8, 128, 8))),
        ),
        **shares(
            "pedalmove",
            "moves of the pedal {} out of 127",
            (lambda chords: _moves(chords)[1], _SPEEDS),
        ),
        "softpedal_1": share("notes struck with the soft pedal", _soft),
    },
)
