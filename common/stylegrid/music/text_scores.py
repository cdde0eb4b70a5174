"""ABC and kern text, checked against the limits and put into the form that music21 reads right."""

import re
from collections import defaultdict

from stylegrid.errors import InputError
from stylegrid.music import limits

_ABC_FIELD = re.compile(r"[A-Za-z+]:(?![|:])")
_ABC_WORDS = re.compile(r'%.*|"[^"\n]*"|![^!\s|]*!')
_ABC_INLINE_FIELD = re.compile(r"\[([KLMV]:[^\]\n]*)\]")
_KERN_SECTION = re.compile(r"\*>([^\[\t]+)(?:\t|$)")
_KERN_ORDER = re.compile(r"^\*>\[([^\]]+)\]", re.MULTILINE)


def _lines(data: bytes) -> list[str]:
    # Only titles and comments go beyond ASCII.
    return [line.rstrip() for line in data.decode("utf-8-sig", "replace").splitlines()]


def abc_text(data: bytes) -> tuple[str, int]:
    """The first tune, as its fields and then each voice in one piece, and the number of tunes."""
    lines = [line.lstrip() for line in _lines(data)]
    starts = [index for index, line in enumerate(lines) if line.startswith("X:")]
    if len(starts) > 1:
        del lines[starts[1] :]
    body = next((index + 1 for index, line in enumerate(lines) if line.startswith("K:")), None)
    if body is None:
        raise InputError("is not ABC: it has no K: line")
    fields = {line[0]: line.split("%")[0] for line in lines[:body] if _ABC_FIELD.match(line)}
    if "M" not in fields or "none" in fields["M"]:
        fields["M"] = "M:4/4"
    voices = _abc_voices(lines[body:])
    music = "\n".join(line for voice in voices for line in voice if not _ABC_FIELD.match(line))
    if len(re.findall("[A-Ga-g]", music)) > limits.NOTES:
        raise limits.past(limits.NOTES, "notes")
    if music.count("|") > limits.BARS * len(voices) or re.search(r"[0-9]{5}", music):
        raise limits.past(limits.BARS, "bars")
    text = [fields[name] for name in "MLK" if name in fields]
    for number, voice in enumerate(voices, 1):
        text += [f"V:{number}"] * (len(voices) > 1) + voice
    return "\n".join(text) + "\n", max(len(starts), 1)


def _abc_voices(lines: list[str]) -> list[list[str]]:
    """music21 makes a new part of every V: line, and passes over inline fields."""
    voices: defaultdict[str, list[str]] = defaultdict(list)
    voice = ""
    for line in lines:
        if not line and voices:
            break
        if not _ABC_FIELD.match(line):
            line = _ABC_INLINE_FIELD.sub(r"\n\1\n", _ABC_WORDS.sub("", line))
        for piece in filter(str.strip, line.split("\n")):
            if piece.startswith("V:"):
                voice = "".join(piece[2:].split()[:1])
            elif piece[0] in "KLM" or not _ABC_FIELD.match(piece):
                voices[voice].append(piece)
    return list(voices.values())


def kern_text(data: bytes) -> tuple[str, bool]:
    """The text, and whether its sections have been put in playing order by an expansion list."""
    lines = [line for line in _lines(data) if line and not line.startswith("!")]
    if not any("**kern" in line for line in lines):
        raise InputError("is not kern: it has no **kern spine")
    order = _KERN_ORDER.search("\n".join(lines))
    if order:
        lines = _expanded(lines, order[1].split(","))
    text = "\n".join(lines) + "\n"
    if text.count("\n=") > limits.BARS:
        raise limits.past(limits.BARS, "bars")
    if len(re.findall(r"[0-9.][A-Ga-g]", text)) > limits.NOTES:
        raise limits.past(limits.NOTES, "notes")
    return text, bool(order)


def _expanded(lines: list[str], order: list[str]) -> list[str]:
    sections: dict[str, list[str]] = {"": []}
    section = sections[""]
    for line in lines[:-1]:
        if label := _KERN_SECTION.match(line):
            section = sections.setdefault(label[1], [])
        elif not line.startswith("*>"):
            section.append(line)
    played = [sections[""], *(sections.get(name.strip(), []) for name in order), lines[-1:]]
    size = {id(section): sum(map(len, section)) for section in sections.values()}
    limits.check_size(
        sum(size.get(id(one), 0) for one in played), limits.TEXT_SCORE_BYTES, " unfolded"
    )
    return [line for section in played for line in section]
