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
from stylegrid.music.formats.repeats import RepeatSigns
from stylegrid.music.key import Key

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


def mark(bar_line: str, signs: list[RepeatSigns]) -> None:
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


def _start_at_double_bar(signs: list[RepeatSigns]) -> None:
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


_FIFTHS = "FCGDAEB"
_SEMITONES = {letter: Key.named(letter).tonic for letter in _FIFTHS}
# Each mode's signature, in sharps from that of the major key on the same tonic.
_MODES = {"lyd": 1, "mix": -1, "dor": -2, "m": -3, "min": -3, "aeo": -3, "phr": -4, "loc": -5}
_MIDDLE_C = 60
_NOTE = re.compile(r"([_^=]*)[0-9/]*([A-Ga-g])([,']*)")
_ACCIDENTAL = re.compile(r"([_^=]{1,2})([A-Ga-g])")
_CLEF = re.compile(r"(?:treble|alto|tenor|baritone|bass)[1-5]?([+-]8)?|(?<!\S)([+-]8)")
_SHIFT = re.compile(r"(transpose|octave)=([+-]?[0-9]{1,2})")
_SETTING = re.compile(r"(?<!\S)[a-z]+=\S*")
_KEY = re.compile(r"\s*([A-G]|[a-g](?=[#b]?m?\b))([#b]?)\s*([A-Za-z]{0,3})")


class Pitches:
    """One voice's pitches, read in order. `key` is the sounding key, if one has been named."""

    def __init__(self) -> None:
        self._written: Key | None = None
        self._signature: dict[str, int] = {}
        self._in_bar: dict[str, int] = {}
        self._shifts: dict[str, int] = {}

    @property
    def key(self) -> Key | None:
        if self._written is None:
            return None
        tonic = self._written.tonic + sum(self._shifts.values())
        return Key(tonic % 12, self._written.minor)

    def start_bar(self) -> None:
        self._in_bar = {}

    def read_field(self, field: str) -> None:
        """Take in the text after K:. What it leaves out stays as it was."""
        for clef in _CLEF.finditer(field):
            self._shifts["clef"] = 12 * int(clef[1] or clef[2] or 0) // 8
        for name, amount in _SHIFT.findall(field):
            self._shifts[name] = int(amount) * (12 if name == "octave" else 1)
        # Highland pipes play A mixolydian, whichever signature is printed.
        field = re.sub("^ *H[Pp]", "Amix", _CLEF.sub("", _SETTING.sub("", field)))
        named = _KEY.match(field)
        if "exp" in field or "none" in field:
            self._signature = {}
        elif named:
            sharps = _FIFTHS.index(named[1].upper()) - 1 + 7 * _raised(named[2])
            sharps += _MODES.get(named[3].lower(), 0)
            self._signature = {letter: (sharps - at + 6) // 7 for at, letter in enumerate(_FIFTHS)}
        for signs, letter in _ACCIDENTAL.findall(field):
            self._signature[letter.upper()] = _raised(signs)
        if named:
            tonic = Key.named(named[1] + named[2]).tonic
            third = _FIFTHS[(_FIFTHS.index(named[1].upper()) + 4) % 7]
            above = _SEMITONES[third] + self._signature.get(third, 0) - tonic
            self._written = Key(tonic, above % 12 == 3)

    def of(self, sound: str, held: dict[int, int]) -> dict[int, int]:
        """The MIDI pitches of a note or chord, by their place on the staff.

        `held` has those that are tied to it, since a tie carries an accidental over a bar line.
        """
        pitches = {}
        for signs, written, octaves in _NOTE.findall(sound):
            letter = written.upper()
            octave = written.islower() + octaves.count("'") - octaves.count(",")
            place = _MIDDLE_C + 12 * octave + _SEMITONES[letter]
            if signs:
                self._in_bar[letter] = _raised(signs)
            raised = self._in_bar.get(letter, self._signature.get(letter, 0))
            pitch = place + raised + sum(self._shifts.values())
            if not 0 <= pitch < 128:
                raise InputError("has a note beyond the range of MIDI")
            pitches[place] = pitch if signs else held.get(place, pitch)
        return pitches


def _raised(signs: str) -> int:
    return sum(map(signs.count, "^#")) - sum(map(signs.count, "_b"))
