"""Humdrum kern. A **kern spine is a staff, however it is split. The rightmost is the top."""

import html
import re
from dataclasses import dataclass, field, replace
from fractions import Fraction
from functools import lru_cache
from itertools import groupby, pairwise

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.format import Format
from stylegrid.music.formats.measures import (
    WHOLE_NOTE,
    Measure,
    Staff,
    checked_signature,
    fill_sheet,
    read_each,
)
from stylegrid.music.formats.repeats import playing_order
from stylegrid.music.formats.text import lines_of, name_from
from stylegrid.music.key import FIFTHS, SEMITONES, Key
from stylegrid.music.sheet import Sheet, Signature

_DURATION = re.compile(r"([0-9]{1,9})(?:%([0-9]{1,9}))?")
_PITCH = re.compile(r"([a-gA-G])\1*")
_METER = re.compile(r"\*M([0-9+]{1,30})/([0-9]{1,9}(?:%[0-9]{1,9})?)")
_KEY = re.compile(r"\*([A-Ga-g])([#-]*):([a-z]*)")
_REFERENCE = re.compile(r"!!!([^!:@\s]+)[^:]*:(.*)")
_SECTION = re.compile(r"\*>([^\[]*)(?:\[(.*)\])?")
_NUMBER = re.compile(r"[0-9]{1,6}")
_WORD_SPINES = ("**text", "**silbe")
_INSTRUMENTS = {
    "vox": "Voice",
    "soprn": "Soprano",
    "cant": "Cantus",
    "mezzo": "Mezzo-soprano",
    "calto": "Alto",
    "alto": "Alto",
    "tenor": "Tenor",
    "barit": "Baritone",
    "bass": "Bass",
    "violn": "Violin",
    "viola": "Viola",
    "cello": "Cello",
    "cbass": "Double bass",
    "flt": "Flute",
    "clars": "Clarinet",
    "fagot": "Bassoon",
    "cor": "Horn",
    "tromp": "Trumpet",
    "cemba": "Harpsichord",
    "forte": "Fortepiano",
    "guitr": "Guitar",
    "drum": "Drums",
}

_Sound = tuple[float | None, tuple[tuple[float | None, int, bool, int], ...]]
"""How long a token lasts, if it says; and each note's length, pitch, tie and spelling."""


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
    pieces = [(sheet, own) for sheet, own in pieces if "**kern" in own[0][1].split()]
    if not pieces:
        raise InputError("is not kern: it has no **kern spine")
    return read_each((sheet, _Reader(own).fill) for sheet, own in pieces)


@dataclass
class _Track:
    """What all the parts of a split spine share."""

    staff: Staff = field(default_factory=Staff)
    signature: Signature | None = None
    key: tuple[Key, bool] | None = None


@dataclass(slots=True)
class _Spine:
    """`end` is when its latest note or rest ends. A spine of words has its music's `track`."""

    kind: str
    track: _Track
    end: float = 0.0
    is_ossia: bool = False


class _Reader:
    def __init__(self, lines: list[tuple[int, str]]) -> None:
        self.lines = lines
        self.spines: list[_Spine] = []
        self.tracks: list[_Track] = []
        self.measures = [Measure()]
        self.now = self.bar_line = self.last_end = self.named_at = 0.0
        self.line_number = 0
        self.timebase: float | None = None
        self.sections: list[tuple[str, int]] = []
        self.expansion: list[str] | None = None
        self.is_expanded = self.has_words = False
        self.repairs: dict[str, int] = {}

    def fill(self, sheet: Sheet) -> None:
        sheet.title, sheet.work = sheet.header.get("OTL", ""), sheet.header.get("OPR", "")
        for number, line in self.lines:
            self.line_number = number
            try:
                if line[0] == "=":
                    self._read_bar_line(line.split()[0])
                    continue
                tokens = line.rstrip().split("\t")
                if len(tokens) != len(self.spines):
                    tokens = list(filter(None, tokens))
                (self._read_interpretations if line[0] == "*" else self._read_data)(tokens)
            except InputError as error:
                raise type(error)(f"line {self.line_number}: {error}") from None
        self.now = max([self.now, self.last_end, *(spine.end for spine in self.spines)])
        self._close_measure()
        sheet.repairs += [f"{what}, first on line {line}" for what, line in self.repairs.items()]
        measures, staves = self.measures[:-1], [track.staff for track in self.tracks[::-1]]
        fill_sheet(sheet, measures, staves, self._playing_order(measures, sheet))

    def _read_data(self, tokens: list[str]) -> None:
        spines, now = self.spines, self.now
        if len(tokens) != len(spines):
            raise InputError(f"has {len(tokens)} fields where there are {len(spines)} spines")
        sounds = [
            (spine, _sound(token))
            for spine, token in zip(spines, tokens)  # noqa: B905
            if token != "." and spine.kind == "**kern"
        ]
        timed = [(spine, sound) for spine, sound in sounds if sound[0] != 0]
        if sounds and not timed:
            return
        if self.timebase is None:
            if not timed:
                return
            for spine, _ in timed:
                if spine.end > now + 1e-6:
                    now = self._wait_for(spine)
        measure, start = len(self.measures) - 1, now - self.bar_line
        if not start:
            self._open_measure()
        for spine, (length, notes) in timed:
            if length is None and self.timebase is None:
                raise InputError("a note or rest has no duration")
            spine.end = now + (length or self.timebase or 0)
            for own, pitch, tied, spelling in () if spine.is_ossia else notes:
                spine.track.staff.notes.append(
                    (measure, start, own or spine.end - now, pitch, tied, spelling)
                )
        if self.has_words:
            for spine, token in zip(spines, tokens, strict=True):
                if token != "." and spine.kind in _WORD_SPINES:
                    spine.track.staff.syllables.append((measure, start, token))
        if self.timebase:
            self.now = now + self.timebase
        else:
            now += 1e-6
            self.now = min([spine.end for spine in spines if spine.end > now], default=self.now)

    def _wait_for(self, spine: _Spine) -> float:
        """A spine moves on while its note still sounds, so another one has fallen short."""
        self.repairs.setdefault("let a spine that is short of notes wait", self.line_number)
        if self.now == self.bar_line and len(self.measures) > 1:
            self.measures[-2].length += spine.end - self.now
            self.bar_line = spine.end
        self.now = spine.end
        return self.now

    def _open_measure(self) -> None:
        """At its first notes, since a signature may stand on either side of the bar line."""
        self.measures[-1].signatures = [t.signature for t in self.tracks[::-1] if t.signature]
        for track in self.tracks:
            if track.key:
                track.staff.keys[len(self.measures) - 1] = track.key

    def _close_measure(self) -> None:
        if self.now > self.bar_line:
            self.measures[-1].length, self.bar_line = self.now - self.bar_line, self.now
            self.measures.append(Measure())
            if len(self.measures) > limits.BARS:
                raise limits.past(limits.BARS, "bars")

    def _read_bar_line(self, token: str) -> None:
        self._close_measure()
        if number := _NUMBER.search(token):
            self.measures[-1].number = int(number[0])
            if len(self.measures) == 2 and self.measures[0].number is None:
                self.measures[0].number = int(number[0]) - 1
        shape = re.sub("[^|!:]", "", token)
        self.measures[-1].starts_repeat |= len(shape) > 1 and shape.endswith(":")
        if len(self.measures) > 1:
            self.measures[-2].double_bar |= len(shape) > 1 or token.startswith("==")
            if shape.startswith(":"):
                self.measures[-2].plays = 2

    def _read_interpretations(self, tokens: list[str]) -> None:
        tokens = [token.strip() for token in tokens]
        if not self.spines and tokens[0].startswith("**"):
            self.spines = [_Spine("", _Track()) for _ in tokens]
        if len(tokens) != len(self.spines):
            if {"*^", "*v", "*x", "*+"} & set(tokens):
                raise InputError(
                    f"has {len(tokens)} fields where there are {len(self.spines)} spines"
                )
            self.repairs.setdefault("evened out a ragged line of interpretations", self.line_number)
            # What every field says is meant for every spine.
            filler = tokens[0] if len(set(tokens)) == 1 else "*"
            tokens = (tokens + [filler] * len(self.spines))[: len(self.spines)]
        labelled: set[int] = set()
        for at, (spine, token) in enumerate(zip(self.spines, tokens, strict=True)):
            if token.startswith("**"):
                self._start_spine(at, token)
            elif token.startswith("*S/"):
                # Of a passage's versions, the one that is played is the first that is no ossia.
                variant = token[3:] != "fin"
                spine.is_ossia = variant and (token == "*S/ossia" or id(spine.track) in labelled)
                labelled |= set() if spine.is_ossia else {id(spine.track)}
            elif spine.kind == "**kern" and token != "*":
                self._interpret(spine, token)
        if section := next(filter(None, map(_SECTION.fullmatch, tokens)), None):
            self._read_section(section[1].strip(), section[2])
        self._follow_paths(tokens)

    def _start_spine(self, at: int, kind: str) -> None:
        spine = self.spines[at]
        spine.kind = kind
        if kind == "**kern":
            before = [one.track for one in self.spines[:at] if one.kind == kind]
            place = next(
                (i + 1 for i, t in enumerate(self.tracks) if before and t is before[-1]), 0
            )
            self.tracks.insert(place, spine.track)
            if len(self.tracks) > limits.TRACKS:
                raise limits.past(limits.TRACKS, "tracks")
        elif at:
            spine.track = self.spines[at - 1].track
        self.has_words = any(one.kind in _WORD_SPINES for one in self.spines)

    def _interpret(self, spine: _Spine, token: str) -> None:
        track, staff = spine.track, spine.track.staff
        if meter := _METER.match(token):
            beats = sum(int(part[:9] or 0) for part in meter[1].split("+"))
            signature = checked_signature(beats, _reciprocal(meter[2]))
            if track.signature != signature and all(one.end <= self.now for one in self.spines):
                self._close_measure()
            track.signature = signature
        elif key := _KEY.match(token):
            tonic = SEMITONES[key[1].upper()] + key[2].count("#") - key[2].count("-")
            # A church mode counts as major or minor by its third.
            minor = key[3] not in ("ion", "lyd", "mix") if key[3] else key[1].islower()
            track.key = Key(tonic % 12, minor), True
            self.named_at = self.now
        elif token.startswith("*k["):
            major = Key(7 * (token.count("#") - token.count("-")) % 12, False)
            named = track.key[0] if track.key and track.key[1] else None
            if not named or (self.named_at != self.now and major not in (named, named.relative)):
                track.key = major, False
        elif token.startswith(('*I"', "*I:")):
            staff.name = name_from(token[3:].strip("[]").replace("\\n", " ")) or staff.name
        elif re.fullmatch(r"\*I[a-z]+", token):
            staff.name = staff.name or _INSTRUMENTS.get(token[2:], token[2:].capitalize())
        elif token.startswith("*tb") and _DURATION.match(token[3:]):
            self.timebase = _length(token[3:])
        elif token in ("*ossia", "*Xossia", "*Xstrophe", "*S-"):
            spine.is_ossia = token == "*ossia"
        elif token == "*clefX":
            staff.drums = True
        elif token == "*thru":
            self.is_expanded = True

    def _read_section(self, name: str, expansion: str | None) -> None:
        if expansion is None:
            self._close_measure()
            self.sections.append((name, len(self.measures) - 1))
        elif not name and self.expansion is None:
            self.expansion = [label.strip() for label in expansion.split(",")]

    def _follow_paths(self, tokens: list[str]) -> None:
        """Split, merge, exchange, add and end spines."""
        spines, exchanged = [], []
        for merges, run in groupby(
            zip(self.spines, tokens, strict=True), lambda one: one[1] == "*v"
        ):
            if merges:
                spines += _merged([spine for spine, _ in run])
                continue
            for spine, token in run:
                exchanged += [len(spines)] * (token == "*x")
                spines += [] if token == "*-" else [spine]
                if token in ("*^", "*+"):
                    spines.append(replace(spine) if token == "*^" else _Spine("", _Track()))
                if token == "*-":
                    self.last_end = max(self.last_end, spine.end)
        if len(exchanged) % 2:
            raise InputError("a spine has no other to be exchanged with")
        for one, other in zip(exchanged[::2], exchanged[1::2], strict=True):
            spines[one], spines[other] = spines[other], spines[one]
        if len(spines) > 10 * limits.TRACKS:
            raise limits.past(limits.TRACKS, "tracks")
        self.spines = spines

    def _playing_order(self, measures: list[Measure], sheet: Sheet) -> list[int]:
        spans: dict[str, list[int]] = {}
        for (name, first), (_, stop) in pairwise([*self.sections, ("", len(measures))]):
            spans.setdefault(name, []).extend(range(first, stop))
        if self.is_expanded:
            return list(range(len(measures)))
        if self.expansion and spans.keys() >= set(self.expansion):
            if sum(len(spans[name]) for name in self.expansion) > limits.BARS:
                raise limits.past(limits.BARS, "bars")
            opening = range(self.sections[0][1])
            return [*opening, *(index for name in self.expansion for index in spans[name])]
        if self.expansion:
            sheet.repairs.append(
                "followed the repeat signs, as the expansion list names no real section"
            )
        for name, indices in spans.items():
            # A1 and A2 are the endings of section A.
            if name[-1:] in tuple("1234") and name[:-1] in ("", *spans) and indices:
                measures[indices[0]].ending = {int(name[-1])}
        return playing_order(measures)


def _merged(spines: list[_Spine]) -> list[_Spine]:
    """Neighbours that merge. Two staves that each merge their own halves on one line stay apart."""
    runs = [list(run) for _, run in groupby(spines, lambda spine: (id(spine.track), spine.kind))]
    return [
        _Spine(run[0].kind, run[0].track, max(spine.end for spine in run))
        for run in (runs if min(map(len, runs)) > 1 else [spines])
    ]


def _reciprocal(text: str) -> Fraction:
    """How many of a note value make a whole note: 0 is a breve, 00 a long, and 3%2 is 3/2."""
    count, _, divisor = text.partition("%")
    if divisor and not int(divisor):
        raise InputError(f"has an impossible duration, {text}")
    return Fraction(int(count) or Fraction(1, 2 ** len(count))) / int(divisor or 1)


def _length(token: str) -> float | None:
    found = _DURATION.search(token)
    return found and WHOLE_NOTE / _reciprocal(found[0]) * (2 - 0.5 ** token.count("."))


@lru_cache(8192)
def _sound(token: str) -> _Sound:
    """A chord lasts as long as its first note, whose length the others take if they have none."""
    timed = [note for note in token.split() if "q" not in note and "Q" not in note and note != "."]
    if not timed or not (_DURATION.search(token) or _PITCH.search(token) or "r" in token):
        return 0, ()
    notes = []
    for note in timed:
        if "r" not in note and (found := _PITCH.search(note)):
            octave = 4 + len(found[0]) if found[0].islower() else 5 - len(found[0])
            letter, raised = found[1].upper(), note.count("#") - note.count("-")
            pitch, spelling = 12 * octave + SEMITONES[letter] + raised, FIFTHS[letter] + 7 * raised
            notes.append((_length(note), pitch, "[" in note or "_" in note, spelling))
    return next(filter(None, map(_length, timed)), None), tuple(notes)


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
