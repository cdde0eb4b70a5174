"""Which part of a file is the melody.

Each part is scored by what marks a tune in any style: it is one line, in a singing register, over
the other parts, present for much of the piece, moving by step in a varied rhythm. Words sung to
it, its name and its instrument add to that. Scores are on a log-odds scale.

Among like instruments, such as a quartet or a choir, every part has the marks of a tune. There the
first or highest leads, unless names, words or a long silence speak against it. Otherwise, where a
part lies in the file counts for nothing. A part that the file marks as the lead outranks all this.
"""

from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.errors import InputError
from stylegrid.music.analysis.part_names import (
    family_named,
    name_score,
    names_drums,
    names_top_voice,
    words_of,
)
from stylegrid.music.analysis.skyline import skyline
from stylegrid.music.sheet import Part, part_label, rounded
from stylegrid.music.voices import Line

_MOST_CANDIDATES = 128
_TWO_BARS = 96
_PROBES = 512

TOP = "top"

_LEAD_OF_THE_FIRST = 2.5
# More than all other cues together.
_WEIGHT_OF_A_MARK = 40
# General MIDI basses, timpani, pads and effects, and percussion and noises.
_BACKING_PROGRAMS = {*range(32, 40), 47, *range(88, 104), *range(115, 128)}

_REASONS = {
    "marked": "the file marks it as the lead",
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
    "leader": "the first of like instruments",
}


class Selection(NamedTuple):
    """`confidence` is the part's share of the odds: 1 with no rival, 0.5 with an equal one."""

    part: Part
    line: Line
    reason: str
    confidence: float


def is_drums(part: Part) -> bool:
    return part.drums or names_drums(part.name)


def select_melody(
    parts: list[Part], track: int | str | None = None, channel: int | None = None
) -> Selection:
    """The melody among `parts`. A `track` that the user gave is a number, a name or TOP."""
    candidates = _candidates(parts, track, channel)
    if track == TOP:
        # A few high notes do not make a part the top one.
        present = [part for part in candidates if 8 * len(part) >= max(map(len, candidates))]
        lines = [skyline(part) for part in present]
        highest = int(np.argmax([line.pitch.mean() for line in lines]))
        return Selection(present[highest], lines[highest], "the highest part, as asked", 1.0)
    lines = [skyline(part) for part in candidates]
    if len(candidates) == 1:
        given = track is not None or channel is not None
        return Selection(
            candidates[0], lines[0], "as asked" if given else "the only pitched part", 1.0
        )
    cues = _cues(candidates, lines)
    _favour_leaders(candidates, lines, cues)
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


def _candidates(parts: list[Part], track: int | str | None, channel: int | None) -> list[Part]:
    if not parts:
        raise InputError("has no notes")
    asked = [part for part in parts if channel in (None, part.channel) or part.channel is None]
    if isinstance(track, int):
        asked = [part for part in asked if part.track == track]
    elif track not in (None, TOP):
        asked = _named(asked, str(track))
    if not asked:
        where = [f"track {track!r}"] * (track is not None)
        where += [f"channel {channel}"] * (channel is not None)
        found = "; ".join(part_label(one.track, one.channel, one.name) for one in parts[:8])
        raise InputError(f"has no notes on {' '.join(where)}; counting from 0, it has {found}")
    # A channel that the user names is taken even if it is the one for drums.
    pitched = [part for part in asked if channel is not None or not is_drums(part)]
    if not pitched:
        raise InputError("has only drums" + ("" if track is None else f" on track {track}"))
    if len(pitched) > _MOST_CANDIDATES:
        return sorted(pitched, key=len)[-_MOST_CANDIDATES:]
    return pitched


def _named(parts: list[Part], name: str) -> list[Part]:
    """Those with this very name, or else with all its words in theirs."""
    wanted = words_of(name)
    same = [part for part in parts if wanted and words_of(part.name) == wanted]
    return same or [part for part in parts if wanted and set(words_of(part.name)) >= set(wanted)]


def _family(part: Part) -> str | None:
    """What like instruments share. The unnamed staves of a score are alike; MIDI tracks are not."""
    if family := family_named(part.name):
        return family
    name = " ".join(words_of(part.name))
    if part.program in (40, 41, 42, 43) and not name:
        return "strings"
    stem = _stem(part)
    return (
        stem
        if part.channel is None or (stem != name and part.program and "track" not in stem)
        else None
    )


def _stem(part: Part) -> str:
    return " ".join(word for word in words_of(part.name) if not word.isdigit())


def _favour_leaders(parts: list[Part], lines: list[Line], cues: list[dict[str, float]]) -> None:
    families = [_family(part) for part in parts]
    for family in set(families) - {None}:
        members = [at for at, own in enumerate(families) if own == family]
        members = [at for at in members if cues[at]["presence"] > -2.5 and cues[at]["name"] >= 0]
        if len(members) < 2 or len({cues[at]["marked"] for at in members}) > 1:
            continue
        height = {at: float(lines[at].pitch.mean()) for at in members}
        leader = max(members, key=height.__getitem__)
        high = [at for at in members if height[at] >= height[leader] - 3]
        tops = [at for at in members if family == "voices" and names_top_voice(parts[at].name)]
        if (tops or parts[leader].channel is None) and (tops or members)[0] in high:
            leader = (tops or members)[0]
        # A numeral ranks a part only among those of its name: Altus I is still an alto.
        namesakes = tops or [at for at in members if _stem(parts[at]) == _stem(parts[leader])]
        first = next((at for at in namesakes if "1" in words_of(parts[at].name)), leader)
        leader = first if first in high else leader

        # In a choir every part is sung, whichever has the words, and "cantus" is only a voice.
        is_sung = family == "voices" or cues[leader]["words"] > 0
        weak = {at: sum(cues[at].values()) - cues[at]["words"] * (not is_sung) for at in members}
        for at in members:
            is_named = cues[at]["name"] > 4 and "cantus" not in words_of(parts[at].name)
            weak[at] -= cues[at]["name"] * is_named
        rival = max(weak[at] for at in members if at != leader)
        cues[leader]["leader"] = max(rival + _LEAD_OF_THE_FIRST - weak[leader], 0)


def holds_accompaniment(part: Part, line: Line) -> bool:
    """Whether a part has a tune with its accompaniment, which then fills the tune's rests."""
    if len(line.onset) > 0.8 * len(part):
        return False
    low, high = np.sort(part.pitch)[len(part) * np.array([1, 19]) // 20]
    falls = np.abs(np.diff(line.pitch)) > 9
    return bool(high - low >= 19 and _share(falls) >= 0.08)


def _same_tune(one: Line, other: Line) -> bool:
    return np.array_equal(one.onset, other.onset) and not np.any((one.pitch - other.pitch) % 12)


def _cues(parts: list[Part], lines: list[Line]) -> list[dict[str, float]]:
    """What each kind of evidence adds to each part's score."""
    active = np.array([len(np.unique(line.onset // _TWO_BARS)) for line in lines])
    presence = active / active.max()
    on_top = _share_on_top(lines)
    loudness = np.array([0 if part.velocity is None else part.velocity.mean() for part in parts])
    loudness = np.clip((loudness - loudness.max()) / 20, -1, 0)
    most_marks = max(max(part.lead for part in parts), 0) or max(map(len, parts))
    cues = []
    for index, (part, line) in enumerate(zip(parts, lines, strict=True)):
        leaps, waits = np.abs(np.diff(line.pitch)), np.diff(line.onset)
        low, centre, high = np.sort(line.pitch)[len(line.pitch) * np.array([1, 10, 19]) // 20]
        # A tune in octaves is still one line.
        sounds = len(np.unique(rounded(part.start) * 12 + part.pitch % 12))
        steps, repeats = _share((leaps > 0) & (leaps <= 2)), min(_share(leaps == 0), 0.3)
        cues.append(
            {
                "marked": _WEIGHT_OF_A_MARK * max(part.lead / most_marks, -1),
                "name": name_score(part.name),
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
                "leader": 0.0,
            }
        )
    return cues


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
