"""Measures and staves, from the MEI that verovio gives back and the times of its notes."""

import re
from bisect import bisect_right
from dataclasses import dataclass, field
from itertools import chain
from operator import ne
from typing import Any, NamedTuple

import numpy as np

from stylegrid.music import limits
from stylegrid.music.formats.measures import (
    FREE_METER,
    WHOLE_NOTE,
    Measure,
    Staff,
    checked_signature,
)
from stylegrid.music.formats.repeats import passes_in, signs_in
from stylegrid.music.formats.xml import Element, text_of
from stylegrid.music.key import FIFTHS, SEMITONES, Key, fifths_in, raised_in_signature
from stylegrid.music.melody import PULSES_PER_QUARTER
from stylegrid.music.sheet import Sheet, Signature

XML_ID = "{http://www.w3.org/XML/1998/namespace}id"

_RAISED = {"n": 0, "s": 1, "f": -1, "ss": 2, "x": 2, "ff": -2, "ns": 1, "nf": -1}
_RAISED |= {"xs": 3, "sx": 3, "ts": 3, "tf": -3, "su": 1, "3qs": 1, "fd": -1, "3qf": -1}
_SYMBOLS = {"common": "4", "cut": "2"}
_MARKS = {"segno": "segno", "coda": "coda", "daCapo": "da_capo", "dalSegno": "dal_segno"}
_MARKS |= {"\U0001d10b": "segno", "\U0001d10c": "coda", "fine": "fine"}
# A child element's attributes, under the names that they have on a <scoreDef> or <staffDef>.
_AS_ATTRIBUTES = {"keySig": "key.", "meterSig": "meter.", "clef": "clef.", "instrDef": ""}
_REPEATED_MEASURES = {"mRpt": 1, "mRpt2": 2, "multiRpt": 0}


class _Written(NamedTuple):
    start: float
    end: float
    measure: int
    element: Element
    in_signature: int
    shift: int
    is_percussion: bool

    @property
    def place(self) -> tuple[str, int]:
        """Its letter and octave, as written."""
        return self.element.get("pname", "").upper(), int(self.element.get("oct", 4))


@dataclass
class _Line:
    """A staff, with the attributes in force for it, its notes, octave lines and times of ties."""

    settings: dict[str, str]
    staff: Staff = field(default_factory=Staff)
    notes: list[_Written] = field(default_factory=list)
    octaves: list[tuple[float, float, int]] = field(default_factory=list)
    ties: set[float] = field(default_factory=set)

    def in_signature(self, letter: str) -> int:
        """By how much the signature raises a letter."""
        if listed := self.settings.get("key.accids"):
            return next((_RAISED.get(one[1:], 0) for one in listed.split() if one[0] == letter), 0)
        return raised_in_signature(letter.upper(), self.sharps)

    @property
    def sharps(self) -> int:
        found = re.fullmatch("([0-9]{1,2})([sf])", self.settings.get("keysig", ""))
        return int(found[1]) * _RAISED[found[2]] if found else 0

    @property
    def shift(self) -> int:
        return int(self.settings.get("trans.semi", 0))

    @property
    def signature(self) -> Signature | None:
        symbol = self.settings.get("meter.sym", "")
        count, unit = (
            self.settings.get(f"meter.{name}", _SYMBOLS.get(symbol)) for name in ("count", "unit")
        )
        if symbol == "open":
            return FREE_METER
        beats = sum(map(int, re.findall("[0-9]{1,9}", count or "")))
        return checked_signature(beats, int(unit)) if beats and unit else None


class Score:
    def __init__(self, root: Element, timemap: list[dict[str, Any]], sheet: Sheet) -> None:
        self.sheet = sheet
        self.starts, self.ends, end = _times(timemap)
        self.lines: dict[str, _Line] = {}
        self.shared: dict[str, str] = {}
        for chord in root.iter("chord"):
            if (first := chord.find("note")) is not None and first.get(XML_ID) in self.starts:
                self.starts[chord.get(XML_ID)] = self.starts[first.get(XML_ID)]
        self.tied = {tie.get("startid", "")[1:] for tie in root.iter("tie")}
        written = [one for one in root.iter("measure") if one.get(XML_ID) in self.starts]
        limits.check(len(written), limits.BARS, "bars")
        # Mensural notation has no measures.
        self.bar_lines = [*([self.starts[one.get(XML_ID)] for one in written] or [0]), end]
        # The last is spare, for signs at the final bar line.
        self.measures = [
            Measure(length=length) for length in np.diff([*self.bar_lines, end]).tolist()
        ]
        self._walk(root, {element: index for index, element in enumerate(written)})
        del self.measures[-1]
        if not written:
            self.measures[0].signatures = [FREE_METER]
        lines = list(self.lines.values())
        for line in lines:
            line.notes.sort(key=lambda note: note.start)
        implied = [_accidentals(line.notes) for line in lines]
        stated = [[_RAISED.get(_sign(one.element), 0) for one in line.notes] for line in lines]
        # Where accid.ges is the rule and not the exception, a bare note is a natural.
        unstated = sum(map(ne, chain(*implied), chain(*stated), strict=True))
        says_what_sounds = root.xpath("count(.//@accid.ges)") > unstated
        for line, raised_by in zip(lines, stated if says_what_sounds else implied, strict=True):
            self._sound_notes(line, raised_by)
        self.staves = [line.staff for line in self.lines.values()]

    def _line(self, name: str) -> _Line:
        if name not in self.lines:
            self.lines[name] = _Line(dict(self.shared))
            limits.check(len(self.lines), limits.TRACKS, "tracks")
        return self.lines[name]

    def _walk(self, root: Element, places: dict[Element, int]) -> None:
        following = 0
        for element in root.iter("score", "scoreDef", "staffDef", "ending", "measure", "staff"):
            if element.tag == "score":
                self.measures[following].starts_movement = True
            elif element.tag == "scoreDef":
                self.shared |= (settings := _settings(element))
                for line in self.lines.values():
                    line.settings |= settings
            elif element.tag == "staffDef":
                self._define_staff(element)
            elif element.tag == "ending":
                self.measures[following].ending = passes_in(
                    element.get("n") or element.get("label")
                ) or {1}
            elif element in places:
                following = places[element] + 1
                self._read_measure(element, places[element])
            elif element.tag == "staff" and not places:
                self._read_staff(element, 0)

    def _define_staff(self, definition: Element) -> None:
        line = self._line(definition.get("n", "1"))
        line.settings |= _settings(definition)
        labels = definition.xpath(
            "label | parent::staffGrp[parent::staffGrp or count(staffDef) < 3]/label"
        )
        line.staff.name = next(filter(None, map(text_of, reversed(labels))), line.staff.name)
        line.staff.is_lower |= definition.xpath(
            "../@symbol = 'brace' and preceding-sibling::staffDef"
        )
        if program := line.settings.get("midi.instrnum"):
            line.staff.program = int(program)

    def _read_measure(self, element: Element, index: int) -> None:
        measure = self.measures[index]
        if digits := re.match("[0-9]{1,6}", element.get("n", "")):
            measure.number = int(digits[0])
        for staff in element.iter("staff"):
            self._read_staff(staff, index)
        for side, before in (("left", index - 1), ("right", index)):
            shape = element.get(side, "")
            self.measures[before + 1].starts_repeat |= shape in ("rptstart", "rptboth")
            self.measures[before].double_bar |= shape in ("dbl", "end")
            if shape in ("rptend", "rptboth"):
                self.measures[before].plays = 2
        for mark in element.iter("dir", "repeatMark", "symbol", "tempo"):
            text = text_of(mark)
            named = _MARKS.get(mark.get("func") or mark.get("glyph.name") or text)
            for sign in signs_in(text) or filter(None, [named]):
                measure.mark(sign)
        for octave in element.iter("octave"):
            self._read_octave(octave, index)
        for tie in element.iter("tie"):
            if "startid" not in tie.attrib and "tstamp" in tie.attrib:
                self._line(tie.get("staff", "1")).ties.add(self._time(tie, index))

    def _read_staff(self, staff: Element, index: int) -> None:
        line, measure = self._line(staff.get("n", "1")), self.measures[index]
        for element in staff.iter(
            "note", *_AS_ATTRIBUTES, *_REPEATED_MEASURES, "beatRpt", "halfmRpt"
        ):
            name = element.get(XML_ID)
            if element.tag in _AS_ATTRIBUTES:
                line.settings |= _as_attributes(element)
            elif element.tag in _REPEATED_MEASURES:
                back = _REPEATED_MEASURES[str(element.tag)] or int(element.get("num", 1))
                for later in range(index, min(index + back, index + 16, len(self.measures) - 1)):
                    line.staff.repeat(later, back)
            elif element.tag != "note":
                self.sheet.repaired(
                    "read a sign for repeated beats as a rest", f"in measure {index + 1}"
                )
            elif name in self.starts and name in self.ends and "pname" in element.attrib:
                is_percussion = line.settings.get("clef.shape") == "perc"
                times = self.starts[name], self.ends[name], index
                raised = line.in_signature(element.get("pname", ""))
                line.notes.append(_Written(*times, element, raised, line.shift, is_percussion))
        if (signature := line.signature) and signature not in measure.signatures:
            measure.signatures = [*measure.signatures[:8], signature]
        if line.settings.get("keysig", "mixed") != "mixed":
            key, has_mode = Key.of_signature(line.sharps, line.settings.get("key.mode", ""))
            line.staff.keys[index] = key.transposed(line.shift), has_mode

    def _time(self, sign: Element, index: int, ends: bool = False) -> float:
        """Of a note or chord, or else of a beat, as in 2m+3 for the third two measures on."""
        if (name := sign.get("endid" if ends else "startid", "")[1:]) in self.starts:
            return self.starts[name]
        later, _, beat = sign.get("tstamp2" if ends else "tstamp", "1").rpartition("m+")
        at = min(index + int(later or 0), len(self.measures) - 1)
        unit = self.measures[index].signature[1]
        return round(self.bar_lines[at] + (float(beat) - 1) * WHOLE_NOTE / unit, 6)

    def _read_octave(self, octave: Element, index: int) -> None:
        size = int(octave.get("dis", 8)) // 7 * (-1 if octave.get("dis.place") == "below" else 1)
        span = self._time(octave, index), self._time(octave, index, ends=True), size
        for name in octave.get("staff", "1").split():
            self._line(name).octaves.append(span)

    def _sound_notes(self, line: _Line, raised_by: list[int]) -> None:
        octaves = sorted(line.octaves)
        carried: dict[tuple[float, tuple[str, int]], int] = {}
        for note, raised in zip(line.notes, raised_by, strict=True):
            element, (letter, octave) = note.element, note.place
            # A tie carries its accidental, even over a bar line.
            if not _sign(element):
                raised = carried.get((note.start, note.place), raised)
            at = bisect_right(octaves, (note.start + 1e-3,))
            if at and note.start <= octaves[at - 1][1] + 1e-3:
                octave += octaves[at - 1][2]
            letter, octave = (
                element.get("pname.ges", letter).upper(),
                int(element.get("oct.ges", octave)),
            )
            pitch = 12 * (octave + 1) + SEMITONES[letter] + raised + note.shift
            spelling = FIFTHS[letter] + 7 * raised + fifths_in(note.shift)
            holders = (element, *element.iterancestors("chord"))
            tied = note.start in line.ties or any(
                one.get(XML_ID) in self.tied or set(one.get("tie", "")) & set("im")
                for one in holders
            )
            if tied:
                carried[note.end, note.place] = raised
            time = note.measure, note.start - self.bar_lines[note.measure]
            is_cue = any(one.get("cue") == "true" for one in holders)
            if note.end > note.start and not is_cue and element.get("head.shape") != "slash":
                notes = line.staff.unpitched if note.is_percussion else line.staff.notes
                notes.append((*time, note.end - note.start, pitch, tied, spelling))
            if syllable := element.get("syl") or text_of(holders[-1].find(".//syl")):
                line.staff.syllables.append((*time, syllable))


def _accidentals(notes: list[_Written]) -> list[int]:
    """By how much each of a staff's notes is raised, if they are in order of time.

    The signature holds, and so does an accidental for its measure, unless the staff restates its
    accidentals as atonal music does. Verovio would take every bare note for a natural.
    """
    own = [_sign(note.element) for note in notes]
    by_note, by_measure, restated = [], [], 0
    held: dict[tuple[int, str, int], int] = {}
    for note, sign in zip(notes, own, strict=True):
        slot = note.measure, *note.place
        by_note.append(_RAISED.get(sign, 0) if sign else note.in_signature)
        if sign:
            restated += held.get(slot) == by_note[-1]
            held[slot] = by_note[-1]
        by_measure.append(held.get(slot, by_note[-1]))
    return by_note if restated > max(sum(map(bool, own)) / 10, 2) else by_measure


def _times(timemap: list[dict[str, Any]]) -> tuple[dict[Any, float], dict[Any, float], float]:
    """When each element starts and ends, by its id, and when the last does."""
    starts: dict[Any, float] = {}
    ends: dict[Any, float] = {}
    time = 0.0
    for event in timemap:
        time = round(event["qstamp"] * PULSES_PER_QUARTER, 6)
        starts |= dict.fromkeys([*event.get("on", ()), *event.get("restsOn", ())], time)
        ends |= dict.fromkeys(event.get("off", ()), time)
        if "measureOn" in event:
            starts[event["measureOn"]] = time
    return starts, ends, time


def _sign(note: Element) -> str:
    """The accidental that sounds, or else the written one. It may be in an <accid>."""
    signs = (one.get(name) for name in ("accid.ges", "accid") for one in note.iter("note", "accid"))
    return next(filter(None, signs), "")


def _as_attributes(element: Element) -> dict[str, str]:
    prefix = _AS_ATTRIBUTES[str(element.tag)]
    found = {"keysig" if name == "sig" else prefix + name: value for name, value in element.items()}
    signs = [f"{one.get('pname')}{one.get('accid')}" for one in element.iter("keyAccid")]
    return _complete(
        found | ({"keysig": "mixed", "key.accids": " ".join(signs[:14])} if signs else {})
    )


def _settings(definition: Element) -> dict[str, str]:
    settings = _complete(dict(definition.items()))
    for child in definition.iterchildren(*_AS_ATTRIBUTES):
        settings |= _as_attributes(child)
    return settings


def _complete(settings: dict[str, str]) -> dict[str, str]:
    """A new signature ends the mode of the one before, and a new symbol its numbers."""
    number = _SYMBOLS.get(settings.get("meter.sym", ""))
    implied = {"meter.count": number, "meter.unit": number} if number else {}
    implied |= {"meter.sym": ""} if "meter.count" in settings else {}
    return implied | ({"key.mode": "", "key.accids": ""} if "keysig" in settings else {}) | settings
