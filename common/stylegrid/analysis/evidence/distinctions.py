"""What tells the styles apart: the best experiment's descriptors and patterns, each on its own."""

from typing import NamedTuple

import numpy as np

from stylegrid.analysis.statistics.findings import Findings
from stylegrid.arrays import Floats
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.registry import family_of, locate
from stylegrid.descriptors.segments import cut
from stylegrid.descriptors.separability import best_first, separability
from stylegrid.descriptors.sets import COMMON_PATTERNS, resolve_descriptor_set
from stylegrid.descriptors.table import Columns, Key
from stylegrid.descriptors.window import Window
from stylegrid.errors import InputError
from stylegrid.music.piece import Piece

_MOST, _EXAMPLE_BARS = 22, 8
_MOST_VALUES = 20_000_000


class Example(NamedTuple):
    """Some bars of a file, counted from 0, and those among them where the thing occurs."""

    file: int
    first: int
    stop: int
    marked: list[int]


class Distinction(NamedTuple):
    """`percentiles` are the 5th, 25th, 50th, 75th and 95th, by style number.

    `most` and `least` are the styles of the highest and lowest mean. The example is from the first.
    """

    name: str
    words: str
    unit: str
    separability: float
    percentiles: dict[int, Floats]
    most: int
    least: int
    example: Example


def ranking_window(findings: Findings) -> Window:
    """The best experiment's width, with segments that do not overlap."""
    omega = findings.bootstrap.top[0].omega
    return Window(omega, float(omega))


def distinctions(findings: Findings) -> list[Distinction]:
    """The most separable first. There are none if the model needs a plug-in that is missing."""
    window, study = ranking_window(findings), findings.study
    try:
        model = resolve_descriptor_set(findings.bootstrap.top[0].model)
        # Of a huge corpus, every so many files of each style.
        step = int(1 + window.counts(findings.bars).sum() * model.width // _MOST_VALUES)
        by_style = (np.flatnonzero(study.file_styles == one) for one in range(len(study.styles)))
        files = np.concatenate([own[::step] for own in by_style])
        segments = cut(Notes([findings.pieces[file] for file in files]), window)
        table = model.describe(segments).with_commonest(COMMON_PATTERNS)
    except InputError:
        return []
    owners = files[segments.piece]
    styles = study.file_styles[owners]
    if len(present := np.unique(styles).tolist()) < 2:
        return []
    scores, found = separability(table.dense, styles), []
    for column in best_first(scores)[:_MOST].tolist():
        key, values = table.keys[column], table.dense[:, column]
        spreads = {
            one: np.percentile(values[styles == one], [5, 25, 50, 75, 95]) for one in present
        }
        least, *_, most = sorted(present, key=lambda style: values[styles == style].mean())
        own = np.flatnonzero(styles == most)
        # A clear case, but no freak.
        row = own[values[own].argsort(kind="stable")[int(0.9 * len(own))]]
        file, family = int(owners[row]), family_of(key)
        bars = _example(findings.pieces[file], key, int(segments.start_bar[row]), window)
        named = family.label(key), family.words(key), family.unit(key).words
        found.append(
            Distinction(*named, float(scores[column]), spreads, most, least, Example(file, *bars))
        )
    return found


def _example(piece: Piece, key: Key, start: int, window: Window) -> tuple[int, int, list[int]]:
    """In the segment that starts at this bar."""
    bars = piece.bar_of(locate(piece, Columns((key,))).first)
    end = min(start + window.width_in(piece), len(piece.beats))
    by_bar = np.bincount(bars, minlength=end)[start:end]
    sums = np.convolve(by_bar, np.ones(min(_EXAMPLE_BARS, len(by_bar))), "valid")
    first = start + int(sums.argmax())
    # A measure of the whole segment can be seen only in the whole of it.
    stop = min(first + (_EXAMPLE_BARS if by_bar.any() else 4 * _EXAMPLE_BARS), end)
    return first, stop, sorted({*bars[(bars >= first) & (bars < stop)].tolist()})
