"""What the report's scripts draw from, as plain JSON."""

import math
import shlex
from collections.abc import Sequence
from itertools import chain, islice
from typing import Any

import numpy as np

from stylegrid.analysis.evidence.distinctions import Survey
from stylegrid.analysis.evidence.mistakes import Mistakes
from stylegrid.analysis.plots import charts
from stylegrid.analysis.statistics.findings import Findings
from stylegrid.analysis.text import wording

MOST_LISTED = 5000
"""Files in the table, which keeps the page small. Of more, it has the best experiment's worst."""


def page_data(findings: Findings, mistakes: Sequence[Mistakes], overview: Survey) -> Any:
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
    explained = (file for one in mistakes for file in one.why)
    in_turn = dict.fromkeys(chain(explained, mistakes[0].wrong, range(len(study.names))))
    listed = sorted(islice(in_turn, MOST_LISTED))
    others = {
        "omega": layout.omega,
        "delta": layout.delta,
        "cells": layout.cells,
        "segments": findings.bootstrap.segments.sum(axis=1),
        "widths": charts.by_width(findings),
        "descriptors": [one._replace(example=None) for one in overview.distinctions],
        "map": overview.map and charts.map_data(overview.map),
        "sweep": shlex.quote(findings.sweep.name),
        "chance": found["chance"],
        "length": found["length"]["balanced_accuracy"],
        "scoreNames": wording.SCORE_NAMES,
        "styles": study.styles,
        "colours": [charts.style_colour(at) for at in range(len(study.styles))],
        "files": [[file, study.names[file], int(study.file_styles[file])] for file in listed],
        "unlisted": len(study.names) - len(listed),
        "outcomes": [_outcomes(findings, one, listed) for one in mistakes],
    }
    return {"planes": _plain(planes, 0)} | _plain(others, 4)


def _outcomes(findings: Findings, mistakes: Mistakes, listed: list[int]) -> dict[str, Any]:
    bars = {
        file: piece.place_words(np.compress(mistakes.bars[file], piece.bar_numbers).tolist())
        for file in listed
        if file in mistakes.bars
        for piece in [findings.pieces[file]]
    }
    given = {
        file: [[int(style), int(row[style])] for style in np.flatnonzero(row)]
        for file, row in zip(listed, mistakes.given[listed], strict=True)
    }
    return {
        "given": given,
        "bars": bars,
        "tested": int(mistakes.given.any(axis=1).sum()),
        "wrong": len(mistakes.wrong),
        "explained": [*mistakes.why],
        "shortfall": mistakes.shortfall,
    }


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
