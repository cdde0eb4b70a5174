"""MusicXML, plain or compressed, partwise or timewise. Each staff is a part, at sounding pitch."""

from bisect import bisect_right

from stylegrid.music import limits
from stylegrid.music.formats.format import Format
from stylegrid.music.formats.measures import Measure, Staff, bar_length
from stylegrid.music.formats.musicxml.part import Cut, PartReader
from stylegrid.music.formats.repeats import playing_order
from stylegrid.music.formats.text import one_line
from stylegrid.music.formats.unfolding import fill_sheet
from stylegrid.music.formats.xml import Element, check_counts, tree_of
from stylegrid.music.sheet import Sheet

_HEADER_FIELDS = (
    "work/*",
    "movement-title",
    "movement-number",
    "identification/*",
    "identification/miscellaneous/*",
)


def musicxml_sheets(data: bytes) -> list[Sheet]:
    sheet = Sheet(tune="1")
    root = tree_of(data, FORMAT.name, FORMAT.xml_roots, sheet.repairs)
    check_counts(root, "*/*/note", "*/*[self::measure or self::part]", "*/*/attributes/*")
    for element in (*root.iterfind(path) for path in _HEADER_FIELDS):
        if text := one_line(element.text or ""):
            name = element.get("type") or element.get("name") or str(element.tag)
            sheet.header.setdefault(name, text)
    sheet.title = sheet.header.get("movement-title") or sheet.header.get("work-title", "")
    if sheet.header.keys() & {"movement-title", "movement-number"}:
        sheet.work = sheet.header.get("work-title", "")
    listed = {entry.get("id"): entry for entry in root.iterfind("part-list/score-part")}
    measures: list[Measure] = []
    staves: list[Staff] = []
    cuts: dict[int, Cut] = {}
    for part_id, contents in _parts(root).items():
        staves += PartReader(measures, cuts, listed.get(part_id), sheet).read(contents)
        limits.check(len(staves), limits.TRACKS, "tracks")
    # The last is spare, for signs at the final bar line.
    del measures[-1:]
    for measure in measures:
        measure.length = abs(measure.length) or bar_length(measure.signature)
    if cuts:
        _cut_measures(measures, staves, cuts)
    fill_sheet(sheet, measures, staves, playing_order(measures))
    return [sheet]


def _cut_measures(measures: list[Measure], staves: list[Staff], cuts: dict[int, Cut]) -> None:
    """Make two of each measure that has a repeat sign or the like inside it."""
    places = sorted((index, cut.time - 1e-6) for index, cut in cuts.items())
    for index, _ in reversed(places):
        cut, rest = cuts[index], measures[index]
        for sign in ("starts_repeat", "ending", "segno", "coda"):
            setattr(cut.before, sign, getattr(rest, sign))
            setattr(rest, sign, getattr(cut.after, sign))
        cut.before.number, cut.before.signatures = rest.number, rest.signatures
        cut.before.length, rest.length = cut.time, max(rest.length - cut.time, 0)
        measures.insert(index, cut.before)

    def moved(index: int, start: float) -> tuple[int, float]:
        is_after = index in cuts and start >= cuts[index].time - 1e-6
        passed = bisect_right(places, (index, start))
        return index + passed, start - cuts[index].time if is_after else start

    for staff in staves:
        staff.move(moved)


def _parts(root: Element) -> dict[str | None, list[tuple[int, str, Element]]]:
    """Each part's measures: the place, the printed number, and the element with the music."""
    parts: dict[str | None, list[tuple[int, str, Element]]] = {}
    for at, part in enumerate(root.iterchildren("part")):
        name = part.get("id") if part.get("id") not in parts else str(at)
        parts[name] = [
            (index, measure.get("number", ""), measure)
            for index, measure in enumerate(part.iterchildren("measure"))
        ]
        limits.check(len(parts), limits.TRACKS, "tracks")
    for index, measure in enumerate(root.iterchildren("measure")):
        for part in measure.iterchildren("part"):
            parts.setdefault(part.get("id"), []).append((index, measure.get("number", ""), part))
    return parts


FORMAT = Format(
    "MusicXML",
    (".musicxml", ".mxl", ".xml"),
    musicxml_sheets,
    limits.XML_BYTES,
    {"title": ("movement-title", "work-title"), "work": ("work-title",)},
    memory=3,
    xml_roots=("score-partwise", "score-timewise"),
)
