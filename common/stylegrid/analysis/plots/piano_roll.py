"""Piano rolls: of a melody as it was read, and of some moments of a free performance."""

import io
import math
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import matplotlib as mpl
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.collections import PolyCollection
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from stylegrid.analysis.tables.output import check_output
from stylegrid.arrays import Floats, Ints
from stylegrid.corpus.corpus import Corpus
from stylegrid.descriptors.notes import Notes
from stylegrid.descriptors.paper import degree
from stylegrid.descriptors.patterns import PITCH_NAMES
from stylegrid.errors import InputError
from stylegrid.files import replacing
from stylegrid.music.analysis.performance import PULSES_PER_SECOND
from stylegrid.music.piece import Piece
from stylegrid.music.places import bar_labels
from stylegrid.music.sheet import part_label

_IN_KEY, _OUTSIDE_KEY = "#0072b2", "#d55e00"
_BARS_PER_ROW = 16
_MOST_ROWS = 12
_SUSTAIN = 64


def piano_roll(piece: Piece) -> Figure:
    """Pitch against bars, in rows like a score's systems."""
    bars, melody, facts = len(piece.beats), piece.melody, piece.info
    per_row = min(_BARS_PER_ROW * math.ceil(bars / (_BARS_PER_ROW * _MOST_ROWS)), bars)
    rows = math.ceil(bars / per_row)
    figure = Figure(figsize=(12, 1.3 + 1.6 * rows), layout="constrained")
    summary = "{} · {key} ({key_source}) · {meter} · {notes} notes".format(
        part_label(facts["track"], facts["channel"]), **facts
    )
    figure.suptitle(f"{facts['file']}\n{summary}", x=0.01, ha="left", size=11, parse_math=False)
    outside = np.diff(degree(Notes([piece])).index(np.arange(len(melody) + 1))) > 0
    colours, (left, right) = np.where(outside, _OUTSIDE_KEY, _IN_KEY), piece.in_bars(melody)
    for row, axes in enumerate(figure.subplots(rows, squeeze=False)[:, 0]):
        first, stop = row * per_row, (row + 1) * per_row
        own = (right > first) & (left < stop)
        _draw(
            axes, piece, range(first, stop), left[own], right[own], melody.pitch[own], colours[own]
        )
        _name_pitches(axes, melody.pitch)
    axes.set_xlabel("time" if piece.is_free else "bar")
    kinds = [
        Patch(color=_IN_KEY, label="in the key"),
        Patch(color=_OUTSIDE_KEY, label="outside it"),
    ]
    figure.legend(handles=kinds, loc="upper right", ncols=2, frameon=False)
    return figure


def excerpt_svg(piece: Piece, bars: Sequence[int], marked: Ints) -> str:
    """All the notes of a free performance from the first bar to the last, and its pedal."""
    columns, lines = piece.columns, piece.bar_lines
    shown, figure = range(bars[0], bars[-1] + 1), Figure(figsize=(5.2, 2.3))
    axes = figure.add_axes((0.08, 0.12, 0.88, 0.86))
    times = columns["onset"], columns["onset"] + columns["duration"].clip(0.5)
    left, right = (np.interp(own, lines, np.arange(len(lines))) for own in times)
    rows = np.flatnonzero((right > shown.start) & (left < shown.stop))
    pitch, is_marked = columns["pitch"][rows].astype(np.int64), np.isin(rows, marked)
    colours = mpl.colors.to_rgba_array(np.where(is_marked, _OUTSIDE_KEY, "#1d2733"))
    if "velocity" in columns:
        colours[:, 3] = np.interp(columns["velocity"][rows], [20, 100], [0.2, 1])
    _draw(axes, piece, shown, left[rows], right[rows], pitch, colours)
    axes.scatter(left[rows][is_marked], pitch[is_marked], 60, _OUTSIDE_KEY, alpha=0.25, lw=0)
    _name_pitches(axes, pitch)
    seconds, _, depth = piece.pedal[piece.pedal[:, 1] == _SUSTAIN].T
    if len(seconds):
        pulses = (seconds - columns["onset_seconds"][0]) * PULSES_PER_SECOND + columns["onset"][0]
        at = np.interp(pulses, lines, np.arange(len(lines)))
        own = slice(max(at.searchsorted(shown.start) - 1, 0), at.searchsorted(shown.stop) + 1)
        bottom, top = axes.get_ylim()
        floor = bottom - (top - bottom) / 7
        heights = floor + (bottom - floor) * depth[own] / 127
        axes.fill_between(at[own], floor, heights, step="post", color="#b4c6d4", lw=0)
        axes.text(shown.start, floor, "Ped. ", ha="right", va="bottom", size=10, style="italic")
        axes.set_ylim(floor, top)
    with mpl.rc_context({"svg.fonttype": "none", "svg.hashsalt": "stylegrid"}):
        figure.savefig(text := io.StringIO(), format="svg", metadata={"Date": None})
    return text.getvalue()


def _draw(
    axes: Axes, piece: Piece, bars: range, left: Floats, right: Floats, pitch: Ints, colours: Any
) -> None:
    low, high = pitch - 0.5, pitch + 0.5
    boxes = np.array([[left, low], [right, low], [right, high], [left, high]]).transpose(2, 0, 1)
    axes.add_collection(PolyCollection(list(boxes), facecolors=colours, edgecolors="white", lw=0.3))
    labels = bar_labels(piece.bar_numbers, piece.first_second)
    lines = range(bars.start, min(bars.stop, len(labels)), -(-len(bars) // _BARS_PER_ROW))
    axes.set_xticks(lines, [labels[line] for line in lines], ha="left")
    axes.set(xlim=(bars.start, bars.stop), axisbelow=True)
    axes.grid(color="#dddddd", linewidth=0.6)
    axes.tick_params(length=0, labelsize=10)
    axes.spines[:].set_visible(False)


def _name_pitches(axes: Axes, pitches: Ints) -> None:
    """Every C and G, or every C in a wide range."""
    lowest, highest = int(pitches.min()), int(pitches.max())
    bottom, top = max(lowest - 2, 0), min(highest + 2, 127)
    named = (0, 7) if top - bottom < 40 else (0,)
    ticks = [pitch for pitch in range(bottom, top + 1) if pitch % 12 in named] or [lowest]
    axes.set_yticks(ticks, [PITCH_NAMES[pitch] for pitch in ticks])
    axes.set_ylim(bottom, top)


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
