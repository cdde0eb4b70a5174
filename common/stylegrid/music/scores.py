"""MusicXML, kern and ABC as a Sheet, through music21.

music21 is given text or a tree and never a path, so it opens no file, URL or pickle of its own.
"""

import contextlib
import io
import warnings
from collections.abc import Iterator
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any
from xml.etree.ElementTree import Element

import numpy as np

from stylegrid.errors import InputError, describe
from stylegrid.music import limits, musicxml, text_scores
from stylegrid.music.key import Key
from stylegrid.music.melody import PULSES_PER_QUARTER
from stylegrid.music.sheet import KeyEvent, MeterEvent, Part, Sheet
from stylegrid.music.unfolding import Signs, playing_order

_MINOR_MODES = {"minor", "aeolian", "dorian", "phrygian", "locrian"}


@dataclass
class _Measure:
    """One staff's share of a measure. Times are quarter notes from its start."""

    length: Fraction
    notes: list[tuple[Fraction, Fraction, int, bool]] = field(default_factory=list)
    """(start, end, pitch, whether it is tied to the next)."""
    syllables: list[Fraction] = field(default_factory=list)
    signature: tuple[int, int] | None = None
    key: tuple[Key, bool] | None = None


def musicxml_sheet(data: bytes) -> Sheet:
    return tree_sheet(musicxml.musicxml_tree(data))


def tree_sheet(root: Element) -> Sheet:
    """The Sheet of a MusicXML tree, which is used up."""
    signs = musicxml.signs_of(root)
    order = playing_order(signs)
    musicxml.keep_only_notes(root)
    with _music21() as music21:
        importer = music21.musicxml.xmlToM21.MusicXMLImporter()
        # The staves of a piano go into the importer's own score, whichever it is given.
        score = importer.stream
        importer.xmlRootToScore(root, score)
        if root.find("part/measure/attributes/transpose") is not None:
            score.toSoundingPitch(inPlace=True)
        return _sheet(score, order)


def abc_sheet(data: bytes) -> Sheet:
    text, tunes = text_scores.abc_text(data)
    with _music21() as music21:
        # Before version 2, music21 does not carry an accidental through its bar.
        handler = music21.abcFormat.ABCFile(abcVersion=(2, 1, 0)).readstr(text)
        score = music21.abcFormat.translate.abcToStreamScore(handler)
        sheet = _sheet(score, playing_order(_signs(score)))
    if tunes > 1:
        sheet.remarks.append(f"holds {tunes} tunes, and only the first was read")
    return sheet


def kern_sheet(data: bytes) -> Sheet:
    text, in_order = text_scores.kern_text(data)
    with _music21() as music21:
        collection = music21.humdrum.spineParser.HumdrumDataCollection(text)
        collection.parse()
        score = collection.stream
        signs = _signs(score)
        return _sheet(score, list(range(len(signs))) if in_order else playing_order(signs))


@contextlib.contextmanager
def _music21() -> Iterator[Any]:
    """music21, kept from writing to the terminal, with its many errors made one kind."""
    import music21

    try:
        with warnings.catch_warnings(action="ignore"), contextlib.redirect_stderr(io.StringIO()):
            yield music21
    except (InputError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"music21 cannot read it: {describe(error)[:200]}") from error


def _measures_of(staff: Any) -> list[Any]:
    """Music with no bar lines is one long measure."""
    return list(staff.getElementsByClass("Measure")) or [staff]


def _signs(score: Any) -> list[Signs]:
    staves = [_measures_of(staff) for staff in score.parts]
    signs = [Signs() for _ in range(max(map(len, staves), default=0) + 1)]
    numbers = {id(measure): index for staff in staves for index, measure in enumerate(staff)}
    for staff in staves:
        for index, measure in enumerate(staff):
            for side, after in (("leftBarline", index), ("rightBarline", index + 1)):
                barline = getattr(measure, side, None)
                direction = getattr(barline, "direction", None)
                signs[after].starts_repeat |= direction == "start"
                if direction == "end":
                    signs[after - 1].plays = 2
                signs[after - 1].double_bar |= barline is not None and barline.type != "regular"
    for bracket in score.recurse().getElementsByClass("RepeatBracket"):
        signs[numbers.get(id(bracket.getFirst()), -1)].ending = set(bracket.numberRange) or {1}
    return signs[:-1]


def _sheet(score: Any, order: list[int]) -> Sheet:
    staves = [_read_staff(staff) for staff in score.parts]
    if not staves:
        raise InputError("has no notes")
    count = max(map(len, staves))
    for staff in staves:
        staff += [_Measure(Fraction(0))] * (count - len(staff))
    order = [index for index in order if index < count]
    if sum(len(staff[index].notes) for staff in staves for index in order) > limits.NOTES:
        raise limits.past(limits.NOTES, "notes")
    starts, meters = _lay_out([[staff[index] for staff in staves] for index in order])
    parts, keys = [], []
    for track, (staff, source) in enumerate(zip(staves, score.parts, strict=True)):
        played = [(start, staff[index]) for start, index in zip(starts, order, strict=True)]
        if any(measure.notes for _, measure in played):
            parts.append(_part(track, source, played))
        stated = None
        for start, measure in played:
            if measure.key and measure.key != stated:
                stated = measure.key
                keys.append(KeyEvent(_pulses(start), track, *stated))
    sheet = Sheet(parts, meters, keys)
    if len(order) > count:
        sheet.repairs.append(f"unfolded the repeats, from {count} measures to {len(order)}")
    return sheet


def _pulses(quarters: Fraction) -> float:
    return float(quarters * PULSES_PER_QUARTER)


def _read_staff(staff: Any) -> list[_Measure]:
    """Every measure has the signature and key in force, so that a jump takes them along."""
    measures, signature, key = [], None, None
    # In kern and ABC, the first signatures and a pickup may stand before the first measure.
    opening = staff.getElementsByClass(["TimeSignature", "KeySignature"])
    for source in _measures_of(staff):
        measure = _Measure(Fraction(source.highestTime))
        elements = source.flatten()
        for element in [*(() if measures else opening), *elements]:
            kinds = element.classSet
            if "TimeSignature" in kinds:
                signature = element.numerator, element.denominator
            elif "KeySignature" in kinds:
                key = _key(element) or key
            elif "NotRest" in kinds and "Harmony" not in kinds and element.quarterLength:
                _add_notes(measure, element, Fraction(elements.elementOffset(element)))
        measure.signature, measure.key = signature, key
        measures.append(measure)
    return measures


def _key(signature: Any) -> tuple[Key, bool] | None:
    if "Key" in signature.classSet:
        return Key(signature.tonic.pitchClass, signature.mode in _MINOR_MODES), True
    if signature.sharps is None:
        return None
    return Key(7 * signature.sharps % 12, False), False


def _add_notes(measure: _Measure, sound: Any, start: Fraction) -> None:
    end = start + Fraction(sound.quarterLength)
    for note in getattr(sound, "notes", [sound]):
        if "Note" in note.classSet:
            tied = note.tie is not None and note.tie.type in ("start", "continue")
            measure.notes.append((start, end, note.pitch.midi, tied))
    if sound.lyrics:
        measure.syllables.append(start)


def _lay_out(columns: list[list[_Measure]]) -> tuple[list[Fraction], list[MeterEvent]]:
    """When each measure starts, and meter events that put bar lines where the score has them.

    A pickup is padded to a whole bar. Short measures that together fit a bar, as on both sides of
    a repeat sign, are one bar.
    """
    starts, meters = [], []
    now = filled = Fraction(0)
    current = None
    for column in columns:
        length = max(measure.length for measure in column)
        signature = next((measure.signature for measure in column if measure.signature), (4, 4))
        bar = Fraction(4 * signature[0], signature[1])
        if not 0 < bar <= 4 * limits.BARS:
            raise InputError("has an impossible time signature: {}/{}".format(*signature))
        if not now and length:
            now = filled = max(bar - length, Fraction(0))
        if signature != current or (filled and filled + length > bar):
            meters.append(MeterEvent(_pulses(now) if current else 0, 0, *signature, bar_line=True))
            filled = filled if current is None else Fraction(0)
            current = signature
        starts.append(now)
        now, filled = now + length, (filled + length) % bar
    return starts, meters


def _part(track: int, source: Any, played: list[tuple[Fraction, _Measure]]) -> Part:
    notes: list[list[float]] = []
    tied: dict[tuple[float, int], list[float]] = {}
    for line, measure in played:
        for start, end, pitch, goes_on in measure.notes:
            note = tied.pop((_pulses(line + start), pitch), None)
            if note is None:
                notes.append(note := [_pulses(line + start), 0, pitch])
            note[1] = _pulses(line + end)
            if goes_on:
                tied[note[1], pitch] = note
    starts, ends, pitches = np.array(sorted(notes)).T
    syllables = [_pulses(line + at) for line, measure in played for at in measure.syllables]
    instrument = source.getInstrument()
    return Part(
        track,
        None,
        " ".join((source.partName or "").split())[:80],
        starts,
        ends,
        pitches.astype(np.int64),
        np.unique(np.array(syllables, np.float64)),
        instrument.midiProgram,
        drums=source.recurse().getElementsByClass("PercussionClef").first() is not None,
    )
