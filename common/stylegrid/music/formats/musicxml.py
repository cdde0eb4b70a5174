"""The bytes of a MusicXML file as a checked tree, and the repeat signs in it."""

import io
import re
import zipfile
import zlib
from xml.etree import ElementTree
from xml.etree.ElementTree import Element

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.repeats import RepeatSigns

_MEASURE_CONTENT = {"attributes", "note", "backup", "forward"}
_NOTE_CONTENT = {
    *("grace", "chord", "pitch", "unpitched", "rest", "duration", "tie", "voice", "type", "dot"),
    *("time-modification", "staff", "lyric"),
}
_SOUNDING = {"pitch", "unpitched", "rest"}
_SOUNDS = {"dacapo": "da_capo", "dalsegno": "dal_segno", "tocoda": "to_coda"}
_SOUNDS |= {name: name for name in ("segno", "coda", "fine")}
_WORDS = {
    "da_capo": r"d\. ?c\b|dc al\b|da capo\b",
    "dal_segno": r"d\. ?s\b|ds al\b|dal segno\b",
    "to_coda": r"(to|al) coda\b",
    "coda": r"coda\W*$",
    "fine": r"fine\W*$",
}


def musicxml_tree(data: bytes) -> Element:
    """The <score-partwise> of a plain or compressed file that is within the limits."""
    if data.startswith(b"PK"):
        data = _unpacked(data)
    # Counted in the bytes, since a tree takes many times their memory.
    if data.count(b"<note>") + data.count(b"<note ") > limits.NOTES:
        raise limits.past(limits.NOTES, "notes")
    if data.count(b"<") > limits.XML_TAGS:
        raise limits.past(limits.XML_TAGS, "XML tags")
    root = _parsed(data)
    if root.tag == "score-timewise":
        raise InputError("is timewise MusicXML; save it as partwise, which is the usual kind")
    if root.tag != "score-partwise":
        raise InputError(f"is not MusicXML: its root element is <{root.tag[:40]}>")
    for part in root.iterfind("part"):
        _check_length(part)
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


def _check_length(part: Element) -> None:
    """Refuse what music21 would take minutes to find too long."""
    if len(part) > limits.BARS:
        raise limits.past(limits.BARS, "bars")
    for beats in part.iterfind("measure/attributes/time/beats"):
        limits.check_signature(beats.text or "")
    divisions, quarters = 1.0, 0.0
    for element in part.iterfind("measure/*"):
        try:
            divisions = float(element.findtext("divisions") or divisions)
            length = float(element.findtext("duration") or 0) / divisions
        except (ValueError, ZeroDivisionError) as error:
            raise InputError("is damaged: a duration or its divisions is no number") from error
        if not length >= 0:
            raise InputError("is damaged: a duration is negative")
        if element.tag in ("note", "forward", "backup") and element.find("chord") is None:
            quarters += -length if element.tag == "backup" else length
        if max(quarters, length) > 4 * limits.BARS:
            raise limits.past(limits.BARS, "bars")


def signs_of(root: Element) -> list[RepeatSigns]:
    """The signs of each measure, from whichever part has them."""
    parts = [part.findall("measure") for part in root.iterfind("part")]
    signs = [RepeatSigns() for _ in range(max(map(len, parts), default=0) + 1)]
    for measures in parts:
        for index, measure in enumerate(measures):
            for barline in measure.iterfind("barline"):
                _read_barline(barline, signs, index)
            for child in measure:
                if child.tag in ("direction", "sound", "barline"):
                    _read_jumps(child, signs[index])
    return signs[:-1]


def _read_barline(barline: Element, signs: list[RepeatSigns], index: int) -> None:
    on_left = barline.get("location") == "left"
    before, after = signs[index - on_left], signs[index + (barline.get("location") == "right")]
    before.double_bar |= barline.findtext("bar-style") in ("light-light", "light-heavy")
    for repeat in barline.iterfind("repeat"):
        if repeat.get("direction") == "forward":
            after.starts_repeat = True
        else:
            before.plays = max(_numbers(repeat.get("times")) | {2})
    for ending in barline.iterfind("ending[@type='start']"):
        signs[index].ending = _numbers(ending.get("number")) or {1}


def _numbers(text: str | None) -> set[int]:
    return {int(digits) for digits in re.findall(r"[0-9]{1,9}", text or "")}


def _read_jumps(direction: Element, signs: RepeatSigns) -> None:
    for element in direction.iter():
        found = []
        if element.tag in ("segno", "coda"):
            found = [element.tag]
        elif element.tag == "sound":
            found = [sign for name, sign in _SOUNDS.items() if element.get(name, "no") != "no"]
        elif element.tag == "words":
            text = (element.text or "").strip().casefold()
            found = [sign for sign, pattern in _WORDS.items() if re.match(pattern, text)]
        for sign in found:
            setattr(signs, sign, True)


def keep_only_notes(root: Element) -> None:
    """Drop layout, chord symbols and markings: music21 spends most of its time on them."""
    root[:] = [child for child in root if child.tag in ("part-list", "part")]
    for part_list in root.iterfind("part-list"):
        part_list[:] = part_list.findall("score-part")
    for measure in root.iterfind("part/measure"):
        measure[:] = [child for child in measure if child.tag in _MEASURE_CONTENT]
        for gap in measure.iterfind("forward"):
            # music21 does not count a gap at the end of a measure.
            gap.tag = "note"
            gap.insert(0, Element("rest"))
        for rest in measure.iterfind("note/rest"):
            # Nor must it stretch a whole-measure rest in a pickup to a whole bar.
            rest.clear()
        for note in measure.findall("note"):
            # A cue note is printed but not played, and a slash stands for no pitch.
            if note.find("cue") is not None or note.findtext("notehead") == "slash":
                if note.find("chord") is not None:
                    measure.remove(note)
                note[:] = [Element("rest"), *(one for one in note if one.tag not in _SOUNDING)]
            if note.find("tie") is None:
                # Some programs write only the tie that is drawn, and not the one that is heard.
                for drawn in note.findall("notations/tied"):
                    if drawn.get("type") in ("start", "stop"):
                        note.append(Element("tie", type=drawn.attrib["type"]))
            note.attrib.clear()
            note[:] = [child for child in note if child.tag in _NOTE_CONTENT]
