"""The key in force at each note: as the file has it, or as the notes have it.

The estimator is a logistic regression, the same at every transposition. It sees how long each pitch
class sounds in all, in the first eight bars and in the last four, and which one ends the music.
`benchmarks/key_weights.py` fits the weights.
"""

import math
from collections import defaultdict
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stylegrid.arrays import Bools, Floats, Ints
from stylegrid.music.key import Key
from stylegrid.music.sheet import KeyEvent, Part, rounded
from stylegrid.music.voices import Line

KEYS = [Key(tonic, minor) for minor in (False, True) for tonic in range(12)]

_BAR = 48
_FROM_TONIC = (np.arange(12)[:, None] + np.arange(12)) % 12

# By semitones above the tonic. Rows: in all, opening, close and last note; major, then minor.
# fmt: off
WEIGHTS = np.array([
    [  7.8,  -3.5,  -0.4,   0.5,   5.7,  -0.2,  -3.9,   4.9,  -1.4,  -1.2,  -3.0,   1.0],
    [  2.0,  -3.2,   0.6,  -1.1,   2.5,   0.1,  -2.4,   2.4,  -1.2,   0.1,  -3.2,   0.0],
    [  3.4,  -1.8,   0.4,  -0.6,   2.7,   0.6,  -2.5,   2.1,   0.9,   1.5,  -2.2,   0.6],
    [  0.7,  -1.0,  -0.7,  -0.4,   0.4,  -1.2,   0.4,  -0.3,  -0.7,  -0.4,   0.0,  -0.3],
    [  4.8,  -4.4,   0.1,   3.6,  -4.2,   0.5,  -4.8,   7.8,  -1.4,  -6.4,  -1.8,  -0.1],
    [  4.9,  -2.2,   1.1,   3.7,  -2.9,  -0.3,  -1.7,   3.4,   2.0,  -3.5,  -0.5,  -0.6],
    [  2.5,  -1.0,   0.6,   0.0,  -2.0,  -1.5,  -1.3,   2.6,  -0.4,  -3.8,  -1.3,   0.4],
    [  2.4,  -0.8,   0.8,   0.4,  -0.2,  -0.5,  -0.3,   1.3,  -0.6,  -0.3,   1.2,   0.2],
]).reshape(2, -1)
# fmt: on


def key_features(onset: Ints, duration: NDArray[Any], pitch: Ints, finals: Ints) -> Floats:
    """A row for each tonic, from notes in order, in pulses.

    `finals` are the pitches that end the music. A passage that goes on has none, and its close
    stands in for them.
    """
    classes, time = pitch % 12, np.minimum(duration, _BAR)
    opening = slice(onset.searchsorted(onset[0] + 8 * _BAR))
    close = slice(onset.searchsorted(onset[-1] - 4 * _BAR, "right"), None)
    shares = np.array(
        [np.bincount(classes[notes], time[notes], 12) for notes in (slice(None), opening, close)]
    )
    shares = shares / shares.sum(axis=1, keepdims=True).clip(1e-9)
    last = np.bincount(finals % 12, minlength=12) / len(finals) if len(finals) else shares[-1]
    return np.hstack([row[_FROM_TONIC] for row in (*np.sqrt(shares), last)])


def key_scores(onset: Ints, duration: NDArray[Any], pitch: Ints, finals: Ints) -> dict[Key, float]:
    """Each key's log-odds, up to a constant."""
    scores = WEIGHTS @ key_features(onset, duration, pitch, finals).T
    return dict(zip(KEYS, scores.ravel().tolist(), strict=True))


MODES = ("auto", "file", "estimate")

_C_MAJOR = Key(0, False)
# The log-odds by which the notes must favour another key. A sequencer writes C major when nobody
# chose a key and major when nobody chose a mode, so those are doubted sooner.
_ODDS_AGAINST_DEFAULT = 2.0
_ODDS_AGAINST_MODE = 2.0
_ODDS_AGAINST_CHOSEN = 6.0
# Fewer notes than this are weaker evidence, in proportion.
_FULL_EVIDENCE = 48


class Span(NamedTuple):
    """A key from note `first` of the melody until the next span."""

    first: int
    key: Key
    source: str
    overruled: Key | None = None


def key_spans(
    line: Line, track: int, parts: list[Part], events: list[KeyEvent], mode: str
) -> list[Span]:
    """The keys of the melody `line`, from `track`. All the pitched `parts` are evidence."""
    written = {} if mode == "estimate" else _written(events, track, line.onset)
    options = [_options(rivals if mode == "auto" else rivals[:1]) for rivals in written.values()]
    firsts = list(written) or [0]
    if mode == "file" and all(len(keys) == 1 for keys in options) and written:
        return [Span(first, keys[0], "file") for first, keys in zip(firsts, options, strict=True)]
    passages = _Passages(line, parts, firsts)
    if not written:
        scores, _ = passages.weigh(np.array([True]))
        return [Span(0, max(scores, key=scores.__getitem__), "estimate")]
    # Passages that are written in one key are weighed together: a return settles an opening.
    named = {event.key for rivals in written.values() for event in rivals if event.has_mode}
    settled = {}
    for keys in set(options):
        scores, notes = passages.weigh(np.array([other == keys for other in options]))
        key = max(keys, key=scores.__getitem__)
        better = _better_key(key, scores, notes) if mode == "auto" else None
        settled[keys] = (
            (better, "estimate", key)
            if better
            else (key, "file" if key in named else "signature", None)
        )
    return [Span(first, *settled[keys]) for first, keys in zip(firsts, options, strict=True)]


def _options(events: list[KeyEvent]) -> tuple[Key, ...]:
    keys = {event.key for event in events}
    return tuple(sorted(keys | {event.key.relative for event in events if not event.has_mode}))


def _written(events: list[KeyEvent], track: int, onsets: Ints) -> dict[int, list[KeyEvent]]:
    """For each note at which the written key changes, the events that state it, best first.

    At one pulse, each track's last event counts. The melody's own track comes first, as the others
    may be written for transposing instruments.
    """
    stated: defaultdict[int, dict[int, KeyEvent]] = defaultdict(dict)
    for event in events:
        stated[math.floor(event.time + 0.5)][event.track] = event
    written: dict[int, list[KeyEvent]] = {}
    for time in sorted(stated):
        first = int(onsets.searchsorted(time)) if written else 0
        if first < len(onsets):
            last_first = reversed(stated[time].values())
            written[first] = sorted(last_first, key=lambda event: event.track != track)
    changes, current = {}, None
    for first, rivals in written.items():
        if (rivals[0].key, rivals[0].has_mode) != current:
            changes[first], current = rivals, (rivals[0].key, rivals[0].has_mode)
    return changes


def _better_key(written: Key, scores: dict[Key, float], notes: int) -> Key | None:
    def lead(key: Key) -> float:
        return (scores[key] - scores[written]) * min(1, notes / _FULL_EVIDENCE)

    best = max(scores, key=scores.__getitem__)
    if written == _C_MAJOR:
        return best if lead(best) > _ODDS_AGAINST_DEFAULT else None
    minor = max(written.relative, Key(written.tonic, True), key=lead)
    is_minor = not written.minor and lead(minor) > _ODDS_AGAINST_MODE
    # A minor piece may well end in the major, and then its signature is the better witness.
    if lead(best) > _ODDS_AGAINST_CHOSEN and not (is_minor and minor.tonic == best.tonic):
        return best
    return minor if is_minor else None


class _Passages:
    """The notes of all parts, cut where the melody reaches each of its notes `firsts`."""

    def __init__(self, line: Line, parts: list[Part], firsts: list[int]) -> None:
        start = np.concatenate([part.start for part in parts])
        order = start.argsort(kind="stable")
        self.onset = rounded(start[order])
        self.duration = (np.concatenate([part.end for part in parts]) - start)[order]
        self.pitch = np.concatenate([part.pitch for part in parts])[order]
        self.passage = line.onset[firsts[1:]].searchsorted(self.onset, "right")
        self.melody_notes = np.diff([*firsts, len(line.onset)])
        in_last_sound = self.onset + self.duration > self.onset[-1] + 1
        in_last_sound[-1] = True
        # A tune may end on the third or the fifth, but its bass seldom does.
        self.finals = np.array([line.pitch[-1], *[self.pitch[in_last_sound].min()] * 2])

    def weigh(self, chosen: Bools) -> tuple[dict[Key, float], int]:
        """Each key's log-odds in the chosen passages, and how many notes the melody has there."""
        heard = chosen[self.passage]
        notes = self.onset[heard], self.duration[heard], self.pitch[heard]
        finals = self.finals if chosen[-1] else self.finals[:0]
        return key_scores(*notes, finals), int(self.melody_notes[chosen].sum())
