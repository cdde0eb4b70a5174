"""One part of a MusicXML score, read into staves."""

import re
from collections import defaultdict
from collections.abc import Sequence, Set
from contextlib import suppress
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from typing import Any

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.measures import (
    FREE_METER,
    WHOLE_NOTE,
    Measure,
    Note,
    Staff,
    beats_in,
    sum_of_signatures,
    written_length,
)
from stylegrid.music.formats.repeats import RepeatSigns, passes_in, signs_in
from stylegrid.music.formats.text import one_line
from stylegrid.music.formats.xml import Element, worded
from stylegrid.music.key import FIFTHS, SEMITONES, Key, fifths_in
from stylegrid.music.melody import PULSES_PER_QUARTER
from stylegrid.music.sheet import Sheet, Signature

_SOUNDS = {"dacapo": "da_capo", "dalsegno": "dal_segno", "tocoda": "to_coda"}
_SOUNDS |= {"forward-repeat": "starts_repeat", **{name: name for name in ("segno", "coda", "fine")}}
_TAG_AND_TEXT = attrgetter("tag", "text")
# With no number, any other attribute is for all staves.
_OF_THE_FIRST_STAFF = ("clef", "staff-details")
_MOST_VISITS = 32
_SIGNS_OF_A_BAR_LINE = {"repeat", "ending", "segno", "coda"}


@dataclass
class Cut:
    """A bar line inside a measure, with the signs that it gives to what is on each side."""

    time: float
    before: Measure = field(default_factory=Measure)
    after: Measure = field(default_factory=Measure)


@dataclass
class _Style:
    """What <attributes> have set for a staff, until they say otherwise."""

    shift: int = 0
    written_key: tuple[Key, bool] | None = None
    is_percussion: bool = False
    is_played: bool = True
    voices_beside_slashes: set[str | None] | None = None
    """None where there are no slashes."""
    repeated_measures: int = 0
    staff: Staff = field(default_factory=Staff)


class PartReader:
    """Reads one part's staves, and adds what it says of each measure to those of the score."""

    def __init__(
        self, measures: list[Measure], cuts: dict[int, Cut], entry: Element | None, sheet: Sheet
    ) -> None:
        self.measures, self.cuts, self.sheet = measures, cuts, sheet
        self.ending: frozenset[int] = frozenset()
        self.styles = {"1": _Style(staff=Staff() if entry is None else _blank_staff(entry))}
        self.pulses = float(PULSES_PER_QUARTER)
        self.signature: Signature | None = None
        self.by_voice: dict[tuple[str | None, str], list[Note]] = defaultdict(list)
        self.occupied: set[tuple[int, str]] = set()

    def read(self, contents: list[tuple[int, str, Element]]) -> list[Staff]:
        count = contents[-1][0] + 1 if contents else 0
        limits.check(count, limits.BARS, "bars")
        self.measures += [Measure() for _ in range(count + 1 - len(self.measures))]
        for index, number, content in contents:
            with worded(f"measure {number[:10] or index + 1}"):
                self._read_measure(index, content)
            if self.measures[index].number is None and (digits := re.match("[0-9]{1,6}", number)):
                self.measures[index].number = int(digits[0])
        self._assign_voices()
        names = sorted(self.styles, key=lambda name: (len(name), name))
        return [self.styles[name].staff for name in names]

    def _style(self, name: str) -> _Style:
        """A staff that is first met starts like the first."""
        if name not in self.styles:
            first = self.styles["1"]
            staff = Staff(first.staff.name, first.staff.program, first.staff.drums, is_lower=True)
            staff.keys = dict(first.staff.keys)
            self.styles[name] = _Style(first.shift, first.written_key, staff=staff)
            limits.check(len(self.styles), limits.STAVES_OF_A_PART, "staves in a part")
        return self.styles[name]

    def _read_measure(self, index: int, content: Element) -> None:
        measure, signature = self.measures[index], self.signature
        last_note = next(content.iterchildren("note", reversed=True), None)
        has_ended = last_note is None
        now = start = filled = resting = 0.0
        for element in content[:]:
            tag = element.tag
            if tag == "note":
                has_ended = element is last_note
                children = {child.tag: child for child in element[:]}
                if "grace" in children:
                    continue
                if "duration" in children:
                    length = _length(children["duration"].text, self.pulses)
                else:
                    length = self._length_as_drawn(element, index)
                if "chord" not in children:
                    start, now = now, now + length
                staff = (children["staff"].text or "1").strip() if "staff" in children else "1"
                self.occupied.add((index, staff))
                if "pitch" in children:
                    self._read_note(element, children, staff, (index, start, length))
                elif "rest" in children and children["rest"].get("measure") == "yes":
                    # Some programs give it a whole bar even in a pickup.
                    resting = max(resting, now)
                    continue
            elif tag == "backup":
                now = max(now - _length(element.findtext("duration"), self.pulses), 0)
            elif tag == "forward":
                now += _length(element.findtext("duration"), self.pulses)
            elif tag == "attributes":
                # After the last note, a signature is for the next measure.
                self._read_attributes(element, index + (has_ended and 0 < now == filled))
                signature = signature if now else self.signature
            elif tag == "barline":
                self._read_barline(element, index, now, not filled and not has_ended)
            elif tag in ("direction", "sound"):
                _read_jumps(
                    element, measure, self.measures[index + (has_ended and 0 < now == filled)]
                )
            if now > filled and tag != "backup":
                filled = now
        # A length that only whole-measure rests give is negative, and any other overrules it.
        if filled or not measure.length:
            measure.length = max(filled, measure.length) if filled else -resting
        if signature and signature not in measure.signatures:
            measure.signatures = [*measure.signatures[:8], signature]
        for style in self.styles.values():
            if style.repeated_measures:
                style.staff.repeat(index, style.repeated_measures)

    def _length_as_drawn(self, note: Element, index: int) -> float:
        if not (value := note.findtext("type")):
            return 0.0
        self.sheet.repaired(
            "took a missing duration from the note's type", f"in measure {index + 1}"
        )
        normal, actual = (int(note.findtext(f"*/{tag}-notes", "1")) for tag in ("normal", "actual"))
        return abs(written_length(value, len(note.findall("dot"))) * normal / actual)

    def _read_note(
        self,
        note: Element,
        children: dict[Any, Element],
        staff: str,
        place: tuple[int, float, float],
    ) -> None:
        style = self.styles.get(staff) or self._style(staff)
        voice = children["voice"].text if "voice" in children else None
        head = children["notehead"].text if "notehead" in children else None
        # A cue note is printed but not played, and a slash stands for no pitch.
        if "cue" in children or head == "slash" or not place[2] or not style.is_played:
            return
        if style.voices_beside_slashes is not None and voice not in style.voices_beside_slashes:
            return
        # Asking for an attribute is slow, and most notes have none that matters.
        named = note.keys()
        is_hidden = head == "none" or ("print-object" in named and note.get("print-object") == "no")
        if is_hidden and not note.get("dynamics", "1").strip("0. "):
            return
        written, spelling = _pitch(*map(_TAG_AND_TEXT, children["pitch"][:]))
        if style.shift:
            spelling += fifths_in(style.shift)
        tied, tied_on = False, None
        if "tie" in children:
            for tie in note.iterchildren("tie"):
                if tie.get("type") == "start":
                    tied, tied_on = True, tie.get("time-only")
        elif "notations" in children:
            # Some programs write only the tie that is drawn, and not the one that is heard.
            for sign in children["notations"][:]:
                tied |= sign.tag == "tied" and sign.get("type") in ("start", "continue")
        sound = (*place, written + style.shift, tied, spelling)
        if style.is_percussion:
            style.staff.unpitched.append(sound)
        elif "time-only" in named and (passes := note.get("time-only")):
            style.staff.on_some_passes.append((sound, _visits(passes, self.ending)[0]))
        elif tied_on:
            untied = (*sound[:4], False, spelling)
            style.staff.on_some_passes += zip(
                (sound, untied), _visits(tied_on, self.ending), strict=True
            )
        else:
            self.by_voice[voice, staff].append(sound)
        if "lyric" in children:
            texts = [one.text for one in children["lyric"][:] if one.tag == "text"]
            style.staff.syllables.append((place[0], place[1], "".join(filter(None, texts))))

    def _assign_voices(self) -> None:
        """A voice that crosses to another staff stays with the staff where it mostly is."""
        homes = dict(sorted(self.by_voice, key=lambda at: len(self.by_voice[at])))
        for (voice, staff), notes in self.by_voice.items():
            home, visited = homes[voice], set()
            if staff != home and voice:
                starts = {note[:2] for note in self.by_voice[voice, home]}
                # Where a voice sounds in two staves at once, each staff numbers its own voices.
                if 2 * sum(note[:2] in starts for note in notes) < len(notes):
                    visited = {index for index, _ in starts}
                    visited |= {note[0] for note in notes if (note[0], home) not in self.occupied}
            if visited:
                self.styles[home].staff.notes += [note for note in notes if note[0] in visited]
                notes[:] = [note for note in notes if note[0] not in visited]
            self.styles[staff].staff.notes += notes

    def _read_attributes(self, attributes: Element, index: int) -> None:
        if not len(attributes):
            return
        for count in attributes.iterchildren("staves"):
            for number in range(len(self.styles), int(count.text or 0)):
                self._style(str(number + 1))
        for element in attributes:
            if element.tag == "divisions" and element.text:
                self.pulses = PULSES_PER_QUARTER / float(element.text)
            elif element.tag == "time":
                self._read_time(element, index)
            elif settings := _settings(element):
                name = element.get("number", "1" if element.tag in _OF_THE_FIRST_STAFF else "")
                for style in [self._style(name)] if name else self.styles.values():
                    vars(style).update(settings)
                    if style.written_key and element.tag in ("key", "transpose"):
                        key, has_mode = style.written_key
                        style.staff.keys[index] = key.transposed(style.shift), has_mode

    def _read_time(self, time: Element, index: int) -> None:
        beats, units = (
            [one.text or "" for one in time.iter(tag)] for tag in ("beats", "beat-type")
        )
        if time.find("senza-misura") is not None:
            self.signature = FREE_METER
        elif beats:
            # Those of <interchangeable> say the same in another way.
            own = len(time.findall("beats"))
            try:
                terms = [
                    (beats_in(count), int(unit))
                    for count, unit in zip(beats[:own], units[:own], strict=True)
                ]
                self.signature = sum_of_signatures(terms)
            except limits.PastLimit:
                raise
            except ValueError:
                self.sheet.repaired(
                    "ignored an impossible time signature", f"in measure {index + 1}"
                )

    def _read_barline(self, barline: Element, index: int, now: float, opens: bool) -> None:
        """With no location it is the right one, unless it `opens` the measure."""
        location = barline.get("location", "left" if opens else "right")
        if location == "middle" and not now:
            location = "left"
        after = self.measures[index + (location != "left")]
        before = self.measures[index - (location == "left")]
        signs = (child.tag for child in barline)
        if location == "middle" and not _SIGNS_OF_A_BAR_LINE.isdisjoint([*barline.attrib, *signs]):
            cut = self.cuts.setdefault(index, Cut(now))
            if abs(cut.time - now) < 1e-6:
                before, after = cut.before, cut.after
            else:
                self.sheet.repaired(
                    "moved a repeat sign to the end of its measure", f"in measure {index + 1}"
                )
        before.double_bar |= barline.findtext("bar-style") in ("light-light", "light-heavy")
        ends_repeat = False
        for repeat in barline.iterchildren("repeat"):
            if repeat.get("direction") == "forward":
                after.starts_repeat = True
            else:
                before.plays, ends_repeat = max(passes_in(repeat.get("times")) or {2}) or 1, True
                before.repeats_after_jump = repeat.get("after-jump") == "yes"
        if ends_repeat:
            self.ending = frozenset()
        for ending in barline.iterchildren("ending"):
            self.ending = frozenset()
            if ending.get("type") == "start":
                self.ending = (
                    passes_in(ending.get("number")) or passes_in(ending.text) or passes_in("1")
                )
                # On the right of a bar that it also ends, the bracket is that bar's.
                is_own = location == "right" and ends_repeat and not before.ending
                (before if is_own else after).ending = self.ending
        if "segno" in barline.attrib or barline.find("segno") is not None:
            after.mark("segno", barline.get("segno"))
        if "coda" in barline.attrib or barline.find("coda") is not None:
            after.mark("coda", barline.get("coda"))
            before.mark("to_coda")


def _blank_staff(entry: Element) -> Staff:
    program = (entry.findtext("midi-instrument/midi-program") or "").strip()
    return Staff(
        one_line(entry.findtext("part-name") or entry.findtext("*/instrument-name") or ""),
        int(program) - 1 if re.fullmatch("[0-9]{1,3}", program) else None,
        entry.findtext("midi-instrument/midi-channel") == "10",
    )


def _settings(element: Element) -> dict[str, Any]:
    """The fields of a _Style that a child of <attributes> sets."""
    found: dict[str, Any] = {}
    if element.tag == "clef":
        found["is_percussion"] = element.findtext("sign") == "percussion"
    elif element.tag == "transpose":
        semitones, octaves = (
            float(element.findtext(tag) or 0) for tag in ("chromatic", "octave-change")
        )
        found["shift"] = round(semitones + 12 * octaves)
    elif element.tag == "key":
        with suppress(ValueError):
            fifths = int(element.findtext("fifths", ""))
            found["written_key"] = Key.of_signature(fifths, element.findtext("mode", ""))
    for sign in element.iterchildren("staff-type", "slash", "measure-repeat"):
        starts = sign.get("type") == "start"
        if sign.tag == "staff-type":
            # An alternate staff shows the music of the one above it again, as tablature does.
            is_copy = sign.text == "alternate" and element.get("number", "1") != "1"
            found["is_played"] = sign.text not in ("ossia", "cue") and not is_copy
        elif sign.tag == "slash":
            voices = {voice.text for voice in sign.iterchildren("except-voice")}
            found["voices_beside_slashes"] = voices if starts else None
        else:
            found["repeated_measures"] = int(sign.text or 1) if starts else 0
    return found


@lru_cache(256)
def _visits(time_only: str, ending: frozenset[int]) -> tuple[Set[int], Set[int]]:
    """The times through a measure that are named, and the others.

    The second pass is the first time through a second ending.
    """
    passes, turns = passes_in(time_only), sorted(ending)[:_MOST_VISITS] or range(1, _MOST_VISITS)
    named = {visit for visit, turn in enumerate(turns, 1) if turn in passes}
    return named, set(range(1, _MOST_VISITS)) - named


@lru_cache(1024)
def _length(duration: str | None, pulses: float) -> float:
    length = float(duration or 0) * pulses
    if not 0 <= length <= limits.BARS * WHOLE_NOTE:
        limits.check(length, limits.BARS, "bars")
        raise InputError("a duration is negative")
    return length


@lru_cache(1024)
def _pitch(*children: tuple[Any, str | None]) -> tuple[int, int]:
    """As in MIDI, and as spelled."""
    texts = {tag: text or "" for tag, text in children}
    letter, raised = texts["step"].strip().upper(), int(float(texts.get("alter") or 0))
    return 12 * (int(texts["octave"]) + 1) + SEMITONES[letter] + raised, FIFTHS[letter] + 7 * raised


def _read_jumps(direction: Element, signs: RepeatSigns, ahead: RepeatSigns) -> None:
    """`ahead` is the measure of the next note, which is where a segno leads."""
    for element in direction.iter("segno", "coda", "sound", "words"):
        found: Sequence[tuple[str, str | None]]
        if element.tag == "sound":
            said = [(_SOUNDS.get(name, ""), value) for name, value in element.items()]
            found = [(sign, value) for sign, value in said if sign and value != "no"]
            if found and (passes := passes_in(element.get("time-only"))):
                signs.jumps_on = passes
        elif element.tag == "words":
            found = [(sign, None) for sign in signs_in(element.text or "")]
        else:
            found = [(str(element.tag), None)]
        for sign, name in found:
            (ahead if sign == "segno" else signs).mark(sign, name)
