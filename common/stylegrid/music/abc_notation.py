"""ABC text, checked against the limits and made plain enough for music21.

music21 silently drops a note with a fermata, an invisible or multi-bar rest, a dotted rhythm across
a slur, an inline field and most spellings of a repeat sign. So ornaments are taken out here, and
every bar line becomes a plain one, with what it said kept beside the text.
"""

import re
from collections import defaultdict
from typing import NamedTuple

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.unfolding import Signs

RESTING_BAR = "Z"

_FIELD = re.compile(r"[A-Za-z+]:(?![|:])")
_WORDS = re.compile(r'%.*|"[^"]*"|![^!\s|]*!|\+[a-z.]{2,}\+|\[(?![KLMPV])[A-Za-z]:[^\[\]]*\]')
_INLINE_FIELD = re.compile(r"\[([KLMPV]:[^\[\]]*)\]")
_ORNAMENTS = re.compile(r"\{[^{}]*\}|\((?![0-9])|[)~.`$!\\H-WYh-wy]|&[^|]*|\[\|\](?=[:|])")
_TIE_IN_CHORD = re.compile(r"(\[[^\[\]|\-]*)-([^\[\]|]*\][0-9/]*)")
_PART = re.compile(r"P: *([A-Z])")
_REPEATED_PARTS = re.compile(r"(?:\(([A-Z]+)\)|([A-Z])(?=[0-9]))([0-9]{1,5})?")
_PASSES = r"[0-9]+(?:[,-][0-9]+)*"
_BAR_LINE = re.compile(
    rf"(?P<tuplet>\([0-9][0-9:]*)|(?P<rest>[ZX])(?P<bars>[0-9]*)"
    rf"|(?::*\[?\|[|\]]*:*|::+)(?:{_PASSES})?|\[{_PASSES}"
)


class Voice(NamedTuple):
    """`bar_lines` has, for each | in `text`, the bar line that was written, or RESTING_BAR, or
    the P: field that starts a part. `key_fields` has what each K: in `text` said.
    """

    text: str
    bar_lines: list[str]
    key_fields: list[str]


def first_tune(data: bytes) -> tuple[list[Voice], str, int]:
    """The voices of the first tune, the order of its parts, and the number of tunes."""
    # Only titles and comments go beyond ASCII.
    lines = [line.strip() for line in data.decode("utf-8-sig", "replace").splitlines()]
    starts = [index for index, line in enumerate(lines) if line.startswith("X:")]
    if len(starts) > 1:
        del lines[starts[1] :]
    if starts and any(line.startswith("K:") for line in lines[starts[0] :]):
        # Of what stands before a tune, only the meter and the note length are meant for it.
        lines[: starts[0]] = [line for line in lines[: starts[0]] if line[:2] in ("M:", "L:")]
    body = next((index + 1 for index, line in enumerate(lines) if line.startswith("K:")), None)
    if body is None:
        raise InputError("is not ABC: it has no K: line")
    fields = {line[0]: line.split("%")[0] for line in lines[:body] if _FIELD.match(line)}
    if "none" in fields.get("M", "none"):
        fields["M"] = "M:4/4"
    voices = _voices([line for line in lines[:body] if line.startswith("V:")], lines[body:])
    music = "\n".join(line for voice in voices for line in voice if not _FIELD.match(line))
    notes = len(re.findall("[A-Ga-gxz]", music))
    if not notes:
        raise InputError("has no notes")
    if notes > limits.NOTES:
        raise limits.past(limits.NOTES, "notes")
    if re.search(r"[0-9]{6}", music):
        raise limits.past(limits.BARS, "bars")
    header = [fields[name] for name in "MLK" if name in fields]
    parts = _part_order(fields.get("P", "")[2:])
    return [_plain(header + voice) for voice in voices], parts, max(len(starts), 1)


def _part_order(field: str) -> str:
    """A header's P: written out, as ABABC for (AB)2C. It is empty if the field is only a note."""
    order = re.sub(r"[.\s]", "", field)
    while found := _REPEATED_PARTS.search(order):
        parts, times = found[1] or found[2], int(found[3] or 1)
        if len(order) + len(parts) * times > limits.BARS:
            raise limits.past(limits.BARS, "bars")
        order = order[: found.start()] + parts * times + order[found.end() :]
    return order if re.fullmatch("[A-Z]*", order) else ""


def _voice_field(field: str) -> tuple[str, str]:
    """The name in a V: field, and its clef and transposition as a K: field that names no key."""
    name, *settings = _WORDS.sub("", field[2:]).split() or [""]
    return name, "K:, " + " ".join(settings)


def _voices(declared: list[str], lines: list[str]) -> list[list[str]]:
    """Each voice's lines, without words, and with inline fields on lines of their own."""
    voices: defaultdict[str, list[str]] = defaultdict(list)
    common: list[str] = []
    settings = dict(map(_voice_field, declared))
    voice = None
    for line in lines:
        if not line and voices:
            break
        if not _FIELD.match(line):
            line = _INLINE_FIELD.sub(r"\n\1\n", _WORDS.sub("", line))
        for piece in filter(None, (piece.split("%")[0].strip() for piece in line.split("\n"))):
            if piece.startswith("V:"):
                voice, setting = _voice_field(piece)
                settings[voice] = settings.get(voice, "K:,")
                if voice in voices:
                    voices[voice].append(setting)
                else:
                    settings[voice] += setting[3:]
            elif part := _PART.fullmatch(piece):
                for one in voices.values() or [common]:
                    one.append(f"P:{part[1]}")
            elif not _FIELD.match(piece):
                voices[voice or ""].append(piece)
            elif piece[0] in "KLM":
                (voices[voice or ""] if voice or voices else common).append(piece)
    if len(voices) > limits.TRACKS:
        raise limits.past(limits.TRACKS, "tracks")
    return [[*common, settings.get(name, "K:,"), *voice] for name, voice in voices.items()]


def _plain(lines: list[str]) -> Voice:
    bar_lines: list[str] = []
    key_fields: list[str] = []

    def field(line: str) -> str:
        if line[0] == "K":
            key_fields.append(line[2:])
            return "K:C"
        if line[0] == "P":
            bar_lines.append(line)
            return " | "
        if line[0] == "M":
            limits.check_signature(line)
            beats, slash, note = line.partition("/")
            if "+" in beats:
                return f"M:{sum(map(int, re.findall('[0-9]+', beats)))}{slash}{note}"
        return line

    def noted(found: re.Match[str]) -> str:
        if found["tuplet"]:
            return found[0]
        new = [RESTING_BAR] * int(found["bars"] or 1) if found["rest"] else [found[0]]
        bar_lines.extend(new)
        if len(bar_lines) > limits.BARS:
            raise limits.past(limits.BARS, "bars")
        return " | " * len(new)

    def plain(line: str) -> str:
        line = _BAR_LINE.sub(noted, _ORNAMENTS.sub("", line).replace("x", "z"))
        line = re.sub(r"(?<![0-9:]):+", "", line)
        return _TIE_IN_CHORD.sub(lambda chord: f"{chord[1]}{chord[2].replace('-', '')}-", line)

    text = "\n".join(field(line) if _FIELD.match(line) else plain(line) for line in lines)
    return Voice(text + "\n", bar_lines, key_fields)


def mark(bar_line: str, signs: list[Signs]) -> None:
    """Note what a bar line says, between the last measure of `signs` and the one before it."""
    if bar_line.startswith("P:"):
        signs[-1].part = bar_line[2:]
        return
    shape = bar_line.rstrip("0123456789,-")
    if len(signs) > 1:
        signs[-2].double_bar |= len(shape) > 1
        if shape.startswith(":"):
            signs[-2].plays = 2
            _start_at_double_bar(signs[:-1])
    signs[-1].starts_repeat |= shape.endswith(":")
    for passes in filter(None, bar_line[len(shape) :].split(",")):
        first, *_, last = map(int, passes.split("-") * 2)
        signs[-1].ending |= set(range(first, min(last, first + 99) + 1))


def _start_at_double_bar(signs: list[Signs]) -> None:
    """In ABC, a repeat with no start goes back to the last double bar since the repeat before."""
    start = None
    for at in range(len(signs) - 1, 0, -1):
        if signs[at].starts_repeat:
            return
        if signs[at - 1].plays:
            break
        if start is None and signs[at - 1].double_bar and not signs[at].ending:
            start = at
    else:
        if signs[0].starts_repeat:
            return
    if start is not None:
        signs[start].starts_repeat = True
