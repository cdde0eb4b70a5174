"""The pitch of an ABC note, from the K: and V: fields and the accidentals before it.

music21 takes `middle=d` for minor and a change of clef for C major, and it ignores a signature's
own accidentals and every transposition.
"""

import re

from stylegrid.errors import InputError
from stylegrid.music.key import Key

_FIFTHS = "FCGDAEB"
_SEMITONES = {letter: Key.named(letter).tonic for letter in _FIFTHS}
# Each mode's signature, in sharps from that of the major key on the same tonic.
_MODES = {"lyd": 1, "mix": -1, "dor": -2, "m": -3, "min": -3, "aeo": -3, "phr": -4, "loc": -5}
_MIDDLE_C = 60
_NOTE = re.compile(r"([_^=]*)[0-9/]*([A-Ga-g])([,']*)")
_ACCIDENTAL = re.compile(r"([_^=]{1,2})([A-Ga-g])")
_CLEF = re.compile(r"(?:treble|alto|tenor|baritone|bass)[1-5]?([+-]8)?|(?<!\S)([+-]8)")
_SHIFT = re.compile(r"(transpose|octave)=([+-]?[0-9]{1,2})")
_SETTING = re.compile(r"(?<!\S)[a-z]+=\S*")
_KEY = re.compile(r"\s*([A-G]|[a-g](?=[#b]?m?\b))([#b]?)\s*([A-Za-z]{0,3})")


class Pitches:
    """One voice's pitches, read in order. `key` is the sounding key, if one has been named."""

    def __init__(self) -> None:
        self._written: Key | None = None
        self._signature: dict[str, int] = {}
        self._in_bar: dict[str, int] = {}
        self._shifts: dict[str, int] = {}

    @property
    def key(self) -> Key | None:
        if self._written is None:
            return None
        tonic = self._written.tonic + sum(self._shifts.values())
        return Key(tonic % 12, self._written.minor)

    def start_bar(self) -> None:
        self._in_bar = {}

    def read_field(self, field: str) -> None:
        """Take in the text after K:. What it leaves out stays as it was."""
        for clef in _CLEF.finditer(field):
            self._shifts["clef"] = 12 * int(clef[1] or clef[2] or 0) // 8
        for name, amount in _SHIFT.findall(field):
            self._shifts[name] = int(amount) * (12 if name == "octave" else 1)
        # Highland pipes play A mixolydian, whichever signature is printed.
        field = re.sub("^ *H[Pp]", "Amix", _CLEF.sub("", _SETTING.sub("", field)))
        named = _KEY.match(field)
        if "exp" in field or "none" in field:
            self._signature = {}
        elif named:
            sharps = _FIFTHS.index(named[1].upper()) - 1 + 7 * _raised(named[2])
            sharps += _MODES.get(named[3].lower(), 0)
            self._signature = {letter: (sharps - at + 6) // 7 for at, letter in enumerate(_FIFTHS)}
        for signs, letter in _ACCIDENTAL.findall(field):
            self._signature[letter.upper()] = _raised(signs)
        if named:
            tonic = Key.named(named[1] + named[2]).tonic
            third = _FIFTHS[(_FIFTHS.index(named[1].upper()) + 4) % 7]
            above = _SEMITONES[third] + self._signature.get(third, 0) - tonic
            self._written = Key(tonic, above % 12 == 3)

    def of(self, sound: str, held: dict[int, int]) -> dict[int, int]:
        """The MIDI pitches of a note or chord, by their place on the staff.

        `held` has those that are tied to it, since a tie carries an accidental over a bar line.
        """
        pitches = {}
        for signs, written, octaves in _NOTE.findall(sound):
            letter = written.upper()
            octave = written.islower() + octaves.count("'") - octaves.count(",")
            place = _MIDDLE_C + 12 * octave + _SEMITONES[letter]
            if signs:
                self._in_bar[letter] = _raised(signs)
            raised = self._in_bar.get(letter, self._signature.get(letter, 0))
            pitch = place + raised + sum(self._shifts.values())
            if not 0 <= pitch < 128:
                raise InputError("has a note beyond the range of MIDI")
            pitches[place] = pitch if signs else held.get(place, pitch)
        return pitches


def _raised(signs: str) -> int:
    return sum(map(signs.count, "^#")) - sum(map(signs.count, "_b"))
