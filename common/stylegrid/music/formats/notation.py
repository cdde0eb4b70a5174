"""MusicXML, kern and ABC as a Sheet, through music21.

music21 is given text or a tree and never a path, so it opens no file, URL or pickle of its own.
"""

import contextlib
import io
import warnings
from collections.abc import Iterator
from fractions import Fraction
from typing import Any
from xml.etree.ElementTree import Element

from stylegrid.errors import InputError, describe
from stylegrid.music.formats import abc, kern, musicxml
from stylegrid.music.formats.abc import Pitches
from stylegrid.music.formats.measures import Measure, Staff, staves_sheet
from stylegrid.music.formats.repeats import RepeatSigns, order_of_parts, playing_order
from stylegrid.music.formats.text import are_sung
from stylegrid.music.key import Key
from stylegrid.music.sheet import Sheet

_MINOR_MODES = {"minor", "aeolian", "dorian", "phrygian", "locrian"}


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
        return staves_sheet([_read_staff(part) for part in score.parts], order)


def abc_sheet(data: bytes) -> Sheet:
    """music21's tokens are read, not its score, which loses meter changes and chord ties."""
    voices, parts, tunes = abc.first_tune(data)
    with _music21() as music21:
        read = [_read_voice(music21, voice) for voice in voices]
    sheet = staves_sheet([staff for staff, _ in read], order_of_parts(read[0][1], parts))
    return _first_of(tunes, sheet)


def kern_sheet(data: bytes) -> Sheet:
    text, in_order, pieces = kern.kern_text(data)
    with _music21() as music21:
        collection = music21.humdrum.spineParser.HumdrumDataCollection(text)
        collection.parse()
        score = collection.stream
        signs = _signs(score)
        sheet = staves_sheet(
            [_read_staff(part) for part in score.parts],
            list(range(len(signs))) if in_order else playing_order(signs),
        )
    return _first_of(pieces, sheet)


def _first_of(tunes: int, sheet: Sheet) -> Sheet:
    if tunes > 1:
        sheet.remarks.append(f"holds {tunes} tunes, and only the first was read")
    return sheet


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


def _signs(score: Any) -> list[RepeatSigns]:
    staves = [_measures_of(staff) for staff in score.parts]
    signs = [RepeatSigns() for _ in range(max(map(len, staves), default=0) + 1)]
    for staff in staves:
        for index, measure in enumerate(staff):
            for side, after in (("leftBarline", index), ("rightBarline", index + 1)):
                barline = getattr(measure, side, None)
                direction = getattr(barline, "direction", None)
                signs[after].starts_repeat |= direction == "start"
                if direction == "end":
                    signs[after - 1].plays = 2
    return signs[:-1]


def _read_staff(staff: Any) -> Staff:
    measures: list[Measure] = []
    signature = key = None
    # In kern, the first signatures may stand before the first measure.
    opening = staff.getElementsByClass(["TimeSignature", "KeySignature"])
    for source in _measures_of(staff):
        measure = Measure(Fraction(source.highestTime))
        elements = source.flatten()
        measure.signature, measure.key = signature, key
        for element in [*(() if measures else opening), *elements]:
            kinds = element.classSet
            if "TimeSignature" in kinds:
                signature = element.numerator, element.denominator
            elif "KeySignature" in kinds:
                key = _key(element) or key
            elif "NotRest" in kinds and "Harmony" not in kinds and element.quarterLength:
                _add_notes(measure, element, Fraction(elements.elementOffset(element)))
            # A signature after the last note, before the bar line, is for the next measure.
            if element.offset < measure.length or not measure.length:
                measure.signature, measure.key = signature, key
        measures.append(measure)
    if not are_sung([note.lyric or "" for note in staff.recurse().notes if note.lyrics]):
        for measure in measures:
            measure.syllables.clear()
    name = " ".join((staff.partName or "").split())[:80]
    drums = staff.recurse().getElementsByClass("PercussionClef").first() is not None
    return Staff(measures, name, staff.getInstrument().midiProgram, drums)


def _key(signature: Any) -> tuple[Key, bool] | None:
    if "Key" in signature.classSet:
        return Key(signature.tonic.pitchClass, signature.mode in _MINOR_MODES), True
    if signature.sharps is None:
        return None
    return Key(7 * signature.sharps % 12, False), False


def _add_notes(measure: Measure, sound: Any, start: Fraction) -> None:
    end = start + Fraction(sound.quarterLength)
    for note in getattr(sound, "notes", [sound]):
        if "Note" in note.classSet:
            tied = note.tie is not None and note.tie.type in ("start", "continue")
            measure.notes.append((start, end, note.pitch.midi, tied))
    if sound.lyrics:
        measure.syllables.append(start)


def _read_voice(music21: Any, voice: abc.Voice) -> tuple[Staff, list[RepeatSigns]]:
    kinds = music21.abcFormat
    tokens = kinds.ABCFile().readstr(voice.text).tokens
    measures, signs = [Measure()], [RepeatSigns()]
    bar_lines, key_fields, scale = iter(voice.bar_lines), iter(voice.key_fields), Pitches()
    held: dict[int, int] = {}
    for token, following in zip(tokens, [*tokens[1:], None], strict=True):
        measure = measures[-1]
        if isinstance(token, kinds.ABCNote):
            tuplet = token.activeTuplet.tupletMultiplier() if token.activeTuplet else 1
            length = Fraction(token.quarterLength).limit_denominator(2**16) * Fraction(tuplet)
            start, measure.length = measure.length, measure.length + length
            pitches = scale.of(token.src, held) if length else {}
            held = pitches if isinstance(following, kinds.ABCTie) else {}
            measure.notes += [(start, start + length, one, bool(held)) for one in pitches.values()]
        elif isinstance(token, kinds.ABCBar):
            bar_line = next(bar_lines)
            scale.start_bar()
            if bar_line == abc.RESTING_BAR and measure.signature:
                measure.length = Fraction(4 * measure.signature[0], measure.signature[1])
            if measure.length:
                measures.append(Measure(signature=measure.signature, key=measure.key))
                signs.append(RepeatSigns())
            abc.mark(bar_line, signs)
        elif isinstance(token, kinds.ABCMetadata) and token.isMeter():
            if found := token.getTimeSignatureObject():
                measure.signature = found.numerator, found.denominator
        elif isinstance(token, kinds.ABCMetadata) and token.isKey():
            scale.read_field(next(key_fields))
            measure.key = (scale.key, True) if scale.key else None
    kept = len(measures) - (not measures[-1].length)
    return Staff(measures[:kept]), signs[:kept]
