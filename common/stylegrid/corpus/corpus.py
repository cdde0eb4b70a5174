"""A corpus: its files as they were listed, and its pieces as they were read."""

import unicodedata
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, cast

from stylegrid.music.making import MelodyInfo, ReadOptions
from stylegrid.music.piece import Piece


class PieceInfo(MelodyInfo):
    """A row of `stylegrid inspect`. Where it was `skipped`, its melody's fields are None or []."""

    file: str
    tune: str | None
    title: str
    style: str
    group: str | None
    source: str | None
    split: str | None
    copies: list[str]
    work: str | None
    held_out_with: str | None
    skipped: str | None


_FIELDS = [
    *dict.fromkeys(
        ["file", "tune", "title", "style", "group", "source", *PieceInfo.__annotations__]
    )
]

TRAIN, VALIDATION, TEST = "train", "validation", "test"


@dataclass(frozen=True)
class Corpus:
    """The readable `pieces`, by name, and the `facts` of every file, skipped ones too.

    Files, labels and options with the same `fingerprint` give the same corpus. `as_given` has the
    names in the order of the paths, a table's rows and a book's tunes.
    Read for training, the pieces that a label table gives no style are apart, as `doubtful`.
    """

    pieces: tuple[Piece, ...]
    facts: tuple[PieceInfo, ...]
    fingerprint: str = ""
    as_given: tuple[str, ...] = ()
    doubtful: tuple[Piece, ...] = ()

    @property
    def styles(self) -> tuple[str, ...]:
        return tuple(sorted({piece.style for piece in self.pieces}))

    @property
    def skipped(self) -> list[PieceInfo]:
        return [facts for facts in self.facts if facts["skipped"]]

    def in_given_order(self) -> list[Piece]:
        named = {piece.name: piece for piece in self.pieces}
        return [named[name] for name in self.as_given if name in named]


@dataclass(frozen=True)
class InMemory:
    """Pieces that stand where a path would."""

    pieces: tuple[Piece, ...]

    def __str__(self) -> str:
        return "pieces"


type Music = Path | InMemory


@dataclass(frozen=True)
class CorpusFile:
    """`style` is "" where there is no label. With a `problem`, the file is skipped unread.

    With a `tune`, a number or a title, only that piece of the file is meant. With `music`, there is
    no file. `position` is its place among those that were given.
    """

    path: Path
    name: str
    style: str
    options: ReadOptions
    group: str | None = None
    problem: str | None = None
    source: str | None = None
    tune: str | None = None
    music: Piece | None = None
    position: int = field(default=0, compare=False)
    split: str | None = None

    @property
    def piece_name(self) -> str:
        return self.name if self.tune is None else f"{self.name}#{self.tune}"


def clean_name(name: str) -> str:
    """NFC, since macOS stores accents apart. Bytes that are no UTF-8 are spelled out."""
    raw = name.encode("utf-8", "surrogateescape")
    return unicodedata.normalize("NFC", raw.decode("utf-8", "backslashreplace"))


def is_set_aside(facts: Mapping[str, Any]) -> bool:
    """Whether it is doubtful or a test row, and so must never be learnt from."""
    return not facts["style"] or facts["split"] == TEST


def with_facts(piece: Piece, row: PieceInfo) -> Piece:
    return replace(
        piece,
        info=row,
        name=row["file"],
        style=row["style"],
        group=row["held_out_with"] or row["file"],
        source=row["source"],
        split=row["split"],
    )


def completed(facts: dict[str, Any]) -> PieceInfo:
    """With every field, also for a piece that was skipped or that an earlier release read."""
    lists: dict[str, Any] = {name: [] for name in ("bar_numbers", "repairs", "remarks", "copies")}
    known = {"title": "", **lists, **facts}
    return cast(PieceInfo, {name: known.get(name) for name in _FIELDS})
