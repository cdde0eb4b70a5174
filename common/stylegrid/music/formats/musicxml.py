"""MusicXML, plain or compressed, partwise or timewise. Each staff is a part, at sounding pitch."""

import io
import re
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, takewhile
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.format import Format
from stylegrid.music.formats.measures import (
    WHOLE_NOTE,
    Measure,
    Note,
    Staff,
    bar_length,
    checked_signature,
    fill_sheet,
)
from stylegrid.music.formats.repeats import RepeatSigns, playing_order, signs_in
from stylegrid.music.formats.text import one_line
from stylegrid.music.key import FIFTHS, SEMITONES, Key, fifths_in
from stylegrid.music.melody import PULSES_PER_QUARTER
from stylegrid.music.sheet import Sheet, Signature

# Each mode's tonic, in fifths above that of the major key with the same signature.
_MODES = {"lydian": -1, "major": 0, "ionian": 0, "mixolydian": 1, "dorian": 2}
_MODES |= {"minor": 3, "aeolian": 3, "phrygian": 4, "locrian": 5}
_SOUNDS = {"dacapo": "da_capo", "dalsegno": "dal_segno", "tocoda": "to_coda"}
_SOUNDS |= {"forward-repeat": "starts_repeat", **{name: name for name in ("segno", "coda", "fine")}}
_HEADER_FIELDS = (
    "work/*",
    "movement-title",
    "movement-number",
    "identification/*",
    "identification/miscellaneous/*",
)


def musicxml_sheets(data: bytes) -> list[Sheet]:
    root = musicxml_tree(data)
    sheet = Sheet(tune="1")
    for element in chain.from_iterable(map(root.iterfind, _HEADER_FIELDS)):
        if text := one_line(element.text or ""):
            sheet.header.setdefault(element.get("type") or element.get("name") or element.tag, text)
    sheet.title = sheet.header.get("movement-title") or sheet.header.get("work-title", "")
    if sheet.header.keys() & {"movement-title", "movement-number"}:
        sheet.work = sheet.header.get("work-title", "")
    listed = {entry.get("id"): entry for entry in root.iterfind("part-list/score-part")}
    measures: list[Measure] = []
    staves: list[Staff] = []
    for name, contents in _parts(root).items():
        staves += _PartReader(measures, listed.get(name, Element("")), sheet).read(contents)
        if len(staves) > limits.TRACKS:
            raise limits.past(limits.TRACKS, "tracks")
    # The last is spare, for signs at the final bar line.
    del measures[-1:]
    for measure in measures:
        measure.length = abs(measure.length) or bar_length(measure.signature)
    fill_sheet(sheet, measures, staves, playing_order(measures))
    return [sheet]


def musicxml_tree(data: bytes) -> Element:
    """The score of a plain or compressed file that is within the limits."""
    if data.startswith(b"PK"):
        data = _unpacked(data)
    # Counted in the bytes, since a tree takes many times their memory.
    if (
        len(data) > 7 * limits.NOTES
        and data.count(b"<note>") + data.count(b"<note ") > limits.NOTES
    ):
        raise limits.past(limits.NOTES, "notes")
    if len(data) > 3 * limits.XML_TAGS and data.count(b"<") > limits.XML_TAGS:
        raise limits.past(limits.XML_TAGS, "XML tags")
    root = _parsed(data)
    if root.tag not in ("score-partwise", "score-timewise"):
        raise InputError(f"is not MusicXML: its root element is <{root.tag[:40]}>")
    return root


def _parsed(data: bytes) -> Element:
    if b"<!ENTITY" in data.replace(b"\0", b""):
        raise InputError("declares XML entities, which MusicXML does not use")
    try:
        return ElementTree.fromstring(data.lstrip())
    except (ElementTree.ParseError, ValueError, LookupError) as error:
        raise InputError(f"is not MusicXML: {error}") from error


def _unpacked(data: bytes) -> bytes:
    def member(name: str) -> bytes:
        limits.check_size(archive.getinfo(name).file_size, limits.MUSICXML_BYTES, " unpacked")
        if archive.getinfo(name).compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise InputError("is not compressed with deflate, as MusicXML must be")
        with archive.open(name) as packed:
            return packed.read(limits.MUSICXML_BYTES)

    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
        names = archive.namelist()
        scores = [name for name in names if re.match(r"(?!META-INF|__MACOSX).*xml$", name)]
        if len(scores) != 1 and "META-INF/container.xml" in names:
            container = member("META-INF/container.xml")[: limits.MEGABYTE]
            roots = _parsed(container).iterfind(".//{*}rootfile")
            scores = [path for root in roots if (path := root.get("full-path")) in names] + scores
        if not scores:
            raise InputError("is an archive with no MusicXML in it")
        return member(scores[0])
    except InputError:
        raise
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise InputError(f"is a damaged archive: {error}") from error


def _parts(root: Element) -> dict[str | None, list[tuple[str, Element]]]:
    """Each part's measures: the printed number, and the element that holds the music."""
    parts: dict[str | None, list[tuple[str, Element]]] = {}
    for at, part in enumerate(root.iterfind("part")):
        name = part.get("id") if part.get("id") not in parts else str(at)
        parts[name] = [(measure.get("number", ""), measure) for measure in part.iterfind("measure")]
    for index, measure in enumerate(root.iterfind("measure")):
        for part in measure.iterfind("part"):
            own = parts.setdefault(part.get("id"), [])
            own += [("", Element(""))] * (index - len(own)) + [(measure.get("number", ""), part)]
            if len(parts) > limits.TRACKS:
                raise limits.past(limits.TRACKS, "tracks")
        if index > limits.BARS:
            raise limits.past(limits.BARS, "bars")
    return parts


class _PartReader:
    """Reads one part's staves, and adds what it says of each measure to those of the score."""

    def __init__(self, measures: list[Measure], entry: Element, sheet: Sheet) -> None:
        self.measures, self.sheet = measures, sheet
        program = (entry.findtext("midi-instrument/midi-program") or "").strip()
        self.blank = Staff(
            one_line(entry.findtext("part-name") or entry.findtext("*/instrument-name") or ""),
            int(program) - 1 if re.fullmatch("[0-9]{1,3}", program) else None,
            entry.findtext("midi-instrument/midi-channel") == "10",
        )
        self.staves: dict[str, Staff] = {}
        self.pulses = float(PULSES_PER_QUARTER)
        self.signature: Signature | None = None
        # By staff, or by "" for all staves.
        self.shifts: dict[str, int] = {"": 0}
        self.keys: dict[str, tuple[Key, bool]] = {}
        self.by_voice: dict[tuple[str | None, str], list[Note]] = defaultdict(list)
        self.occupied: set[tuple[int, str]] = set()

    def read(self, contents: list[tuple[str, Element]]) -> list[Staff]:
        if len(contents) > limits.BARS:
            raise limits.past(limits.BARS, "bars")
        self.measures += [Measure() for _ in range(len(contents) + 1 - len(self.measures))]
        self._staff("1")
        for index, (number, content) in enumerate(contents):
            try:
                self._read_measure(index, content)
            except (ValueError, KeyError, TypeError, ArithmeticError) as error:
                cause = (
                    error
                    if isinstance(error, InputError)
                    else "a pitch, duration or signature is not valid"
                )
                raise InputError(f"measure {number[:10] or index + 1}: {cause}") from None
            if self.measures[index].number is None and (digits := re.match("[0-9]{1,6}", number)):
                self.measures[index].number = int(digits[0])
        self._assign_voices()
        return [
            self.staves[name] for name in sorted(self.staves, key=lambda name: (len(name), name))
        ]

    def _staff(self, name: str) -> Staff:
        if name not in self.staves:
            self.staves[name] = Staff(self.blank.name, self.blank.program, self.blank.drums)
            if len(self.staves) > limits.TRACKS:
                raise limits.past(limits.TRACKS, "tracks")
        return self.staves[name]

    def _read_measure(self, index: int, content: Element) -> None:
        measure, signature = self.measures[index], self.signature
        now = start = filled = resting = 0.0
        for element in content:
            tag = element.tag
            if tag == "note":
                duration = element.findtext("duration")
                if duration is None or element.find("grace") is not None:
                    continue
                length = self._length(duration)
                if element.find("chord") is None:
                    start, now = now, now + length
                pitch, staff = element.find("pitch"), element.findtext("staff") or "1"
                self.occupied.add((index, staff))
                if pitch is not None:
                    self._read_note(element, pitch, staff, (index, start, length))
                elif element.find("rest[@measure='yes']") is not None:
                    # Some programs give it a whole bar even in a pickup.
                    resting = max(resting, now)
                    continue
            elif tag == "backup":
                now = max(now - self._length(element.findtext("duration", "0")), 0)
            elif tag == "forward":
                now += self._length(element.findtext("duration", "0"))
            elif tag == "attributes":
                # After the last note, a signature is for the next measure.
                self._read_attributes(
                    element, index + (0 < now == filled and _ends(element, content))
                )
                signature = signature if now else self.signature
            elif tag == "barline":
                self._read_barline(element, index, opens=not filled and not _ends(element, content))
            elif tag in ("direction", "sound"):
                _read_jumps(element, measure)
            if now > filled and tag != "backup":
                filled = now
        # A length that only whole-measure rests give is negative, and any other overrules it.
        if filled or not measure.length:
            measure.length = max(filled, measure.length) if filled else -resting
        if signature and signature not in measure.signatures:
            measure.signatures = [*measure.signatures, signature]

    def _length(self, duration: str) -> float:
        length = float(duration) * self.pulses
        if not 0 <= length <= limits.BARS * WHOLE_NOTE:
            raise (
                limits.past(limits.BARS, "bars")
                if length > 0
                else InputError("a duration is negative")
            )
        return length

    def _read_note(
        self, note: Element, pitch: Element, staff: str, place: tuple[int, float, float]
    ) -> None:
        # A cue note is printed but not played, and a slash stands for no pitch.
        if note.find("cue") is not None or note.findtext("notehead") == "slash" or not place[2]:
            return
        step, octave = pitch.findtext("step", ""), pitch.findtext("octave", "")
        alter = pitch.findtext("alter")
        written, spelling = _pitch(step, octave, alter)
        if shift := self.shifts.get(staff, self.shifts[""]):
            spelling += fifths_in(shift)
        ties = note.findall("tie")
        if not ties and (notations := note.find("notations")) is not None:
            # Some programs write only the tie that is drawn, and not the one that is heard.
            ties = notations.findall("tied")
        tied = bool(ties) and any(tie.get("type") == "start" for tie in ties)
        self.by_voice[note.findtext("voice"), staff].append(
            (*place, written + shift, tied, spelling)
        )
        if (lyric := note.find("lyric")) is not None:
            self._staff(staff).syllables.append((*place[:2], lyric.findtext("text") or ""))

    def _assign_voices(self) -> None:
        """A voice that crosses to another staff stays with the staff where it mostly is."""
        homes = dict(sorted(self.by_voice, key=lambda at: len(self.by_voice[at])))
        starts = {
            voice: {note[:2] for note in self.by_voice[voice, staff]}
            for voice, staff in homes.items()
        }
        for (voice, staff), notes in self.by_voice.items():
            home, visited = homes[voice], set()
            # Where a voice sounds in two staves at once, each staff numbers its own voices.
            if (
                staff != home
                and voice
                and 2 * sum(note[:2] in starts[voice] for note in notes) < len(notes)
            ):
                visited = {index for index, _ in starts[voice]}
                visited |= {note[0] for note in notes if (note[0], home) not in self.occupied}
            self._staff(staff).notes += [note for note in notes if note[0] not in visited]
            self._staff(home).notes += [note for note in notes if note[0] in visited]

    def _read_attributes(self, attributes: Element, index: int) -> None:
        if divisions := attributes.findtext("divisions"):
            self.pulses = PULSES_PER_QUARTER / float(divisions)
        for number in range(min(int(attributes.findtext("staves") or 0), limits.TRACKS + 1)):
            self._staff(str(number + 1))
        if (time := attributes.find("time")) is not None and time.findtext("beats"):
            beats = (sum(map(int, (one.text or "").split("+"))) for one in time.iterfind("beats"))
            units = [int(one.text or "") for one in time.iterfind("beat-type")]
            total = sum(
                count * max(units) // unit for count, unit in zip(beats, units, strict=True)
            )
            self.signature = checked_signature(total, max(units))
        for clef in attributes.iterfind("clef"):
            self._staff(clef.get("number", "1")).drums |= clef.findtext("sign") == "percussion"
        for transpose in attributes.iterfind("transpose"):
            semitones, octaves = (
                float(transpose.findtext(tag) or 0) for tag in ("chromatic", "octave-change")
            )
            self.shifts[transpose.get("number", "")] = round(semitones + 12 * octaves)
        for key in attributes.iterfind("key[fifths]"):
            above = _MODES.get((key.findtext("mode") or "").strip().lower())
            tonic = 7 * (int(key.findtext("fifths", "")) + (above or 0)) % 12
            self.keys = self.keys if "number" in key.attrib else {}
            self.keys[key.get("number", "")] = Key(tonic, (above or 0) >= 2), above is not None
        for name, staff in self.staves.items():
            if written := self.keys.get(name, self.keys.get("")):
                tonic = (written[0].tonic + self.shifts.get(name, self.shifts[""])) % 12
                staff.keys[index] = Key(tonic, written[0].minor), written[1]

    def _read_barline(self, barline: Element, index: int, opens: bool) -> None:
        """With no location it is the right one, unless it `opens` the measure."""
        location = barline.get("location", "left" if opens else "right")
        if location == "middle" and barline.find("repeat") is not None:
            self.sheet.repairs.append(f"moved a repeat sign inside measure {index + 1} to its end")
        after = self.measures[index + (location != "left")]
        before = self.measures[index - (location == "left")]
        before.double_bar |= barline.findtext("bar-style") in ("light-light", "light-heavy")
        for repeat in barline.iterfind("repeat"):
            if repeat.get("direction") == "forward":
                after.starts_repeat = True
            else:
                before.plays = max(_numbers(repeat.get("times")) or {2}) or 1
                before.repeats_after_jump = repeat.get("after-jump") == "yes"
        for ending in barline.iterfind("ending[@type='start']"):
            # On the right of a bar that it also ends, the bracket is that bar's.
            own = location != "left" and barline.find("repeat[@direction='backward']") is not None
            (before if own and not before.ending else after).ending = _numbers(
                ending.get("number")
            ) or {1}
        _read_jumps(barline, self.measures[index])


def _ends(element: Element, measure: Element) -> bool:
    """Whether no note follows an element in its measure."""
    return all(
        later.tag != "note"
        for later in takewhile(lambda one: one is not element, reversed(measure))
    )


@lru_cache(1024)
def _pitch(step: str, octave: str, alter: str | None) -> tuple[int, int]:
    """As in MIDI, and as spelled."""
    letter, raised = step.strip().upper(), int(float(alter or 0))
    return 12 * (int(octave) + 1) + SEMITONES[letter] + raised, FIFTHS[letter] + 7 * raised


def _numbers(text: str | None) -> set[int]:
    return {int(digits) for digits in re.findall(r"[0-9]{1,9}", text or "")}


def _read_jumps(direction: Element, signs: RepeatSigns) -> None:
    for element in direction.iter():
        found: Sequence[str] = ()
        if element.tag in ("segno", "coda"):
            found = [element.tag]
        elif element.tag == "sound":
            found = [sign for name, sign in _SOUNDS.items() if element.get(name, "no") != "no"]
        elif element.tag == "words":
            found = signs_in(element.text or "")
        for sign in found:
            setattr(signs, sign, True)


FORMAT = Format(
    "MusicXML",
    (".musicxml", ".mxl", ".xml"),
    musicxml_sheets,
    limits.MUSICXML_BYTES,
    {"title": ("movement-title", "work-title"), "work": ("work-title",)},
    memory=3,
)
