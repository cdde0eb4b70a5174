"""A study: labelled melodies and their folds. It is what results belong to."""

import hashlib
import json
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from stylegrid.arrays import Bools, Ints
from stylegrid.corpus.corpus import Corpus
from stylegrid.experiment import METHOD_VERSION
from stylegrid.experiment.folds import deal


@dataclass(frozen=True, eq=False)
class Study:
    """`names`, `labels`, `cards` and `melodies` (as digests) have an entry per file, by name.

    `held_out` is folds by files. A *test* is one file in one fold; tests go by fold, then by file.
    """

    names: tuple[str, ...]
    labels: tuple[str, ...]
    cards: tuple[str, ...]
    melodies: tuple[str, ...]
    held_out: Bools
    seed: int
    reader_version: int
    method_version: int = METHOD_VERSION

    @cached_property
    def styles(self) -> tuple[str, ...]:
        return tuple(sorted(set(self.labels)))

    @cached_property
    def file_styles(self) -> Ints:
        """Each file's style, as its place in `styles`."""
        return np.array([self.styles.index(label) for label in self.labels])

    @cached_property
    def test_folds(self) -> Ints:
        return self.held_out.nonzero()[0].copy()

    @cached_property
    def test_files(self) -> Ints:
        return self.held_out.nonzero()[1].copy()

    @cached_property
    def corpus_digest(self) -> str:
        """A SHA-256 of the names, labels, cards and melodies as they were read."""
        return _sha256([self.names, self.labels, self.cards, self.melodies])

    @cached_property
    def digest(self) -> str:
        """A SHA-256 of everything that a result depends on, beside its place in the grid."""
        tests = [len(self.held_out), self.test_folds.tolist(), self.test_files.tolist()]
        versions = [self.reader_version, self.method_version]
        return _sha256([self.corpus_digest, tests, self.seed, versions])


def make_study(
    corpus: Corpus, reader_version: int, folds: str = "paper", seed: int = 0, repeats: int = 1
) -> Study:
    pieces = corpus.pieces
    return Study(
        names=tuple(piece.name for piece in pieces),
        labels=tuple(piece.style for piece in pieces),
        cards=tuple(piece.card for piece in pieces),
        melodies=tuple(piece.melody.digest for piece in pieces),
        held_out=deal(pieces, folds, seed, repeats),
        seed=seed,
        reader_version=reader_version,
    )


def _sha256(content: object) -> str:
    return hashlib.sha256(json.dumps(content).encode()).hexdigest()
