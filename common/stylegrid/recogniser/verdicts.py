"""The style of new melodies, as a whole and bar by bar."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from stylegrid.arrays import Floats, Ints
from stylegrid.descriptors import rich
from stylegrid.descriptors.models import describe_segments
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.point import WHOLE, Point
from stylegrid.descriptors.segments import cut
from stylegrid.music.melody import Melody
from stylegrid.recogniser.trained import Recogniser

PASSAGES = Point(16, 2.0)
"""Where a recogniser of whole melodies looks for its votes and its bars."""

_NOTES_AT_ONCE = 200_000


@dataclass(frozen=True)
class Verdict:
    """`counts` has, for each of the recogniser's styles, how many of its own segments got it.

    `style` is the one with the most, and the first by name on a tie; with no segment it is None.
    `votes` is each style's share of the windows at `voting_point`. `bars` has the style that most
    of the windows over each bar got, where a tie goes to `style`, and None where there is none.
    """

    style: str | None
    counts: tuple[int, ...]
    votes: dict[str, float]
    bars: tuple[str | None, ...]


def voting_point(recogniser: Recogniser) -> Point:
    """The recogniser's own point, or PASSAGES if it takes whole melodies and ignores length."""
    ignores_length = set(recogniser.descriptors) <= set(rich.MODELS["rich"])
    return PASSAGES if recogniser.point.omega == WHOLE and ignores_length else recogniser.point


def recognise(recogniser: Recogniser, melodies: Sequence[Melody]) -> list[Verdict]:
    """A verdict on each melody, which does not depend on the others."""
    verdicts, first, notes = [], 0, 0
    for stop, melody in enumerate(melodies, 1):
        notes += len(melody)
        if notes >= _NOTES_AT_ONCE or stop == len(melodies):
            verdicts += _recognise(recogniser, melodies[first:stop])
            first, notes = stop, 0
    return verdicts


def _recognise(recogniser: Recogniser, melodies: Sequence[Melody]) -> list[Verdict]:
    notes, voting = Notes(melodies), voting_point(recogniser)
    cuts = [cut(notes, point) for point in dict.fromkeys([recogniser.point, voting])]
    rows = np.concatenate([describe_segments(one, recogniser.descriptors) for one in cuts])
    answers = np.eye(len(recogniser.styles), dtype=np.int64)[recogniser.answer(rows)]
    own, windows = cuts[0], cuts[-1]
    counts = np.zeros((len(melodies), len(recogniser.styles)), np.int64)
    np.add.at(counts, own.melody, answers[: len(own)])
    ballots = answers[len(answers) - len(windows) :]
    bounds = windows.melody.searchsorted(np.arange(len(melodies) + 1))

    verdicts = []
    for index, melody in enumerate(melodies):
        its, winner = slice(*bounds[index : index + 2]), int(counts[index].argmax())
        length = math.ceil(melody.bars)
        bars = _bars(ballots[its], windows.start_bar[its], voting.omega or length, length, winner)
        votes = ballots[its].sum(axis=0) / max(len(ballots[its]), 1)
        verdicts.append(
            Verdict(
                recogniser.styles[winner] if counts[index].any() else None,
                tuple(counts[index].tolist()),
                dict(zip(recogniser.styles, votes.tolist(), strict=True)),
                tuple(recogniser.styles[bar] if bar >= 0 else None for bar in bars.tolist()),
            )
        )
    return verdicts


def _bars(ballots: Ints, starts: Floats, width: int, length: int, favourite: int) -> Ints:
    """The style number of each bar, or -1. A window votes for the bars whose middle it holds."""
    middles = np.arange(length) + 0.5
    running = np.concatenate([np.zeros((1, ballots.shape[1]), np.int64), ballots.cumsum(axis=0)])
    begun, ended = (starts.searchsorted(at, "right") for at in (middles, middles - width))
    votes = running[begun] - running[ended]
    preferred = 2 * votes + (np.arange(votes.shape[1]) == favourite)
    return np.where(votes.any(axis=1), preferred.argmax(axis=1), -1)
