"""Where each pattern occurs in one piece. docs/method.md defines them."""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations, product

import numpy as np

from stylegrid.arrays import Bools, Ints, distinct
from stylegrid.descriptors.family import Found, Places
from stylegrid.descriptors.patterns import GENERIC, LINE_FAMILIES, WIDEST_STEP, encode
from stylegrid.music.piece import Piece
from stylegrid.music.sheet import rounded
from stylegrid.music.voices import Line, Voices

MOST_PAIRED = 12
"""Only this many lines, those with the most notes, are compared in pairs."""

_SILENT = -1


def in_lines(role: int, piece: Piece) -> Iterator[Found]:
    """In the lines with one of the ROLES. The columns are the patterns' codes."""
    lines = piece.lines
    for number, own in enumerate(_roles(lines)):
        if own == role:
            for places, with_last in _in_line(lines[number], LINE_FAMILIES[role]):
                yield in_voices(piece, places, [number], with_last)


def between_lines(piece: Piece) -> Iterator[Found]:
    voices = piece.voices
    times, every = distinct(piece.voiced_onsets), range(len(voices.lines) + 1)
    for places, numbers in _between_lines(voices, times, _roles(voices.lines)):
        yield in_voices(piece, places, numbers)
    *chords, distances = (in_voices(piece, places, every) for places in _chords(voices, times))
    yield from chords

    def pair(at: int) -> Ints:
        pitch = piece.columns["pitch"][rows := distances.notes(at)].astype(np.int64)
        codes = encode("vertical", "distances", [(pitch - pitch.min()).clip(max=37) + 13])
        return rows.take([pitch.argmin(), (codes == distances.places.column[at]).argmax()])

    yield distances._replace(notes=pair)


def in_voices(
    piece: Piece, places: Places, numbers: Sequence[int], with_last: bool = True
) -> Found:
    """With all that these of the piece's voices sound from each first onset to the last."""

    def notes(at: int) -> Ints:
        views = (
            piece.voice_rows()
            if piece.has_all_parts
            else [("in_melody", piece.rows_of("in_melody"))]
        )
        onset, last = rounded(piece.columns["onset"]), places.last[at] + with_last
        return np.concatenate(
            [
                rows[
                    (onset[rows] < last)
                    & (onset[rows] + piece.columns[view][rows] > places.first[at])
                ]
                for number, (view, rows) in enumerate(views)
                if number in numbers
            ]
        )

    return Found(places, notes)


def _roles(lines: Sequence[Line]) -> list[int]:
    return [0, *[1] * (len(lines) - 2), 2][: len(lines)]


def classes_above(sets: Ints, pitch: Ints) -> Ints:
    """Sets of pitch classes, a bit for each, transposed so that this pitch is C."""
    return sets * 4097 >> pitch % 12 & 4095


def runs(
    key: tuple[str, str],
    symbols: Ints,
    times: Ints,
    lengths: Sequence[int],
    known: Bools | None = None,
) -> Iterator[Places]:
    """Each run of `known` symbols. With one more time than symbols, each leads to the next note."""
    for length in lengths:
        count = max(len(symbols) - length + 1, 0)
        codes = encode(*key, [symbols[at : at + count] for at in range(length)])
        found = Places.along(codes, times)
        if known is not None:
            whole = reduce(np.logical_and, (known[at : at + count] for at in range(length)))
            found = Places(*(column[whole] for column in found))
        yield found


def _generic_steps(steps: Ints) -> Ints:
    return np.asarray(np.sign(steps) * GENERIC[np.minimum(abs(steps), WIDEST_STEP)] + GENERIC[-1])


def _in_line(line: Line, family: str) -> Iterator[tuple[Places, bool]]:
    """Each with whether its last note belongs to it, or only ends the one before."""
    steps, gaps = (
        np.diff(line.pitch).clip(-WIDEST_STEP, WIDEST_STEP) + WIDEST_STEP,
        np.diff(line.onset),
    )
    # Two classes to each doubling, from a 32nd note.
    values = np.rint(2 * np.log2(gaps / 1.5)).astype(np.int64).clip(0, 15)
    rests = 4 * (gaps - line.duration[:-1]) > gaps
    for name, symbols in (
        ("steps", steps),
        ("lengths", values + 16 * rests),
        ("gestures", 16 * steps + values),
    ):
        yield from product(
            runs((family, name), symbols, line.onset, (1, 2, 3)), [name != "lengths"]
        )
    yield from product(runs((family, "pitches"), line.pitch, line.onset, (1,)), [True])


def _between_lines(
    voices: Voices, times: Ints, roles: list[int]
) -> Iterator[tuple[Places, Sequence[int]]]:
    """Each with the numbers of the voices that make it."""
    sizes = [-len(line.onset) for line in voices.lines]
    paired = sorted(np.argsort(sizes, kind="stable")[:MOST_PAIRED].tolist())
    pitches, moves = np.array([_sounding(voices.lines[at], times) for at in paired]).swapaxes(0, 1)
    roles = [roles[at] for at in paired]
    for upper, lower in combinations(range(len(paired)), 2):
        movers = moves[upper] + 2 * moves[lower]
        at = np.flatnonzero(movers)
        pair = pitches[upper, at], pitches[lower, at]
        found = _in_pair(*pair, movers[at] - 1, times[at], (roles[upper], roles[lower]))
        yield from product(found, [(paired[upper], paired[lower])])

    states = (pitches != _SILENT) + moves
    by_role = [states[np.equal(roles, role)].max(axis=0, initial=0) for role in range(3)]
    textures = 9 * by_role[0] + 3 * by_role[1] + by_role[2]
    yield from product(runs(("vertical", "textures"), textures, times, (1, 2)), [paired])
    counts = [moves.sum(axis=0), (pitches == _SILENT).sum(axis=0)]
    yield Places(encode("vertical", "attacks", counts), times, times), paired


def _sounding(line: Line, times: Ints) -> tuple[Ints, Ints]:
    """At each time, its pitch or _SILENT, and whether that note starts then."""
    note = line.onset.searchsorted(times, "right") - 1
    sounds = (note >= 0) & (times < (line.onset + line.duration)[note])
    return np.where(sounds, line.pitch[note], _SILENT), line.onset[note] == times


def _in_pair(
    upper: Ints, lower: Ints, movers: Ints, times: Ints, roles: tuple[int, int]
) -> Iterator[Places]:
    both, apart = (upper != _SILENT) & (lower != _SILENT), upper - lower
    simple, distances = abs(apart) % 12, apart.clip(-13, 37) + 13
    sizes = GENERIC[simple]
    yield from runs(("vertical", "distances"), distances, times, (1,), both)
    yield from runs(("vertical", "harmonies"), simple + 12 * (apart < 0), times, (2, 3), both)
    yield from runs(("vertical", "arrivals"), 3 * sizes + movers, times, (2, 3), both)
    spacing = [*(np.full(both.sum(), role) for role in roles), distances[both]]
    yield Places(encode("vertical", "spacings", spacing), times[both], times[both])
    at = np.flatnonzero(both[:-1] & both[1:])
    progression = [sizes[at], sizes[at + 1], _generic_steps(lower[at + 1] - lower[at])]
    yield Places(encode("vertical", "progressions", progression), times[at], times[at + 1])


def _chords(voices: Voices, times: Ints) -> Iterator[Places]:
    """The pitch classes over the lowest note that sounds, from every note of every part."""
    notes = voices.notes
    pitches, columns = np.unique(notes.pitch, return_inverse=True)
    changes = np.zeros((len(times) + 1, len(pitches)), np.int32)
    np.add.at(changes, (times.searchsorted(notes.onset), columns), 1)
    np.add.at(changes, (times.searchsorted(notes.onset + notes.duration), columns), -1)
    sounds = changes.cumsum(axis=0, dtype=np.int32)[:-1] > 0
    bass = pitches[sounds.argmax(axis=1)]
    classes = np.bitwise_or.reduce(sounds * (1 << pitches % 12).astype(np.int32), axis=1)
    chords = classes_above(classes, bass) >> 1
    yield from runs(("vertical", "chords"), chords, times, (1, 2))
    change = [chords[:-1], chords[1:], (np.diff(bass) + 5) % 12]
    yield Places(encode("vertical", "changes", change), times[:-1], times[1:])
    # The notes of chords are in no line, so their distances are taken from the bass.
    onset, _, pitch = voices.chord_notes
    above = pitch - bass[times.searchsorted(onset)]
    yield from runs(("vertical", "distances"), above.clip(0, 37) + 13, onset, (1,), above > 0)
