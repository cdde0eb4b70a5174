"""The files that MuseScore 2, 3 and 4 save. Each staff is a part, at sounding pitch."""

import re
from collections.abc import Iterator

from lxml import etree

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.format import Format
from stylegrid.music.formats.measures import Measure, Staff
from stylegrid.music.formats.musescore.staff import StaffReader, measures_of
from stylegrid.music.formats.repeats import playing_order
from stylegrid.music.formats.unfolding import fill_sheet
from stylegrid.music.formats.xml import Element, check_counts, text_of, tree_of
from stylegrid.music.sheet import Sheet

# What a new score has until somebody types over it.
_PLACEHOLDERS = ("Untitled score", "Title", "Subtitle", "Composer", "Composer / arranger")
_MARKERS = {"segno": "segno", "varsegno": "segno", "fine": "fine", "coda": "to_coda"}
_MARKERS |= dict.fromkeys(["codab", "varcoda", "codetta"], "coda")


def musescore_sheets(data: bytes) -> list[Sheet]:
    sheet = Sheet(tune="1")
    root = tree_of(data, FORMAT.name, FORMAT.xml_roots, sheet.repairs)
    if root.get("version", "").startswith("1.") or (score := root.find("Score")) is None:
        raise InputError("is no score of MuseScore 2 or later; open it there and save it again")
    check_counts(score, "Staff/descendant::Note", "Staff/Measure", "Staff/Measure/*/*")
    # Each of these would cost a step of Python in every chord or note.
    etree.strip_elements(score, "eid", "BeamMode", "Accidental", "Articulation", "StemDirection")
    _read_header(score, sheet)
    ticks_per_quarter = score.findtext("Division", "480")
    measures: list[Measure] = []
    staves: list[Staff] = []
    for (staff, shift), content in zip(_staves(score), score.iterchildren("Staff"), strict=False):
        if staff:
            StaffReader(measures, staff, shift, ticks_per_quarter).read(content)
            staves.append(staff)
        limits.check(len(staves), limits.TRACKS, "tracks")
    for top_staff in score.findall("Staff")[:1]:
        _read_jumps(top_staff, measures)
    fill_sheet(sheet, measures, staves, playing_order(measures))
    return [sheet]


def _read_header(score: Element, sheet: Sheet) -> None:
    """The score's properties, and else the texts at the top of its first page."""
    fields = [(tag.get("name", ""), tag) for tag in score.iterchildren("metaTag")]
    for text in score.xpath("Staff[1]/VBox[1]/Text"):
        fields.append((text.findtext("style", "").lower(), text.find("text")))
    for name, element in fields:
        if (text := text_of(element)) and text not in _PLACEHOLDERS:
            sheet.header.setdefault(name, text)
    sheet.title = next(filter(None, map(sheet.header.get, FORMAT.fields["title"])), "")
    if sheet.header.keys() & {"movementTitle", "movementNumber"}:
        sheet.work = sheet.header.get("workTitle", "")


def _staves(score: Element) -> Iterator[tuple[Staff | None, int]]:
    """Each staff, unless it is a copy, and the semitones from its written keys to their sound."""
    is_concert = score.findtext("Style/concertPitch") == "1"
    for part in score.iterchildren("Part"):
        names = map(part.find, ("Instrument/longName", "trackName", "Instrument/trackName"))
        name = next(filter(None, map(text_of, names)), "")
        program = _whole(part.xpath("string(Instrument/Channel/program/@value)"))
        shift = 0 if is_concert else _whole(part.findtext("Instrument/transposeChromatic", "")) or 0
        for at, staff in enumerate(part.iterchildren("Staff")):
            drums = staff.find("StaffType[@group='percussion']") is not None
            # As the tablature below a guitar's notes is.
            is_copy = at and staff.xpath("StaffType/@group = 'tablature' and linkedTo")
            yield None if is_copy else Staff(name, program, drums, is_lower=at > 0), shift


def _whole(text: str) -> int | None:
    return int(text) if re.fullmatch("-?[0-9]{1,3}", text) else None


def _read_jumps(top_staff: Element, measures: list[Measure]) -> None:
    """A jump names the markers that it goes to, plays until, and goes on from."""
    roles = {label: (sign, label) for label, sign in _MARKERS.items()}
    for jump in top_staff.iterfind("Measure/Jump"):
        to, until, on = (jump.findtext(tag, "") for tag in ("jumpTo", "playUntil", "continueAt"))
        roles |= {until: ("to_coda", on), on: ("coda", on)} if on else {until: ("fine", "")}
        roles[to] = "segno", to
    follows_break = False
    for measure, element in zip(measures, measures_of(top_staff), strict=False):
        measure.starts_movement, follows_break = follows_break, False
        for sign in element.iterchildren("Marker", "Jump", "LayoutBreak"):
            if sign.tag == "LayoutBreak":
                follows_break |= sign.findtext("subtype") == "section"
            elif sign.tag == "Jump" and (to := sign.findtext("jumpTo", "")):
                measure.mark("da_capo" if to == "start" else "dal_segno", to)
                if sign.findtext("playRepeats") == "1":
                    measure.takes_repeats = True
            elif (label := sign.findtext("label")) and label in roles:
                measure.mark(*roles[label])


FORMAT = Format(
    "MuseScore",
    (".mscz", ".mscx"),
    musescore_sheets,
    limits.XML_BYTES,
    {"title": ("movementTitle", "workTitle", "title"), "work": ("workTitle",)},
    memory=3,
    xml_roots=("museScore",),
)
