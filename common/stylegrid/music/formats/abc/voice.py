"""One voice of an ABC tune, read token by token into measures."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.abc.fields import Tuning, raised_by
from stylegrid.music.formats.measures import Measure, Staff, bar_length
from stylegrid.music.formats.repeats import RepeatSigns, signs_in
from stylegrid.music.key import FIFTHS, SEMITONES, fifths_in
from stylegrid.music.sheet import Signature

_LENGTH = r"[0-9]*(?:/+[0-9]*)?"
_NOTE = rf"(?:[_^]{{1,2}}{_LENGTH}|=)?[A-Ga-g][,']*{_LENGTH}"
_PASSES = r"[0-9]+(?:[,-][0-9]+)*"
TOKEN = re.compile(
    rf"""{_NOTE}
    | (?::*\[?\|[|\]]*:*(?!\|)|::+)(?:{_PASSES})? | \[{_PASSES}  # bar lines and endings
    | [zxZX]{_LENGTH} | y{_LENGTH}                          # rests, and a spacer
    | \[[A-Za-z]:(?![|:])[^\[\]]*\]                         # a field
    | "[^"]*"? | ![^!|"]{{1,30}}! | \+[^+|"]{{1,30}}\+       # words and decorations
    | \{{[^{{}}]*\}} | %.*                                  # grace notes, and a comment
    | \([0-9][0-9:]* | \(& | \]{_LENGTH} | >+ | <+
    | [^\s()~.`$!\\#*;?@H-NP-RT-Wh-w]                       # all but decorations and layout
    """,
    re.VERBOSE,
)
_PARTS_OF_A_NOTE = re.compile(rf"([_^=]*)({_LENGTH})([A-Ga-g])([,']*)(.*)")
_SYLLABLE = re.compile(r"(?:\\-|[^\s_*|-])+-?|[_*|-]")
_TIME_OF_A_TUPLET = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}
_MIDDLE_C = 60


class Voice:
    """Its `measures` end with the one being written, which may be empty."""

    def __init__(self, like: "Voice | None" = None) -> None:
        self.staff, self.measures = Staff(), [Measure()]
        self.tuning: Tuning = like.tuning if like else Tuning()
        self.signature: Signature | None = like.signature if like else None
        self.unit: float = like.unit if like else 0.0
        self.propagation: str = like.propagation if like else "pitch"
        """Which later notes of its bar an accidental alters: "not", "octave" or "pitch"."""
        self.sounding: int | None = like.sounding if like else None
        """A shift for playing, which stands in for that of the clef."""
        self.parts: set[str] = set()
        self.strays = ""
        self.unsung: list[list[Any]] = []
        """The notes that a line of words would go with."""
        self._now = self._last_length = 0.0
        self._accidentals: dict[int, int] = {}
        self._last: list[tuple[int, list[Any]]] = []
        self._held: dict[int, int] = {}
        self._chord: list[tuple[int, list[Any]]] | None = None
        self._broken = self._tuplet = 1.0
        self._in_tuplet = 0
        self._signs: list[str] = []
        self._plays = 2

    @property
    def is_empty(self) -> bool:
        return len(self.measures) == 1 and not self._now

    def read(self, token: str) -> None:
        first = token[0]
        if first in "ABCDEFGabcdefg" or (first in "^_=" and len(token) > 1):
            self._read_note(token)
        elif first == "|" or (len(token) > 1 and first in "[:"):
            self._read_bar_line(token)
        elif first in "zx":
            self._advance([], self.unit * _multiple(token[1:]))
        elif first == "-":
            for place, note in self._chord[-1:] if self._chord is not None else self._last:
                note[4] = True
                if self._chord is None:
                    self._held[place] = note[3]
        elif first in "<>":
            self._break_rhythm(0.5 ** min(len(token), 3), lengthens=first == ">")
        elif first == "[":
            self._end_chord("")
            self._chord = []
        elif first == "]":
            self._end_chord(token[1:])
        elif first in "ZX":
            self._rest_for(int(token[1:].partition("/")[0][:9] or 1))
        elif first == "(":
            self._start_tuplet(token[1:])
        elif first == "&":
            self._end_chord("")
            self.measures[-1].length = max(self.measures[-1].length, self._now)
            self._now, self._last, self._held = 0.0, [], {}
        elif first == "+" and re.fullmatch(rf"\+(?!f+\+)(?: *{_NOTE}){{2,}} *\+", token):
            for inner in ("[", *TOKEN.findall(token[1:-1]), "]"):
                self.read(inner)
        elif first in '"!+SO':
            self._signs += signs_in({"S": "segno", "O": "coda"}.get(token, token.strip('"!+^_<>@')))
        elif first not in "{%y:":
            self.strays += first

    def sing(self, words: str) -> None:
        """Put the syllables of a w: line under the notes before it."""
        notes, at = self.unsung, 0
        for syllable in _SYLLABLE.findall(words):
            if syllable == "|":
                while 0 < at < len(notes) and notes[at][0] == notes[at - 1][0]:
                    at += 1
                continue
            if at < len(notes) and syllable not in "_*-":
                self.staff.syllables.append((notes[at][0], notes[at][1], syllable))
            at += 1
        self.unsung = []

    def start_part(self, letter: str) -> None:
        self.end_measure()
        self.measures[-1].part = letter
        self.parts.add(letter)

    def end_measure(self) -> None:
        if self._chord is not None:
            self._end_chord("")
        measure = self.measures[-1]
        if self._now or measure.length:
            measure.length, self._now = max(measure.length, self._now), 0.0
            self.measures.append(Measure())
            if len(self.measures) > limits.BARS:
                raise limits.past(limits.BARS, "bars")
        # With no note after it, a sign stands at a bar line: to be left by, or to come in at.
        for sign in self._signs if len(self.measures) > 1 else ():
            if sign != "segno":
                setattr(self.measures[-2], sign, True)
        self._signs = [sign for sign in self._signs if sign == "segno"]

    def _read_note(self, token: str) -> None:
        raised, letter, place, multiple = _note(token)
        slot = letter if self.propagation == "pitch" else place
        shift = self.tuning.shift if self.sounding is None else self.sounding
        if raised is not None:
            pitch = place + raised + shift
            if self.propagation != "not":
                self._accidentals[slot] = raised
        elif place in self._held:
            # A tie carries an accidental over a bar line.
            pitch = self._held[place]
        else:
            pitch = place + self._accidentals.get(slot, self.tuning.signature[letter]) + shift
        spelling = FIFTHS["CDEFGAB"[letter]] + 7 * (pitch - place - shift) + fifths_in(shift)
        length = self.unit * multiple
        note = place, [len(self.measures) - 1, self._now, length, pitch, False, spelling]
        if self._chord is None:
            self._advance([note], length)
        else:
            self._chord.append(note)

    def _end_chord(self, length: str) -> None:
        """A chord lasts as long as its first note."""
        notes, self._chord = self._chord, None
        if notes:
            for _, note in notes:
                note[2] *= _multiple(length)
            self._advance(notes, notes[0][1][2])
            self._held = {place: note[3] for place, note in notes if note[4]}

    def _advance(self, notes: list[tuple[int, list[Any]]], length: float) -> None:
        """Past a note, a chord or a rest."""
        if not length:
            return
        factor, self._broken = self._broken, 1.0
        if self._in_tuplet:
            factor *= self._tuplet
            self._in_tuplet -= 1
        if not self._now:
            self.measures[-1].signatures = (self.signature,) if self.signature else ()
            if key := self.tuning.key:
                self.staff.keys[len(self.measures) - 1] = key, True
        while self._signs:
            setattr(self.measures[-1], self._signs.pop(), True)
        for _, note in notes:
            note[2] *= factor
            if note[2]:
                self.staff.notes.append(note)
        if notes:
            self.unsung.append(notes[0][1])
        self._last, self._last_length = notes, length * factor
        self._now += length * factor
        if self._held:
            self._held = {}

    def _break_rhythm(self, short: float, lengthens: bool) -> None:
        if self._now and self._last_length:
            factor, self._broken = (2 - short, short) if lengthens else (short, 2 - short)
            for _, note in self._last:
                note[2] *= factor
            self._now, self._last_length = self._now + self._last_length * (factor - 1), 0.0

    def _start_tuplet(self, text: str) -> None:
        if text == "&":
            raise InputError("an overlay of several bars, (&, is not part of standard ABC")
        notes, time, count = (int(number[:4] or 0) for number in [*text.split(":"), "", ""][:3])
        is_compound = self.signature and self.signature[0] in (6, 9, 12)
        if notes > 1:
            self._tuplet = (time or _TIME_OF_A_TUPLET.get(notes, 3 if is_compound else 2)) / notes
            self._in_tuplet = count or notes

    def _rest_for(self, bars: int) -> None:
        for bar in range(bars):
            if bar:
                self.end_measure()
            self._advance([], bar_length(self.signature or (4, 4)))

    def _read_bar_line(self, token: str) -> None:
        self.end_measure()
        self._accidentals = {}
        if token == "|":
            return
        measures, shape = self.measures, token.rstrip("0123456789,-")
        if len(measures) > 1:
            measures[-2].double_bar |= len(shape) > 1
            if shape.startswith(":"):
                # Each further colon asks for another pass, but :: alone is two signs.
                colons = len(shape) - len(shape.lstrip(":")) if "|" in shape else 1
                measures[-2].plays, self._plays = max(colons + 1, self._plays), 2
                _start_at_double_bar(measures[:-1])
        if shape.endswith(":"):
            measures[-1].starts_repeat = True
            self._plays = 1 + (len(shape) - len(shape.rstrip(":")) if "|" in shape else 1)
        for passes in filter(None, token[len(shape) :].split(",")):
            first, *_, last = (int(number[:9]) for number in passes.split("-") * 2)
            measures[-1].ending |= set(range(first, min(last, first + 99) + 1))


@lru_cache(4096)
def _note(token: str) -> tuple[int | None, int, int, float]:
    """Its own accidental, its letter from C, its natural pitch, and its length in units."""
    signs, fraction, letter, octaves, length = _PARTS_OF_A_NOTE.findall(token)[0]
    octave = letter.islower() + octaves.count("'") - octaves.count(",")
    place = _MIDDLE_C + 12 * octave + SEMITONES[letter.upper()]
    # A microtone goes to the semitone on the side of the plain note.
    raised = int(raised_by(signs) * _multiple(fraction)) if signs else None
    return raised, "CDEFGAB".index(letter.upper()), place, _multiple(length)


@lru_cache(256)
def _multiple(length: str) -> float:
    """3/2 for "3/2" or "3/", and 1/4 for "//"."""
    times, slash, rest = length.partition("/")
    if len(length) > 8 or len(times) > 5:
        raise limits.past(limits.BARS, "bars")
    divisor = int(rest.lstrip("/") or 2) * 2 ** rest.count("/") if slash else 1
    if not divisor:
        raise InputError(f"the note length {length} divides by 0")
    return float(int(times or 1) / divisor)


def _start_at_double_bar(signs: Sequence[RepeatSigns]) -> None:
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
