"""All the music of a file, whatever its format, before a melody is taken from it.

Time is in pulses from the start of the file, and not yet rounded.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.music.key import Key


@dataclass(frozen=True, eq=False)
class Part:
    """The notes of one channel of a track, or of one staff, in order of `start`.

    `program` is the General MIDI instrument, from 0. `syllables` has the times of the lyrics that
    may be this part's: in a MIDI file, those of every track.

    >>> str(Part(2, 0, "Flute", np.array([0.0]), np.array([12.0]), np.array([72]), np.empty(0)))
    'track 2, channel 0'
    """

    track: int
    channel: int | None
    name: str
    start: Floats
    end: Floats
    pitch: Ints
    syllables: Floats
    program: int | None = None
    velocity: float = 64
    drums: bool = False

    def __len__(self) -> int:
        return len(self.start)

    def __str__(self) -> str:
        return part_label(self.track, self.channel)


class MeterEvent(NamedTuple):
    """A time signature. With `bar_line`, a bar starts here even if the signature is not new."""

    time: float
    track: int
    numerator: int
    denominator: int
    bar_line: bool = False


class KeyEvent(NamedTuple):
    """A key. Without `has_mode` it is only a signature, which its relative minor shares."""

    time: float
    track: int
    key: Key
    has_mode: bool = True


@dataclass(frozen=True)
class Sheet:
    """Events are in the file's order. With `separate_tracks`, each track is a piece of its own."""

    parts: list[Part]
    meters: list[MeterEvent]
    keys: list[KeyEvent]
    repairs: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    separate_tracks: bool = False


def rounded(time: Floats) -> Ints:
    """The nearest pulses, a half going up."""
    return np.floor(time + 0.5).astype(np.int64)


def part_label(track: int, channel: int | None, name: str = "") -> str:
    """Where a part is: a MIDI track and channel, or a staff."""
    place = f"staff {track}" if channel is None else f"track {track}, channel {channel}"
    return place + (f' ("{name}")' if name else "")
