"""A melody as it was read, drawn so that a wrong track, key or bar line can be seen."""

import math
import warnings
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from stylegrid.analysis.tables.output import check_output
from stylegrid.corpus.corpus import Corpus
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.paper import degree
from stylegrid.errors import InputError
from stylegrid.files import replacing
from stylegrid.music.piece import Piece
from stylegrid.music.sheet import part_label

_IN_KEY, _OUTSIDE_KEY = "#0072b2", "#d55e00"
_BARS_PER_ROW = 16
_MOST_ROWS = 12


def piano_roll(piece: Piece) -> Figure:
    """Pitch against bars, in rows like a score's systems."""
    bars, numbers, facts = len(piece.beats), piece.bar_numbers, piece.info
    per_row = min(_BARS_PER_ROW * math.ceil(bars / (_BARS_PER_ROW * _MOST_ROWS)), bars)
    rows = math.ceil(bars / per_row)
    figure = Figure(figsize=(12, 1.3 + 1.6 * rows), layout="constrained")
    summary = "{} · {key} ({key_source}) · {meter} · {notes} notes".format(
        part_label(facts["track"], facts["channel"]), **facts
    )
    figure.suptitle(f"{facts['file']}\n{summary}", x=0.01, ha="left", size=11, parse_math=False)
    for row, axes in enumerate(figure.subplots(rows, squeeze=False)[:, 0]):
        _draw(axes, piece, row * per_row, (row + 1) * per_row)
        lines = range(row * per_row, min((row + 1) * per_row, bars), -(-per_row // _BARS_PER_ROW))
        axes.set_xticks(lines, [str(numbers[line]) for line in lines], ha="left")
    axes.set_xlabel("bar")
    kinds = [
        Patch(color=_IN_KEY, label="in the key"),
        Patch(color=_OUTSIDE_KEY, label="outside it"),
    ]
    figure.legend(handles=kinds, loc="upper right", ncols=2, frameon=False)
    return figure


def _draw(axes: Axes, piece: Piece, first_bar: int, stop_bar: int) -> None:
    melody = piece.melody
    left, right = piece.in_bars(melody)
    low, high = melody.pitch - 0.5, melody.pitch + 0.5
    boxes = np.array([[left, low], [right, low], [right, high], [left, high]]).transpose(2, 0, 1)
    outside = np.diff(degree(Notes([piece])).index(np.arange(len(melody) + 1))) > 0
    shown = (right > first_bar) & (left < stop_bar)
    colours = np.where(outside, _OUTSIDE_KEY, _IN_KEY)[shown]
    notes = PolyCollection(list(boxes[shown]), facecolors=colours, edgecolors="white", lw=0.3)
    axes.add_collection(notes)
    bottom, top = melody.pitch.min() - 2, melody.pitch.max() + 2
    # Every C and G is named, or every C in a wide range.
    named = (0, 7) if top - bottom < 40 else (0,)
    ticks = [pitch for pitch in range(bottom, top + 1) if pitch % 12 in named] or [bottom + 2]
    names = "C C# D Eb E F F# G Ab A Bb B".split()  # noqa: SIM905
    axes.set_yticks(ticks, [f"{names[pitch % 12]}{pitch // 12 - 1}" for pitch in ticks])
    axes.set(xlim=(first_bar, stop_bar), ylim=(bottom, top), axisbelow=True)
    axes.grid(color="#dddddd", linewidth=0.6)
    axes.tick_params(length=0, labelsize=8)
    axes.spines[:].set_visible(False)


def save_piano_rolls(corpus: Corpus, path: Path) -> None:
    """Write a .png or .svg of a corpus's one melody, or a .pdf with a page for each."""
    suffix = path.suffix.lower()
    if suffix not in (".png", ".svg", ".pdf"):
        raise InputError(f"{path}: a piano roll is a .png, .svg or .pdf file")
    check_output(path, suffixes=(suffix,))
    if suffix != ".pdf" and len(corpus.pieces) > 1:
        raise InputError(f"{path}: holds one melody; for {len(corpus.pieces)}, name a .pdf file")
    figures = map(piano_roll, corpus.pieces)
    with replacing(path) as scratch, warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        if suffix == ".pdf":
            with PdfPages(scratch) as pages:
                for figure in figures:
                    pages.savefig(figure)
        else:
            next(figures).savefig(scratch, dpi=130)
