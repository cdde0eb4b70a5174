"""A corpus: its files as they were listed, and its pieces as they were read."""

import math
import unicodedata
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from stylegrid.arrays import from_ranges
from stylegrid.music.melody import Melody
from stylegrid.music.piece import MelodyInfo, ReadOptions


class PieceInfo(MelodyInfo):
    """A row of `stylegrid inspect`. Where it was `skipped`, its melody's fields are None or []."""

    file: str
    tune: str | None
    title: str
    style: str
    group: str | None
    source: str | None
    copies: list[str]
    skipped: str | None


_FIELDS = [
    *dict.fromkeys(
        ["file", "tune", "title", "style", "group", "source", *PieceInfo.__annotations__]
    )
]


@dataclass(frozen=True)
class LabelledPiece:
    """A melody with its name and its style.

    Attributes:
        name: The path below the corpus folder, with `/`, in NFC, and in a book `#` and the tune.
        group: Shared by copies of a tune and by files that the user grouped: the first of their
            names. A fold that tests some of a group trains on none of it.
        source: The collection or edition that it comes from, if that is known.

    >>> piece = read_corpus(Path("melodies")).pieces[0]
    >>> piece.name, piece.style, piece.group
    ('calm/00.mid', 'calm', 'calm/00.mid')
    """

    name: str
    style: str
    group: str
    melody: Melody
    source: str | None = None


@dataclass(frozen=True)
class Corpus:
    """The readable `pieces`, by name, and the `facts` of every file, skipped ones too.

    Files, labels and options with the same `fingerprint` give the same corpus.

    >>> read_corpus(Path("melodies")).styles
    ('calm', 'wild')
    """

    pieces: tuple[LabelledPiece, ...]
    facts: tuple[PieceInfo, ...]
    fingerprint: str = ""

    @property
    def styles(self) -> tuple[str, ...]:
        return tuple(sorted({piece.style for piece in self.pieces}))

    @property
    def skipped(self) -> list[PieceInfo]:
        return [facts for facts in self.facts if facts["skipped"]]


@dataclass(frozen=True)
class CorpusFile:
    """`style` is "" where there is no label. With a `problem`, the file is skipped unread.

    With a `tune`, a number or a title, only that piece of the file is meant.
    """

    path: Path
    name: str
    style: str
    options: ReadOptions
    group: str | None = None
    problem: str | None = None
    source: str | None = None
    tune: str | None = None

    @property
    def piece_name(self) -> str:
        return self.name if self.tune is None else f"{self.name}#{self.tune}"


def clean_name(name: str) -> str:
    """NFC, since macOS stores accents apart. Bytes that are no UTF-8 are spelled out."""
    raw = name.encode("utf-8", "surrogateescape")
    return unicodedata.normalize("NFC", raw.decode("utf-8", "backslashreplace"))


def completed(facts: dict[str, Any]) -> PieceInfo:
    """With every field, also for a piece that was skipped or that an earlier release read."""
    lists: dict[str, Any] = {name: [] for name in ("bar_numbers", "repairs", "remarks", "copies")}
    known = {"title": "", **lists, **facts}
    return cast(PieceInfo, {name: known.get(name) for name in _FIELDS})


def printed_numbers(facts: PieceInfo) -> list[int]:
    """The number that users see for each bar of a melody."""
    return from_ranges(facts["bar_numbers"] or [[1, math.ceil(facts["bars"])]])
