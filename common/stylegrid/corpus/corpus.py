"""A corpus as it was read."""

from dataclasses import dataclass
from typing import Any

from stylegrid.music.melody import Melody

Facts = dict[str, Any]
"""What was read from one file and what was done to it, as JSON: a row of `stylegrid inspect`."""


@dataclass(frozen=True)
class Piece:
    """A labelled melody.

    `name` is the path below the corpus folder, with `/`, in NFC. Copies of a tune, and files that
    the user grouped, share a `card`: the first of their names. No split divides a card.
    """

    name: str
    style: str
    card: str
    melody: Melody


@dataclass(frozen=True)
class Corpus:
    """The readable `pieces`, by name, and the `facts` of every file, skipped ones too.

    Files, labels and options with the same `fingerprint` give the same corpus.
    """

    pieces: tuple[Piece, ...]
    facts: tuple[Facts, ...]
    fingerprint: str = ""

    @property
    def styles(self) -> tuple[str, ...]:
        return tuple(sorted({piece.style for piece in self.pieces}))

    @property
    def skipped(self) -> list[Facts]:
        return [facts for facts in self.facts if facts["skipped"]]
