"""The key in force at each note: as the file has it, or as the notes have it."""

import math
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from stylegrid.arrays import Ints
from stylegrid.music.estimation import key_scores
from stylegrid.music.key import Key
from stylegrid.music.line import Line
from stylegrid.music.sheet import KeyEvent, Part, rounded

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
    passages = _Passages(line, parts)
    written = {} if mode == "estimate" else _written(events, track, line.onset)
    if not written:
        scores = passages.scores(0, len(line.onset))
        return [Span(0, max(scores, key=scores.__getitem__), "estimate")]
    spans = []
    for (first, rivals), stop in zip(
        written.items(), [*list(written)[1:], len(line.onset)], strict=True
    ):
        rivals = rivals if mode == "auto" else rivals[:1]
        options = [event.key for event in rivals]
        options += [event.key.relative for event in rivals if not event.has_mode]
        if mode == "file" and len(options) == 1:
            spans.append(Span(first, options[0], "file"))
            continue
        scores = passages.scores(first, stop)
        key = max(options, key=scores.__getitem__)
        better = _better_key(key, scores, stop - first) if mode == "auto" else None
        spans.append(Span(first, better, "estimate", key) if better else Span(first, key, "file"))
    return spans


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
            rivals = reversed(stated[time].values())
            written[first] = sorted(rivals, key=lambda event: event.track != track)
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
    """The notes of all parts, to be weighed between two notes of the melody."""

    def __init__(self, line: Line, parts: list[Part]) -> None:
        self.line = line
        start = np.concatenate([part.start for part in parts])
        order = start.argsort(kind="stable")
        self.onset = rounded(start[order])
        self.duration = (np.concatenate([part.end for part in parts]) - start)[order]
        self.pitch = np.concatenate([part.pitch for part in parts])[order]

    def scores(self, first: int, stop: int) -> dict[Key, float]:
        onsets = self.line.onset
        to_the_end = stop == len(onsets)
        heard = slice(
            self.onset.searchsorted(onsets[first]) if first else 0,
            None if to_the_end else self.onset.searchsorted(onsets[stop]),
        )
        # A tune may end on the third or the fifth, but its bass seldom does.
        finals = [self.line.pitch[-1], *[self._last_bass()] * 2] if to_the_end else []
        notes = self.onset[heard], self.duration[heard], self.pitch[heard]
        return key_scores(*notes, np.array(finals, np.int64))

    def _last_bass(self) -> int:
        """The lowest note of the last sound."""
        sounding = self.onset + self.duration > self.onset[-1] + 1
        sounding[-1] = True
        return int(self.pitch[sounding].min())
