"""A file that is to be read, and what the user said about it."""

import unicodedata
from dataclasses import dataclass
from pathlib import Path

from stylegrid.music.reading import Options


@dataclass(frozen=True)
class Entry:
    """`style` is "" where there is no label. With a `problem`, the file is skipped unread."""

    path: Path
    name: str
    style: str
    options: Options
    group: str | None = None
    problem: str | None = None


def clean_name(name: str) -> str:
    """NFC, since macOS stores accents apart. Bytes that are no UTF-8 are spelled out."""
    raw = name.encode("utf-8", "surrogateescape")
    return unicodedata.normalize("NFC", raw.decode("utf-8", "backslashreplace"))
