"""Descriptors that the user brings in a table, whose values each piece carries.

In a model, a table is its *mark*, such as `emb[768-1a2b3c]`: its name, its number of columns and a
digest of their names. So a worker knows a model's columns from its key, with no file.
"""

import hashlib
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np

from stylegrid.arrays import Floats
from stylegrid.descriptors.family import Descriptor, Family
from stylegrid.descriptors.segments import Segments
from stylegrid.descriptors.table import FeatureTable, Key
from stylegrid.descriptors.units import Unit
from stylegrid.errors import InputError
from stylegrid.music.piece import Piece

_MARK = r"([\w.-]+)\[([0-9]{1,5})-[0-9a-f]{6}\]"
_COLUMN = re.compile(f"({_MARK})([0-9]+)")

_column_names: dict[str, list[str]] = {}
"""By mark, for the tables that this process has met."""


@cache
def mark_of(heading: str) -> str:
    """A `heading` is a table's name and then its columns', one to a line."""
    name, *columns = heading.split("\n")
    mark = f"{name}[{len(columns)}-{hashlib.sha256(heading.encode()).hexdigest()[:6]}]"
    _column_names[mark] = columns
    return mark


@dataclass(frozen=True)
class _Matching[Value](Mapping[str, Value]):
    """Has every key that matches, and lists none."""

    pattern: re.Pattern[str]
    make: Callable[[re.Match[str]], Value]

    def __getitem__(self, key: str) -> Value:
        if not (found := self.pattern.fullmatch(str(key))):
            raise KeyError(key)
        return self.make(found)

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0


class _Tabled(Family):
    def compute(self, segments: Segments, names: Sequence[str]) -> FeatureTable:
        marks, _, places = zip(*(name.rpartition("]") for name in names), strict=True)
        values = np.empty((len(segments), len(names)))
        for mark in dict.fromkeys(marks):
            is_own = np.array(marks) == mark
            rows = _values(segments, f"{mark}]")
            values[:, is_own] = rows[:, np.array(places, np.int64)[is_own]]
        return FeatureTable(tuple(names), values)

    def label(self, key: Key) -> str:
        return self.words(key)


def _values(segments: Segments, mark: str) -> Floats:
    def row_of(piece: Piece) -> Floats:
        for heading, values in piece.tables.items():
            if mark_of(heading) == mark:
                return values
        raise InputError(
            f"the model needs --descriptors {mark.partition('[')[0]}=TABLE, with the columns that "
            "it was made with"
        )

    return np.array(list(map(row_of, segments.notes.pieces)))[segments.piece]


def _descriptor(column: re.Match[str]) -> Descriptor:
    mark, table, place = column[1], column[2], int(column[4])
    name = _column_names[mark][place] if mark in _column_names else f"column {place + 1}"
    return Descriptor(lambda rows: _values(rows, mark)[:, place], f"{name} in {table}", Unit(""))


FAMILY = _Tabled(
    "a table from --descriptors",
    "descriptors from a table",
    _Matching(_COLUMN, _descriptor),
    _Matching(
        re.compile(_MARK), lambda mark: tuple(f"{mark[0]}{at}" for at in range(int(mark[2])))
    ),
)
