"""Explanations as one offline page, each with a piano roll that is coloured by the evidence."""

from pathlib import Path
from typing import Any

import numpy as np

from stylegrid.analysis.plots.pages import SUFFIXES, write_html
from stylegrid.analysis.tables.output import check_output
from stylegrid.analysis.text.classification import UNFAMILIAR, reason_words, verdict
from stylegrid.analysis.text.training import expectation
from stylegrid.corpus.corpus import Corpus
from stylegrid.errors import InputError
from stylegrid.music.piece import Piece
from stylegrid.training.classification import Classification, classify_corpus
from stylegrid.training.trained_model import TrainedModel

MOST_PIECES = 200

_BARS_IN_A_ROW, _WIDTH, _SEMITONE = 16, 1000, 3.5
_FOR, _NEITHER, _AGAINST = np.array([(0, 90, 170), (175, 180, 186), (213, 94, 0)])


def write_explanations(
    model: TrainedModel, corpus: Corpus, together: bool, path: Path
) -> Classification:
    check_output(path, suffixes=SUFFIXES)
    if len(corpus.pieces) > MOST_PIECES:
        raise InputError(f"{path}: a page explains at most {MOST_PIECES} pieces; give fewer")
    classification = classify_corpus(model, corpus, True, together)
    named = {piece.name: piece for piece in corpus.pieces}
    pieces = [
        {
            **file,
            "verdict": " ".join(verdict(file) or [str(file["style"])]),
            "rows": _roll(named[file["file"]], file["explanation"]["by_bar"]),
        }
        for file in classification.files
        if "explanation" in file
    ]
    write_html(
        "explanation.html",
        path,
        pieces=pieces,
        model=str(classification.model),
        expectation=expectation(classification.model),
        groups=[
            (one["group"], " ".join(verdict(one) or [one["style"]]))
            for one in classification.groups
        ],
        reason_words=reason_words,
        unlike=UNFAMILIAR,
    )
    return classification


def _roll(piece: Piece, by_bar: list[float]) -> list[dict[str, Any]]:
    """For each row: its height, and each bar's place, number, colour and notes as a path."""
    notes, numbers = piece.voices.notes, piece.bar_numbers
    strength = np.array(by_bar) / max(np.quantile(np.abs(by_bar), 0.9), 1e-12)
    starts, ends = piece.in_bars(notes)
    top, size, rows = int(notes.pitch.max()), _WIDTH / _BARS_IN_A_ROW, []
    for first in range(0, len(numbers), _BARS_IN_A_ROW):
        bars = []
        for bar in range(first, min(first + _BARS_IN_A_ROW, len(numbers))):
            own = np.flatnonzero((starts < bar + 1) & (ends > bar))
            left, right = (
                (at[own].clip(bar, bar + 1) - first) * size for at in (starts, ends - 0.01)
            )
            heights = (top - notes.pitch[own] + 1) * _SEMITONE
            pull = min(abs(strength[bar]), 1)
            colour = _NEITHER + pull * ((_FOR if strength[bar] > 0 else _AGAINST) - _NEITHER)
            bars.append(
                {
                    "x": (bar - first) * size,
                    "number": numbers[bar],
                    "colour": "#{:02x}{:02x}{:02x}".format(*colour.astype(int)),
                    "path": "".join(
                        f"M{a:.1f} {y}H{b:.1f}"
                        for a, b, y in zip(left, right, heights, strict=True)
                    ),
                }
            )
        rows.append({"height": (top - int(notes.pitch.min()) + 2) * _SEMITONE, "bars": bars})
    return rows
