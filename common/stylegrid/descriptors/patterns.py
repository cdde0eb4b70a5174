"""The kinds of pattern that are counted in a piece, and their names.

A pattern is a few symbols of one kind, such as two intervals in the lowest line. Its code is the
kind's place in KINDS and the symbols' places in their alphabets. Saved models hold codes, so these
lists may only grow at their ends.
"""

from collections.abc import Sequence
from itertools import product
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Ints

ROLES = ("top", "inner", "lowest")
LINE_FAMILIES = tuple(f"ngrams_{role}" for role in ROLES)

WIDEST_STEP = 13
GENERIC = np.array([0, 1, 1, 2, 2, 3, 4, 5, 6, 6, 7, 7, 8, 9])
"""For each number of semitones, its place in _GENERIC_SIZES."""

SIZE_NAMES = (
    "unison", "semitone", "step", "minor third", "major third", "fourth", "tritone", "fifth",
    "minor sixth", "major sixth", "minor seventh", "major seventh", "octave", "ninth or more",
)  # fmt: skip
_GENERIC_SIZES = (
    "unison", "second", "third", "fourth", "tritone", "fifth", "sixth", "seventh", "octave",
    "ninth or more",
)  # fmt: skip
VALUE_NAMES = (
    "32nd", "triplet 16th", "16th", "triplet 8th", "8th", "dotted 8th", "quarter", "dotted quarter",
    "half", "dotted half", "whole", "dotted whole", "breve", "dotted breve", "long", "dotted long",
)  # fmt: skip
_NOTE_NAMES = ("C", "C#", "D", "Eb", "E", "F", "F#", "G", "Ab", "A", "Bb", "B")
_FIGURES = ("m2", "M2", "m3", "M3", "4", "tritone", "5", "m6", "M6", "m7", "M7")


def _moves(sizes: Sequence[str]) -> list[str]:
    steps = [f"{'an' if size == 'octave' else 'a'} {size}" for size in sizes[1:]]
    return [*(f"down {one}" for one in steps[::-1]), "same note", *(f"up {one}" for one in steps)]


def _compound(semitones: int) -> str:
    octaves, rest = divmod(abs(semitones), 12)
    words = ["", "octave", "two octaves", "three octaves"][octaves], SIZE_NAMES[rest] * (rest > 0)
    return (" + ".join(filter(None, words)) or "unison") + ", crossed" * (semitones < 0)


STEP_NAMES, _GENERIC_STEPS = _moves(SIZE_NAMES), _moves(_GENERIC_SIZES)
_LENGTHS = [value + rest for rest in ("", " with a rest") for value in VALUE_NAMES]
PITCH_NAMES = [f"{_NOTE_NAMES[pitch % 12]}{pitch // 12 - 1}" for pitch in range(128)]
_GESTURES = [f"{value} then {step}" for step, value in product(STEP_NAMES, VALUE_NAMES)]
_DISTANCES = [_compound(semitones) for semitones in range(-13, 38)]
_HARMONIES = [size + crossed for crossed in ("", " (crossed)") for size in SIZE_NAMES[:12]]
_ARRIVALS = [
    f"{size} ({mover})"
    for size, mover in product(_GENERIC_SIZES, ("upper moves", "lower moves", "both move"))
]
_CHORDS = [
    " ".join(figure for bit, figure in enumerate(_FIGURES) if chord >> bit & 1) or "unison"
    for chord in range(2048)
]
_TEXTURES = [
    " + ".join(f"{role} {state}" for role, state in zip(ROLES, states, strict=True))
    for states in product(("rests", "holds", "moves"), repeat=3)
]


class Kind(NamedTuple):
    """`wording` has a {} for each symbol.

    `weight` is its say in the likeness of two segments: about the inverse of its variance between
    pieces in four repertoires, and twice that for the vertical kinds, which are fewer.
    """

    family: str
    wording: str
    alphabets: tuple[Sequence[str], ...]
    weight: float


def _runs(family: str, title: str, alphabet: Sequence[str], *weights: float) -> list[Kind]:
    """Runs of one, two… symbols, for each weight but 0."""
    return [
        Kind(family, f"{title}: " + ", ".join(["{}"] * n), (alphabet,) * n, weight)
        for n, weight in enumerate(weights, 1)
        if weight
    ]


def _named(family: str, **kinds: list[Kind]) -> dict[tuple[str, str, int], Kind]:
    return {(family, name, len(one.alphabets)): one for name in kinds for one in kinds[name]}


KINDS: dict[tuple[str, str, int], Kind] = {}
"""By family, name and number of symbols."""
for _family, _role in zip(LINE_FAMILIES, ROLES, strict=True):
    KINDS |= _named(
        _family,
        steps=_runs(_family, _role, STEP_NAMES, 13, 3.5, 2),
        lengths=_runs(_family, _role, _LENGTHS, 5, 3, 2),
        gestures=_runs(_family, _role, _GESTURES, 3, 1.5, 1),
        pitches=_runs(_family, _role, PITCH_NAMES, 4),
    )
KINDS |= _named(
    "vertical",
    distances=_runs("vertical", "two voices apart by", _DISTANCES, 28),
    harmonies=_runs("vertical", "two voices", _HARMONIES, 0, 15, 5),
    arrivals=_runs("vertical", "two voices", _ARRIVALS, 0, 9, 3.5),
    spacings=[Kind("vertical", "{} over {}: {}", (ROLES, ROLES, _DISTANCES), 11)],
    progressions=[
        Kind(
            "vertical",
            "two voices: {} to {}, lower {}",
            (_GENERIC_SIZES, _GENERIC_SIZES, _GENERIC_STEPS),
            10,
        )
    ],
    chords=_runs("vertical", "over the bass", _CHORDS, 12, 4),
    changes=[
        Kind(
            "vertical", "over the bass: {} to {}, bass {}", (_CHORDS, _CHORDS, STEP_NAMES[8:20]), 3
        )
    ],
    textures=_runs("vertical", "texture", _TEXTURES, 11, 6),
    attacks=[Kind("vertical", "voices: {} move, {} rest", ([*map(str, range(20))],) * 2, 13)],
)

TUNE_PARTS, WIDEST_FIGURE_STEP = 13, 25
_DEGREES = [*"1234567"]
_STRESSES = [
    degree + stress
    for degree, stress in product(_DEGREES, (" off the beat", " on a beat", " on a downbeat"))
]
_CONTOURS = ("a leap down", "a step down", "the same note", "a step up", "a leap up")
_PARTS = [f"about {part / (TUNE_PARTS - 1):.0%} of the way through" for part in range(TUNE_PARTS)]
KINDS |= _named(
    "tune",
    degrees=_runs("tune", "scale degrees", _DEGREES, 0, 0, 0, 2),
    outlines=_runs("tune", "scale degrees, leaving out repeats", _DEGREES, 0, 0, 0, 2),
    stresses=_runs("tune", "scale degrees", _STRESSES, 0, 0, 2),
    contours=_runs("tune", "contour", _CONTOURS, 0, 0, 0, 0, 2),
    places=[
        Kind("tune", "scale degrees " + "{}, " * n + "{}", (*[_DEGREES] * n, _PARTS), 2)
        for n in (2, 3)
    ],
)

_REACHES = [
    *(f"{'an' if size[0] == 'o' else 'a'} {size}" for size in SIZE_NAMES[:12]),
    "an octave",
    *(f"an octave and a {size}" for size in SIZE_NAMES[1:12]),
    "two octaves",
    "more than two octaves",
]
_FIGURE_STEPS = [
    *(f"down {size}" for size in _REACHES[:0:-1]),
    "the same note",
    *(f"up {size}" for size in _REACHES[1:]),
    *(f"with {size} above it" for size in _REACHES),
]
_DOUBLINGS = ("a 32nd", "a 16th", "an 8th", "a quarter", "a half", "a whole", "a breve")
_OCTAVES = [f"the octave from C{octave}" for octave in range(-1, 10)]
KINDS |= _named(
    "figures",
    steps=_runs("figures", "through all the notes", _FIGURE_STEPS, 2, 2, 2),
    pitches=_runs("figures", "through all the notes", PITCH_NAMES, 0, 2),
    paced=[
        Kind(
            "figures",
            "through all the notes: " + "{}, " * n + "and the next attack about {} later",
            (*[_FIGURE_STEPS] * n, _DOUBLINGS),
            2,
        )
        for n in (1, 2)
    ],
    placed=[Kind("figures", "through all the notes: {}, in {}", (_FIGURE_STEPS, _OCTAVES), 2)],
    held=[Kind("figures", "{} held for about {}", (PITCH_NAMES, _DOUBLINGS), 2)],
)

KIND_SHIFT = 32
_KEYS = list(KINDS)
_NUMBERS = {key: number for number, key in enumerate(KINDS)}


def encode(family: str, name: str, symbols: Sequence[Ints]) -> Ints:
    """The code of each pattern whose first, second… symbols these are."""
    key = family, name, len(symbols)
    codes = symbols[0].astype(np.int64, copy=False)
    for alphabet, later in zip(KINDS[key].alphabets[1:], symbols[1:], strict=True):
        codes = codes * len(alphabet) + later
    return codes + (_NUMBERS[key] << KIND_SHIFT)


def decode(code: int) -> tuple[str, str, list[str]]:
    """A pattern's family, the name of its kind, and those of its symbols."""
    key, rest = _KEYS[code >> KIND_SHIFT], code & (1 << KIND_SHIFT) - 1
    names = []
    for alphabet in KINDS[key].alphabets[::-1]:
        rest, symbol = divmod(rest, len(alphabet))
        names.append(alphabet[symbol])
    return key[0], key[1], names[::-1]


def pattern_name(code: int) -> str:
    """Its column's name in a table.

    >>> from stylegrid.descriptors.patterns import encode, np, pattern_name
    >>> pattern_name(encode("ngrams_lowest", "steps", [np.array([6]), np.array([15])])[0])
    'lowest: down a fifth, up a step'
    """
    return KINDS[_KEYS[code >> KIND_SHIFT]].wording.format(*decode(code)[2])
