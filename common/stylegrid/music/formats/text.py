"""Names and lyrics in music files."""

import re
from codecs import BOM_UTF8
from collections.abc import Sequence
from functools import lru_cache

lazy from ftfy import fix_encoding

_LONGEST_NAME = 120


def lines_of(data: bytes) -> list[str]:
    """A text score's lines, a letter for each byte. Only its names go beyond ASCII."""
    return [line.decode("latin-1") for line in data.removeprefix(BOM_UTF8).splitlines()]


@lru_cache(256)
def name_from(raw: bytes | str) -> str:
    """One printable line, from bytes or from part of one of the `lines_of` a file."""
    text = raw[: 4 * _LONGEST_NAME]
    text = text if isinstance(text, str) else text.decode("latin-1")
    if not text.isascii():
        text = fix_encoding(text)
    return one_line(text)


def one_line(text: str) -> str:
    text = " ".join(text.split())[:_LONGEST_NAME]
    return text if text.isprintable() else "".join(filter(str.isprintable, text)).strip()


_CHORD = re.compile(
    r"[\s\"(\[%]*[A-G][#b]?(maj|min|dim|aug|sus|add|alt|[mM#b0-9+\-()])*(/[A-G][#b]?)?[\s\")\]]*"
)
_FIGURES = re.compile(r"[\W\d_bnx]*")


def are_sung(texts: Sequence[str]) -> bool:
    """False for chord symbols, figured bass and fingerings, which fall on the accompaniment."""
    texts = texts[:: 1 + len(texts) // 200]
    signs = sum(
        bool(_CHORD.fullmatch(text[:30]) or _FIGURES.fullmatch(text[:30])) for text in texts
    )
    return 2 * signs < len(texts)
