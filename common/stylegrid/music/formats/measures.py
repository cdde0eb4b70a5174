"""What the readers of scores fill in: measures and staves, as they are written.

Times are in pulses from the start of a measure.
"""

import math
import re
from collections.abc import Callable, Iterable, Sequence, Set
from dataclasses import dataclass, field
from fractions import Fraction
from functools import lru_cache
from itertools import starmap
from typing import Any

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.repeats import RepeatSigns
from stylegrid.music.key import Key
from stylegrid.music.melody import PULSES_PER_QUARTER
from stylegrid.music.sheet import Signature

WHOLE_NOTE = 4.0 * PULSES_PER_QUARTER

type Note = tuple[int, float, float, int, bool, int] | list[Any]
"""Its measure, start, length and MIDI pitch, whether it is tied to the next, and its spelling."""

FREE_METER = (0, 4)

_COMMON_TIME = (4, 4)
_NAMED_VALUES = ("maxima", "long", "breve", "whole", "half", "quarter", "eighth", "16th", "32nd")
_NOTE_VALUES: dict[str, float] = {
    name: 8 * WHOLE_NOTE / 2**halvings
    for halvings, name in enumerate([*_NAMED_VALUES, "64th", "128th", "256th", "512th", "1024th"])
}


@dataclass
class Measure(RepeatSigns):
    """`signatures` are those in force in its staves, from the top. `number` is as printed."""

    length: float = 0.0
    number: int | None = None
    signatures: Sequence[Signature] = ()

    @property
    def is_free(self) -> bool:
        return FREE_METER in self.signatures[:1]

    @property
    def signature(self) -> Signature:
        """Where the staves differ, the first that the measure fills."""
        for signature in self.signatures if len(self.signatures) > 1 else ():
            if signature[0] and abs(bar_length(signature) - self.length) < 0.75:
                return signature
        return self.signatures[0] if self.signatures and not self.is_free else _COMMON_TIME


@dataclass
class Staff:
    """
    Attributes:
        is_lower: Whether it belongs to the same instrument as the staff above it.
        unpitched: The notes under a percussion clef.
        on_some_passes: Notes, with the passes through their measure on which they are played.
        syllables: Each starts with a measure and a time.
        keys: By the measure from which they hold, and with whether they have a mode.
        repeats: For a measure with a repeat sign in place of notes, the one that has them.
    """

    name: str = ""
    program: int | None = None
    drums: bool = False
    is_lower: bool = False
    lead: int = 0
    notes: list[Note] = field(default_factory=list)
    unpitched: list[Note] = field(default_factory=list)
    on_some_passes: list[tuple[Note, Set[int]]] = field(default_factory=list)
    syllables: list[tuple[int, float, str]] = field(default_factory=list)
    keys: dict[int, tuple[Key, bool]] = field(default_factory=dict)
    repeats: dict[int, int] = field(default_factory=dict)

    @property
    def is_drums(self) -> bool:
        """A passage under a percussion clef is a rest, unless it has most of the staff's bars."""
        if self.drums or not self.unpitched:
            return self.drums
        return len({note[0] for note in self.unpitched}) > len({note[0] for note in self.notes})

    def move(self, moved: Callable[[int, float], tuple[int, float]]) -> None:
        """Give all that it holds the measure and start that `moved` finds from the old ones."""
        for notes in (self.notes, self.unpitched):
            notes[:] = [[*moved(*note[:2]), *note[2:]] for note in notes]
        self.on_some_passes = [([*moved(*n[:2]), *n[2:]], on) for n, on in self.on_some_passes]
        self.syllables = [(*moved(index, start), text) for index, start, text in self.syllables]
        self.keys = {moved(index, 0)[0]: key for index, key in self.keys.items()}
        self.repeats = {moved(at, 0)[0]: moved(of, 0)[0] for at, of in self.repeats.items()}

    def repeat(self, measure: int, back: int) -> None:
        """Unless it has notes of its own, a measure plays those of so many measures `back`."""
        if 0 < back <= measure:
            self.repeats[measure] = measure - back


def bar_length(signature: Signature) -> float:
    return float(WHOLE_NOTE * signature[0] / signature[1])


@lru_cache(256)
def written_length(value: str, dots: int) -> float:
    """Of a note value by its name, such as "half" or "16th"."""
    return _NOTE_VALUES[value.strip()] * (2 - math.pow(0.5, min(abs(dots), 8)))


def beats_in(count: str) -> Fraction:
    """The upper number of a time signature, which may be as 3+2, 2.5 or 2 1/2."""
    text = count[:100].replace("½", " 1/2").replace(",", ".")
    terms = re.findall(r"[0-9]{1,9}(?:\.[0-9]{1,3}|/[1-9])?", text)
    return sum(map(Fraction, terms), Fraction())


def checked_signature(beats: int | Fraction, unit: int | Fraction) -> Signature:
    """For 2.5/4 it is 5/8."""
    count, unit = beats.numerator, unit * beats.denominator
    limits.check(count, limits.BEATS, "beats in a bar")
    if count <= 0 or not 1 / 16 <= unit <= 128:
        raise InputError(f"has an impossible time signature, {count}/{unit}")
    return count, unit


def sum_of_signatures(terms: Iterable[tuple[int | Fraction, int | Fraction]]) -> Signature:
    """For 2/4 + 3/8 it is 7/8."""
    signatures = list(starmap(checked_signature, terms))
    unit = max(unit for _, unit in signatures)
    return checked_signature(sum(Fraction(beats * unit, own) for beats, own in signatures), unit)
