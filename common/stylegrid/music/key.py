"""A key, and its name."""

import re
from typing import NamedTuple

SEMITONES = dict(zip("CDEFGAB", (0, 2, 4, 5, 7, 9, 11), strict=True))
FIFTHS = {letter: place for place, letter in enumerate("FCGDAEB", -1)}
"""Each letter's place on the line of fifths, where a sharp adds 7."""

# Each mode's tonic, in fifths above that of the major key with the same signature.
_MODES = {"lydian": -1, "major": 0, "ionian": 0, "mixolydian": 1, "dorian": 2}
_MODES |= {"minor": 3, "aeolian": 3, "phrygian": 4, "locrian": 5}
_MAJOR_NAMES = ("C", "Db", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
_MINOR_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "G#", "A", "Bb", "B")
_NAME = re.compile(
    r"(?P<letter>[a-g])[ -]?(?:(?P<sharp>#|♯|sharp)|(?P<flat>b|♭|flat))?[ :_-]*"
    r"(?:(?P<major>(?-i:M)|maj|major)|(?P<minor>m|min|minor))?",
    re.IGNORECASE | re.ASCII,
)


def raised_in_signature(letter: str, sharps: int) -> int:
    """By how many semitones a key signature raises a letter. Flats are negative sharps."""
    return (sharps - FIFTHS[letter] + 5) // 7


def fifths_in(semitones: int) -> int:
    """How far a transposition moves along the line of fifths, if it takes the shortest way."""
    return (7 * semitones + 6) % 12 - 6


class Key(NamedTuple):
    """`tonic` is a pitch class: 0 is C."""

    tonic: int
    minor: bool

    def __str__(self) -> str:
        if self.minor:
            return f"{_MINOR_NAMES[self.tonic]} minor"
        return f"{_MAJOR_NAMES[self.tonic]} major"

    @property
    def relative(self) -> Key:
        """The other key with the same signature."""
        return Key((self.tonic + (3 if self.minor else 9)) % 12, not self.minor)

    def transposed(self, semitones: int) -> Key:
        return Key((self.tonic + semitones) % 12, self.minor)

    @classmethod
    def of_signature(cls, sharps: int, mode: str = "") -> tuple[Key, bool]:
        """Also whether the mode is a known one. A church mode is major or minor by its third."""
        above = _MODES.get(mode.strip().lower())
        return cls(7 * (sharps + (above or 0)) % 12, (above or 0) >= 2), above is not None

    @classmethod
    def named(cls, name: str) -> Key:
        """From `Bb`, `F#m`, `E flat minor` and the like. With no mode, the key is major."""
        # music21 writes a flat as a hyphen: "E- major".
        found = _NAME.fullmatch(re.sub(r"(?<=^[A-Ga-g])-(?= +[Mm])", "b", name.strip()))
        if not found:
            raise ValueError(f"not a key: {name!r}")
        tonic = SEMITONES[found["letter"].upper()] + bool(found["sharp"]) - bool(found["flat"])
        return cls(tonic % 12, bool(found["minor"]))
