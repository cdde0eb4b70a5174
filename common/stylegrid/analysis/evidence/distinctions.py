"""What tells the styles apart: the best experiment's descriptors, each alone and all on a map."""

import math
from typing import NamedTuple

import numpy as np

from stylegrid.analysis.evidence.examples import Example, example_of
from stylegrid.analysis.evidence.similarity import Dot, PieceMap, piece_map
from stylegrid.analysis.statistics.findings import Findings
from stylegrid.arrays import Floats, Ints
from stylegrid.descriptors.amounts import amounts
from stylegrid.descriptors.cache import MOST_NOTES
from stylegrid.descriptors.notes import Notes, note_count
from stylegrid.descriptors.passages import Passage
from stylegrid.descriptors.registry import family_of
from stylegrid.descriptors.segments import Segments, cut
from stylegrid.descriptors.separability import best_first, separability
from stylegrid.descriptors.sets import (
    COMMON_PATTERNS,
    DescriptorSet,
    describe_pieces,
    resolve_descriptor_set,
)
from stylegrid.descriptors.table import FeatureTable
from stylegrid.descriptors.window import Window
from stylegrid.errors import InputError
from stylegrid.training.reference import placed

_MOST, _MOST_EXAMPLES = 22, 6
_MOST_VALUES, _MOST_PIECES = 20_000_000, 5000
_SAME = 0.65
"""Two descriptors say one thing if they correlate by so much within the styles."""


class Distinction(NamedTuple):
    """Amounts are in its `unit`. `percentiles` are the 5th, 25th, 50th, 75th and 95th, by style.

    `averages` are those of the highest style, which the `example` is from, and of the lowest.
    """

    name: str
    words: str
    unit: str
    separability: float
    percentiles: dict[int, Floats]
    averages: dict[str, float]
    example: Example | None


class Survey(NamedTuple):
    """The most separable come first. One that repeats an earlier one has no example."""

    distinctions: list[Distinction]
    map: PieceMap | None


def ranking_window(findings: Findings) -> Window:
    """The best experiment's width, with segments that do not overlap."""
    omega = findings.bootstrap.top[0].omega
    return Window(omega, float(omega))


def survey(findings: Findings) -> Survey:
    """It is empty if the model needs a plug-in that is missing."""
    window, study = ranking_window(findings), findings.study
    try:
        model = resolve_descriptor_set(findings.bootstrap.top[0].model)
        # Of a huge corpus, every so many files of each style.
        values = window.counts(findings.bars).sum() * model.width
        excess = note_count(findings.pieces) / MOST_NOTES, len(study.names) / _MOST_PIECES
        step = math.ceil(max(values / _MOST_VALUES, *excess))
        by_style = (np.flatnonzero(study.file_styles == one) for one in range(len(study.styles)))
        files = np.concatenate([own[::step] for own in by_style])
        pieces = [findings.pieces[file] for file in files]
        pieces += [piece for piece in findings.set_aside if not piece.style]
        segments = cut(Notes(pieces), window)
        table, _ = describe_pieces(pieces, window, model, jobs=None)
    except InputError:
        return Survey([], None)
    styles = study.file_styles[files[segments.piece[segments.piece < len(files)]]]
    if len(set(styles.tolist())) < 2:
        return Survey([], None)
    known, sizes = table.take(np.arange(len(styles))), segments.sizes
    dots = [Dot(one.name, one.style, one.source) for one, _ in segments.by_piece()]
    reference = placed(known, sizes[: len(files)][sizes[: len(files)] > 0])
    return Survey(
        _distinctions(model, segments, known, styles, study.styles),
        piece_map(dots, reference.locate(table, sizes[sizes > 0]), step),
    )


def _distinctions(
    model: DescriptorSet,
    segments: Segments,
    table: FeatureTable,
    styles: Ints,
    names: tuple[str, ...],
) -> list[Distinction]:
    common = table.with_commonest(COMMON_PATTERNS)
    measured, scores = (
        amounts(table).select(common.columns).dense,
        separability(common.dense, styles),
    )
    present, found = np.unique(styles).tolist(), []
    shown: list[Floats] = []
    for column in best_first(scores)[:_MOST].tolist():
        key, values = common.keys[column], measured[:, column]
        spreads = {
            one: np.percentile(values[styles == one], [5, 25, 50, 75, 95]) for one in present
        }
        means = np.bincount(styles, values) / np.bincount(styles).clip(1)
        least, *_, most = sorted(present, key=means.__getitem__)
        apart = (values - means[styles]) / max(float(np.linalg.norm(values - means[styles])), 1e-12)
        example, family = None, family_of(key)
        if len(shown) < _MOST_EXAMPLES and all(abs(apart @ one) < _SAME for one in shown):
            own = np.flatnonzero(styles == most)
            # A clear case, but no freak.
            row = own[values[own].argsort(kind="stable")[int(0.8 * len(own))]]
            piece, start = segments.notes.pieces[segments.piece[row]], segments.start_bar[row]
            stop = min(math.ceil(start) + segments.window.width_in(piece), len(piece.beats))
            example = example_of(Passage(piece, int(start), stop), model, key)
            shown += [apart] * bool(example)
        named = family.label(key), family.words(key), family.unit(key).words
        averages = {names[one]: float(means[one]) for one in (most, least)}
        found.append(Distinction(*named, float(scores[column]), spreads, averages, example))
    return found
