"""The counts of patterns, beside a plain reading of their definitions."""

import math
from collections import Counter
from itertools import combinations, pairwise

import numpy as np
import pytest

from stylegrid.descriptors import patterns
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.sets import resolve_descriptor_set
from stylegrid.descriptors.window import WHOLE, Window
from stylegrid.music.formats import read_sheets
from stylegrid.music.making import ReadOptions
from stylegrid.music.packing import pack_piece, unpack_piece
from stylegrid.music.piece import make_piece
from tests.music.files import midi, played
from tests.tunes import random_notes

SIZES = [0, 1, 1, 2, 2, 3, 4, 5, 6, 6, 7, 7, 8]


def generic(step):
    return 9 + int(math.copysign(SIZES[abs(step)] if abs(step) < 13 else 9, step))


def plain_patterns(lines):
    """(family, name, symbols, first onset, last onset) for lines of (onset, duration, pitch)."""
    roles = [0] + [1] * (len(lines) - 2) + [2]

    def runs(family, name, items, lengths):
        for length in lengths:
            for at in range(len(items) - length + 1):
                symbols, firsts, lasts = zip(*items[at : at + length], strict=True)
                if None not in symbols:
                    yield family, name, symbols, firsts[0], lasts[-1]

    for role, line in zip(roles, lines, strict=True):
        family, items = patterns.LINE_FAMILIES[role], {"steps": [], "lengths": [], "gestures": []}
        for (onset, duration, pitch), (later, _, next_pitch) in pairwise(line):
            length = min(max(round(2 * math.log2((later - onset) / 1.5)), 0), 15)
            step = min(max(next_pitch - pitch, -13), 13) + 13
            symbols = step, length + 16 * (duration < 0.75 * (later - onset)), 16 * step + length
            for own, symbol in zip(items.values(), symbols, strict=True):
                own.append((symbol, onset, later))
        for name, own in items.items():
            yield from runs(family, name, own, (1, 2, 3))
        yield from runs(family, "pitches", [(pitch, at, at) for at, _, pitch in line], (1,))

    times = sorted({note[0] for line in lines for note in line})
    heard = {
        t: [next((n for n in line if n[0] <= t < n[0] + n[1]), None) for line in lines]
        for t in times
    }
    for i, j in combinations(range(len(lines)), 2):
        harmonies, arrivals, before = [], [], None
        for t in times:
            a, b = heard[t][i], heard[t][j]
            mover = bool(a and a[0] == t) + 2 * bool(b and b[0] == t)
            if mover:
                apart = a[2] - b[2] if a and b else None
                size = None if apart is None else SIZES[abs(apart) % 12]
                harmonies.append((a and b and abs(apart) % 12 + 12 * (apart < 0), t, t))
                arrivals.append((a and b and 3 * size + mover - 1, t, t))
                if a and b:
                    distance = min(max(apart, -13), 37) + 13
                    yield "vertical", "distances", (distance,), t, t
                    yield "vertical", "spacings", (roles[i], roles[j], distance), t, t
                    if before:
                        symbols = before[0], size, generic(b[2] - before[1])
                        yield "vertical", "progressions", symbols, before[2], t
                before = a and b and (size, b[2], t)
        yield from runs("vertical", "harmonies", harmonies, (2, 3))
        yield from runs("vertical", "arrivals", arrivals, (2, 3))
    chords, textures, basses = [], [], []
    for t in times:
        pitches = [note[2] for note in heard[t] if note]
        basses.append(min(pitches))
        chords.append((sum({1 << (pitch - min(pitches)) % 12 for pitch in pitches}) // 2, t, t))
        states = [0 if not note else 1 + (note[0] == t) for note in heard[t]]
        textures.append((9 * states[0] + 3 * max(states[1:-1], default=0) + states[-1], t, t))
        yield "vertical", "attacks", (states.count(2), states.count(0)), t, t
    yield from runs("vertical", "chords", chords, (1, 2))
    yield from runs("vertical", "textures", textures, (1, 2))
    for (a, b), (low, next_low) in zip(pairwise(chords), pairwise(basses), strict=True):
        yield "vertical", "changes", (a[0], b[0], (next_low - low + 5) % 12), a[1], b[1]


def stored(data, file_format="midi"):
    piece = make_piece(read_sheets(data, file_format)[0], ReadOptions(parts="all"))
    return unpack_piece(pack_piece(piece))


def counted(melody, window):
    segments = cut(Notes([melody]), window)
    table = resolve_descriptor_set("ngrams+vertical").describe(segments, plain=True)
    rows = [dict(zip(table.codes.tolist(), row, strict=True)) for row in table.sparse.toarray()]
    return segments.start_bar, [
        {code: count for code, count in row.items() if count} for row in rows
    ]


@pytest.mark.parametrize("seed", range(6))
def test_the_counts_equal_a_plain_reading(seed):
    rng = np.random.default_rng(seed)
    lines = [
        [
            (on + 96 * (at == 0), length, pitch - 7 * at)
            for on, length, pitch in random_notes(rng, 8)
        ]
        for at in range(2 + seed % 4)
    ]
    melody = stored(midi(*map(played, lines)))
    lines.sort(key=lambda line: -np.mean([note[2] for note in line]))
    found = [
        (patterns.encode(family, name, np.array(symbols)[:, None])[0], first, last)
        for family, name, symbols, first, last in plain_patterns(lines)
    ]
    for window in (WHOLE, Window(3, 1.0), Window(1, 1 / 3)):
        starts, rows = counted(melody, window)
        assert starts[0] < 1
        for start, row in zip(np.rint(48 * starts), rows, strict=True):
            end = start + 48 * (window.omega or 100)
            assert row == Counter(
                code for code, first, last in found if start <= first <= last < end
            )
    names = [patterns.pattern_name(code) for code in {int(one[0]) for one in found}]
    assert len(set(names)) == len(names)


def test_a_row_is_the_same_beside_other_pieces_and_many_other_segments():
    rng = np.random.default_rng(0)
    first, long, last = (
        stored(midi(*(played(random_notes(rng, bars)) for _ in range(3)))) for bars in (9, 400, 9)
    )
    model = resolve_descriptor_set("tune+ngrams+vertical+figures")
    segments = cut(Notes([first, long, last]), Window(16, 0.5))
    table = model.describe(segments)
    for number, piece in enumerate([first, long, last]):
        few = cut(Notes([piece]), Window(16, 16.0))
        rows = np.flatnonzero((segments.piece == number) & (segments.start_bar % 16 == 0))
        alone = model.describe(few).select(table.columns).sparse[: len(rows)]
        assert alone.nnz
        assert (alone != table.sparse[rows]).nnz == 0


@pytest.mark.parametrize(
    ("data", "file_format"),
    [
        (b"**kern\t**kern\n2C\t2e 2g 2cc\n2GG\t2d 2f 2b\n*-\t*-", "kern"),
        (b"L:1/2\nK:C\n[C,EGc][G,,DFB]|", "abc"),
    ],
)
def test_a_keyboards_chords_count(data, file_format):
    (row,) = counted(stored(data, file_format), WHOLE)[1]
    assert set(map(patterns.pattern_name, row)) >= {
        "over the bass: M3 5 to M3 5 m7, bass down a fourth",
        "two voices apart by: octave + minor seventh",
        "lowest: down a fourth",
        "top: half then down a semitone",
    }
