"""All the music of a piece, whatever its format, before a melody is taken from it.

Time is in pulses from the start of the piece, and not yet rounded.
"""

from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.music.key import Key


@dataclass(frozen=True, eq=False)
class Part:
    """The notes of one channel of a track, or of one staff, in order of `start`.

    `program` is the General MIDI instrument, from 0. `syllables` has the times of the lyrics that
    may be this part's: in a MIDI file, those of every track.

    Only MIDI has `velocity`, and `seconds`: two rows, of when each key goes down and comes up. Only
    scores have `spelling`: the sounding note on the line of fifths, where F is -1, C 0 and F# 6.
    `lead` is above 0 where the file marks the notes as the main voice, and below for a backing one.

    >>> import numpy as np
    >>> from stylegrid.music.sheet import Part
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
    velocity: Ints | None = None
    drums: bool = False
    seconds: Floats | None = None
    spelling: Ints | None = None
    lead: int = 0

    def __len__(self) -> int:
        return len(self.start)

    def __str__(self) -> str:
        return part_label(self.track, self.channel)


type Signature = tuple[int, int | Fraction]
"""Beats in a bar, and beats in a whole note: 1/2 where the beat is a breve."""


class MeterEvent(NamedTuple):
    """A time signature. With `bar_line`, a bar starts here even if the signature is not new."""

    time: float
    track: int
    numerator: int
    denominator: int | Fraction
    bar_line: bool = False


class KeyEvent(NamedTuple):
    """A key. Without `has_mode` it is only a signature, which its relative minor shares."""

    time: float
    track: int
    key: Key
    has_mode: bool = True


@dataclass
class Sheet:
    """One piece of a file. Events are in the file's order.

    Attributes:
        tune: What tells it from the file's other pieces, such as an ABC tune's number.
        work: The work that its header says it is a movement or number of.
        header: The fields that describe it, by their names in the format.
        measures: When each measure starts, and its printed number. Empty for MIDI.
        pedal: Rows of seconds, controller (64, 66 or 67) and value (0 to 127), in order of time.
        separate_tracks: Whether each track is music of its own, as in MIDI's format 2.
        problem: Why it could not be read, if it could not.

    >>> from stylegrid.music.formats import read_sheets
    >>> book = b"X:1\\nT:Reel\\nK:D\\nDFA|\\n\\nX:2\\nK:G\\nG|"
    >>> [sheet.title for sheet in read_sheets(book, "abc")]
    ['Reel', '']
    """

    parts: list[Part] = field(default_factory=list)
    meters: list[MeterEvent] = field(default_factory=list)
    keys: list[KeyEvent] = field(default_factory=list)
    repairs: list[str] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)
    separate_tracks: bool = False
    tune: str = ""
    title: str = ""
    header: dict[str, str] = field(default_factory=dict)
    measures: list[tuple[float, int]] = field(default_factory=list)
    problem: str | None = None
    work: str = ""
    pedal: Floats = field(default_factory=lambda: np.empty((0, 3)))

    def repaired(self, what: str, where: str) -> None:
        """List a kind of repair once, with where it was first needed, such as "on line 5"."""
        if not any(repair.startswith(what) for repair in self.repairs):
            self.repairs.append(f"{what}, first {where}")


def rounded(time: Floats) -> Ints:
    """The nearest pulses, a half going up."""
    return np.floor(time + 0.5).astype(np.int64)


def part_label(track: int, channel: int | None, name: str = "") -> str:
    """Where a part is: a MIDI track and channel, or a staff."""
    place = f"staff {track}" if channel is None else f"track {track}, channel {channel}"
    return place + (f' ("{name}")' if name else "")
