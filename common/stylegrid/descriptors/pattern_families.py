"""Families of patterns: how often each occurs in each segment, as sparse columns."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.descriptors.family import Family, Found, Places
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.occurrences import between_lines, in_lines
from stylegrid.descriptors.pattern_words import pattern_words
from stylegrid.descriptors.patterns import KIND_SHIFT, KINDS, LINE_FAMILIES, ROLES, pattern_name
from stylegrid.descriptors.table import Key
from stylegrid.descriptors.units import RATE, Unit
from stylegrid.music.piece import Piece


@dataclass(frozen=True, eq=False, kw_only=True)
class PatternFamily(Family):
    """Its columns are all that `find` gives, in places whose columns are codes of its KINDS."""

    find: Callable[[Piece], Iterator[Found]]
    cost: float = 75

    @cached_property
    def codes(self) -> tuple[int, int]:
        """The first, and the one past its last."""
        own = [number for number, kind in enumerate(KINDS.values()) if kind.family == self.name]
        return own[0] << KIND_SHIFT, own[-1] + 1 << KIND_SHIFT

    @cached_property
    def weight(self) -> float:
        return sum(kind.weight for kind in KINDS.values() if kind.family == self.name)

    def has(self, key: Key) -> bool:
        return isinstance(key, int) and self.codes[0] <= key < self.codes[1]

    def label(self, key: Key) -> str:
        return pattern_name(int(key))

    def words(self, key: Key) -> str:
        return pattern_words(int(key))[0]

    def unit(self, key: Key) -> Unit:
        """Of its share of its kind, and not of its column."""
        return RATE._replace(words=pattern_words(int(key))[1])

    def search(self, piece: Piece, keys: Sequence[Key]) -> Iterator[Found]:
        codes = np.array(keys)
        order = codes.argsort()
        rising = codes[order]
        for (found, first, last), notes in self.find(piece):
            columns = order.take(rising.searchsorted(found), mode="clip")
            if len(known := np.flatnonzero(codes[columns] == found)):
                places = Places(columns[known], first[known], last[known])
                yield Found(places, partial(_notes_among, notes, known))


def _notes_among(notes: Callable[[int], Ints], known: Ints, number: int) -> Ints:
    return notes(known[number])


FAMILIES = [
    *(
        PatternFamily(
            name,
            f"counts of short runs of intervals and note values in the {line}",
            need=Need.VOICES if role else Need.MELODY,
            find=partial(in_lines, role),
        )
        for role, name in enumerate(LINE_FAMILIES)
        for line in [ROLES[role] + (" lines" if role == 1 else " line")]
    ),
    PatternFamily(
        "vertical",
        "counts of the intervals, chords and textures between the voices",
        need=Need.VOICES,
        find=between_lines,
    ),
]
