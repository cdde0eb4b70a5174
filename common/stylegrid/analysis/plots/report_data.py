"""What the report's scripts draw from, as plain JSON."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from stylegrid.analysis.evidence.distinctions import Distinction
from stylegrid.analysis.evidence.mistakes import Mistakes
from stylegrid.analysis.plots import charts
from stylegrid.analysis.statistics.findings import Findings
from stylegrid.analysis.text import wording
from stylegrid.analysis.text.classification import reason_words

EXAMPLES = 6

_MOST_NOTES = 120_000
"""In all the piano rolls of mistakes, which keeps them to about a megabyte."""
_STEPS_IN_A_BAR = 96


def page_data(
    findings: Findings, mistakes: Sequence[Mistakes], distinctions: Sequence[Distinction]
) -> Any:
    layout, found, study = charts.plane_layout(findings.sweep.grid), findings.record, findings.study
    planes = {
        ",".join("all" if at is None else str(at) for at in view): {
            # In tenths of a percent, which keeps the page small.
            "scores": {name: values * 1000 for name, values in plane.scores.items()},
            "ranges": {name: charts.colour_range(values) for name, values in plane.scores.items()},
            "best": {name: charts.best_point(plane, name) for name in plane.scores},
            "worse": np.flatnonzero(plane.worse),
        }
        for view, plane in charts.planes(findings).items()
    }
    rolls, left = {}, _MOST_NOTES
    for file in dict.fromkeys(file for one in mistakes for file in one.wrong):
        if left > 0:
            rolls[file] = _roll(findings, file)
            left -= len(rolls[file]["notes"]) // 3
    others = {
        "omega": layout.omega,
        "delta": layout.delta,
        "cells": layout.cells,
        "segments": findings.bootstrap.segments.sum(axis=1),
        "widths": charts.by_width(findings),
        "descriptors": distinctions,
        "examples": [
            _roll(findings, *one.example[:3]) | {"marked": one.example.marked}
            for one in distinctions[:EXAMPLES]
        ],
        "chance": found["chance"],
        "length": found["length"]["balanced_accuracy"],
        "scoreNames": wording.SCORE_NAMES,
        "styles": study.styles,
        "colours": [charts.style_colour(at) for at in range(len(study.styles))],
        "files": study.names,
        "labels": study.file_styles,
        "outcomes": [_outcomes(findings, one) for one in mistakes],
        "rolls": rolls,
    }
    return {"planes": _plain(planes, 0)} | _plain(others, 4)


def _outcomes(findings: Findings, mistakes: Mistakes) -> dict[str, Any]:
    why = {
        file: {
            "taken": one["style"],
            "reasons": [
                [reason_words(reason), wording.bar_ranges(reason["bars"])]
                for reason in one["reasons_for"][:5]
            ],
        }
        for file, one in mistakes.why.items()
    }
    bars = {
        file: wording.bar_ranges(
            np.compress(shares > 0, findings.pieces[file].bar_numbers).tolist()
        )
        for file, shares in mistakes.bars.items()
    }
    # A digit for each bar: how many ninths of the segments over it are wrong.
    shades = {
        file: "".join(map(str, np.ceil(9 * one).astype(int).tolist()))
        for file, one in mistakes.bars.items()
    }
    given = [
        [[int(style), int(row[style])] for style in np.flatnonzero(row)] for row in mistakes.given
    ]
    return {
        "given": given,
        "bars": bars,
        "shades": shades,
        "why": why,
        "shortfall": mistakes.shortfall,
    }


def _roll(findings: Findings, file: int, first: int = 0, stop: int | None = None) -> dict[str, Any]:
    """The bars' printed numbers, and each note's start, length and pitch, end to end."""
    piece = findings.pieces[file]
    notes, numbers = piece.voices.notes, piece.bar_numbers[first:stop]
    starts, ends = (np.array(piece.in_bars(notes)) - first).clip(0, len(numbers)) * _STEPS_IN_A_BAR
    table = np.column_stack([starts, ends - starts, notes.pitch])[ends > starts]
    return {"first": first, "numbers": numbers, "notes": np.ceil(table).astype(np.int64).ravel()}


def _plain(value: Any, digits: int) -> Any:
    """For JSON: arrays become lists of rounded numbers, and what is not finite becomes null."""
    if hasattr(value, "_asdict"):
        value = value._asdict()
    if isinstance(value, dict):
        return {key: _plain(item, digits) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, digits) for item in value]
    if isinstance(value, np.ndarray) and value.dtype.kind == "i":
        return value.tolist()
    if isinstance(value, np.ndarray):
        finite = np.isfinite(value)
        rounded = np.where(finite, value, 0).round(digits)
        cells = (rounded if digits else rounded.astype(np.int64)).astype(object)
        cells[~finite] = None
        return cells.tolist()
    return None if isinstance(value, float) and not math.isfinite(value) else value
