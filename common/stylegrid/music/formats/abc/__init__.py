"""ABC, as in version 2.1 of its standard. A book's tunes are pieces, and voices are staves."""

import re
from bisect import bisect_right
from collections import Counter
from itertools import accumulate, pairwise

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
from stylegrid.music.formats.abc.macros import Macros
from stylegrid.music.formats.abc.voice import TOKEN, Voice
from stylegrid.music.formats.format import Format
from stylegrid.music.formats.measures import WHOLE_NOTE, Measure, bar_length
from stylegrid.music.formats.repeats import order_of_parts, signs_in
from stylegrid.music.formats.text import lines_of, name_from, one_line
from stylegrid.music.formats.unfolding import fill_sheet, read_each
from stylegrid.music.sheet import Sheet

_FIELD = re.compile(r"[A-Za-z+]:(?![|:])")
_DIRECTIVE = re.compile(r"(?:%%|I: *)([^\s=]+)[ =]*(.*)")
_COMMENT = re.compile(r"(?<!\\)%.*")
_PART = re.compile(r" *([A-Z]) *")
_SYMBOL = re.compile(r" *([H-Wh-w~]) *= *(.*)")
_DEFAULT_SYMBOLS = {"S": "!segno!", "O": "!coda!"}
# As decorations, these have no meaning until a U: field gives them one.
_LETTERS_OF_PROSE = frozenset("hijklmnopqrstw")
_NOT_A_DECORATION = re.compile(r"!(?!f+z?!|[0-9])(?=.*[A-Ga-gz])[^h-tw]+!")
_LONGEST_FIELD = 2000

type Lines = list[tuple[int, str]]


def abc_sheets(data: bytes) -> list[Sheet]:
    opening, *tunes = _split(lines_of(data))
    if not any(line[:2] == "K:" for tune in tunes for _, line in tune):
        # A tune alone may lack its X: line, or have it last.
        opening, tunes = [], [[*lines for lines in (opening, *tunes)]]
        if not any(line[:2] == "K:" for _, line in tunes[0]):
            raise InputError("is not ABC: it has no K: line")
    # The fields of a file's header are for every tune, but not those of a tune with no number.
    if any(line[:2] == "K:" for _, line in opening) and any(
        "|" in line and not _FIELD.match(line) and line[0] != "%" for _, line in opening
    ):
        opening, tunes = [], [opening, *tunes]
    shared = [
        (at, line[:500])
        for at, line in opening
        if _DIRECTIVE.match(line) or (_FIELD.match(line) and line[0] not in "TKPVWw")
    ]
    numbers: Counter[str] = Counter()

    def named(tune: Lines) -> Sheet:
        number = one_line(_COMMENT.sub("", tune[0][1][2:])) if tune[0][1][:2] == "X:" else ""
        number = number.lstrip("0") or "0"
        numbers[number] += 1
        return Sheet(tune=number + (f".{numbers[number]}" if numbers[number] > 1 else ""))

    allowance, shared = limits.Allowance(len(data)), shared[-100:]
    return read_each(
        ((named(tune), _Tune(shared, tune, allowance).fill) for tune in tunes), allowance
    )


def _split(lines: list[str]) -> list[Lines]:
    """What stands before the first tune, and then each tune, with fields joined and no text."""
    tunes: list[Lines] = [[]]
    block, field = None, 0
    for number, line in enumerate(map(_stripped, lines), 1):
        if line.startswith("X:"):
            tunes.append([])
            block = None
        if block:
            block = None if line.startswith(block) else block
        elif line.startswith("%%begin"):
            block = "%%end"
        elif line.startswith("+:") and field:
            first, text = tunes[-1][field - 1]
            tunes[-1][field - 1] = first, f"{_COMMENT.sub('', text)} {line[2:]}"[:_LONGEST_FIELD]
        else:
            tunes[-1].append((number, line))
            # A field may go on after comments.
            field = len(tunes[-1]) if _FIELD.match(line) else field * line.startswith("%")
    return tunes


def _stripped(line: str) -> str:
    # Not str.strip, which would cut the bytes of a last letter such as à.
    return line.strip(" \t\x0c\x1a")


class _Tune:
    def __init__(self, shared: Lines, lines: Lines, allowance: limits.Allowance) -> None:
        self.shared, self.lines, self.allowance = shared, lines, allowance
        self.defaults = self.voice = Voice(allowance)
        self.symbols = dict(_DEFAULT_SYMBOLS)
        self.macros = Macros(allowance)
        self.voices: dict[str, Voice] = {}
        self.declared: dict[str, str] = {}
        self.in_body = self.has_music = self.breaks_lines_with_bangs = False
        self.order = ""

    def fill(self, sheet: Sheet) -> None:
        common: dict[str, str] = {}
        own: dict[str, str] = {}
        for header, lines in ((common, self.shared), (own, self.lines)):
            for at, (number, line) in enumerate(lines):
                if not line and self.has_music:
                    sheet.remarks += _music_after_the_end(lines[at:])
                    break
                try:
                    if not self._read_line(line, header):
                        sheet.repaired("passed over words that are no music", f"on line {number}")
                except limits.Spent:
                    raise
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

    def _read_line(self, line: str, header: dict[str, str]) -> bool:
        """False for a line of prose among the music."""
        if directive := _DIRECTIVE.match(line):
            self._follow(directive[1], _COMMENT.sub("", directive[2]).split())
        elif _FIELD.match(line):
            text = _COMMENT.sub("", line[2:])
            if line[0] in "KLMPUVmw":
                self._read_field(line[0], text)
            if line[0] not in header and line[0] not in "wW+":
                header[line[0]] = name_from(text)
        elif self.in_body:
            tokens = TOKEN.findall(self.macros.expanded(line))
            if "|" not in line and _is_prose(line, [self.symbols.get(one, one) for one in tokens]):
                self.voice.read(f'"{line}"')
                self.voice.end_line()
                return False
            self._read_music(tokens)
            self.voice.end_line()
        return True

    def _read_music(self, tokens: list[str]) -> None:
        for token in tokens:
            if token[-1] == "]" and token[2:3] == ":" and token[1].isalpha():
                self.has_music |= not self.voice.is_empty
                self._read_line(token[1:-1], {token[1]: ""})
            elif token[0] == "!" and self._is_between_line_breaks(token):
                self._read_music(TOKEN.findall(token[1:-1]))
            else:
                self.voice.read(self.symbols.get(token, token))
        self.has_music |= not self.voice.is_empty

    def _is_between_line_breaks(self, token: str) -> bool:
        """A ! may end a line of the score, as well as stand on both sides of a decoration."""
        may_be = self.breaks_lines_with_bangs or " " in token
        return bool(may_be and _NOT_A_DECORATION.fullmatch(token) and not signs_in(token[1:-1]))

    def _read_field(self, name: str, text: str) -> None:
        voice = self.voice
        if name == "K":
            voice.tuning = with_key(voice.tuning, text)
        elif name == "M":
            voice.end_measure()
            voice.signature = meter_of(text)
        elif name == "L":
            voice.unit = unit_of(text)
        elif name == "m":
            self.macros.define(text)
        elif name == "w":
            voice.sing(text)
        elif name == "P" and not self.in_body:
            self.order = part_order(text)
            self.allowance.spend(len(self.order))
        elif name == "U" and (symbol := _SYMBOL.match(text)):
            self.symbols[symbol[1]] = '"{}"'.format(symbol[2].strip('!+" ')[:30])
        elif name == "P" and (part := _PART.fullmatch(text)):
            voice.start_part(part[1])
        elif name == "V":
            self._read_voice(*[*text.split(None, 1), "", ""][:2])
        if name == "K" and not self.in_body:
            self._start_body()
        elif self.in_body and voice is self.voices.get("") and voice.is_empty:
            self.defaults = voice.follower()

    def _start_body(self) -> None:
        self.in_body, defaults = True, self.defaults
        is_short = defaults.signature and 0 < bar_length(defaults.signature) < 0.75 * WHOLE_NOTE
        defaults.unit = defaults.unit or WHOLE_NOTE / (16 if is_short else 8)
        for name, settings in self.declared.items():
            self._read_voice(name, settings)
        # Music before any V: is the first voice's.
        self.voice = next(iter(self.voices.values()), None) or self.voices.setdefault(
            "", defaults.follower()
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
            self.voices[name] = self.defaults.follower()
            limits.check(len(self.voices), limits.TRACKS, "tracks")
        self.voice, staff = self.voices[name], self.voices[name].staff
        self.voice.tuning = with_clef(self.voice.tuning, settings)
        staff.name = (
            voice_name(settings) or staff.name or ("" if name.isdigit() else name_from(name))
        )

    def _follow(self, directive: str, words: list[str]) -> None:
        number = int(words[-1]) if words and re.fullmatch("[+-]?[0-9]{1,3}", words[-1]) else None
        if (directive, words) == ("MIDI", ["nobarlines"]):
            directive, words = "propagate-accidentals", ["not"]
        if directive == "propagate-accidentals" and words[:1] in (["not"], ["octave"], ["pitch"]):
            for voice in [self.voice] if self.has_music else (self.defaults, *self.voices.values()):
                voice.propagation = words[0]
        elif directive == "linebreak":
            self.breaks_lines_with_bangs = "!" in words
        elif directive == "MIDI" and number is not None:
            if words[0] == "transpose":
                self.voice.sounding = number
            elif words[0] == "program":
                self.voice.staff.program = number
            elif words[0] == "channel":
                self.voice.staff.drums = number == 10


def _is_prose(line: str, tokens: list[str]) -> bool:
    found = [token in _LETTERS_OF_PROSE for token in tokens]
    if not any(found):
        return False
    is_direction = line[0].isalpha() and bool(signs_in(line))
    return is_direction or sum(found) > max(len(found) / 5, 1) or any(map(all, pairwise(found)))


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
        own = voice.measures[:-1]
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

        voice.staff.move(moved)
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
