"""Which part of a file is the melody.

Each part is scored by what marks a tune in any style: it is one line, in a singing register, over
the other parts, present for much of the piece, moving by step in a varied rhythm. Words sung to
it, its name and its instrument add to that. Scores are on a log-odds scale, and where a part lies
in the file counts for nothing.
"""

import re
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.errors import InputError
from stylegrid.music.analysis.skyline import Line, skyline
from stylegrid.music.sheet import Part, rounded

_MOST_CANDIDATES = 128
_TWO_BARS = 96
_PROBES = 512

_DRUM_NAME = re.compile(
    r"(drums?|drum ?(kit|set)|perc(ussions?)?|batterie|bater.{1,2}a|schlagzeug|"
    r"kick|snare|(bass|kick|snare) ?drum|hi.?hats?|cymbals?)[\W\d]*"
)
# The first match counts, so that "backing vocals" and "countermelody" are no melodies.
_NAMES = [
    (-3.0, r"\bback|\bbg|counter|contre|contra.?canto|harmon(y|ies|ie)\b|accomp|acomp|begleit"),
    (6.0, r"\bm.{1,2}lod(?!ica|ic (tom|drum))|\bmel\b|\b(tune|theme|head|cantus)\b"),
    (-3.0, r"\bbass(o|e|es|i)?\b|\bbajo\b|\b(pads?|comp|comping|left|lh|perc)\b"),
    (-3.0, r"(?<!harpsi)(?<!clavi)chord|arpeg|(?<!steel )(?<!steel)drum"),
    (4.0, r"vocal|voice|\b(vox|vo[cz]e?|voix|canto|chant|singer|gesang|singstimme)\b"),
    (2.5, r"\b(lead|solo|sopran[oi]?)\b|^s$"),
    (1.5, r"\b(right|rh|treble)\b|\bviol[io]n[oe]? ?(i|1)\b|\b(1st|first) viol"),
    (1.0, r"\bsax|trumpet|cornet|flugel"),
]
# General MIDI basses, timpani, pads and effects, and percussion and noises.
_BACKING_PROGRAMS = {*range(32, 40), 47, *range(88, 104), *range(115, 128)}

_REASONS = {
    "name": "its name",
    "words": "the lyrics fall on its notes",
    "single": "a single line",
    "register": "a singing register",
    "top": "above the other parts",
    "presence": "plays through the piece",
    "steps": "moves by step",
    "rhythm": "a varied rhythm",
    "variety": "a varied line",
    "range": "a singable range",
    "loudness": "louder than the others",
    "instrument": "a melody instrument",
}


class Selection(NamedTuple):
    """`confidence` is the part's share of the odds: 1 with no rival, 0.5 with an equal one."""

    part: Part
    line: Line
    reason: str
    confidence: float


def is_drums(part: Part) -> bool:
    return part.drums or bool(_DRUM_NAME.fullmatch(part.name.casefold()))


def select_melody(
    parts: list[Part], track: int | None = None, channel: int | None = None
) -> Selection:
    """The melody among `parts`, on the `track` and `channel` that the user gave, if any."""
    candidates = _candidates(parts, track, channel)
    lines = [skyline(part) for part in candidates]
    if len(candidates) == 1:
        given = track is not None or channel is not None
        reason = "given in the label table" if given else "the only pitched part"
        return Selection(candidates[0], lines[0], reason, 1.0)
    cues = _cues(candidates, lines)
    scores = np.array([sum(found.values()) for found in cues])
    best, second = np.argsort(-scores, kind="stable")[:2]
    # A part that doubles the chosen one is no rival.
    rivals = [not _same_tune(lines[best], line) for line in lines]
    confidence = 1 / (1 + np.exp(scores[rivals] - scores[best]).sum())
    leads = {kind: cues[best][kind] - cues[second][kind] for kind in _REASONS}
    reasons = [kind for kind in sorted(leads, key=lambda kind: -leads[kind]) if leads[kind] > 0.1]
    reason = ", ".join(_REASONS[kind] for kind in reasons[:3]) or "a near tie"
    reason += f" (next best: {candidates[second]})"
    return Selection(candidates[best], lines[best], reason, round(float(confidence), 3))


def _candidates(parts: list[Part], track: int | None, channel: int | None) -> list[Part]:
    if not parts:
        raise InputError("has no notes")
    asked = [
        part
        for part in parts
        if track in (None, part.track) and (channel in (None, part.channel) or part.channel is None)
    ]
    if not asked:
        where = [f"track {track}"] * (track is not None)
        where += [f"channel {channel}"] * (channel is not None)
        found = "; ".join(map(str, parts[:8]))
        raise InputError(f"has no notes on {' '.join(where)}; counting from 0, it has {found}")
    # A channel that the user names is taken even if it is the one for drums.
    pitched = [part for part in asked if channel is not None or not is_drums(part)]
    if not pitched:
        raise InputError("has only drums" + ("" if track is None else f" on track {track}"))
    if len(pitched) > _MOST_CANDIDATES:
        return sorted(pitched, key=len)[-_MOST_CANDIDATES:]
    return pitched


def _same_tune(one: Line, other: Line) -> bool:
    return np.array_equal(one.onset, other.onset) and not np.any((one.pitch - other.pitch) % 12)


def _cues(parts: list[Part], lines: list[Line]) -> list[dict[str, float]]:
    """What each kind of evidence adds to each part's score."""
    active = np.array([len(np.unique(line.onset // _TWO_BARS)) for line in lines])
    presence = active / active.max()
    on_top = _share_on_top(lines)
    loudness = np.array([part.velocity for part in parts])
    loudness = np.clip((loudness - loudness.max()) / 20, -1, 0)
    cues = []
    for index, (part, line) in enumerate(zip(parts, lines, strict=True)):
        leaps, waits = np.abs(np.diff(line.pitch)), np.diff(line.onset)
        low, centre, high = np.sort(line.pitch)[len(line.pitch) * np.array([1, 10, 19]) // 20]
        # A tune in octaves is still one line.
        sounds = len(np.unique(rounded(part.start) * 12 + part.pitch % 12))
        steps, repeats = _share((leaps > 0) & (leaps <= 2)), min(_share(leaps == 0), 0.3)
        cues.append(
            {
                "name": _name_score(part.name),
                "words": 16 * max(0, _sung_share(part.syllables, line.onset) - 0.5),
                "single": 5 * len(line.onset) / sounds,
                "register": -min(max(0, 58 - centre) / 3 + max(0, centre - 81) / 4, 6),
                "top": 1.5 * on_top[index],
                "presence": 2.5 * np.log(presence[index]),
                "steps": 4 * min(steps + repeats / 2, 0.65) - 4 * _share(leaps > 7),
                "rhythm": min(_entropy(np.rint(2 * np.log2(waits))), 1.5) * 1.5,
                "variety": min(_entropy(line.pitch % 12), 2.2) * 1.5,
                "range": -min(max(0, high - low - 12) / 5, 2),
                "loudness": loudness[index],
                "instrument": -2.0 * (part.program in _BACKING_PROGRAMS),
            }
        )
    return cues


def _name_score(name: str) -> float:
    words = name.casefold().replace("_", " ")
    return next((score for score, pattern in _NAMES if re.search(pattern, words)), 0.0)


def _share(found: np.ndarray) -> float:
    return np.count_nonzero(found) / max(len(found), 1)


def _entropy(values: np.ndarray) -> float:
    """In bits."""
    shares = np.unique(values, return_counts=True)[1] / max(len(values), 1)
    return float(-(shares * np.log2(shares)).sum())


def _sung_share(syllables: Floats, onsets: Ints) -> float:
    """How well syllables and notes pair up. A syllable needs a note more than a note needs one."""
    if len(syllables) < 8:
        return 0.0
    nearest = onsets.take(onsets.searchsorted(syllables - 1.5), mode="clip")
    met = np.abs(nearest - syllables) <= 1.5
    with_words = len(np.unique(nearest[met])) / len(onsets)
    return float(_share(met) * with_words**0.4)


def _share_on_top(lines: list[Line]) -> Floats:
    """For each line, the share of its sounding time in which no other is higher."""
    onsets = np.unique(np.concatenate([line.onset for line in lines]))
    probes = onsets[:: 1 + len(onsets) // _PROBES]
    sounding = np.full((len(lines), len(probes)), -1)
    for row, (onset, duration, pitch) in zip(sounding, lines, strict=True):
        note = onset.searchsorted(probes, "right") - 1
        heard = (note >= 0) & (probes < onset[note] + duration[note])
        row[heard] = pitch[note[heard]]
    playing = sounding >= 0
    highest = playing & (sounding == sounding.max(axis=0))
    shares: Floats = highest.sum(axis=1) / np.maximum(playing.sum(axis=1), 1)
    return shares
