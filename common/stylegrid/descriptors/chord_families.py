"""Families that measure all the notes of a piece, and the ways to write their descriptors."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, partial
from itertools import pairwise, product
from typing import NamedTuple, cast

import numpy as np

from stylegrid.arrays import Floats, Ints, batches
from stylegrid.descriptors.chords import Chords, Observed
from stylegrid.descriptors.family import Descriptor, Family, Found, Places
from stylegrid.descriptors.needs import Need
from stylegrid.descriptors.notes import Series, Statistics
from stylegrid.descriptors.segments import Segments
from stylegrid.descriptors.table import FeatureTable, Key
from stylegrid.descriptors.units import ROOT_SHARE, Unit
from stylegrid.music.piece import Piece

type Observer = Callable[[Chords], Observed]

_NOTES_AT_ONCE = 100_000


@dataclass(frozen=True)
class _Summary:
    """The "mean" or "sd" of what is observed, or the root of the share of the class of a number."""

    observe: Observer
    statistic: str | int

    def __call__(self, segments: Segments) -> Floats:
        return _summarised(segments, [self], Need.MELODY)[:, 0]


class Classes(NamedTuple):
    """A class starts at each of the `edges`, and there is one below the first."""

    edges: Sequence[float]
    words: Sequence[str]


def ranges(edges: Sequence[float], unit: str = "") -> Classes:
    """
    >>> from stylegrid.descriptors.chord_families import ranges
    >>> ranges([0.1, 0.5], " s").words
    ['under 0.1 s', '0.1 to 0.5 s', '0.5 s or more']
    """
    between = [f"{low:g} to {high:g}{unit}" for low, high in pairwise(edges)]
    return Classes(edges, [f"under {edges[0]:g}{unit}", *between, f"{edges[-1]:g}{unit} or more"])


def counts(least: int, edges: Sequence[int]) -> Classes:
    """
    >>> from stylegrid.descriptors.chord_families import counts
    >>> counts(1, [2, 5]).words
    ['1', '2 to 4', '5 or more']
    """
    between = [
        f"{low}" + f" to {high - 1}" * (high > low + 1) for low, high in pairwise([least, *edges])
    ]
    return Classes(edges, [*between, f"{edges[-1]} or more"])


def named(first: str, *others: tuple[float, str]) -> Classes:
    return Classes([edge for edge, _ in others], [first, *(words for _, words in others)])


def numbered(words: Sequence[str]) -> Classes:
    return Classes(range(1, len(words)), words)


def shares(name: str, wording: str, *axes: tuple[Observer, Classes]) -> dict[str, Descriptor]:
    """A histogram. `wording` has a {} for each axis, and all observe at the first one's places."""

    def observe(chords: Chords) -> Observed:
        found = [observer(chords) for observer, _ in axes]
        joint = np.zeros(len(found[0].values), np.int64)
        for one, (_, classes) in zip(found, axes, strict=True):
            own = np.searchsorted(classes.edges, one.values[: len(joint)], "right")
            joint = joint * len(classes.words) + own
        return found[0]._replace(values=joint)

    return {
        f"{name}_{at}": share(wording.format(*words), observe, at)
        for at, words in enumerate(product(*(classes.words for _, classes in axes)))
    }


def share(words: str, observe: Observer, value: int = 1) -> Descriptor:
    return Descriptor(_Summary(observe, value), words, ROOT_SHARE)


def mean(name: str, words: str, unit: Unit, observe: Observer) -> dict[str, Descriptor]:
    return {f"{name}_mean": Descriptor(_Summary(observe, "mean"), words, unit)}


def moments(
    name: str, words: str, unit: Unit, observe: Observer, spread_in: Unit | None = None
) -> dict[str, Descriptor]:
    spread = Descriptor(_Summary(observe, "sd"), f"the variety in {words}", spread_in or unit)
    return mean(name, words, unit, observe) | {f"{name}_sd": spread}


@dataclass(frozen=True, eq=False)
class ChordFamily(Family):
    """Its descriptors are made by this module. All are 0 for a piece that lacks what it needs."""

    ignores_length: bool = True
    cost: float = 0.1

    def compute(self, segments: Segments, names: Sequence[str]) -> FeatureTable:
        return FeatureTable(tuple(names), _summarised(segments, self._summaries(names), self.need))

    def search(self, piece: Piece, keys: Sequence[Key]) -> Iterator[Found]:
        chords = Chords([piece])
        observed = cache(lambda observe: observe(chords))

        def rows(own: Observed, at: int) -> Ints:
            return chords.rows[own.notes(at)]

        for column, one in enumerate(self._summaries(keys)):
            if isinstance(one.statistic, int) and self.need.is_met_by(piece):
                own = observed(one.observe).where(observed(one.observe).values == one.statistic)
                places = Places(np.full(len(own.first), column), own.first, own.last)
                yield Found(places, partial(rows, own))

    def _summaries(self, keys: Sequence[Key]) -> list[_Summary]:
        return [cast(_Summary, self.descriptors[str(key)].measure) for key in keys]


def _summarised(segments: Segments, summaries: Sequence[_Summary], need: Need) -> Floats:
    values = np.zeros((len(segments), len(summaries)))
    having = [(piece, rows) for piece, rows in segments.by_piece() if need.is_met_by(piece)]
    for some in batches([len(piece.columns["pitch"]) for piece, _ in having], _NOTES_AT_ONCE):
        chords, spans = Chords([piece for piece, _ in having[some]]), []
        for (piece, own), (origin, end) in zip(having[some], pairwise(chords.origins), strict=True):
            pulses = np.ceil(segments.spans(piece, own))
            spans.append((origin + pulses.astype(np.int64)).clip(origin, end))
        rows = np.concatenate([np.arange(own.start, own.stop) for _, own in having[some]])
        (since, until), latest = np.hstack(spans), None
        for column, summary in enumerate(summaries):
            observe, statistic = summary.observe, summary.statistic
            if observe is not latest:
                found, latest = observe(chords), observe
                ends = np.array([found.first.searchsorted(since), found.last.searchsorted(until)])
                statistics = Statistics(Series(found.values), *ends)
                shares = cache(statistics.shares)
            if isinstance(statistic, int):
                values[rows, column] = np.sqrt(shares()[statistic])
            else:
                values[rows, column] = getattr(statistics, statistic)
    return values
