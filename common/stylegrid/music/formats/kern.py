"""Kern text, checked against the limits, with its sections in playing order."""

import re

from stylegrid.errors import InputError
from stylegrid.music import limits

_SECTION = re.compile(r"\*>([^\[\t]+)(?:\t|$)")
_ORDER = re.compile(r"^\*>\[([^\]]+)\]", re.MULTILINE)
_MODE = re.compile(r"\*([A-Ga-g])([#-]*):(ion|dor|phr|lyd|mix|aeo|loc)")


def kern_text(data: bytes) -> tuple[str, bool, int]:
    """The first piece, whether an expansion list has put it in order, and the number of pieces."""
    # Only comments and words go beyond ASCII.
    lines = [line.rstrip() for line in data.decode("utf-8-sig", "replace").splitlines()]
    lines = [line for line in lines if line and not line.startswith("!")]
    starts = [at for at, line in enumerate(lines) if line.startswith("**") and "**kern" in line]
    if not starts:
        raise InputError("is not kern: it has no **kern spine")
    if len(starts) > 1:
        del lines[starts[1] :]
    for line in lines:
        for signature in re.findall(r"\*M([0-9]+/)", line):
            limits.check_signature(signature)
    order = _ORDER.search("\n".join(lines))
    if order:
        lines = _expanded(lines, order[1].split(","))
    text = _MODE.sub(_by_its_third, "\n".join(lines)) + "\n"
    if text.count("\n=") > limits.BARS:
        raise limits.past(limits.BARS, "bars")
    if len(re.findall(r"[0-9.][A-Ga-g]", text)) > limits.NOTES:
        raise limits.past(limits.NOTES, "notes")
    return text, bool(order), len(starts)


def _by_its_third(key: re.Match[str]) -> str:
    """A church mode as major or minor, since music21 passes over it."""
    letter = key[1].upper() if key[3] in ("ion", "lyd", "mix") else key[1].lower()
    return f"*{letter}{key[2]}:"


def _expanded(lines: list[str], order: list[str]) -> list[str]:
    sections: dict[str, list[str]] = {"": []}
    section = sections[""]
    for line in lines[:-1]:
        if label := _SECTION.match(line):
            section = sections.setdefault(label[1], [])
        elif not line.startswith("*>"):
            section.append(line)
    played = [sections[""], *(sections.get(name.strip(), []) for name in order), lines[-1:]]
    size = {id(section): sum(map(len, section)) for section in sections.values()}
    limits.check_size(
        sum(size.get(id(one), 0) for one in played), limits.TEXT_SCORE_BYTES, " unfolded"
    )
    return [line for section in played for line in section]
