"""One voice of an ABC tune, read token by token into measures."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import Any

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.abc.fields import Tuning, raised_by, step_of
from stylegrid.music.formats.measures import WHOLE_NOTE, Measure, Staff, bar_length
from stylegrid.music.formats.repeats import RepeatSigns, passes_in, signs_in
from stylegrid.music.key import FIFTHS, SEMITONES, fifths_in
from stylegrid.music.sheet import Signature

_LENGTH = r"[0-9]*(?:/+[0-9]*)?"
_NOTE = rf"(?:[_^]{{1,2}}{_LENGTH}|=)?[A-Ga-g][,']*{_LENGTH}"
_PASSES = r"[0-9]+(?:(?:,[ ]?|[-.+])[0-9]+)*"
TOKEN = re.compile(
    rf"""{_NOTE}
    | (?:(?::[ ]|:*\[?)\|[|\]]*(?:[ ]:(?![|:\]])|:*(?!\|)) | :+\] | \[:+ | ::+)  # bar lines
      (?:[ ]?{_PASSES})? | \[{_PASSES}                       # endings
    | [zxZX]{_LENGTH} | y{_LENGTH}                          # rests, and a spacer
    | \[[A-Za-z]:(?![|:])[^\[\]]*\]                         # a field
    | "[^"]*"? | ![^!|"]{{1,30}}! | \+[^+|"]{{1,30}}\+       # words and decorations
    | \{{[^{{}}]*\}} | %.*                                  # grace notes, and a comment
    | \([0-9][0-9:]* | \(& | \]{_LENGTH} | >+ | <+ | -{_LENGTH}
    | [^\s().`$!\\#*;?@]                                    # all but slurs and layout
    """,
    re.VERBOSE,
)
_PARTS_OF_A_NOTE = re.compile(rf"([_^=]*)({_LENGTH})([A-Ga-g][,']*)(.*)")
_SYLLABLE = re.compile(r"(?:\\-|[^\s_*|-])+-?|[_*|-]")
_TIME_OF_A_TUPLET = {2: 3, 3: 2, 4: 3, 6: 2, 8: 3}
_MIDDLE_C = 60


class Voice:
    """Its `measures` end with the one being written, which may be empty."""

    def __init__(self, allowance: limits.Allowance) -> None:
        self.staff, self.measures, self._allowance = Staff(), [Measure()], allowance
        self.tuning = Tuning()
        self.signature: Signature | None = None
        self.unit = 0.0
        self.propagation = "pitch"
        """Which later notes of its bar an accidental alters: "not", "octave" or "pitch"."""
        self.sounding: int | None = None
        """A shift for playing, which stands in for that of the clef."""
        self.parts: set[str] = set()
        self.strays = ""
        self.unsung: list[list[Any]] = []
        """The notes that a line of words would go with."""
        self._now = self._last_length = 0.0
        self._accidentals: dict[int, int] = {}
        self._last: list[tuple[int, list[Any]]] = []
        self._untied: list[tuple[int, list[Any]]] = []
        self._held: dict[int, int] = {}
        self._chord: list[tuple[int, list[Any]]] | None = None
        self._broken = self._tuplet = 1.0
        self._in_tuplet = 0
        self._signs: set[str] = set()
        self._plays = 2

    def follower(self) -> Voice:
        """An empty voice with the settings that this one has reached."""
        voice = Voice(self._allowance)
        voice.tuning, voice.signature, voice.unit = self.tuning, self.signature, self.unit
        voice.propagation, voice.sounding = self.propagation, self.sounding
        return voice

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
            self._tie(token[1:])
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
            self._now, self._last, self._untied, self._held = 0.0, [], [], {}
        elif first == "+" and re.fullmatch(rf"\+(?!f+\+)(?: *{_NOTE}){{2,}} *\+", token):
            for inner in ("[", *TOKEN.findall(token[1:-1]), "]"):
                self.read(inner)
        elif first in '"!+':
            self._signs.update(signs_in(token.strip('"!+^_<>@')))
        elif first == "{" and self.propagation != "not":
            # A grace note is left out, but its accidental holds in its octave.
            for grace in re.findall(r"[_^=]{1,2}[A-Ga-g][,']*", token):
                self._accidentals[_note(grace)[2]] = raised_by(grace.rstrip("b,'"))
        elif first not in "{%y:~" and not ("H" <= first <= "W" or "h" <= first <= "w"):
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

    def end_line(self) -> None:
        """A Fine or jump after the last bar line of a line stands at that bar line."""
        if self._signs - {"coda"} and not (self._now or self.measures[-1].length):
            self.end_measure()

    def end_measure(self) -> None:
        if self._chord is not None:
            self._end_chord("")
        measure = self.measures[-1]
        if self._now or measure.length:
            measure.length, self._now = max(measure.length, self._now), 0.0
            self.measures.append(Measure())
            limits.check(len(self.measures), limits.BARS, "bars")
        # With no note after it, a sign stands at a bar line: to be left by, or to come in at.
        for sign in self._signs if len(self.measures) > 1 else ():
            if sign != "segno":
                setattr(self.measures[-2], sign, True)
        self._signs = self._signs & {"segno"}

    def _read_note(self, token: str) -> None:
        raised, letter, place, multiple = _note(token)
        slot = letter if self.propagation == "pitch" else place
        shift = self.tuning.shift if self.sounding is None else self.sounding
        if raised is not None:
            pitch = place + raised + shift
            if self.propagation != "not":
                self._accidentals.pop(place, None)
                self._accidentals[slot] = raised
        elif place in self._held:
            # A tie carries an accidental over a bar line.
            pitch = self._held[place]
        else:
            in_bar = self._accidentals.get(slot, self.tuning.signature[letter])
            pitch = place + self._accidentals.get(place, in_bar) + shift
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
                (self.staff.unpitched if self.tuning.is_percussion else self.staff.notes).append(
                    note
                )
        if notes:
            self.unsung.append(notes[0][1])
        self._last, self._untied, self._last_length = notes, notes.copy(), length * factor
        self._now += length * factor
        if self._held:
            self._held = {}

    def _tie(self, length: str) -> None:
        """People also put the tie before the length of its note or chord."""
        if self._chord is not None:
            for _, note in self._chord[-1:]:
                note[2], note[4] = note[2] * _multiple(length), True
            return
        if length:
            self._stretch_last(_multiple(length))
        while self._untied:
            place, note = self._untied.pop()
            note[4], self._held[place] = True, note[3]

    def _break_rhythm(self, short: float, lengthens: bool) -> None:
        if self._now and self._last_length:
            factor, self._broken = (2 - short, short) if lengthens else (short, 2 - short)
            self._stretch_last(factor)

    def _stretch_last(self, factor: float) -> None:
        if self._now and self._last_length and factor:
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
        limits.check(len(self.measures) - 1 + bars, limits.BARS, "bars")
        self._allowance.spend(bars)
        for bar in range(bars):
            if bar:
                self.end_measure()
            self._advance([], bar_length(self.signature or (4, 4)) or WHOLE_NOTE)

    def _read_bar_line(self, token: str) -> None:
        self.end_measure()
        self._accidentals = {}
        if token == "|":
            return
        measures, shape = self.measures, re.sub("[^][|:]", "", token)
        if len(measures) > 1:
            measures[-2].double_bar |= len(shape) > 1
            if shape.startswith(":"):
                # Each further colon asks for another pass, but :: alone is two signs.
                colons = len(shape) - len(shape.lstrip(":")) if "|" in shape else 1
                if not measures[-2].plays:
                    _start_at_double_bar(measures)
                measures[-2].plays, self._plays = max(colons + 1, self._plays), 2
        if shape.endswith(":"):
            measures[-1].starts_repeat = True
            self._plays = 1 + (len(shape) - len(shape.rstrip(":")) if "|" in shape else 1)
        measures[-1].ending = passes_in(token) or measures[-1].ending


@lru_cache(4096)
def _note(token: str) -> tuple[int | None, int, int, float]:
    """Its own accidental, its letter from C, its natural pitch, and its length in units."""
    signs, fraction, name, length = _PARTS_OF_A_NOTE.findall(token)[0]
    octave, letter = divmod(step_of(name), 7)
    place = _MIDDLE_C + 12 * octave + SEMITONES[name[0].upper()]
    # A microtone goes to the semitone on the side of the plain note.
    raised = int(raised_by(signs) * _multiple(fraction)) if signs else None
    return raised, letter, place, _multiple(length)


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
    for at in range(len(signs) - 2, 0, -1):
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
        signs[start].starts_repeat = signs[start].is_start_implied = True
