"""A family of descriptors: it computes, words, locates and weighs its columns.

To add one, make a Family in a file of its own, and name it in `registry.py`.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.descriptors.locators import Locator
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import Segments
from stylegrid.descriptors.table import FeatureTable, Key
from stylegrid.descriptors.units import Unit
from stylegrid.music.piece import Piece

type Measure = Callable[[Segments], Floats]
"""One value for each segment."""


class Descriptor(NamedTuple):
    """`words` say what it measures, for a musician. `locator` finds that in a melody."""

    measure: Measure
    words: str
    unit: Unit
    locator: Locator | None = None


class Places(NamedTuple):
    """Where things occur in a piece: each one's `column`, and its first and last onset."""

    column: Ints
    first: Ints
    last: Ints

    @classmethod
    def along(cls, codes: Ints, times: Ints) -> Places:
        """With `n` codes fewer than times, each runs from its time to the `n`th after it."""
        return cls(codes, times[: len(codes)], times[len(times) - len(codes) :])


NOWHERE = Places(*np.empty((3, 0), np.int64))


class Found(NamedTuple):
    """Some `places`, and for the one of a given number, the piece's rows of its `notes`."""

    places: Places
    notes: Callable[[int], Ints]


def places_of(found: Iterable[Found]) -> Places:
    return Places(*map(np.concatenate, zip(NOWHERE, *(one.places for one in found), strict=True)))


@dataclass(frozen=True, eq=False)
class Family:
    """Named descriptors, which give dense columns.

    Attributes:
        name: Also the name of the model that has all its columns.
        about: What they measure, as a phrase for a report.
        models: Other sets of them that have a name.
        emphasis: How far the ridges stretch its standardised columns.
        ignores_length: Whether a passage has the values of a whole piece that is like it.
        cost: About what a column costs for a segment, where classifying it by `nn` costs 1.
    """

    name: str
    about: str
    descriptors: Mapping[str, Descriptor] = field(default_factory=dict)
    models: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    need: Need = Need.MELODY
    emphasis: float = 1.0
    ignores_length: bool = False
    cost: float = 0.0

    def compute(self, segments: Segments, names: Sequence[str]) -> FeatureTable:
        columns = np.empty((len(names), len(segments)))
        for column, name in zip(columns, names, strict=True):
            column[:] = self.descriptors[name].measure(segments)
        return FeatureTable(tuple(names), np.ascontiguousarray(columns.T))

    def has(self, key: Key) -> bool:
        return key in self.descriptors

    def label(self, key: Key) -> str:
        """A column's name in a table."""
        return str(key)

    def words(self, key: Key) -> str:
        """What a column measures, for a musician."""
        return self.descriptors[str(key)].words

    def unit(self, key: Key) -> Unit:
        return self.descriptors[str(key)].unit

    def search(self, piece: Piece, keys: Sequence[Key]) -> Iterator[Found]:
        """With columns as places in `keys`. A measure of the whole, such as a mean, is nowhere."""
        notes, rows = Notes([piece]), piece.rows_of("in_melody")
        for column, key in enumerate(keys):
            if locator := self.descriptors[str(key)].locator:
                own = locator(notes)
                places = Places(np.full(len(own), column), *notes.onset[own[:, [0, -1]].T])
                yield Found(places, rows[own].__getitem__)

    def locate(self, piece: Piece, keys: Sequence[Key]) -> Places:
        return places_of(self.search(piece, keys))
