"""Humdrum kern. A **kern spine is a staff, however it is split. The rightmost is the top."""

import html
import re

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.format import Format
from stylegrid.music.formats.kern.reader import Reader
from stylegrid.music.formats.text import lines_of, name_from
from stylegrid.music.formats.unfolding import read_each
from stylegrid.music.sheet import Sheet

_REFERENCE = re.compile(r"!!!([^!:@\s]+)(?:[!@\s][^:]*)?:(.*)")


def kern_sheets(data: bytes) -> list[Sheet]:
    """A Sheet for each set of spines, with the reference records that stand around it."""
    lines = lines_of(data)
    pieces: list[tuple[Sheet, list[tuple[int, str]]]] = []
    header: dict[str, str] = {}
    is_open = False
    for number, line in enumerate(lines, 1):
        if line.startswith("!"):
            if found := _REFERENCE.match(line):
                fields = pieces[-1][0].header if is_open else header
                fields.setdefault(found[1], html.unescape(name_from(found[2])))
            elif line.startswith("!!!!SEGMENT") and pieces and not is_open:
                pieces[-1][0].header, header = header | pieces[-1][0].header, {}
        elif line.startswith("**") and not (is_open and pieces[-1][1][-1][1].count("*+")):
            pieces.append((Sheet(tune=str(len(pieces) + 1), header=header), [(number, line)]))
            header, is_open = {}, True
        elif is_open and line.strip():
            pieces[-1][1].append((number, line))
            is_open = line[:2] != "*-" or set(line.split()) != {"*-"}
    if pieces:
        pieces[-1][0].header = header | pieces[-1][0].header
    kinds = sorted({kind[:20] for _, own in pieces for kind in own[0][1].split()})
    pieces = [(sheet, own) for sheet, own in pieces if "**kern" in own[0][1].split()]
    if kinds and not pieces:
        raise InputError(f"is Humdrum with no **kern spine, and {' '.join(kinds[:4])} is not read")
    if not pieces:
        raise InputError("is not kern: it has no **kern spine")
    allowance = limits.Allowance(len(data))
    return read_each(((sheet, Reader(own, allowance).fill) for sheet, own in pieces), allowance)


FORMAT = Format(
    "kern",
    (".krn", ".kern", ".hum"),
    kern_sheets,
    limits.TEXT_SCORE_BYTES,
    {
        "composer": ("COM",),
        "title": ("OTL",),
        "work": ("OPR",),
        "genre": ("AGN",),
        "origin": ("ARE",),
        "source": ("SMS",),
        "encoder": ("ENC",),
    },
    has_books=True,
)
