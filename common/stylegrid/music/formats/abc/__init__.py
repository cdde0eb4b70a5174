"""ABC, as in version 2.1 of its standard. A book's tunes are pieces, and voices are staves."""

import re
from bisect import bisect_right
from collections import Counter
from itertools import accumulate, chain

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.abc.fields import (
    meter_of,
    part_order,
    unit_of,
    voice_name,
    with_clef,
    with_key,
)
from stylegrid.music.formats.abc.voice import TOKEN, Voice
from stylegrid.music.formats.format import Format
from stylegrid.music.formats.measures import WHOLE_NOTE, Measure, bar_length, fill_sheet, read_each
from stylegrid.music.formats.repeats import order_of_parts
from stylegrid.music.formats.text import lines_of, name_from, one_line
from stylegrid.music.sheet import Sheet

_FIELD = re.compile(r"[A-Za-z+]:(?![|:])")
_DIRECTIVE = re.compile(r"(?:%%|I: *)(\S+) *(.*)")
_COMMENT = re.compile(r"(?<!\\)%.*")
_PART = re.compile(r" *([A-Z]) *")

Lines = list[tuple[int, str]]


def abc_sheets(data: bytes) -> list[Sheet]:
    opening, *tunes = _split(lines_of(data))
    if not any(line[:2] == "K:" for tune in tunes for _, line in tune):
        # A tune alone may lack its X: line, or have it last.
        opening, tunes = [], [[*opening, *chain.from_iterable(tunes)]]
        if not any(line[:2] == "K:" for _, line in tunes[0]):
            raise InputError("is not ABC: it has no K: line")
    # The fields of a file's header are for every tune, but not those of a tune with no number.
    if any(line[:2] == "K:" for _, line in opening) and any(
        "|" in line and not _FIELD.match(line) and line[0] != "%" for _, line in opening
    ):
        opening, tunes = [], [opening, *tunes]
    shared = [
        (at, line)
        for at, line in opening
        if _DIRECTIVE.match(line) or (_FIELD.match(line) and line[0] not in "TKPVWw")
    ]
    numbers: Counter[str] = Counter()

    def named(tune: Lines) -> Sheet:
        number = one_line(_COMMENT.sub("", tune[0][1][2:])) if tune[0][1][:2] == "X:" else ""
        number = number.lstrip("0") or "0"
        numbers[number] += 1
        return Sheet(tune=number + (f".{numbers[number]}" if numbers[number] > 1 else ""))

    return read_each((named(tune), _Tune(shared[-100:], tune).fill) for tune in tunes)


def _split(lines: list[str]) -> list[Lines]:
    """What stands before the first tune, and then each tune, without blocks of text."""
    tunes: list[Lines] = [[]]
    block = None
    for number, line in enumerate(map(_stripped, lines), 1):
        if line.startswith("X:"):
            tunes.append([])
            block = None
        if block:
            block = None if line.startswith(block) else block
        elif line.startswith("%%begin"):
            block = "%%end"
        else:
            tunes[-1].append((number, line))
    return tunes


def _stripped(line: str) -> str:
    # Not str.strip, which would cut the bytes of a last letter such as à.
    return line.strip(" \t\x0c\x1a")


class _Tune:
    def __init__(self, shared: Lines, lines: Lines) -> None:
        self.shared, self.lines = shared, lines
        self.defaults = self.voice = Voice()
        self.voices: dict[str, Voice] = {}
        self.declared: dict[str, str] = {}
        self.in_body = False
        self.order = ""

    def fill(self, sheet: Sheet) -> None:
        common: dict[str, str] = {}
        own: dict[str, str] = {}
        for header, lines in ((common, self.shared), (own, self.lines)):
            for at, (number, line) in enumerate(lines):
                if not line and self.in_body and not all(v.is_empty for v in self.voices.values()):
                    sheet.remarks += _music_after_the_end(lines[at:])
                    break
                try:
                    self._read_line(line, header)
                except InputError as error:
                    sheet.title = own.get("T", "")
                    raise type(error)(f"line {number}: {error}") from None
                if self.voice.strays:
                    what = (
                        f"passed over {self.voice.strays[:5]!a} on line {number}, which is not ABC"
                    )
                    sheet.repairs += [what] * (len(sheet.repairs) < 3)
                    self.voice.strays = ""
        sheet.header, sheet.title = common | own, own.get("T", "")
        if not self.in_body:
            raise InputError(f"line {self.lines[0][0]}: the tune has no K: line")
        for voice in self.voices.values():
            voice.end_measure()
        voices = [voice for voice in self.voices.values() if not voice.is_empty]
        measures = _shared_measures(voices) if voices else []
        named = {part for voice in self.voices.values() for part in voice.parts}
        order = order_of_parts(measures, self.order, named)
        fill_sheet(sheet, measures, [voice.staff for voice in voices], order)

    def _read_line(self, line: str, header: dict[str, str]) -> None:
        if directive := _DIRECTIVE.match(line):
            self._follow(directive[1], _COMMENT.sub("", directive[2]).split())
        elif _FIELD.match(line):
            text = _COMMENT.sub("", line[2:])
            if line[0] in "KLMPVw":
                self._read_field(line[0], text)
            if line[0] not in header and line[0] not in "wW+":
                header[line[0]] = name_from(text)
        elif self.in_body:
            for token in TOKEN.findall(line):
                if token[-1] == "]" and token[2:3] == ":" and token[1].isalpha():
                    self._read_line(token[1:-1], {token[1]: ""})
                else:
                    self.voice.read(token)

    def _read_field(self, name: str, text: str) -> None:
        voice = self.voice
        if name == "K":
            voice.tuning = with_key(voice.tuning, text)
            voice.staff.drums |= "perc" in text
        elif name == "M":
            voice.end_measure()
            voice.signature = meter_of(text)
        elif name == "L":
            voice.unit = unit_of(text)
        elif name == "w":
            voice.sing(text)
        elif name == "P" and not self.in_body:
            self.order = part_order(text)
        elif name == "P" and (part := _PART.fullmatch(text)):
            voice.start_part(part[1])
        elif name == "V":
            self._read_voice(*[*text.split(None, 1), "", ""][:2])
        if name == "K" and not self.in_body:
            self._start_body()
        elif self.in_body and voice is self.voices.get("") and voice.is_empty:
            self.defaults = Voice(voice)

    def _start_body(self) -> None:
        self.in_body, defaults = True, self.defaults
        is_short = defaults.signature and bar_length(defaults.signature) < 0.75 * WHOLE_NOTE
        defaults.unit = defaults.unit or WHOLE_NOTE / (16 if is_short else 8)
        for name, settings in self.declared.items():
            self._read_voice(name, settings)
        # Music before any V: is the first voice's.
        self.voice = next(iter(self.voices.values()), None) or self.voices.setdefault(
            "", Voice(defaults)
        )
        self.voice.staff.drums |= defaults.staff.drums

    def _read_voice(self, name: str, settings: str) -> None:
        if not self.in_body:
            self.declared[name] = f"{self.declared.get(name, '')} {settings}"[:1000]
            return
        if "" in self.voices:
            unnamed = self.voices.pop("")
            self.voices["1" if name.isdigit() and name != "0" else name] = unnamed
        self.voice.unsung = []
        if name not in self.voices:
            self.voices[name] = Voice(self.defaults)
            if len(self.voices) > limits.TRACKS:
                raise limits.past(limits.TRACKS, "tracks")
        self.voice, staff = self.voices[name], self.voices[name].staff
        self.voice.tuning = with_clef(self.voice.tuning, settings)
        staff.name = (
            voice_name(settings) or staff.name or ("" if name.isdigit() else name_from(name))
        )
        staff.drums |= bool(re.search(r"(^|[ =])perc\b", settings))

    def _follow(self, directive: str, words: list[str]) -> None:
        number = int(words[-1]) if words and re.fullmatch("[+-]?[0-9]{1,3}", words[-1]) else None
        if (directive, words) == ("MIDI", ["nobarlines"]):
            directive, words = "propagate-accidentals", ["not"]
        if directive == "propagate-accidentals" and words[:1] in (["not"], ["octave"], ["pitch"]):
            is_general = not self.in_body or all(v.is_empty for v in self.voices.values())
            for voice in (self.defaults, *self.voices.values()) if is_general else [self.voice]:
                voice.propagation = words[0]
        elif directive == "MIDI" and number is not None:
            if words[0] == "transpose":
                self.voice.sounding = number
            elif words[0] == "program":
                self.voice.staff.program = number
            elif words[0] == "channel":
                self.voice.staff.drums = number == 10


def _music_after_the_end(lines: Lines) -> list[str]:
    number, line = next(((at, line) for at, line in lines if line and line[0] != "%"), (0, ""))
    is_music = line.count("|") > 1 and not _FIELD.match(line)
    return [f"line {number} looks like music, but an empty line has ended the tune"] * is_music


def _shared_measures(voices: list[Voice]) -> list[Measure]:
    """The measures of the voice that has most, with the others' lengths and signs.

    A voice with as many goes bar by bar, so that a slip in one bar stays there. Others go by time.
    """
    leader = max(voices, key=lambda voice: len(voice.measures))
    measures = leader.measures[:-1]
    lines = [0.0, *accumulate(measure.length for measure in measures)]
    for voice in voices:
        own, staff = voice.measures[:-1], voice.staff
        if voice is leader:
            continue
        if len(own) == len(measures):
            for measure, other in zip(measures, own, strict=True):
                for name, value in vars(other).items():
                    setattr(
                        measure,
                        name,
                        max(value, measure.length)
                        if name == "length"
                        else getattr(measure, name) or value,
                    )
            continue
        starts = [0.0, *accumulate(measure.length for measure in own)]

        def moved(index: int, start: float, starts: list[float] = starts) -> tuple[int, float]:
            at = min(bisect_right(lines, starts[index] + start + 1e-6), len(measures)) - 1
            return at, starts[index] + start - lines[at]

        staff.notes = [[*moved(*note[:2]), *note[2:]] for note in staff.notes]
        staff.syllables = [(*moved(index, start), text) for index, start, text in staff.syllables]
        staff.keys = {moved(index, 0)[0]: key for index, key in staff.keys.items()}
        measures[-1].length = max(measures[-1].length, starts[-1] - lines[-2])
    return measures


FORMAT = Format(
    "ABC",
    (".abc",),
    abc_sheets,
    limits.TEXT_SCORE_BYTES,
    {
        "composer": ("C",),
        "title": ("T",),
        "genre": ("R",),
        "origin": ("O",),
        "source": ("B", "S"),
        "encoder": ("Z",),
    },
    has_books=True,
)
