"""MEI, through verovio, which settles its versions, editorial markup, expansions and timing."""

import json
import re
import subprocess
import sys
from copy import deepcopy
from pathlib import Path
from typing import Any

from lxml import etree

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.format import Format
from stylegrid.music.formats.mei.score import XML_ID, Score
from stylegrid.music.formats.repeats import playing_order
from stylegrid.music.formats.text import one_line
from stylegrid.music.formats.unfolding import fill_sheet
from stylegrid.music.formats.xml import Element, check_counts, text_of, tree_of, worded
from stylegrid.music.sheet import Sheet

_ENGINE = Path(__file__).with_name("engine.py")
_STATEMENT = "meiHead/fileDesc/titleStmt"
_HEADER_FIELDS = {
    "title": (f"{_STATEMENT}/title[@level='a']", f"{_STATEMENT}/title", "meiHead/*/work//title"),
    "work": (
        f"{_STATEMENT}/title[@level='m'][../title/@level='a']",
        "meiHead//title[@type='work' or @analog='humdrum:OPR']",
    ),
    "composer": (
        f"{_STATEMENT}/composer",
        f"{_STATEMENT}//*[@role='composer' or @role='creator']",
        "meiHead//composer | meiHead//*[@role='composer']",
    ),
    "lyricist": ("meiHead//lyricist | meiHead//*[@role='lyricist']",),
    "encoder": ("meiHead//*[@role='encoder']",),
    "genre": ("meiHead/*/work/classification//term",),
    "source": ("meiHead//source//title | meiHead//manifestation//title",),
}
# Of such alternatives verovio takes whichever comes first, and it plays what is struck out.
_REJECTED = (
    ".//choice[corr or reg or expan]/*[self::sic or self::orig or self::abbr]",
    ".//app[lem]/rdg",
    ".//del[not(ancestor::restore)]",
)


def mei_sheets(data: bytes) -> list[Sheet]:
    sheet = Sheet(tune="1")
    root = tree_of(data, FORMAT.name, FORMAT.xml_roots, sheet.repairs)
    sheet.header = _header(root)
    sheet.title, sheet.work = sheet.header.get("title", ""), sheet.header.get("work", "")
    if root.find("music//score") is None:
        raise InputError("is MEI with no <score>: a header alone, or separate parts, are not read")
    etree.strip_elements(root, "meiHead", "facsimile")
    root.insert(0, etree.Element("meiHead"))
    for empty in root.xpath(".//@*[. = '']"):
        # Verovio crashes on one where it expects a number.
        del empty.getparent().attrib[empty.attrname]
    _write_out_copies(root)
    check_counts(root, ".//note", ".//staff", ".//staffDef")
    for rejected in (*root.xpath(path) for path in _REJECTED):
        rejected.getparent().remove(rejected)
    _fill_in_notes(root)
    _drop_grace_notes(root)
    is_expanded = root.find("music//expansion") is not None
    options = {"breaks": "none", "mdivAll": True, "inputFrom": "mei"}
    options["expandAlways" if is_expanded else "expandNever"] = True
    text, timemap = _ask_verovio(etree.tostring(root), options)
    with worded("its score"):
        score = Score(tree_of(text.encode(), FORMAT.name, FORMAT.xml_roots, []), timemap, sheet)
    measures = score.measures
    order = list(range(len(measures))) if is_expanded else playing_order(measures)
    fill_sheet(sheet, measures, score.staves, order)
    return [sheet]


def _header(root: Element) -> dict[str, str]:
    header = {}
    for name, paths in _HEADER_FIELDS.items():
        found = (element for path in paths for element in root.xpath(path))
        # A title's children are its subtitles.
        texts = (one_line(element.text or "") or text_of(element) for element in found)
        if text := next(filter(None, texts), None):
            header[name] = text
    return header


def _write_out_copies(root: Element) -> None:
    """Copy what is encoded as a copy of another element, which verovio leaves empty."""
    copies = root.xpath(".//*[@copyof or (self::note and @sameas and not(@pname))][not(*)]")
    by_id = {f"#{one.get(XML_ID)}": one for one in root.iter()} if copies else {}
    count = 0
    for copy in copies:
        original = by_id.get(copy.attrib.pop("copyof", None) or copy.attrib.pop("sameas"))
        if original is not None:
            twin = deepcopy(original)
            for element in twin.iter():
                element.attrib.pop(XML_ID, None)
                count += 1
            limits.check(count, limits.NOTES, "copied elements")
            copy.attrib.update({**twin.attrib, **copy.attrib})
            copy.extend(twin)


def _fill_in_notes(root: Element) -> None:
    """State the octaves, dots and lengths that verovio does not find where MEI may have them."""
    default, defaults, octave, staff = None, {}, "4", None
    for element in root.iter("scoreDef", "staffDef", "staff", "note"):
        stated = element.get("oct.default") or element.get("octave.default")
        if element.tag == "scoreDef":
            default = stated or default
        elif element.tag == "staffDef" and stated:
            defaults[element.get("n")] = stated
        elif element.tag == "staff":
            staff = element.get("n")
        elif "pname" in element.attrib:
            octave = element.get("oct") or defaults.get(staff) or default or octave
            element.set("oct", octave)
    for measure in root.xpath(".//measure[not(.//@dur)]"):
        for space in measure.findall("staff/layer/mSpace"):
            space.tag = "mRest"
    for dotted in root.xpath(".//*[dot][@dur][not(@dots)][ancestor::measure]"):
        dotted.set("dots", str(len(dotted.findall("dot"))))
    for chord in root.xpath(".//chord[not(@dur)][note/@dur]"):
        first = chord.find("note[@dur]")
        chord.attrib.update({"dur": first.get("dur"), "dots": first.get("dots", "0")})


def _drop_grace_notes(root: Element) -> None:
    """Verovio takes their time from their neighbours. A line that ends at one moves to the next."""
    graces = root.xpath(".//*[@grace] | .//graceGrp")
    dropped = {one for grace in graces for one in grace.iter()}
    notes = list(root.iter("note", "chord")) if graces else []
    for attribute, in_order in (("startid", notes[::-1]), ("endid", notes)):
        heirs, heir = {}, ""
        for number, note in enumerate(in_order):
            if note in dropped:
                heirs[f"#{note.get(XML_ID)}"] = heir
            else:
                note.set(XML_ID, note.get(XML_ID) or f"stylegrid-{number}")
                heir = f"#{note.get(XML_ID)}"
        for line in root.iter("octave", "tupletSpan"):
            if (reference := line.get(attribute)) in heirs:
                line.set(attribute, heirs[reference])
    for grace in graces:
        grace.getparent().remove(grace)


def _ask_verovio(mei: bytes, options: dict[str, Any]) -> tuple[str, list[dict[str, Any]]]:
    """The score in the current version of MEI, with an id on every element, and its timemap."""
    seconds = limits.VEROVIO_SECONDS * (1 + len(mei) // limits.MEGABYTE)
    limited = [str(seconds), str(limits.VEROVIO_BYTES), json.dumps(options)]
    try:
        # With -P, the script's neighbours do not hide modules of the same name.
        done = subprocess.run(
            [sys.executable, "-P", _ENGINE, *limited],
            input=mei,
            capture_output=True,
            timeout=4 * seconds,
            check=False,
        )
    except subprocess.TimeoutExpired:
        raise TimeoutError(f"verovio did not read it within {4 * seconds} s") from None
    if re.search(b"ImportError|ModuleNotFoundError", done.stderr):
        raise ImportError(done.stderr.decode(errors="replace").splitlines()[-1])
    if done.returncode:
        raise InputError(f"makes verovio, which reads MEI, crash or take over {seconds} s")
    if not (reading := json.loads(done.stdout)):
        raise InputError("is MEI that verovio cannot read")
    return reading[0], reading[1]


FORMAT = Format("MEI", (".mei",), mei_sheets, limits.MEI_BYTES, memory=3, xml_roots=("mei",))
