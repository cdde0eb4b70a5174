"""A study: labelled melodies and their folds. It is what results belong to."""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.corpus.corpus import LabelledPiece, PieceInfo
from stylegrid.experiment import METHOD_VERSION
from stylegrid.experiment.cross_validation import Folds, make_folds, with_their_groups
from stylegrid.music.melody import Melody


@dataclass(frozen=True, eq=False)
class Study(Folds):
    """Folds, and all else that a result depends on beside its place in the grid.

    Attributes:
        names: Each file's name, in order.
        groups: Each file's group, as the first name in it.
        melodies: The digest of each file's melody.
        seed: That of the classifiers.

    >>> study = make_study(read_corpus(Path("melodies")).pieces, 1, folds="stratified")
    >>> study.held_out.shape, study.styles
    ((10, 12), ('calm', 'wild'))
    """

    names: tuple[str, ...]
    groups: tuple[str, ...]
    melodies: tuple[str, ...]
    seed: int
    reader_version: int
    method_version: int = METHOD_VERSION

    @cached_property
    def file_groups(self) -> Ints:
        return np.unique(self.groups, return_inverse=True)[1]

    @cached_property
    def withheld(self) -> Folds:
        """Where a group spans sources, a fold neither tests nor trains on the rest of it."""
        return Folds(self.labels, with_their_groups(self.held_out, self.file_groups))

    @cached_property
    def corpus_digest(self) -> str:
        """A SHA-256 of the names, labels, groups and melodies as they were read."""
        return _sha256([self.names, self.labels, self.groups, self.melodies])

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of everything that a result depends on, beside its place in the grid."""
        tests = [len(self.held_out), self.test_folds.tolist(), self.test_files.tolist()]
        versions = [self.reader_version, self.method_version]
        return _sha256([self.corpus_digest, tests, self.seed, versions])


def make_study(
    pieces: Sequence[LabelledPiece],
    reader_version: int,
    folds: str = "paper",
    seed: int = 0,
    repeats: int = 1,
    most: int | None = None,
) -> Study:
    return Study(
        names=tuple(piece.name for piece in pieces),
        labels=tuple(piece.style for piece in pieces),
        groups=tuple(piece.group for piece in pieces),
        melodies=tuple(piece.melody.digest for piece in pieces),
        held_out=make_folds(pieces, folds, seed, repeats, most),
        seed=seed,
        reader_version=reader_version,
    )


def _sha256(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()


def pieces_of(
    study: Study, melodies: Sequence[Melody], facts: Iterable[PieceInfo]
) -> list[LabelledPiece]:
    """A study's files, with the sources that a sweep's `facts` give them."""
    sources = {row["file"]: row["source"] for row in facts}
    rows = zip(study.names, study.labels, study.groups, melodies, strict=True)
    return [LabelledPiece(*row, sources.get(row[0])) for row in rows]
