"""What ABC's fields mean: keys, clefs, meters, note lengths and the order of parts."""

import html
import re
from functools import lru_cache
from typing import Any, NamedTuple

from stylegrid.errors import InputError
from stylegrid.music import limits
from stylegrid.music.formats.measures import FREE_METER, WHOLE_NOTE, beats_in, sum_of_signatures
from stylegrid.music.formats.text import name_from
from stylegrid.music.key import SEMITONES, Key, raised_in_signature
from stylegrid.music.sheet import Signature

_FIFTHS = "FCGDAEB"
# Each mode's signature, in sharps from that of the major key on the same tonic.
_MODES = {"": 0, "maj": 0, "ion": 0, "exp": 0, "lyd": 1, "mix": -1, "dor": -2}
_MODES |= {"m": -3, "min": -3, "aeo": -3, "phr": -4, "loc": -5, "dur": 0, "mol": -3}
_ACCIDENTAL = re.compile(r"([_^=]{1,2})([A-Ga-g])")
_CLEF = re.compile(
    r"(treble|alto|tenor|baritone|bass|perc|(?<=clef=)[GFCP]|(?<=clef=)none)([1-8])?([+-](?:8|15))?"
    r"|(?<!\S)([+-]8)(?:v[ab])?"
)
# Each clef's note, in steps above middle C, and its usual line.
_CLEFS = {"treble": (4, 2), "alto": (0, 3), "tenor": (0, 4), "bass": (-4, 4), "baritone": (-4, 3)}
_CLEFS |= {"G": _CLEFS["treble"], "C": _CLEFS["alto"], "F": _CLEFS["bass"]}
_MIDDLE = re.compile(r"\bm(?:iddle)? *= *([A-Ga-g][,']{0,4})")
_SHIFT = re.compile(r"\b(transpose|octave|t) *= *([+-]?[0-9]{1,2})")
_SPELLED_OUT = {
    "b": re.compile(r" ?♭|\\u266[dD]|[ -]?flat"),
    "#": re.compile(r" ?♯|\\u266[fF]|[ -]?sharp"),
}
_SETTING = re.compile(r'(?<!\S)[a-z]+ *= *(?:"[^"]*"|\S*)')
_NAME = re.compile(r'\b(?:name|nm) *= *(?:"([^"]*)"|(\S+))')
_KEY = re.compile(r"\s*([A-G]|[a-g](?=[#b]?m?\b))([#b]?)(?:([A-Za-z]+)|[\s(_-]+([A-Za-z]+))?")
_METER = re.compile(r"([0-9+(). ]{1,40})/ *([0-9]{1,9})")
_FRACTION = re.compile(r"([0-9]{1,9}) *(?:/ *([0-9]{1,9}))?")
_REPEATED_PARTS = re.compile(r"(?:\(([A-Z]+)\)|([A-Z])(?=[0-9]))([0-9]{1,5})?")


class Tuning(NamedTuple):
    """How a voice's letters become pitches: its key signature, and its shifts in semitones."""

    written: Key | None = None
    signature: tuple[int, ...] = (0,) * 7
    """The sharps, or minus the flats, of C to B."""
    clef_name: str = "treble"
    clef_line: int = 0
    clef: int = 0
    middle: int = 0
    """The octaves by which middle= has the letters stand above the notes that the clef shows."""
    transpose: int = 0
    octave: int = 0

    @property
    def shift(self) -> int:
        # Files that set the middle line often ask for its octaves again, for playing.
        asked = self.transpose + 12 * self.octave
        return self.clef + asked - (12 * self.middle if abs(asked) < 12 else 0)

    @property
    def is_percussion(self) -> bool:
        return self.clef_name in ("perc", "P")

    @property
    def key(self) -> Key | None:
        """As it sounds."""
        return self.written and self.written.transposed(self.shift)


def with_clef(tuning: Tuning, field: str) -> Tuning:
    """After the clef and the transposition in a K: or V: field. What it leaves out stays."""
    field = re.sub('"[^"]*"', "", field)
    for clef in _CLEF.finditer(field):
        tuning = tuning._replace(clef=12 * int(int(clef[3] or clef[4] or 0) / 7))
        if clef[1] and clef[1] != tuning.clef_name:
            tuning = tuning._replace(clef_name=clef[1], middle=0)
        if clef[1]:
            tuning = tuning._replace(clef_line=int(clef[2] or 0))
    if (middle := _MIDDLE.search(field)) and tuning.clef_name in _CLEFS:
        note, line = _CLEFS[tuning.clef_name]
        shown = note + 2 * (3 - (tuning.clef_line or line))
        octaves, steps = divmod(step_of(middle[1]) - shown, 7)
        tuning = tuning if steps else tuning._replace(middle=octaves)
    shifts: dict[str, Any] = {
        "transpose" if name == "t" else name: int(amount) for name, amount in _SHIFT.findall(field)
    }
    return tuning._replace(**shifts)


@lru_cache(1024)
def with_key(tuning: Tuning, field: str) -> Tuning:
    """After a K: field."""
    field = html.unescape(name_from(field)).replace("♮", "") or "none"
    for sign, spelled in _SPELLED_OUT.items():
        field = spelled.sub(sign, field)
    tuning = with_clef(tuning, field)
    # Highland pipes play A mixolydian, whichever signature is printed.
    text = re.sub("^ *H[Pp]", "Amix", _CLEF.sub("", _SETTING.sub("", field)))
    named, signature = _KEY.match(text), dict(zip(SEMITONES, tuning.signature, strict=True))
    mode = (named[3] or named[4] or "")[:3].lower() if named else ""
    if named and mode not in _MODES and named[4]:
        mode = ""
    has_other_sign = named and not text[named.end(2) :][:1].isascii()
    if (
        mode not in _MODES
        or has_other_sign
        or (not named and re.match(r" *(?!none|exp)[A-Za-z]", text))
    ):
        raise InputError(f"the key {field.strip()[:20]!r} is not one like G, Bb, F#m or A dorian")
    if "exp" in text or "none" in text:
        signature = dict.fromkeys(SEMITONES, 0)
    elif named:
        sharps = _FIFTHS.index(named[1].upper()) - 1 + 7 * raised_by(named[2]) + _MODES[mode]
        signature = {letter: raised_in_signature(letter, sharps) for letter in SEMITONES}
    for signs, letter in _ACCIDENTAL.findall(text):
        signature[letter.upper()] = raised_by(signs)
    written = None if "none" in text else tuning.written
    if named:
        tonic = Key.named(named[1] + named[2]).tonic
        third = _FIFTHS[(_FIFTHS.index(named[1].upper()) + 4) % 7]
        written = Key(tonic, (SEMITONES[third] + signature[third] - tonic) % 12 == 3)
    return tuning._replace(written=written, signature=tuple(signature.values()))


def step_of(note: str) -> int:
    """How many letters a note such as c' is above middle C."""
    octaves = note[0].islower() + note.count("'") - note.count(",")
    return "CDEFGAB".index(note[0].upper()) + 7 * octaves


def raised_by(signs: str) -> int:
    return sum(map(signs.count, "^#")) - sum(map(signs.count, "_b"))


def voice_name(field: str) -> str:
    found = _NAME.search(field)
    return name_from((found[1] or found[2] or "").replace("\\n", " ")) if found else ""


@lru_cache(256)
def meter_of(field: str) -> Signature | None:
    """None if the field is empty."""
    if found := _METER.findall(field[:100]):
        # Two signatures with no + between them take turns, and the first stands for both.
        terms = found if all(count.lstrip()[:1] == "+" for count, _ in found[1:]) else found[:1]
        return sum_of_signatures((beats_in(count), int(unit)) for count, unit in terms)
    if field.strip()[:1] in ("C", "c"):
        return (2, 2) if "|" in field else (4, 4)
    if field.strip().lower() in ("", "none"):
        return FREE_METER if field.strip() else None
    raise InputError(f"the meter {field.strip()[:20]!r} is not one like 3/4, C or none")


def unit_of(field: str) -> float:
    """An L: field, in pulses."""
    found = _FRACTION.match(field.strip())
    if not found or not int(found[1]) * int(found[2] or 1):
        raise InputError(f"the note length {field.strip()[:20]!r} is not one like 1/8")
    return WHOLE_NOTE * int(found[1]) / int(found[2] or 1)


def part_order(field: str) -> str:
    """A header's P: written out, as ABABC for (AB)2C. It is empty if the field is only a note."""
    order = re.sub(r"[.,\s]", "", field[:200])
    while len(order) <= limits.BARS and (found := _REPEATED_PARTS.search(order)):
        parts, times = found[1] or found[2], int(found[3] or 1)
        if len(order) + len(parts) * times > limits.BARS:
            raise limits.past(limits.BARS, "bars")
        order = order[: found.start()] + parts * times + order[found.end() :]
    return order if re.fullmatch("[A-Z]*", order) else ""
