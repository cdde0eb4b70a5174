"""Telling sung words from the other text that files keep in the place for lyrics."""

import re
from collections.abc import Sequence

_CHORD = re.compile(
    r"[\s\"(\[%]*[A-G][#b]?(maj|min|dim|aug|sus|add|alt|[mM#b0-9+\-()])*(/[A-G][#b]?)?[\s\")\]]*"
)
_FIGURES = re.compile(r"[\W\d_bnx]*")


def are_sung(texts: Sequence[str]) -> bool:
    """False for chord symbols, figured bass and fingerings, which fall on the accompaniment."""
    signs = sum(bool(_CHORD.fullmatch(text) or _FIGURES.fullmatch(text)) for text in texts)
    return 2 * signs < len(texts)
