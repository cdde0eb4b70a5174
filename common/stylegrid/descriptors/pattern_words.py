"""Patterns as a musician would say them. Their names in tables are shorter, and never change."""

from collections.abc import Callable, Sequence

from stylegrid.descriptors.patterns import LINE_FAMILIES, ROLES, decode

_VOICES = dict(zip(ROLES, ("the top voice", "an inner voice", "the lowest voice"), strict=True))
_INTERVALS = {
    "unison": "unison or octave", "semitone": "minor second", "step": "major second",
    "m2": "minor second", "M2": "major second", "m3": "minor third", "M3": "major third",
    "4": "fourth", "5": "fifth", "m6": "minor sixth", "M6": "major sixth", "m7": "minor seventh",
    "M7": "major seventh",
}  # fmt: skip
_CHORDS = {
    "unison": "a bare unison or octave",
    "5": "an open fifth",
    "M3 5": "a major triad in root position",
    "m3 5": "a minor triad in root position",
    "m3 m6": "a major triad in first inversion",
    "M3 M6": "a minor triad in first inversion",
    "m3 M6": "a diminished triad in first inversion",
    "4 M6": "a major six-four chord",
    "4 m6": "a minor six-four chord",
    "M3 5 m7": "a dominant seventh in root position",
    "m3 5 m7": "a minor seventh chord in root position",
    "m3 tritone M6": "a diminished seventh",
}


def indefinite(noun: str) -> str:
    return (
        noun
        if noun.startswith(("two", "three"))
        else f"{'an' if noun[0] in '8aeio' else 'a'} {noun}"
    )


def note_value(name: str) -> str:
    """From one of the VALUE_NAMES."""
    name = name.replace("8th", "eighth")
    return indefinite(name if name.endswith(("breve", "long")) else f"{name} note")


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(items[:-1]), items[-1]]))


def _move(step: str, ending: str = "ing") -> str:
    down, up, same = (
        ("falls", "rises", "repeats") if ending == "s" else ("falling", "rising", "repeating")
    )
    step = step.replace("step", "whole tone").replace("same note", f"{same} its note")
    return step.replace("down", down).replace("up", up)


def _interval(name: str) -> str:
    size, crossed, _ = name.partition(" (crossed)")
    return indefinite(_INTERVALS.get(size, size)) + " with the voices crossed" * bool(crossed)


def _apart(name: str) -> str:
    distance, crossed, _ = name.partition(", crossed")
    sizes = (indefinite(size.replace("step", "whole tone")) for size in distance.split(" + "))
    words = "in unison" if distance == "unison" else f"{' and '.join(sizes)} apart"
    return words + ", having crossed" * bool(crossed)


def _chord(name: str) -> str:
    return _CHORDS.get(name) or f"{_listed([*map(_interval, name.split())])} over the bass"


def _length(name: str) -> str:
    value, rest, _ = name.partition(" with a rest")
    return f"a note and a rest that fill {note_value(value)}" if rest else note_value(value)


def _gesture(name: str) -> str:
    value, step = name.split(" then ")
    return f"{note_value(value)} that {_move(step, 's').replace('repeats its note', 'is repeated')}"


def _arrival(name: str) -> str:
    size, mover = name.rstrip(")").split(" (")
    return f"{_interval(size)} as {'' if mover == 'both move' else 'the '}{mover}"


def _texture(name: str) -> str:
    states = {"rests": "silent", "holds": "held", "moves": "moving"}
    top, inner, lowest = (states[one.split()[1]] for one in name.split(" + "))
    return f"the top voice {top}, the inner ones {inner} and the lowest {lowest}"


def _attacks(moving: str, resting: str) -> str:
    begin = "1 voice begins" if moving == "1" else f"{moving} voices begin"
    silent = {"0": "none is", "1": "1 is"}.get(resting, f"{resting} are")
    return f"moments when {begin} a note and {silent} silent"


def _run(
    wording: str, each: Callable[[str], str] = str, then: str = ", then "
) -> Callable[..., str]:
    return lambda *names: wording.replace("…", then.join(map(each, names)))


_NOTES, _PAIRS, _CHORD = "notes", "intervals between voices", "chords"
_IN_A_LINE: dict[str, tuple[str, Callable[..., str]]] = {
    "steps": ("notes of that voice", _run("{voice} …", _move)),
    "lengths": ("notes of that voice", _run("in {voice}, …", _length)),
    "gestures": ("notes of that voice", _run("in {voice}, …", _gesture, " to ")),
    "pitches": ("notes of that voice", _run("the note … in {voice}")),
}
_FIGURE = "the figure “a note, …” in all the notes as they come"
_WORDING: dict[str, dict[str, tuple[str, Callable[..., str]]]] = {
    **dict.fromkeys(LINE_FAMILIES, _IN_A_LINE),
    "vertical": {
        "distances": (_PAIRS, _run("two voices …", _apart)),
        "harmonies": (_PAIRS, _run("two voices sounding …", _interval)),
        "arrivals": (_PAIRS, _run("two voices reaching …", _arrival)),
        "spacings": (
            _PAIRS,
            lambda a, b, size: (
                f"{_VOICES[a]} and {_VOICES[b].replace('an', 'another', a == b)} {_apart(size)}"
            ),
        ),
        "progressions": (
            _PAIRS,
            lambda a, b, step: (
                f"two voices going from {_interval(a)} to {_interval(b)} as the lower "
                + _move(step, "s").replace("repeats", "keeps")
            ),
        ),
        "chords": (_CHORD, _run("…", _chord)),
        "changes": (
            _CHORD,
            lambda a, b, step: (
                f"{_chord(a)}, then {_chord(b)}, as the bass "
                + _move(step, "s").replace("repeats", "keeps")
            ),
        ),
        "textures": (_CHORD, _run("…", _texture, "; then ")),
        "attacks": (_CHORD, _attacks),
    },
    "tune": {
        "degrees": (_NOTES, _run("the melody on scale degrees …", then="–")),
        "outlines": (_NOTES, _run("the melody on scale degrees …, perhaps with repeats", then="–")),
        "stresses": (_NOTES, _run("the melody on scale degree …")),
        "contours": (_NOTES, _run("the melodic contour of …", then=", ")),
        "places": (
            "runs of notes",
            lambda *names: f"the melody on scale degrees {'–'.join(names[:-1])}, {names[-1]}",
        ),
    },
    "figures": {
        "steps": (_NOTES, _run(_FIGURE, then=", ")),
        "pitches": (_NOTES, _run("… in any voices", then=" with or before ")),
        "paced": (
            _NOTES,
            lambda *names: (
                _run(_FIGURE, then=", ")(*names[:-1])
                + f", with the next attack about {names[-1]} note later".replace(
                    "breve note", "breve"
                )
            ),
        ),
        "placed": (
            _NOTES,
            lambda step, octave: f"{_FIGURE.replace('…', step)}, ending in {octave}",
        ),
        "held": (
            _NOTES,
            lambda pitch, length: (
                f"the note {pitch} held for about {note_value(length.split()[1])}"
            ),
        ),
    },
}
"""By family and kind: what a pattern is counted among, and its words from its symbols' names."""


def pattern_words(code: int) -> tuple[str, str]:
    """A phrase, and the unit of its amount.

    >>> from stylegrid.descriptors.pattern_words import pattern_words
    >>> pattern_words(6 << 32 | 16 * 13 + 10)
    ('in the top voice, a whole note that is repeated', 'per 100 notes of that voice')
    """
    family, kind, names = decode(code)
    among, say = _WORDING[family][kind]
    voice = dict(zip(LINE_FAMILIES, _VOICES.values(), strict=True)).get(family)
    return say(*names).format(voice=voice), f"per 100 {among}"
