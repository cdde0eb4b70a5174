"""One staff of a MuseScore file.

From version 3 on, a measure has a <voice> for each voice, and places are relative. In version 2 its
voices follow one another, a <tick> moves to an absolute time, and spans are matched by their ids.
"""

from bisect import bisect_right
from functools import lru_cache

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.measures import (
    WHOLE_NOTE,
    Measure,
    Staff,
    bar_length,
    checked_signature,
    written_length,
)
from stylegrid.music.formats.repeats import passes_in
from stylegrid.music.formats.xml import Element, text_of, worded
from stylegrid.music.key import Key, fifths_in
from stylegrid.music.melody import PULSES_PER_QUARTER
from stylegrid.music.sheet import Signature

_GRACE = {"acciaccatura", "appoggiatura", "grace4", "grace16", "grace32"}
_GRACE |= {"grace8after", "grace16after", "grace32after"}
_OCTAVES = {"8va": 1, "8vb": -1, "15ma": 2, "15mb": -2, "22ma": 3, "22mb": -3}
# Early files number them.
_OCTAVES |= {str(number): octaves for number, octaves in enumerate(_OCTAVES.values())}
_REPEATED_MEASURES = ("RepeatMeasure", "MeasureRepeat")
_SIGNS = {
    "TimeSig",
    "KeySig",
    "Clef",
    "BarLine",
    "Volta",
    "Ottava",
    "endSpanner",
    *_REPEATED_MEASURES,
}
_SPELLING_OF_C = 14


class StaffReader:
    """Fills `staff`, and adds what it says of each measure to those of the score."""

    def __init__(self, measures: list[Measure], staff: Staff, shift: int, division: str) -> None:
        self.measures, self.staff, self.shift, self.division = measures, staff, shift, division
        self.signature: Signature = (4, 4)
        self.written = staff.notes
        self.stretch = 1.0
        """How much faster than the score a staff with a time signature of its own goes."""
        self.next_meter: tuple[Signature, float] = self.signature, self.stretch
        self.bar_lines = [0.0]
        self.tuplets: dict[str | None, float] = {}
        self.open_octaves: dict[str | None, tuple[float, int]] = {}
        self.octaves: list[tuple[float, int, float, int]] = []
        """When each octave line starts, its last measure and time there, and its octaves."""

    def read(self, content: Element) -> None:
        self.staff.keys[0] = Key.of_signature(fifths_in(self.shift))
        number = 1
        for index, element in enumerate(measures_of(content)):
            limits.check(index + 1, limits.BARS, "bars")
            with worded(f"measure {index + 1}"):
                if index == len(self.measures):
                    number += int(element.findtext("noOffset") or 0)
                    is_counted = element.find("irregular") is None
                    self.measures.append(Measure(number=max(number - (not is_counted), 0)))
                    number += is_counted
                self._read_measure(index, element)
        self._shift_octaves()

    def _read_measure(self, index: int, element: Element) -> None:
        measure, voices = self.measures[index], []
        self.signature, self.stretch = self.next_meter
        for child in element[:]:
            if child.tag == "voice":
                voices.append(child)
            elif child.tag == "startRepeat":
                measure.starts_repeat = True
            elif child.tag == "endRepeat":
                measure.plays = max(int(child.text or 2), 1)
        for voice in voices or [element]:
            self._read_voice(index, voice)
        if not measure.signatures:
            measure.signatures = [self.signature]
            length = element.get("len")
            measure.length = (
                _pulses(length) if length else bar_length(self.signature) / self.stretch
            )
            if measure.length <= 0:
                raise InputError("its length is not above 0")
        self.bar_lines.append(self.bar_lines[-1] + measure.length)

    def _read_voice(self, index: int, voice: Element) -> None:
        now, scales = 0.0, [1.0]
        for element in voice[:]:
            tag = element.tag
            if tag in ("Chord", "Rest"):
                now += self._read_chord(element, index, now, scales[-1])
            elif tag == "Tuplet":
                normal, actual = (
                    int(element.findtext(f"{name}Notes", "1")) for name in ("normal", "actual")
                )
                if "id" in element.attrib:
                    outer = self.tuplets.get(element.findtext("Tuplet"), 1)
                    self.tuplets[element.get("id")] = outer * normal / actual
                else:
                    scales.append(scales[-1] * normal / actual)
            elif tag == "endTuplet":
                scales = scales[:-1] or scales
            elif tag == "location":
                now += _pulses(element.findtext("fractions", "0"))
            elif tag == "tick":
                ticks = int(element.text or 0) / int(self.division)
                now = ticks * PULSES_PER_QUARTER - self.bar_lines[-1]
            elif tag in _SIGNS or (tag == "Spanner" and element.get("type") in _SIGNS):
                self._read_sign(element, index, now)

    def _read_chord(self, chord: Element, index: int, now: float, scale: float) -> float:
        """A chord or rest. Say how long it lasts."""
        members = chord[:]
        children = {child.tag: child for child in members}
        if not _GRACE.isdisjoint(children):
            return 0
        if "Tuplet" in children:
            scale = self.tuplets.get(children["Tuplet"].text, 1)
        if "duration" in children:
            # A whole measure's rest, or one of two chords that share their value in a tremolo.
            stated = children["duration"]
            length = _pulses(stated.text or f"{stated.get('z')}/{stated.get('n')}")
        elif (value := children["durationType"].text or "") == "measure":
            length = bar_length(self.signature)
        else:
            length = written_length(
                value, int(children["dots"].text or 0) if "dots" in children else 0
            )
        length *= scale / self.stretch
        if not 0 <= length <= limits.BARS * WHOLE_NOTE or now < -0.5:
            raise ValueError(length)
        if "Note" in children and length:
            place = index, max(now, 0), length
            for note in members:
                if note.tag == "Note" and (sound := _sound(note, is_small="small" in children)):
                    self.written.append((*place, *sound))
            if "Lyrics" in children:
                self.staff.syllables.append((*place[:2], _syllable(children["Lyrics"])))
        return length

    def _read_sign(self, sign: Element, index: int, now: float) -> None:
        if sign.findtext("isCourtesy") == "1":
            return
        # At the end of a measure, a signature is the next measure's.
        if sign.tag == "TimeSig":
            beats, unit, faster, slower = (
                int(sign.findtext(tag, "1")) for tag in ("sigN", "sigD", "stretchN", "stretchD")
            )
            self.next_meter = checked_signature(beats, unit), faster / slower
            if not now:
                self.signature, self.stretch = self.next_meter
        elif sign.tag == "KeySig":
            concert, written = sign.findtext("concertKey"), sign.findtext("accidental")
            sharps = int(concert) if concert else int(written or 0) + fifths_in(self.shift)
            self.staff.keys[index + (now > 0)] = Key.of_signature(sharps, sign.findtext("mode", ""))
        elif sign.tag == "Clef":
            is_percussion = sign.findtext("concertClefType", "").startswith("PERC")
            self.written = self.staff.unpitched if is_percussion else self.staff.notes
        elif sign.tag == "BarLine":
            self.measures[index].double_bar |= sign.findtext("subtype") in ("double", "end")
        elif sign.tag in _REPEATED_MEASURES:
            # The sign for several measures stands in the first of two, or the second of four.
            back = min(int(sign.findtext("subtype", "1")), 4)
            first = index - (back == 4)
            for measure in range(first, first + back):
                self.staff.repeat(measure, back)
        elif sign.tag == "endSpanner" and sign.get("id") in self.open_octaves:
            start, octaves = self.open_octaves.pop(sign.get("id"))
            self.octaves.append((start, index, now, octaves))
        for volta in sign.iter("Volta"):
            self.measures[index].ending = passes_in(volta.findtext("endings")) or {1}
        for ottava in sign.iter("Ottava"):
            start, octaves = self.bar_lines[-1] + now, _OCTAVES[ottava.findtext("subtype", "8va")]
            if (end := sign.find("next/location")) is None:
                self.open_octaves[ottava.get("id")] = start, octaves
            else:
                last = index + max(int(end.findtext("measures", "0")), 0)
                self.octaves.append(
                    (start, last, now + _pulses(end.findtext("fractions", "0")), octaves)
                )

    def _shift_octaves(self) -> None:
        """The pitch of a note under an octave line is saved as it is written."""
        if not self.octaves:
            return
        lines, spans = self.bar_lines, sorted(self.octaves)
        for at, (index, start, length, pitch, *rest) in enumerate(self.staff.notes):
            time = lines[index] + start + 1e-3
            if place := bisect_right(spans, (time,)):
                _, last, end, octaves = spans[place - 1]
                if time < lines[min(last, len(lines) - 1)] + end:
                    self.staff.notes[at] = [index, start, length, pitch + 12 * octaves, *rest]


def measures_of(staff: Element) -> list[Element]:
    """Without those that only show a run of empty measures as one."""
    return list(staff.xpath("Measure[not(multiMeasureRest)]"))


def _sound(note: Element, is_small: bool) -> tuple[int, bool, int] | None:
    """Its pitch, whether it is tied to the next, and its spelling. None for what is not played."""
    texts = {child.tag: child.text for child in note[:]}
    is_shown_only = is_small or "small" in texts or texts.get("visible") == "0"
    if (texts.get("play") == "0" and is_shown_only) or texts.get("head") in ("slash", "5"):
        return None
    tied = "Tie" in texts or ("Spanner" in texts and next(note.iter("Tie"), None) is not None)
    if "PartialTie" in texts:
        # It ties over a repeat sign or jump, to whichever note is played next.
        ways = (tie.findtext("partialSpannerDirection") for tie in note.iter("PartialTie"))
        tied |= any(way != "incoming" for way in ways)
    pitch, spelling = int(texts["pitch"] or ""), texts.get("tpc")
    return pitch, tied, int(spelling) - _SPELLING_OF_C if spelling else fifths_in(pitch)


def _syllable(lyrics: Element) -> str:
    texts = (one for one in lyrics[:] if one.tag == "text")
    return "".join(text_of(text) if len(text) else text.text or "" for text in texts)


@lru_cache(256)
def _pulses(whole_notes: str) -> float:
    """From a fraction such as -3/8."""
    count, _, unit = whole_notes.partition("/")
    return WHOLE_NOTE * int(count) / int(unit or 1)
