"""Names and lyrics in music files."""

import re
from collections.abc import Sequence

_LONGEST_NAME = 80


def name_from(raw: bytes) -> str:
    """One printable line."""
    text = raw[: 4 * _LONGEST_NAME].decode("latin-1")
    if not text.isascii():
        from ftfy import fix_encoding

        text = fix_encoding(text)
    return "".join(filter(str.isprintable, " ".join(text.split())))[:_LONGEST_NAME].strip()


_CHORD = re.compile(
    r"[\s\"(\[%]*[A-G][#b]?(maj|min|dim|aug|sus|add|alt|[mM#b0-9+\-()])*(/[A-G][#b]?)?[\s\")\]]*"
)
_FIGURES = re.compile(r"[\W\d_bnx]*")


def are_sung(texts: Sequence[str]) -> bool:
    """False for chord symbols, figured bass and fingerings, which fall on the accompaniment."""
    signs = sum(bool(_CHORD.fullmatch(text) or _FIGURES.fullmatch(text)) for text in texts)
    return 2 * signs < len(texts)
