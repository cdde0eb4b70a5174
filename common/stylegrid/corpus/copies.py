"""Finding copies of a piece: the same music transposed, cut short, performed or encoded anew.

Two pieces are copies if enough of the smaller one's runs of intervals are in the other, either in
their melodies or through all their notes.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.corpus.fingerprints import (
    TELLING_RUNS,
    Fingerprint,
    Rhythms,
)
from stylegrid.corpus.run_index import RunIndex

# A performance breaks many runs with ornaments, slips and spread chords. Two scores do not, and
# those of one style may share a sixth of their runs.
_SHARE_IF_PLAYED, _SHARE_IF_WRITTEN = 1 / 8, 1 / 3
# Stock chords and cadences give fewer shared runs than this, so fewer must be half of a piece.
_BEYOND_STOCK = 64
_MOST_RUNS = 32_000_000


class KnownPieces:
    """The fingerprints of many pieces, in a few arrays of a bounded size."""

    def __init__(
        self,
        wholes: Sequence[bytes],
        melodies: RunIndex,
        rhythms: Rhythms,
        textures: RunIndex,
        are_played: Bools,
    ) -> None:
        self.wholes, self._melodies, self._rhythms = wholes, melodies, rhythms
        self._textures, self._are_played = textures, are_played

    @classmethod
    def of(cls, pieces: Sequence[Fingerprint], most_runs: int = _MOST_RUNS) -> KnownPieces:
        """Past `most_runs` of either kind, the longest pieces are known by a sample of theirs."""
        melodies = RunIndex.of([one.melody for one in pieces], most_runs)
        rhythms = (one.rhythms[:size] for one, size in zip(pieces, melodies.kept, strict=True))
        return cls(
            [one.whole for one in pieces],
            melodies,
            np.concatenate([np.empty(0, np.uint8), *rhythms]),
            RunIndex.of([one.texture for one in pieces], most_runs),
            np.array([one.is_played for one in pieces], bool),
        )

    def to_arrays(self) -> dict[str, NDArray[Any]]:
        """All but the `wholes`."""
        arrays: dict[str, NDArray[Any]] = {"rhythms": self._rhythms, "played": self._are_played}
        for name, index in (("melody", self._melodies), ("texture", self._textures)):
            arrays |= {name: index.runs, f"{name}_counts": np.array([index.kept, index.sizes])}
        return arrays

    @classmethod
    def from_arrays(cls, wholes: Sequence[bytes], read: Callable[..., Any]) -> KnownPieces:
        """`read` takes an array's name, and the type and shape that it must have."""

        def index(name: str) -> RunIndex:
            kept, sizes = read(f"{name}_counts", np.int64, 2, len(wholes))
            if not ((kept >= 0) & (kept <= sizes)).all():
                raise ValueError(f"its {name} counts are not valid")
            return RunIndex(read(name, np.uint32, kept.sum()), kept, sizes)

        melodies = index("melody")
        rhythms = read("rhythms", np.uint8, len(melodies.runs))
        return cls(
            wholes, melodies, rhythms, index("texture"), read("played", np.bool_, len(wholes))
        )

    def copies_of(self, piece: Fingerprint) -> list[int]:
        """The places of its copies. Of a great many, only some are given."""
        copies = {
            other
            for other in self._melodies.sharing(piece.melody, _needed_of_melody).tolist()
            if min(len(piece.melody), self._melodies.sizes[other]) >= TELLING_RUNS
            or self._has_its_rhythms(other, piece)
        }
        needed = partial(self._needed_of_texture, piece.is_played)
        copies.update(self._textures.sharing(piece.texture, needed).tolist())
        if piece.whole in self._by_whole:
            copies.add(self._by_whole[piece.whole])
        return sorted(copies)

    @cached_property
    def _by_whole(self) -> dict[bytes, int]:
        return {whole: place for place, whole in enumerate(self.wholes)}

    def _needed_of_texture(self, is_played: bool, others: Ints, size: Ints, kept: Floats) -> Floats:
        share = np.where(self._are_played[others] | is_played, _SHARE_IF_PLAYED, _SHARE_IF_WRITTEN)
        enough = np.minimum(size / 2, np.maximum(size * share, _BEYOND_STOCK))
        return np.maximum(enough * kept, TELLING_RUNS)

    def _has_its_rhythms(self, other: int, piece: Fingerprint) -> bool:
        """Whether each run that they share comes in one rhythm in both."""
        span = self._melodies.span(other)
        _, own, theirs = np.intersect1d(piece.melody, self._melodies.runs[span], True, True)
        return bool((piece.rhythms[own] & self._rhythms[span][theirs]).all())


def _needed_of_melody(_others: Ints, size: Ints, kept: Floats) -> Floats:
    return np.where(size < TELLING_RUNS, size, np.maximum(size * kept, TELLING_RUNS) / 2)


def pairs_of_copies(pieces: Sequence[Fingerprint]) -> Iterator[tuple[int, int]]:
    """Pairs of places: not every pair, but enough to connect the copies of each piece."""
    known = KnownPieces.of(pieces)
    for place, piece in enumerate(pieces):
        yield from ((other, place) for other in known.copies_of(piece) if other != place)


def connected(count: int, pairs: Iterable[tuple[int, int]]) -> list[int]:
    """For each of `count` items, the lowest one that `pairs` connect it with."""
    lowest = list(range(count))

    def find(item: int) -> int:
        while lowest[item] != item:
            lowest[item] = lowest[lowest[item]]
            item = lowest[item]
        return item

    for pair in pairs:
        low, high = sorted(map(find, pair))
        lowest[high] = low
    return [find(item) for item in range(count)]
