"""A study: labelled pieces and their folds. It is what results belong to."""

import hashlib
import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.corpus.corpus import PieceInfo
from stylegrid.experiment import METHOD_VERSION
from stylegrid.experiment.cross_validation import Folds, make_folds, with_their_groups
from stylegrid.music.piece import Piece


@dataclass(frozen=True, eq=False)
class Study(Folds):
    """Folds, and all else that a result depends on beside its place in the grid.

    Attributes:
        names: Each file's name, in order.
        groups: Each file's group, as the first name in it.
        melodies: The digest of each file's music.
        seed: That of the classifiers.
        sources: Each file's source, if all have one.
    """

    names: tuple[str, ...]
    groups: tuple[str, ...]
    melodies: tuple[str, ...]
    seed: int
    reader_version: int
    method_version: int = METHOD_VERSION
    sources: tuple[str, ...] = ()

    @cached_property
    def file_groups(self) -> Ints:
        return numbered(self.groups)

    @cached_property
    def file_sources(self) -> Ints | None:
        return numbered(self.sources) if self.sources else None

    @cached_property
    def withheld(self) -> Folds:
        """Where a group spans sources, a fold neither tests nor trains on the rest of it."""
        return Folds(self.labels, with_their_groups(self.held_out, self.file_groups))

    @cached_property
    def corpus_digest(self) -> str:
        """A SHA-256 of the names, labels, groups, music and any sources as they were read."""
        return _sha256([self.names, self.labels, self.groups, self.melodies, *self.sources])

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of everything that a result depends on, beside its place in the grid."""
        tests = [len(self.held_out), self.test_folds.tolist(), self.test_files.tolist()]
        versions = [self.reader_version, self.method_version]
        return _sha256([self.corpus_digest, tests, self.seed, versions])


def make_study(
    pieces: Sequence[Piece],
    reader_version: int,
    folds: str = "paper",
    seed: int = 0,
    repeats: int = 1,
    most: int | None = None,
) -> Study:
    sources = tuple(piece.source or "" for piece in pieces)
    return Study(
        names=tuple(piece.name for piece in pieces),
        labels=tuple(piece.style for piece in pieces),
        groups=tuple(piece.group for piece in pieces),
        melodies=tuple(piece.digest for piece in pieces),
        held_out=make_folds(pieces, folds, seed, repeats, most),
        seed=seed,
        reader_version=reader_version,
        sources=sources if all(sources) else (),
    )


def _sha256(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def numbered(names: Sequence[str | None]) -> Ints:
    """Each one's place among the different ones, in order."""
    places = {name: at for at, name in enumerate(sorted(set(names), key=str))}
    return np.array([places[name] for name in names], np.int64)


def labelled(study: Study, music: Sequence[Piece], facts: Iterable[PieceInfo]) -> list[Piece]:
    """A study's stored pieces, with their labels and with what a sweep's `facts` say of them."""
    known: dict[str, Mapping[str, Any]] = {row["file"]: row for row in facts}
    return [
        replace(
            piece,
            name=name,
            style=style,
            group=group,
            info=info,
            source=info.get("source"),
            split=info.get("split"),
        )
        for piece, name, style, group in zip(
            music, study.names, study.labels, study.groups, strict=True
        )
        for info in [known.get(name, {})]
    ]
